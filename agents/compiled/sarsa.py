"""SARSA."""

from blackjack_env.agents.compiled.tabular import TabularLearner, trainer
from blackjack_env.kit.basics import Array
from blackjack_env.kit.kernels import inline


@inline
def value_of_move_made(values: Array, _legal: int, action: int, _outcome: float) -> float:
    return float(values[action])


class Sarsa(TabularLearner):
    """A move is worth the move that was made after it."""

    train = trainer(value_of_move_made)
