"""Whether a trial earns a rank. This catches honest mistakes, and is no defence against a cheat."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any
from unittest.mock import patch

from gymnasium.envs.toy_text.blackjack import BlackjackEnv

from blackjack_env.kit.basics import Use, notice, watching
from blackjack_env.training.benchmark.rows import Standing

_RESET = BlackjackEnv.reset


@wraps(_RESET)  # Gymnasium checks its signature
def _noticed_reset(env: BlackjackEnv, *arguments: Any, **options: Any) -> Any:
    notice(Use.TABLES)
    return _RESET(env, *arguments, **options)


class Conduct:
    def __init__(self) -> None:
        self._uses: dict[Use, None] = {}

    @contextmanager
    def learning(self) -> Iterator[None]:
        """Gymnasium's own blackjack is the textbook task's game, so it is watched too."""
        with watching() as uses, patch.object(BlackjackEnv, "reset", _noticed_reset):
            yield
        self._uses |= uses

    @contextmanager
    def scoring(self) -> Iterator[None]:
        """A score uses the solver and tables of its own, but never asks for the unseen cards."""
        with watching() as uses:
            yield
        self._uses |= {use: None for use in uses if use is Use.RECOUNT}

    def verdict(self, *, learns: bool, steps: int, needs_memory: bool) -> tuple[Standing, str]:
        if not learns:
            return "reference", "fixed baseline"
        for use in (use for use in self._uses if use is not Use.RECOUNT):  # the first, which may bring the others
            return "unranked", use.value
        if not steps:
            return "unranked", "took no steps in the casino"
        if needs_memory and Use.RECOUNT in self._uses:
            return "reference", Use.RECOUNT.value
        return "ranked", ""
