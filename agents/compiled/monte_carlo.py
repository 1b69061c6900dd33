"""Monte Carlo control."""

from blackjack_env.agents.compiled.tabular import TabularLearner, trainer
from blackjack_env.kit.basics import Array
from blackjack_env.kit.kernels import inline


@inline
def result_of_hand(_values: Array, _legal: int, _action: int, outcome: float) -> float:
    return outcome


class MonteCarlo(TabularLearner):
    """A move is worth what its hand went on to win."""

    train = trainer(result_of_hand)
