"""Fitted Q iteration on the composition of the unseen cards: a learner that discovers counting."""

from typing import Any

import numpy as np

from blackjack_env.agents.casino import Casino
from blackjack_env.agents.compiled.fitted import (
    EDGE_CELL,
    FEATURES,
    FULL_SHARES,
    NOTES,
    RANKS,
    FittedLearner,
    complete,
    greedy_bet,
    greedy_move,
    learn_round,
    model_of,
    try_move,
)
from blackjack_env.agents.options import LinearOptions
from blackjack_env.kit.basics import BETTING, MAX_HANDS, MOVES, Array, Record, chunks, seed_words
from blackjack_env.kit.games import CompiledCounter, CountingGame, CountingSteps, counting_game
from blackjack_env.kit.kernels import ONE_DECK, inline, seed_generator, seed_shoe, signed, situation, threaded_kernel

_begin, _play = CountingGame.kernels.begin, CountingGame.kernels.play


@inline
def _describe(unseen: Array, features: Array) -> None:
    each = 1 / max(unseen[0], 1)
    for rank in range(RANKS):
        features[1 + rank] = unseen[1 + rank] * each - FULL_SHARES[rank]
    complete(features)


@inline
def _bet(model: Record, unseen: Array) -> int:
    _describe(unseen, model.features)
    return greedy_bet(model, model.features)


@inline
def _move(model: Record, unseen: Array, place: int) -> int:
    _describe(unseen, model.features)
    return greedy_move(model, model.features, place)


@threaded_kernel
def _gather(
    games: Array,
    setup: Array,
    models: Array,
    notebooks: Array,
    words: Array,
    results: Array,
    sums: Array,
    steps: int,
    epsilon: float,
) -> None:
    game, model, notes = games[0], models[0], notebooks[0]
    table, unseen = game.table, game.count.unseen
    seed_shoe(table.shoe, words[0])
    seed_generator(notes.trail.generator, words[1])
    while game.steps < steps:
        if not game.in_play:
            _begin(game, setup)
        _describe(unseen, notes.at_bet)
        action = MOVES + int(model.high_bet)
        while True:
            reward = _play(game, setup, action, results)
            if table.phase == BETTING:
                break
            _describe(unseen, notes.at_move[notes.trail.length])
            notes.current = table.seat[game.seat].current
            action = try_move(model, notes, signed(situation(table)), epsilon)
        learn_round(notes, results, reward, game.bet, sums)


class LinearPolicy(CompiledCounter):
    """Greedy play and bets by ``weights[cell, move, feature]``."""

    steps = CountingSteps(_bet, _move)

    def __init__(self, weights: Array, game: CountingGame) -> None:
        super().__init__(game)
        self.weights, self.parameters = weights, model_of(weights, game)

    def at(self, game: Any) -> LinearPolicy:
        return LinearPolicy(self.weights, counting_game(game, by_rank=True))

    @property
    def card_weights(self) -> list[float]:
        """In percent, with a deck unseen."""
        weights = self.weights[EDGE_CELL, 0, 1 : 1 + RANKS]
        return [100 * float(weights @ FULL_SHARES - weight) / int(ONE_DECK[0]) for weight in weights]


class Linear(FittedLearner[LinearOptions]):
    def __init__(self, casino: Casino, seed: int, options: LinearOptions) -> None:
        super().__init__(casino, seed, options)
        self.game = counting_game(casino.game, by_rank=True)

    def _play(self, steps: int) -> Array:
        game, model = self.game, model_of(self._weights(untried=0), self.game)

        def play_chunk(seed: int, count: int) -> tuple[Array, Array]:
            games, sums, seeds = game.blank(), np.zeros(self.sums.shape), seed_words([seed, seed | 1 << 64])
            notes, results = np.zeros(1, NOTES), np.zeros(MAX_HANDS)
            _gather(games, game.setup, model.copy(), notes, seeds, results, sums, count, self.options.epsilon)
            return games, sums

        total = np.zeros(self.sums.shape)
        for games, sums in chunks(play_chunk, steps, self._next_seed(), self.casino.threads):
            self.casino.charge(games)
            total += sums
        return total

    def policy(self) -> LinearPolicy:
        return LinearPolicy(self._weights(), self.game)

    def upgraded(self, state: dict[str, Array]) -> dict[str, Array]:
        """Release 0.1 had no last feature, the spread. With sums of 0 it weighs nothing, so the policy is the same."""
        if (sums := state.get("sums")) is None or sums.shape[2:] != (FEATURES - 1, FEATURES):
            return state
        return state | {"sums": np.insert(np.insert(sums, FEATURES - 1, 0, axis=2), FEATURES - 1, 0, axis=3)}
