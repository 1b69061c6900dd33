"""Agents by tasks by seeds, with each finished cell kept on disk."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from blackjack_env._util.progress import progress_bar
from blackjack_env.game.terms import Outcome
from blackjack_env.scoring.ratios import mean_and_margin
from blackjack_env.strategy.chart import Cell
from blackjack_env.training.benchmark.suite import VERSION, Task
from blackjack_env.training.files import locked, write_atomically, write_csv

Results = list[tuple[Cell, Outcome]]
COLUMNS = (
    "suite",
    "task",
    "agent",
    "seed",
    "budget",
    "steps",
    "metric",
    "value",
    "standard_error",
    "train_seconds",
    "error",
)


class Mean(NamedTuple):
    """Over seeds, at one budget. ``margin`` is half of Student's 95% interval."""

    budget: int
    value: float
    margin: float
    seeds: int


def sweep(cells: list[Cell], folder: Path, run: Callable[[list[Cell]], Iterator[tuple[Cell, Outcome]]]) -> Results:
    """Run the cells that ``folder`` does not hold yet. One that failed is not kept, and so is tried again."""
    with locked(folder):
        (folder / "cells").mkdir(exist_ok=True)
        outcomes = {cell.key: _kept(folder, cell) for cell in cells}
        missing = [cell for cell in cells if outcomes[cell.key] is None]
        with progress_bar("Benchmarking", len(cells)) as update:
            update(completed=len(cells) - len(missing))
            for cell, outcome in run(missing) if missing else ():
                if outcome.error is None:
                    write_atomically(_path(folder, cell), outcome.model_dump_json().encode())
                outcomes[cell.key] = outcome
                update(advance=1)
        results = [(cell, outcome) for cell in cells if (outcome := outcomes[cell.key])]  # type: ignore[assignment]
        write_csv(folder / "results.csv", COLUMNS, tidy(results))
    return results


def _path(folder: Path, cell: Cell) -> Path:
    return folder / "cells" / f"{cell.key}.json"


def _kept(folder: Path, cell: Cell) -> Outcome | None:
    try:
        outcome = Outcome.model_validate_json(_path(folder, cell).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    return outcome if outcome.scores else None


def suite_name(task: Task) -> str:
    return f"v{VERSION}" + "-quick" * task.is_quick


def tidy(results: Results) -> Iterator[dict[str, Any]]:
    """A row for each score, and one for each failure."""
    for cell, outcome in results:
        row = {"suite": suite_name(cell.task), "task": cell.task.name, "agent": cell.entrant.name, "seed": cell.seed}
        yield from ({**row, "metric": cell.task.metric, **score.model_dump()} for score in outcome.scores)
        if outcome.error:
            yield {**row, "error": outcome.error.strip().splitlines()[-1]}


def means(results: Results, task: Task) -> dict[str, list[Mean]]:
    """Each agent's means by budget, the best agent first."""
    values: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for cell, outcome in results:
        for score in outcome.scores if cell.task.name == task.name else ():
            values[cell.entrant.name][score.budget].append(score.value)

    curves = {
        agent: [Mean(budget, *mean_and_margin(sample), len(sample)) for budget, sample in by_budget.items()]
        for agent, by_budget in values.items()
    }
    sign = 1 if task.metric == "regret" else -1
    return dict(sorted(curves.items(), key=lambda entry: sign * entry[1][-1].value))


def leaderboard(results: Results, task: Task) -> tuple[list[str], list[list[str]]]:
    """A header and rows, at the full budget. The steps show up an agent that trained away from the casino."""
    name, form = ("Regret", "{:.4f}%") if task.metric == "regret" else ("Units per 100 rounds", "{:.2f}")
    rows = []
    for agent, (*_, last) in means(results, task).items():
        cells = [outcome for cell, outcome in results if (cell.task.name, cell.entrant.name) == (task.name, agent)]
        steps = max(score.steps for outcome in cells for score in outcome.scores)
        rows.append(
            [agent, form.format(100 * last.value), form.format(100 * last.margin), str(last.seeds), f"{steps:,}"]
        )
    return ["Agent", name, "± (95%)", "Seeds", "Steps counted"], rows
