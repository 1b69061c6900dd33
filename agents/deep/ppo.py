"""MaskablePPO."""

from typing import Any, cast

import torch
from sb3_contrib import MaskablePPO

from blackjack_env.agents.deep.learner import DeepLearner, RoundsAsEpisodes
from blackjack_env.agents.deep.soap import Soap
from blackjack_env.agents.deep.threads import one_thread
from blackjack_env.agents.options import PPOOptions
from blackjack_env.kit.basics import Array
from blackjack_env.sb3 import BlackjackPolicy, SlicedBuffer


class PPO(DeepLearner[PPOOptions]):
    model: MaskablePPO

    def _build(self, device: str, seed: int) -> None:
        options, game = self.options, self.casino.game
        tables = self._tables(options.rollout)
        self.steps_at_once = tables * options.rollout
        batch_size = min(self._per_gradient(options.batch_size), self.steps_at_once)
        while self.steps_at_once % batch_size == 1:  # a last batch of one has no spread to normalise by
            batch_size += 1
        self.model = MaskablePPO(
            BlackjackPolicy,
            RoundsAsEpisodes(self.casino.make_sb3(tables, lean=True), 1 / max(game.bets)),
            learning_rate=self._learning_rate,
            n_steps=options.rollout,
            batch_size=batch_size,
            n_epochs=options.epochs,
            gamma=1.0,
            gae_lambda=options.gae_lambda,
            rollout_buffer_class=SlicedBuffer,
            policy_kwargs={"net_arch": [options.width] * 2, "optimizer_class": Soap},
            seed=seed,
            device=device,
        )

    def learn(self, steps: int) -> None:
        self.model.ent_coef = self._scheduled(self.options.entropy, self.options.final_entropy, steps // 2)
        super().learn(steps)

    def as_module(self) -> torch.nn.Module:
        return cast(BlackjackPolicy, self.model.policy).as_module()

    @one_thread()
    def predict(
        self, observation: Array, deterministic: bool = True, action_masks: Array | None = None
    ) -> tuple[Array, Any]:
        return self.model.predict(observation, deterministic=deterministic, action_masks=action_masks)
