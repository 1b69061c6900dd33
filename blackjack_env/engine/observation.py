"""What a seat sees of its own hands."""

import itertools
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.jit import inline
from blackjack_env.engine.playbook import OPTIONS, may_split_later, options_of
from blackjack_env.game.rules import MAX_HANDS
from blackjack_env.game.terms import (
    BETTING,
    DOUBLE,
    HIT,
    INSURANCE_OFFER,
    INSURE,
    MOVES,
    ONLY_STAND,
    PLAYING,
    SPLIT,
    SURRENDER,
    SURRENDER_OFFER,
    Phase,
)
from blackjack_env.game.totals import ACE, SOFT, STATES, TOTAL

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
_READ = Observation._fields.index("hands_waiting")  # the fields that tell a situation, and that it can be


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


def with_all_fields(textbook: Array) -> Array:
    observations = np.zeros((*textbook.shape[:-1], FIELDS), textbook.dtype)
    observations[..., :3], observations[..., 3] = textbook, 1
    return observations


def as_batch(observations: Any) -> Array:
    """Gymnasium's vector interface gives the textbook game's fields as a tuple of arrays."""
    by_field = (
        isinstance(observations, tuple)
        and len(observations) == 3
        and np.ndim(observations[0]) == 1
        and isinstance(observations[0], np.ndarray)
    )
    return np.stack(observations, axis=-1) if by_field else np.asarray(observations)


def situations_of(observations: Array) -> tuple[Any, Any, Any]:
    """The place in a playbook of each observation in a batch, if each could be one.

    The textbook game's three fields are those of a hand that may hit or stand.
    """
    if observations.shape[-1:] == (3,):
        observations = with_all_fields(observations)
    if observations.shape[-1:] not in [(FIELDS,), (FIRST_FINISHED,)] or observations.dtype.kind not in "iufb":
        given: Any = f"{observations.dtype} of shape {observations.shape}"
        raise ValueError(f"a chart reads the {FIELDS} fields of Blackjack-Full-v0, not {given}")
    given = np.moveaxis(observations, -1, 0)
    with np.errstate(invalid="ignore"):
        fields = given[:_READ].astype(np.int64)
    sizes = np.reshape(FIELD_SIZES[:_READ], (-1, *[1] * (given.ndim - 1)))
    for field, *row in np.argwhere((fields != given[:_READ]) | (fields < 0) | (fields >= sizes))[:1]:
        name, ace = Observation._fields[field], ", with the ace as 1" if field == 1 else ""
        raise ValueError(f"{name} must be a whole number up to {FIELD_SIZES[field] - 1}{ace}, not {given[field, *row]}")
    if np.any(_is_impossible(*fields)):
        raise ValueError(
            "a hand in play has an upcard and can_hit=1, unless it is a split ace; Observation's fields default to 0"
        )
    return _situation(*fields)


def situation_of(observation: Any) -> tuple[Any, Any, Any]:
    """The same for one observation, quickly."""
    fields = observation.tolist() if isinstance(observation, np.ndarray) else observation
    try:
        return _remembered(*fields[:_READ], len(fields))
    except TypeError:
        raise ValueError(f"{observation!r} is not one observation of Blackjack-Full-v0") from None


@lru_cache(maxsize=2**14)
def _remembered(*fields: Any) -> tuple[Any, Any, Any]:
    *read, length = fields
    return situations_of(np.array([*read, *[0] * (length - len(read))]))


def _is_impossible(*fields: Any) -> Any:
    seen = Observation(*fields)
    return (seen.phase != BETTING) & (seen.upcard == 0) | (seen.phase == PLAYING) & (seen.can_hit == 0) & (
        seen.split_rank != ACE
    )


def _situation(*fields: Any) -> tuple[Any, Any, Any]:
    seen: Any = Observation(*fields)
    legal = seen.can_hit << HIT | seen.can_double << DOUBLE | seen.can_surrender << SURRENDER
    legal = legal | (seen.phase == INSURANCE_OFFER) << INSURE
    return seen.upcard, seen.total + SOFT * seen.soft, options_of(legal, seen.pair | seen.can_split)


@cache
def every_situation() -> list[tuple[int, Observation, int]]:
    """Each place in a flattened playbook that some rules can reach, with its observation and its legal moves."""
    situations = []
    for upcard, state, options in itertools.product(range(1, 11), range(STATES), range(1, OPTIONS)):
        total, soft, legal = state & TOTAL, int(state >= SOFT), options << 1 | ONLY_STAND
        hit, double, pair, surrender, insure = (legal >> move & 1 for move in range(HIT, MOVES))
        phase = INSURANCE_OFFER if insure else SURRENDER_OFFER if surrender and not hit else PLAYING
        if (12 if soft else 4) <= total <= 21 and (phase == PLAYING or hit + double + surrender + insure == 1):
            legal &= ~((phase != PLAYING) << SPLIT)
            seen = Observation(total, upcard, soft, hit, double, legal >> SPLIT & 1, surrender, pair, phase)
            situations.append(((upcard * STATES + state) * OPTIONS + options, seen, legal))
    return situations
