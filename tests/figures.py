"""The reference figures, read into the project's own terms."""

import csv
import random
from functools import cache
from pathlib import Path

import numpy as np

from blackjack_env import Chart, DealerRule, Rules
from blackjack_env.strategy.notation import ROWS


@cache
def rows(name):
    with (Path(__file__).parent / "reference" / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def rules_of(row):
    return Rules(
        decks=int(row.get("decks", 6)),
        dealer=row["soft17"],
        double_on=row["double"],
        double_after_split=row["das"] == "1",
        max_hands=int(row["max_hands"]),
        resplit_aces=row["rsa"] == "1",
        surrender=row["surrender"],
        blackjack_pays=row["bj_payout"],
        peek=row["hole_card"] == "peek",
    )


def rules_named(rules_id):
    decks, dealer, double, das, hands, *others = rules_id.split("-")
    return Rules(
        decks=int(decks[:-1]),
        dealer=dealer,
        double_on=double[1:],
        double_after_split=das == "das",
        max_hands=int(hands[1:]),
        resplit_aces="rsa" in others,
        surrender="late" if "late" in others else "none",
    )


@cache
def published_chart(chart_id):
    cells = {
        (f"{row['hand_type']} {row['hand']}", row["upcard"]): row["action"]
        for row in rows("basic_strategy_charts")
        if row["chart_id"] == chart_id
    }
    assert len(cells) == len(ROWS) * 10
    return Chart(np.zeros((len(ROWS), 11))).replace(cells)


PROOF_GAMES = (
    "6d-s17-dany-das-h4",
    "1d-h17-dany-ndas-h4-pay1.2",
    "2d-h17-dany-das-h4-late",
    "8d-s17-dany-das-h4-rsa",
    "3d-s17-dany-das-h2",
    "4d-h17-dany-ndas-h1",
)


def random_rules():
    """Twenty rule sets that no reference covers."""
    choose = random.Random(20).choice
    for _ in range(20):
        peek = choose([True, True, False])
        yield Rules(
            decks=choose([1, 1, 2, 5, 8, 16, None]),
            dealer=choose(["S17", "H17", DealerRule(choose(range(15, 20)), choose(range(15, 20)))]),
            blackjack_pays=choose(["3:2", "6:5", "1:1", "7:3"]),
            double_on=choose(["any", "any", "9-11", "10-11", "none"]),
            double_after_split=choose([True, False]),
            max_hands=choose([1, 2, 3, 4, 4]),
            resplit_aces=choose([True, False]),
            hit_split_aces=choose([True, False]),
            surrender=choose(["none", "early", "late" if peek else "early"]),
            insurance=choose([True, False]),
            peek=peek,
        )
