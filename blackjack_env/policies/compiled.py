"""Counting policies that are compiled, and so are scored at the engine's speed."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import seed_shoe
from blackjack_env.engine.jit import inline, kernel, signed
from blackjack_env.engine.observation import situations_of
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE, SITUATIONS, situation
from blackjack_env.engine.records import layout
from blackjack_env.envs.counting import CountingGame, prepare
from blackjack_env.envs.counting_observation import PHASE, SHOE, hands_of
from blackjack_env.game.cards import DECK_SIZE
from blackjack_env.game.terms import BETTING, MOVES
from blackjack_env.scoring.counting_audit import play, start
from blackjack_env.strategy.chart import Chart


class PolicyKernels:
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

        def play_shoes(games: Array, ledgers: Array, parameters: Array, words: Array, results: Array) -> None:
            game = games[0]
            seed_shoe(game.table.shoe, words)
            while game.shoes_left:
                if not game.in_play:
                    prepare(game)
                    game.in_play = True
                    start(game, ledgers)
                if game.table.phase == BETTING:
                    action = MOVES + bet(parameters[0], game.count.unseen)
                else:
                    action = move(parameters[0], game.count.unseen, signed(situation(game.table)))
                play(game, ledgers, action, results)

        self.decide = kernel(decide)
        self.play_shoes = kernel(play_shoes, nogil=True)


class CompiledPolicy:
    """A policy for one game of ``Blackjack-Counting-v0``. Subclasses fill in ``parameters``, a single record."""

    kernels: ClassVar[PolicyKernels]
    parameters: Array
    is_pure = True  # see `evaluate`

    def __init__(self, game: CountingGame) -> None:
        self._game = game

    def at(self, game: Any) -> "CompiledPolicy":
        """The same way of playing, for another game: an environment, or its ``game``."""
        raise NotImplementedError

    def predict(self, observation: Any, **_ignored: Any) -> tuple[Array, None]:
        """The action for an observation of the composition, or for a batch, in the manner of Stable-Baselines3."""
        if self._game.observation != "composition":
            raise ValueError(f"this policy reads observation='composition', not {self._game.observation!r}")
        batch = np.atleast_2d(observation)
        cards = (1 - batch[:, -1:]) * self._game.decks * DECK_SIZE
        unseen = np.rint(np.hstack([cards, batch[:, SHOE:-1] * cards])).astype(np.int32)
        situations = np.ravel_multi_index(situations_of(hands_of(batch).T), PLAYBOOK_SHAPE)
        actions = np.empty(len(batch), np.int64)
        self.kernels.decide(self.parameters, unseen, batch[:, PHASE] == 1, situations, actions)
        return actions.reshape(np.shape(observation)[:-1]), None

    def __call__(self, observation: Any) -> int:
        return int(self.predict(observation)[0])


def is_compiled(policy: object) -> bool:
    return isinstance(policy, Chart | CompiledPolicy)


def counting_game(game: Any, *, by_rank: bool = False) -> CountingGame:
    """The game of an environment, or the game itself. ``by_rank`` is for a policy that counts each rank."""
    game = getattr(getattr(game, "unwrapped", game), "game", game)
    if not isinstance(game, CountingGame):
        raise ValueError("a counting policy plays Blackjack-Counting-v0: name that environment")
    if by_rank and game.observation == "hi-lo":
        raise ValueError("this policy needs more than the Hi-Lo count: observation must be 'composition' or 'cards'")
    return game


@inline
def _flat_bet(parameters: Record, _unseen: Array) -> int:
    return int(parameters.bet)


@inline
def _charted_move(parameters: Record, _unseen: Array, place: int) -> int:
    return int(parameters.playbook[place])


class FlatBettor(CompiledPolicy):
    """Plays by a chart, and always makes the smallest bet above 0."""

    kernels = PolicyKernels(_flat_bet, _charted_move)

    def __init__(self, chart: Chart, game: CountingGame) -> None:
        super().__init__(game)
        self._chart = chart
        self.parameters = np.zeros(1, layout(bet="u1", playbook=("u1", SITUATIONS)))
        self.parameters["bet"] = game.bets.index(min(filter(None, game.bets)))
        self.parameters["playbook"] = chart.playbook.ravel()

    def at(self, game: Any) -> "FlatBettor":
        return FlatBettor(self._chart, counting_game(game))
