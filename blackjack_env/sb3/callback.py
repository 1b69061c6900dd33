"""Regret in a user's own training log."""

import functools
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from blackjack_env._util.checks import whole
from blackjack_env.policies.policy import Wrapper
from blackjack_env.scoring.evaluation import evaluate


class RegretCallback(BaseCallback):
    """Scores the model as it trains, and at the end, under the rules of its training environment.

    The figures go to the model's logger under ``blackjack/``, and so to TensorBoard. ``Blackjack-Counting-v0``
    has no regret, and logs its expected return.

    Args:
        eval_freq: Steps between scores, added up over all the environments.
        wrapper: What the environment was wrapped in, as for ``evaluate``.
        rounds: The rounds of each score.
        verbose: 1 prints each score.
        options: Other arguments of ``evaluate``.

    Attributes:
        history: Each score, beside the steps taken by then.
    """

    def __init__(
        self,
        eval_freq: int = 500_000,
        wrapper: Wrapper | None = None,
        *,
        rounds: int | None = 500_000,
        verbose: int = 0,
        **options: Any,
    ) -> None:
        super().__init__(verbose)
        self.eval_freq = whole("eval_freq", eval_freq, 1)
        self.history: list[tuple[int, Any]] = []
        self._options = {"wrapper": wrapper, "rounds": rounds, "progress": False, **options}

    def _on_training_start(self) -> None:
        if not self.training_env.has_attr("game"):
            raise ValueError("RegretCallback needs a model that trains on one of blackjack_env's environments")
        game = self.training_env.get_attr("game", 0)[0]
        self._arguments = {"env_id": game.id, **game.settings, **self._options}
        self._due = self.model.num_timesteps + self.eval_freq
        trial: dict[str, Any] = self._arguments | {"rounds": 1}  # a forgotten wrapper fails now, not after training
        evaluate(self._policy(), **trial)

    def _on_step(self) -> bool:
        if self.num_timesteps >= self._due:
            self._due = self.num_timesteps + self.eval_freq
            self._score()
        return True

    def _on_training_end(self) -> None:
        self._score()

    def _policy(self) -> Any:
        normalizer = self.model.get_vec_normalize_env()
        return _Normalized(self.model, normalizer) if normalizer and normalizer.norm_obs else self.model

    def _score(self) -> None:
        score = evaluate(self._policy(), **self._arguments)
        self.history.append((self.num_timesteps, score))
        for name, value in score.figures().items():
            self.logger.record(f"blackjack/{name}", value)
        self.logger.dump(self.num_timesteps)
        if self.verbose:
            print(f"After {self.num_timesteps:,} steps:\n{score}")


class _Normalized:
    """A model behind the ``VecNormalize`` that it trains with."""

    def __init__(self, model: Any, normalizer: Any) -> None:
        def predict(observation: Any, **arguments: Any) -> Any:
            return model.predict(normalizer.normalize_obs(observation), **arguments)

        self.predict = functools.wraps(model.predict)(predict)  # so that it is offered the same arguments
