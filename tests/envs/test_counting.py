"""Bets, counts and seats in Blackjack-Counting-v0, alone and through PettingZoo."""

import copy
import random
from collections import Counter

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test, seed_test

from blackjack_env import Action, IllegalAction, Phase
from blackjack_env import pettingzoo as zoo
from tests.oracle import SEVEN_PAIRS, rule_sets

COUNTING = "Blackjack-Counting-v0"
BET_1, BET_2, BET_4, BET_8 = range(6, 10)
DECK = np.array([4] * 9 + [16])
HI_LO = np.array([-1, 1, 1, 1, 1, 1, 0, 0, 0, -1])


def face_up(view):
    cards = Counter(
        card.points for hand in [view.dealer, *(h for seat in view.seats for h in seat.hands)] for card in hand
    )
    return np.array([cards[points] for points in range(1, 11)])


@settings(max_examples=60)
@given(
    st.sampled_from([{}, {"peek": False}, {"surrender": "early", "resplit_aces": True, "hit_split_aces": True}]),
    st.sampled_from([1, 2]),
    st.sampled_from([1, 0.75, 0]),
    st.integers(1, 7),
    st.sampled_from(["shoe", "round"]),
    st.integers(0, 2**32),
)
def test_every_count_equals_a_recount_of_the_cards_shown(rules, decks, penetration, seats, episode, seed):
    chance = random.Random(seed)
    options = {"decks": decks, "penetration": penetration, "episode": episode, "seats": seats, "bets": (1, 0), **rules}
    seat = chance.randrange(seats)
    envs = [
        gymnasium.make(COUNTING, observation=kind, seat=seat, **options) for kind in ("composition", "hi-lo", "cards")
    ]
    (composition, info), (hi_lo, _), (cards, _) = (env.reset(seed=seed) for env in envs)
    discards, remembered, table = np.zeros(10), np.zeros(10), np.zeros(10)
    for _ in range(120):
        seen = (
            table
            if discards.sum() + table.sum() + (table.any() and options.get("peek", True)) > 52 * decks
            else discards + table
        )
        unseen = decks * DECK - seen
        depth = seen.sum() / (52 * decks)
        remembered = remembered * (1 - cards[-1]) + 4 * cards[-11:-1]
        assert remembered == pytest.approx(seen)
        assert composition[-11:] == pytest.approx([*unseen / max(unseen.sum(), 1), depth], abs=1e-6)
        assert hi_lo[-2:] == pytest.approx([HI_LO @ seen * 52 / max(unseen.sum(), 1) / 10, depth], abs=1e-5)
        assert all(each in env.observation_space for each, env in zip((composition, hi_lo, cards), envs, strict=True))

        action = chance.choice(np.flatnonzero(info["action_mask"]))
        (composition, _, ended, _, info), (hi_lo, *_), (cards, *_) = (env.step(action) for env in envs)
        view = envs[0].unwrapped.view
        table = face_up(view)
        if view.phase == Phase.BETTING:
            discards, table = discards + table, np.zeros(10)
            cut = discards.sum() >= max(penetration * 52 * decks, 1)
            assert ended == (cut or episode == "round")
            discards = discards * (not cut)
        if ended:
            (composition, info), (hi_lo, _), (cards, _) = (env.reset() for env in envs)


def test_a_borrowed_deck_is_counted_as_unseen():
    table, most = zoo.env(7, decks=1, episode="round"), 0
    for seed in range(20):
        table.reset(seed, {"cards": SEVEN_PAIRS})
        while not table.terminations["seat_0"]:
            seen, shown = table.last()[0], face_up(table.view)
            unseen = DECK * (1 + (shown.sum() >= 52)) - shown
            assert seen["observation"][-11:-1] == pytest.approx(unseen / unseen.sum(), abs=1e-6)
            most = max(most, shown.sum())
            table.step(next(action for action in (Action.SPLIT, Action.HIT, BET_1) if seen["action_mask"][action]))
    assert most > 52


@pytest.mark.parametrize("kind", ["composition", "hi-lo", "cards"])
def test_with_a_shuffle_every_round_every_betting_observation_is_the_same(kind):
    env = gymnasium.make(COUNTING, penetration=0, observation=kind, episode="round")
    first = env.reset(seed=0)[0]
    for _ in range(200):
        observation, _, ended, _, _ = env.step(Action.HIT)
        if ended:
            assert (observation == first).all()
            assert (env.reset()[0] == first).all()


def test_rewards_are_in_the_units_of_the_bet_and_insurance_is_on():
    env = gymnasium.make(COUNTING)
    assert env.reset(seed=0, options={"cards": "A 9 K 7  T A 9 K"})[1]["action_mask"].tolist() == [0] * 6 + [1] * 4
    assert env.step(BET_4)[1] == 6  # a natural is paid at the bet's own step
    assert env.step(BET_8)[4]["action_mask"].tolist() == [1, 0, 0, 0, 0, 1, 0, 0, 0, 0]
    _, reward, ended, _, info = env.step(Action.INSURE)
    assert (reward, ended, info["hand_results"][0]) == (0, False, -8)


def test_a_bet_of_nothing_is_played_by_basic_strategy():
    env = gymnasium.make(COUNTING, bets=(5, 0))
    env.reset(seed=0, options={"cards": "5 6 6 T 2 T"})
    _, reward, _, _, info = env.step(Action.HIT)  # illegal, and so the smallest bet
    assert (reward, info["illegal_action"]) == (0, True)
    assert [card.points for card in env.unwrapped.view.seats[0].hands[0]] == [5, 6, 2]  # doubled


def test_other_seats_play_basic_strategy_in_order():
    env = gymnasium.make(COUNTING, seats=3, seat=1)
    env.reset(seed=0, options={"cards": "T T T 7  6 T 2 T  5 9"})
    env.step(BET_2)
    assert [seat.hands[0].value for seat in env.unwrapped.view.seats] == [21, 20, 12]
    assert env.step(Action.STAND)[1] == 2
    assert [seat.hands[0].value for seat in env.unwrapped.view.seats] == [21, 20, 21]


def test_an_abandoned_round_shows_its_hole_card():
    env = gymnasium.make(COUNTING, decks=1, episode="round")
    env.reset(seed=0, options={"cards": "T T T 5"})
    env.step(BET_1)
    assert env.reset()[0][-11:-1] * 48 == pytest.approx([4, 4, 4, 4, 3, 4, 4, 4, 4, 13])
    env = gymnasium.make(COUNTING, episode="round", observation="cards")
    env.reset(seed=0, options={"cards": "T T T 5"})
    env.step(BET_1)
    assert (4 * env.reset()[0][-11:-1]).tolist() == [0, 0, 0, 0, 1, 0, 0, 0, 0, 0]


def test_a_move_before_the_bet_can_be_refused():
    env = gymnasium.make(COUNTING, on_illegal="raise")
    env.reset(seed=0)
    with pytest.raises(IllegalAction, match=r"bets come first. Legal actions: 6 \(bet 1\)"):
        env.step(Action.HIT)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bets": (0,)}, "one of them above 0"),
        ({"bets": (1, 1)}, "different sizes"),
        ({"bets": (1.5,)}, "whole number"),
        ({"decks": None}, "nothing to count"),
        ({"seats": 2, "seat": 2}, "from 0 to 1"),
        ({"observation": "hilo"}, "'hi-lo'"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(COUNTING, **options)


# PettingZoo's test advises against the dict observations that its own card games use.
@pytest.mark.filterwarnings("ignore:Observation (is not a NumPy|space for each agent probably)")
@pytest.mark.parametrize("options", [{}, {"seats": 7, "bets": (0, 1), "episode": "round", "observation": "cards"}])
def test_pettingzoos_own_tests_pass(options):
    api_test(zoo.env(**options), num_cycles=300)
    seed_test(lambda: zoo.env(**options), num_cycles=100)


@settings(max_examples=30)
@given(rule_sets(decks=(1,)), st.sampled_from(["composition", "cards"]), st.integers(0, 2**32))
def test_one_seat_through_pettingzoo_is_the_gymnasium_environment(rules, kind, seed):
    single, table = gymnasium.make(COUNTING, rules=rules, observation=kind), zoo.env(1, rules=rules, observation=kind)
    (observation, info), reward, ended, chance = single.reset(seed=seed), 0, False, random.Random(seed)
    table.reset(seed)
    while not ended:
        seen, *outcome = table.last()
        assert (seen["observation"] == observation).all()
        assert (seen["action_mask"] == info["action_mask"]).all()
        assert outcome[:2] == [reward, False]
        table.step(action := chance.randrange(10))
        observation, reward, ended, _, info = single.step(action)
    assert table.last()[1:3] == (reward, True)


def test_seats_bet_and_then_play_in_order_and_each_sees_the_cards_since_its_own_step():
    table = zoo.env(2, observation="cards", render_mode="ansi")
    table.reset(0, {"cards": "T 9 7  6 9 T  5"})
    turns = []
    for action in (BET_2, BET_8, Action.HIT):
        turns.append(table.agent_selection)
        table.step(action)
    assert [*turns, table.agent_selection] == ["seat_0", "seat_1", "seat_0", "seat_1"]
    assert [4 * table.observe(agent)["observation"][-11:-1].sum() for agent in table.agents] == [1, 6]
    table = copy.deepcopy(table)
    table.step(Action.STAND)
    assert table.rewards == {"seat_0": 2, "seat_1": 8}
    assert "stake 8, win" in table.render()
