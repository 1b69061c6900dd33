"""Means whose errors are taken over shoes.

Rounds from one shoe are not independent, and a shoe's length depends on its cards. Shoes are independent, so a
mean for each round is a ratio of two sums over shoes, and its error follows by the delta method.
"""

import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.engine.jit import inline

Z95 = 1.959963984540054
_SKEW = 9  # shoes: a few rich ones carry much of a result, so a small sample understates its own spread
FEWEST_SHOES = 30  # with fewer, an interval would cover far less often than it says


class Estimate(NamedTuple):
    value: float
    standard_error: float


def interval(value: float, standard_error: float) -> tuple[float, float]:
    return value - Z95 * standard_error, value + Z95 * standard_error


def moments_for(totals: int) -> Array:
    """Where ``add_shoe`` sums the products of that many totals. Row and column 0 belong to the constant 1."""
    return np.zeros((totals + 1, totals + 1))


@inline
def add_shoe(moments: Array, totals: tuple[float, ...] | Array) -> None:
    """``totals`` starts with 1.0. Only the upper triangle is filled."""
    for row in range(len(totals)):
        for column in range(row, len(totals)):
            moments[row, column] += totals[row] * totals[column]


def ratio(moments: Array, top: int, bottom: int, less: tuple[int, int] | None = None) -> Estimate:
    """One total over another, ``less`` a second such ratio. With too few shoes the error is infinite."""
    sums, products = moments[0], moments + np.triu(moments, 1).T
    value, slope = 0.0, np.zeros(len(sums))
    for sign, (above, below) in [(1, (top, bottom)), *([(-1, less)] if less else [])]:
        if sums[below]:
            value += sign * sums[above] / sums[below]
            slope[above] += sign / sums[below]
            slope[below] -= sign * sums[above] / sums[below] ** 2
    shoes = sums[0]
    if shoes < FEWEST_SHOES:
        return Estimate(float(value), math.inf)
    return Estimate(float(value), math.sqrt(max(slope @ products @ slope, 0.0)) * (1 + _SKEW / shoes))


def mean_and_margin(sample: Sequence[float]) -> tuple[float, float]:
    """The mean, and half of Student's 95% interval."""
    if len(sample) < 2:
        return sample[0], math.inf
    return statistics.fmean(sample), students_t(len(sample) - 1) * statistics.stdev(sample) / len(sample) ** 0.5


def students_t(freedom: float) -> float:
    """The standard errors that a 95% interval reaches to either side."""
    import mpmath

    def tails(t: Any) -> Any:
        return mpmath.betainc(freedom / 2, 0.5, 0, freedom / (freedom + t * t), regularized=True) - 0.05

    return float(mpmath.findroot(tails, (1.9, 13), solver="illinois"))
