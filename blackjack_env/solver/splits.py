"""The exact value of a split, resplits included.

Under a fixed way of playing, the cards drawn to other hands do not change a hand's expected value. All that
matters is which second cards were pair cards. Writing "a card that is no pair card" as "any card" less "a pair
card" turns the split into a signed sum of *terms*: single hands, with 0 to 4 further pair cards gone.
"""

from math import comb

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.house import legal_moves
from blackjack_env.engine.jit import inline, routine
from blackjack_env.engine.playbook import options_of
from blackjack_env.game.rules import MAX_HANDS
from blackjack_env.game.terms import DOUBLE, HIT, INSURE, SPLIT, STAND
from blackjack_env.solver.dealer import value_standing
from blackjack_env.solver.drawing import draw_value
from blackjack_env.solver.lattice import BUSTED, EMPTY, HANDS, IS_PAIR, SHORTEST_FIRST, SIZE, STATE, WITH
from blackjack_env.solver.problem import SPLIT_TERMS, cards_left, left

_PLAYED, _STOOD = 1, 2


def _weights(most_hands: int) -> Array:
    """Each term's weight, for a hand whose second card is not a pair card (row 0) and is one (row 1)."""
    weights = np.zeros((2, SPLIT_TERMS))

    def deal_second_card(hands: int, waiting: int, paired: int, unpaired: int) -> None:
        if waiting and hands < most_hands:
            deal_second_card(hands + 1, waiting + 1, paired + 1, unpaired)
            deal_second_card(hands, waiting - 1, paired, unpaired + 1)
            return
        for turned in range(unpaired):  # a hand that drew no pair card, beside the others that did not
            weights[0, paired + turned] += unpaired * comb(unpaired - 1, turned) * (-1) ** turned
        for turned in range(unpaired + 1 if waiting else 0):  # a hand that must keep whatever it draws
            weights[:, paired + turned] += waiting * comb(unpaired, turned) * (-1) ** turned

    deal_second_card(2, 2, 0, 0)
    return weights


_WEIGHTS = np.array([_weights(most_hands) for most_hands in range(MAX_HANDS + 1)])


@routine
def choose(problem: Record, values: Record, playbook: Array, hand: int, legal: int) -> int:
    """The playbook's move or, if the playbook is empty, the move of highest value."""
    if len(playbook):
        return int(playbook[problem.upcard, STATE[hand], options_of(legal, False)])
    best = STAND
    for action in range(HIT, INSURE):
        if legal >> action & 1 and values.action[hand, action] > values.action[hand, best]:
            best = action
    return best


@routine
def split_value(problem: Record, values: Record, playbook: Array, pair: int) -> float:
    """Best play treats a split hand as it would the same cards unsplit, and always resplits."""
    house, single = problem.house, WITH[EMPTY, pair]
    twin = WITH[single, pair]
    legal = legal_moves(house, STATE[twin], 2, True, pair, 2)
    resplits = legal >> SPLIT & 1 and (len(playbook) == 0 or choose(problem, values, playbook, twin, legal) == SPLIT)
    most_hands = house.max_hands if resplits else 2
    terms = 2 * most_hands - 3

    hands = _follow_play(problem, values, playbook, pair, most_hands)
    total, chance = 0.0, 1.0  # the chance that the next `term` cards are all pair cards
    for term in range(terms):
        gone, stand, onward = term + 1, problem.split_stand[pair, term], problem.split_onward
        for place in range(hands - 1, -1, -1):
            hand = problem.queue[place]
            move = problem.split_move[hand]
            if move == STAND:
                onward[hand] = stand[hand]
            elif move == HIT:
                onward[hand] = draw_value(problem, hand, pair, gone, onward)
            else:
                onward[hand] = 2 * draw_value(problem, hand, pair, gone, stand)
        cards = cards_left(problem, single, gone)
        for points in range(1, 11):
            odds = left(problem, single, points, pair, gone) / cards
            total += _WEIGHTS[most_hands, int(points == pair), term] * chance * odds * onward[WITH[single, points]]
        chance *= left(problem, single, pair, pair, gone) / cards
    return total


@inline
def _follow_play(problem: Record, values: Record, playbook: Array, pair: int, most_hands: int) -> int:
    """Queue the hands that play reaches from one pair card, shortest first, and value those that it stands on."""
    marks = problem.marks
    for hand in range(HANDS):
        marks[hand] = 0
    for points in range(1, 11):
        marks[WITH[WITH[EMPTY, pair], points]] = _PLAYED
    unknown = 0
    for hand in SHORTEST_FIRST:
        if marks[hand] & _PLAYED:
            move = values.move[hand]
            if SIZE[hand] == 2:
                legal = legal_moves(problem.house, STATE[hand], 2, IS_PAIR[hand], pair, most_hands)
                move = choose(problem, values, playbook, hand, legal)
            problem.split_move[hand] = move
            marks[hand] |= _STOOD * (move == STAND)
            for points in range(1, 11):
                if move != STAND and WITH[hand, points] != BUSTED:
                    marks[WITH[hand, points]] |= _STOOD if move == DOUBLE else _PLAYED
        if marks[hand] & _STOOD and not problem.split_known[pair, hand]:
            problem.split_known[pair, hand] = True
            problem.queue[unknown] = hand
            unknown += 1
    value_standing(problem, unknown, pair, 2 * problem.house.max_hands - 3)
    hands = 0
    for hand in SHORTEST_FIRST:
        if marks[hand] & _PLAYED:
            problem.queue[hands] = hand
            hands += 1
    return hands
