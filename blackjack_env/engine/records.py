"""The layout of a table in memory. It is fixed in size and holds no pointers, so a copy is a whole game.

Counters that change with every card or move are 32 bits wide, which processors read back fastest.
"""

from typing import Any

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.game.cards import DECK_SIZE
from blackjack_env.game.rules import MAX_DECKS, MAX_HANDS, MAX_SEATS
from blackjack_env.game.terms import Outcome
from blackjack_env.game.totals import STATES

SHOE_CAPACITY = MAX_DECKS * DECK_SIZE
LONGEST_ROUND = 21 * MAX_HANDS  # a seat's decisions


def layout(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


def from_bytes(data: bytes, dtype: np.dtype[np.void]) -> Array:
    """Records from ``tobytes()``. NumPy copies nested records field by field, many times slower than this."""
    return np.frombuffer(bytearray(data), dtype)


HOUSE = layout(
    pays=("f8", len(Outcome)),  # units won for each unit staked, by outcome
    dealer_draws="i8",  # a bit for each hand state
    # Moves are bit sets. One is legal if both the hand's total and its history allow it.
    moves_by_state=("u1", STATES),
    moves_by_split=("u1", 11),  # by the points of the pair that was split, or 0
    max_hands="u1",
    early_surrender="?",
    insurance="?",
    peek="?",
    dealers_natural_is_21="?",  # and no more than that
    players_natural_is_21="?",  # though it is paid as a natural if it wins
)

GENERATOR = layout(a="u8", b="u8", c="u8", counter="u8")

SHOE = layout(
    generator=GENERATOR,
    # The cards lie in this order: the discards, the round's cards from `round_start`, the undealt from `dealt`.
    round_start="u4",
    dealt="u4",
    ready="u4",  # cards before this place are shuffled or stacked; the order of the rest means nothing
    size="u2",
    cut="u2",  # the shoe is shuffled once this many cards are dealt
    decks="u1",  # 0 is an infinite deck
    refills="u1",  # how often the shoe has run out since the shuffle
    cards=("u1", SHOE_CAPACITY),
)

HAND = layout(
    state="u1",
    cards="u1",  # how many
    stake="u1",  # in bets: 1, or 2 once doubled
    outcome="u1",
    first="u1",
    second="u1",
    # Any further cards were dealt in a row, so the shoe remembers them: they end here, counted from `round_start`.
    end="u2",
)

SEAT = layout(
    hands="u1",
    current="u4",  # the hand in play; equal to `hands` once all are finished
    split="u1",  # the points of the pair that was split, or 0
    insured="?",
    hand=(HAND, MAX_HANDS),
)

TABLE = layout(
    house=HOUSE,
    phase="u4",
    seats="u1",  # those that are dealt in
    turn="u4",
    upcard="u1",  # in points
    legal="u4",  # a bit for each action
    dealer=HAND,
    seat=(SEAT, MAX_SEATS),
    shoe=SHOE,
)
