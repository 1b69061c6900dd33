"""The score of a policy for ``Blackjack-Full-v0``."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np

from blackjack_env._util.progress import progress_bar
from blackjack_env._util.seeds import derive_seed
from blackjack_env._util.types import Array
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE
from blackjack_env.envs.full import FullGame
from blackjack_env.game.cards import points_label
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import STAND
from blackjack_env.policies.runners import Driver, Wrapper, driver_for, play_shoes
from blackjack_env.scoring.audit import CONTROL_ROUNDS, CONTROL_WON, ILLEGAL, ROUNDS, SPLIT_HAND, WON, AuditGame
from blackjack_env.scoring.mistakes import Mistake, mistakes_of, read_chart
from blackjack_env.scoring.ratios import Estimate, interval, ratio
from blackjack_env.scoring.simulation import Simulation, simulate
from blackjack_env.strategy.chart import Chart
from blackjack_env.strategy.notation import ROWS, UPCARDS, row_label
from blackjack_env.strategy.solution import solution_of

GOAL = 2.8e-5  # the standard error at which play stops
_PILOT = 100_000  # rounds
_DEPARTURE = 2.0  # bets: what one unseen departure from the control is assumed to change


@dataclass(frozen=True)
class Evaluation:
    """What ``evaluate`` returns for ``Blackjack-Full-v0``. Amounts are fractions of the bet, for each round."""

    rules: Rules
    penetration: float
    expected_return: float
    standard_error: float
    basic_return: float
    regret: float  # `basic_return` less `expected_return`
    regret_standard_error: float  # with a cut card it is the smaller, as both played the same shoes
    exact: bool
    rounds: int  # played to estimate the return; 0 if it is exact
    illegal_rate: float  # of decisions
    agreement: float  # the share of cells, among those met, that play as basic strategy does
    weighted_agreement: float  # the same share of decisions
    chart: Chart  # the commonest move in each cell
    chart_regret: float  # of `chart` alone, with a shuffle every round; the rest comes from play that no chart shows
    unvisited: tuple[tuple[str, str], ...]  # cells that play never reached, where `chart` shows basic strategy
    mistakes: tuple[Mistake, ...]

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the expected return."""
        return interval(self.expected_return, self.standard_error)

    def to_dict(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "rules": self.rules.to_dict(),
            "chart": dict(self.chart.rows()),
            "insures": self.chart.insures,
            "mistakes": [mistake._asdict() for mistake in self.mistakes],
        }

    def __str__(self) -> str:
        def margin(error: float) -> str:
            return "(exact)" if self.exact else f"± {interval(0, error)[1]:.4%} (95%)"

        basic_error = math.sqrt(max(self.standard_error**2 - self.regret_standard_error**2, 0))
        strays = not self.penetration and abs(self.regret - self.chart_regret) > 4 * self.standard_error + 1e-9
        lines = [
            f"Expected return  {self.expected_return:+.4%} {margin(self.standard_error)}",
            f"Basic strategy   {self.basic_return:+.4%} {margin(basic_error) if basic_error else '(exact)'}",
            f"Regret           {self.regret: .4%} {margin(self.regret_standard_error)}",
            f"Agreement        {self.agreement:.1%} of cells, {self.weighted_agreement:.2%} of decisions",
            *[f"Illegal actions  {self.illegal_rate:.2%} of decisions"] * (self.illegal_rate > 0),
            *[f"Its chart alone  {self.chart_regret: .4%} regret; the policy does not always follow it"] * strays,
            *[f"Costliest of {len(self.mistakes)} mistake(s):"] * bool(self.mistakes),
        ]
        return "\n".join(lines + [f"  {mistake}" for mistake in self.mistakes[:5]])

    __repr__ = __str__


def score_play(
    policy: Any,
    game: FullGame,
    wrapper: Wrapper | None,
    *,
    deterministic: bool,
    rounds: int | None,
    seed: int,
    workers: int | None,
    progress: bool,
) -> Evaluation:
    solution = solution_of(game.rules)
    basic = solution.basic_strategy
    shuffled = game.penetration == 0 or game.rules.decks is None
    is_chart = type(policy) is Chart
    audit = AuditGame(game)
    ledger = audit.setup[0]
    shoe_length = game.rounds_in_a_shoe
    pilot = min(_PILOT, rounds or _PILOT) // shoe_length
    tables = int(np.clip(pilot // 16, 1, 2048))
    driver = driver_for(policy, audit, None if is_chart else wrapper, deterministic=deterministic, tables=tables)

    with progress_bar("Scoring", pilot, show=progress) as update:
        # The pilot only chooses the control. Its rounds are left out of the estimate, which is so unbiased.
        ledger["control"] = basic.playbook.ravel()
        play_shoes(driver, ledger, pilot, derive_seed(seed, 0), update)
        ledger["moments"] = 0
        exact = is_chart and shuffled
        if shuffled:
            votes = _played(ledger["votes"])
            commonest = np.where(votes.any(axis=-1), votes.argmax(axis=-1), basic.playbook).astype(np.uint8)
            control = policy.playbook if is_chart else commonest
            ledger["control"] = control.ravel()
        unanimous = (np.count_nonzero(ledger["votes"][:SPLIT_HAND], axis=-1) <= 1).all()
        ledger["remembers"] = driver.pure and unanimous
        most = rounds or driver.speed * (5 if ledger["remembers"] else 1)
        gain = Estimate(0.0, 0.0)
        if not exact:
            gain = _gain_over_control(driver, ledger, most // shoe_length, seed, update, fixed=rounds is not None)

    if shuffled:
        basic_return, expected, error = (
            solution.basic_return,
            solution.solver.value_of(control) + gain.value,
            gain.standard_error,
        )
    else:
        baseline = _basic_with_cut_card(
            game.rules, game.penetration, min(10 * most, 2**27), derive_seed(seed, 1), workers
        )
        basic_return, expected = baseline.expected_return, baseline.expected_return + gain.value
        error = math.hypot(baseline.standard_error, gain.standard_error)

    votes = _played(ledger["votes"])
    decisions = max(int(votes.sum()), 1)
    chart, met = read_chart(votes, basic)
    chart = policy if is_chart else chart
    mistakes = mistakes_of(chart, solution)
    cells = {(row_label(row), points_label(up)): met[place, up] for place, row in enumerate(ROWS) for up in UPCARDS}
    wrong = {(mistake.hand, mistake.upcard) for mistake in mistakes} & set(cells)
    return Evaluation(
        rules=game.rules,
        penetration=game.penetration,
        expected_return=expected,
        standard_error=error,
        basic_return=basic_return,
        regret=basic_return - expected,
        regret_standard_error=gain.standard_error,
        exact=exact,
        rounds=int(ledger["moments"][0, ROUNDS]),
        illegal_rate=int(ledger["votes"][..., ILLEGAL].sum()) / decisions,
        agreement=1 - len(wrong) / max(len(wrong | {cell for cell in cells if cells[cell]}), 1),
        weighted_agreement=int(np.take_along_axis(votes, basic.playbook[..., None], axis=-1).sum()) / decisions,
        chart=chart,
        chart_regret=solution.basic_return - solution.solver.value_of(chart.playbook),
        unvisited=tuple(cell for cell in cells if not (is_chart or cells[cell] or cell[0].endswith("21"))),
        mistakes=mistakes,
    )


def _gain_over_control(
    driver: Driver, ledger: Any, most: int, seed: int, update: Callable[..., None], *, fixed: bool
) -> Estimate:
    """Play ``most`` shoes or, unless that number is ``fixed``, until the error is small enough."""
    wanted, block = most if fixed else most // 20, 2
    while True:
        update(total=wanted)
        play_shoes(driver, ledger, wanted - int(ledger["moments"][0, 0]), derive_seed(seed, block), update)
        shoes, rounds = ledger["moments"][0, [0, ROUNDS]]
        gain, error = ratio(ledger["moments"], WON, ROUNDS, less=(CONTROL_WON, CONTROL_ROUNDS))
        # Seeing no departure does not show that there is none.
        error = math.hypot(error, _DEPARTURE / rounds)
        if error <= GOAL or shoes >= most:
            return Estimate(gain, error)
        wanted, block = int(min(1.1 * shoes * (error / GOAL) ** 2, most)), block + 1


def _played(votes: Array) -> Array:
    """Votes by upcard, state, options and the move that was played."""
    played: Array = votes.sum(axis=0).reshape(*PLAYBOOK_SHAPE, -1)
    played[..., STAND] += played[..., ILLEGAL]
    return played[..., :ILLEGAL]


@lru_cache(maxsize=16)
def _basic_with_cut_card(rules: Rules, penetration: float, rounds: int, seed: int, workers: int | None) -> Simulation:
    return simulate(solution_of(rules).basic_strategy, rules, rounds, seed, penetration, workers, progress=False)
