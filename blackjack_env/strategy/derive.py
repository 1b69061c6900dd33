"""The best total-dependent chart.

Each cell starts from the moves that composition-dependent play favours on average. Then any cell that is close
is tried every other way, valued exactly, until no single change gains.
"""

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.engine.house import legal_moves
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE
from blackjack_env.game.terms import HIT, STAND, SURRENDER, Action, actions_in
from blackjack_env.solver.induction import value_hands
from blackjack_env.solver.lattice import COUNT, IS_PAIR, LONGEST, SIZE, STATE
from blackjack_env.strategy.notation import CODES, PAIR_ROW, ROWS, TOTAL_ROW, code_for, page_of

_CLOSE = 0.05  # a move that trails by more than this on every hand of a cell is not tried
_GAIN = 1e-14  # less than this is rounding
_FACTORIALS = np.cumprod([1.0, *range(1, LONGEST + 1)])
_ORDERINGS = _FACTORIALS[SIZE] / _FACTORIALS[COUNT].prod(axis=1)


def best_column(problems: Array, upcard: int) -> Array:
    """The code of each row against one upcard."""
    rows = _hands_by_row(problems)
    guesses = [_guess(problems, row, *rows[row]) for row in range(len(ROWS))]
    column = np.array([codes[0] for codes in guesses], np.uint8)
    playbook = np.zeros(PLAYBOOK_SHAPE, np.uint8)

    def value(codes: Array) -> float:
        playbook[upcard] = page_of(codes, insures=False)
        return value_hands(problems, playbook)

    best, improved = value(column), True
    while improved:
        improved = False
        for row, codes in enumerate(guesses):
            for code in codes:
                trial = column.copy()
                trial[row] = code
                if code != column[row] and (worth := value(trial)) > best + _GAIN:
                    column, best, improved = trial, worth, True
    return column


def _hands_by_row(problems: Array) -> list[tuple[Array, Array]]:
    """The hands of each row, and roughly how likely each is."""
    shoe = problems["shoe"][0]
    # The multinomial chance of the hand's cards. A missing rank keeps a little weight, so that no row is empty.
    odds = np.log(np.maximum(shoe / shoe.sum(), 1e-9))
    chance = _ORDERINGS * np.exp(COUNT @ odds)
    by_total, by_pair = np.where(SIZE >= 2, TOTAL_ROW[STATE], -1), np.where(IS_PAIR, PAIR_ROW[STATE], -1)
    hands = [np.flatnonzero((by_total == row) | (by_pair == row)) for row in range(len(ROWS))]
    return [(numbers, chance[numbers]) for numbers in hands]


def _guess(problems: Array, row: int, hands: Array, chance: Array) -> list[int]:
    """The codes worth trying in a cell, the likeliest first."""
    house = problems["house"].view(np.recarray)[0]
    kind, total = ROWS[row]
    legal = legal_moves(house, int(STATE[hands[0]]), 2, kind == "pair", 0, 1)
    if total == 21:
        return [CODES.index("S")]
    values, fresh = problems["best"]["action"][0][hands], SIZE[hands] == 2
    moves = actions_in(legal | int(house.early_surrender) << SURRENDER)
    mean = {move: np.average(values[fresh, move], weights=chance[fresh]) for move in moves}
    ranking = sorted(moves, key=lambda move: -mean[move])

    top = values[fresh][:, list(moves)].max(axis=1)
    close = {move for move in moves if (values[fresh, move] > top - _CLOSE).any()}
    lead = values[:, HIT] - values[:, STAND]
    plain = [Action(move) for move, sign in ((HIT, 1), (STAND, -1)) if (sign * lead > -_CLOSE).any()]
    codes = [code_for([first, other]) for first in sorted(close) for other in plain]
    codes += [code_for([move]) for move in plain if not fresh.all()]
    if Action.SURRENDER in close and Action.SPLIT in moves:
        codes.append(code_for([Action.SURRENDER, Action.SPLIT]))
    # Soft 12 is two aces that may not split. Where that cannot happen nothing gains, and it stays a hit.
    first = CODES.index("H") if (kind, total) == ("soft", 12) else code_for(ranking)
    return list(dict.fromkeys([first, code_for(ranking), *codes]))
