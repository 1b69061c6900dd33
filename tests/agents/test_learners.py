"""Baselines play as named, and learners learn, repeat and resume."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

from blackjack_env import Action, evaluate
from blackjack_env.agents import baselines
from blackjack_env.agents.casino import Casino, OverBudget
from blackjack_env.agents.catalogue import LEARNERS, make_learner, options_for
from blackjack_env.agents.compiled.monte_carlo import result_of_hand
from blackjack_env.agents.compiled.q_learning import best_value
from blackjack_env.agents.compiled.sarsa import value_of_move_made
from blackjack_env.agents.counter import CountingSystem
from blackjack_env.envs.lookup import game_of
from blackjack_env.game.cards import HI_LO_TAGS
from blackjack_env.game.ids import COUNTING, FULL
from blackjack_env.strategy.notation import ROWS

EVERY_LEARNER = [(name, env_id) for name, entry in LEARNERS.items() for env_id in entry.options]


def untrained(name, steps, env_id=FULL, seed=1, threads=1, **settings):
    casino = Casino(env_id, {**LEARNERS[name].settings, **settings}, steps, threads=threads)
    return make_learner(name, casino, seed, options_for(name, env_id)(steps=steps))


def trained(name, steps, env_id=FULL, **settings):
    learner = untrained(name, steps, env_id, **settings)
    for _ in range(5):
        learner.learn(steps // 5)
    return learner


def same_state(one, other):
    return all(np.array_equal(array, other.state()[name]) for name, array in one.state().items())


def test_baselines_play_as_they_are_named():
    mimic, careful = baselines.mimic_dealer(game_of(FULL, dealer="H17")), baselines.never_bust(game_of(FULL))
    assert [mimic[hand, 6] for hand in ("16", "17", "soft 17", "soft 18", "8,8")] == ["H", "S", "H", "S", "H"]
    assert [careful[hand, 10] for hand in ("11", "12", "soft 17", "A,A")] == ["H", "S", "H", "H"]


@pytest.mark.parametrize("name", ["q-learning", "monte-carlo", "sarsa"])
def test_a_tabular_learner_nears_basic_strategy_pairs_and_offers_included(name):
    rules = {"surrender": "early", "insurance": True}
    score = evaluate(trained(name, 15_000_000, **rules).policy(), **rules)
    assert score.regret < 0.0007  # crediting a split with the whole round would stall at four times that
    assert [score.chart[cell] for cell in [("8,8", 7), ("T,T", 6), ("9,9", 5), ("14", "A")]] == ["P", "S", "P", "Rh"]
    assert not score.chart.insures


def test_the_three_tabular_learners_back_up_different_values():
    """Exploring at random, a hit on 12 is worth the best play after it only to Q-learning."""

    def hit_on_12_against_10(name):
        options = options_for(name, FULL)(steps=3_000_000, epsilon=1, opening_epsilon=1)
        learner = make_learner(name, Casino(FULL, {}, options.steps), 0, options)
        learner.learn(options.steps)
        return learner.values.reshape(2, 11, len(ROWS), 6)[0, 10, ROWS.index(("hard", 12)), Action.HIT]

    assert hit_on_12_against_10("q-learning") == pytest.approx(-0.38, abs=0.03)
    assert [hit_on_12_against_10(name) for name in ("sarsa", "monte-carlo")] == pytest.approx([-0.56] * 2, abs=0.04)
    values, hit_or_stand = np.array([0.5, -0.25, 0, 0, 0, 0]), 0b11  # it hit, and went on to lose
    backups = best_value, value_of_move_made, result_of_hand
    assert [backup(values, hit_or_stand, Action.HIT, -1.0) for backup in backups] == [0.5, -0.25, -1]


@pytest.mark.parametrize(("name", "steps", "regret"), [("ppo", 600_000, 0.006), ("dqn", 600_000, 0.006)])
def test_a_network_learns_and_plays_only_legal_moves(name, steps, regret):
    score = evaluate(trained(name, steps).policy(), rounds=50_000)
    assert score.regret < regret  # copying the dealer has 0.053
    assert score.illegal_rate == 0


@pytest.mark.usefixtures("rough_regret")
def test_the_linear_learner_discovers_counting():
    policy = trained("linear", 15_000_000, COUNTING, decks=1).policy()
    assert np.corrcoef(policy.card_weights, HI_LO_TAGS[1:])[0, 1] > 0.9
    score = evaluate(policy, COUNTING, rounds=500_000, decks=1)
    assert score.per_100_rounds > 9
    # Even at the lowest count the last few cards can favour the player: perfect play bets about 1.6 there.
    assert score.by_true_count[0].mean_bet < 2 < 7.5 < score.by_true_count[-1].mean_bet


@pytest.mark.parametrize(("name", "env_id"), EVERY_LEARNER)
def test_a_seed_fixes_the_agent_and_saved_state_resumes_it_exactly(name, env_id):
    budget = 80_000 if name == "ppo" else 20_000  # PPO makes 400 updates of any budget, and 100 show as much
    whole, resumed, other = (untrained(name, budget, env_id, seed) for seed in (1, 1, 2))
    whole.learn(10_000)
    resumed.restore(copy.deepcopy(whole.state()))
    resumed.casino.steps = whole.casino.steps
    other.learn(10_000)
    for learner in (whole, resumed, other):
        learner.learn(10_000)
    assert same_state(whole, resumed)
    assert not same_state(whole, other)
    assert whole.casino.steps == pytest.approx(20_000, abs=1000)


def test_threads_do_not_change_the_linear_learner():
    one, two = (untrained("linear", 10**8, COUNTING, threads=threads) for threads in (1, 2))
    for learner in (one, two):
        learner.casino.steps = 10**7  # where one fit takes several chunks
        learner.learn(2_500_000)
    assert same_state(one, two)


def test_learners_never_consult_the_solver():
    script = (
        "import sys; from tests.agents.test_learners import *\n"
        "import blackjack_env.strategy.solution as solver\n"
        "solver.Solution.__init__ = None; solver._kept_solution.cache_clear()\n"
        "for name, env_id in EVERY_LEARNER: trained(name, 2500, env_id).policy()"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_casino_counts_steps_through_every_interface_and_on_copies():
    casino = Casino(FULL, {}, 1000)
    env, vector, sb3 = casino.make(), casino.make_vec(10), casino.make_sb3(7)
    env.reset()
    for table in (env.clone(), copy.deepcopy(env), env):
        table.step(0)
    vector.reset()
    sb3.reset()
    for _ in range(2):
        vector.step(np.zeros(10, int))  # the second only starts new rounds
        sb3.step(np.zeros(7, int))
    assert casino.steps == 3 + 10 + 14
    with pytest.raises(OverBudget, match="budget so far is 1,000"):
        [sb3.step(np.zeros(7, int)) for _ in range(200)]


def test_a_casino_and_its_tables_refuse_to_go_to_another_process(monkeypatch):
    casino = Casino(FULL, {}, 1000)
    env = casino.make()
    env.reset()
    for thing in (casino, casino.make, env, casino.make_vec(2)):
        with pytest.raises(RuntimeError, match="cannot be pickled or forked"):
            pickle.dumps(thing)
    monkeypatch.setattr("os.getpid", lambda: 0)  # as after a fork
    for call in (casino.make, lambda: env.step(0)):
        with pytest.raises(RuntimeError, match="cannot be pickled or forked"):
            call()


def test_a_users_counting_system_sets_its_bets_and_plays():
    game = game_of(COUNTING, bets=(0, 1, 5, 10))
    system = CountingSystem(ramp={-1: 1, 2: 5, 4: 10}, plays=[("soft 19", 6, 1, "Ds", "S")], insure_at=None)
    assert [system.bet(count, game) for count in (-2, -1, 1, 2, 4)] == [0, 1, 1, 5, 10]
    assert [system.chart(count, game)["A,8", 6] for count in (0, 1)] == ["S", "Ds"]
    assert not system.chart(20, game).insures
    with pytest.raises(ValueError, match="only a pair can split"):
        CountingSystem(plays=[("16", 10, 0, "P", "H")])
