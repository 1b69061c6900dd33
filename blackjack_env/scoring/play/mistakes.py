"""From the moves that a policy was seen to make to its chart, and to what each wrong cell costs."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.game.cards import points_label
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import INSURE, Action
from blackjack_env.game.totals import ACE
from blackjack_env.strategy.chart import Chart
from blackjack_env.strategy.notation import (
    CODES,
    IS_INSURANCE_OFFER,
    MOVE_OF,
    PREFERENCES,
    ROW_OF,
    ROWS,
    UPCARDS,
    page_of,
    row_label,
)
from blackjack_env.strategy.solution import solution_of

_FREE = 1e-13  # a smaller cost is rounding


class Mistake(NamedTuple):
    """A cell that differs from basic strategy. ``cost`` is what basic strategy would lose a round by that alone."""

    hand: str
    upcard: str
    played: str
    best: str
    cost: float

    def __str__(self) -> str:
        return f"{self.hand} against {self.upcard}: {self.played}, not {self.best}, costs {self.cost:.4%}"


def read_chart(votes: Array, basic: Chart) -> tuple[Chart, Array]:
    """The chart that explains most of ``votes[upcard, state, options, action]``, and which cells were met.

    Where the votes do not decide, it follows ``basic``.
    """
    matched = np.zeros((len(CODES), len(ROWS), 11))
    options = np.flatnonzero(~IS_INSURANCE_OFFER)
    is_pair = np.array([kind == "pair" for kind, _ in ROWS])
    for code, moves in enumerate(PREFERENCES.values()):
        np.add.at(matched[code], ROW_OF[:, options], np.moveaxis(votes[:, :, options, MOVE_OF[code, options]], 0, -1))
        if Action.SPLIT in moves:
            matched[code, ~is_pair] = -1
    ties = np.arange(len(CODES))[:, None, None] == basic.codes
    offers = votes[:, :, IS_INSURANCE_OFFER]
    insures = bool(2 * offers[..., INSURE].sum() > offers.sum())
    return Chart((matched + ties / 2).argmax(axis=0), insures=insures), matched.max(axis=0) > 0


def mistakes_of(chart: Chart, rules: Rules) -> tuple[Mistake, ...]:
    """Costliest first. A cell that plays the same under these rules is no mistake."""
    codes, right, mistakes = chart.codes, solution_of(rules).basic_strategy.codes, []
    for upcard in UPCARDS:
        best = _value(rules, upcard)
        for row in np.flatnonzero(codes[:, upcard] != right[:, upcard]):
            played, better = CODES[codes[row, upcard]], CODES[right[row, upcard]]
            cost = best - _value(rules, upcard, (row, codes[row, upcard]))
            mistakes.append(Mistake(row_label(ROWS[row]), points_label(upcard), played, better, cost))
        if upcard == ACE and chart.insures:
            mistakes.append(Mistake("insurance", "A", "yes", "no", best - _value(rules, ACE, insures=True)))
    return tuple(sorted((mistake for mistake in mistakes if mistake.cost > _FREE), key=lambda mistake: -mistake.cost))


@lru_cache(maxsize=2**13)  # the points of a learning curve share most of their mistakes
def _value(rules: Rules, upcard: int, *cells: tuple[int, int], insures: bool = False) -> float:
    """An upcard's part of basic strategy's return, with each cell's row changed to its code."""
    solution = solution_of(rules)
    playbook, column = solution.basic_strategy.playbook.copy(), solution.basic_strategy.codes[:, upcard].copy()
    for row, code in cells:
        column[row] = code
    playbook[upcard] = page_of(column, insures=insures)
    return solution.solver.value_of(playbook, upcard)
