"""Playing a chart for many rounds, in compiled code."""

import math
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from blackjack_env._util.checks import check_rounds, share
from blackjack_env._util.chunks import CHUNK, chunks
from blackjack_env._util.notices import Use, notice
from blackjack_env._util.progress import progress_bar
from blackjack_env._util.seeds import check_seed, seed_words
from blackjack_env._util.types import Array
from blackjack_env.engine.dealing import cut_card_reached, seed_shoe, shuffle
from blackjack_env.engine.jit import threaded_kernel
from blackjack_env.engine.playbook import play_round
from blackjack_env.engine.records import TABLE
from blackjack_env.engine.round import set_table
from blackjack_env.game.rules import MAX_HANDS, Rules, RulesLike
from blackjack_env.game.terms import BLACKJACK, Outcome
from blackjack_env.scoring.ratios import add_shoe, interval, moments_for, ratio
from blackjack_env.strategy.chart import Chart, overrides_play

# Apart from a natural's payout, a round's result is a whole number of half bets, this many at most.
_HALVES = 2 * (2 * MAX_HANDS + 1)
_WON, _ROUNDS = 1, 2


@dataclass(frozen=True)
class Simulation:
    """What ``simulate`` returns. Amounts are fractions of the first bet, for each round."""

    rules: Rules
    penetration: float
    seed: int
    rounds: int
    expected_return: float
    standard_error: float  # taken over shoes
    standard_deviation: float
    win_rate: float
    push_rate: float
    loss_rate: float
    distribution: dict[float, float]  # the share of rounds with each net result

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the expected return."""
        return interval(self.expected_return, self.standard_error)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return (
            f"Expected return     {self.expected_return:+.4%} ± {self.interval[1] - self.expected_return:.4%} "
            f"(95%, {self.rounds:,} rounds)\n"
            f"Standard deviation  {self.standard_deviation:.4f} bets a round\n"
            f"Won, pushed, lost   {self.win_rate:.2%}, {self.push_rate:.2%}, {self.loss_rate:.2%} of rounds"
        )


def simulate(
    chart: Chart,
    rules: RulesLike = None,
    rounds: int = 10**7,
    seed: int | None = None,
    penetration: float = 0.0,
    workers: int | None = None,
    *,
    progress: bool = True,
) -> Simulation:
    """Play one seat by a chart, for a flat bet.

    Args:
        chart: How to play. Other policies are scored by ``evaluate``.
        rules: The house rules.
        rounds: How many to play.
        seed: Gives the same result whatever the number of workers.
        penetration: The share of the shoe dealt before a shuffle. 0 shuffles every round.
        workers: Threads; by default one for each core.
        progress: Whether a terminal shows a bar.
    """
    notice(Use.TABLES)
    if not isinstance(chart, Chart) or overrides_play(chart, Chart):
        raise ValueError("simulate plays a Chart and nothing else; evaluate scores any policy")
    rules, rounds, seed = Rules.of(rules), check_rounds(rounds), check_seed(seed)
    penetration, playbook = share("penetration", penetration), chart.under(rules).playbook.ravel()

    def play(chunk_seed: int, count: int) -> tuple[Array, Array]:
        tables, sums = np.zeros(1, TABLE), (np.zeros_like(tally), np.zeros_like(moments))
        set_table(tables, rules, penetration)
        _play(tables, playbook, seed_words([chunk_seed])[0], count, *sums)
        return sums

    tally, moments = np.zeros((2, 2 * _HALVES + 1), np.int64), moments_for(2)
    with progress_bar("Simulating", rounds, show=progress and rounds > 16 * CHUNK) as update:
        for more_tally, more_moments in chunks(play, rounds, seed, workers):
            tally, moments = tally + more_tally, moments + more_moments
            update(advance=CHUNK)
    counts: Counter[float] = Counter()
    for natural, place in np.argwhere(tally).tolist():
        net = natural * rules.payouts[Outcome.BLACKJACK] + (place - _HALVES) / 2
        counts[float(net)] += int(tally[natural, place])
    distribution = {net: counts[net] / rounds for net in sorted(counts)}
    mean, error = ratio(moments, _WON, _ROUNDS)
    deviation = math.sqrt(sum(chance * (net - mean) ** 2 for net, chance in distribution.items()))
    rates = (sum(n for net, n in counts.items() if np.sign(net) == sign) / rounds for sign in (1, 0, -1))
    return Simulation(rules, penetration, seed, rounds, mean, error, deviation, *rates, distribution)  # type: ignore[call-arg, arg-type]


@threaded_kernel
def _play(tables: Array, playbook: Array, words: Array, rounds: int, tally: Array, moments: Array) -> None:
    table = tables[0]
    seed_shoe(table.shoe, words)
    won = played = 0.0
    for left in range(rounds - 1, -1, -1):
        result = play_round(table, playbook)
        natural = np.uint64(table.seat[0].hand[0].outcome == BLACKJACK)
        tally[natural, np.uint64(int(2 * (result - natural * table.house.pays[BLACKJACK]) + _HALVES + 0.5))] += 1
        won += result
        played += 1
        if cut_card_reached(table.shoe) or left == 0:
            shuffle(table.shoe)
            add_shoe(moments, (1.0, won, played))
            won = played = 0.0
