"""What every game's score has."""

from dataclasses import dataclass, fields
from typing import Any, Self

from blackjack_env.envs.game import Game
from blackjack_env.game.rules import Rules
from blackjack_env.scoring.ratios import interval


@dataclass(frozen=True, repr=False)
class Score:
    """Amounts are for each round. A kind of score supplies its own words and columns."""

    game: Game
    expected_return: float
    standard_error: float  # taken over shoes
    exact: bool
    rounds: int  # played to estimate the return; 0 if it is exact
    illegal_rate: float  # of decisions

    @property
    def rules(self) -> Rules:
        return self.game.rules

    @property
    def penetration(self) -> float:
        return self.game.penetration

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the expected return."""
        return interval(self.expected_return, self.standard_error)

    def figures(self) -> dict[str, float]:
        """What a learning curve keeps."""
        return {name: getattr(self, name) for name in ("expected_return", "standard_error", "illegal_rate")}

    def columns(self) -> list[tuple[str, str]]:
        """Its headings and cells in a table of scores."""
        raise NotImplementedError

    def lines(self) -> list[str]:
        raise NotImplementedError

    def for_bankroll(self, bankroll: float) -> Self:
        raise ValueError(f"a bankroll is for the risk of ruin, which {self.game.id} does not have")

    def to_dict(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return (
            {"env": self.game.id, "rules": self.rules.to_dict(), "penetration": self.penetration}
            | values
            | {"game": str(self.game)}
        )

    def __repr__(self) -> str:
        illegal = [f"Illegal actions: {self.illegal_rate:.2%} of decisions"] if self.illegal_rate else []
        return "\n".join([str(self.game), *self.lines(), *illegal])
