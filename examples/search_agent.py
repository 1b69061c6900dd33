"""An agent that plans on ``clone``: it tries each move on many redrawn shoes, and never sees an unseen card."""

import gymnasium
import numpy as np

from blackjack_env import Action, Observation


def roll_out(env, action):
    """Make the move, and then play as the dealer would."""
    observation, reward, ended, _, _ = env.step(action)
    while not ended:
        observation, reward, ended, _, _ = env.step(
            Action.HIT if Observation(*observation).total < 17 else Action.STAND
        )
    return reward


def search(env, seeds):
    """Every move meets the same shoes, which makes the comparison far less noisy."""
    legal = np.flatnonzero(env.action_masks())
    return Action(max(legal, key=lambda action: sum(roll_out(env.clone(seed), action) for seed in seeds)))


env = gymnasium.make("Blackjack-Full-v0").unwrapped
for cards in ("5 6 6 T", "T 6 4 T", "A 6 A T", "T 7 3 T"):
    env.reset(seed=0, options={"cards": cards})
    print(f"{env.view.seats[0].hands[0]} against {env.view.dealer.cards[0]}: {search(env, range(1000))}")
