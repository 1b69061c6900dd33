"""A counter's score."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from blackjack_env.scoring.counting.ledger import BET, FARTHEST, SQUARES
from blackjack_env.scoring.ratios import Z95, ratio
from blackjack_env.scoring.recording import ROUNDS, WON, Recording
from blackjack_env.scoring.score import Score


class AtCount(NamedTuple):
    """The rounds that were bet at one Hi-Lo true count, floored."""

    true_count: int
    share: float  # of all rounds
    mean_bet: float
    edge: float  # the mean result for each unit bet
    edge_standard_error: float  # taken over rounds


@dataclass(frozen=True, repr=False)
class CountingEvaluation(Score):
    """What ``evaluate`` returns for ``Blackjack-Counting-v0``, in units. Rounds with a bet of 0 count as rounds."""

    bets: tuple[int, ...]
    return_per_unit_bet: float  # for each unit of opening bet; doubles, splits and insurance are not added to it
    return_per_unit_bet_standard_error: float
    mean_bet: float  # units a round
    standard_deviation: float  # units, of one round
    shoes: int
    by_true_count: tuple[AtCount, ...]
    bankroll: float = 1000  # units, for the risk of ruin

    @classmethod
    def of(cls, recording: Recording) -> Self:
        sums = recording.sums
        moments, by_count = sums["moments"], sums["by_count"]
        rounds, mean, per_unit = int(moments[0, ROUNDS]), ratio(moments, WON, ROUNDS), ratio(moments, WON, BET)
        return cls(
            game=recording.game,
            expected_return=mean.value,
            standard_error=mean.standard_error,
            exact=False,
            rounds=rounds,
            illegal_rate=float(sums["illegal"] / sums["decisions"]),
            bets=recording.game.bets,
            return_per_unit_bet=per_unit.value,
            return_per_unit_bet_standard_error=per_unit.standard_error,
            mean_bet=ratio(moments, BET, ROUNDS).value,
            standard_deviation=math.sqrt(max(by_count[:, SQUARES].sum() / rounds - mean.value**2, 0)),
            shoes=recording.shoes,
            by_true_count=tuple(
                AtCount(
                    level - FARTHEST, n / rounds, bets / n, results / n, math.sqrt(max(squares - results**2 / n, 0)) / n
                )
                for level, (n, bets, _, results, squares) in enumerate(by_count.tolist())
                if n
            ),
        )

    @property
    def per_100_rounds(self) -> float:
        return 100 * self.expected_return

    @property
    def score(self) -> float:
        """Schlesinger's SCORE: the winnings in 100 rounds on a bankroll of 10,000 staked as Kelly would.

        It is a million times the square of a round's mean over its standard deviation, or 0 without an edge.
        """
        return 1e6 * (self.expected_return / self.standard_deviation) ** 2 if self._has_edge else 0.0

    def risk_of_ruin(self, bankroll: float | None = None) -> float:
        """The chance of ever losing ``bankroll`` units, with the bets never resized, by the diffusion formula."""
        bankroll = self.bankroll if bankroll is None else bankroll
        if not 0 < bankroll < math.inf:
            raise ValueError(f"bankroll must be a number of units above 0, not {bankroll!r}")
        return math.exp(-2 * self.expected_return * bankroll / self.standard_deviation**2) if self._has_edge else 1.0

    @property
    def _has_edge(self) -> bool:
        return self.expected_return > 0 and self.standard_deviation > 0

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "by_true_count": [row._asdict() for row in self.by_true_count],
            "per_100_rounds": self.per_100_rounds,
            "score": self.score,
            "risk_of_ruin": self.risk_of_ruin(),
        }

    def columns(self) -> list[tuple[str, str]]:
        return [
            ("Units per 100 rounds", f"{self.per_100_rounds:+.3f}"),
            ("± (95%)", f"{100 * Z95 * self.standard_error:.3f}"),
            ("Return per unit bet", f"{self.return_per_unit_bet:+.3%}"),
            ("SD a round", f"{self.standard_deviation:.2f}"),
            ("SCORE", f"{self.score:.1f}"),
            (f"Ruin of {self.bankroll:,g} units", f"{self.risk_of_ruin():.1%}"),
        ]

    def lines(self) -> list[str]:
        margin, unit_margin = Z95 * self.standard_error, Z95 * self.return_per_unit_bet_standard_error
        return [
            f"Won                 {self.per_100_rounds:+.3f} ± {100 * margin:.3f} units per 100 rounds dealt "
            f"(95%, over {self.shoes:,} shoes)",
            f"Return              {self.return_per_unit_bet:+.3%} ± {unit_margin:.3%} per unit of opening bet",
            f"Mean bet            {self.mean_bet:.3f} units per round dealt",
            f"Standard deviation  {self.standard_deviation:.3f} units per round dealt",
            f"SCORE               {self.score:.2f} per 100 rounds, on a Kelly-staked bankroll of 10,000",
            f"Risk of ruin        {self.risk_of_ruin():.1%} of bankrolls of {self.bankroll:,g} units",
        ]
