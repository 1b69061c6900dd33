"""Agents by tasks by seeds, with each finished trial kept on disk."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from blackjack_env.kit.basics import progress_bar, write_atomically
from blackjack_env.kit.games import mean_and_margin
from blackjack_env.training.benchmark.suite import VERSION, Task
from blackjack_env.training.benchmark.trials import Trial, TrialResult
from blackjack_env.training.files import locked, write_csv

Results = list[tuple[Trial, TrialResult]]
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


def sweep(
    trials: list[Trial], folder: Path, run: Callable[[list[Trial]], Iterator[tuple[Trial, TrialResult]]]
) -> Results:
    """Run the trials that ``folder`` does not hold yet. One that failed is not kept, and so is tried again."""
    with locked(folder):
        (folder / "cells").mkdir(exist_ok=True)
        outcomes = {trial.key: _kept(folder, trial) for trial in trials}
        missing = [trial for trial in trials if outcomes[trial.key] is None]
        with progress_bar("Benchmarking", len(trials)) as update:
            update(completed=len(trials) - len(missing))
            for trial, outcome in run(missing) if missing else ():
                if outcome.error is None:
                    write_atomically(_path(folder, trial), outcome.model_dump_json().encode())
                outcomes[trial.key] = outcome
                update(advance=1)
        results = [(trial, outcome) for trial in trials if (outcome := outcomes[trial.key])]  # type: ignore[assignment]
        write_csv(folder / "results.csv", COLUMNS, tidy(results))
    return results


def _path(folder: Path, trial: Trial) -> Path:
    return folder / "cells" / f"{trial.key}.json"


def _kept(folder: Path, trial: Trial) -> TrialResult | None:
    try:
        outcome = TrialResult.model_validate_json(_path(folder, trial).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    return outcome if outcome.scores else None


def suite_name(task: Task) -> str:
    return f"v{VERSION}" + "-quick" * task.is_quick


def tidy(results: Results) -> Iterator[dict[str, Any]]:
    """A row for each score, and one for each failure."""
    for trial, outcome in results:
        row = {"suite": suite_name(trial.task), "task": trial.task.name, "agent": trial.agent.name, "seed": trial.seed}
        yield from ({**row, "metric": trial.task.game.metric.name, **score.model_dump()} for score in outcome.scores)
        if outcome.error:
            yield {**row, "error": outcome.error.strip().splitlines()[-1]}


def means(results: Results, task: Task) -> dict[str, list[Mean]]:
    """Each agent's means by budget, the best agent first."""
    values: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for trial, outcome in results:
        for score in outcome.scores if trial.task.name == task.name else ():
            values[trial.agent.name][score.budget].append(score.value)

    curves = {
        agent: [Mean(budget, *mean_and_margin(sample), len(sample)) for budget, sample in by_budget.items()]
        for agent, by_budget in values.items()
    }
    sign = task.game.metric.sign
    return dict(sorted(curves.items(), key=lambda entry: sign * entry[1][-1].value))


def leaderboard(results: Results, task: Task) -> tuple[list[str], list[list[str]]]:
    """A header and rows, at the full budget. The steps show up an agent that trained away from the casino."""
    name, form = task.game.metric.label, "{:.4f}"
    rows = []
    for agent, (*_, last) in means(results, task).items():
        trials = [outcome for trial, outcome in results if (trial.task.name, trial.agent.name) == (task.name, agent)]
        steps = max(score.steps for outcome in trials for score in outcome.scores)
        rows.append(
            [agent, form.format(100 * last.value), form.format(100 * last.margin), str(last.seeds), f"{steps:,}"]
        )
    return ["Agent", name, "± (95%)", "Seeds", "Steps counted"], rows
