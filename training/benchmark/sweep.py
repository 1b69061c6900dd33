"""Agents by tasks by seeds, with each finished trial kept on disk."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from blackjack_env.kit.basics import progress_bar, write_atomically
from blackjack_env.training.benchmark.rows import Row, read_rows, write_rows
from blackjack_env.training.benchmark.sources import digest, file_digest, our_source
from blackjack_env.training.benchmark.trials import Outcome, Trial

TABLE = "results.csv"


class Sweep(NamedTuple):
    rows: list[Row]  # of the trials that were asked for
    others: list[Row]  # of the folder's other trials, if their code has not changed
    failures: list[tuple[Trial, str]]
    reused: int


def rows_so_far(folder: Path, suite: str) -> list[Row]:
    """A folder is refused if its table is not ours, or is of another suite."""
    rows = read_rows(folder / TABLE) if (folder / TABLE).exists() else []
    for other in {row.suite for row in rows} - {suite}:
        raise ValueError(f"{folder} holds results of {other}, which are not mixed with {suite}: choose another --out")
    return rows


def sweep(trials: list[Trial], folder: Path, run: Callable[[list[Trial]], Iterator[tuple[Trial, Outcome]]]) -> Sweep:
    """Run the trials that ``folder`` does not hold yet. One that failed is not kept, and so is tried again."""
    suite, failures = trials[0].task.suite, []
    (folder / "cells").mkdir(exist_ok=True)
    kept, digest_now = _kept(folder, suite), cache(file_digest)
    current = {
        outcome.key: outcome
        for outcome in kept
        if outcome.source == our_source() and all(digest_now(Path(name)) == was for name, was in outcome.files.items())
    }
    missing = [trial for trial in trials if trial.key not in current]
    try:
        with progress_bar("Benchmarking", len(trials)) as update:
            update(completed=len(trials) - len(missing))
            for trial, outcome in run(missing) if missing else ():
                if outcome.error:
                    failures.append((trial, outcome.error))
                else:
                    write_atomically(_path(folder, trial, outcome), outcome.model_dump_json(indent=1).encode())
                    current[trial.key] = outcome
                update(advance=1)
    finally:
        rows = [row for trial in trials if trial.key in current for row in current[trial.key].rows]
        _add_rows(folder, suite, [*(row for outcome in kept for row in outcome.rows), *rows])

    asked = {(trial.task.name, trial.agent.name) for trial in trials}
    others = {
        (row.trial, row.budget): row
        for outcome in current.values()
        for row in outcome.rows
        if (row.task, row.agent) not in asked
    }
    return Sweep(rows, list(others.values()), failures, len(trials) - len(missing))


def _path(folder: Path, trial: Trial, outcome: Outcome) -> Path:
    agent = re.sub(r"[^\w=.]+", "-", trial.agent.name, flags=re.ASCII)[-60:].strip("-")
    return folder / "cells" / f"{trial.task.name}-{agent}-{trial.seed}-{digest(trial.key, outcome.files)}.json"


def _kept(folder: Path, suite: str) -> list[Outcome]:
    """The oldest first."""
    outcomes = []
    for path in sorted((folder / "cells").glob("*.json"), key=lambda path: path.lstat().st_mtime_ns):
        with suppress(OSError, ValidationError):
            outcomes.append(Outcome.model_validate_json(path.read_bytes()))
    return [outcome for outcome in outcomes if outcome.rows and outcome.rows[0].suite == suite]


def _add_rows(folder: Path, suite: str, rows: list[Row]) -> None:
    old = rows_so_far(folder, suite)
    known = {(row.trial, row.budget, row.code) for row in old}
    new = {key: row for row in rows if (key := (row.trial, row.budget, row.code)) not in known}
    write_rows(folder / TABLE, [*old, *new.values()])
