"""A run's folder. It holds JSON and arrays only, so opening a stranger's executes nothing.

The checkpoint is the one file that records progress, and is replaced in one step. The curve and the score are
written from it.
"""

import hashlib
import json
import platform
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

import safetensors.numpy
from pydantic import BaseModel, ConfigDict, ValidationError

from blackjack_env import evaluate
from blackjack_env.agents.agent import Learner
from blackjack_env.agents.casino import Casino
from blackjack_env.agents.catalogue import make_learner
from blackjack_env.kit.basics import PARTIAL, Array, one_of, read_bytes, write_atomically, write_file
from blackjack_env.kit.games import Z95
from blackjack_env.training.config import RunConfig
from blackjack_env.training.files import LOCK, as_json, explain, write_csv

FORMAT = 1
# Shares of the budget. The early ones are for the curve's log scale. Stages seed the cards, so they are part of
# the run format.
STAGES = (1 / 256, 1 / 128, 1 / 64, 1 / 32, *(stage / 20 for stage in range(1, 21)))
_CONFIG, _CHECKPOINT, _CURVE, _SCORE = "run.json", "checkpoint.safetensors", "curve.csv", "score.json"
_LIBRARIES = ("blackjack_env", "gymnasium", "numba", "numpy", "torch", "stable_baselines3", "sb3_contrib")


class Point(BaseModel):
    """One point of a learning curve. Release 0.1 stored no regret for counting."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    steps: int
    train_seconds: float
    expected_return: float
    standard_error: float
    regret: float | None = None
    regret_standard_error: float | None = None

    def regret_percent(self) -> tuple[float, float]:
        """The regret and its 95% margin, times 100."""
        assert self.regret is not None
        return 100 * self.regret, 100 * Z95 * (self.regret_standard_error or 0)


class Progress(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    stages: int = 0  # finished
    steps: int = 0
    train_seconds: float = 0
    curve: list[Point] = []
    config: dict[str, Any] | None = None  # what was trained, under the checksum; release 0.1 did not store it

    @property
    def is_finished(self) -> bool:
        return self.stages >= len(STAGES)


class DamagedRun(ValueError):
    def __init__(self, path: Path, reason: object) -> None:
        super().__init__(f"{path} is damaged: {explain(reason) if isinstance(reason, ValidationError) else reason}")


class Run:
    """A training run.

    Attributes:
        origin: The checksum of the weights that it started from, if they were another run's.
        rounds: Those that ``score`` takes, if not the usual number.
    """

    def __init__(self, folder: Path, config: RunConfig, source: Run | None = None) -> None:
        self.folder, self.config, self._source = folder, config, source
        self.origin = source and source.identity
        self.rounds: int | None = None

    def __repr__(self) -> str:
        return f"Run.open({str(self.folder)!r})"

    @property
    def policy(self) -> Any:
        return self.load()[0]

    @property
    def curve(self) -> list[Point]:
        return self.learner()[1].curve

    @cached_property
    def score(self) -> Any:
        """What ``evaluate`` gives for its policy, in its own game."""
        return self.score_of(self.policy)

    def score_of(self, policy: Any, workers: int | None = None) -> Any:
        config = self.config
        return evaluate(policy, config.env_id, rounds=self.rounds, seed=config.seed, workers=workers, **config.settings)

    @property
    def summary(self) -> dict[str, Any]:
        """What ``score.json`` holds."""
        return dict(json.loads(read_bytes(self.folder / _SCORE)))

    @property
    def identity(self) -> str:
        """A checksum of its weights, once it is finished."""
        learner, progress = self.learner()
        if not progress.is_finished:
            raise ValueError(f"{self.folder} is not finished: go on with blackjack train --resume {self.folder}")
        return _digest(learner.state(), "")[:16]

    def export(self, path: Path | str) -> None:
        """Write its network to a new file: Stable-Baselines3's ``.zip``, or a plain torch module as ``.pt``."""
        path = Path(path)
        if not hasattr(policy := self.policy, "exported"):
            raise ValueError(f"only ppo and dqn have a network to export, and {self.folder} is {self.config.agent}")
        if path.exists():
            raise ValueError(f"{path} exists, and will not be replaced")
        write_file(path, policy.exported(one_of("the file's suffix", path.suffix.lower(), (".zip", ".pt"))))

    @classmethod
    def seeds_in(cls, folder: Path) -> list[Run]:
        """The runs that were trained side by side there."""
        runs = [cls.open(each) for each in folder.glob("seed-*") if cls.exists(each)]
        return sorted(runs, key=lambda run: run.config.seed)

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / _CONFIG).is_file()

    @classmethod
    def open(cls, folder: Path | str) -> Run:
        folder = Path(folder)
        if not cls.exists(folder):
            several = ": it holds several seeds, so name one, or compare them" if cls.seeds_in(folder) else ""
            raise ValueError(f"{folder} is not a run" + (several or f": it has no {_CONFIG}"))
        try:
            saved = json.loads(read_bytes(folder / _CONFIG))
            if saved["format"] == FORMAT:
                run = cls(folder, RunConfig.model_validate(saved["recipe"]))
                run.origin = saved.get("origin")
                return run
        except KeyError as error:
            raise DamagedRun(folder / _CONFIG, f"it has no {error}") from None
        except (ValueError, TypeError, RecursionError) as error:
            raise DamagedRun(folder / _CONFIG, error) from None
        raise ValueError(
            f"{folder} is a run of format {saved['format']!r}, and this release reads {FORMAT}: upgrade it"
        )

    def create(self) -> None:
        """Call it while the folder is ``locked``."""
        self.require_unused(self.folder)
        loaded = {name.replace("_", "-"): sys.modules.get(name) for name in _LIBRARIES}
        versions = {name: str(module.__version__) for name, module in loaded.items() if module}
        saved = {"format": FORMAT, "recipe": self.config, "versions": {"python": platform.python_version(), **versions}}
        if self._source:  # before the run exists, so that it can never be resumed from other weights
            self.save(*self.learner())
        write_atomically(self.folder / _CONFIG, as_json(saved | ({"origin": self.origin} if self.origin else {})))

    @classmethod
    def require_unused(cls, folder: Path) -> None:
        if cls.exists(folder):
            raise ValueError(f"{folder} already holds a run: add --resume to go on with it, or choose another --out")
        if folder.exists() and any(file.name != LOCK and file.suffix != PARTIAL for file in folder.iterdir()):
            raise ValueError(f"{folder} is not empty: choose a new folder for the run")

    def learner(self, threads: int = 1, device: str = "cpu") -> tuple[Learner[Any], Progress]:
        """The agent as of the last checkpoint, or untrained if there is none."""
        config, options = self.config, self.config.hyperparameters
        casino = Casino(config.env_id, config.settings, options.steps, threads=threads)
        learner = make_learner(config.agent, casino, config.seed, options, device)
        path = self.folder / _CHECKPOINT
        if not path.exists():
            if self._source:
                self._source.hand_on(learner, config)
            elif self.origin or (self.folder / _CURVE).exists():
                raise DamagedRun(self.folder, f"{_CHECKPOINT} is missing")
            return learner, Progress()
        try:
            with safetensors.safe_open(path, "np") as file:
                notes, arrays = file.metadata() or {}, file.keys()
                state = {name: file.get_tensor(name) for name in arrays}
            if notes.get("sha256") != _digest(state, notes.get("progress", "")):
                raise ValueError("its contents do not match its checksum")
            state = learner.upgraded(state)
            if _outline(state) != _outline(learner.state()):
                raise ValueError(f"its arrays are not those of the agent in {_CONFIG}")
            progress = Progress.model_validate_json(notes["progress"])
            if progress.config is not None and RunConfig.model_validate(progress.config) != config:
                raise ValueError(f"it was trained with another agent, seed, rule or option than {_CONFIG} now names")
        except (safetensors.SafetensorError, ValueError, TypeError) as error:
            raise DamagedRun(path, error) from None
        learner.restore(state)
        casino.steps = progress.steps
        return learner, progress

    def hand_on(self, learner: Learner[Any], config: RunConfig) -> None:
        state, own = self.learner()[0].state(), self.config
        if (own.agent, own.env_id) != (config.agent, config.env_id):
            raise ValueError(f"{self.folder} is {own.agent} on {own.env_id}, and can only start another such run")
        if _outline(state) != _outline(learner.state()):
            raise ValueError(f"the weights of {self.folder} do not fit: keep its width, observation and bets")
        learner.inherit(state)

    def load(self) -> tuple[Any, Progress]:
        """The trained policy, as ``evaluate`` takes it."""
        learner, progress = self.learner()
        if not progress.stages:
            raise ValueError(f"{self.folder} has no checkpoint yet: go on with blackjack train --resume {self.folder}")
        return learner.policy(), progress

    def save(self, learner: Learner[Any], progress: Progress) -> None:
        progress.config = self.config.model_dump()
        state, notes = learner.state(), progress.model_dump_json()
        data = safetensors.numpy.save(state, {"progress": notes, "sha256": _digest(state, notes)})
        write_atomically(self.folder / _CHECKPOINT, data)
        self.save_curve(progress)

    def save_curve(self, progress: Progress) -> None:
        write_csv(self.folder / _CURVE, list(Point.model_fields), (point.model_dump() for point in progress.curve))

    def save_score(self, score: dict[str, Any]) -> None:
        write_atomically(self.folder / _SCORE, as_json(score))


def _outline(state: dict[str, Array]) -> dict[str, Any]:
    return {name: (array.shape, array.dtype) for name, array in state.items()}


def _digest(state: dict[str, Array], notes: str) -> str:
    digest = hashlib.sha256(notes.encode())
    for name in sorted(state):
        digest.update(state[name].tobytes())
    return digest.hexdigest()
