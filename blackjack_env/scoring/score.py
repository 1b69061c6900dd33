"""What every game's score has."""

import html
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from blackjack_env._util.checks import one_of
from blackjack_env._util.extras import needs_extra
from blackjack_env.envs.game import Game
from blackjack_env.game.rules import Rules
from blackjack_env.scoring.ratios import interval


@dataclass(frozen=True, repr=False)
class Score:
    """Amounts are for each round. A kind of score supplies its own words and columns."""

    game: Game
    expected_return: float
    standard_error: float  # taken over shoes
    regret: float
    regret_standard_error: float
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
        return {
            name: getattr(self, name)
            for name in ("expected_return", "standard_error", "regret", "regret_standard_error", "illegal_rate")
        }

    def columns(self) -> list[tuple[str, str]]:
        """Its headings and cells in a table of scores."""
        raise NotImplementedError

    def lines(self) -> list[str]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return (
            {"env": self.game.id, "rules": self.rules.to_dict(), "penetration": self.penetration}
            | values
            | {"game": str(self.game)}
        )

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        figures = {name: value for name, value in self.to_dict().items() if isinstance(value, str | Real)}
        return {"summary": [figures]}

    def to_frame(self, table: str = "summary") -> Any:
        """A pandas ``DataFrame``: one row of figures, or another of its ``tables``, such as ``"mistakes"``."""
        with needs_extra("notebook"):
            import pandas

        tables = self.tables()
        return pandas.DataFrame(tables[one_of("table", table, tables)])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    def __repr__(self) -> str:
        illegal = [f"Illegal actions: {self.illegal_rate:.2%} of decisions"] if self.illegal_rate else []
        return "\n".join([str(self.game), *self.lines(), *illegal])
