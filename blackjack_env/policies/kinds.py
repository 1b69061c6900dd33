"""The policies that charts, functions and objects with ``predict`` become."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.envs.game import Game
from blackjack_env.policies.compiled import by_playbooks
from blackjack_env.policies.policy import Env, Policy, Wrapper
from blackjack_env.strategy.chart import Chart


class ChartPolicy(Policy):
    """Where there are bets, it makes the smallest above 0."""

    is_pure = True

    def __init__(self, chart: Chart, game: Game, wrapper: Wrapper | None) -> None:
        super().__init__(game, wrapper)
        self._chart, self._bet = chart, game.flat_bet
        if wrapper is None:
            self.chart, self.playbook = chart, chart.playbook
            self.compiled = by_playbooks(chart.playbook.ravel(), self._bet)

    def act(self, observations: Any, masks: Array, starts: Array) -> Array:
        moves = self._chart.predict(self.game.hands_of(observations))[0]
        return np.where(self.game.awaits_bet(observations), self._bet, moves)


class FunctionPolicy(Policy):
    plays_alone = True

    def __init__(self, function: Callable[..., Any], game: Game, wrapper: Wrapper | None) -> None:
        super().__init__(game, wrapper)
        self._function = function

    def act_at(self, envs: Sequence[Env], observations: Sequence[Any], starts: Sequence[bool]) -> Any:
        return (self._function(observations[0]),)


class PredictPolicy(Policy):
    """Stable-Baselines3's ``predict``, given whichever of its arguments it takes."""

    def __init__(self, model: Any, game: Game, wrapper: Wrapper | None, *, deterministic: bool, is_pure: bool) -> None:
        super().__init__(game, wrapper)
        self._predict, self._deterministic = model.predict, deterministic
        parameters = inspect.signature(model.predict).parameters
        self._takes = set(parameters)
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            self._takes |= {"state", "episode_start", "deterministic", "action_masks"}
        self.is_pure = deterministic and is_pure
        self._state: Any = None

    def start(self, seed: int) -> None:
        self._state = None

    def act(self, observations: Any, masks: Array, starts: Array) -> Array:
        offered = {
            "state": self._state,
            "episode_start": starts,
            "deterministic": self._deterministic,
            "action_masks": masks,
        }
        try:
            answer = self._predict(observations, **{name: offered[name] for name in offered if name in self._takes})
        except TypeError as error:  # it takes any keyword, and passes them to a model that takes no masks
            if "action_masks" not in self._takes or "unexpected keyword argument 'action_masks'" not in str(error):
                raise
            self._takes.remove("action_masks")
            return self.act(observations, masks, starts)
        if not isinstance(answer, tuple) or len(answer) != 2 or np.size(answer[0]) != len(masks):
            raise ValueError(
                "predict() is given a batch of observations, and must return (an action for each, state); "
                "pass a policy that takes one observation at a time as a function"
            )
        actions, self._state = answer
        self.is_pure = self.is_pure and self._state is None
        return np.reshape(actions, -1)
