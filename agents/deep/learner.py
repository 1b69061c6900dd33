"""What the learners on Stable-Baselines3 share."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self, cast

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from blackjack_env.agents.agent import Learner
from blackjack_env.agents.casino import Casino
from blackjack_env.agents.deep import adam
from blackjack_env.agents.deep.threads import one_thread
from blackjack_env.agents.options import DeepOptions
from blackjack_env.kit.basics import Array
from blackjack_env.kit.games import FitsGame, Game, Home
from blackjack_env.sb3 import TableVecEnv

_FEWEST_UPDATES, _FEWEST_GRADIENTS = 400, 600


class _NoneCutShort(np.ndarray):
    """Which episodes ended. MaskablePPO would go through them, one by one, for those that a time limit cut short."""

    def __iter__(self) -> Iterator[Any]:
        return iter(())


class RoundsAsEpisodes(VecEnvWrapper):
    """A round ends an episode, since no move gains anything in later rounds. Rewards are scaled."""

    def __init__(self, tables: TableVecEnv, reward_scale: float) -> None:
        super().__init__(tables)
        self._game, self._reward_scale = tables.game, np.float32(reward_scale)

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        return (
            observations,
            rewards * self._reward_scale,
            (ended | self._game.awaits_bet(cast(Array, observations))).view(_NoneCutShort),
            infos,
        )


class _FallingRate:
    """Stable-Baselines3's own measure of progress starts again with each call of ``learn``."""

    def __init__(self, now: Callable[[], float], first: float) -> None:
        self._now, self._first = now, first

    def __call__(self, _progress: float) -> float:
        return self._now()

    def __reduce__(self) -> tuple[type, tuple[float]]:
        """A saved model leaves its learner behind."""
        return ConstantSchedule, (self._first,)


class DeepLearner[DeepOptionsT: DeepOptions](Learner[DeepOptionsT], FitsGame):
    """Subclasses build ``model``. It is also the policy: ``predict`` is the model's."""

    is_pure = True  # see `evaluate`
    model: BaseAlgorithm
    steps_at_once: int

    def __init__(self, casino: Casino, seed: int, options: DeepOptionsT, device: str = "cpu") -> None:
        super().__init__(casino, seed, options)
        try:
            torch.zeros(1, device=None if device == "auto" else device).cpu()
        except (RuntimeError, AssertionError, ImportError) as error:
            raise ValueError(f"torch cannot use the device {device!r} here: {str(error).splitlines()[0]}") from None
        with one_thread():
            self._build(device, self._next_seed() % 2**32)
        self.model.set_logger(Logger(None, []))

    def _build(self, device: str, seed: int) -> None:
        raise NotImplementedError

    @property
    def _learning_rate(self) -> _FallingRate:
        return _FallingRate(partial(self._scheduled, self.options.learning_rate, 0), self.options.learning_rate)

    def as_module(self) -> torch.nn.Module:
        """A copy in torch's own layers, from observations as floats to logits or action values, unmasked."""
        raise NotImplementedError

    def exported(self, suffix: str) -> bytes:
        file = io.BytesIO()
        if suffix == ".zip":
            self.model.save(file)
        else:
            torch.save(self.as_module(), file)
        return file.getvalue()

    def inherit(self, state: dict[str, Array]) -> None:
        self.restore(self.state() | {name: array for name, array in state.items() if not name.startswith("adam.")})

    def upgraded(self, state: dict[str, Array]) -> dict[str, Array]:
        """Plain Adam's moments are those of ``Soap`` in the basis that it starts with."""
        return {
            name: array for name, array in self.state().items() if name.startswith(("adam.basis", "adam.gram"))
        } | state

    def learn(self, steps: int) -> None:
        steps -= steps % self.steps_at_once
        if steps:
            seed = self._next_seed()
            self.model.set_random_seed(seed % 2**32)
            self.model.env.seed(seed)  # type: ignore[union-attr]
            with one_thread():
                self.model.learn(steps, log_interval=None)  # type: ignore[arg-type]

    def policy(self) -> Any:
        return self

    @property
    def home(self) -> Home:
        return Home.of(self.casino.game)

    def at(self, game: Game) -> Self:
        """A network plays under any rules, but only by the observations and actions that it was trained on."""
        own = self.casino.game
        if (game.fields, game.bets) != (own.fields, own.bets):
            details = "".join(
                f", {name}={own.settings[name]!r}" for name in ("observation", "bets") if name in own.settings
            )
            raise ValueError(f"this network sees and acts only as it was trained to, on {self.casino.env_id}{details}")
        return self

    def _tables(self, steps_at_each: int) -> int:
        """Fewer for a small budget, which would otherwise be spent in an update or two."""
        return max(min(self.options.tables, self.casino.budget // (_FEWEST_UPDATES * steps_at_each)), 2)

    def _per_gradient(self, usual: int) -> int:
        """New steps for each gradient step. Again, fewer for a small budget."""
        return min(usual, max(self.casino.budget // _FEWEST_GRADIENTS, 512))

    def _tensors(self) -> dict[str, torch.Tensor]:
        policy = self.model.policy
        return dict(policy.state_dict()) | adam.named_state(policy.optimizer, policy)

    def state(self) -> dict[str, Array]:
        return {name: tensor.cpu().numpy() for name, tensor in self._tensors().items()}

    def restore(self, state: dict[str, Array]) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(state[name]))
