"""Running trials on this machine's cores, or on a Dask cluster. Each gives outcomes as they finish."""

import multiprocessing
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from typing import Any

import pebble

from blackjack_env.kit.basics import needs_extra
from blackjack_env.training.benchmark.trials import Trial, TrialResult, run_trial

_ATTEMPTS = 3  # a trial is run again if its worker dies, unless it seems to be the cause


def run_locally(trials: list[Trial], workers: int) -> Iterator[tuple[Trial, TrialResult]]:
    pool = pebble.ProcessPool(max(min(workers, len(trials)), 1), context=multiprocessing.get_context("spawn"))
    deaths: Counter[str] = Counter()
    try:
        running: dict[Any, Trial] = {pool.schedule(run_trial, [trial]): trial for trial in trials}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                trial = running.pop(future)
                try:
                    yield trial, future.result()
                except pebble.ProcessExpired as error:
                    deaths[trial.key] += 1
                    if deaths[trial.key] < _ATTEMPTS:
                        running[pool.schedule(run_trial, [trial])] = trial
                    else:
                        yield (
                            trial,
                            TrialResult(error=f"its worker died {_ATTEMPTS} times, last with code {error.exitcode}"),
                        )
    finally:
        pool.stop()
        pool.join()


def run_on_cluster(trials: list[Trial], scheduler: str) -> Iterator[tuple[Trial, TrialResult]]:
    """Cells and outcomes travel by the scheduler, which also moves a dead worker's trials to another."""
    with needs_extra("cluster"):
        import distributed

    with distributed.Client(scheduler, timeout=15) as client:
        running = {client.submit(run_trial, trial, pure=False): trial for trial in trials}
        for future in distributed.as_completed(running):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = TrialResult(error=f"{type(error).__name__}: {error}")
            yield running.pop(future), outcome
            future.release()  # or losing its worker would have it run again
