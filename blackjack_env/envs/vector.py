"""Many tables as a Gymnasium vector environment."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, ClassVar, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from blackjack_env._util.checks import one_of
from blackjack_env._util.types import Array
from blackjack_env.envs.batch import Batch
from blackjack_env.envs.game import Game
from blackjack_env.envs.kernels import NEXT_STEP, ON_RESET, SAME_STEP
from blackjack_env.envs.single import RENDER_FPS, draw_frame
from blackjack_env.game.rules import MAX_HANDS, Rules

FRAME_MODES = ("ansi", "rgb_array")
_RESTARTS = {AutoresetMode.NEXT_STEP: NEXT_STEP, AutoresetMode.SAME_STEP: SAME_STEP, AutoresetMode.DISABLED: ON_RESET}


class TableVectorEnv(VectorEnv[Array, Array, Array]):
    """A ``Game`` at many tables. It returns what a ``SyncVectorEnv`` of single tables would."""

    metadata = {  # noqa: RUF012
        "render_modes": list(FRAME_MODES),
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    game_class: ClassVar[type[Game]]

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self._open(Batch(self.game_class(**settings), num_envs), autoreset_mode, render_mode)

    @classmethod
    def of(cls, batch: Batch, autoreset_mode: AutoresetMode | str) -> Self:
        env = object.__new__(cls)
        env._open(batch, autoreset_mode, None)
        return env

    def _open(self, batch: Batch, autoreset_mode: AutoresetMode | str, render_mode: str | None) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            autoreset_mode = AutoresetMode(one_of("autoreset_mode", autoreset_mode, [m.value for m in AutoresetMode]))
        self.autoreset_mode = autoreset_mode
        self.metadata = {**self.metadata, "autoreset_mode": autoreset_mode}
        self.render_mode = render_mode and one_of("render_mode", render_mode, FRAME_MODES)
        self._restart = _RESTARTS[autoreset_mode]
        self.game = game = batch.game
        self.batch, self.num_envs = batch, batch.size
        self.single_observation_space = game.observation_space()
        self.single_action_space = spaces.Discrete(game.actions)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._everyone = np.ones(self.num_envs, bool)

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """Made when first asked for: it holds bounds for every field of every table."""
        return batch_space(self.single_observation_space, self.num_envs)

    @property
    def rules(self) -> Rules:
        return self.game.rules

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of an observation's fields."""
        return self.game.fields

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start episodes: at the tables of ``options["reset_mask"]`` or at all, with ``options["cards"]`` stacked."""
        options = options or {}
        present = options.get("reset_mask", self._everyone)
        if not isinstance(present, np.ndarray) or present.dtype != bool or present.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be an array of {self.num_envs} booleans, not {present!r}")
        chosen = np.flatnonzero(present)
        cards = None if options.get("cards") is None else dict.fromkeys(chosen.tolist(), options["cards"])
        observations, masks = self.batch.reset(seed, cards, chosen)
        super().reset(seed=int(seed) if isinstance(seed, Integral) else None)
        masks[~present] = 0
        return observations, self._opening_infos(masks, present)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        observations, masks, results, rewards, ended, illegal, last, last_masks = self.batch.step(
            actions, self._restart
        )
        final: dict[str, Any] = {}
        if self._restart == SAME_STEP and len(rows := np.flatnonzero(ended)):
            final_obs = np.empty(self.num_envs, object)
            final_obs[rows] = np.fromiter(last[rows], object, len(rows))
            final_info = _infos(last_masks, illegal & ended, results * ended[:, None], ended)
            final = {"final_obs": final_obs, "_final_obs": ended.copy(), "final_info": final_info}
            final["_final_info"] = ended.copy()
            results[rows], illegal[rows] = 0, False
        infos = _infos(masks, illegal, results, self._everyone)
        infos.update(final)
        return observations, rewards, ended, np.zeros(self.num_envs, bool), infos

    def action_masks(self) -> Array:
        """Which actions are legal at each table, as booleans."""
        return self.batch.look()[1].view(np.bool_)

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("Nothing is rendered unless the environment is made with a render_mode.")
            return None
        return tuple(draw_frame(self.batch.view(row), self.render_mode) for row in range(self.num_envs))

    def _opening_infos(self, masks: Array, present: Array) -> dict[str, Any]:
        return _infos(masks, np.zeros(self.num_envs, bool), np.zeros((self.num_envs, MAX_HANDS)), present)


def _infos(masks: Array, illegal: Array, results: Array, present: Array) -> dict[str, Any]:
    return {
        "action_mask": masks,
        "_action_mask": present.copy(),
        "illegal_action": illegal,
        "_illegal_action": present.copy(),
        "hand_results": results,
        "_hand_results": present.copy(),
    }
