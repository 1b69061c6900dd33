"""Checks on users' arguments, worded the same everywhere."""

from collections.abc import Collection
from numbers import Integral, Real

import numpy as np


def whole(name: str, value: object, low: int, high: int | None = None) -> int:
    """``value`` as an int, if it is a whole number within the bounds."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    bounds = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}")


def share(name: str, value: object) -> float:
    """``value`` as a float, if it lies from 0 to 1."""
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 1:
        return float(value)
    raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}")


def switch(name: str, value: object) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise ValueError(f"{name} must be True or False, not {value!r}")


def one_of(name: str, value: object, allowed: Collection[str]) -> str:
    """The allowed word that ``value`` spells, in any letter case."""
    for word in allowed:
        if isinstance(value, str) and value.strip().lower() == word.lower():
            return word
    raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def check_rounds(rounds: object) -> int:
    """People write 1e8."""
    return whole("rounds", int(rounds) if isinstance(rounds, float) and rounds.is_integer() else rounds, 1, 10**13)
