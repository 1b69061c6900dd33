"""A Stable-Baselines3 model is scored as it was trained."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation, NormalizeObservation
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecEnvWrapper,
    VecFrameStack,
    VecMonitor,
    VecNormalize,
)

from blackjack_env import Rules, evaluate
from blackjack_env.game.ids import COUNTING, FULL
from blackjack_env.sb3 import make_vec_env


def opinionated(env):
    """Untrained, and with choices that hang on the scale and the order of its inputs."""
    model = MaskablePPO(
        "MlpPolicy", env, n_steps=8, batch_size=16, n_epochs=1, seed=2, policy_kwargs={"net_arch": [16]}
    )
    return model.learn(500)


def average_in(model, steps):
    """Of each step's money, in its own environments; and of the rounds that each step ends."""
    env, won, rounds = model.env, 0, 0
    observations = env.reset()
    for _ in range(steps):
        actions = model.predict(
            observations, deterministic=True, action_masks=np.array(env.env_method("action_masks"))
        )[0]
        observations, rewards, done, _ = env.step(actions)
        won, rounds = won + rewards.sum(), rounds + done.sum()
    return won / rounds, 1.6 / rounds**0.5


def normalised(env):
    return VecNormalize(env, norm_reward=False)


@pytest.mark.parametrize(
    "wrap", [normalised, lambda env: VecFrameStack(env, 2), lambda env: VecMonitor(normalised(VecFrameStack(env, 3)))]
)
def test_it_is_normalised_and_its_frames_are_stacked(wrap):
    model = opinionated(wrap(make_vec_env(FULL, 500, 0, encoding="one-hot", decks=1, dealer="H17")))
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = False
    score, (mean, error) = evaluate(model, rounds=100_000), average_in(model, 400)
    assert score.expected_return == pytest.approx(mean, abs=3 * np.hypot(error, score.standard_error))
    assert str(score).startswith("Blackjack-Full-v0: 1 deck, H17")


def test_it_plays_its_own_game_unless_told_otherwise():
    model = PPO("MlpPolicy", make_vec_env(FULL, decks=1, dealer="H17"))
    assert evaluate(model, decks=2, rounds=100).rules == Rules(decks=2, dealer="H17")
    assert evaluate(model, rules=Rules(), rounds=100).rules == Rules()
    assert evaluate(PPO("MlpPolicy", make_vec_env(COUNTING, bets=(1, 3))), rounds=5000).bets == (1, 3)
    mixed = PPO("MlpPolicy", DummyVecEnv([partial(gymnasium.make, FULL, decks=decks) for decks in (1, 2)]))
    with pytest.raises(ValueError, match=r"differ in decks"):
        evaluate(mixed)
    assert evaluate(mixed, decks=4, rounds=100).rules.decks == 4


@pytest.mark.parametrize("dtype", [bool, np.int64, float])
def test_an_action_maskers_masks_apply_whatever_their_type(dtype):
    def hit_or_stand(env):
        return ActionMasker(env, lambda env: (env.unwrapped.action_masks() & (np.arange(6) < 2)).astype(dtype))

    model = MaskablePPO("MlpPolicy", hit_or_stand(gymnasium.make(FULL)), seed=0)
    for options in ({}, {"wrapper": hit_or_stand}):
        assert {
            code for _, row in evaluate(model, rounds=3000, **options).to_dict()["chart"].items() for code in row
        } - {None} <= {"S", "H", "Rh", "Rs"}


def test_its_own_wrappers_are_copied_with_what_they_have_learned():
    env = NormalizeObservation(FlattenObservation(gymnasium.make(FULL)))
    model = opinionated(env)
    env.update_running_mean = False

    def again(table):
        twin = NormalizeObservation(FlattenObservation(table))
        twin.obs_rms, twin.update_running_mean = env.obs_rms, False
        return twin

    scores = [evaluate(model, wrapper=wrapper, rounds=2000) for wrapper in (None, again)]
    assert scores[0] == scores[1]


def test_what_cannot_be_repeated_is_refused(tmp_path):
    class Mine(VecEnvWrapper):
        reset = step_wait = None

    with pytest.raises(ValueError, match="behind Mine, which scoring cannot repeat"):
        evaluate(PPO("MlpPolicy", Mine(make_vec_env(FULL))))
    opinionated(VecNormalize(make_vec_env(COUNTING, 500))).save(tmp_path / "model")
    with pytest.raises(ValueError, match="trained behind VecNormalize"):
        evaluate(MaskablePPO.load(tmp_path / "model"), COUNTING)
    workers = env_util.make_vec_env(
        f"blackjack_env:{FULL}", 1, wrapper_class=FlattenObservation, vec_env_cls=SubprocVecEnv, env_kwargs={"decks": 2}
    )
    model = PPO("MlpPolicy", workers)
    with pytest.raises(ValueError, match="behind FlattenObservation, in another process"):
        evaluate(model)
    assert evaluate(model, wrapper=FlattenObservation, rounds=100).rules.decks == 2
    workers.close()


@pytest.mark.parametrize("algorithm", [PPO, partial(DQN, buffer_size=10)])
def test_a_seed_fixes_a_sampling_model(algorithm):
    model = algorithm("MlpPolicy", make_vec_env(FULL))
    model.exploration_rate = 0.5
    assert evaluate(model, deterministic=False, rounds=2000) == evaluate(model, deterministic=False, rounds=2000)
