"""Many tables as a Gymnasium vector environment."""

from functools import cached_property
from numbers import Integral
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from blackjack_env._util.checks import one_of
from blackjack_env._util.types import Array
from blackjack_env.envs.batch import Batch, Seeds
from blackjack_env.envs.endings import Endings
from blackjack_env.envs.interface import FRAME_MODES, RENDER_FPS, GameInterface, draw_frame
from blackjack_env.envs.kernels import NEXT_STEP, ON_RESET, SAME_STEP
from blackjack_env.game.rules import MAX_HANDS

_OF_EACH = ("action_masks", "render", "unseen", "view")
_SHARED = ("action_space", "fields", "game", "metadata", "observation_space", "render_mode", "rules", "spec")
_RESTARTS = {AutoresetMode.NEXT_STEP: NEXT_STEP, AutoresetMode.SAME_STEP: SAME_STEP, AutoresetMode.DISABLED: ON_RESET}


class TableVectorEnv(GameInterface, VectorEnv[Any, Array, Array]):
    """A ``Game`` at many tables. It returns what a ``SyncVectorEnv`` of single tables would, given a list of seeds."""

    metadata = {  # noqa: RUF012
        "render_modes": list(FRAME_MODES),
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self._open(Batch(self.game_class(**settings), num_envs, max_episode_steps), autoreset_mode, render_mode)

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
        self._endings = Endings(game)

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """Made when first asked for: it holds bounds for every field of every table."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Seeds = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start episodes: at the tables of ``options["reset_mask"]`` or at all, with ``options["cards"]`` stacked."""
        own = {} if options is None else self.game.own_options(options, "reset_mask")
        present = (options or {}).get("reset_mask", self._everyone)
        if not isinstance(present, np.ndarray) or present.dtype != bool or present.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be an array of {self.num_envs} booleans, not {present!r}")
        chosen = np.flatnonzero(present)
        seeds = self._seed_of_generator() if seed is None else seed
        observations, masks = self.batch.reset(seeds, dict.fromkeys(chosen.tolist(), own) if own else None, chosen)
        super().reset(seed=int(seed) if isinstance(seed, Integral) else None)
        self._seeded_by = self.np_random
        masks[~present] = 0
        infos = self._infos(masks, np.zeros(self.num_envs, bool), np.zeros((self.num_envs, MAX_HANDS)), present)
        return self.game.presented(observations), infos

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        step = self.batch.step(actions, self._restart)
        infos = self._infos(step.masks, step.illegal, step.hand_results, self._everyone)
        if self._restart == SAME_STEP and (over := step.ended | step.truncated).any():
            last, illegal, results = self._endings.take(step)
            infos |= {"final_obs": last, "_final_obs": over, "_final_info": over.copy()}
            infos["final_info"] = self._infos(step.last_masks, illegal, results, over)
        return self.game.presented(step.observations), step.rewards, step.ended, step.truncated, infos

    def call(self, name: str, *arguments: Any, **options: Any) -> tuple[Any, ...]:
        """As ``SyncVectorEnv``'s: each table's masks, frame or view, or an attribute that they share."""
        if arguments or options or name not in (*_OF_EACH, *_SHARED):
            raise AttributeError(
                f"the tables have only {', '.join([*_OF_EACH, *_SHARED])}, which take no arguments: "
                f'for {name!r}, use vectorization_mode="sync"'
            )
        if name in _SHARED:
            return (getattr(self, f"single_{name}" if name.endswith("space") else name),) * self.num_envs
        return tuple(map(self.batch.view, range(self.num_envs)) if name == "view" else getattr(self, name)())

    get_attr = call

    def set_attr(self, name: str, _values: Any) -> None:
        raise AttributeError(
            f'the tables\' settings are fixed when they are made: to set {name!r}, use vectorization_mode="sync"'
        )

    def unseen(self) -> Array:
        """At each table, how many cards of each rank are unseen, aces first."""
        return self.batch.unseen()

    def action_masks(self) -> Array:
        """Which actions are legal at each table, as booleans."""
        return self.batch.look()[1].view(np.bool_)

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("Nothing is rendered unless the environment is made with a render_mode.")
            return None
        return tuple(draw_frame(self.batch.view(row), self.render_mode) for row in range(self.num_envs))

    def _infos(self, masks: Array, illegal: Array, results: Array, present: Array) -> dict[str, Any]:
        if not self.game.gives_infos:
            return {}
        return {
            "action_mask": masks,
            "_action_mask": present.copy(),
            "illegal_action": illegal,
            "_illegal_action": present.copy(),
            "hand_results": results,
            "_hand_results": present.copy(),
        }
