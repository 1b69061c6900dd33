"""``train``: from what a user asks for to finished runs."""

import itertools
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, overload

from blackjack_env.agents.catalogue import LEARNERS
from blackjack_env.kit.basics import cores, progress_bar
from blackjack_env.kit.games import check_enough
from blackjack_env.training.config import RunConfig
from blackjack_env.training.files import locked
from blackjack_env.training.runs import Run
from blackjack_env.training.trainer import train_to_end

Folder = str | PathLike[str]
MAX_SEEDS = 1000


class Stopped(KeyboardInterrupt):
    """Training was interrupted, and ``folder`` can be resumed."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"to go on: train(out={str(folder)!r}, resume=True)")
        self.folder = folder


@overload
def train(agent: str | None = ..., env_id: str | None = ..., *, seed: int | None = ..., **options: Any) -> Run: ...
@overload
def train(agent: str | None = ..., env_id: str | None = ..., *, seed: Iterable[int], **options: Any) -> list[Run]: ...
def train(
    agent: str | None = None,
    env_id: str | None = None,
    *,
    seed: int | Iterable[int] | None = None,
    out: Folder | None = None,
    resume: bool = False,
    start_from: Run | Folder | None = None,
    device: str = "cpu",
    rounds: int | None = None,
    workers: int | None = None,
    **options: Any,
) -> Run | list[Run]:
    """Do what ``blackjack train`` does, and return the run, with its ``score``, ``curve`` and ``policy``.

    Args:
        agent: By default the first that learns ``env_id``, which is by default the first that it learns.
        seed: 0 by default. Several give a list of runs, trained side by side in ``out/seed-N``.
        out: The run's folder; by default a new one in ``runs``.
        resume: Go on from the last checkpoint in ``out``, or start the run if it is not there yet.
        start_from: A finished run, which gives the first weights, and whatever else is not said here.
        device: Where torch trains a network.
        rounds: For the final score.
        workers: The cores to use; by default all.
        options: Hyperparameters, ``steps`` among them, and the environment's rules and settings.
    """
    if not isinstance(resume, bool) or (resume and out is None):
        raise ValueError("resume is true or false, and needs the run's folder as out")
    folder = None if out is None else Path(out)
    if seed is None and folder and resume and (group := Run.seeds_in(folder)):
        seed = [run.config.seed for run in group]
    source = start_from if start_from is None or isinstance(start_from, Run) else Run.open(Path(start_from))
    several = isinstance(seed, Iterable) and not isinstance(seed, str)
    seeds: list[Any] = list(itertools.islice(seed, MAX_SEEDS + 1)) if several else [seed]  # type: ignore[arg-type]
    if not 0 < len(set(seeds)) == len(seeds) <= MAX_SEEDS:
        raise ValueError(f"seeds are 1 to {MAX_SEEDS} different numbers")
    if several and folder and not (resume and Run.seeds_in(folder)):
        Run.require_unused(folder)
    runs = [
        _plan(folder and (folder / f"seed-{each}" if several else folder), resume, source, agent, env_id, each, options)
        for each in seeds
    ]
    config = runs[0].config
    if device != "cpu" and not LEARNERS[config.agent].needs_torch:
        raise ValueError(f"device has no effect on {config.agent}, which does not use torch")
    for run in runs:
        run.rounds = None if rounds is None else check_enough(rounds, config.game)
    threads = cores(workers)
    runs[0].learner(threads, device)  # whatever it refuses is refused before a folder is made
    folder = folder or _claim_folder(config.agent)
    try:
        for run in runs:
            run.folder = folder / f"seed-{run.config.seed}" if several else folder
            with locked(run.folder):
                if not (resume and Run.exists(run.folder)):
                    run.create()
                if not several:
                    train_to_end(run, threads, device)
        if several:
            _side_by_side(runs, threads, device)
    except KeyboardInterrupt:
        raise Stopped(folder) from None
    return runs if several else runs[0]


def _plan(
    folder: Path | None, resume: bool, source: Run | None, agent: Any, env_id: Any, seed: Any, options: dict[str, Any]
) -> Run:
    """The run that is asked for. Nothing is written."""
    says_what = bool(options) or any(each is not None for each in (source, agent, env_id, seed))
    # A run that was killed before it wrote anything starts again, if the call says what it was.
    if resume and folder and (Run.exists(folder) or not (folder.exists() or says_what)):
        run = Run.open(folder)
        asked = RunConfig.asked(run.config, agent, env_id, seed, options)
        old, new = ({**dict(config), **config.settings, **config.options} for config in (run.config, asked))
        old["start_from"], new["start_from"] = run.origin, source.identity if source else run.origin
        for name in (name for name in old if name not in ("settings", "options") and old[name] != new[name]):
            raise ValueError(
                f"{folder} was started with {name} {old[name]}, not {new[name]}: a resumed run keeps its options"
            )
        return run
    if source and seed is None:
        seed = source.config.seed + 1  # its own would deal the same cards again
    config = RunConfig.asked(source.config if source else None, agent, env_id, seed, options)
    folder = folder or next(_free_folders(config.agent))
    Run.require_unused(folder)
    return Run(folder, config, source)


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


def _side_by_side(runs: list[Run], threads: int, device: str) -> None:
    """Each is the command in a process of its own: a pool of processes would run the user's script again."""

    def finish(run: Run) -> None:
        command = [sys.executable, "-P", "-m", "blackjack_env.training", "train", f"--resume={run.folder.absolute()}"]
        command += [f"--device={device}", f"--workers={max(threads // len(runs), 1)}"]
        if run.rounds:
            command.append(f"--rounds={run.rounds}")
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"code {done.returncode}"
            raise ChildProcessError(f"training {run.folder} failed: {reason}")

    with ThreadPoolExecutor(threads) as pool, progress_bar(f"Training {len(runs)} seeds", len(runs)) as update:
        for _ in pool.map(finish, runs):
            update(advance=1)
