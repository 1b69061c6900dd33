"""A strategy chart."""

import csv
from collections.abc import Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.engine.observation import situations_of
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE
from blackjack_env.game.cards import Card, points_label, points_of
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.solver.solver import solver_of
from blackjack_env.strategy.chart_file import read_chart, read_code, read_rows
from blackjack_env.strategy.display import chart_html, chart_table, chart_text
from blackjack_env.strategy.notation import CODES, ROWS, UPCARDS, page_of, row_label

if TYPE_CHECKING:
    from rich.table import Table

Cell = tuple[str, Card | str | int]


class Chart:
    """What to do with each total and pair against each upcard: ``chart["soft 18", "A"]`` is a code such as ``"H"``.

    ``H`` hits, ``S`` stands and ``P`` splits. ``Dh`` and ``Ds`` double if they may, or else hit or stand; ``Rh``,
    ``Rs`` and ``Rp`` surrender, or else hit, stand or split. A pair that cannot be split uses its total's row.

    A chart never changes. It is a policy for ``Blackjack-Full-v0``: call it with an observation.
    """

    is_pure = True  # see `evaluate`

    def __init__(self, codes: Array, *, insures: bool = False) -> None:
        """``codes`` holds a place in ``CODES`` for each row, and for each upcard's points from 0."""
        self._codes = np.array(codes, np.uint8)
        self._codes[:, 0] = 0
        self._insures = insures

    @classmethod
    def from_csv(cls, path: str | PathLike[str]) -> "Chart":
        """Read a grid as ``to_csv`` writes it, a spreadsheet saves it or a person types it."""
        codes, insures = read_chart(Path(path))
        return cls(codes, insures=insures)

    @classmethod
    def from_columns(cls, columns: Mapping[int, Array]) -> "Chart":
        """From each upcard's codes. Against an upcard that is left out, it stands."""
        return cls(np.stack([columns.get(up, np.zeros(len(ROWS))) for up in range(11)], axis=1))

    def to_csv(self, path: str | PathLike[str]) -> None:
        with Path(path).open("w", newline="", encoding="utf-8") as file:
            rows = [[label, *codes] for label, codes in self.rows()]
            csv.writer(file).writerows(
                [["hand", *map(points_label, UPCARDS)], *rows, *[["insurance", "yes"]] * self.insures]
            )

    @property
    def insures(self) -> bool:
        """Whether it takes insurance, which basic strategy never does."""
        return self._insures

    @property
    def codes(self) -> Array:
        return self._codes.copy()

    @cached_property
    def playbook(self) -> Array:
        """The chart as the engine follows it."""
        playbook = np.zeros(PLAYBOOK_SHAPE, np.uint8)
        for up in UPCARDS:
            playbook[up] = page_of(self._codes[:, up], insures=self._insures)
        return playbook

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row's label, and its codes against 2 to A."""
        for row, codes in zip(ROWS, self._codes, strict=True):
            yield row_label(row), [CODES[codes[up]] for up in UPCARDS]

    def replace(self, cells: Mapping[Cell, str] | None = None, *, insures: bool | None = None) -> "Chart":
        """A copy with other codes in some cells: ``chart.replace({("hard 16", 10): "S"})``."""
        codes = self.codes
        for (label, upcard), code in (cells or {}).items():
            for row in read_rows(label):
                codes[ROWS.index(row), points_of(upcard)] = read_code(code, row, points_of(upcard))
        return Chart(codes, insures=self._insures if insures is None else insures)

    def expected_return(self, rules: RulesLike = None) -> float:
        """The exact return of playing by this chart, with a shuffle every round."""
        return solver_of(Rules.of(rules)).value_of(self.playbook)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, None]:
        """The action for an observation or for a batch, in the manner of Stable-Baselines3."""
        return self.playbook[situations_of(np.asarray(observation).T)].astype(np.int64), None

    def __call__(self, observation: Any) -> int:
        return int(
            self.playbook[situations_of(observation.tolist() if isinstance(observation, np.ndarray) else observation)]
        )

    def __getitem__(self, cell: Cell) -> str:
        rows = read_rows(cell[0])
        if len(rows) != 1:
            raise ValueError(f"{cell[0]!r} names {len(rows)} rows, not one")
        return CODES[int(self._codes[ROWS.index(rows[0]), points_of(cell[1])])]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chart) and self.insures == other.insures and np.array_equal(self._codes, other._codes)

    def __hash__(self) -> int:
        return hash((self._codes.tobytes(), self._insures))

    def __repr__(self) -> str:
        return chart_text(self)

    def __rich__(self) -> "Table":
        return chart_table(self)

    def _repr_html_(self) -> str:
        return chart_html(self)
