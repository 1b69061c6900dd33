"""Fitted Q iteration, linear in the composition of the unseen cards: a learner that discovers counting.

For each cell and move, a least-squares fit gives the value as a constant plus a weight for each rank's excess
share of the unseen cards. One more fit gives the edge of the coming round, and the bet is the highest where that is
above 0 and the lowest elsewhere. Insurance is a cell like any other.
"""

from typing import Any

import numpy as np

from blackjack_env.agents.agent import Learner
from blackjack_env.agents.casino import Casino
from blackjack_env.agents.compiled.credit import (
    CELLS,
    INSURANCE_CELL,
    TRAIL,
    best_move,
    cell_of,
    explore,
    target_of,
    turn_back,
)
from blackjack_env.agents.options import LinearOptions
from blackjack_env.kit.basics import BETTING, MAX_HANDS, MOVES, Array, Record, chunks, seed_words
from blackjack_env.kit.games import CompiledCounter, CountingGame, CountingSteps, counting_game
from blackjack_env.kit.kernels import (
    LONGEST_ROUND,
    ONE_DECK,
    inline,
    layout,
    seed_generator,
    seed_shoe,
    signed,
    situation,
    threaded_kernel,
)

FEATURES = 11
EDGE_CELL = 1  # its first move holds the fit of the edge
_LANES = 8  # moves, padded so that one vector instruction weighs a feature for several
_COLUMNS = FEATURES + 1  # the features, then the target
_SHARES = ONE_DECK / ONE_DECK[0]
_UNTRIED = -1e9
_FITS = 40
_FIRST_FIT = 2**17  # steps; later fits double, so that values settle while data is still cheap
_begin, _play = CountingGame.kernels.begin, CountingGame.kernels.play

MODEL = layout(weights=("f4", (CELLS, FEATURES, _LANES)), values=("f4", _LANES), low_bet="u1", high_bet="u1")


@inline
def _describe(unseen: Array, features: Array) -> None:
    each = 1 / max(unseen[0], 1)
    features[0] = 1
    for points in range(1, FEATURES):
        features[points] = unseen[points] * each - _SHARES[points]


@inline
def _appraise(model: Record, cell: int, unseen: Array) -> None:
    """Write each move's value into ``model.values``."""
    weights, each = model.weights[cell], 1 / max(unseen[0], 1)
    for move in range(_LANES):
        model.values[move] = weights[0, move]
    for points in range(1, FEATURES):
        excess = np.float32(unseen[points] * each - _SHARES[points])
        for move in range(_LANES):
            model.values[move] += weights[points, move] * excess


@inline
def _bet(model: Record, unseen: Array) -> int:
    _appraise(model, EDGE_CELL, unseen)
    return int(model.high_bet if model.values[0] > 0 else model.low_bet)


@inline
def _move(model: Record, unseen: Array, place: int) -> int:
    cell, legal = cell_of(place)
    _appraise(model, cell, unseen)
    return best_move(model.values, legal)


@inline
def _add_sample(sums: Array, row: Array, target: float) -> None:
    """Add to the normal equations of one fit."""
    row[FEATURES] = target
    for feature in range(FEATURES):
        factor = row[feature]
        for column in range(_COLUMNS):
            sums[feature, column] += factor * row[column]


@threaded_kernel
def _gather(
    games: Array,
    setup: Array,
    models: Array,
    trails: Array,
    words: Array,
    results: Array,
    rows: Array,
    best: Array,
    sums: Array,
    steps: int,
    epsilon: float,
) -> None:
    """Play by fixed weights. ``rows`` and ``best`` keep each decision's features and highest value, then the bet's."""
    game, model, trail = games[0], models[0], trails[0]
    table, unseen = game.table, game.count.unseen
    seed_shoe(table.shoe, words[0])
    seed_generator(trail.generator, words[1])
    while game.steps < steps:
        if not game.in_play:
            _begin(game, setup)
        _describe(unseen, rows[LONGEST_ROUND])
        trail.length, action = 0, MOVES + int(model.high_bet)
        while True:
            reward = _play(game, setup, action, results)
            if table.phase == BETTING:
                break
            cell, legal = cell_of(signed(situation(table)))
            _describe(unseen, rows[trail.length])
            _appraise(model, cell, unseen)
            greedy = best_move(model.values, legal)
            best[trail.length] = model.values[greedy]
            action = explore(trail, table.seat[game.seat], cell, legal, greedy, epsilon)
        turn_back(trail, results, reward, game.bet)
        insurance = 0.0
        for place in range(trail.length - 1, -1, -1):
            decision = trail.decision[place]
            _add_sample(sums[decision.cell, decision.action], rows[place], target_of(trail, decision))
            if decision.cell == INSURANCE_CELL:
                insurance = best[place]
            else:
                trail.worth[decision.hand] = best[place]
        _add_sample(sums[EDGE_CELL, 0], rows[LONGEST_ROUND], trail.worth[0] + insurance)


class LinearPolicy(CompiledCounter):
    """Greedy play and bets by ``weights[cell, move, feature]``."""

    steps = CountingSteps(_bet, _move)

    def __init__(self, weights: Array, game: CountingGame) -> None:
        super().__init__(game)
        self.weights = weights
        self.parameters = np.zeros(1, MODEL)
        self.parameters["weights"][0, :, :, :MOVES] = weights.swapaxes(1, 2)
        self.parameters["low_bet"], self.parameters["high_bet"] = np.argmin(game.bets), np.argmax(game.bets)

    def at(self, game: Any) -> "LinearPolicy":
        return LinearPolicy(self.weights, counting_game(game, by_rank=True))

    @property
    def card_weights(self) -> list[float]:
        """In percent, with a deck unseen."""
        weights = self.weights[EDGE_CELL, 0, 1:]
        return [100 * float(weights @ _SHARES[1:] - weight) / int(ONE_DECK[0]) for weight in weights]


class Linear(Learner[LinearOptions]):
    def __init__(self, casino: Casino, seed: int, options: LinearOptions) -> None:
        super().__init__(casino, seed, options)
        self.game = counting_game(casino.game, by_rank=True)
        self.sums = np.zeros((CELLS, MOVES, FEATURES, _COLUMNS), np.float32)

    def learn(self, steps: int) -> None:
        casino = self.casino
        stop = casino.steps + steps
        while (before := casino.steps) < stop:
            fresh = self._play(min(stop - before, max(min(before, casino.budget // _FITS), _FIRST_FIT)))
            # Old targets came from worse weights, and fade.
            self.sums[...] = self.sums * (before / casino.steps) ** (self.options.recency - 1) + fresh

    def _play(self, steps: int) -> Array:
        game, model = self.game, LinearPolicy(self._weights(0.0), self.game).parameters

        def play_chunk(seed: int, count: int) -> tuple[Array, Array]:
            games, sums, seeds = game.blank(), np.zeros(self.sums.shape), seed_words([seed, seed | 1 << 64])
            scratch = np.zeros(MAX_HANDS), np.zeros((LONGEST_ROUND + 1, _COLUMNS)), np.zeros(LONGEST_ROUND)
            _gather(
                games, game.setup, model.copy(), np.zeros(1, TRAIL), seeds, *scratch, sums, count, self.options.epsilon
            )
            return games, sums

        total = np.zeros(self.sums.shape)
        for games, sums in chunks(play_chunk, steps, self._next_seed(), self.casino.threads):
            self.casino.charge(games)
            total += sums
        return total

    def _weights(self, untried: float) -> Array:
        tried = self.sums[..., 0, 0] > 0
        sums = self.sums[tried].astype(float)
        ridge = np.diag([0.0, *[self.options.ridge] * (FEATURES - 1)])
        weights = np.zeros((CELLS, MOVES, FEATURES))
        weights[~tried, 0] = untried
        weights[tried] = np.linalg.solve(sums[..., :FEATURES] + ridge, sums[..., FEATURES:])[..., 0]
        return weights

    def policy(self) -> LinearPolicy:
        return LinearPolicy(self._weights(_UNTRIED), self.game)

    def state(self) -> dict[str, Array]:
        return {"sums": self.sums}
