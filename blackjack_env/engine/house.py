"""The house rules as data, and the questions that both the engine and the solver ask of them."""

from functools import lru_cache

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.jit import inline, signed
from blackjack_env.engine.records import HOUSE
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import DOUBLE, HIT, ONLY_STAND, PUSH, SPLIT, SURRENDER, Outcome
from blackjack_env.game.totals import ACE, SOFT, STATES, TEN, TOTAL

INSURANCE_COST = 0.5  # of the bet

_HIT_OR_STAND = ONLY_STAND | 1 << HIT
_DOUBLING_STATES = {"any": range(STATES), "9-11": range(9, 12), "10-11": range(10, 12), "none": range(0)}


@lru_cache(maxsize=256)
def house_of(rules: Rules) -> Array:
    """The rules as an array of one ``HOUSE`` record. It is shared: copy it, and never write to it."""
    house = np.zeros(1, HOUSE)
    stands = rules.dealer_rule
    house["pays"] = [float(rules.payouts[outcome]) for outcome in Outcome]
    house["dealer_draws"] = sum(1 << state for state in [*range(stands.hard), *range(SOFT, SOFT + stands.soft)])
    house["moves_by_state"] = [_moves_by_state(rules, state) for state in range(STATES)]
    house["moves_by_split"] = [_moves_by_split(rules, split) for split in range(TEN + 1)]
    house["early_surrender"] = rules.surrender == "early"
    house["dealers_natural_is_21"] = rules.natural_beats_21 != "both"
    house["players_natural_is_21"] = rules.natural_beats_21 == "neither"
    for name in ("max_hands", "insurance", "peek"):
        house[name] = getattr(rules, name)
    return house


def _moves_by_state(rules: Rules, state: int) -> int:
    if state & TOTAL >= 21:
        return _HIT_OR_STAND if rules.hit_21 and state & TOTAL == 21 else ONLY_STAND
    double = state in _DOUBLING_STATES[rules.double_on]
    return _HIT_OR_STAND | double << DOUBLE | 1 << SPLIT | 1 << SURRENDER


def _moves_by_split(rules: Rules, split: int) -> int:
    if split == ACE:
        return ONLY_STAND | rules.hit_split_aces << HIT | rules.resplit_aces << SPLIT
    if split:
        return _HIT_OR_STAND | rules.double_after_split << DOUBLE | 1 << SPLIT
    return _HIT_OR_STAND | 1 << DOUBLE | 1 << SPLIT | (rules.surrender == "late") << SURRENDER


@inline
def dealer_draws(house: Record, state: int) -> bool:
    return bool(house.dealer_draws >> signed(state) & 1)


@inline
def hole_for_natural(upcard: int) -> int:
    """The points of the card that would give the dealer a natural, or 0 if none would."""
    return TEN if upcard == ACE else ACE if upcard == TEN else 0


@inline
def insurance_pays(dealer_has_natural: bool) -> int:
    """For each unit staked on it."""
    return 2 if dealer_has_natural else -1


@inline
def legal_moves(house: Record, state: int, cards: int, pair: bool, split: int, hands: int) -> int:
    """A bit for each move open to a hand. ``ONLY_STAND`` means that the hand is finished.

    ``pair`` says that its first two cards score alike, ``split`` gives the points of the pair that the seat
    has split (or 0), and ``hands`` how many hands the seat holds.
    """
    moves = house.moves_by_state[state] & house.moves_by_split[split]
    if cards > 2:
        return int(moves & _HIT_OR_STAND)
    return int(moves & ~(((not pair) | (hands >= house.max_hands)) << SPLIT))


@inline
def showdown(total: int, dealer_total: int) -> int:
    """The outcome of a standing total against the dealer's last, where neither is a natural."""
    to_beat = 0 if dealer_total > 21 else dealer_total
    return PUSH + (total > to_beat) - (total < to_beat)  # LOSE, PUSH and WIN are neighbours
