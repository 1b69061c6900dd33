"""Players: fixed baselines, counting systems and learners."""

from typing import TYPE_CHECKING

from blackjack_env.kit.basics import lazily

__all__ = ["CountingSystem"]

if TYPE_CHECKING:
    from blackjack_env.agents.counter import CountingSystem
else:
    __getattr__ = lazily(__name__, {"CountingSystem": "counter"})
