"""The project's agents by name. Each is imported only when it is made."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from blackjack_env.agents.options import (
    CountingPPOOptions,
    DeepOptions,
    DQNOptions,
    LinearOptions,
    OnPolicyOptions,
    Options,
    PPOOptions,
    RecurrentOptions,
    TabularOptions,
)
from blackjack_env.agents.systems import TAGS
from blackjack_env.kit.basics import COUNTING, ENV_IDS, FULL, TEXTBOOK, needs_extra, one_of

if TYPE_CHECKING:
    from blackjack_env.agents.agent import Learner
    from blackjack_env.agents.casino import Casino


class Entry(NamedTuple):
    home: str
    options: dict[str, type[Options]]  # by the environments that it learns
    settings: Mapping[str, Any] = {}  # of the environment, which it needs and so has by default

    @property
    def needs_torch(self) -> bool:
        return any(issubclass(options, DeepOptions | RecurrentOptions) for options in self.options.values())


# The first that learns an environment is its default.
LEARNERS = {
    "q-learning": Entry(
        "blackjack_env.agents.compiled.q_learning:QLearning", dict.fromkeys([FULL, TEXTBOOK], TabularOptions)
    ),
    "monte-carlo": Entry(
        "blackjack_env.agents.compiled.monte_carlo:MonteCarlo", dict.fromkeys([FULL, TEXTBOOK], OnPolicyOptions)
    ),
    "sarsa": Entry("blackjack_env.agents.compiled.sarsa:Sarsa", dict.fromkeys([FULL, TEXTBOOK], OnPolicyOptions)),
    "linear": Entry("blackjack_env.agents.compiled.linear:Linear", {COUNTING: LinearOptions}),
    "ppo": Entry("blackjack_env.agents.deep.ppo:PPO", {FULL: PPOOptions, COUNTING: CountingPPOOptions}),
    "dqn": Entry("blackjack_env.agents.deep.dqn:DQN", {FULL: DQNOptions}),
    "recurrent": Entry(
        "blackjack_env.agents.deep.recurrent:Recurrent", {COUNTING: RecurrentOptions}, {"observation": "cards"}
    ),
}
# Each is a counting system or a function of `agents.baselines`, from a game to a policy; and the environments that it
# is shown for.
BASELINES = {
    "basic": ("basic_strategy", (*ENV_IDS,)),
    "hi-lo": ("", (COUNTING,)),
    "mimic-dealer": ("mimic_dealer", (FULL, TEXTBOOK)),
    "never-bust": ("never_bust", (FULL, TEXTBOOK)),
    "random": ("random_play", (*ENV_IDS,)),
}
FIXED = BASELINES | dict.fromkeys(TAGS, BASELINES["hi-lo"])  # the others are shown only when named


def options_for(agent: str, env_id: str) -> type[Options]:
    entry = LEARNERS[one_of("agent", agent, LEARNERS)]
    if env_id not in entry.options:
        others = ", ".join(name for name, other in LEARNERS.items() if env_id in other.options)
        raise ValueError(f"{agent} learns {' and '.join(entry.options)}; the learners for {env_id} are {others}")
    return entry.options[env_id]


def make_learner(agent: str, casino: Casino, seed: int, options: Options, device: str = "cpu") -> Learner[Any]:
    if not LEARNERS[agent].needs_torch:
        return resolve_name(LEARNERS[agent].home)(casino, seed, options)  # type: ignore[no-any-return]
    with needs_extra("train"):
        kind = resolve_name(LEARNERS[agent].home)
    return kind(casino, seed, options, device)  # type: ignore[no-any-return]


def make_baseline(name: str, game: Any) -> Any:
    if name in TAGS:
        return resolve_name("blackjack_env.agents.counter:named_system")(name).at(game)
    return resolve_name(f"blackjack_env.agents.baselines:{BASELINES[name][0]}")(game)
