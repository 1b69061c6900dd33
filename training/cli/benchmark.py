"""``blackjack benchmark``."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from blackjack_env.agents.catalogue import BASELINES, LEARNERS
from blackjack_env.kit.basics import cores
from blackjack_env.training.benchmark.suite import QUICK_TASKS, TASKS
from blackjack_env.training.cli.flags import (
    Command,
    choice,
    config_flag,
    json_flag,
    print_json,
    refuse_given,
    workers_flag,
)


@click.command(cls=Command)
@click.option(
    "--agent",
    multiple=True,
    help="One of ours, my_module:MyAgent or path.py:MyAgent. Repeat it for more.  [default: all of ours]",
)
@click.option("--task", multiple=True, type=choice(*TASKS), help="Repeat it for more.  [default: all]")
@click.option("--quick", is_flag=True, help="Try the set-up: two tasks, two seeds and a twentieth of the budget.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Where results are kept.  [default: results/v1]"
)
@workers_flag
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@config_flag
@json_flag
def benchmark(agent: tuple[str, ...], task: tuple[str, ...], quick: bool, out: Path | None, **flags: Any) -> None:
    """Run agents on the suite's tasks and seeds. The same command goes on with a sweep that was interrupted.

    Each task fixes its own rules.
    """
    from blackjack_env.training.benchmark.agents import AgentSpec
    from blackjack_env.training.benchmark.sweep import leaderboard, suite_name, sweep, tidy
    from blackjack_env.training.benchmark.trials import Trial
    from blackjack_env.training.benchmark.workers import run_locally, run_on_cluster
    from blackjack_env.training.cli.terminal import show, table_of
    from blackjack_env.training.reports.pages import require_ours, write_sweep

    specs = list(dict.fromkeys(map(AgentSpec.named, agent or _our_agents())))
    tasks = [
        TASKS[name].quick() if quick else TASKS[name]
        for name in dict.fromkeys(task or (QUICK_TASKS if quick else TASKS))
    ]
    tasks = [each for each in tasks if any(spec.enters(each.env_id) for spec in specs)]
    if not tasks:
        raise ValueError("none of those agents plays any of those tasks")
    trials = [
        Trial(spec, each, seed) for each in tasks for spec in specs for seed in each.seeds if spec.enters(each.env_id)
    ]
    out = out or Path("results", suite_name(tasks[0]))
    if (out / "report.html").exists():
        require_ours(out / "report.html")
    if flags["scheduler"]:
        refuse_given(["workers"], "on a cluster, which has its own")
        results = sweep(trials, out, partial(run_on_cluster, scheduler=flags["scheduler"]))
    else:
        results = sweep(trials, out, partial(run_locally, workers=flags["workers"] or cores()))
    write_sweep(out / "report.html", tasks, results)

    if flags["json"]:
        print_json({"suite": suite_name(tasks[0]), "out": str(out), "results": list(tidy(results))})
    else:
        for each in tasks:
            show(f"{each.name}, after {each.budget:,} steps", table_of(*leaderboard(results, each)))
        show(f"The table is {out / 'results.csv'}, and the report {out / 'report.html'}")
    failures = [(trial, outcome.error) for trial, outcome in results if outcome.error]
    for trial, error in failures:
        click.echo(f"Failed: {trial}: {error.strip().splitlines()[-1]}", err=True)
    if failures:
        raise click.ClickException(f"{len(failures)} of {len(trials)} trials failed; the report has the tracebacks")


def _our_agents() -> list[str]:
    deep = [name for name, entry in LEARNERS.items() if entry.needs_torch]
    if find_spec("sb3_contrib"):
        return [*LEARNERS, *BASELINES]
    click.echo(f'{" and ".join(deep)} are left out. For them, run: pip install ".[train]"', err=True)
    return [name for name in [*LEARNERS, *BASELINES] if name not in deep]
