"""What sets one environment apart from another, whichever interface it is used through."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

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
from blackjack_env.game.terms import MOVES, STAND, Action, IllegalAction, actions_in
from blackjack_env.render.view import TableView

_CARDS_A_HAND = 2.7


class Metric(NamedTuple):
    """The figure of a score that policies are ranked by."""

    name: str
    label: str  # of a hundred times the figure
    sign: int  # 1 if lower is better


class Game:
    """A game's settings and kernels. It holds no state of play: that is in the records that it makes.

    A subclass is another game: it inherits neither ``id`` nor ``scorer``.
    """

    id: ClassVar[str]
    scorer: ClassVar[str]  # "module:function"; scoring is built on the games, so it is named and not imported
    metric: ClassVar[Metric]
    usual_rounds: ClassVar[tuple[int, int]]  # of a score for ranking: of most policies, and of compiled ones
    record: ClassVar[np.dtype[np.void]]
    kernels: ClassVar[Kernels]
    dtype: ClassVar[np.dtype[Any]]  # of an observation
    fields: tuple[str, ...]
    actions = MOVES
    seats = 1
    bets: tuple[int, ...] = (1,)

    def __init_subclass__(cls) -> None:
        for name in {"id", "scorer"} - set(vars(cls)):
            setattr(cls, name, "")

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

    @property
    def flat_bet(self) -> int:
        """The action of a player who does not count, wherever there is no move to make."""
        return STAND

    def changed(self, **changes: Any) -> Self:
        return type(self)(**self.settings | changes)

    def bounds(self) -> tuple[Array, Array]:
        """The lowest and highest value of each field."""
        raise NotImplementedError

    def observation_space(self) -> spaces.Space[Any]:
        low, high = self.bounds()
        return spaces.Box(low, high) if self.dtype.kind == "f" else spaces.MultiDiscrete(high + 1, self.dtype.type)

    def hands_of(self, observations: Array) -> Array:
        """The fields of ``Observation``, from one observation or a batch."""
        return observations

    def awaits_bet(self, observations: Array) -> Array:
        return np.zeros(len(observations), bool)

    def view(self, game: Record) -> TableView:
        return TableView.of(game["table"], self.rules, ["Player"], [1])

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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (type(self), self.settings) == (type(other), other.settings)

    def __hash__(self) -> int:
        return hash((type(self), self.rules))

    def __repr__(self) -> str:
        dealt = f"{self.penetration:.0%} dealt" if self.penetration else "shuffled every round"
        return f"{self.id or type(self).__name__}: {self.rules}, {dealt}"
