"""Blackjack stated a second time, naively, to hold the engine against. Cards are points, with the ace as 1."""

from dataclasses import dataclass, field
from fractions import Fraction

from hypothesis import strategies as st

from blackjack_env import DealerRule, Rules

SEVEN_PAIRS = "T J Q 2 3 4 9 7  T J Q 2 3 4 9 8  K K T J Q"  # split and hit, they need more than one deck


@st.composite
def rule_sets(draw, decks=(1, 2, 6, None)):
    peek = draw(st.booleans())
    return Rules(
        decks=draw(st.sampled_from(decks)),
        dealer=DealerRule(draw(st.integers(15, 19)), draw(st.integers(15, 19))),
        blackjack_pays=draw(st.sampled_from(["3:2", "6:5", "7:3"])),
        double_on=draw(st.sampled_from(["any", "9-11", "10-11", "none"])),
        double_after_split=draw(st.booleans()),
        max_hands=draw(st.sampled_from([4, 3, 2, 1])),
        resplit_aces=draw(st.booleans()),
        hit_split_aces=draw(st.booleans()),
        surrender=draw(st.sampled_from(["none", "early", "late"] if peek else ["none", "early"])),
        insurance=draw(st.booleans()),
        peek=peek,
    )


def is_soft(cards):
    return 1 in cards and sum(cards) <= 11


def total(cards):
    return sum(cards) + 10 * is_soft(cards)


def is_21_in_two(cards):
    return len(cards) == 2 and total(cards) == 21


@dataclass
class Seat:
    hands: list = field(default_factory=lambda: [[]])
    stakes: list = field(default_factory=lambda: [1])
    surrendered: bool = False
    insured: bool = False

    @property
    def natural(self):
        return len(self.hands) == 1 and is_21_in_two(self.hands[0])


def moves(rules, seat, hand):
    split = len(seat.hands) > 1
    aces = split and hand[0] == 1
    if total(hand) >= 21 + rules.hit_21:
        return {"stand"}
    legal = {"stand"} if aces and not rules.hit_split_aces else {"stand", "hit"}
    if len(hand) == 2:
        totals = {"any": range(22), "9-11": (9, 10, 11), "10-11": (10, 11), "none": ()}[rules.double_on]
        if total(hand) in totals and not aces and (rules.double_after_split or not split):
            legal.add("double")
        if hand[0] == hand[1] and len(seat.hands) < rules.max_hands and (rules.resplit_aces or not aces):
            legal.add("split")
        if rules.surrender == "late" and not split:
            legal.add("surrender")
    return legal


def play_round(rules, seat_count, draw, ask):
    """``ask(seat number, legal moves, hand, upcard)`` chooses. Returns the seats and the dealer's cards."""
    seats, dealer = [Seat() for _ in range(seat_count)], []
    for hand in [
        *(seat.hands[0] for seat in seats),
        dealer,
        *(seat.hands[0] for seat in seats),
        *[dealer] * rules.peek,
    ]:
        hand.append(draw())
    for number, seat in enumerate(seats):
        if rules.surrender == "early" and not seat.natural:
            seat.surrendered = ask(number, {"stand", "surrender"}, seat.hands[0], dealer[0]) == "surrender"
    for number, seat in enumerate(seats):
        if rules.insurance and dealer[0] == 1 and not seat.surrendered:
            seat.insured = ask(number, {"stand", "insure"}, seat.hands[0], dealer[0]) == "insure"
    if is_21_in_two(dealer):
        return seats, dealer
    for number, seat in enumerate(seats):
        for place, hand in enumerate(seat.hands):
            while not seat.surrendered:
                if len(hand) == 1:
                    hand.append(draw())
                legal = moves(rules, seat, hand)
                move = "stand" if legal == {"stand"} else ask(number, legal, hand, dealer[0])
                seat.surrendered = move == "surrender"
                if move == "split":
                    seat.hands.insert(place + 1, [hand.pop()])
                    seat.stakes.append(1)
                if move in ("hit", "double"):
                    hand.append(draw())
                    seat.stakes[place] += move == "double"
                if move in ("stand", "double"):
                    break
    live = any(
        total(hand) <= 21
        for seat in seats
        if not seat.surrendered and (not seat.natural or rules.natural_beats_21 == "neither")
        for hand in seat.hands
    )
    if not rules.peek and dealer[0] in (1, 10) and any(seat.natural or seat.insured for seat in seats):
        dealer.append(draw())
    stands = rules.dealer_rule
    while live and (len(dealer) == 1 or total(dealer) < (stands.soft if is_soft(dealer) else stands.hard)):
        dealer.append(draw())
    return seats, dealer


def winnings(rules, seat, dealer):
    """What each hand wins, in bets."""
    if seat.surrendered:
        return [Fraction(-1, 2)]
    if seat.natural:
        pushes = total(dealer) == 21 if rules.natural_beats_21 == "neither" else is_21_in_two(dealer)
        return [0 if pushes else Fraction(*map(int, rules.blackjack_pays.split(":")))]
    results = []
    for hand, stake in zip(seat.hands, seat.stakes, strict=True):
        if (
            total(hand) > 21
            or (is_21_in_two(dealer) and rules.natural_beats_21 == "both")
            or total(hand) < total(dealer) <= 21
        ):
            results.append(-stake)
        else:
            results.append(0 if total(hand) == total(dealer) else stake)
    return results


def insurance_winnings(seat, dealer):
    """For each unit staked on it."""
    return seat.insured * (2 if is_21_in_two(dealer) else -1)
