"""Running cells on this machine's cores, or on a Dask cluster. Each gives outcomes as they finish."""

import multiprocessing
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from typing import Any

import pebble

from blackjack_env._util.extras import needs_extra
from blackjack_env.game.terms import Outcome
from blackjack_env.strategy.chart import Cell
from blackjack_env.training.benchmark.trials import run_cell

_ATTEMPTS = 3  # a cell is run again if its worker dies, unless it seems to be the cause


def run_locally(cells: list[Cell], workers: int) -> Iterator[tuple[Cell, Outcome]]:
    pool = pebble.ProcessPool(max(min(workers, len(cells)), 1), context=multiprocessing.get_context("spawn"))
    deaths: Counter[str] = Counter()
    try:
        running: dict[Any, Cell] = {pool.schedule(run_cell, [cell]): cell for cell in cells}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                cell = running.pop(future)
                try:
                    yield cell, future.result()
                except pebble.ProcessExpired as error:
                    deaths[cell.key] += 1
                    if deaths[cell.key] < _ATTEMPTS:
                        running[pool.schedule(run_cell, [cell])] = cell
                    else:
                        yield cell, Outcome(error=f"its worker died {_ATTEMPTS} times, last with code {error.exitcode}")
    finally:
        pool.stop()
        pool.join()


def run_on_cluster(cells: list[Cell], scheduler: str) -> Iterator[tuple[Cell, Outcome]]:
    """Cells and outcomes travel by the scheduler, which also moves a dead worker's cells to another."""
    with needs_extra("cluster"):
        import distributed

    with distributed.Client(scheduler, timeout=15) as client:
        running = {client.submit(run_cell, cell, pure=False): cell for cell in cells}
        for future in distributed.as_completed(running):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = Outcome(error=f"{type(error).__name__}: {error}")
            yield running.pop(future), outcome
            future.release()  # or losing its worker would have it run again
