"""How the benchmark learns what an agent has used. No step function gives notice."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum


class Use(Enum):
    TABLES = "played at tables from outside the casino"
    SOLVER = "used the solver"
    EVALUATE = "used evaluate"
    TABULAR = "used Tabular"
    RECOUNT = "handed a recount"


_watching: list[dict[Use, None]] = []


def notice(use: Use) -> None:
    for uses in _watching:
        uses[use] = None


@contextmanager
def watching() -> Iterator[dict[Use, None]]:
    """What any thread uses meanwhile, in the order of first use."""
    _watching.append({})
    try:
        yield _watching[-1]
    finally:
        _watching.pop()
