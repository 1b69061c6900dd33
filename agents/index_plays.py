"""Departures from basic strategy at a count: the chart that they make, and their indices from the solver."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from blackjack_env import Action, Chart
from blackjack_env.kit.basics import Array, points_label, points_of
from blackjack_env.kit.games import (
    CODES,
    PREFERENCES,
    ROWS,
    TOTAL_ROW,
    UPCARDS,
    CountValues,
    code_for,
    read_code,
    read_rows,
    row_label,
    state_of_row,
)
from blackjack_env.kit.kernels import FARTHEST, LEVELS, LOWEST

Count = Annotated[int, Field(ge=-FARTHEST, le=FARTHEST)]
AUTO: Literal["auto"] = "auto"  # in place of an index: the one that fits the game
_SURRENDERS = np.array([name.startswith("R") for name in CODES])
_WITHOUT_SURRENDER = np.array(
    [code_for([move for move in moves if move != Action.SURRENDER]) for moves in PREFERENCES.values()]
)
_WITH_SURRENDER = np.array([code_for([Action.SURRENDER, *moves]) for moves in PREFERENCES.values()])
_SPLITS = np.equal(_WITHOUT_SURRENDER, CODES.index("P"))
_IS_PAIR = np.array([kind == "pair" for kind, _ in ROWS])
_TOTAL_OF = TOTAL_ROW[[state_of_row(row) for row in ROWS]]
_COUNTS = np.arange(LEVELS) + LOWEST
_TIE, _WORTHLESS = 1e-13, 1e-8  # of the bet, a round


class IndexPlay(NamedTuple):
    """With ``hand`` against ``upcard``, play one chart code from the count ``at`` up, and another below it."""

    hand: str
    upcard: int | str
    at: Count | Literal["auto"]
    play: str
    otherwise: str

    def cells(self) -> list[tuple[int, int, int, int]]:
        """Each row's place, with the upcard's points and the places of the two codes."""
        up = points_of(self.upcard)
        return [
            (ROWS.index(row), up, read_code(self.play, row, up), read_code(self.otherwise, row, up))
            for row in read_rows(self.hand)
        ]


def codes_by_level(plays: Iterable[IndexPlay], basic: Chart) -> Array:
    """A chart's codes at each level of the count. Whether to surrender is settled apart from the other moves."""
    moves = np.tile(_WITHOUT_SURRENDER[basic.codes], (LEVELS, 1, 1))
    surrenders, is_set = np.tile(_SURRENDERS[basic.codes], (LEVELS, 1, 1)), np.zeros((2, *basic.codes.shape), bool)
    for play in sorted(plays, key=lambda play: play.at):
        for row, up, above, below in play.cells():
            kind = int(_SURRENDERS[above] or _SURRENDERS[below])
            cell, values = (surrenders, _SURRENDERS) if kind else (moves, _WITHOUT_SURRENDER)
            lower = cell[:, row, up] if is_set[kind, row, up] else values[below]
            cell[:, row, up] = np.where(np.greater_equal(_COUNTS, play.at), values[above], lower)
            is_set[kind, row, up] = True
    for kind, cell in enumerate((moves, surrenders)):  # a pair that is not split follows its total's plays
        follows = _IS_PAIR[:, None] & is_set[kind, _TOTAL_OF] & ~is_set[kind] & ~_SPLITS[moves]
        cell[...] = np.where(follows, cell[:, _TOTAL_OF], cell)
    return np.where(surrenders, _WITH_SURRENDER[moves], moves)


def index_of(gains: Array, shares: Array) -> int:
    """The count from which a choice that gains so much at each level wins most."""
    from_each = np.cumsum((gains * (shares + 1e-12))[::-1])[::-1]
    return int(_COUNTS[1 + np.argmax(from_each[1:])])


def fitted(play: IndexPlay, values: CountValues, basic: Chart) -> Iterator[IndexPlay]:
    """A play for each of its rows, with its index; none where the rules leave no difference."""
    if play.at != AUTO:
        yield play
        return
    cells = play.cells()
    for row, up, above, below in cells:
        worth = values.codes[:, row, up]
        if _SURRENDERS[above] != _SURRENDERS[below]:
            gains = _best(worth, row, _SURRENDERS[above]) - _best(worth, row, _SURRENDERS[below])
        elif _SURRENDERS[basic.codes[row, up]]:
            gains = worth[:, _WITH_SURRENDER[above]] - worth[:, _WITH_SURRENDER[below]]
        else:
            gains = worth[:, above] - worth[:, below]
        if np.abs(gains).max() > _TIE:
            yield play._replace(
                hand=row_label(ROWS[row]) if cells[1:] else play.hand, at=index_of(gains, values.at_moves)
            )


def every_play(values: CountValues, basic: Chart) -> Iterator[IndexPlay]:
    """Each change in a cell's best code as the count rises."""
    for row, up in itertools.product(range(len(ROWS)), UPCARDS):
        worth, usual = values.codes[:, row, up], basic.codes[row, up]
        # Of codes that play alike, it keeps to basic strategy's.
        ties = _TIE * (1.0 * (_WITHOUT_SURRENDER[usual] == _WITHOUT_SURRENDER) + (_SURRENDERS[usual] == _SURRENDERS))
        best = np.where(_SPLITS & ~_IS_PAIR[row], -np.inf, worth + ties).argmax(axis=1)
        follows_total = _IS_PAIR[row] and not _SPLITS[best].any() and usual == basic.codes[_TOTAL_OF[row], up]
        if follows_total or values.at_moves @ (worth[range(LEVELS), best] - worth[:, usual]) < _WORTHLESS:
            continue
        moves = _WITHOUT_SURRENDER[best]
        for changing, codes in ((moves, moves), (_SURRENDERS[best], best)):
            for level in np.flatnonzero(changing[1:] != changing[:-1]) + 1:
                yield IndexPlay(
                    row_label(ROWS[row]),
                    points_label(up),
                    int(_COUNTS[level]),
                    CODES[codes[level]],
                    CODES[codes[level - 1]],
                )


def worth_of(play: IndexPlay, plays: Sequence[IndexPlay], values: CountValues, basic: Chart) -> Array:
    """At each level, what a play adds to the others in its cell, for a bet of 1."""
    row, up = play.cells()[0][:2]
    alike = [other for other in plays if other.cells()[0][:2] == (row, up)]
    with_it, without = (
        codes_by_level(chosen, basic)[:, row, up] for chosen in (alike, [each for each in alike if each != play])
    )
    gains: Array = values.codes[range(LEVELS), row, up, with_it] - values.codes[range(LEVELS), row, up, without]
    return gains * values.at_moves


def _best(worth: Array, row: int, surrenders: bool) -> Array:
    best: Array = worth[:, (surrenders == _SURRENDERS) & (_IS_PAIR[row] | ~_SPLITS)].max(axis=1)
    return best
