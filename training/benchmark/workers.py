"""Running trials on this machine's cores, or on a Dask cluster. Each gives outcomes as they finish."""

import multiprocessing
import pickle
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from functools import partial
from typing import Any

import pebble

from blackjack_env.kit.basics import needs_extra
from blackjack_env.training.benchmark.trials import Outcome, Trial, run_trial

_ATTEMPTS = 3  # a trial is run again if its worker dies, unless it seems to be the cause


def run_locally(trials: list[Trial], workers: int) -> Iterator[tuple[Trial, Outcome]]:
    """Each worker has a pool to itself: one that dies before it has begun a trial breaks its whole pool."""
    waiting, deaths = deque(trials), Counter[str]()
    idle: list[pebble.ProcessPool] = []
    running: dict[Any, tuple[Trial, pebble.ProcessPool]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                pool = idle.pop() if idle else pebble.ProcessPool(1, context=multiprocessing.get_context("spawn"))
                trial = waiting.popleft()
                running[pool.schedule(run_trial, [trial])] = trial, pool
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                trial, pool = running.pop(future)
                if waiting and not future.exception():
                    idle.append(pool)
                else:
                    _close(pool)
                try:
                    yield trial, future.result()
                except (pebble.ProcessExpired, BrokenExecutor) as error:
                    deaths[trial.key] += 1
                    if deaths[trial.key] < _ATTEMPTS:
                        waiting.appendleft(trial)
                    else:
                        last = f"with code {error.exitcode}" if hasattr(error, "exitcode") else "as it started"
                        yield trial, Outcome(error=f"its worker died {_ATTEMPTS} times, last {last}")
    finally:
        for pool in [*idle, *(pool for _, pool in running.values())]:
            _close(pool)


def _close(pool: pebble.ProcessPool) -> None:
    pool.stop()
    pool.join()


def run_on_cluster(trials: list[Trial], scheduler: str) -> Iterator[tuple[Trial, Outcome]]:
    """Trials and outcomes travel by the scheduler, which also moves a dead worker's trials to another."""
    with needs_extra("cluster"):
        import distributed

    # A scheduler unpickles what it is sent, and may lack our package. So it gets bytes, and a function that is
    # local and therefore travels whole.
    def run(job: bytes) -> Any:
        return pickle.loads(job)().model_dump_json()

    with distributed.Client(scheduler, timeout=15) as client:
        running = {client.submit(run, pickle.dumps(partial(run_trial, trial)), pure=False): trial for trial in trials}
        for future in distributed.as_completed(running):
            try:
                outcome = Outcome.model_validate_json(future.result())
            except ImportError as error:
                outcome = Outcome(error=f"install the caller's blackjack-env on every worker: {error}")
            except Exception as error:
                outcome = Outcome(error=f"{type(error).__name__}: {error}")
            yield running.pop(future), outcome
            future.release()  # or losing its worker would have it run again
