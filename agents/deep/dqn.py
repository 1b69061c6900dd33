"""Deep Q-learning."""

from typing import Any

import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from blackjack_env import Observation
from blackjack_env.agents.deep.learner import DeepLearner, RoundsAsEpisodes
from blackjack_env.agents.options import DQNOptions
from blackjack_env.kit.basics import INSURANCE_OFFER, Array
from blackjack_env.sb3 import Features

_CAN_HIT, _CAN_SURRENDER, _PHASE = map(Observation._fields.index, ("can_hit", "can_surrender", "phase"))
_NEVER = -1e9


def _legal(observations: torch.Tensor) -> torch.Tensor:
    phase = observations[:, _PHASE, None]
    return torch.cat([phase >= 0, observations[:, _CAN_HIT : _CAN_SURRENDER + 1] > 0, phase == INSURANCE_OFFER], 1)


class _Network(QNetwork):
    """An action's worth to the hand in play, plus the worth of the seat's other bets, which no action changes."""

    def __init__(self, fields: tuple[str, ...], scale: float, **arguments: Any) -> None:
        own_hand = Features(arguments["observation_space"], fields, own_hand=True)
        super().__init__(**arguments, features_extractor=own_hand, features_dim=own_hand.features_dim)
        self._scale = scale  # that of the rewards, so that the layers themselves work in bets
        whole_seat = Features(arguments["observation_space"], fields)
        self.other_bets = torch.nn.Sequential(whole_seat, *create_mlp(whole_seat.features_dim, 1, self.net_arch[:1]))

    def forward(self, obs: Any) -> torch.Tensor:
        # Masked here, an illegal action is neither chosen nor the maximum in a target.
        return torch.where(_legal(obs), self._scale * (super().forward(obs) + self.other_bets(obs.float())), _NEVER)


class _Policy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        arguments: dict[str, Any] = self.features_extractor_kwargs | self.net_args
        return _Network(**arguments).to(self.device)


class _LegalDQN(stable_baselines3.DQN):
    def _sample_action(self, learning_starts: int, action_noise: Any = None, n_envs: int = 1) -> tuple[Array, Array]:
        """Each table explores by itself, and among its legal moves. The library's all explore together."""
        with torch.no_grad():
            values = self.q_net(torch.as_tensor(self._last_obs, device=self.device)).cpu()
        explores = torch.rand(n_envs, 1) < self.exploration_final_eps
        actions = torch.where(explores & (values > _NEVER), torch.rand(values.shape), values).argmax(1).numpy()
        return actions, actions


class DQN(DeepLearner[DQNOptions]):
    model: _LegalDQN

    def _build(self, device: str, seed: int) -> None:
        options = self.options
        self.steps_at_once = tables = self._tables(1)
        self.model = _LegalDQN(
            _Policy,
            RoundsAsEpisodes(self.casino.make_sb3(tables), options.reward_scale),
            learning_rate=self._learning_rate,
            buffer_size=options.replay_size,
            learning_starts=0,
            batch_size=options.batch_size,
            gamma=1.0,
            train_freq=1,
            gradient_steps=1,
            replay_buffer_kwargs={"handle_timeout_termination": False},
            target_update_interval=max(options.target_interval, tables),
            exploration_initial_eps=options.epsilon,
            exploration_final_eps=options.epsilon,
            policy_kwargs={
                "net_arch": [options.width] * 2,
                "features_extractor_kwargs": {"fields": self.casino.game.fields, "scale": options.reward_scale},
                "optimizer_kwargs": {"fused": True},
            },
            seed=seed,
            device=device,
        )

    def learn(self, steps: int) -> None:
        # Checkpoints leave out the replay buffer. Emptying it here makes a resumed run the same as an unbroken one.
        self.model.replay_buffer.reset()  # type: ignore[union-attr]
        self.model._n_calls = 0
        super().learn(steps)

    def predict(self, observation: Array, deterministic: bool = True) -> tuple[Array, Any]:
        return self.model.predict(np.asarray(observation), deterministic=deterministic)
