"""One round, from the deal to the last decision.

``deal`` and ``act`` each run on to the next decision, and leave its seat in ``table.turn`` and its moves in
``table.legal``. When none is left the phase is ``DEALER``, and ``settlement.finish`` ends the round.
Nothing here checks a move: callers hold it against ``table.legal`` first.

``seats`` is always ``table.seats``. A game for one gives it as a constant, and compiles with no loop over the seats.
"""

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import draw, fit_shoe
from blackjack_env.engine.house import house_of, legal_moves
from blackjack_env.engine.jit import inline, keep_apart, routine, signed
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import (
    BETTING,
    BLACKJACK,
    BUST,
    DEALER,
    DOUBLE,
    HIT,
    INSURANCE_OFFER,
    INSURE,
    ONLY_STAND,
    PENDING,
    PLAYING,
    SPLIT,
    SURRENDER,
    SURRENDER_OFFER,
    SURRENDERED,
)
from blackjack_env.game.totals import ACE, AFTER, NATURAL, POINTS, TOTAL


def set_table(tables: Array, rules: Rules, penetration: float, seats: int = 1) -> None:
    """Make blank ``TABLE`` records ready to be seeded and dealt."""
    tables["house"] = house_of(rules)
    tables["seats"] = seats
    tables["phase"] = BETTING
    fit_shoe(tables["shoe"], rules.decks, penetration)


@inline
def is_natural(hand: Record) -> bool:
    """For the dealer's hand or an unsplit one."""
    return bool((hand.state == NATURAL) & (hand.cards == 2))


@inline
def is_pair(hand: Record) -> bool:
    return bool(POINTS[hand.first] == POINTS[hand.second])


@inline
def _seat_in_turn(table: Record, seats: int) -> Record:
    return table.seat[np.uint64(table.turn * (seats > 1))]


@inline
def _open(hand: Record, card: int) -> None:
    hand.first = card
    hand.state = AFTER[0, card]
    hand.cards = hand.stake = 1
    hand.outcome = PENDING


@inline
def take(shoe: Record, hand: Record) -> int:
    """Deal a hand its second card, and return it."""
    card = draw(shoe)
    hand.state = AFTER[hand.state, card]
    hand.cards += 1
    return card


@inline
def hit(shoe: Record, hand: Record) -> None:
    """Deal a hand its third card or a later one."""
    take(shoe, hand)
    hand.end = shoe.dealt - shoe.round_start


@inline
def deal(table: Record, seats: int) -> None:
    shoe, dealer, house = table.shoe, table.dealer, table.house
    shoe.round_start = shoe.dealt
    for number in range(seats):
        seat = table.seat[number]
        seat.hands, seat.current, seat.split, seat.insured = 1, 0, 0, False
        _open(seat.hand[0], draw(shoe))
    _open(dealer, draw(shoe))
    table.upcard = POINTS[dealer.first]
    for number in range(seats):
        hand = table.seat[number].hand[0]
        hand.second = take(shoe, hand)
        hand.outcome = BLACKJACK * (hand.state == NATURAL)  # unless the dealer turns out to have one too
    if house.peek:
        dealer.second = take(shoe, dealer)
    table.turn = 0
    if house.early_surrender or (house.insurance and table.upcard == ACE):
        table.phase = SURRENDER_OFFER if house.early_surrender else INSURANCE_OFFER
        _next_offer(table)
    else:
        _peek(table, seats)


@routine
def _next_offer(table: Record) -> None:
    """Go round the seats with early surrender, then with insurance, then peek."""
    keep_apart()
    if table.phase == SURRENDER_OFFER:
        while table.turn < table.seats:
            if table.seat[table.turn].hand[0].outcome != BLACKJACK:
                table.legal = ONLY_STAND | 1 << SURRENDER
                return
            table.turn += 1
        table.phase, table.turn = INSURANCE_OFFER, 0
    if table.house.insurance and table.upcard == ACE:
        while table.turn < table.seats:
            if table.seat[table.turn].hand[0].outcome != SURRENDERED:
                table.legal = ONLY_STAND | 1 << INSURE
                return
            table.turn += 1
    _peek(table, table.seats)


@inline
def _peek(table: Record, seats: int) -> None:
    """A natural in the hole skips every seat. With no hole card there is never one to find."""
    table.phase = PLAYING
    table.turn = seats if is_natural(table.dealer) else 0
    _next_hand(table, seats)


@inline
def _next_hand(table: Record, seats: int) -> None:
    """Move on to the first hand, from the one in play, that has a choice to make."""
    while table.turn < seats:
        seat = _seat_in_turn(table, seats)
        while seat.current < seat.hands:
            hand = seat.hand[seat.current]
            if hand.cards == 1:
                hand.second = take(table.shoe, hand)
            table.legal = legal_moves(table.house, hand.state, hand.cards, is_pair(hand), seat.split, seat.hands)
            if table.legal != ONLY_STAND:
                return
            seat.current += 1
        table.turn += 1
    table.phase, table.legal = DEALER, ONLY_STAND


@routine
def _split(seat: Record) -> None:
    keep_apart()
    current = signed(seat.current)
    hand = seat.hand[current]
    for place in range(signed(seat.hands), current + 1, -1):
        _open(seat.hand[place], seat.hand[place - 1].first)  # a waiting hand holds one card
    _open(seat.hand[current + 1], hand.second)
    _open(hand, hand.first)
    seat.hands += 1
    seat.split = POINTS[hand.first]


@inline
def act(table: Record, seats: int, action: int) -> None:
    """Make a legal move for the seat whose turn it is."""
    if table.phase != PLAYING:
        _answer_offer(table, action)
        return
    seat = _seat_in_turn(table, seats)
    hand = seat.hand[seat.current]
    if action == SPLIT:
        _split(seat)
    else:
        if action == HIT or action == DOUBLE:  # noqa: SIM109
            hit(table.shoe, hand)
            hand.stake += action == DOUBLE
            hand.outcome = BUST * ((hand.state & TOTAL) > 21)
            table.legal = legal_moves(table.house, hand.state, 3, False, seat.split, seat.hands)
            if (action == HIT) & (table.legal != ONLY_STAND):
                return
        elif action == SURRENDER:
            hand.outcome = SURRENDERED
        seat.current += 1
        table.turn += seat.current == seat.hands
    _next_hand(table, seats)


@routine
def _answer_offer(table: Record, action: int) -> None:
    keep_apart()
    seat = table.seat[table.turn]
    seat.insured = action == INSURE
    if action == SURRENDER:
        seat.hand[0].outcome = SURRENDERED
        seat.current += 1
    table.turn += 1
    _next_offer(table)
