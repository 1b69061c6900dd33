"""Reading a chart as people write one: a grid, then an entry for each hand and upcard, and then the codes."""

import csv
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from blackjack_env._util.files import read_text
from blackjack_env._util.types import Array
from blackjack_env.game.cards import points_label
from blackjack_env.game.terms import Action
from blackjack_env.strategy.chart_grid import Entry, GridReader, LineError, grid_of
from blackjack_env.strategy.notation import (
    CODES,
    PREFERENCES,
    ROWS,
    TOTAL_ROW,
    UPCARDS,
    Row,
    code_for,
    row_label,
    state_of_row,
)
from blackjack_env.strategy.spellings import (
    DOUBLE_OR,
    NO,
    SPLITS_WITH_DAS,
    SURRENDER_OR,
    YES,
    cell_name,
    kind_in_name,
    meaning_of,
    read_code,
)

_NOT_CHARTS = {
    ".py": "name the policy in it, as {path}:policy",
    **dict.fromkeys(
        [".zip", ".pt", ".pth", ".pkl"], "load a saved model in a Python file, and name that as path.py:model"
    ),
    **dict.fromkeys([".xls", ".xlsx", ".ods", ".numbers"], "save the sheet as CSV"),
}
_Cells = dict[tuple[Row, int], str]


class ChartFile(NamedTuple):
    codes: Array
    codes_without_das: Array
    insures: bool
    unvisited: list[tuple[str, str]]


def read_chart_files(paths: Sequence[Path]) -> ChartFile:
    """Several files make one chart, each with its kind of hand in its name."""
    kinds = {path: kind_in_name(path.stem) if len(paths) > 1 else "" for path in paths}
    reader, said = GridReader(), _Said()
    for path in sorted(paths, key=lambda path: kinds[path] == "pair"):  # a square of pairs cannot show its way round
        if advice := _NOT_CHARTS.get(path.suffix.lower()):
            raise ValueError(f"{path} is not a chart: {advice.format(path=path)}")
        text = read_text(path)
        try:
            for entry in reader.entries(grid_of(text), kinds[path]):
                said.add(entry)
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}: {error}") from None
    try:
        return ChartFile(said.codes(das=True), said.codes(das=False), said.insurance == YES, said.unvisited)
    except ValueError as error:
        raise ValueError(f"{', '.join(map(str, paths))}: {error}") from None


class _Said:
    """The meaning of each cell, as the entries give it."""

    def __init__(self) -> None:
        self.moves: _Cells = {}
        self.surrenders: _Cells = {}
        self.insurance: str | None = None
        self.unvisited: list[tuple[str, str]] = []

    def add(self, entry: Entry) -> None:
        try:
            if not entry.upcard:
                self.insurance = _once("insurance", self.insurance, entry.text)
            for row in entry.rows:
                self._add(row, entry)
        except ValueError as error:
            raise LineError(entry.line, error) from None

    def _add(self, row: Row, entry: Entry) -> None:
        cell, name, meaning = (row, entry.upcard), cell_name(row, entry.upcard), meaning_of(entry.text) or ""
        if entry.is_surrender and (meaning in (YES, NO) or meaning.startswith("R") or entry.text in ("", "-")):
            self.surrenders[cell] = _once(name, self.surrenders.get(cell), NO if meaning in (NO, "") else YES)
            return
        if row[0] != "pair" or meaning not in (YES, NO, *SPLITS_WITH_DAS):
            read_code(entry.text, row, entry.upcard)  # it names whatever is wrong
        self.moves[cell] = _once(name, self.moves.get(cell), meaning)
        if entry.text.endswith("?"):
            self.unvisited.append((row_label(row), points_label(entry.upcard)))

    def codes(self, *, das: bool) -> Array:
        codes = np.zeros((len(ROWS), 11), np.uint8)
        for (place, row), upcard in itertools.product(enumerate(ROWS), UPCARDS):
            code, total = self._code(row, upcard, das), ROWS[TOTAL_ROW[state_of_row(row)]]
            # A pair that is not split surrenders with its total.
            answer = self.surrenders.get(
                (row, upcard), None if code in ("P", "Rp") else self.surrenders.get((total, upcard))
            )
            if self.surrenders.get((row, upcard)) == NO and code.startswith("R"):
                raise ValueError(f"{cell_name(row, upcard)} is given twice, as {code} and as no surrender")
            codes[place, upcard] = (
                code_for([Action.SURRENDER, *PREFERENCES[code]]) if answer == YES else CODES.index(code)
            )
        return codes

    def _code(self, row: Row, upcard: int, das: bool) -> str:
        meaning, (kind, total) = self.moves.get((row, upcard)) or self._obvious(row, upcard), row
        if meaning in SPLITS_WITH_DAS:
            meaning = "P" if das else SPLITS_WITH_DAS[meaning]
        if meaning == NO:
            return self._code(ROWS[TOTAL_ROW[state_of_row(row)]], upcard, das)
        # A bare double or surrender leaves the other move to the reader, unless the chart spells it out elsewhere.
        if meaning == DOUBLE_OR:
            return "Ds" if kind == "soft" and total >= 18 and "Ds" not in self.moves.values() else "Dh"
        if meaning == SURRENDER_OR:
            other = "Rp" if row == ("pair", 8) else "Rs" if kind == "hard" and total >= 17 else "Rh"
            return "Rh" if other in self.moves.values() else other
        return "P" if meaning == YES else meaning

    def _obvious(self, row: Row, upcard: int) -> str:
        """Most charts leave these out. Hard 4 and soft 12 are pairs that may not be split."""
        if any((row, other) in self.moves for other in UPCARDS):
            raise ValueError(f"{cell_name(row, upcard)} is missing")
        kind, total = row
        if row == ("soft", 12) or (kind == "hard" and total <= 8 and all(row < given for given, _ in self.moves)):
            return "H"
        if total >= {"hard": 18, "soft": 20}.get(kind, 22):
            return "S"
        raise ValueError(f"row {row_label(row)} is missing; if the chart is in several files, give them together")


def _once(name: str, before: str | None, meaning: str) -> str:
    if before not in (None, meaning):
        raise ValueError(f"{name} is given twice, as {before} and {meaning}")
    return meaning
