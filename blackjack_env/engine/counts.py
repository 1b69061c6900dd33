"""Counting the cards as they are shown. Counts are by points, with their sum in place 0."""

import math
from collections.abc import Sequence

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.jit import inline, keep_apart, routine, signed
from blackjack_env.engine.records import layout
from blackjack_env.engine.unseen import hole_place
from blackjack_env.game.cards import DECK_SIZE
from blackjack_env.game.totals import POINTS

ONE_DECK = np.array([DECK_SIZE, *np.bincount(POINTS)[1:]], np.int32)

COUNT = layout(
    unseen=("i4", 11),  # the hole card among them
    counted="u4",  # the place in the shoe that counting has reached
    refills="u1",
    restarted="?",  # since the last `mark`
    marked=("i4", 11),  # `unseen` at the last `mark` or restart
)

FARTHEST = 40  # the largest count that has a level of its own, either way
LOWEST, LEVELS = -FARTHEST - 1, 2 * FARTHEST + 2
# A way of counting. `final` is the running count once every card has been seen.
COUNTER = layout(tags=("f8", 11), final="f8", per_deck="?")


def counter_of(tags: Sequence[float], decks: int, initial: float = 0, *, per_deck: bool = True) -> Array:
    """One ``COUNTER``, from tags that start with the ace's."""
    return np.array(([0, *tags], initial + decks * ONE_DECK[1:] @ np.array(tags), per_deck), COUNTER)


@routine
def restart(count: Record, decks: int) -> None:
    keep_apart()
    for points in range(11):
        count.unseen[points] = count.marked[points] = decks * ONE_DECK[points]
    count.counted, count.refills, count.restarted = 0, 0, True


@inline
def mark(count: Record) -> None:
    """From here, note which cards are new."""
    for points in range(11):
        count.marked[points] = count.unseen[points]
    count.restarted = False


@inline
def count_dealt(count: Record, table: Record) -> None:
    """Count the cards dealt face up since the last call."""
    shoe = table.shoe
    if shoe.refills != count.refills:  # the discards are back in the shoe, and only the table's cards are out
        restart(count, shoe.size // DECK_SIZE)
        count.refills = shoe.refills
    hole = hole_place(table) if table.house.peek else -1
    shown = 0
    for place in range(count.counted, shoe.dealt):
        face_up = signed(place) != hole
        count.unseen[POINTS[shoe.cards[place]]] -= face_up
        shown += face_up
    count.unseen[0] -= shown
    count.counted = shoe.dealt


@inline
def count_hole(count: Record, table: Record) -> None:
    """Call it once, as a round ends."""
    if table.house.peek:
        count.unseen[POINTS[table.dealer.second]] -= 1
        count.unseen[0] -= 1


@inline
def running_count(tags: Record, unseen: Record, decks: int) -> int:
    running = 0
    for points in range(1, 11):
        running += tags[points] * (decks * ONE_DECK[points] - unseen[points])
    return running


@inline
def true_count(running: float, unseen: Record) -> float:
    """The running count for each deck unseen, not rounded."""
    return float(running * DECK_SIZE / max(unseen[0], 1))


@inline
def level_of(counter: Record, unseen: Record) -> int:
    """The count, floored, as a place from 0 for ``LOWEST`` and below."""
    running = counter.final
    for points in range(1, 11):
        running -= counter.tags[points] * unseen[points]
    count = math.floor((true_count(running, unseen) if counter.per_deck else running) + 1e-9)  # tags may be tenths
    return min(max(count - LOWEST, 0), LEVELS - 1)
