"""Q-learning."""

from blackjack_env.agents.compiled.credit import best_move
from blackjack_env.agents.compiled.tabular import TabularLearner, trainer
from blackjack_env.kit.basics import Array
from blackjack_env.kit.kernels import inline


@inline
def best_value(values: Array, legal: int, _action: int, _outcome: float) -> float:
    return float(values[best_move(values, legal)])


class QLearning(TabularLearner):
    """A move is worth the best move after it, whichever was made. Exploring so costs the values nothing."""

    train = trainer(best_value)
