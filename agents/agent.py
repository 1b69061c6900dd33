"""What an agent is."""

from typing import Any, Protocol

from blackjack_env.agents.casino import Casino
from blackjack_env.agents.options import Options
from blackjack_env.kit.basics import Array, derive_seed

_TRAINING = 0x7EAC4


class Agent(Protocol):
    """All that the benchmark asks of an agent. It may also have a ``wrapper``, which is passed to ``evaluate``."""

    def __init__(self, casino: Casino, seed: int) -> None: ...

    def learn(self, steps: int) -> None:
        """Train for that many more steps, at tables from the casino."""

    def policy(self) -> Any:
        """What has been learned so far, as anything that ``evaluate`` takes."""


class Learner[OptionsT: Options]:
    """An ``Agent`` whose whole state is named arrays, so that it can be saved, and resumed to the same end.

    Every call of ``learn`` starts on fresh shoes, seeded by the run's seed and the steps taken so far.
    """

    def __init__(self, casino: Casino, seed: int, options: OptionsT) -> None:
        self.casino, self.seed, self.options = casino, seed, options

    def learn(self, steps: int) -> None:
        raise NotImplementedError

    def policy(self) -> Any:
        raise NotImplementedError

    def state(self) -> dict[str, Array]:
        raise NotImplementedError

    def restore(self, state: dict[str, Array]) -> None:
        """Take on arrays with the names, shapes and types of ``state()``."""
        for name, array in self.state().items():
            array[...] = state[name]

    def inherit(self, state: dict[str, Array]) -> None:
        """Start from what another run has learned."""
        self.restore(state)

    def upgraded(self, state: dict[str, Array]) -> dict[str, Array]:
        """Arrays that an earlier release saved, as this one keeps them. Any others are returned as they are."""
        return state

    def _next_seed(self) -> int:
        return derive_seed(self.seed, _TRAINING, self.casino.steps)

    def _scheduled(self, first: float, last: float, ahead: int = 0) -> float:
        """A value that moves in a line over the budget."""
        return first + (last - first) * min((self.casino.steps + ahead) / self.casino.budget, 1)
