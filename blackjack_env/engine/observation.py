"""What a seat sees of its own hands."""

from typing import Any, NamedTuple

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.jit import inline
from blackjack_env.engine.playbook import may_split_later, options_of
from blackjack_env.game.rules import MAX_HANDS
from blackjack_env.game.terms import DOUBLE, HIT, INSURANCE_OFFER, INSURE, SPLIT, SURRENDER, Phase
from blackjack_env.game.totals import SOFT, TOTAL

BUST_TOTAL = 22


class Observation(NamedTuple):
    """Names for the fields of ``Blackjack-Full-v0``: ``Observation(*obs).total``."""

    total: int
    upcard: int
    soft: int = 0
    can_hit: int = 0
    can_double: int = 0
    can_split: int = 0
    can_surrender: int = 0
    pair: int = 0
    phase: int = 0
    insured: int = 0
    split_rank: int = 0
    hands_waiting: int = 0
    finished_total_1: int = 0
    finished_stake_1: int = 0
    finished_total_2: int = 0
    finished_stake_2: int = 0
    finished_total_3: int = 0
    finished_stake_3: int = 0


FIELD_SIZES = Observation(32, 11, 2, 2, 2, 2, 2, 2, len(Phase), 2, 11, MAX_HANDS, *[BUST_TOTAL + 1, 3] * 3)
FIELDS = len(FIELD_SIZES)
FIRST_FINISHED = Observation._fields.index("finished_total_1")


@inline
def observe_seat(table: Record, seat: Record, out: Array) -> None:
    """Write an ``Observation``. It is the seat's turn, or nobody's."""
    place = min(seat.current, seat.hands - 1)  # once all are finished, the last hand
    hand, legal = seat.hand[place], table.legal
    state = hand.state
    out[0] = state & TOTAL
    out[1] = table.upcard
    out[2] = state >= SOFT
    out[3] = legal >> HIT & 1
    out[4] = legal >> DOUBLE & 1
    out[5] = legal >> SPLIT & 1
    out[6] = legal >> SURRENDER & 1
    out[7] = legal >> SPLIT & 1 | may_split_later(table, hand)
    out[8] = table.phase
    out[9] = seat.insured
    for field in range(10, FIELDS):
        out[field] = 0
    if seat.split:
        out[10] = seat.split
        out[11] = seat.hands - 1 - place
        for earlier in range(place):
            out[FIRST_FINISHED + 2 * earlier] = min(seat.hand[earlier].state & TOTAL, BUST_TOTAL)
            out[FIRST_FINISHED + 2 * earlier + 1] = seat.hand[earlier].stake


def situations_of(fields: Any) -> tuple[Any, Any, Any]:
    """The place in a playbook of an observation; or of a batch, given one field to a row."""
    if len(fields) not in (FIELDS, FIRST_FINISHED):
        raise ValueError(f"an observation of Blackjack-Full-v0 has {FIELDS} fields, not {len(fields)}")
    total, upcard, soft, can_hit, can_double, _, can_surrender, pair, phase = fields[:9]
    legal = can_hit << HIT | can_double << DOUBLE | can_surrender << SURRENDER | (phase == INSURANCE_OFFER) << INSURE
    return upcard, total + SOFT * soft, options_of(legal, pair)
