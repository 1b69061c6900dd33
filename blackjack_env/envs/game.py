"""What sets one environment apart from another, whichever interface it is used through."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from blackjack_env._util.checks import one_of, share
from blackjack_env._util.types import Array, Record
from blackjack_env.engine.records import from_bytes
from blackjack_env.engine.round import set_table
from blackjack_env.engine.unseen import stack
from blackjack_env.envs.kernels import NEEDS_RESET, OUT_OF_SPACE, Kernels
from blackjack_env.game.cards import DECK_SIZE, Cards
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import MOVES, Action, IllegalAction, actions_in
from blackjack_env.render.view import TableView

_CARDS_A_HAND = 2.7


class Game:
    """A game's settings and kernels. It holds no state of play: that is in the records that it makes."""

    record: ClassVar[np.dtype[np.void]]
    kernels: ClassVar[Kernels]
    actions = MOVES
    seats = 1
    bets: tuple[int, ...] = (1,)
    fields: tuple[str, ...]  # of an observation

    def __init__(self, rules: Rules, penetration: float, on_illegal: str) -> None:
        self.rules = rules
        self.penetration = share("penetration", penetration)
        self.strict = one_of("on_illegal", on_illegal, ("stand", "raise")) == "raise"
        self.setup: Array = np.zeros(0, np.uint8)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that make this game again."""
        return {"rules": self.rules, "penetration": self.penetration, "on_illegal": "raise" if self.strict else "stand"}

    @property
    def rounds_in_a_shoe(self) -> int:
        """Roughly."""
        return 1 + int(self.penetration * (self.rules.decks or 0) * DECK_SIZE / (_CARDS_A_HAND * (self.seats + 1)))

    def observation_space(self) -> spaces.Space[Any]:
        raise NotImplementedError

    def view(self, game: Record) -> TableView:
        raise NotImplementedError

    def blank(self) -> Array:
        """One record, not yet seeded."""
        games = np.zeros(1, self.record)
        set_table(games["table"], self.rules, self.penetration, self.seats)
        return games

    def stacked(self, games: Array, cards: Cards) -> Array:
        """A copy of one record, ready for an episode that starts with ``cards``."""
        games = from_bytes(games.tobytes(), self.record)
        self.kernels.ready(games)
        stack(games[0]["table"]["shoe"], cards)
        return games

    def error(self, objection: int, game: Record, action: object) -> Exception:
        """What to raise for a step that a kernel would not take."""
        if objection == NEEDS_RESET:
            return ResetNeeded("No episode is in play: call reset() before step().")
        if objection == OUT_OF_SPACE:
            names = ", ".join(f"{number} {name}" for number, name in enumerate(self.action_names))
            return ValueError(f"{action!r} is not an action; the actions are {names}")
        return self.refusal(game, int(action))  # type: ignore[call-overload]

    def refusal(self, game: Record, action: int) -> IllegalAction:
        return self.view(game).refusal(Action(action), actions_in(int(game["table"]["legal"])))

    @property
    def action_names(self) -> Sequence[str]:
        return [str(action) for action in Action]
