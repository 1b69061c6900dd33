"""From rows to each task's leaderboard."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple, get_args

from blackjack_env.kit.games import Z95, mean_and_margin
from blackjack_env.training.benchmark.rows import Row, Standing
from blackjack_env.training.benchmark.suite import Task

HEADINGS: dict[Standing, str] = {"ranked": "Ranked", "reference": "References", "unranked": "Not ranked"}


class Estimate(NamedTuple):
    value: float
    margin: float  # half of the 95% interval

    def __format__(self, sign: str) -> str:
        """Times 100. An exact figure has no margin."""
        return f"{100 * self.value:{sign}.3f}" + (f" ± {100 * self.margin:.3f}" if self.margin else "")


@dataclass(frozen=True)
class Line:
    """One agent on one task."""

    agent: str
    standing: Standing
    reason: str
    is_shipped: bool
    by_budget: dict[int, list[Row]]  # each by seed

    @property
    def last(self) -> list[Row]:
        return self.by_budget[max(self.by_budget)]

    @property
    def curve(self) -> dict[int, float]:
        return {budget: fmean(row.value for row in rows) for budget, rows in self.by_budget.items()}

    @property
    def regret(self) -> Estimate:
        if len(self.last) == 1:
            return Estimate(self.last[0].value, Z95 * self.last[0].standard_error)
        return Estimate(*mean_and_margin([row.value for row in self.last]))

    def minus(self, other: Line) -> Estimate:
        """Paired, as a seed fixes the cards of every agent's score."""
        pairs = zip(self.last, other.last, strict=True)
        return Estimate(*mean_and_margin([mine.value - theirs.value for mine, theirs in pairs]))


@dataclass(frozen=True)
class Board:
    """``lines`` are by standing, and then the best first. Differences are from ``subject``, if there is one."""

    task: Task
    lines: list[Line]
    subject: Line | None

    @classmethod
    def of(cls, task: Task, rows: Iterable[Row], shipped: Iterable[Row] = (), subject: str | None = None) -> Board:
        """An agent that was run here takes the place of its shipped results."""
        by_name = _lines(task, shipped, is_shipped=True) | _lines(task, rows, is_shipped=False)
        lines = sorted(by_name.values(), key=lambda line: (get_args(Standing).index(line.standing), line.regret.value))
        ranked = [line for line in lines if line.standing == "ranked"]
        return cls(task, lines, next(iter([line for line in ranked if line.agent == subject] + ranked), None))

    def difference(self, line: Line) -> Estimate | None:
        if self.subject is None or line is self.subject or line.standing != "ranked":
            return None
        return line.minus(self.subject)

    def tables(self) -> list[tuple[list[str], list[list[str]]]]:
        """A header and rows for each standing that has any."""
        tables = []
        for standing, heading in HEADINGS.items():
            last = f"Minus {self.subject.agent}" if self.subject and standing == "ranked" else "Why"
            lines = [line for line in self.lines if line.standing == standing]
            rows = [self._cells(place, line) for place, line in enumerate(lines, 1)]
            if rows:
                tables.append(([heading, self.task.game.regret_label, "Steps counted", "Results", last], rows))
        return tables

    def _cells(self, place: int, line: Line) -> list[str]:
        difference = self.difference(line)
        return [
            f"{place}. {line.agent}" if line.standing == "ranked" else line.agent,
            f"{line.regret}",
            f"{max(row.steps for row in line.last):,}",
            "shipped" if line.is_shipped else "run here",
            f"{difference:+}" if difference else line.reason,
        ]

    def to_dicts(self) -> list[dict[str, Any]]:
        return [
            {"agent": line.agent, "standing": line.standing, "reason": line.reason, "shipped": line.is_shipped}
            | line.regret._asdict()
            | {"difference": self.subject and (gap := self.difference(line)) and gap._asdict()}
            | {"difference_from": self.subject and self.subject.agent}
            for line in self.lines
        ]


def _lines(task: Task, rows: Iterable[Row], *, is_shipped: bool) -> dict[str, Line]:
    agents: dict[str, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(rows, key=lambda row: (row.budget, row.seed)):
        if (row.suite, row.task) == (task.suite, task.name):
            agents[row.agent][row.budget].append(row)
    return {
        agent: Line(agent, *_standing(task, by_budget[max(by_budget)]), is_shipped, dict(by_budget))
        for agent, by_budget in agents.items()
    }


def _standing(task: Task, seeds: list[Row]) -> tuple[Standing, str]:
    """That of its worst seed. The seeds that happened to finish are no fair sample."""
    worst = max(seeds, key=lambda row: get_args(Standing).index(row.standing))
    if worst.standing == "ranked" and len(seeds) < len(task.seeds):
        return "unranked", f"finished {len(seeds)} of {len(task.seeds)} seeds"
    return worst.standing, worst.reason
