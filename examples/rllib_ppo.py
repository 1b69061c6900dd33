"""RLlib's PPO, with the masks in the observation, in one process. It needs ``pip install ".[rllib]"``.

``ray[rllib]`` 2.61 pins ``gymnasium==1.2.2`` but works with our 1.4, so the extra names Ray's other needs itself.
"""

import os
from unittest import mock

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on Linux too, this keeps Ray to the loopback address

import gymnasium
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune import register_env
from torch import nn

from blackjack_env import evaluate
from blackjack_env.wrappers import MaskInObservation

STEPS, BATCH = 60_000, 2000


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        inputs = self.observation_space["obs"].shape[0]
        self.actor = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, self.action_space.n))
        self.critic = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 1))

    def _forward(self, batch, **kwargs):
        seen = batch[Columns.OBS]
        return {Columns.ACTION_DIST_INPUTS: self.actor(seen["obs"]).masked_fill(seen["mask"] == 0, -1e9)}

    def compute_values(self, batch, embeddings=None):
        return self.critic(batch[Columns.OBS]["obs"]).squeeze(-1)


def make_table(_config):
    return MaskInObservation(gymnasium.make("Blackjack-Full-v0", encoding="one-hot", on_illegal="raise"))


register_env("blackjack", make_table)
config = (
    PPOConfig()
    .environment("blackjack")
    .env_runners(num_env_runners=0, num_envs_per_env_runner=50)
    .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
    .training(train_batch_size_per_learner=BATCH, minibatch_size=500, num_epochs=3, lr=[[0, 5e-3], [STEPS, 5e-4]])
    .training(gamma=1.0, lambda_=0.8, entropy_coeff=0.02, use_kl_loss=False)
    .debugging(seed=0)
)
# RLlib puts its config and weights where remote runners would find them, and only that needs a Ray node. A node asks
# the clouds' metadata servers where it is, even with usage stats off. To scale out, call ray.init() and drop the patch.
with mock.patch("ray.put", lambda value: value):
    ppo = config.build_algo()
    for _ in range(STEPS // BATCH):
        ppo.train()
    actor = ppo.get_module().actor
    ppo.stop()

print(evaluate(actor, encoding="one-hot"))  # evaluate masks a module's logits itself
