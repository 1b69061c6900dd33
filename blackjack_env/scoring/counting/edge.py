"""The edge that perfect play has over the coming round, from the cards then unseen."""

from functools import lru_cache
from typing import Any

import numpy as np

from blackjack_env._util.chunks import in_threads
from blackjack_env._util.types import Array
from blackjack_env.engine.counts import ONE_DECK
from blackjack_env.envs.game import Game
from blackjack_env.solver.solver import POINTS_OF_RANKS, Solver, points_needed, solver_of

_SOLVES, _RIDGE = 56, 1e-2  # more solves fit no better: what is left is not quadratic
_AT_ONCE = 2**12  # shoes, whose terms then stay in the processor's cache


def solvable(game: Game, shoes: Array, hands: Any) -> tuple[Array, Array]:
    """The shoes as the solver is given them, and whether each could run out inside a round of up to ``hands``.

    One that could not even last one hand is refilled from the discards as it is dealt, so a full shoe stands for it.
    """
    held = shoes @ POINTS_OF_RANKS
    is_spent = held < points_needed(game.rules, shoes, 1)
    return np.where(is_spent[:, None], solver_of(game.rules).shoe, shoes), held < points_needed(
        game.rules, shoes, hands
    )


def exact_edges(game: Game, shoes: Array, workers: int | None) -> Array:
    return np.array(list(in_threads(lambda shoe: Solver(game.rules, shoe).expected_return, shoes.tolist(), workers)))


def spread_of(game: Game, shoes: Array) -> Array:
    """How far each shoe's shares are from a full one's, squared. The fit's error grows with it."""
    spread: Array = (_excess(shoes) ** 2).sum(axis=1) + 1 / sum(solver_of(game.rules).shoe)
    return spread


def fitted_edges(game: Game, shoes: Array, workers: int | None) -> Array:
    """A solve is too slow for every round. A quadratic in the ranks' shares, with a term for depth, comes close."""
    weights = _fit(game.changed(observation="composition", bets=(1,), seat=0, seats=1), workers)
    return np.concatenate([_terms(part) @ weights for part in np.array_split(shoes, 1 + len(shoes) // _AT_ONCE)])


@lru_cache(maxsize=16)
def _fit(game: Game, workers: int | None) -> Array:
    chance, full = np.random.default_rng(0), np.array(solver_of(game.rules).shoe)
    depths = np.sqrt(np.linspace(0, 1, _SOLVES)) * max(game.penetration * full.sum() - 1, 0)  # deep shoes differ most
    shoes, _ = solvable(
        game, np.array([chance.multivariate_hypergeometric(full, full.sum() - int(depth)) for depth in depths]), 1
    )
    shoes = np.unique(shoes, axis=0)
    weights = 1 / np.sqrt(spread_of(game, shoes))
    terms, edges = _terms(shoes) * weights[:, None], exact_edges(game, shoes, workers) * weights
    penalties = np.where(np.arange(terms.shape[1]) < 13, 1e-9, _RIDGE)  # only on the products of shares
    return np.linalg.solve(terms.T @ terms + np.diag(penalties), terms.T @ edges)


def _excess(shoes: Array) -> Array:
    shares = ONE_DECK[1:] / ONE_DECK[0]
    excess: Array = (shoes / shoes.sum(axis=1, keepdims=True) - shares) / np.sqrt(shares)
    return excess


def _terms(shoes: Array) -> Array:
    excess, (one, other) = _excess(shoes), np.triu_indices(10)
    depth = 1 / shoes.sum(axis=1, keepdims=True)
    squares = (excess**2).sum(axis=1, keepdims=True)
    return np.hstack([np.ones_like(depth), depth, squares, excess, excess[:, one] * excess[:, other]])
