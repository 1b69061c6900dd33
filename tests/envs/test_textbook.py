"""Blackjack-Textbook-v0 beside Gymnasium's Blackjack-v1, and beside the book."""

import random
from collections import defaultdict

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import blackjack as theirs
from gymnasium.wrappers import FlattenObservation
from stable_baselines3 import PPO

from blackjack_env import Rules, evaluate, solve
from blackjack_env.envs.textbook_model import written
from blackjack_env.game.ids import TEXTBOOK
from blackjack_env.sb3 import make_vec_env
from tests.commands import as_json

SETTINGS = [{}, *({"sab": sab, "natural": natural} for sab in (True, False) for natural in (True, False))]
STICK_ON_20 = np.broadcast_to(np.arange(32)[:, None, None] < 20, (32, 11, 2)).astype(int)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_given_the_same_cards_it_matches_blackjack_v1_step_for_step(settings, monkeypatch):
    ours, other, chance = (
        gymnasium.make(TEXTBOOK, **settings),
        gymnasium.make("Blackjack-v1", **settings),
        random.Random(0),
    )
    assert (ours.observation_space, ours.action_space) == (other.observation_space, other.action_space)
    rewards = set()
    for _ in range(4000):
        first, upcard, second, hole, *cards = chance.choices([1, 1, 10, 10, *range(1, 11)], k=30)
        hits = chance.choice([0, 0, 1, 2, 4])
        deck = iter([upcard, hole, first, second, *cards])  # it deals the dealer first, and we the hole card last
        monkeypatch.setattr(theirs, "draw_card", lambda _, deck=deck: next(deck))
        stack = written([first, upcard, second, *cards[:hits], hole, *cards[hits:]])
        assert repr(ours.reset(options={"cards": stack})) == repr(other.reset())
        for action in [1] * hits + [0]:
            step = ours.step(action)
            assert repr(step) == repr(other.step(action))
            if step[2]:
                rewards.add(step[1])
                break
    assert (1.5 in rewards) == (settings == {"sab": False, "natural": True})


def test_every_state_can_be_chosen_in_every_interface():
    env = gymnasium.make(TEXTBOOK)
    for state in env.P:
        if state[0] <= 21:
            assert env.reset(options={"state": state})[0] == state[:3]
    assert (
        np.array(gymnasium.make_vec(TEXTBOOK, 2).reset(options={"state": (21, 2, 0)})[0]).T.tolist() == [[21, 2, 0]] * 2
    )
    tables = make_vec_env(TEXTBOOK, 2)
    tables.set_options([{"state": (13, 2, 1)}, {"state": np.array([4, 1, 0])}])
    assert tables.reset().tolist() == [[13, 2, 1], [4, 1, 0]]
    assert tables.step(np.zeros(2, int))[2].all()


@pytest.mark.parametrize("state", [(11, 2, 1), (22, 2, 0), (13, 11, 0), (13, 2), 13])
def test_a_state_that_cannot_be_is_refused(state):
    with pytest.raises(ValueError, match="a state is"):
        gymnasium.make(TEXTBOOK).reset(options={"state": state})


def test_the_hands_cannot_be_set_in_silence():
    env = gymnasium.make(TEXTBOOK)
    env.reset(options={"state": (13, 2, 1)})
    assert (env.player, env.dealer) == ([1, 2], [2])
    with pytest.raises(AttributeError):
        env.player = [10, 10]


def test_the_books_figures():
    solution = solve(Rules.textbook())
    assert solution.expected_return == solution.basic_return == pytest.approx(-0.0431131, abs=5e-8)
    assert evaluate(STICK_ON_20, TEXTBOOK).expected_return == pytest.approx(-0.3501111, abs=5e-8)
    assert solution.state_values((13, 2, 1), STICK_ON_20) == pytest.approx(-0.277204, abs=5e-7)


@pytest.mark.parametrize("settings", SETTINGS[2:], ids=str)
def test_value_iteration_on_the_model_agrees_with_the_solver(settings):
    env = gymnasium.make(TEXTBOOK, **settings)
    values, solution = dict.fromkeys(env.P, 0.0), solve(env.rules)

    def q(state):
        return [
            sum(p * (reward + (not ended) * values[after]) for p, after, reward, ended in env.P[state][move])
            for move in (0, 1)
        ]

    for _ in range(20):
        values = {state: max(q(state)) for state in values}
    assert all(
        sum(p for p, *_ in outcomes) == pytest.approx(1) for moves in env.P.values() for outcomes in moves.values()
    )
    plain = [state for state in values if state[0] <= 21 and (state[0], state[2]) != (21, 1)]
    assert solution.q_values(plain) == pytest.approx(np.array(list(map(q, plain))), abs=1e-12)
    assert sum(p * values[state] for state, p in env.initial_state_distrib.items()) == pytest.approx(
        solution.expected_return, abs=1e-12
    )
    drawn, natural = values[21, 6, 1], values[21, 6, 1, "natural"]
    assert (drawn < solution.state_values((21, 6, 1)) < natural) == any(settings.values())


def test_an_agent_of_gymnasiums_own_game_is_scored_exactly():
    values = defaultdict(lambda: np.zeros(2), {state: np.eye(2)[STICK_ON_20[state]] for state in np.ndindex(22, 11, 2)})
    for policy in (values, lambda seen: int(np.argmax(values[seen]))):
        score = evaluate(policy, "Blackjack-v1")
        assert (score.exact, score.expected_return) == (True, pytest.approx(-0.3501111, abs=5e-8))
    model = PPO("MlpPolicy", FlattenObservation(gymnasium.make("Blackjack-v1", sab=False, natural=True)), seed=0)
    assert evaluate(model.policy, "Blackjack-v1", FlattenObservation).exact
    assert evaluate(model, rounds=500).rules == Rules.textbook(sab=False, natural=True)


def test_a_policy_that_wavers_is_estimated():
    score = evaluate(lambda seen: int(seen[0] < 20 or random.random() < 0.5), "Blackjack-v1", rounds=20_000)
    assert (score.exact, score.expected_return < -0.45) == (False, True)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("agent", ["q-learning", "monte-carlo", "sarsa"])
def test_the_tabular_learners_learn_it(agent):
    result = as_json(f"train --env {TEXTBOOK} --agent {agent} --steps 5e6 --no-sab")
    assert (result["regret"] < 5e-4, result["rules"]["natural_beats_21"]) == (True, "neither")
