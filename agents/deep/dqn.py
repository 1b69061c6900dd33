"""Deep Q-learning."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.type_aliases import ReplayBufferSamples, RolloutReturn
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from blackjack_env import Observation
from blackjack_env.agents.deep.learner import DeepLearner, RoundsAsEpisodes
from blackjack_env.agents.deep.soap import Soap
from blackjack_env.agents.deep.threads import one_thread
from blackjack_env.agents.options import DQNOptions
from blackjack_env.kit.basics import INSURANCE_OFFER, MOVES, Array
from blackjack_env.sb3 import Features, as_module, distinct, linear_of, of_rows

_CAN_HIT, _CAN_SURRENDER, _PHASE = map(Observation._fields.index, ("can_hit", "can_surrender", "phase"))
_NEVER = -1e9
_NEWEST = 0.8  # of a batch, at most


def _legal(observations: torch.Tensor) -> torch.Tensor:
    phase = observations[:, _PHASE, None]
    return torch.cat([phase >= 0, observations[:, _CAN_HIT : _CAN_SURRENDER + 1] > 0, phase == INSURANCE_OFFER], 1)


class _Network(QNetwork):
    """An action's worth to the hand in play, plus the worth of the seat's other bets, which no action changes."""

    def __init__(self, scale: float, **arguments: Any) -> None:
        own_hand = Features(arguments["observation_space"], own_hand=True)
        super().__init__(**arguments, features_extractor=own_hand, features_dim=own_hand.features_dim)
        self._scale = scale  # that of the rewards, so that the layers themselves work in bets
        whole_seat = Features(arguments["observation_space"])
        self.other_bets = torch.nn.Sequential(whole_seat, *create_mlp(whole_seat.features_dim, 1, self.net_arch[:1]))

    def forward(self, obs: Any) -> torch.Tensor:
        firsts, places = distinct(obs)
        seen = of_rows(obs, firsts)
        values = self._scale * (self.q_net(self.features_extractor(seen)) + self.other_bets(seen))
        # Masked here, an illegal action is neither chosen nor the maximum in a target.
        return of_rows(torch.where(_legal(seen), values, _NEVER), places)

    def as_module(self) -> torch.nn.Sequential:
        """Its two parts side by side, with values in bets. The shallower one's hidden units are passed on."""
        whole_seat, *other_bets = self.other_bets
        own: Any = as_module(cast(Features, self.features_extractor), self.q_net)
        other: Any = as_module(cast(Features, whole_seat), other_bets)
        passed_on = linear_of(torch.eye(other[2].out_features), torch.zeros(other[2].out_features))

        def beside(one: Any, two: Any, join: Callable[..., torch.Tensor] = torch.block_diag) -> torch.nn.Linear:
            return linear_of(join(one.weight, two.weight), torch.cat([one.bias, two.bias]))

        last = linear_of(torch.hstack([own[6].weight, other[4].weight.expand(MOVES, -1)]), own[6].bias + other[4].bias)
        inputs = beside(own[0], other[0], lambda *weights: torch.vstack(weights))
        return torch.nn.Sequential(
            inputs, own[1], beside(own[2], other[2]), own[3], beside(own[4], passed_on), own[5], last
        ).eval()


class _Policy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        arguments: dict[str, Any] = self.features_extractor_kwargs | self.net_args
        return _Network(**arguments).to(self.device)


class _Replay(ReplayBuffer):
    def _get_samples(self, batch_inds: Array, env: Any = None) -> ReplayBufferSamples:
        """Each table's newest step, and as many more at random as fill the batch (Zhang and Sutton, 2017).

        Drawn at random alone, a third of the steps would never be learned from, which doubles the variance.
        """
        rows = batch_inds * self.n_envs + np.random.randint(self.n_envs, size=len(batch_inds))
        newest = min(self.n_envs, int(_NEWEST * len(rows)))
        rows[:newest] = (self.pos - 1) % self.buffer_size * self.n_envs + np.arange(newest)
        parts = self.observations, self.actions, self.next_observations, self.dones, self.rewards
        flat = (part.reshape(self.buffer_size * self.n_envs, -1) for part in parts)
        return ReplayBufferSamples(*(self.to_torch(part.take(rows, 0), copy=False) for part in flat))


class _LegalDQN(stable_baselines3.DQN):
    temperature = 0.0  # in the network's units

    def _sample_action(self, learning_starts: int, action_noise: Any = None, n_envs: int = 1) -> tuple[Array, Array]:
        """Each table explores by itself, and among its legal moves. The library's all explore together.

        The softmax spends most trials on close decisions, where they can change the choice.
        """
        with torch.no_grad():
            values = self.q_net(torch.as_tensor(self._last_obs, device=self.device)).cpu()
        gumbel = torch.rand(values.shape).clamp_(min=1e-10).log_().neg_().log_().neg_()
        actions = values.add(gumbel, alpha=self.temperature).numpy().argmax(1)
        explorers = np.flatnonzero(np.random.random(n_envs) < self.exploration_final_eps)
        actions[explorers] = np.where(values.numpy()[explorers] > _NEVER, gumbel.numpy()[explorers], _NEVER).argmax(1)
        return actions, actions

    def collect_rollouts(self, env: Any, *_arguments: Any, replay_buffer: Any, **_options: Any) -> RolloutReturn:  # type: ignore[override]
        """One step, without the library's three loops over the tables."""
        before, (actions, _) = self._last_obs, self._sample_action(0, None, env.num_envs)
        self._last_obs, rewards, ended, infos = env.step(actions)
        replay_buffer.add(before, self._last_obs, actions, rewards, ended, infos)
        self.num_timesteps += env.num_envs
        self._on_step()
        return RolloutReturn(env.num_envs, int(ended.sum()), continue_training=True)


class DQN(DeepLearner[DQNOptions]):
    model: _LegalDQN

    def _build(self, device: str, seed: int) -> None:
        options = self.options
        self.steps_at_once = tables = self._per_gradient(self._tables(1))
        self.model = _LegalDQN(
            _Policy,
            RoundsAsEpisodes(self.casino.make_sb3(tables, lean=True), options.reward_scale),
            learning_rate=self._learning_rate,
            buffer_size=options.replay_size,
            learning_starts=0,
            batch_size=options.batch_size,
            gamma=1.0,
            train_freq=1,
            gradient_steps=1,
            replay_buffer_class=_Replay,
            replay_buffer_kwargs={"handle_timeout_termination": False},
            target_update_interval=max(options.target_interval, tables),
            exploration_initial_eps=options.epsilon,
            exploration_final_eps=options.epsilon,
            policy_kwargs={
                "net_arch": [options.width] * 2,
                "features_extractor_kwargs": {"scale": options.reward_scale},
                "optimizer_class": Soap,
            },
            seed=seed,
            device=device,
        )
        self.model.temperature = options.temperature * options.reward_scale

    def learn(self, steps: int) -> None:
        # Checkpoints leave out the replay buffer. Emptying it here makes a resumed run the same as an unbroken one.
        self.model.replay_buffer.reset()  # type: ignore[union-attr]
        self.model._n_calls = 0
        super().learn(steps)

    def as_module(self) -> torch.nn.Module:
        return cast(_Network, self.model.q_net).as_module()

    @one_thread()
    def predict(self, observation: Array, deterministic: bool = True) -> tuple[Array, Any]:
        return self.model.predict(np.asarray(observation), deterministic=deterministic)
