"""Each table's random numbers: Chris Doty-Humphrey's SFC64, seeded as ``numpy.random.SFC64(seed)`` is."""

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.jit import inline, routine, signed

_WORD = 2**32 - 1
_FRACTION = 2**53 - 1


@inline
def next_bits(generator: Record) -> np.uint64:
    a, b, c = generator.a, generator.b, generator.c
    bits: np.uint64 = a + b + generator.counter
    generator.counter += np.uint64(1)
    generator.a = b ^ (b >> np.uint64(11))
    generator.b = c + (c << np.uint64(3))
    generator.c = ((c << np.uint64(24)) | (c >> np.uint64(40))) + bits
    return bits


@inline
def fair_fraction(generator: Record, outcomes: int) -> int:
    """A 53-bit fraction that ``pick`` turns into several choices, with ``outcomes`` combinations in all.

    The rare fractions that would favour some combination are drawn again, so there is no bias
    (Brackett-Rozinsky and Lemire, "Batched ranged random integer generation").
    """
    while True:
        fraction = signed(next_bits(generator) >> np.uint64(11))
        rest = fraction * outcomes & _FRACTION
        if rest >= outcomes or rest >= (_FRACTION + 1) % outcomes:
            return fraction


@inline
def pick(fraction: int, bound: int) -> tuple[int, int]:
    """A choice under ``bound``, which is at most 1,024, and what is left of the fraction."""
    product = fraction * bound
    return product >> 53, product & _FRACTION


@inline
def below(generator: Record, bound: int) -> int:
    return pick(fair_fraction(generator, bound), bound)[0]


@inline
def uniform(generator: Record) -> float:
    return float(next_bits(generator) >> np.uint64(11)) * 2.0**-53


@inline
def _hash(word: int, salt: int, step: int) -> tuple[int, int]:
    next_salt = salt * step & _WORD
    word = (word ^ salt) * next_salt & _WORD
    return word ^ word >> 16, next_salt


@routine
def seed_generator(generator: Record, pool: Array) -> None:
    """Seed from one row of ``seed_words``, which is used up.

    This is the published SeedSequence algorithm. NumPy's own takes ten seconds over a million tables.
    """
    salt = 0x43B0D7E5
    for place in range(4):
        pool[place], salt = _hash(signed(pool[place]), salt, 0x931E8875)
    for source in range(4):
        for place in range(4):
            if place != source:
                word, salt = _hash(signed(pool[source]), salt, 0x931E8875)
                word = (0xCA01F9DD * signed(pool[place]) - 0x4973F715 * word) & _WORD
                pool[place] = word ^ word >> 16
    salt = 0x8B51F9DD
    for place in range(0, 6, 2):
        low, salt = _hash(signed(pool[place % 4]), salt, 0x58F38DED)
        high, salt = _hash(signed(pool[(place + 1) % 4]), salt, 0x58F38DED)
        generator.a, generator.b, generator.c = generator.b, generator.c, np.uint64(high << 32 | low)
    generator.counter = 1
    for _ in range(12):
        next_bits(generator)
