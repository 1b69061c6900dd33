"""Episodes' last steps, as Gymnasium's same-step reset gives them: an object for each table's observation.

Making those objects would cost as much as the game does, so the common ones are made once, read-only, and shared.
"""

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.engine.jit import kernel
from blackjack_env.envs.batch import Step
from blackjack_env.envs.game import ENDINGS, Game
from blackjack_env.game.rules import MAX_HANDS

_RUNNING, _RARE = ENDINGS, ENDINGS + 1  # in place of an ending's number


class Endings:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._weights = np.trim_zeros(np.array(game.ending_weights, np.int32), "b")
        self._made = np.full(_RARE + 1, None)
        self._is_missing = np.arange(_RARE + 1) != _RUNNING

    def take(self, step: Step) -> tuple[Array, Array, Array]:
        """The last observations; and the illegal actions and hands' results of those steps, which ``step`` loses."""
        numbers = np.empty(len(step.ended), np.int64)
        illegal, results = np.zeros(len(numbers), bool), np.zeros(step.hand_results.shape)
        any_missing = _sort_out(tuple(step), self._weights, self._is_missing, numbers, illegal, results)
        last = self._made.take(numbers)
        if any_missing:
            rows = np.flatnonzero(self._is_missing.take(numbers))
            fresh = self._game.each_of(step.last_observations.take(rows, 0))
            last[rows] = self._made[numbers[rows]] = np.fromiter(fresh, object, len(rows))
            self._is_missing[numbers[rows]], self._is_missing[_RARE] = False, True
        return last, illegal, results


@kernel
def _sort_out(
    step: tuple[Array, ...], weights: Array, is_missing: Array, numbers: Array, last_illegal: Array, last_results: Array
) -> bool:
    _, _, results, _, ended, truncated, illegal, last_observations, _ = step
    any_missing = False
    for row in range(len(numbers)):
        number = 0
        for field in range(len(weights)):
            number += weights[field] * int(last_observations[row, field])
        over = ended[row] | truncated[row]
        is_common = ended[row] & (len(weights) > 0) & (number < ENDINGS)
        numbers[row] = number if is_common else _RUNNING + over
        any_missing |= is_missing[numbers[row]]
        last_illegal[row], illegal[row] = illegal[row] & over, illegal[row] & (not over)
        for hand in range(MAX_HANDS):
            last_results[row, hand] = results[row, hand] if over else 0.0
            results[row, hand] = 0.0 if over else results[row, hand]
    return any_missing
