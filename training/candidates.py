"""Whatever a user names to be scored: a run, a chart, a counting system or a baseline."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from blackjack_env import Chart
from blackjack_env.agents.catalogue import BASELINES, COUNTING, FULL, make_baseline
from blackjack_env.envs.game import Game
from blackjack_env.game.rules import RULE_NAMES
from blackjack_env.scoring.evaluation import fitted
from blackjack_env.training.cli.flags import Flags, settings_given
from blackjack_env.training.config import Recipe, spelt_out
from blackjack_env.training.files import explain, read_toml
from blackjack_env.training.runs import Point, Run


@dataclass
class Contender:
    name: str
    policy: Any = None  # a baseline has none until the game is known
    env_id: str | None = None  # the one that it was made for, if any
    recipe: Recipe | None = None
    curve: list[Point] = field(default_factory=list)

    def at(self, game: Game) -> Any:
        return make_baseline(self.name, game) if self.policy is None else fitted(self.policy, game)


def find(name: str) -> Contender:
    path = Path(name)
    if name.lower() in BASELINES and not Run.exists(path):
        shown_for = BASELINES[name.lower()][1]
        return Contender(name.lower(), env_id=None if FULL in shown_for else COUNTING)
    if path.is_dir():
        run = Run.open(path)
        policy, progress = run.load()
        return Contender(name, policy, run.recipe.env_id, run.recipe, progress.curve)
    if not path.exists():
        raise ValueError(f"{name} is no run, chart or counting system, and the baselines are {', '.join(BASELINES)}")
    if path.suffix.lower() != ".toml":
        return Contender(name, Chart.from_csv(path))
    from blackjack_env.agents.counter import CountingSystem

    try:
        return Contender(name, CountingSystem.model_validate(read_toml(path)), COUNTING)
    except ValidationError as error:
        raise ValueError(f"{path}: {explain(error)}") from None


def common_game(contenders: list[Contender], flags: Flags) -> tuple[str, dict[str, Any]]:
    """The environment and settings that the runs were trained under, with the flags' changes."""
    env_id = flags["env"] or (COUNTING if any(contender.env_id == COUNTING for contender in contenders) else FULL)
    changes = settings_given(flags, env_id)
    recipes = [contender.recipe for contender in contenders if contender.recipe]
    bases = [recipe.settings for recipe in recipes if recipe.env_id == env_id]
    # From the other environment only the rules carry over, and insurance keeps this one's default.
    bases = bases or [{name: recipe.settings[name] for name in RULE_NAMES if name != "insurance"} for recipe in recipes]
    first, *others = [spelt_out(env_id, base | changes) for base in bases or [{}]]
    for other in others:
        for name in (name for name in first if first[name] != other[name]):
            flag = name.replace("_", "-")
            raise ValueError(f"the runs differ in {name} ({first[name]} and {other[name]}): choose with --{flag}")
    return env_id, first
