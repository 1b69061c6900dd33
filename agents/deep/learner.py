"""What the learners on Stable-Baselines3 share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from blackjack_env.agents.agent import Learner
from blackjack_env.agents.casino import Casino
from blackjack_env.agents.options import DeepOptions
from blackjack_env.kit.basics import Array
from blackjack_env.kit.games import FitsGame, Game, Home
from blackjack_env.sb3 import TableVecEnv

DeepOptionsT = TypeVar("DeepOptionsT", bound=DeepOptions)
_FEWEST_UPDATES = 50
_ADAM = ("step", "exp_avg", "exp_avg_sq")


class RoundsAsEpisodes(VecEnvWrapper):
    """The tables as a network trains on them.

    A round ends an episode, since no move gains anything in later rounds. Observations are declared a ``Box``,
    so that they reach ``Features`` as they are. Infos, which nothing here reads, are left empty.
    """

    def __init__(self, tables: TableVecEnv, reward_scale: float) -> None:
        self._game = tables.game
        space = spaces.Box(*self._game.bounds(), dtype=self._game.dtype.type)
        super().__init__(tables, observation_space=space)
        self._batch, self._reward_scale = tables.batch, reward_scale
        self._infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = self._batch.step(self._actions)
        ended = step.ended | self._game.awaits_bet(step.observations)
        return step.observations, (step.rewards * self._reward_scale).astype(np.float32), ended, self._infos

    def env_method(self, method_name: str, *_arguments: Any, **_options: Any) -> list[Any]:
        """All the masks as one item: MaskablePPO stacks the list, slowly, and then reshapes it."""
        return [getattr(self.venv, method_name)()]


class DeepLearner(Learner[DeepOptionsT], FitsGame):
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
        with _one_thread():
            self._build(device, self._next_seed() % 2**32)
        self.model.set_logger(Logger(None, []))
        # Adam makes its state on the first step; making it now gives every checkpoint the same arrays.
        optimizer = self.model.policy.optimizer
        for weights in optimizer.param_groups[0]["params"]:
            zeros = (torch.zeros((), device=weights.device), torch.zeros_like(weights), torch.zeros_like(weights))
            optimizer.state[weights] = dict(zip(_ADAM, zeros, strict=True))

    def _build(self, device: str, seed: int) -> None:
        raise NotImplementedError

    def _learning_rate(self, _progress: float) -> float:
        """Stable-Baselines3's own measure of progress starts again with each call of ``learn``."""
        return self._scheduled(self.options.learning_rate, 0)

    def learn(self, steps: int) -> None:
        steps -= steps % self.steps_at_once
        if steps:
            seed = self._next_seed()
            self.model.set_random_seed(seed % 2**32)
            self.model.env.seed(seed)  # type: ignore[union-attr]
            with _one_thread():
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

    def _tensors(self) -> dict[str, torch.Tensor]:
        policy = self.model.policy
        tensors = dict(policy.state_dict())
        for name, weights in policy.named_parameters():
            tensors |= {f"adam.{part}.{name}": value for part, value in policy.optimizer.state.get(weights, {}).items()}
        return tensors

    def state(self) -> dict[str, Array]:
        return {name: tensor.cpu().numpy() for name, tensor in self._tensors().items()}

    def restore(self, state: dict[str, Array]) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(state[name]))


@contextmanager
def _one_thread() -> Iterator[None]:
    """Networks this small gain little from more, and the number of threads would change the result."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
