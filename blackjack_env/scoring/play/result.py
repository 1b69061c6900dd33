"""A flat bettor's score."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from blackjack_env._util.words import plural
from blackjack_env.game.cards import points_label
from blackjack_env.scoring.play.ledger import played
from blackjack_env.scoring.play.mistakes import Mistake, mistakes_of, read_chart
from blackjack_env.scoring.ratios import Z95, Estimate
from blackjack_env.scoring.recording import Recording
from blackjack_env.scoring.score import Score
from blackjack_env.strategy.chart import Chart
from blackjack_env.strategy.display import DOT, chart_html, shown_rows
from blackjack_env.strategy.notation import ROWS, UPCARDS, row_label
from blackjack_env.strategy.solution import solution_of

FRAMES = ((1e-4, 4), (1e-5, 2), (0.0, 1))  # a wrong cell's frame, in pixels, from each cost up


@dataclass(frozen=True, repr=False)
class Evaluation(Score):
    """What ``evaluate`` returns for ``Blackjack-Full-v0``. Amounts are fractions of the bet.

    The regret is ``basic_return`` less ``expected_return``. With a cut card its error is the smaller of the two, as
    both played the same shoes.
    """

    basic_return: float
    basic_standard_error: float
    agreement: float  # the share of cells, among those met, that play as basic strategy does
    weighted_agreement: float  # the same share of decisions
    chart: Chart  # the commonest move in each cell
    chart_regret: float  # of `chart` alone, with a shuffle every round; the rest comes from play that no chart shows
    unvisited: tuple[tuple[str, str], ...]  # cells that play never reached
    mistakes: tuple[Mistake, ...]
    missing: tuple[tuple[int, ...], ...]  # states that play met and that a table lacks; it stood there

    @classmethod
    def of(cls, recording: Recording, basic: Estimate, lead: Estimate) -> Self:
        """From basic strategy's return, and the policy's ``lead`` over it."""
        policy, sums, solution = recording.policy, recording.sums, solution_of(recording.game.rules)
        votes, decisions = played(sums["votes"]), max(float(sums["decisions"]), 1)
        chart, met = read_chart(votes, solution.basic_strategy)
        cells = {(row_label(row), points_label(up)): met[place, up] for place, row in enumerate(ROWS) for up in UPCARDS}
        unvisited = tuple(cell for cell in cells if not (policy.chart or cells[cell] or cell[0].endswith("21")))
        chart = policy.chart or Chart(chart.codes, insures=chart.insures, unvisited=unvisited)
        mistakes = mistakes_of(chart, solution.rules)
        wrong = {(mistake.hand, mistake.upcard) for mistake in mistakes} & set(cells)
        agreeing = np.take_along_axis(votes, solution.basic_strategy.playbook[..., None], axis=-1)
        return cls(
            game=policy.game,
            expected_return=basic.value + lead.value,
            standard_error=math.hypot(basic.standard_error, lead.standard_error),
            exact=not recording.shoes,
            rounds=recording.rounds,
            illegal_rate=float(sums["illegal"]) / decisions,
            basic_return=basic.value,
            basic_standard_error=basic.standard_error,
            regret=0.0 - lead.value,
            regret_standard_error=lead.standard_error,
            agreement=1 - len(wrong) / max(len(wrong | {cell for cell in cells if cells[cell]}), 1),
            weighted_agreement=float(agreeing.sum()) / decisions,
            chart=chart,
            chart_regret=solution.basic_return - solution.solver.value_of(chart.playbook),
            unvisited=unvisited,
            mistakes=mistakes,
            missing=policy.missing_in(sums["votes"].sum(axis=(0, 2))),
        )

    def figures(self) -> dict[str, float]:
        return super().figures() | {"agreement": self.agreement}

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "chart": {
                label: [None if code == DOT else code for code in codes] for label, codes in shown_rows(self.chart)
            },
            "insures": self.chart.insures,
            "mistakes": [mistake._asdict() for mistake in self.mistakes],
        }

    def chart_html(self) -> str:
        """Its chart, with each wrong cell framed by its cost."""
        marks = {
            (wrong.hand, wrong.upcard): (next(width for cost, width in FRAMES if wrong.cost >= cost), str(wrong))
            for wrong in self.mistakes
        }
        return chart_html(self.chart, marks)

    def _repr_html_(self) -> str:
        return super()._repr_html_() + self.chart_html()

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        basic, costs = solution_of(self.rules).basic_strategy, {wrong[:2]: wrong.cost for wrong in self.mistakes}
        cells = [
            {
                "hand": hand,
                "upcard": up,
                "played": None if code == DOT else code,
                "best": basic[hand, up],
                "cost": costs.get((hand, up), 0.0),
            }
            for hand, codes in shown_rows(self.chart)
            for up, code in zip(map(points_label, UPCARDS), codes, strict=True)
        ]
        return super().tables() | {"cells": cells, "mistakes": [wrong._asdict() for wrong in self.mistakes]}

    def columns(self) -> list[tuple[str, str]]:
        def margin(error: float) -> tuple[str, str]:
            return "± (95%)", "exact" if self.exact else f"{Z95 * error:.4%}"

        return [
            ("Return a round", f"{self.expected_return:+.4%}"),
            margin(self.standard_error),
            ("Regret", f"{self.regret:.4%}"),
            margin(self.regret_standard_error),
            ("Cells agreeing", f"{self.agreement:.1%}"),
            ("Decisions agreeing", f"{self.weighted_agreement:.1%}"),
        ]

    def lines(self) -> list[str]:
        def margin(error: float) -> str:
            return f"± {Z95 * error:.4%} (95%)" if error else "(exact)"

        lines = [
            f"Expected return  {self.expected_return:+.4%} {margin(self.standard_error)}",
            f"Basic strategy   {self.basic_return:+.4%} {margin(self.basic_standard_error)}",
            f"Regret           {self.regret: .4%} {margin(self.regret_standard_error)}",
            f"Agreement        {self.agreement:.1%} of cells, {self.weighted_agreement:.2%} of decisions",
        ]
        if not self.penetration and abs(self.regret - self.chart_regret) > 4 * self.standard_error + 1e-9:
            lines.append(f"Its chart alone  {self.chart_regret: .4%} regret; the policy does not always follow it")
        if self.missing:
            lines.append(
                f"The table lacks  {plural(len(self.missing), 'state')} that play met, such as {self.missing[0]}; it "
                "stood there"
            )
        if self.mistakes:
            lines.append(f"Costliest of {plural(len(self.mistakes), 'mistake')}:")
        return lines + [f"  {mistake}" for mistake in self.mistakes[:5]]
