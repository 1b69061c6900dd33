"""Whatever a user names to be scored: a run, a chart, a counting system or a baseline."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from blackjack_env import Chart
from blackjack_env.agents.catalogue import BASELINES, make_baseline
from blackjack_env.kit.basics import COUNTING, FULL, RULE_NAMES
from blackjack_env.kit.games import CompiledCounter, Game, Policy, as_policy
from blackjack_env.training.cli.flags import Flags, settings_given
from blackjack_env.training.config import RunConfig, spelt_out
from blackjack_env.training.files import explain, read_toml
from blackjack_env.training.runs import Point, Run


@dataclass
class Candidate:
    name: str
    policy: Any = None  # a baseline has none until the game is known
    env_id: str | None = None  # the one that it was made for, if any
    config: RunConfig | None = None
    curve: list[Point] = field(default_factory=list)

    @property
    def card_weights(self) -> list[float] | None:
        return self.policy.card_weights if isinstance(self.policy, CompiledCounter) else None

    def at(self, game: Game) -> Policy:
        return as_policy(make_baseline(self.name, game) if self.policy is None else self.policy, game)


def find(name: str) -> Candidate:
    path = Path(name)
    if name.lower() in BASELINES and not Run.exists(path):
        shown_for = BASELINES[name.lower()][1]
        return Candidate(name.lower(), env_id=shown_for[0])
    if path.is_dir():
        run = Run.open(path)
        policy, progress = run.load()
        return Candidate(name, policy, run.config.env_id, run.config, progress.curve)
    if not path.exists():
        raise ValueError(f"{name} is no run, chart or counting system, and the baselines are {', '.join(BASELINES)}")
    if path.suffix.lower() != ".toml":
        return Candidate(name, Chart.from_csv(path))
    from blackjack_env.agents.counter import CountingSystem

    try:
        return Candidate(name, CountingSystem.model_validate(read_toml(path)), COUNTING)
    except ValidationError as error:
        raise ValueError(f"{path}: {explain(error)}") from None


def common_game(candidates: list[Candidate], flags: Flags) -> tuple[str, dict[str, Any]]:
    """The environment and settings that the runs were trained under, with the flags' changes."""
    env_id = flags["env"] or next((each.env_id for each in candidates if each.env_id not in (None, FULL)), FULL)
    changes = settings_given(flags, env_id)
    configs = [candidate.config for candidate in candidates if candidate.config]
    bases = [config.settings for config in configs if config.env_id == env_id]
    # From the other environment only the rules carry over, and insurance keeps this one's default.
    bases = bases or [{name: config.settings[name] for name in RULE_NAMES if name != "insurance"} for config in configs]
    first, *others = [spelt_out(env_id, base | changes) for base in bases or [{}]]
    for other in others:
        for name in (name for name in first if first[name] != other[name]):
            flag = name.replace("_", "-")
            raise ValueError(f"the runs differ in {name} ({first[name]} and {other[name]}): choose with --{flag}")
    return env_id, first
