"""Tianshou's DQN, with the masks in the observation. It needs ``pip install ".[tianshou]"``."""

import gymnasium
import numpy as np
import torch
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactoryLinear
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from blackjack_env import evaluate
from blackjack_env.wrappers import MaskInObservation

STEPS, TABLES, STEPS_PER_UPDATE = 128_000, 64, 128


def make_table():
    """Tianshou looks for the wrapper's own keys, "obs" and "mask"."""
    return MaskInObservation(gymnasium.make("Blackjack-Full-v0", encoding="one-hot", on_illegal="raise"))


np.random.seed(0)
torch.manual_seed(0)
table, tables = make_table(), DummyVectorEnv([make_table] * TABLES)
network = Net(state_shape=table.observation_space["obs"].shape, action_shape=table.action_space.n, hidden_sizes=[64])
# The schedule advances at each gradient step, despite its argument's name.
schedule = LRSchedulerFactoryLinear(max_epochs=1, epoch_num_steps=STEPS, collection_step_num_env_steps=STEPS_PER_UPDATE)
dqn = DQN(
    policy=DiscreteQLearningPolicy(model=network, action_space=table.action_space, eps_training=0.4),
    optim=AdamOptimizerFactory(lr=2e-3).with_lr_scheduler_factory(schedule),
    gamma=1.0,
    target_update_freq=50,
)
tables.seed(0)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(dqn, tables, VectorReplayBuffer(STEPS, TABLES), exploration_noise=True),
        max_epochs=1,
        epoch_num_steps=STEPS,
        collection_step_num_env_steps=10 * STEPS_PER_UPDATE,  # the trainer scans its whole buffer after each
        batch_size=512,
        update_step_num_gradient_steps_per_sample=1 / STEPS_PER_UPDATE,
        show_progress=False,
    )
)

print(evaluate(network.model, encoding="one-hot"))  # evaluate masks a module's action values itself
