"""What both environments owe Gymnasium, their users and their version numbers."""

import copy
import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from blackjack_env import Action, DealerRule, IllegalAction, Observation, Phase, Rules
from blackjack_env.game.ids import TEXTBOOK
from blackjack_env.wrappers import Tabular

FULL, COUNTING = IDS = ("Blackjack-Full-v0", "Blackjack-Counting-v0")
EVERYTHING = {"surrender": "early", "insurance": True, "resplit_aces": True}
GAMES = [
    (FULL, {}),
    (FULL, {"decks": 1, "penetration": 1, **EVERYTHING}),
    (FULL, {"encoding": "one-hot", "insurance": True}),
    (TEXTBOOK, {}),
    (TEXTBOOK, {"encoding": "one-hot", "sab": False}),
    (COUNTING, {"decks": 1}),
    (COUNTING, {"decks": 1, "encoding": "one-hot"}),
    (COUNTING, {"decks": 2, "observation": "cards", "episode": "round", "seats": 3, "seat": 1, "bets": (0, 5)}),
    (COUNTING, {"decks": 1, "observation": "hi-lo", "peek": False, "penetration": 1}),
]


def legal_action(info, chance):
    legal = np.flatnonzero(info["action_mask"]).tolist()
    return Action.SPLIT if Action.SPLIT in legal else chance.choice(legal)


def play_on(env, info, steps=40):
    chance, seen = random.Random(0), []
    for _ in range(steps):
        seen.append(env.step(legal_action(info, chance)))
        info = env.reset()[1] if seen[-1][2] else seen[-1][4]
    return seen


@pytest.mark.parametrize(("env_id", "settings"), GAMES)
def test_gymnasiums_checker_passes(env_id, settings):
    check_env(gymnasium.make(env_id, **settings).unwrapped, skip_render_check=bool(settings))


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("env_id", "settings"), GAMES)
def test_the_native_vector_env_matches_a_loop_of_single_ones(env_id, settings, mode):
    native = gymnasium.make_vec(env_id, 5, autoreset_mode=mode, **settings)
    loop = gymnasium.make_vec(env_id, 5, "sync", vector_kwargs={"autoreset_mode": mode}, **settings)
    assert (native.observation_space, native.action_space) == (loop.observation_space, loop.action_space)
    assert data_equivalence(native.reset(seed=7), loop.reset(seed=[7 + row * 2**64 for row in range(5)]), exact=True)
    for actions in np.random.default_rng(0).integers(native.single_action_space.n, size=(300, 5)):
        ours, theirs = native.step(actions), loop.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        if mode is AutoresetMode.DISABLED and ours[2].any():
            again = [env.reset(options={"reset_mask": ours[2].copy()}) for env in (native, loop)]
            assert data_equivalence(*again, exact=True)


def test_a_refused_vector_step_changes_no_table():
    env = gymnasium.make_vec(FULL, 3, on_illegal="raise")
    env.reset(seed=0, options={"cards": "T 9 6 7"})
    before = pickle.dumps(env)
    with pytest.raises(IllegalAction, match=r"Table 2: .*not a pair"):
        env.step(np.array([1, 1, 3]))
    with pytest.raises(ValueError, match="Table 1: 6 is not an action"):
        env.step(np.array([1, 6, 1]))
    assert pickle.dumps(env) == before


def test_a_round_that_ends_at_the_deal_has_one_forced_step():
    env = gymnasium.make(FULL)
    observation, info = env.reset(seed=0, options={"cards": "A 9 K 7"})
    assert Observation(*observation) == Observation(total=21, upcard=9, soft=1, phase=Phase.DEALER)
    assert info["action_mask"].tolist() == [1, 0, 0, 0, 0, 0]
    assert env.step(Action.STAND)[1:3] == (1.5, True)


def test_a_split_shows_the_finished_and_waiting_hands():
    env = gymnasium.make(FULL)
    env.reset(seed=0, options={"cards": "8 6 8 T 8 3 9 2"})
    for action in (Action.SPLIT, Action.SPLIT, Action.DOUBLE):
        observation = Observation(*env.step(action)[0])
    expected = Observation(10, 6, can_hit=1, can_double=1, split_rank=8, hands_waiting=1)
    assert observation == expected._replace(finished_total_1=20, finished_stake_1=2)


def test_an_illegal_action_stands_and_says_so():
    env = gymnasium.make(FULL)
    env.reset(seed=0, options={"cards": "T 9 T T"})
    _, reward, ended, _, info = env.step(Action.INSURE)
    assert (reward, ended, info["illegal_action"]) == (1, True, True)


@pytest.mark.parametrize("action", [-1, 10, 1.0, None, "hit"])
@pytest.mark.parametrize("env_id", IDS)
def test_an_action_outside_the_space_raises(env_id, action):
    env = gymnasium.make(env_id)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="is not an action"):
        env.step(action)


def test_a_step_needs_an_episode():
    env = gymnasium.make(FULL)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset(seed=0)
    env.step(0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("env_id", IDS)
def test_a_misspelt_rule_is_refused_at_make(env_id):
    with pytest.raises(ValueError, match="did you mean 'decks'"):
        gymnasium.make(env_id, deks=2)


def test_a_spec_survives_json():
    rules = Rules(dealer=DealerRule(16, 18), blackjack_pays=1.2)
    spec = EnvSpec.from_json(Tabular(gymnasium.make(FULL, rules=rules)).spec.to_json())
    assert gymnasium.make(spec).unwrapped.rules == rules


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("env_id", IDS)
def test_unseen_cards_change_nothing_that_the_agent_sees(env_id, mode):
    def seen(cards, seed):
        env = gymnasium.make(env_id, render_mode=mode, insurance=True)
        steps = [env.reset(seed=seed, options={"cards": cards})]
        for action in [6] * (env_id == COUNTING) + [Action.INSURE, Action.SPLIT]:
            steps += [env.step(action), np.asarray(env.render()), env.unwrapped.action_masks()]
        return steps

    assert data_equivalence(seen("8S AH 8D 5C 3S K K", 1), seen("8S AH 8D 9H 3S 2 2", 2), exact=True)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("env_id", IDS)
def test_a_copy_in_the_middle_of_a_split_continues_identically(env_id, duplicate):
    env = gymnasium.make(env_id)
    env.reset(seed=0, options={"cards": "8 6 8 T 2"})
    for action in [6] * (env_id == COUNTING) + [Action.SPLIT]:
        info = env.step(action)[4]
    assert data_equivalence(play_on(duplicate(env), info), play_on(env, info), exact=True)


def test_a_clone_depends_only_on_what_was_seen():
    def future(cards, seed):
        env = gymnasium.make(FULL, decks=1, penetration=0.75)
        info = env.reset(seed=seed, options={"cards": cards})[1]
        return play_on(env.unwrapped.clone(seed=5), info)

    assert data_equivalence(future("8S TH 8D 5C K K", 1), future("8S TH 8D 9H 2 2", 2), exact=True)


def test_a_clone_with_the_originals_seed_learns_nothing_of_its_cards():
    env, alike = gymnasium.make(FULL, decks=1).unwrapped, []
    for seed in range(600):
        if env.reset(seed=seed)[1]["action_mask"][Action.HIT]:
            tables = env.clone(seed), env
            ranks = {table.step(Action.HIT) and table.view.seats[0].hands[0].cards[2].rank for table in tables}
            alike.append(len(ranks) == 1)
    assert np.mean(alike) == pytest.approx(1 / 13, abs=0.04)


def test_a_clone_draws_a_fair_hole_card_that_respects_the_peek():
    env = gymnasium.make(FULL, decks=1).unwrapped
    env.reset(seed=0, options={"cards": "T T T 7"})
    holes = []
    for seed in range(3000):
        twin = env.clone(seed)
        twin.step(Action.STAND)
        holes.append(twin.view.dealer.cards[1].points)
    assert 1 not in holes
    assert holes.count(10) / 3000 == pytest.approx(13 / 45, abs=0.025)


@pytest.mark.parametrize("mode", ["ansi", "rgb_array", "human"])
@pytest.mark.parametrize("env_id", IDS)
def test_rendering_never_changes_the_game(env_id, mode, monkeypatch):
    shown, plain = gymnasium.make(env_id, render_mode=mode), gymnasium.make(env_id)
    monkeypatch.setitem(shown.metadata, "render_fps", 1000)
    info = plain.reset(seed=3)[1]
    shown.reset(seed=3)
    shown.render()
    assert data_equivalence(play_on(shown, info, 8), play_on(plain, info, 8), exact=True)
    shown.close()


@pytest.mark.parametrize("env_id", [*IDS, TEXTBOOK])
def test_the_playthrough_of_a_released_id_never_changes(env_id):
    """A new id gets its file from a run with RECORD_PLAYTHROUGH=1."""
    lines, chance = [], random.Random(1)
    others = {"sab": False, "natural": True} if env_id == TEXTBOOK else {"decks": 1, "penetration": 0.5, **EVERYTHING}
    for settings in [{}, others]:
        env = gymnasium.make(env_id, render_mode="ansi", **settings)
        info = env.reset(seed=2027)[1]
        lines.append(f"# {settings}")
        for _ in range(70):
            action = legal_action(info or {"action_mask": env.action_masks()}, chance)
            observation, reward, ended, _, info = env.step(action)
            fields = " ".join(f"{value:.4g}" for value in observation)
            lines += [
                f"{env.unwrapped.game.action_names[action]}: {reward:+g}{', ends' * ended} [{fields}]",
                env.render(),
            ]
            info = env.reset()[1] if ended else info
    path, text = Path(__file__).parents[1] / "playthroughs" / f"{env_id}.txt", "\n".join(lines) + "\n"
    if os.environ.get("RECORD_PLAYTHROUGH") and not path.exists():
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")


def test_tabular_episodes_add_up_to_the_money_won():
    env, chance, advances = Tabular(gymnasium.make(FULL)), random.Random(0), 0
    for seed in range(200):
        (key, info), total, ended = env.reset(seed=seed, options={"cards": "8 6 8"}), 0, False
        while not ended:
            assert key in env.observation_space
            key, reward, ended, _, info = env.step(legal_action(info, chance))
            total, advances = total + reward, advances + (reward != 0 and not ended)
        assert total == pytest.approx(info["hand_results"].sum())
    assert advances >= 150


def test_new_rules_never_recompile():
    for settings in [{}, {"decks": None, "peek": False}, EVERYTHING]:
        env = gymnasium.make(FULL, **settings)
        play_on(env, env.reset(seed=0)[1])
    assert len(env.unwrapped.game.kernels.step_one.signatures) == 1


def test_importing_loads_nothing_heavy():
    script = "import sys, blackjack_env; print({'numba', 'torch', 'pygame', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_tabular_advances_the_value_of_standing_on_a_finished_hand():
    env = Tabular(gymnasium.make(FULL))
    env.reset(seed=0, options={"cards": "T 6 T T T 5"})
    env.step(Action.SPLIT)
    assert env.step(Action.STAND)[1] == pytest.approx(0.703959, abs=1e-6)  # 20 against 6, from an infinite deck
