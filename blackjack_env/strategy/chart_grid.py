"""From a chart's text to a grid, and from the grid to what it says of each hand against each upcard."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from blackjack_env.game.cards import points_label
from blackjack_env.game.totals import ACE, TEN
from blackjack_env.strategy.notation import UPCARDS, Row
from blackjack_env.strategy.spellings import (
    NO,
    YES,
    kind_of,
    meaning_of,
    not_a_row,
    rows_of,
    tidy,
    upcard_of,
    without_kind,
)

_MOST = 6  # of ten upcards: so many make a line a header
_NO_HEADER = "no line above names the upcards; a chart needs a header such as hand,2,3,4,5,6,7,8,9,10,A"
# The columns of a file with a line for each cell.
_COLUMNS = {
    "kind": r"(hand )?(kind|type|category)|section|table",
    "hand": r"(player'?s? ?)?(hand|total|sum|value|cards|score)|player|hand (total|value)",
    "upcard": r"(dealer'?s? ?)?(up ?card|up|card|showing)|dealer( (value|total|hand))?",
    "move": r"((best|optimal|recommended) )?(move|action|decision|play|code|strategy)",
    "soft": r"(is )?soft|(usable|has) ace",
    "pair": r"(is )?pair|can split",
}
_TRUE = ("1", "true", "yes", "y")
_Line = tuple[int, list[str]]  # its number, and its tidy cells


class Entry(NamedTuple):
    """``rows`` against ``upcard`` hold ``text``. Insurance has no rows, and upcard 0."""

    line: int
    rows: list[Row]
    upcard: int
    text: str
    is_surrender: bool = False  # it says only whether to surrender


class LineError(ValueError):
    def __init__(self, line: int, reason: object) -> None:
        super().__init__(f"line {line}: {reason}")


def grid_of(text: str) -> list[_Line]:
    """The separator is the one under which most cells are moves or upcards."""
    grids = {}
    for separator in ",;\t| ":
        lines = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        grid = [(number, [tidy(cell) for cell in cells]) for number, cells in enumerate(lines, 1)]
        known = sum(bool(meaning_of(cell) or upcard_of(cell)) for _, cells in grid for cell in cells)
        grids[separator] = known / (2 if separator == " " else 1), grid  # spaces also stand beside the others
    return max(grids.values(), key=lambda scored: scored[0])[1]


class GridReader:
    """Reads down the lines. A header says how those under it are laid out, and a heading their kind of hand."""

    def __init__(self) -> None:
        self._is_sideways = False  # hands have been seen across the top, in this file or an earlier one

    def entries(self, grid: list[_Line], kind: str) -> Iterator[Entry]:
        self._kind, layout = kind, None
        for self._line, cells in grid:
            try:
                if (answer := _insurance(cells)) is not None:
                    yield Entry(self._line, [], 0, answer)
                elif heading := kind_of(_joined(cells)):
                    self._kind = heading
                elif header := self._header(cells):
                    layout = header
                elif layout and any(cells):
                    yield from layout(cells)
                elif _holds_moves(cells) and (len(_moves(cells)) > 2 or self._hand(cells[0])):
                    raise ValueError(f"it holds moves, but {_NO_HEADER}")
            except ValueError as error:
                raise LineError(self._line, error) from None
        if layout is None:
            raise ValueError(_NO_HEADER)

    def _header(self, cells: list[str]) -> Callable[[list[str]], Iterator[Entry]] | None:
        upcards = {place: upcard for place, cell in enumerate(cells) if (upcard := upcard_of(cell))}
        hands = {place: cell for place, cell in enumerate(cells) if place and self._hand(cell)}
        if max(len(set(upcards.values())), len(set(hands.values()))) >= _MOST and len(_moves(cells[1:])) < 2:
            self._kind = kind_of(_joined(cells[: min(upcards | hands)])) or self._kind
            if set(hands) - set(upcards) or (self._is_sideways and self._kind == "pair"):
                self._is_sideways = True
                return partial(self._across_hands, hands)
            return partial(self._across_upcards, _checked(upcards))
        roles = [next((role for role, name in _COLUMNS.items() if re.fullmatch(name, cell)), None) for cell in cells]
        return partial(self._one_cell, roles) if {"hand", "upcard", "move"} <= set(roles) else None

    def _hand(self, label: str) -> tuple[list[Row], bool] | None:
        """A label's rows, and whether it is only about surrender."""
        rest, kind = without_kind(label, "")
        is_surrender = "surrender" in (kind, self._kind)
        rows = rows_of(rest if kind == "surrender" else label, "" if is_surrender else self._kind)
        return None if rows is None else (rows, is_surrender)

    def _entry(self, label: str, upcard: int, text: str) -> Entry:
        if (hand := self._hand(label)) is None:
            raise not_a_row(label)
        return Entry(self._line, hand[0], upcard, text, hand[1])

    def _across_upcards(self, upcards: dict[int, int], cells: list[str]) -> Iterator[Entry]:
        first = min(upcards)
        # A label may take more cells than the header's corner, as an unquoted A,7 does, or fewer.
        start = next(
            (
                place
                for place, cell in enumerate(cells)
                if place and meaning_of(cell) and not (place < first and kind_of(cell))
            ),
            first,
        )
        if not (all(cells[first:start]) and self._hand(_joined(cells[:start]))):
            start = first
        if first > 1 and (heading := next(filter(None, map(kind_of, cells[:first])), None)):
            self._kind = heading  # a column of kinds, which a spreadsheet fills only where it changes
        label = _joined(cells[:start])
        if self._hand(label) or _holds_moves(cells):
            moves = _under(upcards, [""] * first + cells[start:])
            yield from (self._entry(label, upcard, move) for upcard, move in moves)

    def _across_hands(self, hands: dict[int, str], cells: list[str]) -> Iterator[Entry]:
        label = _joined(cells[: min(hands)])
        if upcard_of(label) or _holds_moves(cells):
            yield from (self._entry(hand, _upcard(label), move) for hand, move in _under(hands, cells))

    def _one_cell(self, roles: list[str | None], cells: list[str]) -> Iterator[Entry]:
        at = roles.index("hand")
        if any(cells[len(roles) :]):  # an unquoted A,7
            cells = [*cells[:at], _joined(cells[at : at + 2]), *cells[at + 2 :]]
        said = defaultdict(str, zip(roles, cells, strict=False))
        if (len(_moves(cells)) > 0 and not _is_legend(cells)) or self._hand(said["hand"]):
            flags = [kind for kind in ("pair", "soft") if said[kind] in _TRUE]
            label = _joined([said["kind"] or next(iter(flags), ""), said["hand"]])
            yield self._entry(label, _upcard(said["upcard"]), said["move"])


def _under[T](header: dict[int, T], cells: list[str]) -> list[tuple[T, str]]:
    if _moves([cell for place, cell in enumerate(cells) if place > min(header) and place not in header]):
        raise ValueError("it has more cells than the header has columns")
    return [(name, cells[place] if place < len(cells) else "") for place, name in header.items()]


def _checked(header: dict[int, int]) -> dict[int, int]:
    counts = Counter(header.values())
    for upcard in UPCARDS:
        if not counts[upcard]:
            raise ValueError(f"column {points_label(upcard)} is missing from the header")
        if counts[upcard] > 1 and upcard not in (ACE, TEN):
            raise ValueError(f"the header has column {upcard} twice: put tables under each other, not side by side")
    # A header typed without its corner cell starts one place early.
    return {place + (0 in header): upcard for place, upcard in header.items()}


def _upcard(text: str) -> int:
    if upcard := upcard_of(text):
        return upcard
    raise ValueError(f"{text!r} is not an upcard")


def _insurance(cells: list[str]) -> str | None:
    words = " ".join(cells).replace(":", " ").split()
    if words[:1] != ["insurance"] or (len(words) > 2 and "insurance" not in cells):
        return None
    answers = set(map(meaning_of, words[1:]))
    if answers not in ({YES}, {NO}):
        raise ValueError(f"the insurance row holds one cell, yes or no, not {' '.join(words[1:])!r}")
    return answers.pop()


def _joined(cells: list[str]) -> str:
    return " ".join(filter(None, cells))


def _moves(cells: list[str]) -> list[str]:
    return [cell for cell in cells if meaning_of(cell)]


def _is_legend(cells: list[str]) -> bool:
    """Such as ``H,hit,S,stand``. A row of a chart repeats itself."""
    filled = [cell for cell in cells if cell and cell not in ("key", "key:", "legend", "legend:")]
    return len(set(filled)) == len(filled) > 1 and bool(meaning_of(filled[0])) and not re.search(r"\d", filled[1])


def _holds_moves(cells: list[str]) -> bool:
    """A note may use a move's name among other words, or say yes or no to a rule."""
    moves, filled = _moves(cells), sum(map(bool, cells))
    is_setting = len(moves) == 1 and meaning_of(moves[0]) in (YES, NO) and not re.search(r"\d", cells[0])
    return 2 * len(moves) >= filled > 0 and not is_setting and not _is_legend(cells)
