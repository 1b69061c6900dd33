"""Play from memory."""

import copy
from typing import Any, Self

import numpy as np

from blackjack_env.agents.compiled.batched import play_greedily
from blackjack_env.agents.compiled.fitted import RANKS, model_of
from blackjack_env.agents.deep.memory import Memory
from blackjack_env.agents.deep.threads import one_thread
from blackjack_env.kit.basics import Array
from blackjack_env.kit.games import OF_SHOE, SHOWN_SCALE, CountingGame, FitsGame, Home, counting_game


def game_of_cards(game: Any) -> CountingGame:
    """The game of an environment, or the game itself, if it shows each card once."""
    counting = counting_game(game)
    if counting.observation != "cards":
        raise ValueError(
            f"recurrent remembers cards as they are shown: observation must be 'cards', not {counting.observation!r}"
        )
    return counting


def cards_in(observations: Array) -> tuple[Array, Array]:
    """At each table, how many of each rank have just been shown, and whether they came from a new shoe."""
    return observations[:, OF_SHOE : OF_SHOE + RANKS] * SHOWN_SCALE, observations[:, OF_SHOE + RANKS] > 0


class RecurrentPolicy(FitsGame):
    """Greedy play and bets by ``weights[cell, move, feature]``, on the read-out of a copy of ``memory``."""

    def __init__(self, memory: Memory, weights: Array, game: CountingGame) -> None:
        self.memory, self.weights, self.game = copy.deepcopy(memory), weights, game
        self._model = model_of(weights, game)

    @property
    def home(self) -> Home:
        return Home.of(self.game)

    def at(self, game: Any) -> Self:
        return type(self)(self.memory, self.weights, game_of_cards(game))

    def predict(
        self,
        observations: Array,
        state: Array | None = None,
        episode_start: Array | None = None,
        action_masks: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, Array]:
        """The action for an observation, or for a batch, and the ``state`` to pass in with the next.

        It is always deterministic, and needs no masks: the observation says which moves are legal.
        """
        batch = np.ascontiguousarray(np.atleast_2d(observations), np.float32)
        shown, forget = cards_in(self._checked(batch))
        if episode_start is not None and self.game.episode == "shoe":  # or else the shoe outlasts the episode
            forget |= np.asarray(episode_start, bool)
        with one_thread():
            excess, state = self.memory.step(shown, forget, state)
        actions = np.empty(len(batch), np.int64)
        play_greedily(self._model, batch, excess, actions)
        return actions.reshape(np.shape(observations)[:-1]), state

    def _checked(self, batch: Array) -> Array:
        """Compiled code looks up the hand's fields unchecked. A composition has the same shape, but not whole cards."""
        low, high = self.game.bounds()
        if batch.shape[1:] != low.shape or not ((low <= batch) & (batch <= high)).all() or _has_fractions(batch):
            raise ValueError("this policy reads the fields of Blackjack-Counting-v0 with observation='cards'")
        return batch


def _has_fractions(batch: Array) -> bool:
    shown = cards_in(batch)[0]
    return bool((shown != np.rint(shown)).any())
