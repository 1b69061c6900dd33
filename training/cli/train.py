"""``blackjack train``."""

import itertools
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blackjack_env.agents.catalogue import LEARNERS
from blackjack_env.kit.basics import cores
from blackjack_env.training.cli.flags import (
    Command,
    Flags,
    choice,
    game_flags,
    given,
    print_json,
    refuse_given,
    settings_given,
    together,
    whole_number,
    workers_flag,
)

if TYPE_CHECKING:
    from blackjack_env.training.config import RunConfig
    from blackjack_env.training.runs import Run

# Every learner's hyperparameters: for each name, its field in each agent that has it.
_FIELDS: dict[str, dict[str, Any]] = {}
for _agent, _entry in LEARNERS.items():
    for _options in _entry.options.values():
        for _name, _field in _options.model_fields.items():
            is_usual = _options is next(iter(_entry.options.values()))
            _FIELDS.setdefault(_name, {})[_agent if is_usual else f"{_agent} counting"] = _field


def _hyperparameter(name: str) -> Callable[..., Any]:
    first = next(iter(_FIELDS[name].values()))
    defaults = ", ".join(f"{agent} {field.default:g}" for agent, field in _FIELDS[name].items())
    kind, metavar = (whole_number, "N") if first.annotation is int else (float, "X")
    return click.option(
        f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=f"{first.description}  [{defaults}]"
    )


@click.command(cls=Command)
@click.option("--agent", type=choice(*LEARNERS), help="[default: q-learning, but linear for counting]")
@click.option("--seed", type=whole_number, metavar="N", help="The same seed gives the same agent.  [default: 0]")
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
@click.option("--device", default="cpu", show_default=True, help="Where torch trains ppo and dqn.")
@click.option(
    "--rounds", type=whole_number, metavar="N", help="Rounds for the final score.  [default: until the error is small]"
)
@workers_flag
@together(*map(_hyperparameter, _FIELDS))
@game_flags
def train(
    out: Path | None, resume: str | None, device: str, rounds: int | None, workers: int | None, **flags: Any
) -> None:
    """Train an agent from play alone, and score it beside basic strategy."""
    from blackjack_env import evaluate
    from blackjack_env.kit.games import check_enough
    from blackjack_env.training import trainer
    from blackjack_env.training.cli.terminal import show
    from blackjack_env.training.files import locked
    from blackjack_env.training.runs import Run

    run = _run_for(out, resume, flags)
    config, is_new = run.config, not Run.exists(run.folder)
    if not LEARNERS[config.agent].needs_torch:
        refuse_given(["device"] if device != "cpu" else [], f"on {config.agent}, which does not use torch")
    rounds = None if rounds is None else check_enough(rounds, config.game)
    learner, progress = run.learner(cores(workers), device)
    if out is None and is_new and resume is None:
        run.folder = _claim_folder(config.agent)
    with locked(run.folder):
        if is_new:
            run.create()
        try:
            trainer.train(run, learner, progress)
            score = evaluate(
                learner.policy(), config.env_id, rounds=rounds, seed=config.seed, workers=workers, **config.settings
            )
        except KeyboardInterrupt:
            click.echo(f"\nStopped. To go on: blackjack train --resume --out {shlex.quote(str(run.folder))}", err=True)
            raise click.exceptions.Exit(130) from None
        result = {"agent": config.agent, "env": config.env_id, "seed": config.seed, "steps": progress.steps}
        result |= {"train_seconds": progress.train_seconds, "regret": None, **score.to_dict()}
        run.save_score(result)
    if flags["json"]:
        print_json({"run": str(run.folder), **result})
    else:
        summary = f"{config.agent}: {progress.steps:,} steps in {progress.train_seconds:.0f} s, saved in {run.folder}"
        show(summary, "", str(score))


def _run_for(out: Path | None, resume: str | None, flags: Flags) -> "Run":
    from blackjack_env.training.runs import Run

    resumes = resume is not None and resume.lower() != "false"
    if resume is not None and resume.lower() not in ("true", "false"):
        if out not in (None, Path(resume)):
            raise click.UsageError("--resume and --out name different folders.")
        out = Path(resume)
    if resumes and out is None:
        raise click.UsageError("--resume needs the run's folder.")
    # A run that was killed before it wrote anything starts again, if the command says what it was.
    if resumes and out and (Run.exists(out) or not (out.exists() or given(flags, set(flags) - {"json"}))):
        run = Run.open(out)
        asked = _config(flags, run.config)
        old, new = ({**dict(config), **config.settings, **config.options} for config in (run.config, asked))
        for name in (name for name in old if name not in ("settings", "options") and old[name] != new[name]):
            raise ValueError(
                f"{out} was started with {name} {old[name]}, not {new[name]}: a resumed run keeps its options"
            )
        return run
    config = _config(flags, None)
    out = out or next(_free_folders(config.agent))
    Run.require_unused(out)
    return Run(out, config)


def _free_folders(agent: str) -> Iterator[Path]:
    return (folder for number in itertools.count(1) if not (folder := Path("runs", f"{agent}-{number}")).exists())


def _claim_folder(agent: str) -> Path:
    """Runs that start together each get their own."""
    Path("runs").mkdir(exist_ok=True)
    folders = _free_folders(agent)
    while True:
        with suppress(FileExistsError):
            (folder := next(folders)).mkdir()
            return folder


def _config(flags: Flags, base: "RunConfig | None") -> "RunConfig":
    from blackjack_env.training.config import RunConfig

    env_id = flags["env"] or (base.env_id if base else next(iter(LEARNERS[flags["agent"] or "q-learning"].options)))
    agent = flags["agent"] or (
        base.agent if base else next(name for name in LEARNERS if env_id in LEARNERS[name].options)
    )
    same = base if base and (base.agent, base.env_id) == (agent, env_id) else None
    return RunConfig(
        agent=agent,
        env_id=env_id,
        seed=flags["seed"] if flags["seed"] is not None else base.seed if base else 0,
        settings=(same.settings if same else {}) | settings_given(flags),
        options=(same.options if same else {}) | given(flags, _FIELDS),
    )
