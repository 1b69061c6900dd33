"""A long simulation as chunks, each with its own seed, so that the result does not depend on the workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from blackjack_env._util.checks import whole
from blackjack_env._util.seeds import derive_seed

CHUNK = 2**20  # rounds: a few hundredths of a second, which is how soon Ctrl-C is heard


def cores(workers: int | None = None) -> int:
    """How many to use: ``workers``, or all that this process may run on."""
    import numba

    available: int = numba.config.NUMBA_DEFAULT_NUM_THREADS
    return available if workers is None else min(whole("workers", workers, 1), available)


def in_threads[T](work: Callable[[Any], T], items: Iterable[Any], workers: int | None) -> Iterator[T]:
    """As ``map``, for work that releases the interpreter's lock. Only a few items are begun ahead."""
    threads = cores(workers)
    with ThreadPoolExecutor(threads) as pool:
        begun: deque[Any] = deque()
        for item in items:
            begun.append(pool.submit(work, item))
            if len(begun) > 2 * threads:
                yield begun.popleft().result()
        yield from (future.result() for future in begun)


def chunks[T](
    play: Callable[[int, int], T], rounds: int, seed: int, workers: int | None, size: int = CHUNK
) -> Iterator[T]:
    """What ``play(seed, rounds)`` returns for each chunk, in order."""
    return in_threads(
        lambda start: play(derive_seed(seed, start // size), min(size, rounds - start)), range(0, rounds, size), workers
    )
