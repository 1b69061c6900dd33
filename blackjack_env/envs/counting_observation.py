"""What a seat sees in ``Blackjack-Counting-v0``: its hands, its bet, and what is known of the shoe."""

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.counts import running_count, true_count
from blackjack_env.engine.jit import inline
from blackjack_env.engine.observation import FIELD_SIZES, FIELDS, Observation, observe_seat
from blackjack_env.engine.records import SHOE_CAPACITY
from blackjack_env.game.cards import DECK_SIZE, HI_LO_TAGS, points_label
from blackjack_env.game.terms import BETTING

_RANKS = [points_label(points) for points in range(1, 11)]
SHOE_FIELDS = {
    "composition": (*(f"unseen_{rank}" for rank in _RANKS), "depth"),
    "hi-lo": ("true_count", "depth"),
    "cards": (*(f"shown_{rank}" for rank in _RANKS), "shuffled"),
}
COMPOSITION, TRUE_COUNT = range(2)
PHASE, BET, OF_SHOE = Observation._fields.index("phase"), FIELDS, FIELDS + 1

HAND_SCALES = np.array(FIELD_SIZES, np.float32) - 1  # a hand's field is divided by its highest value
TRUE_COUNT_SCALE = 10
SHOWN_SCALE = 4
_SHRINK = 1 / HAND_SCALES.astype(float)


def fields_of(kind: str) -> tuple[str, ...]:
    return (*Observation._fields, "bet", *SHOE_FIELDS[kind])


def bounds_of(kind: str) -> tuple[Array, Array]:
    low, high = np.zeros(len(fields_of(kind)), np.float32), np.ones(len(fields_of(kind)), np.float32)
    if kind == "hi-lo":
        low[OF_SHOE], high[OF_SHOE] = -DECK_SIZE / TRUE_COUNT_SCALE, DECK_SIZE / TRUE_COUNT_SCALE
    elif kind == "cards":
        high[OF_SHOE:-1] = SHOE_CAPACITY / SHOWN_SCALE
    return low, high


@inline
def observe_counting(game: Record, seat: Record, out: Array) -> None:
    """``seat`` is the one whose turn it is, in play or to bet."""
    table, count = game.table, game.count
    if table.phase == BETTING:
        for field in range(OF_SHOE):
            out[field] = 0
        out[PHASE] = BETTING * _SHRINK[PHASE]
    else:
        observe_seat(table, seat, out)
        for field in range(FIELDS):
            out[field] *= _SHRINK[field]
        out[BET] = game.bet / game.highest_bet
    depth = 1 - count.unseen[0] / (table.shoe.decks * DECK_SIZE)
    if game.kind == COMPOSITION:
        share = 1 / max(count.unseen[0], 1)
        for points in range(1, 11):
            out[OF_SHOE + points - 1] = count.unseen[points] * share
        out[OF_SHOE + 10] = depth
    elif game.kind == TRUE_COUNT:
        out[OF_SHOE] = (
            true_count(running_count(HI_LO_TAGS, count.unseen, table.shoe.decks), count.unseen) / TRUE_COUNT_SCALE
        )
        out[OF_SHOE + 1] = depth
    else:
        # An agent never acts on an episode's last observation, so those cards wait for the next one.
        for points in range(1, 11):
            out[OF_SHOE + points - 1] = game.in_play * (count.marked[points] - count.unseen[points]) / SHOWN_SCALE
        out[OF_SHOE + 10] = count.restarted
