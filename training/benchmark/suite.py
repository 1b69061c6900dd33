"""The tasks. Any change to one, or to the protocol, needs a new ``VERSION``."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from blackjack_env.kit.basics import COUNTING, FULL, TEXTBOOK

if TYPE_CHECKING:
    from blackjack_env.kit.games import Game

VERSION = 2
CHECKPOINTS = (1 / 8, 1 / 4, 1 / 2, 1)  # the shares of the budget at which an agent is scored


@dataclass(frozen=True)
class Task:
    name: str
    env_id: str
    settings: dict[str, Any] = field(default_factory=dict)
    budget: int = 2_000_000  # environment steps
    rounds: int = 1_000_000  # of the last score; earlier ones take a tenth
    seeds: tuple[int, ...] = (1001, 1002, 1003, 1004, 1005)
    is_quick: bool = False

    @property
    def game(self) -> Game:
        from blackjack_env.kit.games import game_of

        return game_of(self.env_id, **self.settings)

    @property
    def suite(self) -> str:
        return f"v{VERSION}" + "-quick" * self.is_quick

    @property
    def needs_memory(self) -> bool:
        return self.settings.get("observation") == "cards"

    def quick(self) -> Task:
        """A trial of the set-up, whose figures are not those of the task."""
        return replace(self, budget=self.budget // 20, rounds=self.rounds // 20, seeds=self.seeds[:2], is_quick=True)


TASKS = {
    task.name: task
    for task in [
        Task("textbook", TEXTBOOK, budget=500_000),
        Task("default", FULL),
        Task("three-deck", FULL, {"decks": 3}),
        Task("single-deck-6-5", FULL, {"decks": 1, "dealer": "H17", "blackjack_pays": "6:5"}),
        Task("european", FULL, {"peek": False}),
        Task(
            "every-option",
            FULL,
            {"resplit_aces": True, "hit_split_aces": True, "surrender": "early", "insurance": True},
        ),
        Task("counting", COUNTING, budget=10_000_000),
        Task("two-deck-memory", COUNTING, {"decks": 2, "observation": "cards"}, budget=5_000_000),
        Task("counting-from-memory", COUNTING, {"observation": "cards"}, budget=10_000_000),
    ]
}
QUICK_TASKS = ("default", "counting")
