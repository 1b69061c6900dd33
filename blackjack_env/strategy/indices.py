"""What each way of playing is worth at each level of a count.

Given a count, the unseen cards are on average a full shoe tilted along the count's tags. So the solver values a few
such shoes, and a level's values are read off at the mean tilt of the shoes that have that count.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from blackjack_env._util.chunks import in_threads
from blackjack_env._util.types import Array
from blackjack_env.engine.counts import LEVELS, LOWEST, ONE_DECK, counter_of
from blackjack_env.engine.house import house_of, legal_moves
from blackjack_env.game.cards import DECK_SIZE
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import SURRENDER
from blackjack_env.game.totals import ACE, TOTAL
from blackjack_env.solver.induction import insurance_value
from blackjack_env.solver.lattice import COUNT, HANDS, IS_PAIR, SIZE, STATE
from blackjack_env.solver.solver import Solver, solver_of
from blackjack_env.strategy.chart import Chart
from blackjack_env.strategy.notation import CODES, MOVE_OF, PAIR_ROW, ROWS, TOTAL_ROW, UPCARDS
from blackjack_env.strategy.solution import solution_of

_TILTS = np.array([-30, -20, -13, -8, -4, 0, 2, 4, 7, 11, 16, 22, 30])  # true counts, for tags with a deviation of 1
_SHUFFLES = 2000
_IN_HAND = 3  # cards that are seen before a round's first decision


class CountValues(NamedTuple):
    """Each is by level of the count. Values are the gain a round, for a bet of 1, from one cell."""

    at_bets: Array  # the share of rounds
    at_moves: Array
    edges: Array  # of the best play
    insurance: Array
    codes: Array  # by level, row, upcard and code; a total's row holds the pairs that basic strategy does not split


@lru_cache(maxsize=16)
def count_values(
    rules: Rules, penetration: float, tags: tuple[float, ...], initial: float, *, per_deck: bool
) -> CountValues:
    decks, shares = rules.decks or 0, ONE_DECK[1:] / DECK_SIZE
    centred = np.array(tags) - shares @ tags
    centred /= np.sqrt(shares @ centred**2)
    counter, cut = counter_of(tags, decks, initial, per_deck=per_deck), max(round(penetration * decks * DECK_SIZE), 1)
    at_bets, bet_tilts = _levels(counter, centred, decks, range(cut))
    at_moves, move_tilts = _levels(counter, centred, decks, range(_IN_HAND, min(cut + _IN_HAND + 2, decks * DECK_SIZE)))
    shoes = np.maximum(decks * ONE_DECK[1:] * (1 - _TILTS[:, None] * centred / DECK_SIZE), 0.05 * decks * ONE_DECK[1:])
    tilts = -DECK_SIZE * shoes @ centred / shoes.sum(axis=1)
    solvers = [Solver(rules, shoe) for shoe in shoes.tolist()]
    edges = list(in_threads(lambda solver: solver.expected_return, solvers, None))

    codes, basic = np.zeros((LEVELS, len(ROWS), 11, len(CODES))), solution_of(rules).basic_strategy
    for up in UPCARDS:
        weights, moves = _hands_of_rows(rules, basic, up)
        actions = np.array([solver.problem(up)["best"]["action"][0] for solver in solvers])
        values = weights @ actions[:, np.arange(HANDS)[:, None], moves]  # by shoe, row and code
        for row in np.flatnonzero(weights.any(axis=1)):
            # The count includes the hand and the upcard.
            dealt = weights[row] @ COUNT[:, 1:] / weights[row].sum() + (np.arange(1, 11) == up)
            seen = -DECK_SIZE * (shoes - dealt) @ centred / (shoes - dealt).sum(axis=1)
            codes[:, row, up] = np.transpose([np.interp(move_tilts, seen, each) for each in values[:, row].T])
    unseen = decks * ONE_DECK[1:] - (np.arange(1, 11) == ACE)
    ace_tilt = -DECK_SIZE * unseen @ centred / unseen.sum()
    tens = unseen[-1] / unseen.sum() - shares[-1] * (move_tilts - ace_tilt) * centred[-1] / DECK_SIZE
    return CountValues(at_bets, at_moves, np.interp(bet_tilts, tilts, edges), shares[0] * insurance_value(tens), codes)


def _levels(counter: Array, centred: Array, decks: int, depths: range) -> tuple[Array, Array]:
    """Each level's share of shoes at those depths, and their mean tilt. One that is never met gets the nearest."""
    ranks = np.repeat(np.arange(10), decks * ONE_DECK[1:])
    shoes = np.random.default_rng(0).permuted(np.tile(ranks, (_SHUFFLES, 1)), axis=1)
    unseen = len(ranks) - np.array(depths)

    def of_unseen(tags: Array) -> Array:
        sums: Array = np.cumsum(tags[shoes], axis=1)[:, unseen - 1]
        return sums

    running = counter["final"] - of_unseen(counter["tags"][1:])
    counts = np.floor(running * (DECK_SIZE / unseen if counter["per_deck"] else 1) + 1e-9)
    levels = np.clip(counts.astype(int) - LOWEST, 0, LEVELS - 1).ravel()
    times, sums = (
        np.bincount(levels, minlength=LEVELS),
        np.bincount(levels, (-DECK_SIZE * of_unseen(centred) / unseen).ravel()),
    )
    met = np.flatnonzero(times >= 20)
    return times / times.sum(), np.maximum.accumulate(np.interp(np.arange(LEVELS), met, sums[met] / times[met]))


def _hands_of_rows(rules: Rules, basic: Chart, upcard: int) -> tuple[Array, Array]:
    """How often basic strategy meets each hand in each row; and each hand's move under each code."""
    reach = solver_of(rules).reach(upcard, basic.playbook) * (STATE & TOTAL < 21) * solver_of(rules).upcards[upcard]
    house, may_split = house_of(rules).view(np.recarray)[0], IS_PAIR & (rules.max_hands > 1)
    is_split = may_split & np.isin(basic.codes[PAIR_ROW[STATE], upcard], [CODES.index("P"), CODES.index("Rp")])
    rows = np.arange(len(ROWS))[:, None]
    weights = reach * ((TOTAL_ROW[STATE] == rows) & ~is_split | (PAIR_ROW[STATE] == rows) & may_split)
    legal = np.zeros(HANDS, int)
    for hand in np.flatnonzero(reach):
        legal[hand] = legal_moves(house, int(STATE[hand]), SIZE[hand], IS_PAIR[hand], 0, 1)
    legal |= (house.early_surrender & (SIZE == 2)) << SURRENDER
    return weights, MOVE_OF[:, legal >> 1].T
