"""The environments as other libraries and their users call them."""

import sys
from fractions import Fraction
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import FlattenObservation
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from pettingzoo.test import render_test

from blackjack_env import Action, Card, Rules, Suit, evaluate
from blackjack_env import pettingzoo as zoo
from blackjack_env.envs.lookup import game_of
from blackjack_env.game.ids import COUNTING, FULL
from blackjack_env.sb3 import make_vec_env
from blackjack_env.wrappers import MaskInObservation, Tabular
from tests.test_installs import run


@pytest.mark.parametrize(
    "first_hands",
    [
        lambda seed: gymnasium.make_vec(FULL, 1024).reset(seed=seed)[0],
        lambda seed: make_vec_env(FULL, 1024, seed).reset(),
    ],
)
def test_neighbouring_seeds_share_no_tables(first_hands):
    one, other = first_hands(0), first_hands(1)
    assert (one[0] == gymnasium.make(FULL).reset(seed=0)[0]).all()
    assert max((one[shift:] == other[: 1024 - shift]).all(axis=1).mean() for shift in range(3)) < 0.03


def sb3_reset(options):
    env = make_vec_env(FULL, 2)
    env.set_options(options)
    env.reset()


RESETS = [
    lambda options: gymnasium.make(FULL).reset(options=options),
    lambda options: gymnasium.make_vec(COUNTING, 2).reset(options=options),
    lambda options: zoo.env().reset(options=options),
    sb3_reset,
]


@pytest.mark.parametrize("reset", RESETS)
@pytest.mark.parametrize("name", ["card", "state", "rules", "decks"])
def test_an_unknown_option_of_reset_is_refused(reset, name):
    reset({"minari_autoseed": False, "options": 1})
    with pytest.raises(ValueError, match=f"unknown option '{name}'"):
        reset({name: "A T"})


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(("env_id", "settings"), [(FULL, {}), (COUNTING, {"observation": "cards", "episode": "round"})])
def test_max_episode_steps_cuts_episodes_as_time_limit_does(env_id, settings, mode):
    native = gymnasium.make_vec(env_id, 4, autoreset_mode=mode, max_episode_steps=2, **settings)
    loop = gymnasium.make_vec(
        env_id, 4, "sync", {"autoreset_mode": AutoresetMode(mode)}, max_episode_steps=2, **settings
    )
    cut = 0
    for env in (native, loop):
        env.reset(seed=[0, 1, 2, 3])
    for _ in range(60):
        step = native.step(np.ones(4, int))
        assert data_equivalence(step, loop.step(np.ones(4, int)), exact=True)
        cut += (step[3] & ~step[2]).sum()
    assert cut > 5


def test_max_episode_steps_reaches_the_vec_env_and_is_refused_by_evaluate():
    env = make_vec_env(COUNTING, 2, max_episode_steps=1)
    env.reset()
    *_, done, infos = env.step(np.array([6, 6]))
    assert done.all()
    assert all(info["TimeLimit.truncated"] and "terminal_observation" in info for info in infos)
    assert env.reset_infos == [{}, {}]  # a mask there would go stale
    for name, value in {"max_episode_steps": 5, "render_mode": "ansi"}.items():
        with pytest.raises(ValueError, match=f"{name} has no use here"):
            evaluate(lambda _: 0, **{name: value})


def test_a_second_reset_does_not_show_the_last_cards_again():
    env = gymnasium.make(COUNTING, observation="cards", episode="round")
    env.reset(seed=0, options={"cards": "A 9 K 7"})
    env.step(6)
    assert [4 * env.reset()[0][-11:-1].sum() for _ in range(2)] == [4, 0]


def test_torchrl_gets_the_error_that_it_retries_on_and_infos_with_dtypes():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gymnasium.make(FULL, frameskip=1)
    env = gymnasium.make(FULL)
    for info in (env.reset(seed=0)[1], env.step(Action.INSURE)[4]):
        assert [value.dtype for value in info.values()] == [np.int8, bool, float]


def test_same_step_episode_statistics_hold_the_whole_result():
    env = RecordEpisodeStatistics(gymnasium.make_vec(FULL, 8, autoreset_mode="SameStep"))
    env.reset(seed=0)
    for _ in range(5):
        _, rewards, *_, infos = env.step(np.zeros(8, int))
        assert (infos["episode"]["r"] == rewards).all()
    assert "gymnasium>=1.4" in (Path(__file__).parents[2] / "pyproject.toml").read_text()  # earlier ones lose half


@pytest.mark.parametrize("make", [lambda: gymnasium.make(FULL), lambda: gymnasium.make_vec(FULL, 3)])
def test_np_random_has_its_gymnasium_meaning(make):
    def hands(env, **seed):
        return np.array([env.reset(**seed)[0], *(env.reset()[0] for _ in range(4))])

    env = make()
    assert (hands(env) == hands(env, seed=env.np_random_seed)).all()
    other = make()
    env.np_random, other.np_random = np.random.default_rng(5), np.random.default_rng(5)
    assert (hands(env) == hands(other)).all()


def test_the_vector_env_answers_call_and_get_attr():
    env = gymnasium.make_vec(FULL, 2, decks=1)
    masks = env.reset(seed=0)[1]["action_mask"]
    assert np.array_equal(env.call("action_masks"), masks)
    assert env.get_attr("rules") == (Rules(decks=1),) * 2


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: gymnasium.make_vec(FULL, 2).call("clone"), 'use vectorization_mode="sync"'),
        (lambda: gymnasium.make_vec(FULL, 2, "sync", autoreset_mode="SameStep"), "give vector_kwargs="),
        (lambda: make_vec_env(FULL, wrapper_class=Tabular), "use stable_baselines3.common.env_util.make_vec_env"),
        (lambda: make_vec_env(FULL, decks=1, env_kwargs={"decks": 2}), "decks is given both"),
        (lambda: Card("QH", Suit.CLUBS), "two suits"),
    ],
)
def test_what_is_not_supported_says_what_to_use(call, advice):
    with pytest.raises((ValueError, AttributeError), match=advice):
        call()


def test_a_spec_with_any_accepted_argument_survives_json():
    settings = {"blackjack_pays": Fraction(6, 5), "decks": np.int64(2), "bets": range(1, 4)}
    assert gymnasium.make(EnvSpec.from_json(gymnasium.make(COUNTING, **settings).spec.to_json())).game == game_of(
        COUNTING, **settings
    )
    assert "SameStep" in gymnasium.make_vec(COUNTING, autoreset_mode=AutoresetMode.SAME_STEP, **settings).spec.to_json()


def test_pettingzoos_render_test_passes(monkeypatch):
    monkeypatch.setitem(zoo.env.metadata, "render_fps", 1000)
    render_test(zoo.env)


def test_pictures_need_nothing_that_plain_pygame_lacks():
    script = """
import gymnasium, pygame
del pygame.Window
class Surface(pygame.Surface):
    def blit(self, source, dest):
        return super().blit(source, dest)
pygame.Surface = Surface
gymnasium.make("blackjack_env:Blackjack-Full-v0", render_mode="human").reset()
"""
    run(sys.executable, "-c", script)


def test_numpys_booleans_are_actions_and_a_bad_action_names_its_hand():
    env = gymnasium.make(FULL)
    env.reset(seed=0, options={"cards": "TS 9H 2D 7 3C"})
    assert env.step(np.True_)[0][0] == 15
    with pytest.raises(ValueError, match=r"7 is not an action \(on 10♠ 2♦ 3♣ \(15\) against 9♥\)"):
        env.step(7)


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_too_many_tables_for_the_memory_are_named():
    script = "import resource, gymnasium; resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32)); "
    script += f"gymnasium.make_vec('blackjack_env:{FULL}', 10**7)"
    assert "10,000,000 tables need 14" in run(sys.executable, "-c", script, code=1)


def test_one_hot_is_the_flattened_observation_in_every_interface():
    flat, hot = FlattenObservation(gymnasium.make(FULL)), gymnasium.make(FULL, encoding="one-hot")
    vec_env = make_vec_env(FULL, 1, 0, encoding="one-hot")
    expected, observation = flat.reset(seed=0)[0], hot.reset(seed=0)[0]
    assert (hot.observation_space.dtype, len(hot.fields), (vec_env.reset() == expected).all()) == (
        np.float32,
        len(expected),
        True,
    )
    for _ in range(300):
        assert (observation == expected).all()
        action = Action.SPLIT if hot.action_masks()[Action.SPLIT] else Action.HIT
        (expected, _, ended, *_), observation = flat.step(action), hot.step(action)[0]
        batch, *_, (info,) = vec_env.step(np.array([action]))
        assert (info.get("terminal_observation", batch[0]) == expected).all()
        if ended:
            expected, observation = flat.reset()[0], hot.reset()[0]


def test_one_hot_counting_keeps_the_bet_and_the_shoe_as_they_are():
    plain, hot = (gymnasium.make(COUNTING, encoding=encoding) for encoding in ("fields", "one-hot"))
    for env in (plain, hot):
        env.reset(seed=0, options={"cards": "T 9 6 7"})
    before, after = plain.step(7)[0], hot.step(7)[0]
    assert (after[-12:] == before[-12:]).all()
    assert {"total=16", "upcard=9", "can_hit=1"} < {
        name for name, value in zip(hot.fields, after, strict=True) if value == 1
    }


def test_mask_in_observation_pairs_each_observation_with_its_mask():
    env = MaskInObservation(gymnasium.make(FULL), keys=("observations", "action_mask"))
    seen, _ = env.reset(seed=0, options={"cards": "8 9 8 7 3"})
    assert (seen in env.observation_space, seen["observations"][0], seen["action_mask"].tolist()) == (
        True,
        16,
        [1, 1, 1, 1, 0, 0],
    )
    assert env.step(Action.HIT)[0]["action_mask"].tolist() == [1, 1, 0, 0, 0, 0]
    assert gymnasium.make(EnvSpec.from_json(env.spec.to_json())).observation_space == env.observation_space
