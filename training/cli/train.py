"""``blackjack train`` and ``export``."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackjack_env.agents.catalogue import LEARNERS
from blackjack_env.training.cli.flags import (
    Command,
    Flags,
    choice,
    game_flags,
    given,
    print_json,
    settings_given,
    together,
    whole_number,
    whole_numbers,
    workers_flag,
)

if TYPE_CHECKING:
    from blackjack_env.training.runs import Run


def _fields() -> dict[str, dict[str, Any]]:
    """Every learner's hyperparameters: for each name, its field in each agent that has it."""
    fields: dict[str, dict[str, Any]] = {}
    for agent, entry in LEARNERS.items():
        for place, options in enumerate(dict.fromkeys(entry.options.values())):
            for name, field in options.model_fields.items():
                fields.setdefault(name, {})[f"{agent} counting" if place else agent] = field
    return fields


_FIELDS = _fields()


def _hyperparameter(name: str) -> Callable[..., Any]:
    first = next(iter(_FIELDS[name].values()))
    defaults = ", ".join(f"{agent} {field.default:g}" for agent, field in _FIELDS[name].items())
    kind, metavar = (whole_number, "N") if first.annotation is int else (float, "X")
    return click.option(
        f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=f"{first.description}  [{defaults}]"
    )


@click.command(cls=Command)
@click.option("--agent", type=choice(*LEARNERS), help="[default: q-learning, but linear for counting]")
@click.option(
    "--seed",
    type=whole_numbers,
    multiple=True,
    metavar="N",
    help="The same seed gives the same agent. Several, as 1,2,3, train side by side.  [default: 0]",
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="The run's folder.  [default: a new one in runs/]"
)
@click.option(
    "--resume",
    is_flag=False,
    flag_value="true",
    metavar="[RUN]",
    help="Go on from the last checkpoint of RUN, or of --out.",
)
@click.option("--start-from", metavar="RUN", help="Start from a finished run's weights, rules and options.")
@click.option("--device", default="cpu", show_default=True, help="Where torch trains a network.")
@click.option(
    "--rounds", type=whole_number, metavar="N", help="Rounds for the final score.  [default: until the error is small]"
)
@workers_flag
@together(*map(_hyperparameter, _FIELDS))
@game_flags
def train(out: Path | None, resume: str | None, seed: tuple[tuple[int, ...], ...], **flags: Any) -> None:
    """Train an agent from play alone, and score it beside basic strategy."""
    from blackjack_env.training import launch

    if resume is not None and resume.lower() not in ("true", "false"):
        if out not in (None, Path(resume)):
            raise click.UsageError("--resume and --out name different folders.")
        out = Path(resume)
    resumes = resume is not None and resume.lower() != "false"
    if resumes and out is None:
        raise click.UsageError("--resume needs the run's folder.")
    seeds = [each for several in seed for each in several]
    options = given(flags, ["start_from", "device", "rounds", "workers", *_FIELDS]) | settings_given(flags)
    chosen: Any = seeds if len(seeds) > 1 else seeds[0] if seeds else None
    try:
        trained = launch.train(flags["agent"], flags["env"], seed=chosen, out=out, resume=resumes, **options)
    except launch.Stopped as stop:
        click.echo(f"\nStopped. To go on: blackjack train --resume --out {shlex.quote(str(stop.folder))}", err=True)
        raise click.exceptions.Exit(130) from None
    (_show_seeds if isinstance(trained, list) else _show_run)(trained, flags)


def _show_run(run: Run, flags: Flags) -> None:
    from blackjack_env.training.cli.terminal import show

    if flags["json"]:
        print_json({"run": str(run.folder), **run.summary})
    else:
        summary = "{agent}: {steps:,} steps in {train_seconds:.0f} s".format(**run.summary)
        show(f"{summary}, saved in {run.folder}", "", str(run.score))


def _show_seeds(runs: list[Run], flags: Flags) -> None:
    from blackjack_env.training.cli.terminal import show, table_of
    from blackjack_env.training.comparison import SeedMean, tabulate_means

    results = [{"run": str(run.folder), **run.summary} for run in runs]
    mean = SeedMean.of(str(runs[0].folder.parent), results)
    if flags["json"]:
        print_json({"runs": results, "mean": mean._asdict()})
    else:
        rows = [[each["run"], f"{each['train_seconds']:.0f} s", f"{100 * each['regret']:.4f}"] for each in results]
        show(table_of(["Run", "Training", "Regret, per 100 rounds"], rows), table_of(*tabulate_means([mean])))


@click.command(cls=Command)
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def export(run: Path, file: Path) -> None:
    """Write a run's network to a new FILE: NAME.zip for Stable-Baselines3, or NAME.pt for a plain torch module."""
    from blackjack_env.training.runs import Run

    Run.open(run).export(file)
