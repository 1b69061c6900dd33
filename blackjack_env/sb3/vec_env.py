"""Many tables as a Stable-Baselines3 ``VecEnv``."""

from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from blackjack_env._util.checks import one_of, switch
from blackjack_env._util.seeds import check_seed, table_seeds
from blackjack_env._util.types import Array
from blackjack_env.envs.batch import Batch, Seeds
from blackjack_env.envs.interface import FRAME_MODES, RENDER_FPS, draw_frame
from blackjack_env.envs.lookup import game_of


def make_vec_env(
    env_id: str = "Blackjack-Full-v0",
    n_envs: int = 1,
    seed: int | None = None,
    *,
    env_kwargs: dict[str, Any] | None = None,
    lean: bool = False,
    **settings: Any,
) -> TableVecEnv:
    """``n_envs`` tables in one compiled batch. ``settings``, or ``env_kwargs``, are as for ``gymnasium.make``.

    With ``lean``, it makes no Python object for each table, which would cost more than a fast network does: infos are
    empty, and ``env_method("action_masks")`` gives all the masks as one item, which MaskablePPO takes as it is.
    """
    if twice := set(env_kwargs or {}) & set(settings):
        raise ValueError(f"{min(twice)} is given both as an argument and in env_kwargs")
    settings |= env_kwargs or {}
    render_mode, limit = settings.pop("render_mode", None), settings.pop("max_episode_steps", None)
    if lean and limit is not None:
        raise ValueError("only infos can say that an episode was cut short, so lean does not go with max_episode_steps")
    env = (LeanVecEnv if switch("lean", lean) else TableVecEnv)(
        Batch(game_of(env_id, **settings), n_envs, limit), render_mode
    )
    if seed is not None:
        env.seed(seed)
    return env


class TableVecEnv(VecEnv):
    """It steps as a ``DummyVecEnv`` of single tables would, with slimmer infos, which are most of a step's cost.

    Each info has ``illegal_action`` and ``TimeLimit.truncated`` and, when an episode ends, ``terminal_observation``
    and ``hand_results``. Masks come from ``action_masks()``, and episode statistics from a ``VecMonitor``.
    ``reset_infos`` stay empty.
    """

    def __init__(self, batch: Batch, render_mode: str | None = None) -> None:
        self.game = game = batch.game
        self.rules = game.rules
        self.render_mode = render_mode and one_of("render_mode", render_mode, FRAME_MODES)
        self.batch = batch
        self._actions: Array | None = None
        # Stable-Baselines3 takes no tuples, so this is always the space of an array.
        super().__init__(self.batch.size, game.array_space(), spaces.Discrete(game.actions))
        self.metadata = {**self.metadata, "render_fps": RENDER_FPS}  # type: ignore[dict-item]

    def seed(self, seed: Seeds = None) -> Sequence[int | None]:
        """For the next reset. One seed is spread over the tables, and a list has one for each."""
        self._seeds = list(
            seed if isinstance(seed, Sequence | np.ndarray) else table_seeds(check_seed(seed), self.num_envs)
        )
        return self._seeds

    def reset(self) -> Array:
        options = {
            row: own for row, given in enumerate(self._options) if given and (own := self.game.own_options(given))
        }
        observations = self.game.encoded(self.batch.reset(self._seeds, options)[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step, encoded = self.batch.step(self._actions), self.game.encoded
        over = step.ended | step.truncated
        rows = np.flatnonzero(over)
        infos: list[dict[str, Any]] = [
            {"illegal_action": flag, "TimeLimit.truncated": False} for flag in step.illegal.tolist()
        ]
        lasts = encoded(step.last_observations.take(rows, 0))
        for row, last, won in zip(rows.tolist(), lasts, step.hand_results.take(rows, 0), strict=True):
            info = infos[row]
            info["terminal_observation"] = last
            info["hand_results"] = won
        for row in np.flatnonzero(step.truncated > step.ended).tolist():
            infos[row]["TimeLimit.truncated"] = True
        return encoded(step.observations), step.rewards.astype(np.float32), over, infos

    def unseen(self) -> Array:
        """At each table, how many cards of each rank are unseen, aces first."""
        return self.batch.unseen()

    def action_masks(self) -> Array:
        """Which actions are legal at each table, as booleans."""
        return self.batch.look()[1].view(np.bool_)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        rows = self._get_indices(indices)
        if args or kwargs:
            raise AttributeError(f"no method of the tables takes arguments, as {method_name!r} is given")
        if method_name in ("action_masks", "unseen"):
            answers = getattr(self, method_name)()
            return list(answers if indices is None else answers[list(rows)])
        if method_name == "render":
            return [self.render_mode and draw_frame(self.batch.view(row), self.render_mode) for row in rows]
        raise AttributeError(f"the tables have no method {method_name!r}, only 'action_masks', 'unseen' and 'render'")

    def get_images(self) -> Sequence[Array | None]:
        return self.env_method("render") if self.render_mode == "rgb_array" else [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The tables share their attributes."""
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: the tables' settings are fixed when they are made")

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""


class _NoInfos(list[dict[str, Any]]):
    """An empty dict for each table. There is nothing in them to go through."""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(())


class LeanVecEnv(TableVecEnv):
    """See ``make_vec_env``."""

    def reset(self) -> Array:
        self._infos = _NoInfos({} for _ in range(self.num_envs))
        observations = super().reset()
        self._masks = super().action_masks()
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        step = self.batch.step(self._actions)
        self._masks = step.masks.view(np.bool_)
        return self.game.encoded(step.observations), step.rewards.astype(np.float32), step.ended, self._infos

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if (method_name, indices) == ("action_masks", None):
            return [self._masks]
        return super().env_method(method_name, *args, indices=indices, **kwargs)
