"""The solver against the oracle, dealt every order of a small shoe."""

from functools import cache

import numpy as np
import pytest

from blackjack_env import Chart, DealerRule, Rules, solve
from blackjack_env.strategy.notation import ROWS
from tests import oracle

# Few ranks keep the orders few. Aces and sixes make soft hands, pairs and the totals that dealers differ on.
SHOE = (5, 0, 0, 0, 0, 5, 0, 0, 0, 11)
GAMES = [
    Rules(max_hands=2),
    Rules(max_hands=2, hit_split_aces=True),
    Rules(max_hands=3, resplit_aces=True, double_after_split=False, dealer="H17"),
    Rules(max_hands=2, hit_split_aces=True, dealer=DealerRule(16, 18), surrender="late", blackjack_pays="6:5"),
    Rules(max_hands=2, dealer=DealerRule(18, 17), surrender="early", insurance=True, double_on="none"),
    Rules(max_hands=2, dealer=DealerRule(15, 19), peek=False, insurance=True),
    Rules.textbook(),
    Rules.textbook(sab=False, natural=True),
]


class NextCard(Exception):
    pass


def brute_force(rules, choose, dealt=()):
    """The mean result of every round that starts with the cards ``dealt``."""
    cards = iter(dealt)

    def draw():
        for card in cards:
            return card
        raise NextCard

    try:
        (seat,), dealer = oracle.play_round(rules, 1, draw, lambda _, *question: choose(*question))
    except NextCard:
        left = {points: count - dealt.count(points) for points, count in enumerate(SHOE, 1)}
        values = (count * brute_force(rules, choose, (*dealt, points)) for points, count in left.items() if count)
        return sum(values) / sum(left.values())
    return float(sum(oracle.winnings(rules, seat, dealer))) + oracle.insurance_winnings(seat, dealer) / 2


def written(cards):
    return " ".join("A" if points == 1 else str(points) for points in cards)


def phase_of(legal):
    return "insurance" if "insure" in legal else "surrender" if legal == {"stand", "surrender"} else "playing"


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_a_charts_value(rules):
    """It splits every pair but tens, takes insurance, doubles soft 17, and draws to hard 13 and soft 18."""

    def choose(legal, hand, _upcard):
        total, soft = oracle.total(hand), oracle.is_soft(hand)
        wishes = {
            "insure": True,
            "split": hand[0] != 10,
            "double": soft and total == 17,
            "hit": total < (18 if soft else 13),
        }
        return next((move for move, wished in wishes.items() if wished and move in legal), "stand")

    rows = {"12 or less": "H", "13+": "S", "soft 12-16": "H", "soft 17": "Dh", "soft 18+": "S", "A,A": "P", "6,6": "P"}
    chart = Chart(np.zeros((len(ROWS), 11))).replace(
        {(row, up): code for row, code in rows.items() for up in range(1, 11)}, insures=True
    )
    assert solve(rules, SHOE).solver.value_of(chart.playbook) == pytest.approx(brute_force(rules, choose), abs=1e-12)


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_the_best_play_wins_what_the_solver_says(rules):
    solution = solve(rules, SHOE)

    @cache
    def values(hand, upcard, phase):
        return {str(move): value for move, value in solution.action_values(written(hand), upcard, phase).items()}

    def choose(legal, hand, upcard):
        worth = values(tuple(hand), upcard, phase_of(legal))
        return max(filter(legal.__contains__, worth), key=worth.get)  # a tie stands

    assert solution.expected_return == pytest.approx(brute_force(rules, choose), abs=1e-12)
