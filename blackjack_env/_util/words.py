"""Wording that messages share."""

import difflib
from collections.abc import Iterable


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    return "".join(f" (did you mean {near!r}?)" for near in difflib.get_close_matches(name, list(known), 1))
