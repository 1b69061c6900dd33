"""A fixed way to play, as a table that compiled code can follow.

A *playbook* is an array ``[upcard, hand state, options]`` of actions. The *options* are the legal moves other
than standing, as bits; they also tell the offers apart. Every chart makes a playbook, and a playbook can say
more than a chart: for instance to hit a two-card 16 and stand on a longer one.
"""

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.jit import inline
from blackjack_env.engine.round import act, deal, is_pair
from blackjack_env.engine.settlement import finish, seat_result
from blackjack_env.game.terms import DEALER, INSURANCE_OFFER, MOVES, SPLIT, SURRENDER_OFFER
from blackjack_env.game.totals import STATES

OPTIONS = 1 << (MOVES - 1)
PLAYBOOK_SHAPE = (11, STATES, OPTIONS)
SITUATIONS = 11 * STATES * OPTIONS


@inline
def options_of(legal: int, pair: bool) -> int:
    """``pair`` marks a hand that is made an offer and could be split afterwards."""
    return (legal | pair << SPLIT) >> 1


@inline
def may_split_later(table: Record, hand: Record) -> bool:
    return bool(SURRENDER_OFFER <= table.phase <= INSURANCE_OFFER and table.house.max_hands > 1 and is_pair(hand))


@inline
def situation(table: Record) -> np.uint64:
    """The place, in a flattened playbook, of the decision at hand."""
    return _situation_at(table, table.seat[table.turn])


@inline
def _situation_at(table: Record, seat: Record) -> np.uint64:
    hand = seat.hand[seat.current]
    options = options_of(table.legal, may_split_later(table, hand))
    return np.uint64((table.upcard * STATES + hand.state) * OPTIONS + options)


@inline
def play_round(table: Record, playbook: Array) -> float:
    """Deal to a table of one seat, play by a flattened playbook of legal moves, and return what is won."""
    deal(table, 1)
    while table.phase != DEALER:
        act(table, 1, playbook[_situation_at(table, table.seat[0])])
    finish(table, 1)
    return seat_result(table, table.seat[0])
