"""Stable-Baselines3, unmodified."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

from blackjack_env import evaluate
from blackjack_env.sb3 import RegretCallback, make_vec_env
from blackjack_env.wrappers import Tabular

FULL, COUNTING = IDS = ("Blackjack-Full-v0", "Blackjack-Counting-v0")


@pytest.mark.parametrize("env_id", IDS)
def test_its_checker_passes(env_id):
    check_env(gymnasium.make(env_id))


@pytest.mark.parametrize("env_id", IDS)
def test_the_native_vec_env_matches_a_loop_of_single_ones(env_id):
    native, loop = (
        make_vec_env(env_id, 4, seed=3, decks=1),
        env_util.make_vec_env(env_id, 4, 3, env_kwargs={"decks": 1}),
    )
    native.seed([3, 4, 5, 6])
    assert (native.reset() == loop.reset()).all()
    for actions in np.random.default_rng(0).integers(native.action_space.n, size=(200, 4)):
        assert np.array_equal(native.env_method("action_masks"), loop.env_method("action_masks"))
        (*ours, our_infos), (*theirs, their_infos) = native.step(actions), loop.step(actions)
        assert all(map(np.array_equal, ours, theirs, strict=True))
        for info, other in zip(our_infos, their_infos, strict=True):
            assert ("terminal_observation" in info) == ("terminal_observation" in other)
            assert all(np.array_equal(info[key], other[key]) for key in info)


def test_three_algorithms_train_natively_and_in_subprocesses():
    workers = env_util.make_vec_env(f"blackjack_env:{FULL}", 2, vec_env_cls=SubprocVecEnv)
    for env in (make_vec_env(FULL, 2), workers):
        for algorithm, options in ((PPO, {"n_steps": 64}), (MaskablePPO, {"n_steps": 64}), (DQN, {})):
            model = algorithm("MlpPolicy", env, seed=0, **options)
            before = model.policy.parameters_to_vector()
            assert (model.learn(256).policy.parameters_to_vector() != before).any()
    workers.close()


def test_the_callback_logs_a_regret_that_falls(tmp_path):
    env = make_vec_env(FULL, 256, seed=0, dealer="H17")
    model = MaskablePPO("MlpPolicy", env, 3e-3, n_steps=16, batch_size=1024, n_epochs=2, gamma=1, seed=0)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    model.learn(120_000, callback := RegretCallback(4096 * 10, rounds=20_000))
    model.logger.close()
    steps, scores = zip(*callback.history, strict=True)
    assert steps == (40_960, 81_920, 122_880, 122_880)
    assert scores[-1].regret < min(scores[0].regret, 0.06)
    assert (scores[-1].rules.dealer, scores[-1].illegal_rate) == ("H17", 0)
    assert "blackjack/regret" in (tmp_path / "progress.csv").read_text()


def test_the_callback_scores_counting_behind_vec_normalize():
    model = MaskablePPO("MlpPolicy", VecNormalize(make_vec_env(COUNTING, 4, bets=(1, 3))), n_steps=16, seed=0)
    model.learn(64, callback := RegretCallback(rounds=2000))
    assert (callback.history[-1][1].bets, callback.history[-1][1].illegal_rate) == ((1, 3), 0)


def test_a_sampling_or_recurrent_network_is_not_scored_as_a_deterministic_one():
    env = make_vec_env(FULL, 2)
    sampled = evaluate(MaskablePPO("MlpPolicy", env, seed=0), deterministic=False, rounds=40_000)
    assert sampled.expected_return == pytest.approx(-0.425, abs=0.03)  # untrained, it plays at random
    recurrent = RecurrentPPO(
        "MlpLstmPolicy", FlattenObservation(gymnasium.make(FULL)), seed=0, policy_kwargs={"lstm_hidden_size": 8}
    )
    asked, predict = [], recurrent.policy.predict
    recurrent.policy.predict = lambda *arguments: asked.append(arguments) or predict(*arguments)
    score = evaluate(recurrent, wrapper=FlattenObservation, rounds=5000)
    assert sum(len(observations) for observations, *_ in asked) >= 2 * score.rounds
    assert asked[1][1] is not None


def test_a_forgotten_wrapper_is_named():
    model = DQN("MlpPolicy", FlattenObservation(gymnasium.make(FULL)), buffer_size=10)
    with pytest.raises(ValueError, match="wrapper="):
        evaluate(model.policy)
    with pytest.raises(ValueError, match="wrapper="):
        model.learn(10**9, RegretCallback(10**9, wrapper=Tabular))


def test_a_model_is_not_scored_on_another_kind_of_observation():
    with pytest.raises(ValueError, match="observation_space has other bounds"):
        evaluate(PPO("MlpPolicy", make_vec_env(COUNTING, observation="cards")), observation="composition")


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
def test_masks_reach_a_model_behind_a_forwarding_predict_if_it_takes_them(algorithm):
    model = algorithm("MlpPolicy", make_vec_env(FULL), seed=0)
    forwarder = SimpleNamespace(predict=lambda observations, **options: model.predict(observations, **options))
    assert (evaluate(forwarder, deterministic=False, rounds=500).illegal_rate == 0) == (algorithm is MaskablePPO)
