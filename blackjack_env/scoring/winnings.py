"""The score of a policy for ``Blackjack-Counting-v0``."""

import math
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from blackjack_env._util.chunks import CHUNK, chunks
from blackjack_env._util.progress import progress_bar
from blackjack_env._util.seeds import derive_seed, seed_words
from blackjack_env._util.types import Array
from blackjack_env.engine.records import from_bytes
from blackjack_env.envs.counting import CountingGame
from blackjack_env.game.rules import MAX_HANDS, Rules
from blackjack_env.policies.compiled import CompiledPolicy, FlatBettor
from blackjack_env.policies.runners import Wrapper, driver_for, play_shoes
from blackjack_env.scoring.counting_audit import BET, FARTHEST, ROUNDS, SQUARES, WON, CountingAudit
from blackjack_env.scoring.ratios import interval, ratio
from blackjack_env.strategy.chart import Chart

GOAL = 2e-4  # units a round: the standard error to which a compiled policy is played
BANKROLL = 1000  # units
_MOST_ROUNDS = 2**30
_SUMS = ("moments", "by_count", "decisions", "illegal")


class AtCount(NamedTuple):
    """The rounds that were bet at one Hi-Lo true count, floored."""

    true_count: int
    share: float  # of all rounds
    mean_bet: float
    edge: float  # the mean result for each unit bet
    edge_standard_error: float  # taken over rounds


@dataclass(frozen=True)
class CountingEvaluation:
    """What ``evaluate`` returns for ``Blackjack-Counting-v0``. Rounds with a bet of 0 count as rounds."""

    rules: Rules
    penetration: float
    bets: tuple[int, ...]
    expected_return: float  # units a round
    standard_error: float  # taken over shoes
    return_per_unit_bet: float  # for each unit of opening bet; doubles, splits and insurance are not added to it
    return_per_unit_bet_standard_error: float
    mean_bet: float  # units a round
    standard_deviation: float  # units, of one round
    illegal_rate: float  # of steps
    rounds: int
    shoes: int
    by_true_count: tuple[AtCount, ...]
    exact = False

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the expected return."""
        return interval(self.expected_return, self.standard_error)

    @property
    def per_100_rounds(self) -> float:
        return 100 * self.expected_return

    @property
    def score(self) -> float:
        """Schlesinger's SCORE: the winnings in 100 rounds on a bankroll of 10,000 staked as Kelly would.

        It is a million times the square of a round's mean over its standard deviation, or 0 without an edge.
        """
        return 1e6 * (self.expected_return / self.standard_deviation) ** 2 if self._has_edge else 0.0

    def risk_of_ruin(self, bankroll: float = BANKROLL) -> float:
        """The chance of ever losing ``bankroll`` units, with the bets never resized, by the diffusion formula."""
        if not 0 < bankroll < math.inf:
            raise ValueError(f"bankroll must be a number of units above 0, not {bankroll!r}")
        return math.exp(-2 * self.expected_return * bankroll / self.standard_deviation**2) if self._has_edge else 1.0

    @property
    def _has_edge(self) -> bool:
        return self.expected_return > 0 and self.standard_deviation > 0

    def to_dict(self, bankroll: float = BANKROLL) -> dict[str, Any]:
        return asdict(self) | {
            "by_true_count": [row._asdict() for row in self.by_true_count],
            "per_100_rounds": self.per_100_rounds,
            "score": self.score,
            "bankroll": bankroll,
            "risk_of_ruin": self.risk_of_ruin(bankroll),
            "exact": False,
        }

    def describe(self, bankroll: float = BANKROLL) -> str:
        margin, unit_margin = (
            interval(0, e)[1] for e in (self.standard_error, self.return_per_unit_bet_standard_error)
        )
        lines = [
            f"Won                 {self.per_100_rounds:+.3f} ± {100 * margin:.3f} units per 100 rounds dealt "
            f"(95%, over {self.shoes:,} shoes)",
            f"Return              {self.return_per_unit_bet:+.3%} ± {unit_margin:.3%} per unit of opening bet",
            f"Mean bet            {self.mean_bet:.3f} units per round dealt",
            f"Standard deviation  {self.standard_deviation:.3f} units per round dealt",
            f"SCORE               {self.score:.2f} per 100 rounds, on a Kelly-staked bankroll of 10,000",
            f"Risk of ruin        {self.risk_of_ruin(bankroll):.1%} of bankrolls of {bankroll:,g} units",
        ]
        return "\n".join(lines + [f"Illegal actions     {self.illegal_rate:.2%} of steps"] * (self.illegal_rate > 0))

    def __repr__(self) -> str:
        return self.describe()


def score_counting(
    policy: Any,
    game: CountingGame,
    wrapper: Wrapper | None,
    *,
    deterministic: bool,
    rounds: int | None,
    seed: int,
    workers: int | None,
    progress: bool,
) -> CountingEvaluation:
    audit = CountingAudit(**game.settings)
    if isinstance(policy, Chart):
        policy = FlatBettor(policy, game)
    if isinstance(policy, CompiledPolicy):
        if rounds is None:  # a pilot tells how many it takes
            pilot = _summary(game, *_play_compiled(policy, audit, 2 * CHUNK, derive_seed(seed, 0), workers, False))
            rounds = int(np.clip(1.05 * pilot.rounds * (pilot.standard_error / GOAL) ** 2, CHUNK, _MOST_ROUNDS))
        return _summary(game, *_play_compiled(policy, audit, rounds, derive_seed(seed, 1), workers, progress))
    tables = int(np.clip((rounds or _MOST_ROUNDS) // game.rounds_in_a_shoe // 16, 1, 2048))
    driver = driver_for(policy, audit, wrapper, deterministic=deterministic, tables=tables)
    shoes, ledger = (rounds or driver.speed) // game.rounds_in_a_shoe, audit.setup[0]
    with progress_bar("Scoring", shoes, show=progress) as update:
        play_shoes(driver, ledger, shoes, seed, update)
    return _summary(game, *(ledger[name] for name in _SUMS))


def _play_compiled(
    policy: CompiledPolicy, audit: CountingAudit, rounds: int, seed: int, workers: int | None, progress: bool
) -> list[Array]:
    def play(chunk_seed: int, count: int) -> tuple[Array, ...]:
        games, ledgers = audit.blank(), from_bytes(audit.setup.tobytes(), audit.setup_record)
        games["shoes_left"] = math.ceil(count / audit.rounds_in_a_shoe)
        parameters = from_bytes(policy.parameters.tobytes(), policy.parameters.dtype)  # they may hold scratch space
        policy.kernels.play_shoes(games, ledgers, parameters, seed_words([chunk_seed])[0], np.zeros(MAX_HANDS))
        return tuple(ledgers[0][name] for name in _SUMS)

    return [sum(parts) for parts in zip(*chunks(play, rounds, seed, workers), strict=True)]


def _summary(
    game: CountingGame, moments: Array, by_count: Array, decisions: Array, illegal: Array
) -> CountingEvaluation:
    shoes, rounds = int(moments[0, 0]), int(moments[0, ROUNDS])
    mean, per_unit = ratio(moments, WON, ROUNDS), ratio(moments, WON, BET)
    return CountingEvaluation(
        rules=game.rules,
        penetration=game.penetration,
        bets=game.bets,
        expected_return=mean.value,
        standard_error=mean.standard_error,
        return_per_unit_bet=per_unit.value,
        return_per_unit_bet_standard_error=per_unit.standard_error,
        mean_bet=ratio(moments, BET, ROUNDS).value,
        standard_deviation=math.sqrt(max(by_count[:, SQUARES].sum() / rounds - mean.value**2, 0)),
        illegal_rate=int(illegal) / int(decisions),
        rounds=rounds,
        shoes=shoes,
        by_true_count=tuple(
            AtCount(
                level - FARTHEST, n / rounds, bets / n, results / n, math.sqrt(max(squares - results**2 / n, 0)) / n
            )
            for level, (n, bets, _, results, squares) in enumerate(by_count.tolist())
            if n
        ),
    )
