"""Players, chips, refusals and the shoe."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from scipy import stats

from blackjack_env import Action, IllegalAction, Outcome, Phase, Rules, Shoe, Table
from blackjack_env.engine.generator import next_bits
from tests.oracle import SEVEN_PAIRS


def seated(cards, *balances, **options):
    table = Table(Rules(), Shoe.stacked(cards, seed=0), **options)
    return table, *(table.join(name, balance) for name, balance in zip("ABC", balances, strict=False))


def test_two_seats_are_dealt_and_paid_in_order():
    table, a, b = seated("A T 9 K 6 7 5 T", 1000, 1000, min_bet=10, max_bet=500)
    table.place_bet(a, 100)
    table.place_bet(b, 100)
    table.deal()
    assert table.current_player is b
    table.hit(b)
    assert (a.balance, b.balance) == (1150, 1100)
    assert [player.hands[0].outcome for player in (a, b)] == [Outcome.BLACKJACK, Outcome.WIN]


def test_a_bust_loses_even_if_the_dealer_busts_later():
    table, a, b = seated("T T 6 6 9 T T T", 100, 100)
    table.place_bet(a, 10)
    table.place_bet(b, 10)
    table.deal()
    table.hit(a)
    table.stand(b)
    assert table.dealer_hand.is_bust
    assert (a.balance, b.balance) == (90, 110)


def test_a_seat_with_no_bet_sits_out_and_a_leaver_takes_the_bet_back():
    table, a, b, c = seated("A 9 K 7", 100, 100, 100)
    table.place_bet(b, 10)
    table.place_bet(c, 10)
    assert table.leave(c) == 100
    table.deal()
    assert (a.balance, a.hands, b.balance, table.players) == (100, (), 115, (a, b))


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (lambda table, a, b: table.hit(b), "it is A's turn, not B's"),
        (lambda table, a, b: table.split(a), "not a pair.*Legal moves: stand, hit"),
        (lambda table, a, b: table.double(a), "costs 10 chips, and A's balance is 5"),
        (lambda table, a, b: table.surrender(a), "surrender is not offered"),
        (lambda table, a, b: table.insure(a), "insurance is not offered"),
        (lambda table, a, b: table.place_bet(b, 10), "during a round"),
        (lambda table, a, b: table.join("C", 10), "during a round"),
        (lambda table, a, b: table.leave(a), "during a round"),
        (lambda table, a, b: table.deal(), "during a round"),
        (lambda table, a, b: table.shoe.draw(), "during a round"),
        (lambda table, a, b: table.hit(Table().join("A", 15)), "not seated"),
    ],
)
def test_a_refused_move_says_why_and_changes_nothing(move, message):
    table, a, b = seated("5 9 7 6 9 T", 15, 100)
    table.place_bet(a, 10)
    table.place_bet(b, 10)
    table.deal()
    before = pickle.dumps(table)
    with pytest.raises(IllegalAction, match=message):
        move(table, a, b)
    assert pickle.dumps(table) == before


@pytest.mark.parametrize("chips", [9, 51, 41, 10.5, "10", True])
def test_a_bet_is_whole_chips_within_the_limits_and_the_balance(chips):
    table, a = seated("", 40, min_bet=10, max_bet=50)
    with pytest.raises(IllegalAction, match="10 to 50 whole chips"):
        table.place_bet(a, chips)
    assert (a.balance, a.bet) == (40, 0)


def test_a_shoe_must_match_the_rules_and_serve_one_table():
    with pytest.raises(ValueError, match="decks=2 but the rules have decks=6"):
        Table(Rules(), Shoe(2))
    with pytest.raises(ValueError, match="another table"):
        Table(Rules(), Table().shoe)


def test_stacked_cards_come_out_of_the_shoe():
    shoe = Shoe.stacked("AS A A A", decks=1, seed=0)
    assert len({shoe.draw() for _ in range(52)}) == 52
    with pytest.raises(ValueError, match="no A left"):
        Shoe.stacked("A A A A A", decks=1)


@pytest.mark.parametrize(("penetration", "remaining"), [(0, 52), (4 / 52, 52), (5 / 52, 48)])
def test_the_shoe_is_shuffled_between_rounds_at_the_cut_card(penetration, remaining):
    table = Table(Rules(decks=1), Shoe.stacked("A 9 K 7", 1, penetration))
    table.place_bet(table.join("A", 10), 1)
    table.deal()
    assert table.shoe.remaining == remaining


def test_seven_seats_always_splitting_one_deck_to_the_last_card():
    rules = Rules(decks=1, resplit_aces=True, hit_split_aces=True)
    table, most = Table(rules, Shoe(1, penetration=1, seed=0)), 0
    players = [table.join(str(seat), 10**6) for seat in range(7)]
    for number in range(600):
        if number % 50 == 0:
            table.shoe.shuffle()
            table.shoe.stack(SEVEN_PAIRS)
        for player in players:
            table.place_bet(player, 1)
        table.deal()
        while table.current_player:
            wanted = (Action.SPLIT, Action.HIT, Action.STAND)
            table.act(table.current_player, next(move for move in wanted if move in table.legal_actions))
        cards = [card for player in players for hand in player.hands for card in hand] + list(table.dealer_hand)
        assert len(set(cards)) == min(len(cards), 52)  # a card comes twice only once a fresh deck was needed
        most = max(most, len(cards))
    assert most > 52


def test_threads_take_turns_at_one_table():
    table, *players = seated("", 10**6, 10**6, 10**6)

    def play(player):
        for _ in range(1500):
            for move in (lambda: table.place_bet(player, 2), table.deal, lambda: table.hit(player)):
                with suppress(IllegalAction):
                    move()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(play, players))  # anything but a refusal is raised here
    while table.current_player:
        table.stand(table.current_player)
    assert table.phase == Phase.BETTING
    assert all(10**6 - 3000 <= player.balance <= 10**6 + 3000 for player in players)
    assert sum(player.balance for player in players) < 3 * 10**6  # always hitting loses


def test_a_copy_of_a_table_shares_nothing():
    table, a = seated("8 T 8 7 3 T", 100)
    table.place_bet(a, 10)
    table.deal()
    twin = copy.deepcopy(table)
    twin.split(twin.current_player)
    assert (len(a.hands), a.balance, len(twin.players[0].hands)) == (1, 90, 2)


def test_the_shuffle_is_uniform():
    shoe, places, neighbours = Shoe(1, penetration=1, seed=1), np.zeros((52, 52)), np.zeros((52, 52))
    for _ in range(2500):
        shoe.state.shoe["cards"][:52] = range(52)  # from one order, so that earlier shuffles cannot hide a bias
        shoe.shuffle()
        order = [shoe.draw().code for _ in range(52)]
        places[range(52), order] += 1
        neighbours[order[:-1], order[1:]] += 1
    assert 0.001 < stats.chi2.sf(stats.chisquare(places.ravel()).statistic * 51 / 52, 51 * 51) < 0.999
    assert stats.chisquare(neighbours[~np.eye(52, dtype=bool)]).pvalue > 0.001


@pytest.mark.parametrize("seed", [0, 1, 2**32, 2**128 - 1])
def test_the_generator_is_numpys_sfc64(seed):
    generator = Shoe(seed=seed).state.tables["shoe"]["generator"].view(np.recarray)[0]
    with np.errstate(over="ignore"):
        assert [next_bits(generator) for _ in range(20)] == np.random.SFC64(seed).random_raw(20).tolist()
