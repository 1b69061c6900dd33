"""The dealer's final total, and so the value of standing.

The chance of a final hand is its number of orderings times the odds of drawing its cards in any one order.
Taken in rising order, hands share the start of that product, and it is worked out for many shoes at once.
Bust hands, which are most, are what is left over.
"""

import numpy as np

from blackjack_env._util.types import Record
from blackjack_env.engine.house import dealer_draws, showdown
from blackjack_env.engine.jit import inline, routine
from blackjack_env.game.terms import LOSE, WIN
from blackjack_env.game.totals import AFTER_POINTS, NATURAL, TOTAL
from blackjack_env.solver.lattice import (
    BUSTED,
    COUNT,
    EMPTY,
    HANDS,
    HIGHEST,
    LONGEST,
    SHORTEST_FIRST,
    SIZE,
    STATE,
    WITH,
)
from blackjack_env.solver.problem import DEALER_NATURAL, FINALS, LANES, LOWEST_FINAL, cards_left, left


@routine
def plan_dealer(problem: Record) -> None:
    """List the steps of the dealer's final hands. Here a lattice hand is the cards drawn to the upcard."""
    ways, final = problem.ways, problem.marks
    ways[EMPTY] = 1
    for drawn in SHORTEST_FIRST:
        state = AFTER_POINTS[STATE[drawn], problem.upcard]
        final[drawn] = 0
        if ways[drawn] and dealer_draws(problem.house, state):
            for points in range(1, 11):
                if WITH[drawn, points] != BUSTED:
                    ways[WITH[drawn, points]] += ways[drawn]
            ways[drawn] = 0
        elif ways[drawn] and state & TOTAL <= 21:
            final[drawn] = DEALER_NATURAL if state == NATURAL and SIZE[drawn] == 1 else (state & TOTAL) - LOWEST_FINAL
        else:
            ways[drawn] = 0
    # Backwards, a final hand comes just before those that it extends, which it needs as steps.
    needed = problem.steps = 0
    for drawn in range(HANDS - 1, EMPTY, -1):
        if ways[drawn] or SIZE[drawn] == needed:
            step = problem.step[problem.steps]
            step.orderings, step.final, step.size = ways[drawn], final[drawn], SIZE[drawn]
            step.points, step.copies = HIGHEST[drawn], COUNT[drawn, HIGHEST[drawn]] - 1
            problem.steps += 1
            needed = SIZE[drawn] - 1


@inline
def load_lane(problem: Record, lane: int, hand: int, pair: int, gone: int) -> None:
    problem.lane_shoe[0, lane] = cards_left(problem, hand, gone)
    for points in range(1, 11):
        problem.lane_shoe[points, lane] = left(problem, hand, points, pair, gone)


@routine
def deal_lanes(problem: Record, lanes: int) -> None:
    """Fill ``lane_final`` with the chance of each final total from the first ``lanes`` shoes."""
    shoe, share, chance, final = problem.lane_shoe, problem.lane_share, problem.lane_chance, problem.lane_final
    for size in range(1, LONGEST + 1):
        for lane in range(lanes):
            share[size, lane] = 1 / max(shoe[0, lane] - problem.removal * (size - 1), 1.0)
    for lane in range(LANES):
        chance[0, lane] = 1
        for total in range(FINALS + 1):
            final[total, lane] = 0
    for number in range(problem.steps - 1, -1, -1):
        step = problem.step[number]
        before, after, cards, shares = chance[step.size - 1], chance[step.size], shoe[step.points], share[step.size]
        taken, orderings, tally = problem.removal * step.copies, step.orderings, final[step.final]
        for lane in range(np.uint64(lanes)):
            odds = before[lane] * (cards[lane] - taken) * shares[lane]
            after[lane] = odds
            tally[lane] += orderings * odds


@inline
def _stand_value(problem: Record, lane: int, total: int) -> float:
    pays = problem.house.pays
    natural = problem.lane_final[DEALER_NATURAL, lane]
    against_natural = showdown(total, 21) if problem.house.dealers_natural_is_21 else LOSE
    value, bust = 0.0 if problem.house.peek else natural * pays[against_natural], 1 - natural
    for final in range(FINALS):
        value += problem.lane_final[final, lane] * pays[showdown(total, LOWEST_FINAL + final)]
        bust -= problem.lane_final[final, lane]
    return float(value + bust * pays[WIN])


@routine
def value_standing(problem: Record, hands: int, pair: int, terms: int) -> None:
    """Value standing on the first ``hands`` of the queue: unsplit, or for each term of a split ``pair``."""
    jobs = hands * terms
    for first in range(0, jobs, LANES):
        lanes = min(LANES, jobs - first)
        for lane in range(lanes):
            hand, term = problem.queue[(first + lane) // terms], (first + lane) % terms
            problem.lane_hand[lane], problem.lane_term[lane] = hand, term
            load_lane(problem, lane, hand, pair, term + 1 if pair else 0)
        deal_lanes(problem, lanes)
        for lane in range(lanes):
            hand = problem.lane_hand[lane]
            value = _stand_value(problem, lane, STATE[hand] & TOTAL)
            if pair:
                problem.split_stand[pair, problem.lane_term[lane], hand] = value
            else:
                problem.stand[hand] = value
