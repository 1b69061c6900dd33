"""The rows of a strategy chart, its codes, and what each code does."""

from collections.abc import Sequence

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.engine.playbook import OPTIONS
from blackjack_env.game.cards import points_label
from blackjack_env.game.terms import HIT, INSURE, ONLY_STAND, SPLIT, STAND, SURRENDER, Action
from blackjack_env.game.totals import ACE, SOFT, STATES, state_of

Row = tuple[str, int]
UPCARDS = (*range(2, 11), ACE)
ROWS: tuple[Row, ...] = (
    *(("hard", total) for total in range(4, 22)),
    *(("soft", total) for total in range(12, 22)),
    *(("pair", points) for points in UPCARDS),
)

# Each code makes the first of its moves that is legal, and stands if none is.
PREFERENCES = {
    "S": (Action.STAND,),
    "H": (Action.HIT,),
    "Dh": (Action.DOUBLE, Action.HIT),
    "Ds": (Action.DOUBLE, Action.STAND),
    "P": (Action.SPLIT,),
    "Rh": (Action.SURRENDER, Action.HIT),
    "Rs": (Action.SURRENDER, Action.STAND),
    "Rp": (Action.SURRENDER, Action.SPLIT),
}
CODES = tuple(PREFERENCES)


def row_label(row: Row) -> str:
    kind, number = row
    return f"{kind} {points_label(number)}"


def state_of_row(row: Row) -> int:
    kind, number = row
    return state_of([number, number]) if kind == "pair" else number + SOFT * (kind == "soft")


def code_for(ranking: Sequence[Action]) -> int:
    """The code that comes closest to a list of moves, best first."""
    for second in (*ranking[1:], Action.HIT):
        for code, moves in enumerate(PREFERENCES.values()):
            if moves in ((ranking[0],), (ranking[0], second)):
                return code
    raise AssertionError(f"no code plays {ranking[0]}")


def _rows_by_state(*kinds: str) -> Array:
    rows = np.full(STATES, ROWS.index(("hard", 21)))
    for number, row in enumerate(ROWS):
        if row[0] in kinds:
            rows[state_of_row(row)] = number
    return rows


TOTAL_ROW = _rows_by_state("hard", "soft")
PAIR_ROW = _rows_by_state("pair")

LEGAL = np.arange(OPTIONS) << 1 | ONLY_STAND  # the moves of each set of options
IS_INSURANCE_OFFER = LEGAL >> INSURE & 1 == 1
IS_SURRENDER_OFFER = (LEGAL >> SURRENDER & 1 == 1) & (LEGAL >> HIT & 1 == 0)
ROW_OF = np.where(LEGAL >> SPLIT & 1, PAIR_ROW[:, None], TOTAL_ROW[:, None])  # by state and options


def _move(code: str, options: int) -> int:
    legal = 1 << SURRENDER if IS_SURRENDER_OFFER[options] else 0 if IS_INSURANCE_OFFER[options] else LEGAL[options]
    return next((move for move in PREFERENCES[code] if legal >> move & 1), STAND)


MOVE_OF = np.array([[_move(code, options) for options in range(OPTIONS)] for code in CODES], np.uint8)


def page_of(column: Array, *, insures: bool) -> Array:
    """A playbook's page for one upcard, from the code of each row."""
    page: Array = MOVE_OF[column[ROW_OF], np.arange(OPTIONS)]
    page[:, IS_INSURANCE_OFFER] = INSURE if insures else STAND
    return page
