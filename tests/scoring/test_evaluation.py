"""Scores for every kind of policy."""

import itertools
import json

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation, TimeLimit, TransformObservation

from blackjack_env import Action, Chart, Observation, Rules, evaluate, simulate, solve
from blackjack_env.agents.baselines import RandomPlayer
from blackjack_env.agents.counter import HI_LO, CountingSystem
from blackjack_env.envs.lookup import game_of
from blackjack_env.game.ids import FULL
from blackjack_env.wrappers import Tabular

COUNTING = "Blackjack-Counting-v0"
SOLUTION = solve()
BASIC = SOLUTION.basic_strategy
TIMID = BASIC.replace({("hard 16", 10): "S", ("hard 11", 6): "H", ("pair 8", "A"): "H"})


class Batched:
    def __init__(self, choose, pure=False):
        self.choose, self.is_pure = choose, pure

    def predict(self, observations, state=None, episode_start=None, deterministic=True):
        return self.choose(observations), None


def plays_as_without_das(observations):
    """It departs from its chart only on split hands, and its exact value is known: the chart's without DAS."""
    observations = observations.copy()
    observations[:, 4] *= observations[:, 10] == 0
    return BASIC.predict(observations)[0]


def test_a_chart_is_scored_exactly_with_its_mistakes_costliest_first():
    score = evaluate(TIMID)
    assert (score.exact, score.standard_error, score.chart) == (True, 0, TIMID)
    assert score.regret == pytest.approx(SOLUTION.basic_return - TIMID.expected_return(), abs=1e-15)
    assert [mistake[:4] for mistake in score.mistakes] == [
        ("hard 11", "6", "H", "Dh"),
        ("hard 16", "10", "S", "H"),
        ("pair 8", "A", "H", "P"),
    ]
    assert sum(mistake.cost for mistake in score.mistakes) == pytest.approx(score.regret)  # the upcards differ
    assert 0.99 < score.agreement < 1
    assert 0.96 < score.weighted_agreement < 0.98
    assert json.loads(json.dumps(score.to_dict()))["chart"]["hard 16"][8] == "S"


def test_a_cell_that_plays_the_same_under_these_rules_is_no_mistake():
    chart = BASIC.replace({("hard 16", 10): "Rh"})
    assert (evaluate(chart).mistakes, evaluate(chart).agreement) == ((), 1)


def test_insuring_is_a_mistake_with_its_cost():
    score = evaluate(BASIC.replace(insures=True), insurance=True)
    assert score.regret == pytest.approx(1 / 13 * 0.5 * (1 - 3 * 96 / 311))
    assert score.mistakes[0].hand == "insurance"


def unflatten(flat):
    return np.array([np.flatnonzero(row) for row in flat]) - np.cumsum([0, 32, 11, *[2] * 6, 5, 2, 11])


@pytest.mark.parametrize(
    ("policy", "wrapper"),
    [
        (lambda observation: TIMID(observation), None),
        (lambda key: {key: TIMID(key)}[key], Tabular),
        (Batched(lambda batch: TIMID.predict(batch)[0], pure=True), Tabular),
        (Batched(lambda flat: TIMID.predict(unflatten(flat))[0]), lambda env: FlattenObservation(Tabular(env))),
        (Batched(lambda batch: TIMID.predict(-batch)[0]), lambda env: TransformObservation(env, np.negative, None)),
    ],
)
def test_any_other_policy_is_estimated_and_its_chart_is_read(policy, wrapper):
    score = evaluate(policy, wrapper=wrapper, rounds=20_000)
    assert not score.exact
    assert 0 < score.standard_error < 3e-4  # plain averaging would give 8e-3
    assert score.expected_return == pytest.approx(TIMID.expected_return(), abs=3 * score.standard_error)
    assert score.chart == TIMID


def test_intervals_cover_the_true_value_95_times_in_100():
    truth, policy = BASIC.expected_return(Rules(double_after_split=False)), Batched(plays_as_without_das, pure=True)
    scores = [evaluate(policy, rounds=40_000, seed=seed) for seed in range(150)]
    assert 136 <= sum(score.interval[0] <= truth <= score.interval[1] for score in scores) <= 148
    assert np.mean([score.expected_return for score in scores]) == pytest.approx(
        truth, abs=3 * scores[0].standard_error / 150**0.5
    )


def test_a_stateful_function_is_scored_as_it_really_plays():
    rounds = itertools.count()
    stands_this_round = False

    def every_tenth_round_stands(observation):
        nonlocal stands_this_round
        if observation[4] and not observation[10]:
            stands_this_round = next(rounds) % 10 == 0
        return Action.STAND if stands_this_round else BASIC(observation)

    standing = BASIC.replace({(label, up): "S" for label, _ in BASIC.rows() for up in range(1, 11)})
    score = evaluate(every_tenth_round_stands, rounds=60_000)
    assert score.regret == pytest.approx(0.1 * evaluate(standing).regret, abs=3 * score.standard_error)
    assert score.regret > 8 * score.standard_error


def test_a_policy_that_claims_purity_but_wavers_is_not_remembered():
    chance = np.random.default_rng(0)

    def wavering(batch):
        return np.where(chance.random(len(batch)) < 0.05, Action.HIT, BASIC.predict(batch)[0])

    claimed, honest = (evaluate(Batched(wavering, pure), rounds=200_000) for pure in (True, False))
    assert claimed.regret == pytest.approx(honest.regret, abs=4 * honest.standard_error)
    assert claimed.standard_error == pytest.approx(honest.standard_error, rel=0.1)


def test_illegal_actions_are_counted_and_stand():
    score = evaluate(lambda _: Action.INSURE, rounds=3000)
    assert score.illegal_rate == 1
    assert score.expected_return == pytest.approx(evaluate(lambda _: 0, rounds=3000).expected_return)
    assert ("hard 20", "2") in score.unvisited
    assert evaluate(RandomPlayer(), rounds=3000).illegal_rate == 0


def test_with_a_cut_card_a_chart_is_simulated_beside_basic_strategy_on_the_same_shoes():
    assert evaluate(BASIC, penetration=0.75, rounds=10**5).regret == 0
    poor = BASIC.replace({("hard 11", up): "S" for up in range(1, 11)})
    score, plain = evaluate(poor, decks=1, penetration=0.5, rounds=10**6), simulate(poor, {"decks": 1}, 10**7, 0, 0.5)
    assert not score.exact
    assert score.expected_return == pytest.approx(
        plain.expected_return, abs=3 * np.hypot(score.standard_error, plain.standard_error)
    )


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        ("basic", {}, "a policy is a Chart"),
        (lambda _: 9, {}, "9 is not an action"),
        (Batched(lambda _: 0), {}, "an action for each"),
        (BASIC, {"env_id": "FrozenLake-v1"}, "not one of this package's"),
        (HI_LO, {"env_id": FULL}, "plays Blackjack-Counting-v0"),
        (HI_LO, {"rounds": 100}, "an honest interval takes"),
        (BASIC, {"rounds": 1, "penetration": 0.75}, "an honest interval takes"),
        (BASIC, {"workers": 0}, "workers must be"),
        (CountingSystem(ramp={1: 3, 2: 6}), {"bets": (1, 2, 6)}, "the ramp bets 3"),
        (lambda _: 1, {"wrapper": lambda env: TimeLimit(env, 1)}, "cut an episode short"),
    ],
)
def test_what_cannot_be_scored_is_refused(policy, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(policy, **options)


def test_a_function_is_scored_for_counting_with_its_illegal_actions():
    score = evaluate(lambda _: 9, COUNTING, rounds=20_000)  # bets 8, and then stands by default
    assert (score.mean_bet, score.score, score.risk_of_ruin()) == (8, 0, 1)
    assert score.return_per_unit_bet == pytest.approx(-0.16, abs=3 * score.return_per_unit_bet_standard_error)
    assert 0.45 < score.illegal_rate < 0.55


@pytest.mark.usefixtures("rough_regret")
def test_a_chart_is_a_flat_bettor():
    score = evaluate(BASIC, COUNTING, rounds=10**6, bets=(0, 2, 4))
    assert score.mean_bet == 2
    assert score.standard_deviation == pytest.approx(2 * 1.154, abs=0.01)
    assert Observation._fields == gymnasium.make(COUNTING).unwrapped.fields[:18]


def test_a_ramp_brings_its_own_bets():
    score = evaluate(CountingSystem(ramp={1: 3, 2: 6, 3: 12}), rounds=10**5)
    assert [row.mean_bet for row in score.by_true_count if 0 <= row.true_count <= 3] == [1, 3, 6, 12]


def test_a_system_that_is_told_not_to_insure_never_does():
    assert not CountingSystem(insure_at=False).chart(40, game_of(COUNTING)).insures
    with pytest.raises(ValueError, match="the count from which to insure"):
        CountingSystem(insure_at=True)


@pytest.mark.parametrize("kind", ["hi-lo", "cards"])
def test_a_counter_refuses_another_kind_of_observation(kind):
    with pytest.raises(ValueError, match=r"has 30 fields|reads observation='composition'"):
        HI_LO.at(gymnasium.make(COUNTING))(gymnasium.make(COUNTING, observation=kind).reset(seed=0)[0])


def test_cells_that_play_never_reached_are_marked_in_every_form(tmp_path):
    score = evaluate(lambda _: Action.STAND, rounds=50_000)
    assert "hard 20  ·  ·  ·" in str(score.chart)
    assert score.to_dict()["chart"]["hard 20"] == [None] * 10
    score.chart.to_csv(tmp_path / "chart.csv")
    assert Chart.from_csv(tmp_path / "chart.csv").unvisited == set(score.unvisited)


def test_in_a_notebook_a_score_is_its_framed_chart_and_a_data_frame():
    score = evaluate(TIMID)
    assert score._repr_html_().count("box-shadow") == 3
    assert score.to_frame().loc[0, "regret"] == score.regret
    assert score.to_frame("cells").query("cost > 0")["hand"].tolist() == ["hard 11", "hard 16", "pair 8"]
