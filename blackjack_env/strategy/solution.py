"""The answer key."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from blackjack_env._util.checks import one_of, whole
from blackjack_env._util.notices import Use, notice
from blackjack_env._util.types import Array
from blackjack_env.engine.house import hole_for_natural, house_of, legal_moves
from blackjack_env.engine.observation import FIELDS, situations_of
from blackjack_env.game.cards import Card, Cards, points_label, points_of
from blackjack_env.game.hand import Hand
from blackjack_env.game.rules import Rules, RulesLike
from blackjack_env.game.terms import MOVES, Action, Outcome, Phase, actions_in
from blackjack_env.game.totals import ACE, TEN
from blackjack_env.solver.lattice import number_of
from blackjack_env.solver.problem import DEALER_NATURAL, LOWEST_FINAL
from blackjack_env.solver.solver import BEST_PLAY, POINTS_OF_RANKS, Solver, points_needed, solver_of
from blackjack_env.strategy.chart import Chart, overrides_play
from blackjack_env.strategy.derive import best_column
from blackjack_env.strategy.lookup_table import LookupTable
from blackjack_env.strategy.observed import ObservedValues, read_observations

_MAX_COUNT = 10**9


def solve(rules: RulesLike = None, composition: Iterable[int] | None = None) -> Solution:
    """Exact values for one seat, at the top of a shoe.

    Args:
        rules: The house rules.
        composition: Ten counts, aces first, of the cards in a part-dealt shoe before the deal. It takes the
            place of the rules' decks.
    """
    notice(Use.SOLVER)
    rules = Rules.of(rules)
    return Solution(Solver(rules, None if composition is None else _checked(composition, rules)))


def solution_of(rules: Rules) -> Solution:
    """A full shoe's solution, kept for callers that score many policies under the same rules."""
    notice(Use.SOLVER)
    return _kept_solution(rules)


@lru_cache(maxsize=16)
def _kept_solution(rules: Rules) -> Solution:
    return Solution(solver_of(rules))


class Solution:
    """What ``solve`` returns. Values are fractions of the first bet; each is worked out when first asked for."""

    def __init__(self, solver: Solver) -> None:
        self.solver, self.rules, self.composition = solver, solver.rules, solver.shoe
        self._observed: dict[bytes, ObservedValues] = {}  # of the last two ways of playing

    @cached_property
    def expected_return(self) -> float:
        """The return of composition-dependent play.

        Each hand is played by its exact cards. A split hand is played as the same cards would be unsplit, and
        is resplit whenever it may be.
        """
        return self.solver.expected_return

    @cached_property
    def basic_strategy(self) -> Chart:
        """The best chart that looks only at a hand's total, at whether it is soft or a pair, and at the upcard."""
        return Chart.from_columns({up: best_column(self.solver.problem(up), up) for up in self.solver.upcards})

    @cached_property
    def basic_return(self) -> float:
        """The return of ``basic_strategy``."""
        return self.solver.value_of(self.basic_strategy.playbook)

    @cached_property
    def effects_of_removal(self) -> dict[int, float]:
        """By card points, with the ace as 1: how the expected return changes when one such card is taken out."""
        if self.solver.is_infinite:
            return dict.fromkeys(self.solver.upcards, 0.0)
        shoes = {up: self.solver.unseen([up])[1:] for up in self.solver.upcards}
        return {
            up: solve(self.rules, map(int, shoe)).expected_return - self.expected_return for up, shoe in shoes.items()
        }

    def dealer_outcomes(self, upcard: Card | str | int, *, peeked: bool = False) -> dict[int | str, float]:
        """The chance of each final total, of ``"bust"`` and of ``"blackjack"``, with only the upcard dealt.

        With ``peeked``, the chances are those once the dealer is known to have no natural.
        """
        up = points_of(upcard)
        finals = self.solver.problem(up)["finals"][0].tolist()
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
        unseen = self.solver.unseen([up, *points])
        natural = unseen[hole_for_natural(up)] / sum(unseen)
        problem = self.solver.problem(up)[0]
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
        best, number = problem["best"], number_of(points)
        if phase == Phase.INSURANCE:
            return {Action.STAND: float(best["uninsured"][number]), Action.INSURE: float(best["insured"][number])}
        declined = float(best["unsurrendered"][number])
        return {Action.STAND: declined, Action.SURRENDER: float(self.rules.payouts[Outcome.SURRENDER])}

    def q_values(self, observations: Any, policy: Any = None) -> Array:
        """For each of a batch of observations, each action's value: what the seat will win in all, in this round.

        An illegal action's is NaN, as are all those of an observation that these rules never give.

        Args:
            observations: As an environment gives them, in any encoding: of ``Blackjack-Full-v0``, or of the textbook
                game. One alone gets one row of values.
            policy: How play goes on: a ``Chart``, or a dict or an array as ``evaluate`` takes. By default, the best.
        """
        return self._by_observation(observations, self._playbook_of(policy))[0]

    def state_values(self, observations: Any, policy: Any = None) -> Array:
        """The value of the best action at each observation, or of the policy's."""
        playbook = self._playbook_of(policy)
        values, fields = self._by_observation(observations, playbook)
        if policy is None:
            best: Array = np.fmax.reduce(values, axis=-1)
            return best
        return np.take_along_axis(values, playbook[situations_of(fields)][..., None], axis=-1)[..., 0]

    def _playbook_of(self, policy: Any) -> Array:
        if policy is None:
            return BEST_PLAY
        if isinstance(policy, Chart) and not overrides_play(policy, Chart):
            return policy.under(self.rules).playbook
        if isinstance(policy, Mapping | np.ndarray) and (table := LookupTable(policy)).makes_playbook:
            return table.playbooks(2 if self.rules.hit_21 else MOVES)[1]
        raise ValueError(
            "the solver values a Chart, or a table keyed by up to nine fields; evaluate(policy).chart is one"
        )

    def _by_observation(self, observations: Any, playbook: Array) -> tuple[Array, Array]:
        """The values, and the observations as all their fields."""
        fields, is_textbook = read_observations(observations)
        if is_textbook and not self.rules.hit_21:
            raise ValueError("observations of three fields are the textbook game's: use solve(Rules.textbook())")
        if (key := playbook.tobytes()) not in self._observed:
            self._observed = {**dict(list(self._observed.items())[-1:]), key: ObservedValues(self.solver, playbook)}
        values = self._observed[key](fields.reshape(-1, FIELDS)).reshape(*fields.shape[:-1], MOVES)
        return values[..., : 2 if is_textbook else MOVES], fields

    def _require_offer(self, phase: Phase, hand: Hand, up: int) -> None:
        if phase == Phase.INSURANCE and not (self.rules.insurance and up == ACE):
            raise ValueError("insurance is offered only against an ace, under rules with insurance=True")
        if phase == Phase.SURRENDER and (self.rules.surrender != "early" or hand.is_blackjack):
            raise ValueError("surrender is an offer only under surrender='early', and never to a natural")
        if len(hand) > 2 or hand.is_split:
            raise ValueError(f"offers are made to a seat's first two cards, not to {hand}")

    def __repr__(self) -> str:
        return f"<Solution ({self.rules}): expected return {self.expected_return:+.5%}>"


def _passing(natural: float) -> float:
    if natural > 1 - 1e-12:
        raise ValueError("the dealer is sure to have a natural here, so nothing follows the peek")
    return 1 - natural


def _checked(composition: Iterable[int], rules: Rules) -> tuple[int, ...]:
    counts = list(composition) if isinstance(composition, Iterable) and not isinstance(composition, dict) else []
    if len(counts) != TEN:
        raise ValueError(f"composition must be ten counts, aces first and ten-point cards last, not {composition!r}")
    shoe = tuple(whole(f"the count of {points_label(p)}s", n, 0, _MAX_COUNT) for p, n in enumerate(counts, 1))
    held, needed = np.array(shoe) @ POINTS_OF_RANKS, points_needed(rules, np.array(shoe), rules.max_hands)
    if held < needed:
        raise ValueError(
            f"a shoe of {sum(shoe)} cards is too small for an exact answer, as it could run out inside the round: "
            f"its cards add up to {held} points, and a round can need {needed}"
        )
    return shoe
