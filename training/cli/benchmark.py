"""``blackjack benchmark``."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackjack_env.agents.catalogue import BASELINES, LEARNERS
from blackjack_env.kit.basics import cores, plural
from blackjack_env.training.benchmark.suite import QUICK_TASKS, TASKS, Task
from blackjack_env.training.cli.flags import (
    Command,
    choice,
    config_flag,
    json_flag,
    print_json,
    refuse_given,
    workers_flag,
)
from blackjack_env.training.files import locked

if TYPE_CHECKING:
    from blackjack_env.training.benchmark.trials import Trial


@click.command(cls=Command)
@click.option(
    "--agent",
    multiple=True,
    help='One of ours, my_module:MyAgent or path.py:MyAgent, with any options: "ppo(width=128)". Repeat it for more. '
    "Differences are from the first.  [default: all of ours]",
)
@click.option("--task", multiple=True, type=choice(*TASKS), help="Repeat it for more.  [default: all]")
@click.option("--quick", is_flag=True, help="Try the set-up: two tasks, two seeds and a twentieth of the budget.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Where results are kept.  [default: results/v2]"
)
@workers_flag
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option("--leaderboard", is_flag=True, help="Run nothing, and print our agents' shipped results as Markdown.")
@config_flag
@json_flag
def benchmark(agent: tuple[str, ...], task: tuple[str, ...], quick: bool, out: Path | None, **flags: Any) -> None:
    """Run agents on the suite's tasks and seeds. The same command goes on with a sweep that was interrupted.

    Each task fixes its own rules.
    """
    names = dict.fromkeys(task or (QUICK_TASKS if quick else TASKS))
    if flags["leaderboard"]:
        refuse_given(["agent", "quick", "out", "workers", "scheduler", "json"], "with --leaderboard")
        _print_leaderboard([TASKS[name] for name in names])
        return
    if flags["scheduler"]:
        refuse_given(["workers"], "on a cluster, which has its own")
    suite = {name: each.quick() if quick else each for name, each in TASKS.items()}
    trials, subject = _plan(agent, [suite[name] for name in names], all_named=bool(task))
    _run(trials, list(suite.values()), out or Path("results", trials[0].task.suite), subject, flags)


def _plan(agents: tuple[str, ...], tasks: list[Task], *, all_named: bool) -> tuple[list[Trial], str | None]:
    """The trials, and the agent that the user named first."""
    from blackjack_env.training.benchmark.agents import AgentSpec
    from blackjack_env.training.benchmark.trials import trials_of

    specs = {spec.name: spec for spec in map(AgentSpec.named, agents or _our_agents())}
    for name in (name for name, spec in specs.items() if agents and not any(map(spec.enters, tasks))):
        plays = ", ".join(task.name for task in TASKS.values() if specs[name].enters(task))
        raise ValueError(f"{name} plays none of those tasks: give --task one of {plays}")
    for task in (task for task in tasks if all_named and not any(spec.enters(task) for spec in specs.values())):
        raise ValueError(f"none of those agents plays {task.name}")
    trials = [trial for task in tasks for trial in trials_of(specs.values(), task)]
    return trials, next(iter(specs)) if agents else None


def _run(trials: list[Trial], suite: list[Task], out: Path, subject: str | None, flags: dict[str, Any]) -> None:
    from blackjack_env.training.benchmark.boards import Board
    from blackjack_env.training.benchmark.rows import shipped
    from blackjack_env.training.benchmark.sweep import TABLE, rows_so_far, sweep
    from blackjack_env.training.benchmark.workers import run_locally, run_on_cluster
    from blackjack_env.training.cli.terminal import show, table_of
    from blackjack_env.training.reports.sweeps import FIGURE, LATEX, MARKDOWN, REPORT, require_all_ours, write_sweep

    name, asked = suite[0].suite, {trial.task.name for trial in trials}
    rows_so_far(out, name)
    require_all_ours(out)
    run = partial(run_locally, workers=flags["workers"] or cores())
    with locked(out):
        done = sweep(trials, out, partial(run_on_cluster, scheduler=flags["scheduler"]) if flags["scheduler"] else run)
        rows, ours = done.rows + done.others, shipped(name)
        held = asked | {row.task for row in rows}
        boards = [Board.of(task, rows, ours, subject) for task in suite if task.name in held]
        write_sweep(out, boards, done.failures)

    boards = [board for board in boards if board.task.name in asked]
    if flags["json"]:
        ranks = {board.task.name: board.to_dicts() for board in boards}
        print_json({"suite": name, "out": str(out), "reused": done.reused, "results": done.rows, "leaderboards": ranks})
    else:
        for board in boards:
            show(f"{board.task.name}, after {board.task.budget:,} steps")
            for table in board.tables():
                show(table_of(*table), "")
        show(f"Reused {done.reused} of {plural(len(trials), 'trial')}.")
        show(f"{out} has {REPORT}, {TABLE}, {FIGURE}, {LATEX} and {MARKDOWN}.")
    for trial, error in done.failures:
        click.echo(f"Failed: {trial}: {error.strip().splitlines()[-1]}", err=True)
    if done.failures:
        failed = f"{len(done.failures)} of {len(trials)}"
        raise click.ClickException(f"{failed} trials failed; the report has the tracebacks")


def _print_leaderboard(tasks: list[Task]) -> None:
    from blackjack_env.training.benchmark.boards import Board
    from blackjack_env.training.benchmark.rows import SHIPPED, shipped
    from blackjack_env.training.reports.sweep_tables import as_markdown

    ours = shipped(tasks[0].suite)
    if not (tables := as_markdown([Board.of(task, [], ours) for task in tasks])):
        raise ValueError(f"{SHIPPED} has no results for those tasks")
    click.echo(tables, nl=False)


def _our_agents() -> list[str]:
    deep = [name for name, entry in LEARNERS.items() if entry.needs_torch]
    if find_spec("sb3_contrib"):
        return [*LEARNERS, *BASELINES]
    click.echo(f'{", ".join(deep)} are left out. For them, run: pip install ".[train]"', err=True)
    return [name for name in [*LEARNERS, *BASELINES] if name not in deep]
