"""The dealer's turn, and what each bet wins.

Only one round in forty has a split, so the work on a seat's later hands is kept apart from that on its first.
"""

from blackjack_env._util.types import Record
from blackjack_env.engine.house import INSURANCE_COST, dealer_draws, hole_for_natural, insurance_pays, showdown
from blackjack_env.engine.jit import inline, keep_apart, routine, signed
from blackjack_env.engine.round import hit, is_natural, take
from blackjack_env.game.terms import BETTING, BLACKJACK, LOSE, PENDING, PUSH
from blackjack_env.game.totals import AFTER, TOTAL


@inline
def finish(table: Record, seats: int) -> None:
    """Play the dealer's hand and give every hand its outcome."""
    live = False  # whether any hand waits for the dealer's total
    for number in range(seats):
        seat = table.seat[number]
        live |= seat.hand[0].outcome == PENDING
        if seat.split:
            live |= _later_hand_is_live(seat)
    if not table.house.peek:
        live = _take_second_card(table, live)
    _play_dealer(table, live)
    for number in range(seats):
        seat = table.seat[number]
        if table.house.dealers_natural_is_21:
            _settle_by_textbook(table.house, seat.hand[0], table.dealer)
        else:
            _settle(seat.hand[0], table.dealer)
        if seat.split:
            _settle_later_hands(seat, table.dealer)
    table.phase = BETTING


@routine
def _later_hand_is_live(seat: Record) -> bool:
    keep_apart()
    live = False
    for place in range(1, seat.hands):
        live |= seat.hand[place].outcome == PENDING
    return live


@routine
def _take_second_card(table: Record, live: bool) -> bool:
    """With no hole card: take one for a live hand, or to settle a natural or insurance. Say if a hand is live."""
    keep_apart()
    natural = insured = False
    for number in range(table.seats):
        natural |= table.seat[number].hand[0].outcome == BLACKJACK
        insured |= table.seat[number].insured
    live |= natural & table.house.players_natural_is_21
    if live or ((natural or insured) and hole_for_natural(table.upcard)):
        table.dealer.second = take(table.shoe, table.dealer)
    return bool(live)


@inline
def _play_dealer(table: Record, live: bool) -> None:
    house, shoe, dealer = table.house, table.shoe, table.dealer
    if shoe.dealt + 2 <= shoe.ready:
        # A processor guesses wrong half the time whether the dealer draws. It is quicker to add up the next
        # two cards regardless, and then take those that were due.
        after_one = signed(AFTER[dealer.state, shoe.cards[shoe.dealt]])
        after_two = signed(AFTER[after_one, shoe.cards[shoe.dealt + 1]])
        first_due = live & dealer_draws(house, dealer.state)
        due = int(first_due) + int(first_due & dealer_draws(house, after_one))
        dealer.state = (dealer.state | after_one << 8 | after_two << 16) >> 8 * due & 0xFF
        dealer.cards += due
        shoe.dealt += due
        dealer.end = shoe.dealt - shoe.round_start
    while live & dealer_draws(house, dealer.state):
        hit(shoe, dealer)


@inline
def _settle(hand: Record, dealer: Record) -> None:
    if not is_natural(dealer):
        hand.outcome += showdown(hand.state & TOTAL, dealer.state & TOTAL) * (hand.outcome == PENDING)
    elif hand.outcome == PENDING:
        hand.outcome = LOSE
    elif hand.outcome == BLACKJACK:
        hand.outcome = PUSH


@routine
def _settle_by_textbook(house: Record, hand: Record, dealer: Record) -> None:
    keep_apart()
    outcome = showdown(hand.state & TOTAL, dealer.state & TOTAL)
    if hand.outcome == PENDING:
        hand.outcome = outcome
    elif hand.outcome == BLACKJACK and (outcome == PUSH if house.players_natural_is_21 else is_natural(dealer)):
        hand.outcome = PUSH


@routine
def _settle_later_hands(seat: Record, dealer: Record) -> None:
    keep_apart()
    for place in range(1, seat.hands):
        _settle(seat.hand[place], dealer)


@inline
def hand_result(table: Record, hand: Record) -> float:
    """What a hand has won, in bets."""
    return float(table.house.pays[hand.outcome] * hand.stake)


@inline
def seat_result(table: Record, seat: Record) -> float:
    """What a seat won in the round just finished, in bets."""
    result = hand_result(table, seat.hand[0])
    if seat.split or seat.insured:
        result += _result_of_other_bets(table, seat)
    return result


@routine
def _result_of_other_bets(table: Record, seat: Record) -> float:
    keep_apart()
    result = INSURANCE_COST * insurance_pays(is_natural(table.dealer)) if seat.insured else 0.0
    for place in range(1, seat.hands):
        result += hand_result(table, seat.hand[place])
    return result
