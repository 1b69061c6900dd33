"""Regret in a user's own training log."""

from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from blackjack_env._util.checks import whole
from blackjack_env._util.signatures import signature_of
from blackjack_env.policies.door import as_policy, game_for
from blackjack_env.policies.policy import Wrapper
from blackjack_env.scoring.evaluation import check_enough, evaluate


class RegretCallback(BaseCallback):
    """Scores the model as it trains, and at the end, under the rules of its training environment.

    The figures go to the model's logger under ``blackjack/``, and so to TensorBoard.

    Args:
        eval_freq: Steps between scores, added up over all the environments.
        wrapper: As for ``evaluate``, if it is not that of the training environment.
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
        self._due = self.model.num_timesteps + self.eval_freq
        # Whatever cannot be scored fails now, and not after training.
        options, own = self._options, signature_of(evaluate).parameters
        game = game_for(self.model, options.get("env_id"), {name: options[name] for name in options if name not in own})
        as_policy(self.model, game, options["wrapper"])
        if self._options["rounds"] is not None:
            check_enough(self._options["rounds"], game)

    def _on_step(self) -> bool:
        if self.num_timesteps >= self._due:
            self._due = self.num_timesteps + self.eval_freq
            self._score()
        return True

    def _on_training_end(self) -> None:
        self._score()

    def _score(self) -> None:
        score = evaluate(self.model, **self._options)
        self.history.append((self.num_timesteps, score))
        for name, value in score.figures().items():
            self.logger.record(f"blackjack/{name}", value)
        self.logger.dump(self.num_timesteps)
        if self.verbose:
            print(f"After {self.num_timesteps:,} steps:\n{score}")
