"""A shoe's problems, one for each upcard, each solved when it is first asked for."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.engine.counts import ONE_DECK
from blackjack_env.engine.house import hole_for_natural, house_of
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE
from blackjack_env.game.cards import points_label
from blackjack_env.game.rules import Rules
from blackjack_env.solver.induction import prepare, reach_hands, value_hands
from blackjack_env.solver.lattice import COUNT, HANDS, SIZE
from blackjack_env.solver.problem import new_problem

POINTS_OF_RANKS = np.arange(1, 11)
BEST_PLAY = np.zeros((0, *PLAYBOOK_SHAPE[1:]), np.uint8)  # in place of a playbook


class Solver:
    """``shoe`` holds counts by points from the ace, before the deal; by default, those of the rules' decks."""

    def __init__(self, rules: Rules, shoe: Sequence[float] | None = None) -> None:
        self.rules = rules
        self.is_infinite = rules.decks is None and shoe is None
        self.shoe = tuple(((rules.decks or 1) * ONE_DECK[1:]).tolist() if shoe is None else shoe)
        self.upcards = {up: count / sum(self.shoe) for up, count in enumerate(self.shoe, 1) if count}  # their chances
        self._problems: dict[int, Array] = {}

    def problem(self, upcard: int) -> Array:
        """An array of one ``PROBLEM``, with the best play valued."""
        if upcard not in self._problems:
            problems, unseen = new_problem(), self.unseen([upcard])
            problems["house"] = house_of(self.rules)
            problems["upcard"], problems["removal"] = upcard, not self.is_infinite
            problems["shoe"], problems["cards"] = unseen, sum(unseen)
            prepare(problems)
            value_hands(problems, BEST_PLAY)
            self._problems[upcard] = problems
        return self._problems[upcard]

    @property
    def expected_return(self) -> float:
        return sum(chance * float(self.problem(up)["best"]["expected"][0]) for up, chance in self.upcards.items())

    def value_of(self, playbook: Array, upcard: int | None = None) -> float:
        """The return of a playbook of legal moves; with ``upcard``, the part of it that comes from that upcard."""
        upcards = {up: chance for up, chance in self.upcards.items() if upcard in (None, up)}
        return sum(chance * value_hands(self.problem(up), playbook) for up, chance in upcards.items())

    def reach(self, upcard: int, playbook: Array = BEST_PLAY) -> Array:
        """The chance of each unsplit hand in play against an upcard. A playbook's values are left in ``fixed``."""
        reach = np.zeros(HANDS)
        value_hands(self.problem(upcard), playbook)
        reach_hands(self.problem(upcard), playbook, reach)
        return reach

    def natural_chances(self, upcard: int) -> Array:
        """The chance that the dealer has a natural, by the player's hand."""
        unseen, hole, removal = self.unseen([upcard]), hole_for_natural(upcard), not self.is_infinite
        chances: Array = np.maximum(unseen[hole] - removal * COUNT[:, hole].astype(float), 0) / np.maximum(
            sum(unseen) - removal * SIZE.astype(float), 1
        )
        return np.minimum(chances, 1)

    def unseen(self, dealt: list[int]) -> list[float]:
        """Counts by points, from 0, once ``dealt`` is gone."""
        unseen = [0, *self.shoe]
        for points in () if self.is_infinite else dealt:
            unseen[points] -= 1
            if unseen[points] < 0:
                held = self.shoe[points - 1]
                raise ValueError(f"the shoe holds {held} of card {points_label(points)}: too few for those cards")
        return unseen


@lru_cache(maxsize=16)
def solver_of(rules: Rules) -> Solver:
    """A full shoe's, kept for callers that score many policies under the same rules."""
    return Solver(rules)


def points_needed(rules: Rules, shoes: Array, hands: Any) -> Array:
    """What each shoe's cards must add up to, for a round of up to ``hands`` never to run out of them."""
    # A hand draws on 20 at most, and the dealer on one less than the highest total stood on.
    highest = ((shoes > 0) * POINTS_OF_RANKS).max(axis=-1)
    most_hands = np.maximum(np.minimum(hands, shoes.max(axis=-1)), 1)
    needed: Array = most_hands * (20 + highest) + max(rules.dealer_rule.hard, rules.dealer_rule.soft)
    return needed
