"""A strategy chart."""

import copy
import csv
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from blackjack_env._util.checks import switch
from blackjack_env._util.files import write_file
from blackjack_env._util.types import Array
from blackjack_env.engine.observation import Observation, as_batch, situation_of, situations_of
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE
from blackjack_env.game.cards import Card, points_label, points_of
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.game.terms import Action
from blackjack_env.solver.solver import solver_of
from blackjack_env.strategy.chart_file import read_chart_files
from blackjack_env.strategy.display import chart_html, chart_table, chart_text
from blackjack_env.strategy.notation import CODES, ROWS, UPCARDS, page_of, row_label
from blackjack_env.strategy.spellings import SPLITS_WITH_DAS, YES_WITH_DAS, cell_name, read_code, read_rows

if TYPE_CHECKING:
    from rich.table import Table

Cell = tuple[str, Card | str | int]


class AtTable(ABC):
    """What a chart needs of a ``Table``."""

    @property
    @abstractmethod
    def rules(self) -> Rules: ...

    @property
    @abstractmethod
    def observation(self) -> Observation: ...


class Chart:
    """What to do with each total and pair against each upcard: ``chart["soft 18", "A"]`` is a code such as ``"H"``.

    ``H`` hits, ``S`` stands and ``P`` splits. ``Dh`` and ``Ds`` double if they may, or else hit or stand; ``Rh``,
    ``Rs`` and ``Rp`` surrender, or else hit, stand or split. A pair that cannot be split uses its total's row.

    A chart never changes. It is a policy for ``Blackjack-Full-v0``: call it with an observation.

    Attributes:
        unvisited: Cells that the policy it was read from never reached. They are shown as a dot.
    """

    is_pure = True  # see `evaluate`

    def __init__(
        self,
        codes: Array,
        *,
        insures: bool = False,
        unvisited: Iterable[tuple[str, str]] = (),
        without_das: Array | None = None,
    ) -> None:
        """``codes`` holds a place in ``CODES`` for each row, and for each upcard's points from 0."""
        self._codes = _checked(codes)
        self._without_das = self._codes if without_das is None else _checked(without_das)
        self._insures = switch("insures", insures)
        self.unvisited = frozenset(unvisited)

    @classmethod
    def from_csv(cls, *paths: str | PathLike[str] | Iterable[str | PathLike[str]], path: Any = None) -> Self:
        """Read a chart as a spreadsheet saves it or a person types it, from one file or from several parts."""
        given = [*paths, *([] if path is None else [path])]
        files = [Path(file) for each in given for file in ([each] if isinstance(each, str | PathLike) else each)]
        codes, without_das, insures, unvisited = read_chart_files(files)
        return cls(codes, insures=insures, unvisited=unvisited, without_das=without_das)

    @classmethod
    def from_columns(cls, columns: Mapping[int, Array]) -> Chart:
        """From each upcard's codes. Against an upcard that is left out, it stands."""
        return cls(np.stack([columns.get(up, np.zeros(len(ROWS))) for up in range(11)], axis=1))

    def to_csv(self, path: str | PathLike[str]) -> None:
        """A cell that play never reached gets a question mark. A write that fails leaves no file."""
        text = io.StringIO()
        rows = [[row_label(row), *(self._written(place, up) for up in UPCARDS)] for place, row in enumerate(ROWS)]
        csv.writer(text).writerows([["hand", *map(points_label, UPCARDS)], *rows])
        write_file(Path(path), (text.getvalue() + ("insurance,yes\r\n" if self.insures else "")).encode())

    def _written(self, place: int, upcard: int) -> str:
        code, otherwise = (CODES[int(codes[place, upcard])] for codes in (self._codes, self._without_das))
        if code != otherwise:
            names = (name for name, move in SPLITS_WITH_DAS.items() if (code, move) == ("P", otherwise))
            code = next(names, YES_WITH_DAS)
        return f"{code}?" if (row_label(ROWS[place]), points_label(upcard)) in self.unvisited else code

    def under(self, rules: RulesLike) -> Self:
        """The chart for some rules. It differs only if a file said to split some pairs just with a double after."""
        if Rules.of(rules).double_after_split or np.array_equal(self._codes, self._without_das):
            return self
        twin = copy.copy(self)
        twin._codes = self._without_das
        vars(twin).pop("playbook", None)
        return twin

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

    def replace(self, cells: Mapping[Cell, str] | None = None, *, insures: bool | None = None) -> Chart:
        """A copy with other codes in some cells: ``chart.replace({("hard 16", 10): "S"})``."""
        codes, without_das, unvisited = self.codes, self._without_das.copy(), set(self.unvisited)
        for (label, upcard), code in (cells or {}).items():
            for row in read_rows(label):
                cell = ROWS.index(row), points_of(upcard)
                codes[cell] = without_das[cell] = read_code(code, row, cell[1])
                unvisited.discard((row_label(row), points_label(cell[1])))
        insures = self._insures if insures is None else insures
        return Chart(codes, insures=insures, unvisited=unvisited, without_das=without_das)

    def expected_return(self, rules: RulesLike = None) -> float:
        """The exact return of playing by this chart, with a shuffle every round."""
        return solver_of(Rules.of(rules)).value_of(self.under(rules).playbook)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, None]:
        """The action for an observation or for a batch, in the manner of Stable-Baselines3."""
        return self.playbook[situations_of(as_batch(observation))].astype(np.int64), None

    def __call__(self, observation: Any) -> Any:
        """The action for an observation or for the hand in play at a ``Table``, or an array of them for a batch."""
        if isinstance(observation, np.ndarray | tuple | list):
            is_batch = len(observation) == 0 or isinstance(observation[0], np.ndarray | tuple | list)
            return Chart.predict(self, observation)[0] if is_batch else int(self.playbook[situation_of(observation)])
        if isinstance(observation, AtTable):
            return Action(Chart.__call__(self.under(observation.rules), observation.observation))
        return Chart.__call__(self, np.atleast_1d(observation))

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

    def __rich__(self) -> Table:
        return chart_table(self)

    def _repr_html_(self) -> str:
        return chart_html(self)


def _checked(codes: Array) -> Array:
    codes = np.array(codes)
    if codes.shape != (len(ROWS), 11) or codes.dtype.kind not in "iuf":
        raise ValueError(
            f"a chart's codes are numbers of shape {(len(ROWS), 11)}, not {codes.dtype} of shape {codes.shape}"
        )
    codes[:, 0] = 0
    for row, upcard in np.argwhere(~np.isin(codes, range(len(CODES)))):
        raise ValueError(f"{cell_name(ROWS[row], upcard)} holds {codes[row, upcard]}, which is no place in {CODES}")
    for row, upcard in np.argwhere(np.isin(codes, [CODES.index("P"), CODES.index("Rp")])):
        if ROWS[row][0] != "pair":
            raise ValueError(f"{cell_name(ROWS[row], upcard)} splits, but only a pair can split")
    return codes.astype(np.uint8)


def overrides_play(policy: object, kind: type) -> bool:
    """Whether a subclass or an instance has its own ``predict`` or call, which a look at its arrays would miss."""
    return "predict" in vars(policy) or any(
        getattr(type(policy), name) is not getattr(kind, name) for name in ("predict", "__call__")
    )
