"""What the single and the vector interface share."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
from gymnasium.envs.registration import EnvSpec

from blackjack_env._util.types import Array
from blackjack_env.envs.game import Game
from blackjack_env.game.rules import Rules
from blackjack_env.render.text import as_text
from blackjack_env.render.view import TableView

RENDER_FPS = 2
FRAME_MODES = ("ansi", "rgb_array")


def draw_frame(view: TableView, mode: str) -> str | Array:
    if mode == "ansi":
        return as_text(view)
    from blackjack_env.render.picture import as_pixels

    return as_pixels(view)


class Screen:
    """Renders in one mode. A window is opened on first use, and is not copied."""

    def __init__(self) -> None:
        self._window: Any = None

    def render(self, view: TableView, mode: str, frames_per_second: int) -> str | Array | None:
        if mode != "human":
            return draw_frame(view, mode)
        from blackjack_env.render.picture import Window

        self._window = self._window or Window(frames_per_second)
        self._window.show(view)
        return None

    def close(self) -> None:
        if self._window:
            self._window.close()
            self._window = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Screen, ()


class GameInterface:
    """A mix-in for Gymnasium's ``Env`` and ``VectorEnv``."""

    game_class: ClassVar[type[Game]]
    game: Game
    _spec: EnvSpec | None = None
    _seeded_by: object = False  # the `np_random` that the cards last followed

    @property
    def rules(self) -> Rules:
        return self.game.rules

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of an observation's fields."""
        return (self.game.one_hot or self.game).fields

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Arguments are kept in forms that ``to_json`` can write."""
        self._spec = spec and replace(spec, kwargs=_plain(spec.kwargs))

    def _seed_of_generator(self: Any) -> int | None:
        """For a reset with no seed: one from ``np_random`` if that is new, as at first or once it has been set."""
        if self._seeded_by is self._np_random:
            return None
        return int(self.np_random.integers(2**63) if self.np_random_seed == -1 else self.np_random_seed)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, tuple | list | range | set):
        return [_plain(each) for each in value]
    if isinstance(value, Enum):
        return value.value
    return str(value) if isinstance(value, Fraction | Decimal) else value
