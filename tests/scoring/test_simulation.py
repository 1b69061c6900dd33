"""The engine against exact values."""

import os
import signal
import threading

import gymnasium
import numpy as np
import pytest
from scipy import stats

from blackjack_env import Rules, simulate, solve
from tests.figures import PROOF_GAMES, published_chart, random_rules, rows, rules_named, rules_of

BASIC = published_chart("4-8d-s17-das-ns")


@pytest.mark.parametrize(
    "row", [row for row in rows("game_values") if row["rules_id"] in PROOF_GAMES], ids=lambda row: row["rules_id"]
)
def test_a_published_chart_returns_its_exact_value(row):
    result = simulate(published_chart(row["chart_id"]), rules_of(row), 10**7, seed=1)
    assert result.expected_return == pytest.approx(float(row["ev_chart"]), abs=4 * result.standard_error)


@pytest.mark.parametrize("rules", list(random_rules()), ids=str)
def test_solver_and_engine_agree(rules):
    solution = solve(rules)
    # Splitting everything and insuring make the rare rules count for enough to be seen.
    wild = solution.basic_strategy.replace(
        {(f"pair {p}", up): "P" for p in "23456789TA" for up in range(1, 11)}, insures=True
    )
    for seed, chart in enumerate([solution.basic_strategy, wild]):
        result = simulate(chart, rules, 2 * 10**6, seed)
        assert result.expected_return == pytest.approx(chart.expected_return(rules), abs=4 * result.standard_error)


@pytest.mark.parametrize("rules_id", ["6d-s17-dany-das-h2", "6d-h17-dany-das-h2", "1d-s17-dany-das-h2"])
def test_the_distribution_of_a_rounds_result(rules_id):
    exact = [row for row in rows("round_distribution") if row["rules_id"] == rules_id and row["strategy"] != "CDZ-"]
    chances = {float(row["net"]): float(row["probability"]) for row in exact if float(row["probability"])}
    result = simulate(published_chart(exact[0]["strategy"]), rules_named(rules_id), 10**7, seed=2)
    assert list(result.distribution) == sorted(chances)
    observed, expected = ([10**7 * shares[net] for net in chances] for shares in (result.distribution, chances))
    assert stats.chisquare(observed, expected).pvalue > 0.001
    assert result.push_rate == result.distribution[0]
    assert result.win_rate + result.push_rate + result.loss_rate == pytest.approx(1)


def test_the_chart_returns_its_exact_value_through_the_vector_env():
    env, won, rounds = gymnasium.make_vec("Blackjack-Full-v0", 4096), 0, 0
    observations, _ = env.reset(seed=0)
    for _ in range(2000):
        observations, rewards, ended, _, _ = env.step(BASIC.predict(observations)[0])
        won, rounds = won + rewards.sum(), rounds + ended.sum()
    assert won / rounds == pytest.approx(-0.0040592, abs=4 * 1.15 / rounds**0.5)


def test_the_result_does_not_depend_on_the_workers():
    one, two = (simulate(BASIC, rounds=3 * 2**20 + 5, seed=3, penetration=0.75, workers=workers) for workers in (1, 2))
    assert one == two
    assert one.standard_deviation == pytest.approx(1.154, abs=0.003)


def test_the_error_over_shoes_matches_the_spread_over_seeds():
    results = [simulate(BASIC, Rules(decks=2), 5000, seed, penetration=0.75) for seed in range(600)]
    spread = np.std([result.expected_return for result in results])
    assert spread == pytest.approx(np.mean([result.standard_error for result in results]), rel=0.09)


def test_ctrl_c_stops_a_simulation_that_would_take_hours():
    simulate(BASIC, rounds=1)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        simulate(BASIC, rounds=10**12)


@pytest.mark.parametrize(
    "options", [{"rounds": 0}, {"rounds": 1e14}, {"workers": 0}, {"penetration": 75}, {"seed": -1}]
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        simulate(BASIC, **options)
