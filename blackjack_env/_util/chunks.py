"""A long simulation as chunks, each with its own seed, so that the result does not depend on the workers."""

from collections.abc import Callable

import numpy as np

from blackjack_env._util.checks import whole
from blackjack_env._util.progress import progress_bar
from blackjack_env.engine.generator import derive_seed, seed_words
from blackjack_env.engine.jit import Array

CHUNK = 2**20  # rounds: a few hundredths of a second, which is how soon Ctrl-C is heard
MAX_ROUNDS = 10**13


def sum_chunks(
    play: Callable[[Array, int], tuple[Array, ...]], rounds: int, seed: int, workers: int | None, *, progress: bool
) -> list[Array]:
    """Add up what ``play(seed_words, rounds)`` returns for each chunk. It must release the interpreter's lock."""
    import joblib

    threads = joblib.cpu_count() if workers is None else min(whole("workers", workers, 1), joblib.cpu_count())
    starts = range(0, rounds, CHUNK)
    jobs = (
        joblib.delayed(play)(seed_words([derive_seed(seed, number)])[0], min(CHUNK, rounds - start))
        for number, start in enumerate(starts)
    )
    pool = joblib.Parallel(min(threads, len(starts)), backend="threading", return_as="generator", batch_size=1)
    sums: list[Array] = []
    with progress_bar("Simulating", len(starts), show=progress and len(starts) > 16) as update:
        for parts in pool(jobs):
            sums = [np.add(total, part) for total, part in zip(sums, parts, strict=True)] if sums else list(parts)
            update(advance=1)
    return sums


def check_rounds(rounds: object) -> int:
    """People write 1e8."""
    return whole("rounds", int(rounds) if isinstance(rounds, float) and rounds.is_integer() else rounds, 1, MAX_ROUNDS)
