"""The one kind of policy that scoring, training and ``play`` deal with."""

import random
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, Self

import gymnasium
import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.envs.game import Game
from blackjack_env.envs.single import TableEnv
from blackjack_env.policies.compiled import Compiled
from blackjack_env.strategy.chart import Chart
from blackjack_env.wrappers import Tabular

Env = gymnasium.Env[Any, Any]
Wrapper = Callable[[Env], Env]
View = Callable[[Any, Array], Any]  # from a batch of observations and its masks, to what the policy is shown


class PolicyError(ValueError):
    """A user's policy failed, or chose something that is no action."""

    @classmethod
    def of(cls, error: Exception, moment: str) -> Self:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return cls(f"the policy raised {type(error).__name__}: {error}{moment}, at {place.filename}:{place.lineno}")


class Policy:
    """A way of playing one game, behind its wrapper if it has one.

    Attributes:
        is_pure: The same observation always gets the same action, and asking changes nothing.
        plays_alone: It may keep state of any kind, so it must see one table's steps, all of them, in order.
        compiled: The same play in compiled code, if there is such.
        playbook: The same play for the solver to value, if there is such, and ``chart`` if it came from one.
        counter: The count that it plays by, if it has one of its own.
        missing: States that it was asked about and has no entry for.
    """

    is_pure = plays_alone = False
    compiled: Compiled | None = None
    playbook: Array | None = None
    chart: Chart | None = None
    counter: Array | None = None

    def __init__(self, game: Game, wrapper: Wrapper | None) -> None:
        self.game, self.wrapper = game, wrapper
        self.missing: set[tuple[int, ...]] = set()

    @property
    def usual_rounds(self) -> int:
        return self.game.usual_rounds[self.compiled is not None]

    @property
    def sees_first_fields(self) -> bool:
        """Whether the wrapper leaves the actions, and the fields that a chart reads, as they are."""
        env = self.wrap(bare := TableEnv.of(self.game))
        return env is bare or (type(env) is Tabular and env.env is bare)

    def wrap(self, env: TableEnv) -> Env:
        return self.wrapper(env) if self.wrapper else env

    def start(self) -> None:
        """Forget the tables played so far."""

    def missing_in(self, votes: Array) -> tuple[tuple[int, ...], ...]:
        """``missing``, with those that compiled code met: ``votes`` counts the decisions at each situation."""
        return tuple(sorted(self.missing))

    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        """Fix the process's own generators, which policies sample from, and then put them back as they were."""
        states = random.getstate(), np.random.get_state()
        torch = sys.modules.get("torch")
        devices = range(torch.cuda.device_count() if torch and torch.cuda.is_initialized() else 0)
        with torch.random.fork_rng(devices) if torch else nullcontext():
            random.seed(seed)
            np.random.seed(seed % 2**32)
            if torch:
                torch.manual_seed(seed)
            try:
                yield
            finally:
                random.setstate(states[0])
                np.random.set_state(states[1])

    def act(self, observations: Any, masks: Array, starts: Array) -> Any:
        """An action for each of a batch. ``starts`` marks the tables whose episodes have just begun."""
        raise NotImplementedError

    def act_at(self, envs: Sequence[Env], observations: Sequence[Any], starts: Sequence[bool]) -> Any:
        """The same at single environments, from the observation of each."""
        first = observations[0]
        if isinstance(first, dict):
            batch: Any = {key: np.array([each[key] for each in observations]) for key in first}
        else:
            batch = np.array(observations)
        return self.act(batch, np.array([mask_of(env) for env in envs]), np.array(starts))


def mask_of(env: Env) -> Array:
    return np.asarray(env.get_wrapper_attr("action_masks")(), bool)
