"""The engine beside a naive game, over random rules, seats, cards and moves."""

import math
import random

import gymnasium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blackjack_env import Action, Deck, Phase, Shoe, Table
from tests import oracle


def lumpy_shoe(decks, chance):
    """A whole shoe, with one or two ranks drawn towards the top so that pairs and naturals are common."""
    favourites = chance.sample([1, 1, 10, 8, 2, 5], 2)
    return sorted(
        list(Deck()) * (decks or 8), key=lambda card: chance.random() * (0.1 if card.points in favourites else 1)
    )


def eager(legal, chance):
    return "split" if "split" in legal and chance.random() < 0.8 else chance.choice(sorted(legal))


@settings(max_examples=600)
@given(oracle.rule_sets(decks=(2, 6, 16, None)), st.integers(1, 7), st.integers(0, 2**32))
def test_the_table_agrees_on_moves_cards_and_chips(rules, seats, seed):
    chance = random.Random(seed)
    cards = lumpy_shoe(rules.decks, chance)[:300]
    table, supply = Table(rules, Shoe.stacked(cards, rules.decks, penetration=1)), iter(cards)
    players = [table.join(str(seat), 10_000) for seat in range(seats)]
    bets = [chance.randint(1, 101) for _ in players]
    for player, bet in zip(players, bets, strict=True):
        table.place_bet(player, bet)
    table.deal()

    def ask(seat, legal, *_):
        assert table.current_player is players[seat]
        assert set(map(str, table.legal_actions)) == legal
        assert all(player.balance + sum(hand.stake for hand in player.hands) <= 10_000 for player in players)
        move = eager(legal, chance)
        table.act(players[seat], Action[move.upper()])
        return move

    naive, dealer = oracle.play_round(rules, seats, lambda: next(supply).points, ask)
    assert table.phase == Phase.BETTING
    assert [card.points for card in table.dealer_hand] == dealer
    for player, bet, seat in zip(players, bets, naive, strict=True):
        assert [[card.points for card in hand] for hand in player.hands] == seat.hands
        won = sum(math.floor(bet * result) for result in oracle.winnings(rules, seat, dealer))
        assert player.balance == 10_000 + won + bet // 2 * oracle.insurance_winnings(seat, dealer)
    shown = [*table.dealer_hand, *(card for player in players for hand in player.hands for card in hand)]
    assert sorted(shown) == sorted(cards[: len(shown)])
    if rules.decks:
        assert sorted(shown + [table.shoe.draw() for _ in range(table.shoe.remaining)]) == sorted(
            list(Deck()) * rules.decks
        )


@settings(max_examples=400)
@given(oracle.rule_sets(), st.integers(0, 2**32))
def test_the_environment_agrees_on_masks_and_rewards(rules, seed):
    chance = random.Random(seed)
    cards = lumpy_shoe(rules.decks, chance)[:52]
    env, supply = gymnasium.make("Blackjack-Full-v0", rules=rules, on_illegal="raise"), iter(cards)
    steps = [(0.0, False, env.reset(seed=0, options={"cards": cards})[1])]

    def ask(_seat, legal, *_):
        reward, ended, info = steps[-1]
        assert (reward, ended) == (0, False)
        assert {str(move) for move in Action if info["action_mask"][move]} == legal
        move = eager(legal, chance)
        observation, reward, ended, _, info = env.step(Action[move.upper()])
        assert observation in env.observation_space
        steps.append((reward, ended, info))
        return move

    (seat,), dealer = oracle.play_round(rules, 1, lambda: next(supply).points, ask)
    if len(steps) == 1:
        ask(0, {"stand"})  # the forced step
    reward, ended, info = steps[-1]
    results = [float(result) for result in oracle.winnings(rules, seat, dealer)]
    assert ended
    assert info["hand_results"].tolist() == results + [0] * (4 - len(results))
    assert reward == pytest.approx(sum(results) + oracle.insurance_winnings(seat, dealer) / 2)
