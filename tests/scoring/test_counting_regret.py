"""Regret against perfect play for the cards then unseen."""

import gymnasium
import numpy as np
import pytest

from blackjack_env import Hand, Phase, Rules, evaluate, solve
from blackjack_env.agents.counter import HI_LO
from blackjack_env.envs.lookup import game_of
from blackjack_env.game.ids import COUNTING
from blackjack_env.scoring.counting.ledger import DECISION
from blackjack_env.scoring.counting.regret import _move_costs
from blackjack_env.solver.lattice import number_of

BASIC = solve().basic_strategy
SHOE = [7, 3, 9, 4, 2, 8, 6, 5, 9, 33]


def decision(cards, upcard, action, legal, phase=Phase.PLAYING):
    points = [card.points for card in Hand(cards)]
    unseen = np.array([0, *SHOE]) - np.bincount([*points, upcard], minlength=11)
    unseen[0] = unseen.sum()
    return 0, 4.0, unseen, number_of(points), phase, upcard, sum(1 << move for move in legal), action, 1


@pytest.mark.parametrize(
    "rules", [Rules(surrender="late"), Rules(peek=False, surrender="early", insurance=True, resplit_aces=True)], ids=str
)
def test_a_move_costs_what_the_whole_solver_says_for_that_shoe(rules):
    solution, questions = (
        solve(rules, SHOE),
        [(cards, up, "playing") for cards in ("8 8", "A A", "T 6", "2 3", "A 3 3", "T T") for up in (1, 6, 10)],
    )
    questions += [("8 8", 1, "surrender"), ("T 6", 10, "surrender"), ("T 9", 1, "insurance")] * (not rules.peek)
    decisions, costs = [], []
    for cards, upcard, phase in questions:
        values = solution.action_values(cards, upcard, phase)
        decisions += [decision(cards, upcard, move, values, Phase[phase.upper()]) for move in values]
        costs += [4 * (max(values.values()) - value) for value in values.values()]
    found, is_thin = _move_costs(game_of(COUNTING, rules=rules), np.array(decisions, DECISION), 1)
    assert (found["cost"], is_thin.any()) == (pytest.approx(costs, abs=1e-12), False)


@pytest.mark.parametrize(("bets", "ceiling"), [((1, 2, 4, 8), 2.41), ((1,), -0.22)])
def test_return_and_regret_add_up_to_one_ceiling(bets, ceiling):
    for policy in (BASIC, HI_LO):
        score = evaluate(policy, COUNTING, rounds=10**6, bets=bets)
        error = 100 * np.hypot(score.standard_error, score.regret_standard_error)
        assert 100 * (score.expected_return + score.regret) == pytest.approx(ceiling, abs=3 * error + 0.01)
        assert score.regret == pytest.approx(score.bet_regret + score.play_regret + score.insurance_regret)
        assert (score.bet_regret > 0, score.inexact_share) == (len(bets) > 1, 0)


def test_hi_los_regret_is_split_and_its_costliest_mistake_is_a_small_bet():
    score = evaluate(HI_LO, rounds=2 * 10**6)
    for part, figure in {"bet_regret": 0.22, "play_regret": 0.40, "insurance_regret": 0.08}.items():
        assert 100 * getattr(score, part) == pytest.approx(
            figure, abs=0.01 + 300 * getattr(score, f"{part}_standard_error")
        )
    assert score.mistakes[0][:4] == ("bet", "", "1", "8")
    assert score.standard_deviation == pytest.approx(4.87, abs=0.03)  # of real money
    assert score.score_interval[0] < score.score == pytest.approx(1e6 / score.n0)


@pytest.mark.parametrize("settings", [{"observation": "cards"}, {"observation": "hi-lo"}, {"encoding": "one-hot"}])
@pytest.mark.usefixtures("rough_regret")
def test_the_regret_does_not_depend_on_what_the_policy_is_shown(settings):
    def score(**shown):
        return evaluate(lambda _, action_mask: 9 if action_mask[9] else 0, COUNTING, rounds=5000, **shown)

    assert score(**settings).mistakes == score().mistakes


def test_with_a_bet_of_nothing_only_the_bets_cost_and_thin_shoes_are_counted():
    settings = {"bets": (0, 1), "seats": 3, "seat": 1, "decks": 1, "penetration": 0.9}
    score = evaluate(lambda _: 6, COUNTING, rounds=5000, **settings)
    assert (score.expected_return, score.play_regret, score.insurance_regret) == (0, 0, 0)
    assert score.regret == score.bet_regret > 0.005
    assert 0.2 < score.inexact_share < 0.5
    assert "of decisions, where the regret is not exact" in str(score)


def test_the_env_gives_the_unseen_cards_on_request():
    env, tables = gymnasium.make(COUNTING, decks=1, observation="cards"), gymnasium.make_vec(COUNTING, 2, decks=1)
    for each, bet in ((env, 6), (tables, np.array([6, 6]))):
        each.reset(seed=0, options={"cards": "T 9 2 5"})
        each.step(bet)
        assert (each.unwrapped.unseen() == [4, 3, 4, 4, 4, 4, 4, 4, 3, 15]).all()
