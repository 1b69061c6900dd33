"""Each rule of play, on a stacked shoe, to the chip. Cards are in deal order: player, upcard, player, hole."""

import json
from fractions import Fraction

import pytest

from blackjack_env import Action, Card, DealerRule, Deck, Hand, Phase, Rules, Shoe, Table


def dealt(cards, moves="", bet=100, **changes):
    rules = Rules(**changes)
    table = Table(rules, Shoe.stacked(cards, rules.decks, seed=0))
    player = table.join("A", 1000)
    table.place_bet(player, bet)
    table.deal()
    for move in moves.split():
        getattr(table, move)(player)
    return table, player


TEXTBOOK_RULES = Rules.textbook().to_dict() | {"decks": 6}
ROUNDS = {
    "the higher total wins": ("T T T 9", "stand", {}, 100),
    "the lower total loses": ("T T 8 9", "stand", {}, -100),
    "equal totals push": ("T T 9 9", "stand", {}, 0),
    "the dealer's bust pays": ("T 6 2 T T", "stand", {}, 100),
    "a bust loses and the dealer does not draw": ("T 6 6 T T", "hit", {}, -100),
    "an ace falls to 1": ("A T 6 9 T 3", "hit hit stand", {}, 100),
    "a hand of 21 is finished": ("5 T 6 T T", "hit", {}, 100),
    "a natural pays 3:2 and the dealer does not draw": ("A 6 K 5", "", {}, 150),
    "a natural pays 6:5": ("A 6 K 5", "", {"blackjack_pays": "6:5"}, 120),
    "a part chip is rounded down": ("A 6 K 5", "", {"bet": 5}, 7),
    "two naturals push": ("A A K Q", "", {}, 0),
    "the peek ends the round": ("5 T 6 A", "", {}, -100),
    "S17 stands on soft 17": ("T 6 8 A", "stand", {}, 100),
    "H17 hits soft 17": ("T 6 8 A 4", "stand", {"dealer": "H17"}, -100),
    "H17 stands on hard 17": ("T T 8 7", "stand", {"dealer": "H17"}, 100),
    "a custom dealer stands on 15": ("T T 6 5", "stand", {"dealer": DealerRule(15, 15)}, 100),
    "a custom dealer draws to 18": ("T T T 8 3", "stand", {"dealer": DealerRule(19, 19)}, -100),
    "a double takes one card for twice the stake": ("5 6 4 T 2 T", "double", {}, 200),
    "a double can bust": ("T 6 2 T T", "double", {}, -200),
    "a split hand gets its second card in its turn": ("8 T 8 8 T 3 T", "split stand hit", {}, 100),
    "any two tens are a pair": ("K 9 J T T T", "split stand stand", {}, 200),
    "a split hand may double": ("8 6 8 T 3 T T T", "split double stand", {}, 300),
    "a pair is resplit to four hands": ("8 T 8 7 8 8 T T T T", "split split split stand stand stand stand", {}, 400),
    "split aces get one card each": ("A 9 A T 2 9", "split", {}, 0),
    "21 on a split hand is no natural": ("A 9 A T K K", "split", {}, 200),
    "aces are not resplit": ("A 9 A T A 9", "split", {}, 0),
    "aces may be resplit": ("A 9 A T A 9 9 9", "split split", {"resplit_aces": True}, 300),
    "split aces may be hit": ("A 9 A T 2 7 T", "split hit stand", {"hit_split_aces": True}, 200),
    "late surrender loses half": ("T T 6 9", "surrender", {"surrender": "late"}, -50),
    "half a chip returned is rounded down": ("T T 6 9", "surrender", {"surrender": "late", "bet": 5}, -3),
    "late surrender does not escape a natural": ("T T 6 A", "", {"surrender": "late"}, -100),
    "early surrender escapes a natural": ("T A 6 T", "surrender", {"surrender": "early"}, -50),
    "early surrender comes before insurance": ("T A 6 T", "stand insure", {"surrender": "early", "insurance": True}, 0),
    "insurance pays 2:1": ("T A 9 K", "insure", {"insurance": True}, 0),
    "insurance is lost without a natural": ("T A 9 7", "insure stand", {"insurance": True}, 50),
    "insurance is declined by standing": ("T A 9 K", "stand", {"insurance": True}, -100),
    "an insured natural wins even money": ("A A K K", "insure", {"insurance": True}, 100),
    "insurance is not offered on a ten": ("T K 9 A", "", {"insurance": True}, -100),
    "with no hole card a natural takes a double": ("5 T 6 T A", "double", {"peek": False}, -200),
    "with no hole card a natural takes a split": ("8 A 8 T T K", "split stand stand", {"peek": False}, -200),
    "with no hole card one card settles a natural": ("A T K 5", "", {"peek": False}, 150),
    "with no hole card one card settles insurance": ("T A 6 T K", "insure hit", {"peek": False, "insurance": True}, 0),
    "in the textbook a 21 may be hit": ("A 9 K 5 4 T", "hit hit stand", TEXTBOOK_RULES, 100),
    "in the textbook a drawn 21 pushes a natural": ("T A 6 5 K", "hit stand", TEXTBOOK_RULES, 0),
    "in the textbook a natural wins even money": ("A 6 K", "stand", TEXTBOOK_RULES, 100),
    "without sab a drawn 21 pushes a natural": (
        "A 6 K 5 T",
        "stand",
        TEXTBOOK_RULES | {"natural_beats_21": "neither"},
        0,
    ),
    "with no hole card a bust needs no card": ("T T 6 T", "hit", {"peek": False}, -100),
}


@pytest.mark.parametrize("rule", ROUNDS)
def test_round(rule):
    cards, moves, settings, won = ROUNDS[rule]
    table, player = dealt(cards, moves, **settings)
    assert table.phase == Phase.BETTING
    assert player.balance == 1000 + won
    assert table.shoe.remaining == 312 - len(cards.split())


LEGAL = {
    "any two cards may double": ("A 6 7 T", "", {}, "stand hit double"),
    "three cards may not double or surrender": ("2 6 3 T 4", "hit", {"surrender": "late"}, "stand hit"),
    "9-11 allows 9": ("5 6 4 T", "", {"double_on": "9-11"}, "stand hit double"),
    "9-11 means hard totals": ("A 6 8 T", "", {"double_on": "9-11"}, "stand hit"),
    "10-11 bars 9": ("5 6 4 T", "", {"double_on": "10-11"}, "stand hit"),
    "doubling can be barred": ("5 6 6 T", "", {"double_on": "none"}, "stand hit"),
    "doubling after a split can be barred": ("8 6 8 T 3", "split", {"double_after_split": False}, "stand hit"),
    "one hand means no splitting": ("8 6 8 T", "", {"max_hands": 1}, "stand hit double"),
    "two hands means no resplitting": ("8 6 8 T 8", "split", {"max_hands": 2}, "stand hit double"),
    "split aces never double": ("A 6 A T 5", "split", {"hit_split_aces": True}, "stand hit"),
    "a split hand cannot surrender": ("8 T 8 T 7", "split", {"surrender": "late"}, "stand hit double"),
    "a declined offer is final": ("T T 6 9", "stand", {"surrender": "early"}, "stand hit double"),
}


@pytest.mark.parametrize("rule", LEGAL)
def test_legal_moves(rule):
    cards, moves, settings, legal = LEGAL[rule]
    assert dealt(cards, moves, **settings)[0].legal_actions == tuple(Action[move.upper()] for move in legal.split())


@pytest.mark.parametrize(
    ("cards", "totals", "soft"),
    [("A 6", (7, 17), True), ("AS 6H 10", (17,), False), ("A A 9", (11, 21), True), ("T K Q A", (31,), False)],
)
def test_an_ace_counts_eleven_unless_that_busts(cards, totals, soft):
    hand = Hand(cards)
    assert (hand.totals, hand.value, hand.is_soft, hand.is_bust) == (totals, totals[-1], soft, totals[0] > 21)


def test_a_deck_holds_each_card_once_and_faces_score_ten():
    assert len(set(Deck())) == 52
    assert (Card("QH").rank, Card("QH").points, str(Card("th"))) == (12, 10, "10♥")


@pytest.mark.parametrize("pays", ["6:5", "12:10", "6/5", 1.2, Fraction(6, 5)])
def test_a_payout_is_kept_exact(pays):
    assert Rules(blackjack_pays=pays) == Rules(blackjack_pays="6:5")


def test_rules_survive_json():
    rules = Rules(decks=None, dealer=DealerRule(16, 18), blackjack_pays=Fraction(4, 3))
    assert Rules.of(json.loads(json.dumps(rules.to_dict()))) == rules


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"decks": 17}, "from 1 to 16"),
        ({"dealer": "H18"}, "'S17', 'H17'"),
        ({"peek": "no"}, "True or False"),
        ({"blackjack_pays": "3:0"}, "such as '3:2'"),
        ({"surrender": "late", "peek": False}, "follows the peek"),
        ({"surender": "late"}, "did you mean 'surrender'"),
    ],
)
def test_a_bad_rule_is_refused_with_what_is_allowed(changes, message):
    with pytest.raises(ValueError, match=message):
        Rules.of(changes)
