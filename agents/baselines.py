"""Players that do not learn."""

from typing import Any

import numpy as np

from blackjack_env import Chart
from blackjack_env.kit.basics import SOFT, TOTAL, Array
from blackjack_env.kit.games import CODES, ROWS, Game, solution_of, state_of_row


class RandomPlayer:
    """Any legal action, each as likely as the next."""

    def __init__(self, seed: int = 0) -> None:
        self._generator = np.random.default_rng(seed)

    def predict(self, _observation: Any, action_masks: Array) -> tuple[Array, None]:
        return np.argmax(np.where(action_masks, self._generator.random(np.shape(action_masks)), -1), axis=-1), None


def random_play(_game: Game) -> RandomPlayer:
    return RandomPlayer()


def mimic_dealer(game: Game) -> Chart:
    """Draws as the dealer must, and never doubles or splits."""
    return _standing_on(game.rules.dealer_rule.hard, game.rules.dealer_rule.soft)


def never_bust(_game: Game) -> Chart:
    """Takes no card that could bust the hand, and stands on soft 18."""
    return _standing_on(12, 18)


def basic_strategy(game: Game) -> Chart:
    return solution_of(game.rules).basic_strategy


def _standing_on(hard: int, soft: int) -> Chart:
    stands = [(state & TOTAL) >= (soft if state & SOFT else hard) for state in map(state_of_row, ROWS)]
    return Chart(np.array([[CODES.index("S" if stand else "H")] * 11 for stand in stands]))
