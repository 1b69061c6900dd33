"""PPO with action masks, in plain torch and one file: ``python examples/torch_ppo.py [steps]``."""

import sys

import gymnasium
import torch
from torch import nn
from torch.distributions import Categorical

from blackjack_env import evaluate

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 3_000_000
TABLES, HORIZON, EPOCHS, MINIBATCH = 1024, 16, 2, 2048
RATE, LAMBDA, CLIP, ENTROPY = 5e-3, 0.8, 0.2, 0.02  # nothing is discounted: a round is short


def network(outputs):
    inputs = envs.single_observation_space.shape[0]
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, outputs))


def policy(observations, masks):
    return Categorical(logits=actor(observations).masked_fill(~masks, -torch.inf))


@torch.no_grad()
def play(observation, info):
    """Step every table ``HORIZON`` times. Return the moves, with their advantages and returns, and where play stops."""
    moves, outcomes = [], []
    for _ in range(HORIZON):
        seen, mask = torch.tensor(observation), torch.tensor(info["action_mask"]).bool()
        choice = policy(seen, mask)
        action = choice.sample()
        observation, reward, ended, _, info = envs.step(action.numpy())
        moves.append((seen, mask, action, choice.log_prob(action)))
        outcomes.append((critic(seen)[:, 0], torch.tensor(reward).float(), torch.tensor(~ended)))
    rows, advantage, later = [], 0, critic(torch.tensor(observation))[:, 0]
    for move, (value, reward, goes_on) in zip(reversed(moves), reversed(outcomes), strict=True):
        advantage = reward + goes_on * (later + LAMBDA * advantage) - value
        rows.append((*move, advantage, advantage + value))
        later = value
    return [torch.cat(column) for column in zip(*rows, strict=True)], observation, info


def loss(observations, masks, actions, old_log_probs, advantages, returns):
    choice = policy(observations, masks)
    ratio = (choice.log_prob(actions) - old_log_probs).exp()
    gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
    error = (critic(observations)[:, 0] - returns) ** 2
    return (error / 2 - gain - ENTROPY * choice.entropy()).mean()


torch.manual_seed(0)
envs = gymnasium.make_vec(
    "Blackjack-Full-v0", num_envs=TABLES, autoreset_mode="SameStep", encoding="one-hot", on_illegal="raise"
)
actor, critic = network(envs.single_action_space.n), network(1)
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()])
observation, info = envs.reset(seed=0)
for step in range(0, STEPS, TABLES * HORIZON):
    optimizer.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
    batch, observation, info = play(observation, info)
    for _ in range(EPOCHS):
        for rows in torch.randperm(TABLES * HORIZON).split(MINIBATCH):
            optimizer.zero_grad()
            loss(*(column[rows] for column in batch)).backward()
            optimizer.step()

print(evaluate(actor, encoding="one-hot"))  # evaluate masks a module's logits itself
