"""MaskablePPO."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import MlpExtractor

from blackjack_env.agents.deep.learner import DeepLearner, RoundsAsEpisodes
from blackjack_env.agents.options import PPOOptions
from blackjack_env.kit.basics import Array
from blackjack_env.sb3 import Features


class _Policy(MaskableActorCriticPolicy):
    """The critic sees all the seat's bets. The actor sees only the hand in play, and so plays a split hand as it
    has learned to play the same hand unsplit."""

    def _build_mlp_extractor(self) -> None:
        own_hand = Features(self.observation_space, **self.features_extractor_kwargs, own_hand=True)  # type: ignore[arg-type]
        self.pi_features_extractor = own_hand
        super()._build_mlp_extractor()
        actor = MlpExtractor(own_hand.features_dim, self.net_arch, self.activation_fn, self.device)
        self.mlp_extractor.policy_net = actor.policy_net


class PPO(DeepLearner[PPOOptions]):
    model: MaskablePPO

    def _build(self, device: str, seed: int) -> None:
        options, game = self.options, self.casino.game
        tables = self._tables(options.rollout)
        self.steps_at_once = tables * options.rollout
        batch_size = min(options.batch_size, self.steps_at_once)
        while self.steps_at_once % batch_size == 1:  # a last batch of one has no spread to normalise by
            batch_size += 1
        self.model = MaskablePPO(
            _Policy,
            RoundsAsEpisodes(self.casino.make_sb3(tables), 1 / max(game.bets)),
            learning_rate=self._learning_rate,
            n_steps=options.rollout,
            batch_size=batch_size,
            n_epochs=options.epochs,
            gamma=1.0,
            gae_lambda=options.gae_lambda,
            policy_kwargs={
                "net_arch": [options.width] * 2,
                "activation_fn": torch.nn.ReLU,
                "features_extractor_class": Features,
                "features_extractor_kwargs": {"fields": game.fields},
                "share_features_extractor": False,
                "optimizer_kwargs": {"fused": True},
            },
            seed=seed,
            device=device,
        )

    def learn(self, steps: int) -> None:
        self.model.ent_coef = self._scheduled(self.options.entropy, self.options.final_entropy, steps // 2)
        super().learn(steps)

    def predict(
        self, observation: Array, deterministic: bool = True, action_masks: Array | None = None
    ) -> tuple[Array, Any]:
        return self.model.predict(observation, deterministic=deterministic, action_masks=action_masks)
