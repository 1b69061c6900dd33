"""Record ten rounds of basic strategy in ``videos/``. It needs ``pip install moviepy``."""

import gymnasium
from gymnasium.utils.save_video import save_video

from blackjack_env import solve

env = gymnasium.make("Blackjack-Full-v0", render_mode="rgb_array")
policy, frames = solve().basic_strategy, []
for seed in range(10):
    observation, _ = env.reset(seed=seed)
    frames.append(env.render())
    ended = False
    while not ended:
        observation, _, ended, _, _ = env.step(policy(observation))
        frames.append(env.render())
save_video(frames, "videos", name_prefix="basic", fps=1)
