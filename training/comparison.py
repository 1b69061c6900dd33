"""Scores side by side, in the words that the terminal and the report share."""

from dataclasses import dataclass, field
from typing import Any

from blackjack_env.training.runs import Point


@dataclass
class Scored:
    name: str
    score: Any  # from `evaluate`
    is_baseline: bool = False
    curve: list[Point] = field(default_factory=list)
    trained_on: str | None = None  # the id that the curve is of
    tags: list[float] | None = None  # a counting learner's weight for each rank


def ranked(results: list[Scored]) -> list[Scored]:
    return sorted(results, key=lambda result: -result.score.expected_return)


def tabulate(results: list[Scored]) -> tuple[list[str], list[list[str]]]:
    """A header and rows, best first."""
    header = ["Policy", *(heading for heading, _ in results[0].score.columns())]
    return header, [[result.name, *(cell for _, cell in result.score.columns())] for result in ranked(results)]
