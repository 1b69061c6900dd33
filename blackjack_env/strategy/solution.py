"""The answer key."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np

from blackjack_env._util.checks import one_of, whole
from blackjack_env._util.types import Array
from blackjack_env.engine.counts import ONE_DECK
from blackjack_env.engine.house import hole_for_natural, house_of, legal_moves
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE
from blackjack_env.game.cards import Card, Cards, points_label, points_of
from blackjack_env.game.hand import Hand
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.game.terms import Action, Outcome, Phase, actions_in
from blackjack_env.game.totals import ACE
from blackjack_env.solver.induction import insurance_value, prepare, sweep
from blackjack_env.solver.lattice import number_of
from blackjack_env.solver.problem import DEALER_NATURAL, FINALS, LOWEST_FINAL, PROBLEM
from blackjack_env.strategy.chart import Chart
from blackjack_env.strategy.derive import best_column

_ONE_DECK = ONE_DECK[1:].tolist()
_MAX_COUNT = 10**9
_BEST_PLAY = np.zeros((0, *PLAYBOOK_SHAPE[1:]), np.uint8)


def solve(rules: RulesLike = None, composition: Iterable[int] | None = None) -> "Solution":
    """Exact values for one seat, at the top of a shoe.

    Args:
        rules: The house rules.
        composition: Ten counts, aces first, of the cards in a part-dealt shoe before the deal. It takes the
            place of the rules' decks.
    """
    return Solution(Rules.of(rules), composition)


@lru_cache(maxsize=16)
def solution_of(rules: Rules) -> "Solution":
    """A full shoe's solution, kept for callers that score many policies under the same rules."""
    return solve(rules)


class Solution:
    """What ``solve`` returns. Values are fractions of the first bet; each is worked out when first asked for."""

    def __init__(self, rules: Rules, composition: Iterable[int] | None) -> None:
        self.rules = rules
        self._infinite = rules.decks is None and composition is None
        full_shoe = tuple((rules.decks or 1) * count for count in _ONE_DECK)
        self.composition = full_shoe if composition is None else _checked(composition, rules)
        self._problems: dict[int, tuple[Array, Array]] = {}

    @cached_property
    def expected_return(self) -> float:
        """The return of composition-dependent play.

        Each hand is played by its exact cards. A split hand is played as the same cards would be unsplit, and
        is resplit whenever it may be.
        """
        return sum(chance * float(self._problem(up)["best"]["expected"][0]) for up, chance in self._upcards.items())

    @cached_property
    def basic_strategy(self) -> Chart:
        """The best chart that looks only at a hand's total, at whether it is soft or a pair, and at the upcard."""
        return Chart.from_columns({up: best_column(self._problem(up), up) for up in self._upcards})

    @cached_property
    def basic_return(self) -> float:
        """The return of ``basic_strategy``."""
        return self.value_of(self.basic_strategy.playbook)

    @cached_property
    def effects_of_removal(self) -> dict[int, float]:
        """By card points, with the ace as 1: how the expected return changes when one such card is taken out."""
        if self._infinite:
            return dict.fromkeys(self._upcards, 0.0)
        shoes = {up: [n - (points == up) for points, n in enumerate(self.composition, 1)] for up in self._upcards}
        return {up: solve(self.rules, shoe).expected_return - self.expected_return for up, shoe in shoes.items()}

    def value_of(self, playbook: Array, upcard: int | None = None) -> float:
        """The return of a playbook of legal moves; with ``upcard``, the part of it that comes from that upcard."""
        upcards = {up: chance for up, chance in self._upcards.items() if upcard in (None, up)}
        return sum(chance * sweep(self._problem(up), playbook) for up, chance in upcards.items())

    def dealer_outcomes(self, upcard: Card | str | int, *, peeked: bool = False) -> dict[int | str, float]:
        """The chance of each final total, of ``"bust"`` and of ``"blackjack"``, with only the upcard dealt.

        With ``peeked``, the chances are those once the dealer is known to have no natural.
        """
        up = points_of(upcard)
        self._unseen([up])
        self._problem(up)
        finals = self._problems[up][1].tolist()
        lowest = min(self.rules.dealer_rule.hard, self.rules.dealer_rule.soft)
        outcomes: dict[int | str, float] = {total: finals[total - LOWEST_FINAL] for total in range(lowest, 22)}
        outcomes["bust"] = max(1 - sum(finals), 0.0)
        scale = _passing(finals[DEALER_NATURAL]) if peeked else 1
        outcomes["blackjack"] = 0.0 if peeked else finals[DEALER_NATURAL]
        return {outcome: chance / scale for outcome, chance in outcomes.items()}

    def action_values(
        self, hand: Hand | Cards, upcard: Card | str | int, phase: Phase | str = Phase.PLAYING
    ) -> dict[Action, float]:
        """The value of each legal move, followed by the best play.

        In play, values are those after the peek, if there is one. An offer, ``phase="surrender"`` or
        ``"insurance"``, is valued before it, and standing declines it. A hand from a split has fewer moves, each
        valued as for the same cards unsplit.
        """
        hand = hand if isinstance(hand, Hand) else Hand(hand)
        up, points = points_of(upcard), [card.points for card in hand]
        phase = Phase[one_of("phase", str(phase), ("playing", "surrender", "insurance")).upper()]
        if len(hand) < 2 or hand.is_bust:
            raise ValueError(f"{hand} has no move: a hand needs two cards or more, and must not be bust")
        unseen = self._unseen([up, *points])
        natural = unseen[hole_for_natural(up)] / sum(unseen)
        problem = self._problem(up)[0]
        values = problem["best"]["action"][number_of(points)].tolist()
        if not hand.is_blackjack:
            values[Action.STAND] = float(problem["stand"][number_of(points)])
        split = points[0] if hand.is_split else 0
        house = house_of(self.rules).view(np.recarray)[0]
        legal = actions_in(legal_moves(house, hand.state, len(hand), hand.is_pair, split, 1 + hand.is_split))
        if phase == Phase.PLAYING:
            scale = _passing(natural) if self.rules.peek else 1
            return {action: values[action] / scale for action in legal}

        self._require_offer(phase, hand, up)
        played = max(values[action] for action in legal) - natural * (self.rules.peek and not hand.is_blackjack)
        insured = played + insurance_value(natural)
        if phase == Phase.INSURANCE:
            return {Action.STAND: played, Action.INSURE: insured}
        declined = max(played, insured) if self.rules.insurance and up == ACE else played
        return {Action.STAND: declined, Action.SURRENDER: float(self.rules.payouts[Outcome.SURRENDER])}

    def _require_offer(self, phase: Phase, hand: Hand, up: int) -> None:
        if phase == Phase.INSURANCE and not (self.rules.insurance and up == ACE):
            raise ValueError("insurance is offered only against an ace, under rules with insurance=True")
        if phase == Phase.SURRENDER and (self.rules.surrender != "early" or hand.is_blackjack):
            raise ValueError("surrender is an offer only under surrender='early', and never to a natural")
        if len(hand) > 2 or hand.is_split:
            raise ValueError(f"offers are made to a seat's first two cards, not to {hand}")

    @cached_property
    def _upcards(self) -> dict[int, float]:
        return {up: count / sum(self.composition) for up, count in enumerate(self.composition, 1) if count}

    def _unseen(self, dealt: list[int]) -> list[int]:
        """Counts by points, from 0, once ``dealt`` is gone."""
        unseen = [0, *self.composition]
        for points in () if self._infinite else dealt:
            unseen[points] -= 1
            if unseen[points] < 0:
                held = self.composition[points - 1]
                raise ValueError(f"the shoe holds {held} of card {points_label(points)}: too few for those cards")
        return unseen

    def _problem(self, up: int) -> Array:
        if up not in self._problems:
            problems, finals, unseen = np.zeros(1, PROBLEM), np.zeros(FINALS + 1), self._unseen([up])
            problems["house"] = house_of(self.rules)
            problems["upcard"], problems["removal"] = up, not self._infinite
            problems["shoe"], problems["cards"] = unseen, sum(unseen)
            prepare(problems, finals)
            sweep(problems, _BEST_PLAY)
            self._problems[up] = problems, finals
        return self._problems[up][0]

    def __repr__(self) -> str:
        return f"<Solution ({self.rules}): expected return {self.expected_return:+.5%}>"


def _passing(natural: float) -> float:
    if natural > 1 - 1e-12:
        raise ValueError("the dealer is sure to have a natural here, so nothing follows the peek")
    return 1 - natural


def _checked(composition: Iterable[int], rules: Rules) -> tuple[int, ...]:
    counts = list(composition) if isinstance(composition, Iterable) and not isinstance(composition, dict) else []
    if len(counts) != len(_ONE_DECK):
        raise ValueError(f"composition must be ten counts, aces first and ten-point cards last, not {composition!r}")
    shoe = tuple(whole(f"the count of {points_label(p)}s", n, 0, _MAX_COUNT) for p, n in enumerate(counts, 1))
    # A hand draws on 20 at most, and the dealer on one less than the highest total stood on.
    highest = max((points for points, count in enumerate(shoe, 1) if count), default=0)
    hands = max(min(rules.max_hands, max(shoe)), 1)
    needed = hands * (20 + highest) + max(rules.dealer_rule.hard, rules.dealer_rule.soft)
    held = sum(points * count for points, count in enumerate(shoe, 1))
    if held < needed:
        raise ValueError(
            f"a shoe of {sum(shoe)} cards is too small for an exact answer, as it could run out inside the round: "
            f"its cards add up to {held} points, and a round of up to {hands} hand(s) can need {needed}"
        )
    return shoe
