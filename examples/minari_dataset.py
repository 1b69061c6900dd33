"""Record Hi-Lo's play as a Minari dataset, and load it. It needs ``pip install "minari[create,hdf5]"``.

Minari reseeds at every reset, which starts a fresh shoe. That suits the default episode of one whole shoe.
With ``episode="round"``, reset with ``options={"minari_autoseed": False}``, or no shoe would ever be dealt down.
"""

import gymnasium
import minari

from blackjack_env.agents.counter import HI_LO

env = minari.DataCollector(gymnasium.make("blackjack_env:Blackjack-Counting-v0"), record_infos=True)
policy = HI_LO.at(env)
for shoe in range(20):
    observation, _ = env.reset(seed=shoe)
    ended = False
    while not ended:
        observation, _, ended, _, _ = env.step(policy(observation))
env.create_dataset(
    "blackjack/hi-lo-v0",
    eval_env=env.spec,
    algorithm_name="Hi-Lo",
    author="you",
    author_email="you@example.com",
    code_permalink="examples/minari_dataset.py",
    description="Hi-Lo with its index plays, one shoe an episode.",
)
env.close()

dataset = minari.load_dataset("blackjack/hi-lo-v0")
depth = dataset.recover_environment().unwrapped.fields.index("depth")
deepest = min(episode.observations[:, depth].max() for episode in dataset)
print(f"{dataset.total_episodes} shoes, {dataset.total_steps} steps; every shoe is dealt past {deepest:.0%}")
