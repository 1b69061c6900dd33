"""Reading a chart as people write one."""

import csv
import io
import re
import unicodedata
from pathlib import Path

import numpy as np

from blackjack_env._util.files import read_text
from blackjack_env._util.types import Array
from blackjack_env.game.cards import points_label, points_of
from blackjack_env.game.terms import Action
from blackjack_env.game.totals import ACE, TEN
from blackjack_env.strategy.notation import CODES, PREFERENCES, ROWS, UPCARDS, Row, row_label

_SPELLINGS = {code.lower(): code for code in CODES} | {
    "stand": "S",
    "hit": "H",
    "d": "Dh",
    "double": "Dh",
    "sp": "P",
    "split": "P",
    "r": "Rh",
    "su": "Rh",
    "sur": "Rh",
    "surrender": "Rh",
}
# Most charts leave these out: a 21 has no move, and the others are pairs that may not be split.
_OPTIONAL = {("hard", 4): "H", ("soft", 12): "H", ("hard", 21): "S", ("soft", 21): "S"}
_MISSING = 255

_CARD = r"(?:10|[2-9atjqk])"
_UPCARD = re.compile(rf"(?:{_CARD}|11?)(?:\.0+)?|ace|ten")
_KIND = r"(hard|soft|pair)(?:s| splitting)?(?: (?:totals?|hands?|of))?:?"
_OR_MORE = r"\+|or (?:more|higher|above|over|up)|and (?:up|above|over|higher)"
_OR_LESS = r"-|or (?:less|lower|below|under|fewer)|and (?:down|below|under|lower|less)"


def read_chart(path: Path) -> tuple[Array, bool]:
    """A chart file's codes, and whether it takes insurance."""
    text = read_text(path)
    try:
        # The separator is the one under which some line is the row of upcards.
        for separator in ",;\t| ":
            lines = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
            grid = [[_tidy(cell) for cell in line] for line in lines]
            if any(map(_columns, grid)):
                return _read_grid(grid)
        raise ValueError("no line names the upcards; a chart needs a header such as hand,2,3,4,5,6,7,8,9,10,A")
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _tidy(text: str) -> str:
    text = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text).replace("\ufeff", ""))
    return " ".join(text.lower().split())


def _columns(cells: list[str]) -> dict[int, int]:
    """If the line is a header, the upcard of each column."""
    names = {"ace": "a", "ten": "t"}
    columns = {
        place: points_of(names.get(cell, cell).split(".")[0])
        for place, cell in enumerate(cells)
        if _UPCARD.fullmatch(cell)
    }
    return columns if len(set(columns.values())) > len(UPCARDS) // 2 else {}


def _read_grid(grid: list[list[str]]) -> tuple[Array, bool]:
    codes = np.full((len(ROWS), 11), _MISSING, np.uint8)
    columns: dict[int, int] = {}
    section, insures = "", False
    for number, cells in enumerate(grid, 1):
        try:
            header = _columns(cells)
            if header:
                columns = _checked_header(header)
            first = min(columns, default=len(cells))
            # A heading such as "Soft totals" holds for the bare numbers under it.
            section = next((match[1] for cell in cells[:first] if (match := re.fullmatch(_KIND, cell))), section)
            words = " ".join(cells).replace(":", " ").split()
            if words[:1] == ["insurance"] and (len(words) <= 2 or "insurance" in cells):
                insures = _read_insurance(words[1:])
            elif columns and not header:
                _read_line(cells, columns, section, codes)
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    for place, row in enumerate(ROWS):
        if codes[place, ACE] == _MISSING:
            if row not in _OPTIONAL:
                raise ValueError(f"row {row_label(row)} is missing, in every column from 2 to A")
            codes[place] = CODES.index(_OPTIONAL[row])
    return codes, insures


def _checked_header(header: dict[int, int]) -> dict[int, int]:
    for upcard in UPCARDS:
        if upcard not in header.values():
            raise ValueError(f"column {points_label(upcard)} is missing from the header")
    # A header typed without its corner cell starts one place early.
    return {place + (0 in header): upcard for place, upcard in header.items()}


def _read_insurance(words: list[str]) -> bool:
    if words not in (["yes"], ["y"], ["no"], ["n"], ["never"]):
        raise ValueError(f"the insurance row holds one cell, yes or no, not {' '.join(words)!r}")
    return words[0].startswith("y")


def _read_line(cells: list[str], columns: dict[int, int], section: str, codes: Array) -> None:
    first = min(columns)
    # An unquoted "A,7" has spilt into the columns.
    spilt = 0
    while first + spilt < len(cells) and _is_part_of_label(cells[first + spilt]) and spilt < 2:
        spilt += 1
    label = " ".join(cell for cell in cells[: first + spilt] if cell and not re.fullmatch(_KIND, cell))
    moves = cells[spilt:] + [""] * (max(columns) + 1)
    try:
        rows = read_rows(label, section)
    except ValueError:
        if spilt and len(cells) - spilt <= max(columns):  # not spilt after all: a number where a code belongs
            read_code(cells[first], read_rows(" ".join(cells[:first]), section)[0], columns[first])
        filled = sum(moves[place].replace("/", "") in _SPELLINGS for place in columns)
        if filled > len(UPCARDS) // 2 or (filled and re.search(r"\d", label)):
            raise
        return  # a heading, a legend or a note
    if moves[max(columns) + 1].replace("/", "") in _SPELLINGS:
        raise ValueError(f"row {row_label(rows[0])} has more cells than the header has columns")
    for row in rows:
        for place, upcard in columns.items():
            code, cell = read_code(moves[place], row, upcard), (ROWS.index(row), upcard)
            if codes[cell] not in (_MISSING, code):
                raise ValueError(f"{_where(row, upcard)} is given twice, as {CODES[codes[cell]]} and {CODES[code]}")
            codes[cell] = code


def _is_part_of_label(cell: str) -> bool:
    return re.fullmatch(rf"{_CARD}(?: ?(?:{_OR_MORE}|(?:-|to) ?a))?|\d\d", cell) is not None


def _where(row: Row, upcard: int) -> str:
    return f"row {row_label(row)}, column {points_label(upcard)}"


def read_code(text: str, row: Row, upcard: int) -> int:
    code = _SPELLINGS.get(_tidy(text).replace("/", ""))
    if not text:
        raise ValueError(f"{_where(row, upcard)} is empty")
    if code is None:
        raise ValueError(f"{_where(row, upcard)} holds {text.upper()!r}; the codes are {', '.join(CODES)}")
    if Action.SPLIT in PREFERENCES[code] and row[0] != "pair":
        raise ValueError(f"{_where(row, upcard)} holds {code}, but only a pair can split")
    return CODES.index(code)


def read_rows(label: str, section: str = "") -> list[Row]:
    """The rows that a label names: ``hard 16``, ``16``, ``A,7``, ``8-8``, ``17+``, ``13-16``, ``8 or less``."""
    text = _tidy(str(label)).replace("≤", "<=").replace("≥", ">=")
    if match := re.fullmatch(rf"{_KIND} ?(.+)|([hsp]) ?(\d+\+?)", text):
        section, text = match[1] or {"h": "hard", "s": "soft", "p": "pair"}[match[3]], match[2] or match[4]
    low = high = _one_row(text, section)
    if low is None:
        if match := re.fullmatch(rf"(.+?) ?(?:{_OR_MORE})|>= ?(.+)", text):
            low = _one_row(match[1] or match[2], section)
            high = low and (low[0], 21)
        elif match := re.fullmatch(rf"(.+?) ?(?:{_OR_LESS})|<= ?(.+)", text):
            high = _one_row(match[1] or match[2], section)
            low = high and (high[0], 2)
        elif match := re.fullmatch(r"(.+?) ?(?:-|to) ?(.+)", text):
            low, high = _one_row(match[1], section), _one_row(match[2], section)
    rows = [row for row in ROWS if low and high and low[0] == high[0] and low <= row <= high]
    if not rows:
        raise ValueError(f"{label!r} is not a row; write, for example, hard 16, 17+, soft 18, A7, pair 8 or 8,8")
    return rows


def _one_row(text: str, section: str) -> Row | None:
    text = text.removesuffix(".0")
    if match := re.fullmatch(rf"({_CARD}) ?[-,/; ]? ?({_CARD})", text):
        low, high = sorted(map(points_of, match.groups()))
        if low == high:
            return ("soft", 12) if (low, section) == (ACE, "soft") else ("pair", low)
        if low == ACE:
            return "soft", high + 11
    if text in ("aces", "tens"):
        return "pair", ACE if text == "aces" else TEN
    if match := re.fullmatch(rf"({_CARD}|11?)'?s{'?' * (section == 'pair')}", text):
        return "pair", points_of(match[1])
    if re.fullmatch(r"\d\d?", text) and section != "pair":
        return section or "hard", int(text)
    return None
