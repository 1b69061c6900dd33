"""The value of every hand against one upcard, swept from the longest hands back to the deal."""

from typing import Any

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.house import INSURANCE_COST, insurance_pays, legal_moves
from blackjack_env.engine.jit import inline, kernel, routine, threaded_kernel
from blackjack_env.engine.playbook import options_of
from blackjack_env.game.terms import (
    BLACKJACK,
    DOUBLE,
    HIT,
    INSURE,
    LOSE,
    ONLY_STAND,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDERED,
    WIN,
)
from blackjack_env.game.totals import ACE, NATURAL
from blackjack_env.solver.dealer import deal_lanes, load_lane, plan_dealer, value_standing
from blackjack_env.solver.drawing import draw_value
from blackjack_env.solver.lattice import BUSTED, EMPTY, HANDS, HIGHEST, IS_PAIR, SHORTEST_FIRST, SIZE, STATE, WITH
from blackjack_env.solver.problem import FINALS, cards_left, left, natural_chance
from blackjack_env.solver.splits import choose, split_value


@inline
def insurance_value(natural: Any) -> Any:
    return INSURANCE_COST * (natural * insurance_pays(True) + (1 - natural) * insurance_pays(False))


@threaded_kernel
def prepare(problems: Array) -> None:
    """Value standing on every hand, and note the dealer's odds before any player's card."""
    problem = problems[0]
    plan_dealer(problem)
    load_lane(problem, 0, EMPTY, 0, 0)
    deal_lanes(problem, len(problems))
    for final in range(FINALS + 1):
        problem.finals[final] = problem.lane_final[final, 0]
    for hand in range(HANDS):
        problem.queue[hand] = hand
    value_standing(problem, HANDS, 0, 1)


@threaded_kernel
def value_hands(problems: Array, playbook: Array) -> float:
    """The expected return against this upcard: of the playbook or, if it is empty, of the best play."""
    problem = problems[0]
    values = problem.fixed if len(playbook) else problem.best
    for place in range(HANDS - 1, -1, -1):
        _value_drawing(problem, values, playbook, SHORTEST_FIRST[place])
    values.expected = 0
    for first in range(1, 11):
        for second in range(first, 11):
            hand = WITH[WITH[EMPTY, first], second]
            values.expected += _chance_dealt(problem, first, second) * _start_value(problem, values, playbook, hand)
    return float(values.expected)


@routine
def value_decision(problem: Record, best_play: Array, hand: int) -> None:
    """Fill in ``best`` for one hand, going through only the hands that it can become."""
    splits = SIZE[hand] == 2 and legal_moves(problem.house, STATE[hand], 2, IS_PAIR[hand], 0, 1) >> SPLIT & 1
    root, hands = WITH[EMPTY, HIGHEST[hand]] if splits else hand, 0
    for other in range(HANDS):
        problem.marks[other] = problem.split_known[HIGHEST[hand], other] = False
    problem.marks[root] = True
    for other in SHORTEST_FIRST:
        if problem.marks[other]:
            problem.queue[hands] = other
            hands += 1
            for points in range(1, 11):
                if WITH[other, points] != BUSTED:
                    problem.marks[WITH[other, points]] = True
    value_standing(problem, hands, 0, 1)
    for place in range(hands - 1, -1, -1):
        _value_drawing(problem, problem.best, best_play, problem.queue[place])
    if SIZE[hand] == 2:
        _start_value(problem, problem.best, best_play, hand)


@kernel
def reach_hands(problems: Array, playbook: Array, reach: Array) -> None:
    """The chance that play comes to each unsplit hand, the peek aside. Call ``value_hands`` with the playbook first."""
    problem = problems[0]
    values = problem.fixed if len(playbook) else problem.best
    for first in range(1, 11):
        for second in range(first, 11):
            reach[WITH[WITH[EMPTY, first], second]] = _chance_dealt(problem, first, second)
    for hand in SHORTEST_FIRST:
        legal = legal_moves(problem.house, STATE[hand], SIZE[hand], IS_PAIR[hand], 0, 1)
        if reach[hand] and legal != ONLY_STAND and choose(problem, values, playbook, hand, legal) == HIT:
            for points in range(1, 11):
                if WITH[hand, points] != BUSTED:
                    reach[WITH[hand, points]] += (
                        reach[hand] * left(problem, hand, points, 0, 0) / cards_left(problem, hand, 0)
                    )


@inline
def _chance_dealt(problem: Record, first: int, second: int) -> float:
    """In either order."""
    single = WITH[EMPTY, first]
    chance = problem.shoe[first] / problem.cards * left(problem, single, second, 0, 0)
    return float((1 + (first != second)) * chance / cards_left(problem, single, 0))


@inline
def _value_drawing(problem: Record, values: Record, playbook: Array, hand: int) -> None:
    legal = legal_moves(problem.house, STATE[hand], 3, False, 0, 1)
    values.action[hand, STAND] = problem.stand[hand]
    if legal != ONLY_STAND:
        values.action[hand, HIT] = draw_value(problem, hand, 0, 0, values.onward)
        values.move[hand] = choose(problem, values, playbook, hand, legal)
    values.onward[hand] = values.action[hand, values.move[hand]]
    if SIZE[hand] == 2:
        values.action[hand, DOUBLE] = 2 * draw_value(problem, hand, 0, 0, problem.stand)


@inline
def _start_value(problem: Record, values: Record, playbook: Array, hand: int) -> float:
    house, state, optimal = problem.house, STATE[hand], len(playbook) == 0
    natural = natural_chance(problem, hand)
    peek_loss = house.pays[LOSE] * natural if house.peek and state != NATURAL else 0.0
    surrendered = house.pays[SURRENDERED]
    values.action[hand, SURRENDER] = surrendered - peek_loss if house.early_surrender else surrendered * (1 - natural)
    if state == NATURAL:
        wins = problem.stand[hand] / house.pays[WIN] if house.players_natural_is_21 else 1 - natural
        values.action[hand, STAND] = house.pays[BLACKJACK] * wins

    legal = legal_moves(house, state, 2, IS_PAIR[hand], 0, 1)
    may_split = bool(legal >> SPLIT & 1)
    if may_split and (optimal or problem.values_every_split or choose(problem, values, playbook, hand, legal) == SPLIT):
        values.action[hand, SPLIT] = split_value(problem, values, playbook, HIGHEST[hand])
    value = values.action[hand, choose(problem, values, playbook, hand, legal)] + peek_loss

    values.uninsured[hand], values.insured[hand] = value, value + insurance_value(natural)
    if house.insurance and problem.upcard == ACE:
        offer = options_of(1 << INSURE, may_split)
        if values.insured[hand] > value if optimal else playbook[ACE, state, offer] == INSURE:
            value = values.insured[hand]
    values.unsurrendered[hand] = value
    if house.early_surrender and state != NATURAL:
        offer = options_of(1 << SURRENDER, may_split)
        if surrendered > value if optimal else playbook[problem.upcard, state, offer] == SURRENDER:
            value = surrendered
    return float(value)
