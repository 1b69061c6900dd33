"""What cards add up to. This is the only place that knows an ace may count 11.

A hand's worth is one small *state*: its total, plus ``SOFT`` if an ace counts 11 in it. Taking a card is a
look-up in ``AFTER``, which has no branch for the processor to mispredict.
"""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from blackjack_env.game.cards import CARDS

SOFT = 32
TOTAL = SOFT - 1  # state & TOTAL is the total
STATES = 2 * SOFT
NATURAL = SOFT + 21
ACE, TEN = 1, 10


def hard_total(state: int) -> int:
    """The total with every ace counted as 1."""
    return state - SOFT - 10 if state & SOFT else state


def add_points(state: int, points: int) -> int:
    hard = hard_total(state) + points
    if (state & SOFT or points == ACE) and hard + 10 <= 21:
        return SOFT + hard + 10
    return min(hard, TOTAL)


def state_of(points: Iterable[int]) -> int:
    return reduce(add_points, points, 0)


POINTS = np.array([card.points for card in CARDS], np.uint8)  # by card code
AFTER = np.zeros((STATES, 64), np.uint8)  # by state and card code; rows of 64 make the index a shift
AFTER[:, : len(CARDS)] = [[max(add_points(state, card.points), 0) for card in CARDS] for state in range(STATES)]
AFTER_POINTS = AFTER[:, [0, *range(0, 4 * TEN, 4)]].copy()  # by state and the card's points
