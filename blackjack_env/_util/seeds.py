"""Seeds, as users give them and as the engine takes them."""

from collections.abc import Sequence

import numpy as np

from blackjack_env._util.checks import whole
from blackjack_env._util.types import Array

MAX_SEED = 2**128 - 1  # the size of a SeedSequence's pool


def check_seed(seed: object) -> int:
    """The seed as an int, or a fresh one for ``None``."""
    if seed is None:
        return int(np.random.SeedSequence().generate_state(1, np.uint64)[0])
    return whole("seed", seed, 0, MAX_SEED)


def derive_seed(seed: int, *purpose: int) -> int:
    """A seed far from ``seed`` and from that of any other purpose, with room to count up from it."""
    return int(np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1, np.uint64)[0]) >> 2


def seed_words(seeds: Sequence[int]) -> Array:
    """Each seed as a row of four 32-bit words, lowest first."""
    data = bytearray().join(seed.to_bytes(16, "little") for seed in seeds)
    return np.frombuffer(data, "<u4").reshape(-1, 4)


def table_seeds(seed: int, tables: int) -> list[int]:
    """One seed spread over many tables. The first gets the seed itself, and no two nearby seeds share a table."""
    return [seed ^ row << 64 for row in range(tables)]
