"""Whatever a user names to be scored: a run, a chart, a counting system, a baseline or a Python policy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from blackjack_env import Chart
from blackjack_env.agents.catalogue import FIXED, make_baseline
from blackjack_env.agents.counter import CountingSystem
from blackjack_env.kit.basics import FULL, RULE_NAMES, TEXTBOOK
from blackjack_env.kit.games import (
    CompiledCounter,
    Game,
    Home,
    Policy,
    Score,
    Wrapper,
    as_policy,
    common_home,
    game_of,
    home_of,
)
from blackjack_env.training.files import explain, read_toml
from blackjack_env.training.loading import is_reference, load
from blackjack_env.training.runs import Progress, Run


@dataclass
class Candidate:
    """A baseline has no ``policy`` until the game is known. ``progress`` and what follows it are a run's."""

    name: str
    policy: Any = None
    wrapper: Wrapper | None = None
    home: Home | None = None
    progress: Progress | None = None
    budget: int | None = None
    recipe: str | None = None  # the same for finished runs that differ only in their seed
    seed: int | None = None

    @classmethod
    def of(cls, name: str, given: Any, wrapper: Wrapper | None = None) -> Self:
        if not isinstance(given, Run):
            return cls(name, given, wrapper, Home.of(given.game) if isinstance(given, Score) else None)
        policy, progress = given.load()
        config = given.config
        recipe = f"{config.model_dump(exclude={'seed'})} {given.origin}" if progress.is_finished else None
        return cls(name, policy, None, Home.of(config.game), progress, config.options["steps"], recipe, config.seed)

    @classmethod
    def baseline(cls, name: str) -> Self:
        return cls(name, home=Home(FIXED[name][1][0], {}))

    @property
    def is_baseline(self) -> bool:
        return self.policy is None

    @property
    def card_weights(self) -> list[float] | None:
        return self.policy.card_weights if isinstance(self.policy, CompiledCounter) else None

    def at(self, game: Game) -> Policy:
        home = home_of(self.policy, RULE_NAMES)
        if home and home.settings.get("encoding") == "one-hot":
            game = game.changed(encoding="one-hot")
        return as_policy(make_baseline(self.name, game) if self.is_baseline else self.policy, game, self.wrapper)


def each_seed(name: str) -> list[str]:
    """A folder of seeds stands for its runs."""
    return [str(run.folder) for run in Run.seeds_in(Path(name)) if not Run.exists(Path(name))] or [name]


def find(name: str, wrapper: Wrapper | None = None) -> Candidate:
    """``wrapper`` is for a policy of the user's: runs and baselines are played as they are."""
    path = Path(name)
    if name.lower() in FIXED and not Run.exists(path):
        return Candidate.baseline(name.lower())
    if path.is_dir():
        return Candidate.of(name, Run.open(path))
    if is_reference(name):
        if (given := load(name)) is None:
            raise ValueError(f"{name} is None, and no policy")
        return Candidate.of(name, given, wrapper)
    parts = [path] if path.exists() else [Path(part) for part in name.split("+")]
    if not all(part.is_file() for part in parts):
        raise ValueError(
            f"{name} is no run, chart, counting system or path.py:name, and the baselines are {', '.join(FIXED)}"
        )
    if path.suffix.lower() != ".toml":
        return Candidate(name, Chart.from_csv(parts), wrapper)
    return Candidate(name, read_system(path), wrapper)


def read_system(path: Path) -> CountingSystem:
    if not (fields := read_toml(path)):
        raise ValueError(f"{path} is empty: a counting system gives at least one field, such as tags")
    try:
        return CountingSystem.model_validate(fields)
    except ValidationError as error:
        raise ValueError(f"{path}: {explain(error)}") from None


def common_game(candidates: list[Candidate], env_id: str | None, changes: dict[str, Any]) -> Game:
    """The game that they were made for, but for what the user says."""
    chosen = [*changes, *(RULE_NAMES if changes.get("rules") is not None else ())]
    chosen += ["encoding", "on_illegal"]  # each policy keeps its own
    homes = [home for each in candidates if (home := each.home or home_of(each.policy, chosen))]
    env_id = env_id or next((home.env_id for home in homes if home.env_id != FULL), FULL)
    own = [home for home in homes if home.env_id == env_id]
    # From another environment only the rules carry over, and insurance keeps this one's default.
    carried = {"decks", "dealer"} if env_id == TEXTBOOK else set(RULE_NAMES) - {"insurance"}
    others = [Home(env_id, {name: value for name, value in home.settings.items() if name in carried}) for home in homes]
    return game_of(
        env_id, **common_home([*own, *others] or [Home(env_id, {})], chosen, "the policies").settings, **changes
    )
