"""Policies that are compiled, and so are played at the engine's speed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.jit import inline, kernel, signed
from blackjack_env.engine.observation import situation_of, situations_of
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE, SITUATIONS, situation
from blackjack_env.engine.records import layout
from blackjack_env.envs.counting import CountingGame
from blackjack_env.envs.counting_observation import OF_SHOE
from blackjack_env.envs.game import Game
from blackjack_env.envs.lookup import flat_settings
from blackjack_env.game.cards import DECK_SIZE
from blackjack_env.game.terms import BETTING, DEALER, MOVES

ASK = 255  # in place of an action: compiled code does not know it
# In the first two contexts, a situation fixes a flat bettor's whole observation.
PLAIN, INSURED, SPLIT_HAND = range(3)
_PLAYBOOKS = layout(bet="u1", moves=("u1", (3, SITUATIONS)))


class Compiled(NamedTuple):
    """``choose(parameters[0], game)`` is a compiled step that returns an action, or ``ASK``."""

    choose: Callable[[Record, Record], int]
    parameters: Array


@inline
def context_of(table: Record) -> int:
    seat = table.seat[table.turn]
    return SPLIT_HAND if seat.split else int(seat.insured)


@inline
def _look_up(playbooks: Record, game: Record) -> int:
    table = game.table
    if table.phase >= DEALER:  # a bet, or the forced step
        return int(playbooks.bet)
    return int(playbooks.moves[context_of(table), situation(table)])


def by_playbooks(moves: Array | int = ASK, bet: int = ASK) -> Compiled:
    """``moves`` is a flattened playbook, or one for each context. ``bet`` is the action where there is no move."""
    parameters = np.zeros(1, _PLAYBOOKS)
    parameters["moves"], parameters["bet"] = moves, bet
    return Compiled(_look_up, parameters)


class Home(NamedTuple):
    """The game that a policy was made for: all of its settings, or those that matter to it."""

    env_id: str
    settings: dict[str, Any]

    @classmethod
    def of(cls, game: Game) -> Self:
        return cls(game.id, flat_settings(game))


class FitsGame(ABC):
    """A way of playing that must be fitted to a game. Scoring calls ``at`` only on those that derive from this."""

    @property
    def home(self) -> Home | None:
        return None

    @abstractmethod
    def at(self, game: Any) -> Any:
        """The policy for a game: an environment, or its ``game``."""


class CountingSteps:
    """From a policy's two steps, which see its parameters and the counts of the unseen cards, and nothing else.

    ``bet`` returns a place in the game's bets. ``move`` is also given the situation, and returns a legal move.
    """

    def __init__(self, bet: Callable[[Record, Array], int], move: Callable[[Record, Array, int], int]) -> None:
        def decide(parameters: Array, unseen: Array, betting: Array, situations: Array, actions: Array) -> None:
            for row in range(len(actions)):
                if betting[row]:
                    actions[row] = MOVES + bet(parameters[0], unseen[row])
                else:
                    actions[row] = move(parameters[0], unseen[row], situations[row])

        def choose(parameters: Record, game: Record) -> int:
            if game.table.phase == BETTING:
                return MOVES + bet(parameters, game.count.unseen)
            return move(parameters, game.count.unseen, signed(situation(game.table)))

        self.decide, self.choose = kernel(decide), inline(choose)


class CompiledCounter(FitsGame):
    """A policy for one game of ``Blackjack-Counting-v0``. Subclasses fill in ``parameters``, a single record."""

    steps: ClassVar[CountingSteps]
    parameters: Array
    counter: Array | None = None  # a `COUNTER`, if it plays by one
    is_pure = True  # see `evaluate`

    def __init__(self, game: CountingGame) -> None:
        self.game = game

    @property
    def home(self) -> Home:
        return Home.of(self.game)

    @property
    def card_weights(self) -> list[float] | None:
        """If they were learned: for each rank from the ace, how seeing one moves its estimate of the edge."""
        return None

    def predict(self, observation: Any, **_ignored: Any) -> tuple[Array, None]:
        """The action for an observation of the composition, or for a batch, in the manner of Stable-Baselines3."""
        game = self.game
        if game.observation != "composition":
            raise ValueError(f"this policy reads observation='composition', not {game.observation!r}")
        batch = np.atleast_2d(observation)
        hands, shares, depth, betting = game.hands_of(batch), batch[:, OF_SHOE:-1], batch[:, -1], game.awaits_bet(batch)
        adds_up = (abs(shares.sum(axis=1) - ((depth < 1) | betting)) < 1e-4) & (shares >= 0).all(axis=1)
        if not (adds_up & (depth <= 1) & ((depth != 0) | betting)).all():
            raise ValueError(
                "this policy reads observation='composition', whose shares of the unseen cards add up to 1"
            )
        cards = (1 - batch[:, -1:]) * game.decks * DECK_SIZE
        unseen = np.rint(np.hstack([cards, shares * cards])).astype(np.int32)
        places = situation_of(hands[0]) if len(hands) == 1 else situations_of(hands)
        situations = np.ravel_multi_index(places, PLAYBOOK_SHAPE).reshape(-1)
        actions = np.empty(len(batch), np.int64)
        self.steps.decide(self.parameters, unseen, betting, situations, actions)
        return actions.reshape(np.shape(observation)[:-1]), None

    def __call__(self, observation: Any) -> int:
        return int(self.predict(observation)[0])


def counting_game(game: Any, *, by_rank: bool = False) -> CountingGame:
    """The game of an environment, or the game itself. ``by_rank`` is for a policy that counts each rank."""
    game = game if isinstance(game, Game) else getattr(game.unwrapped, "game", None)
    if not isinstance(game, CountingGame):
        raise ValueError("a counting policy plays Blackjack-Counting-v0: name that environment")
    if by_rank and game.observation == "hi-lo":
        raise ValueError("this policy needs more than the Hi-Lo count: observation must be 'composition' or 'cards'")
    return game
