"""Scores with the luck taken out are unbiased, and their intervals are honest."""

import copy

import pytest

from blackjack_env import Action, Rules, evaluate, solve
from blackjack_env._util.seeds import derive_seed
from blackjack_env.agents.counter import HI_LO, CountingSystem
from blackjack_env.envs.lookup import game_of
from blackjack_env.game.ids import COUNTING
from blackjack_env.policies.door import as_policy
from blackjack_env.scoring.counting.ledger import LEDGER
from blackjack_env.scoring.ratios import ratio
from blackjack_env.scoring.recording import LUCK, ROUNDS, WON, Plan, Recording
from blackjack_env.strategy.solution import solution_of

GAMES = {
    "default": {},
    "no hole card": {"peek": False, "decks": 2},
    "early surrender": {"surrender": "early", "decks": 2, "resplit_aces": True, "hit_split_aces": True},
    "one deck to the last card": {"decks": 1, "penetration": 1},
    "seven seats, sitting out": {"decks": 2, "seats": 7, "seat": 3, "bets": (0, 1, 8)},
    "seven seats on one deck": {
        "decks": 1,
        "seats": 7,
        "seat": 6,
        "penetration": 0.9,
        "peek": False,
        "surrender": "early",
    },
}


def wild(game):
    """It insures, splits every pair, and doubles stiff hands."""
    cells = {(f"pair {points}", up): "P" for points in "23456789TA" for up in range(1, 11)}
    return solve(game.rules).basic_strategy.replace(cells | {("12-13", up): "Dh" for up in range(1, 11)}, insures=True)


def recorded(given, game, rounds, seed=0):
    recording = Recording(as_policy(given, game), LEDGER, Plan(None, 0, 1, lambda **_: None), rounds)
    recording.aids["others"] = solution_of(game.rules).basic_strategy.playbook.ravel()
    recording.play(rounds, seed)
    return recording.sums["moments"]


@pytest.mark.parametrize("name", GAMES)
def test_luck_averages_zero_and_is_most_of_the_noise(name):
    game = game_of(COUNTING, **GAMES[name])
    quieter = 1.2 if game.decks == 1 else 2  # on one deck, which shoes come up counts for more
    for policy in (HI_LO, wild(game)):
        moments = recorded(policy, game, 1_500_000)
        luck, error = ratio(moments, LUCK, ROUNDS)
        assert luck == pytest.approx(0, abs=3.3 * error)
        assert error > quieter * ratio(moments, WON, ROUNDS).standard_error


@pytest.mark.parametrize(
    "rules",
    [
        Rules(decks=1, insurance=True),
        Rules(decks=1, peek=False, insurance=True, surrender="early"),
        Rules(decks=2, surrender="early", dealer="H17", resplit_aces=True, hit_split_aces=True),
    ],
    ids=str,
)
def test_without_its_luck_a_chart_wins_its_exact_value(rules):
    """This is ten times as fine a check as that the luck averages zero."""
    game = game_of(COUNTING, rules=rules, penetration=0)
    for chart in (solve(rules).basic_strategy, solve(rules).basic_strategy.replace(insures=True)):
        won, error = ratio(recorded(chart, game, 10**6), WON, ROUNDS)
        assert (won, error < 1.5e-4) == (pytest.approx(chart.expected_return(rules), abs=3.3 * error), True)


def test_a_compiled_policy_plays_the_same_through_observations():
    game = game_of(COUNTING, decks=2, seats=2, seat=1, bets=(0, 1, 4), surrender="late", on_illegal="raise")
    policy = CountingSystem(ramp={-1: 1, 2: 4}).at(game)
    compiled, asked = (
        recorded(policy, game, 1000, 5),
        recorded(lambda seen: policy(seen), game, 1000, derive_seed(5, 0)),
    )
    assert compiled.tolist() == asked.tolist()


def test_a_planner_that_sees_the_next_card_is_refused():
    def peeking(observation, env):
        return int(observation[3] and not copy.deepcopy(env).step(Action.HIT)[2])

    with pytest.raises(ValueError, match="sees cards that are hidden"):
        evaluate(peeking, rounds=6000)
