"""Each kind of policy, with and without wrappers, scores what it wins through ``gymnasium.make``."""

import copy
import itertools
import random
from collections import defaultdict
from functools import cache
from types import SimpleNamespace

import gymnasium
import minari
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, TransformAction

from blackjack_env import Action, Chart, Observation, evaluate, simulate, solve
from blackjack_env.agents.counter import HI_LO
from blackjack_env.envs.lookup import game_of
from blackjack_env.game.ids import COUNTING, FULL
from blackjack_env.wrappers import MaskInObservation, Tabular

BASIC = solve().basic_strategy
ROUNDS = 40_000


def plain_average(choose, wrapper=None, env_id=FULL, rounds=ROUNDS, **settings):
    """The mean of a round's money, and its standard error. ``choose`` takes an observation and a mask."""
    bare = gymnasium.make(env_id, **settings)
    env, results = wrapper(bare) if wrapper else bare, []
    (observation, info), won = env.reset(seed=1), 0
    while len(results) < rounds:
        observation, reward, ended, _, info = env.step(choose(observation, info["action_mask"]))
        won += reward
        if ended or (env_id == COUNTING and info["action_mask"][-1]):
            results.append(won)
            won = 0
        if ended:
            observation, info = env.reset()
    return np.mean(results), np.std(results) / rounds**0.5


def agrees(score, average):
    return score.expected_return == pytest.approx(average[0], abs=3 * np.hypot(score.standard_error, average[1]))


def wishes(total, soft):
    """Values that are far from standing and from basic strategy: it splits, and doubles 9 to 14 and soft hands."""
    return [0.0, 1.0 if total < 19 else -1.0, 2.0 if 9 <= total <= 14 or soft else -2.0, 3.0, -1.0, -1.0]


def reckless(observation, action_mask):
    return int(np.where(action_mask, wishes(observation[0], observation[2]), -np.inf).argmax())


VALUES = np.array([[[wishes(total, soft) for soft in range(2)] for _ in range(11)] for total in range(32)])


class Network(torch.nn.Module):
    def __init__(self, read=lambda seen: seen, with_value=False):
        super().__init__()
        self.values, self.dropout = torch.nn.Parameter(torch.tensor(VALUES, dtype=torch.float32)), torch.nn.Dropout(0.9)
        self.read, self.with_value = read, with_value

    def forward(self, seen):
        total, upcard, soft = self.read(seen)[:, :3].long().T
        values = self.dropout(self.values[total, upcard, soft])
        return (values, values[:, :1]) if self.with_value else values


class Embedded(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.values = torch.nn.Embedding.from_pretrained(torch.tensor(VALUES[:, 1].reshape(64, 6)))

    def forward(self, seen):
        return self.values(2 * seen[:, 0] + seen[:, 2])


def from_one_hot(seen):
    return torch.stack([seen[:, :32].argmax(1), seen[:, 32:43].argmax(1), seen[:, 43:45].argmax(1)], 1)


def spoilt(env):
    """Every fifth move or so becomes a hit."""
    chance = random.Random(next(SPOILERS))
    return TransformAction(env, lambda action: Action.HIT if action < 6 and chance.random() < 0.2 else action, None)


SPOILERS = itertools.count()
KINDS = {
    "a function with a mask": reckless,
    "an array of values": VALUES,
    "a dict of values": {key: VALUES[key] for key in np.ndindex(32, 11, 2)},
    "a dict of dicts": {key: dict(enumerate(VALUES[key])) for key in np.ndindex(32, 11, 2)},
    "a dict by state and action": {(key[:3], key[3]): VALUES[key] for key in np.ndindex(VALUES.shape)},
    "a module": Network(),
    "a module with a value": Network(with_value=True),
    "a module that embeds": Embedded(),
}


@cache
def reckless_average(wrapper):
    return plain_average(reckless, wrapper)


@pytest.mark.parametrize("wrapper", [None, Tabular, spoilt])
@pytest.mark.parametrize("kind", KINDS)
def test_a_policy_scores_what_it_wins(kind, wrapper):
    score = evaluate(KINDS[kind], wrapper=wrapper, rounds=10_000)
    assert agrees(score, reckless_average(wrapper))
    assert score.exact == (isinstance(KINDS[kind], dict | np.ndarray) and wrapper is not spoilt)
    if wrapper is not spoilt:
        assert score.expected_return == pytest.approx(
            evaluate(VALUES).expected_return, abs=3 * score.standard_error + 1e-12
        )
        assert score.illegal_rate == 0


@pytest.mark.parametrize(
    ("read", "options"),
    [
        (from_one_hot, {"encoding": "one-hot"}),
        (from_one_hot, {"wrapper": FlattenObservation}),
        (lambda seen: from_one_hot(seen["obs"]), {"encoding": "one-hot", "wrapper": MaskInObservation}),
    ],
)
def test_a_module_is_shown_what_it_was_trained_on_and_keeps_its_mode(read, options):
    network = Network(read)
    network.training = False  # while its dropout trains
    score = evaluate(network, rounds=20_000, **options)
    assert score.expected_return == pytest.approx(evaluate(VALUES).expected_return, abs=3 * score.standard_error)
    assert (network.training, network.dropout.training) == (False, True)


def test_a_modules_logits_can_be_sampled():
    chance = np.random.default_rng(0)

    def sample(observation, mask):
        odds = mask * np.exp(wishes(observation[0], observation[2]))
        return chance.choice(6, p=odds / odds.sum())

    score = evaluate(Network(), deterministic=False, rounds=ROUNDS)
    assert agrees(score, plain_average(sample, rounds=20_000))
    assert score.standard_error > 10 * evaluate(Network(), rounds=ROUNDS).standard_error  # it strays from its chart


@pytest.mark.parametrize("make", [np.array, lambda table: {key: table[key] for key in np.ndindex(table.shape)}])
def test_a_table_of_actions_is_exact_and_its_illegal_actions_stand(make):
    table = np.zeros((22, 11, 2), int)
    table[:17], table[11] = Action.HIT, Action.DOUBLE
    rows = {
        "16 or less": "H",
        "soft 12-16": "H",
        "11": "Ds",
        "17+": "S",
        "soft 17+": "S",
        "T,T": "S",
        "9,9": "S",
        "A,A": "H",
    }
    rows |= {f"pair {points}": "H" for points in range(2, 9)}
    chart = BASIC.replace({(row, up): code for row, code in rows.items() for up in range(1, 11)})
    score = evaluate(make(table))
    assert (score.exact, score.missing, score.expected_return) == (
        True,
        (),
        pytest.approx(chart.expected_return(), abs=1e-15),
    )
    assert score.illegal_rate > 0


@pytest.mark.parametrize("fields", [3, 12, 18])
def test_states_that_a_table_lacks_are_reported_and_a_defaultdict_is_left_alone(fields):
    table = defaultdict(int, {tuple(Observation(16, 10, can_hit=1, can_double=1))[:fields]: Action.HIT})
    score = evaluate(table, rounds=20_000)
    assert tuple(Observation(15, 10, can_hit=1, can_double=1))[:fields] in score.missing
    assert (len(table), set(table) & set(score.missing), "The table lacks" in str(score)) == (1, set(), True)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({(16, 11, 0): 1}, "the ace is 1"),
        ({(16, 10, 0): "H"}, "an entry is an action"),
        ({(16, 10, 0, 1): 0.3}, r"keyed \(state, action\)"),
        ({16: 1}, "keyed by the observation"),
        (np.ones((10, 10, 2), int), r"This one's is \(10, 10, 2\)"),
        (np.ones((32, 11, 2)), "astype"),
        (torch.nn.Linear(18, 1), "logits or action values of shape"),
        (torch.nn.GRU(18, 6), "module's memory"),
        (torch.nn.Linear(30, 6), "cannot be multiplied"),
        (lambda observation, info: 0, "may take action_mask and env, but not info"),
        (
            lambda observation: {}[observation[0]],
            r"raised KeyError: .* \(on \S+ \S+ \(.+\) against \S+\), at .*test_kinds.py",
        ),
        (
            SimpleNamespace(predict=lambda batch: ([{20: 0}[total] for total in batch[:, 0]], None)),
            r"KeyError: .* \(on ",
        ),
        (SimpleNamespace(predict=lambda batch: (batch[:, 0], None)), r"is not an action \(on "),
    ],
)
def test_a_policy_that_cannot_be_read_or_that_fails_is_named(policy, message):
    with pytest.raises(ValueError, match=message):
        evaluate(policy, rounds=1000)


@pytest.mark.usefixtures("rough_regret")
def test_a_wrapper_applies_to_a_chart_and_to_a_compiled_counter():
    score = evaluate(BASIC, wrapper=spoilt, rounds=ROUNDS)
    assert (score.exact, score.regret > 0.05) == (False, True)
    assert agrees(score, plain_average(lambda seen, _: BASIC(seen), spoilt))
    flat = {"bets": (1,), "rounds": 15_000}
    counter = HI_LO.at(game_of(COUNTING, bets=(1,)))
    average = plain_average(lambda seen, _: counter(seen), spoilt, COUNTING, **flat)
    assert all(agrees(evaluate(policy, COUNTING, spoilt, **flat), average) for policy in (HI_LO, BASIC))


class Stander(Chart):
    def predict(self, observation, **_):
        return np.zeros(len(observation), int), None


class Caller(Chart):
    def __call__(self, observation):
        return Action.STAND


@pytest.mark.parametrize("kind", [Stander, Caller])
@pytest.mark.parametrize("env_id", [FULL, COUNTING])
@pytest.mark.usefixtures("rough_regret")
def test_a_charts_subclass_plays_by_its_override(kind, env_id):
    score = evaluate(kind(BASIC.codes), env_id, rounds=20_000)
    assert score.expected_return == pytest.approx(-0.16, abs=3 * score.standard_error + 0.003)
    with pytest.raises(ValueError, match="simulate plays a Chart"):
        simulate(kind(BASIC.codes))


def test_an_unrelated_method_named_at_is_not_called():
    policy = SimpleNamespace(predict=BASIC.predict, at=pytest.fail)
    assert evaluate(policy, rounds=1000).regret == 0


class Planner(gymnasium.Wrapper):
    def step(self, action):
        for twin in (self.unwrapped.clone(), copy.deepcopy(self.unwrapped)):
            twin.step(Action.HIT)
        return self.env.step(action)


def test_steps_on_clones_and_copies_are_no_part_of_the_score():
    def planning(observation, env):
        env.clone().step(Action.HIT)
        return BASIC(observation)

    assert evaluate(lambda observation: BASIC(observation), wrapper=Planner, rounds=2000).regret == 0
    assert evaluate(planning, rounds=2000).regret == 0


def resetting(**arguments):
    class Resets(gymnasium.Wrapper):
        def reset(self, *, seed=None, options=None):
            return self.env.reset(**{"seed": seed} | arguments)

    return Resets


class Idle(gymnasium.Wrapper):
    def step(self, action):
        return self.unwrapped.clone().step(action)[0], 0, False, False, {}


@pytest.mark.filterwarnings("ignore")  # Minari's own, and its folder's
@pytest.mark.parametrize(
    "wrapper", [minari.DataCollector, resetting(seed=0), resetting(options={"cards": "A 9 K"}), Idle]
)
def test_a_wrapper_that_changes_the_cards_or_never_plays_is_refused(wrapper, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    with pytest.raises(ValueError, match=r"changes the cards|never passes an action"):
        evaluate(lambda observation: BASIC(observation), wrapper=wrapper, rounds=1000)


def test_a_seed_fixes_a_sampling_policy_and_leaves_the_generators_alone():
    def coin(_):
        return int(random.random() + np.random.random() + torch.rand(()) < 1)

    before = random.getstate(), torch.get_rng_state()
    assert evaluate(coin, rounds=500) == evaluate(coin, rounds=500)
    assert (random.getstate(), torch.get_rng_state().tolist()) == (before[0], before[1].tolist())
