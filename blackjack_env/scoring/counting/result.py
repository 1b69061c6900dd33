"""A counter's score."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.engine.counts import FARTHEST, LEVELS, LOWEST
from blackjack_env.scoring.counting.ledger import BET, SQUARES
from blackjack_env.scoring.counting.regret import CountingMistake, Regret
from blackjack_env.scoring.ratios import Z95, ratio
from blackjack_env.scoring.recording import ROUNDS, WON, Recording
from blackjack_env.scoring.score import Score

_POOLED_FROM = 10  # of the Hi-Lo true count, either way
_SHOWN_FROM = 0.02  # of rounds: the rarest counts at each end are printed together
_PARTS = ("bet_regret", "play_regret", "insurance_regret")


class AtCount(NamedTuple):
    """The rounds that were bet at one count, floored."""

    true_count: int  # or the running count, for a system that keeps that
    share: float  # of all rounds
    mean_bet: float
    edge: float  # the mean result for each unit bet
    edge_standard_error: float  # taken over rounds
    standard_deviation: float  # of that result


def _by_count(sums: Array, lowest: int = LOWEST, highest: int = FARTHEST) -> tuple[AtCount, ...]:
    """Counts beyond the bounds are pooled with them."""
    pooled = np.zeros_like(sums)
    np.add.at(pooled, np.clip(np.arange(LEVELS), lowest - LOWEST, highest - LOWEST), sums)
    rounds = float(sums[:, 0].sum())
    return tuple(
        AtCount(
            count,
            n / rounds,
            bets / n,
            edges / n,
            _root(edge_squares - edges**2 / n) / n,
            _root(squares / n - (edges / n) ** 2),
        )
        for count, (n, bets, _, squares, edges, edge_squares) in enumerate(pooled.tolist(), LOWEST)
        if n
    )


def _root(variance: float) -> float:
    return math.sqrt(max(variance, 0))


@dataclass(frozen=True, repr=False)
class CountingEvaluation(Score):
    """What ``evaluate`` returns for ``Blackjack-Counting-v0``, in units. Rounds with a bet of 0 count as rounds."""

    bets: tuple[int, ...]
    # The regret is against perfect play for the cards then unseen, and these are its parts.
    bet_regret: float
    bet_regret_standard_error: float
    play_regret: float
    play_regret_standard_error: float
    insurance_regret: float
    insurance_regret_standard_error: float
    mistakes: tuple[CountingMistake, ...]  # the costliest
    inexact_share: float  # of decisions: those at a shoe too thin for the solver to be exact
    return_per_unit_bet: float  # for each unit of opening bet; doubles, splits and insurance are not added to it
    return_per_unit_bet_standard_error: float
    mean_bet: float
    standard_deviation: float  # of one round's real money, luck and all
    shoes: int
    by_true_count: tuple[AtCount, ...]  # Hi-Lo's
    by_count: tuple[AtCount, ...]  # a counting system's own, with its rare ends pooled; for other policies, Hi-Lo's
    bankroll: float = 1000  # for the risk of ruin

    @classmethod
    def of(cls, recording: Recording, regret: Regret) -> Self:
        moments, (hi_lo, own) = recording.sums["moments"], recording.sums["by_count"]
        mean, per_unit = ratio(moments, WON, ROUNDS), ratio(moments, WON, BET)
        regrets: dict[str, Any] = {}
        for name, (value, error) in zip(("regret", *_PARTS), (regret.total, *regret.parts), strict=True):
            regrets |= {name: value, f"{name}_standard_error": error}
        ends = np.searchsorted(own[:, 0].cumsum() / recording.rounds, [_SHOWN_FROM, 1 - _SHOWN_FROM]) + LOWEST
        return cls(
            game=recording.game,
            expected_return=mean.value,
            standard_error=mean.standard_error,
            exact=False,
            rounds=recording.rounds,
            illegal_rate=float(recording.sums["illegal"] / recording.sums["decisions"]),
            bets=recording.game.bets,
            **regrets,
            mistakes=regret.mistakes,
            inexact_share=regret.inexact_share,
            return_per_unit_bet=per_unit.value,
            return_per_unit_bet_standard_error=per_unit.standard_error,
            mean_bet=ratio(moments, BET, ROUNDS).value,
            standard_deviation=_root(hi_lo[:, SQUARES].sum() / recording.rounds - mean.value**2),
            shoes=recording.shoes,
            by_true_count=_by_count(hi_lo, -_POOLED_FROM, _POOLED_FROM),
            by_count=_by_count(own, *ends),
        )

    @property
    def per_100_rounds(self) -> float:
        return 100 * self.expected_return

    @property
    def score(self) -> float:
        """Schlesinger's SCORE: the winnings in 100 rounds on a bankroll of 10,000 staked as Kelly would.

        It is a million times the square of a round's mean over its standard deviation, or 0 without an edge.
        """
        return self._score_at(self.expected_return)

    @property
    def score_interval(self) -> tuple[float, float]:
        """From that of the return; the deviation is known far better."""
        return self._score_at(self.interval[0]), self._score_at(self.interval[1])

    @property
    def n0(self) -> float:
        """The rounds after which the expected winnings equal their standard deviation; infinite without an edge."""
        return 1e6 / self.score if self.score else math.inf

    def _score_at(self, mean: float) -> float:
        return 1e6 * (mean / self.standard_deviation) ** 2 if mean > 0 and self.standard_deviation else 0.0

    def risk_of_ruin(self, bankroll: float | None = None) -> float:
        """The chance of ever losing ``bankroll`` units, with the bets never resized, by the diffusion formula."""
        bankroll = self.bankroll if bankroll is None else bankroll
        if not 0 < bankroll < math.inf:
            raise ValueError(f"bankroll must be a number of units above 0, not {bankroll!r}")
        return math.exp(-2 * self.expected_return * bankroll / self.standard_deviation**2) if self.score else 1.0

    def figures(self) -> dict[str, float]:
        return super().figures() | {name: getattr(self, name) for name in _PARTS}

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        return super().tables() | {
            name: rows for name, rows in self.to_dict().items() if name in ("mistakes", "by_count", "by_true_count")
        }

    def to_dict(self) -> dict[str, Any]:
        tables = {
            name: [row._asdict() for row in getattr(self, name)] for name in ("mistakes", "by_count", "by_true_count")
        }
        derived = {name: getattr(self, name) for name in ("per_100_rounds", "score", "score_interval", "n0")}
        return super().to_dict() | tables | derived | {"risk_of_ruin": self.risk_of_ruin()}

    def columns(self) -> list[tuple[str, str]]:
        return [
            ("Units per 100 rounds", self._hundredfold("expected_return", "+.2f")),
            ("SCORE", f"{self.score:.1f} ± {(self.score_interval[1] - self.score_interval[0]) / 2:.1f}"),
            ("Regret", self._hundredfold("regret", ".2f")),
            *(
                (name, f"{100 * getattr(self, part):.2f}")
                for name, part in zip(("Bets", "Plays", "Ins."), _PARTS, strict=True)
            ),
            (f"Ruin of {self.bankroll:,g}", f"{self.risk_of_ruin():.1%}"),
        ]

    def _hundredfold(self, name: str, form: str) -> str:
        error = self.standard_error if name == "expected_return" else getattr(self, f"{name}_standard_error")
        return f"{100 * getattr(self, name):{form}} ± {100 * Z95 * error:{form.lstrip('+ ')}}"

    def lines(self) -> list[str]:
        (low, high), unit_margin = self.score_interval, Z95 * self.return_per_unit_bet_standard_error
        lines = [
            f"Won                 {self._hundredfold('expected_return', '+.3f')} units per 100 rounds dealt (95%)",
            f"Regret              {self._hundredfold('regret', ' .3f')} against perfect play",
            *(f"  {part.split('_')[0]:<18}{self._hundredfold(part, ' .3f')}" for part in _PARTS),
            f"Return              {self.return_per_unit_bet:+.3%} ± {unit_margin:.3%} per unit of opening bet",
            f"A round             bets {self.mean_bet:.3f} units, with a deviation of {self.standard_deviation:.3f}",
            f"SCORE               {self.score:.2f} ({low:.2f} to {high:.2f}); "
            + (f"N0 is {self.n0:,.0f} rounds" if self.score else "no edge"),
            f"Risk of ruin        {self.risk_of_ruin():.1%} of bankrolls of {self.bankroll:,g} units",
        ]
        if self.inexact_share:
            lines.append(f"Thin shoes          {self.inexact_share:.2%} of decisions, where the regret is not exact")
        if self.mistakes:
            lines += ["Costliest mistakes, per 100 rounds:", *(f"  {mistake}" for mistake in self.mistakes[:5])]
        lines.append(" Count   Share  Mean bet     Edge  Deviation")
        for place, row in enumerate(self.by_count):
            count = {0: "<=", len(self.by_count) - 1: ">="}.get(place, "") + f"{row.true_count:+}"
            lines.append(
                f"{count:>6} {row.share:7.1%} {row.mean_bet:9.2f} {row.edge:+8.2%} {row.standard_deviation:10.3f}"
            )
        return lines
