"""How people write upcards, hands and moves."""

import re
import unicodedata
from functools import lru_cache

from blackjack_env.game.cards import RANK_LETTERS, points_label
from blackjack_env.game.terms import Action
from blackjack_env.game.totals import ACE, TEN
from blackjack_env.strategy.notation import CODES, PREFERENCES, ROWS, Row, row_label

# A cell's meaning is a code, or one of these, which need the rest of the chart or the rules.
DOUBLE_OR, SURRENDER_OR, YES, NO, YES_WITH_DAS = "D", "R", "Y", "N", "Y/N"
SPLITS_WITH_DAS = {"Ph": "H", "Ps": "S", "Pd": "Dh", YES_WITH_DAS: NO}  # and what each does without
_MOVES = {
    "S": "stand, stay, stick",
    "H": "hit",
    "P": "sp, spl, split",
    "Dh": "doublehit",
    "Ds": "doublestand, doublestay",
    "Rh": "uh, suh, srh, surrenderhit",
    "Rs": "us, sus, srs, surrenderstand, surrenderstay",
    "Rp": "up, sup, srp, surrendersplit",
    "Ph": "splithit",
    "Ps": "splitstand",
    "Pd": "splitdouble",
    DOUBLE_OR: "dd, db, dbl, double",
    SURRENDER_OR: "sr, su, sur, surr, surrender",
    YES: "yes",
    NO: "no, never",
    YES_WITH_DAS: "yn",
}
_MEANINGS = {word: meaning for meaning, words in _MOVES.items() for word in [meaning.lower(), *words.split(", ")]}
_NAMES = "ace two three four five six seven eight nine ten jack queen king".split()  # noqa: SIM905
_POINTS = {
    word: min(rank, TEN)
    for rank, name in enumerate(_NAMES, 1)
    for word in (name, RANK_LETTERS[rank - 1].lower(), str(min(rank, TEN)))
} | {"11": ACE, "10/j/q/k": TEN, "t/j/q/k": TEN, "10-k": TEN}
_KINDS = {"hard": "hard", "soft": "soft", "pair": "pair", "split": "pair", "surrender": "surrender"}
_KIND = rf"(?:player'?s? |late |early )?({'|'.join(_KINDS)})(?:s|ting)?(?: (?:totals?|hands?|of|splitting|pairs))?:?"
_INITIALS = {"h": "hard", "s": "soft", "p": "pair"}
_CARD = r"(?:10|[2-9atjqk])"
_OR_MORE = r"\+|or (?:more|higher|above|over|up)|and (?:up|above|over|higher)"
_OR_LESS = r"-|or (?:less|lower|below|under|fewer)|and (?:down|below|under|lower|less)"


@lru_cache(maxsize=4096)
def tidy(text: str) -> str:
    text = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text).replace("\ufeff", ""))
    return " ".join(text.lower().replace("_", " ").split())


@lru_cache(maxsize=4096)
def meaning_of(text: str) -> str | None:
    """Of a tidy cell: ``d/s``, ``double, else stand`` and ``ds`` are alike."""
    return _MEANINGS.get(re.sub(r"\b(?:or|else|otherwise|down)\b|[ /,?-]", "", text))


def upcard_of(text: str) -> int | None:
    return _POINTS.get(re.sub(r"^(?:dealer|upcard|vs\.?) ?|\.0+$", "", text))


def kind_of(heading: str) -> str | None:
    """What a heading such as ``soft totals`` says of the bare numbers under it."""
    match = re.fullmatch(_KIND, heading)
    return match and _KINDS[match[1]]


def kind_in_name(name: str) -> str:
    kinds = {kind for word, kind in _KINDS.items() if re.search(rf"{word}(?! ?17)", tidy(name))}
    return kinds.pop() if len(kinds) == 1 else ""


def without_kind(label: str, kind: str) -> tuple[str, str]:
    """The rest of a label, and its kind of hand: its own, as in ``soft 18`` or ``P8``, or else ``kind``."""
    if match := re.fullmatch(rf"{_KIND} ?(.+)|([hsp]) ?([\dat].*)", label):
        return match[2] or match[4], _KINDS[match[1]] if match[1] else _INITIALS[match[3]]
    return label, kind


def rows_of(label: str, kind: str = "") -> list[Row] | None:
    """The rows that a tidy label names, which are none for a total that no decision has; ``None`` if it is no label."""
    text, own = without_kind(label.replace("≤", "<=").replace("≥", ">="), "")
    if own == "hard" and text.isdecimal():  # here 22 is a bust, and no pair
        return [row for row in ROWS if row == (own, int(text))]
    low = high = _one_row(text, kind := own or kind)
    if low is None:
        if match := re.fullmatch(rf"(.+?) ?(?:{_OR_MORE})|>= ?(.+)", text):
            low = _one_row(match[1] or match[2], kind)
            high = low and (low[0], 21)
        elif match := re.fullmatch(rf"(.+?) ?(?:{_OR_LESS})|<= ?(.+)", text):
            high = _one_row(match[1] or match[2], kind)
            low = high and (high[0], 2)
        elif match := re.fullmatch(r"(.+?) ?(?:-|to) ?(.+)", text):
            ends = _one_row(match[1], kind), _one_row(match[2], kind)
            low, high = sorted(ends) if ends[0] and ends[1] else (None, None)  # type: ignore[type-var]
    if not low or not high or low[0] != high[0]:
        return None
    rows = [row for row in ROWS if low <= row <= high]
    return rows if rows or high in (("hard", 2), ("hard", 3), ("soft", 11)) else None


def _one_row(text: str, kind: str) -> Row | None:
    text = text.removesuffix(".0").strip("()[] ")
    if match := re.fullmatch(rf"({_CARD}) ?[-,/;:+ ]? ?({_CARD})", text):
        low, high = sorted(_POINTS[card] for card in match.groups())
        if low == high:
            return ("soft", 12) if (low, kind) == (ACE, "soft") else ("pair", low)
        if low == ACE:
            return "soft", high + 11
    if (card := re.sub("'?s$", "", text)) in _POINTS and (card != text or kind == "pair"):
        return "pair", _POINTS[card]
    if re.fullmatch(r"\d\d?", text) and kind != "pair":
        return kind or "hard", int(text)
    return None


def read_rows(label: str) -> list[Row]:
    """The rows that a label names: ``hard 16``, ``16``, ``A,7``, ``8-8``, ``17+``, ``13-16``, ``8 or less``."""
    if rows := rows_of(tidy(str(label))):
        return rows
    raise not_a_row(label)


def not_a_row(label: str) -> ValueError:
    return ValueError(f"{label!r} is not a row; write, for example, hard 16, 17+, soft 18, A7, pair 8 or 8,8")


def cell_name(row: Row, upcard: int) -> str:
    return f"row {row_label(row)}, column {points_label(upcard)}"


def read_code(text: str, row: Row, upcard: int) -> int:
    """A code by itself, where a bare double or surrender otherwise hits."""
    meaning = meaning_of(tidy(str(text)))
    code = {DOUBLE_OR: "Dh", SURRENDER_OR: "Rh"}.get(meaning or "", meaning)
    if not text:
        raise ValueError(f"{cell_name(row, upcard)} is empty")
    if code not in CODES:
        why = ", and numbers stand for other moves in each program" if str(text).isdecimal() else ""
        raise ValueError(f"{cell_name(row, upcard)} holds {str(text).upper()!r}{why}; the codes are {', '.join(CODES)}")
    if Action.SPLIT in PREFERENCES[code] and row[0] != "pair":
        raise ValueError(f"{cell_name(row, upcard)} holds {code}, but only a pair can split")
    return CODES.index(code)
