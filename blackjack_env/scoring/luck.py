"""The luck of a round's cards, which a score takes out, as AIVAT does for poker (Burch and others, 2018).

A card's luck is what the seat can expect after it, less the mean of that over the cards that could have come. So it
averages zero under any policy that sees no hidden card, however rough the expectations are. These come from an
infinite deck. The hole card counts as unseen until it is turned, and the peek is a chance event of its own.
"""

import itertools
from dataclasses import replace
from functools import lru_cache

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.counts import ONE_DECK
from blackjack_env.engine.house import (
    INSURANCE_COST,
    dealer_draws,
    hole_for_natural,
    house_of,
    insurance_pays,
    legal_moves,
    showdown,
)
from blackjack_env.engine.jit import inline, keep_apart, routine, signed
from blackjack_env.engine.playbook import situation
from blackjack_env.engine.records import SHOE_CAPACITY, TABLE, layout
from blackjack_env.engine.round import act, deal, is_natural, set_table
from blackjack_env.game.rules import MAX_HANDS, Rules
from blackjack_env.game.terms import (
    BLACKJACK,
    BUST,
    DEALER,
    DOUBLE,
    HIT,
    INSURANCE_OFFER,
    LOSE,
    PENDING,
    PUSH,
    SURRENDER_OFFER,
    SURRENDERED,
    actions_in,
)
from blackjack_env.game.totals import AFTER, AFTER_POINTS, POINTS, STATES, TOTAL
from blackjack_env.solver.lattice import IS_PAIR, LONGEST, STATE, number_of
from blackjack_env.solver.problem import DEALER_NATURAL
from blackjack_env.solver.solver import solver_of

# What the seat can expect after a card, whose points are the last index.
LUCK_KEY = layout(
    first=("f8", 11),
    upcard=("f8", (11, 11)),  # by the first card
    second=("f8", (11, 11, 11)),  # by the upcard and the first card, before the peek
    peeked=("f8", (11, 11, 11)),  # the same, once there is no natural
    drawn=("f8", (2, 11, STATES, 11)),  # by hit or double, upcard and state
    split=("f8", (2, 11, 11, 11)),  # by whether it may split again, upcard and pair
    hole=("f8", (11, 22, 11)),  # by upcard and the total stood on, for each unit staked
    dealer=("f8", (STATES, 22, 11)),  # the same for the dealer's later cards, by the dealer's state
    full=("f8", 11),  # the counts of a shuffled shoe
    removal="f8",
    # Scratch space: the round dealt again, and how far the seat has seen it.
    table=TABLE,
    seen="i8",
    hidden="i8",  # the hole card's place, or -1
    barred="i8",  # the points that the peek has ruled out for it, or 0
    left="f8",  # cards in the shoe before the deal; those from a refill are given no luck
)


@lru_cache(maxsize=16)
def luck_key(rules: Rules, seats: int) -> Array:
    """An array of one ``LUCK_KEY``. It is shared: copy it."""
    keys, solver = np.zeros(1, LUCK_KEY), solver_of(replace(rules, decks=None))
    key, house, shares = keys[0], house_of(rules).view(np.recarray)[0], ONE_DECK[1:] / ONE_DECK[0]
    set_table(keys["table"], rules, 0, seats)
    key["full"], key["removal"] = (rules.decks or 1) * ONE_DECK, rules.decks is not None
    standing = _standing_by_dealer(house, shares)
    key["dealer"] = standing[AFTER_POINTS].swapaxes(1, 2)
    for up in solver.upcards:
        problem, barred = solver.problem(up)[0], hole_for_natural(up)
        best, passing = problem["best"], 1 - rules.peek * problem["finals"][DEALER_NATURAL]
        key["hole"][up] = key["dealer"][AFTER_POINTS[0, up]]
        key["hole"][up, :, barred] = house.pays[LOSE]
        for action, values in enumerate((best["onward"], problem["stand"])):
            by_state = np.full(STATES, house.pays[BUST])
            by_state[STATE] = values / passing
            key["drawn"][action, up] = (1 + action) * by_state[AFTER_POINTS]
        for first, second in itertools.product(range(1, 11), repeat=2):
            hand = number_of((first, second))
            key["peeked"][up, first, second] = _best(house, best["action"][hand], hand, 0, 1) / passing
            key["second"][up, first, second] = max(
                best["unsurrendered"][hand], house.pays[SURRENDERED] if house.early_surrender else -1
            )
            values = np.array([problem["stand"][hand], *best["action"][hand, HIT:]]) / passing
            key["split"][:, up, first, second] = [_best(house, values, hand, first, hands) for hands in (MAX_HANDS, 2)]
    key["upcard"] = (key["second"][..., 1:] @ shares).T
    key["first"] = key["upcard"][:, 1:] @ shares
    return keys


def _best(house: Record, values: Array, hand: int, split: int, hands: int) -> float:
    return float(
        max(values[move] for move in actions_in(legal_moves(house, int(STATE[hand]), 2, IS_PAIR[hand], split, hands)))
    )


def _standing_by_dealer(house: Record, shares: Array) -> Array:
    """By the dealer's state and the total stood on."""
    draws = np.array([dealer_draws(house, state) for state in range(STATES)])
    values = np.array([[house.pays[showdown(total, state & TOTAL)] for total in range(22)] for state in range(STATES)])
    for _ in range(LONGEST):
        values[draws] = shares @ values[AFTER_POINTS[draws, 1:]]
    return values


@routine
def luck_of(key: Record, unseen: Array, table: Record, number: int, moves: Array, made: int, playbook: Array) -> float:
    """The luck, in bets, of a seat's round that has just ended. ``unseen`` goes from before the round to after it.

    The seat made the first ``made`` of ``moves``. Every other move was the flattened ``playbook``'s.
    """
    keep_apart()
    again, shoe, seats = key.table, key.table.shoe, signed(table.seats)
    cards = signed(table.shoe.dealt) - table.shoe.round_start
    for place in range(cards):
        shoe.cards[place] = table.shoe.cards[table.shoe.round_start + place]
    shoe.dealt, shoe.ready = 0, SHOE_CAPACITY
    key.seen, key.barred, key.hidden = 0, 0, 2 * seats + 1 if table.house.peek else -1
    key.left = unseen[0] if key.removal else SHOE_CAPACITY
    deal(again, again.seats)
    seat, up = again.seat[number], again.upcard
    first, second = POINTS[seat.hand[0].first], POINTS[seat.hand[0].second]
    luck = _card(key, unseen, number, key.first) + _card(key, unseen, seats, key.upcard[first])
    luck += _card(key, unseen, seats + 1 + number, key.second[up, first])
    move, peeks = 0, table.house.peek
    while True:
        if peeks and again.phase != SURRENDER_OFFER and again.phase != INSURANCE_OFFER:
            luck, peeks = luck + _peek(key, unseen, seat, key.peeked[up, first, second]), False
        if again.phase == DEALER:
            break
        is_own, top = again.turn == number, signed(shoe.dealt)
        state = seat.hand[min(seat.current, MAX_HANDS - 1)].state
        action = signed(moves[move] if is_own and move < made else playbook[situation(again)])
        act(again, again.seats, action)
        move += is_own
        for place in range(top, shoe.dealt if is_own else top):
            if place == top and HIT <= action <= DOUBLE:
                luck += _card(key, unseen, place, key.drawn[action - HIT, up, state])
            else:
                luck += _card(key, unseen, place, key.split[int(seat.hands < table.house.max_hands), up, seat.split])
    return luck + _dealers_luck(key, unseen, seat, cards)


@inline
def _see_up_to(key: Record, unseen: Array, place: int) -> None:
    while key.seen < place:
        if key.seen != key.hidden:
            _remove(key, unseen, key.seen)
        key.seen += 1


@inline
def _remove(key: Record, unseen: Array, place: int) -> None:
    unseen[POINTS[key.table.shoe.cards[place]]] -= key.removal
    unseen[0] -= key.removal


@routine
def _card(key: Record, unseen: Array, place: int, values: Array) -> float:
    """The luck of the card at ``place``, which may be the hole card, once the cards before ``key.seen`` are seen."""
    keep_apart()
    _see_up_to(key, unseen, place)
    if max(place + 1, key.seen) > key.left:
        return 0.0
    total = 0.0
    for points in range(1, 11):
        total += unseen[points] * values[points]
    barred = unseen[key.barred] if key.barred else 0.0
    in_hole = (total - barred * values[key.barred]) / (unseen[0] - barred)
    mean = in_hole if place == key.hidden or not barred else (total - key.removal * in_hole) / (unseen[0] - key.removal)
    return float(values[POINTS[key.table.shoe.cards[place]]] - mean)


@inline
def _swing(key: Record, seat: Record, otherwise: float) -> float:
    """What the dealer's natural does to a first hand that is worth ``otherwise`` without it, and to insurance."""
    outcome = seat.hand[0].outcome
    swing = 0.0 if outcome == SURRENDERED else key.table.house.pays[PUSH if outcome == BLACKJACK else LOSE] - otherwise
    return float(swing + seat.insured * INSURANCE_COST * (insurance_pays(True) - insurance_pays(False)))


@inline
def _peek(key: Record, unseen: Array, seat: Record, peeked: float) -> float:
    _see_up_to(key, unseen, key.hidden + 1)
    points, found = hole_for_natural(key.table.upcard), is_natural(key.table.dealer)
    if not points or key.seen > key.left:
        return 0.0
    key.barred = 0 if found else points
    return float((found - unseen[points] / unseen[0]) * _swing(key, seat, peeked))


@inline
def _dealers_luck(key: Record, unseen: Array, seat: Record, cards: int) -> float:
    table, luck = key.table, 0.0
    top, peeks, state = signed(table.shoe.dealt), table.house.peek, AFTER[0, table.dealer.first]
    _see_up_to(key, unseen, top)
    for turn in range(top - peeks, cards):
        is_second = turn == top - peeks
        place = key.hidden if peeks and is_second else turn
        points = hole_for_natural(table.upcard) if is_second else 0
        is_natural_now = POINTS[table.shoe.cards[place]] == points
        for number in range(0 if peeks and is_natural_now else seat.hands):
            hand = seat.hand[number]
            if hand.outcome == PENDING:
                values = (
                    key.hole[table.upcard, hand.state & TOTAL] if is_second else key.dealer[state, hand.state & TOTAL]
                )
                luck += hand.stake * _card(key, unseen, place, values)
        if points and not peeks and place < key.left:  # with no hole card, this one settles a natural and insurance
            otherwise = table.house.pays[BLACKJACK if seat.hand[0].outcome == BLACKJACK else LOSE]
            luck += (is_natural_now - unseen[points] / unseen[0]) * _swing(key, seat, otherwise)
        if place == key.hidden:
            _remove(key, unseen, place)
            key.barred = 0
        state = AFTER[state, table.shoe.cards[place]]
    _see_up_to(key, unseen, cards)
    return luck
