"""Fitted Q iteration by least squares, for any learner that can say what share of the unseen cards each rank has.

For each cell and move, a fit gives the value as a constant, a weight for each rank's excess share, and a weight for
how far the shares are from a full shoe's. One more fit gives the edge of the coming round, and the bet is the highest
where that is above 0 and the lowest elsewhere. Insurance is a cell like any other.
"""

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
from blackjack_env.agents.options import FittedOptions
from blackjack_env.kit.basics import MOVES, Array, Record
from blackjack_env.kit.games import CountingGame
from blackjack_env.kit.kernels import LONGEST_ROUND, ONE_DECK, inline, layout, uniform

RANKS = 10
FULL_SHARES = ONE_DECK[1:] / ONE_DECK[0]
FEATURES = RANKS + 2  # a constant, the excess shares, and their spread
EDGE_CELL = 1  # its first move holds the fit of the edge
_SPREAD = FEATURES - 1
_SPREAD_WEIGHTS = 0.25 / FULL_SHARES  # a chi-square, scaled so that one ridge suits every feature
_LANES = 8  # moves, padded so that one vector instruction weighs a feature for several
_COLUMNS = FEATURES + 1  # the features, then the target
_CLOSE = 0.15  # units: a move worth this much less than the best may yet be better
_UNTRIED = -1e9
_FITS = 40
_FIRST_FIT = 2**17  # steps; later fits double, so that values settle while data is still cheap

MODEL = layout(
    weights=("f4", (CELLS, FEATURES, _LANES)),
    values=("f4", _LANES),
    features=("f4", _COLUMNS),
    low_bet="u1",
    high_bet="u1",
)
# What is kept of a round until it is paid.
NOTES = layout(
    current="u4",  # the hand in play
    at_bet=("f4", _COLUMNS),
    trail=TRAIL,
    best=("f4", LONGEST_ROUND),  # each decision's highest value
    at_move=("f4", (LONGEST_ROUND, _COLUMNS)),
)


def model_of(weights: Array, game: CountingGame) -> Array:
    """One ``MODEL``, from ``weights[cell, move, feature]``."""
    model = np.zeros(1, MODEL)
    model["weights"][0, :, :, :MOVES] = weights.swapaxes(1, 2)
    model["low_bet"], model["high_bet"] = np.argmin(game.bets), np.argmax(game.bets)
    return model


@inline
def complete(features: Array) -> None:
    """Fill in the features on either side of the excess shares.

    The edge is convex in the shares. Without their spread, a fit raises the bet off the top of the shoe.
    """
    spread = 0.0
    for rank in range(RANKS):
        spread += features[1 + rank] * features[1 + rank] * _SPREAD_WEIGHTS[rank]
    features[0], features[_SPREAD] = 1, spread


@inline
def _appraise(model: Record, cell: int, features: Array) -> None:
    """Write each move's value into ``model.values``."""
    weights = model.weights[cell]
    for move in range(_LANES):
        model.values[move] = weights[0, move]
    for feature in range(1, FEATURES):
        amount = features[feature]
        for move in range(_LANES):
            model.values[move] += weights[feature, move] * amount


@inline
def edge_of(model: Record, features: Array) -> float:
    _appraise(model, EDGE_CELL, features)
    return float(model.values[0])


@inline
def greedy_bet(model: Record, features: Array) -> int:
    """A place in the game's bets."""
    return int(model.high_bet if edge_of(model, features) > 0 else model.low_bet)


@inline
def greedy_move(model: Record, features: Array, situation: int) -> int:
    cell, legal = cell_of(situation)
    _appraise(model, cell, features)
    return best_move(model.values, legal)


@inline
def try_move(model: Record, notes: Record, situation: int, epsilon: float) -> int:
    """Choose and note a move, once ``notes.at_move`` has its features.

    Only close calls need many samples, so there the second best move is made as often as the best.
    """
    trail, (cell, legal) = notes.trail, cell_of(situation)
    _appraise(model, cell, notes.at_move[trail.length])
    greedy = best_move(model.values, legal)
    notes.best[trail.length] = best = model.values[greedy]
    model.values[greedy] = -np.inf
    second = best_move(model.values, legal)
    is_close = model.values[second] > best - _CLOSE
    return explore(
        trail, notes, cell, legal, second if is_close & (uniform(trail.generator) < 0.5) else greedy, epsilon
    )


@inline
def _add_sample(sums: Array, row: Array, target: float) -> None:
    """Add to the upper triangle of one fit's normal equations."""
    row[FEATURES] = target
    for feature in range(FEATURES):
        factor = np.float64(row[feature])
        for column in range(feature, _COLUMNS):
            sums[feature, column] += factor * row[column]


@inline
def learn_round(notes: Record, results: Array, reward: float, bet: float, sums: Array) -> None:
    """Add a round that has been paid to the fits, and clear its notes."""
    trail, insurance = notes.trail, 0.0
    turn_back(trail, results, reward, bet)
    for place in range(trail.length - 1, -1, -1):
        decision = trail.decision[place]
        _add_sample(sums[decision.cell, decision.action], notes.at_move[place], target_of(trail, decision))
        if decision.cell == INSURANCE_CELL:
            insurance = notes.best[place]
        else:
            trail.worth[decision.hand] = notes.best[place]
    _add_sample(sums[EDGE_CELL, 0], notes.at_bet, trail.worth[0] + insurance)
    trail.length = 0


class FittedLearner[FittedOptionsT: FittedOptions](Learner[FittedOptionsT]):
    """Subclasses supply ``_play``. ``sums[cell, move]`` holds the normal equations of one fit."""

    def __init__(self, casino: Casino, seed: int, options: FittedOptionsT) -> None:
        super().__init__(casino, seed, options)
        self.sums = np.zeros((CELLS, MOVES, FEATURES, _COLUMNS), np.float32)

    def learn(self, steps: int) -> None:
        casino = self.casino
        stop = casino.steps + steps
        while (before := casino.steps) < stop:
            fresh = self._play(min(stop - before, max(min(before, casino.budget // _FITS), _FIRST_FIT)))
            # Old targets came from worse weights, and fade.
            self.sums[...] = self.sums * (before / casino.steps) ** (self.options.recency - 1) + fresh

    def _play(self, steps: int) -> Array:
        """Play about that many steps by fixed weights, and return their sums."""
        raise NotImplementedError

    def _weights(self, untried: float = _UNTRIED) -> Array:
        tried = self.sums[..., 0, 0] > 0
        sums = self.sums[tried].astype(float)
        products = np.triu(sums[..., :FEATURES]) + np.triu(sums[..., :FEATURES], 1).swapaxes(1, 2)
        ridge = np.diag([0.0, *[self.options.ridge] * (FEATURES - 1)])
        weights = np.zeros((CELLS, MOVES, FEATURES))
        weights[~tried, 0] = untried
        weights[tried] = np.linalg.solve(products + ridge, sums[..., FEATURES:])[..., 0]
        return weights

    def state(self) -> dict[str, Array]:
        return {"sums": self.sums}
