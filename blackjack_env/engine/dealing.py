"""The shoe. Its Fisher-Yates shuffle stops just past the cut card, so shuffling every round costs little."""

import math

import numpy as np

from blackjack_env._util.checks import share
from blackjack_env._util.types import Array, Record
from blackjack_env.engine.generator import below, fair_fraction, pick, seed_generator
from blackjack_env.engine.jit import inline, keep_apart, routine, signed
from blackjack_env.engine.records import SHOE_CAPACITY
from blackjack_env.game.cards import DECK_SIZE


def fit_shoe(shoes: Array, decks: int | None, penetration: float) -> None:
    """Give ``SHOE`` records their decks and cut card. ``seed_shoe`` then fills them."""
    # The rounding keeps 0.55 of 260 cards from becoming 144.
    cut = math.ceil(round(share("penetration", penetration) * (decks or 0) * DECK_SIZE, 6))
    shoes["decks"] = decks or 0
    shoes["cut"] = max(cut, 1)


@routine
def seed_shoe(shoe: Record, words: Array) -> None:
    """Start afresh: from here on the cards depend on the seed alone."""
    seed_generator(shoe.generator, words)
    _fill(shoe)
    shoe.round_start = shoe.dealt = shoe.ready = shoe.refills = 0


@routine
def _fill(shoe: Record) -> None:
    keep_apart()
    shoe.size = 0
    for _ in range(shoe.decks):
        _add_deck(shoe)
    if shoe.decks == 0:
        shoe.size = SHOE_CAPACITY  # room for the longest round


@inline
def _add_deck(shoe: Record) -> None:
    size = signed(shoe.size)
    for card in range(DECK_SIZE):
        shoe.cards[size + card] = card
    shoe.size = size + DECK_SIZE


@inline
def cut_card_reached(shoe: Record) -> bool:
    return bool((shoe.dealt >= shoe.cut) | (shoe.refills > 0))


@inline
def shuffle(shoe: Record) -> None:
    """Take every card back. Cards that were stacked and not dealt lose their places."""
    if shoe.refills:
        _fill(shoe)  # a borrowed deck leaves
    shoe.round_start = shoe.dealt = shoe.ready = shoe.refills = 0


@routine
def _refill(shoe: Record) -> None:
    """The shoe has run out inside a round: take back the discards or, if there are none, a fresh deck."""
    keep_apart()
    discards = signed(shoe.round_start)
    if discards == 0:
        _add_deck(shoe)
    else:
        on_table = shoe.dealt - discards
        for place in range(on_table):
            _swap(shoe.cards, place, discards + place)
        shoe.round_start, shoe.dealt = 0, on_table
    shoe.ready = shoe.dealt
    shoe.refills += 1


@routine
def _shuffle_ahead(shoe: Record) -> None:
    """Fix the order of the cards as far as the cut card, and of a round's worth beyond it."""
    keep_apart()
    if shoe.dealt == shoe.size:
        _refill(shoe)
    cards, generator = shoe.cards, shoe.generator
    top, size = signed(shoe.ready), signed(shoe.size)
    stop = min(max(top, shoe.cut - 1) + 8, size)
    while shoe.decks and top + 4 <= stop:  # one random number places four cards
        left = size - top
        fraction = fair_fraction(generator, left * (left - 1) * (left - 2) * (left - 3))
        for step in range(4):
            choice, fraction = pick(fraction, left - step)
            _swap(cards, top, top + choice)
            top += 1
    for place in range(top, stop):
        if shoe.decks:
            _swap(cards, place, place + below(generator, size - place))
        else:
            cards[place] = below(generator, DECK_SIZE)
    shoe.ready = stop


@inline
def _swap(cards: Array, here: int, there: int) -> None:
    one, other = np.uint64(here), np.uint64(there)  # unsigned, so numba does not test for a negative index
    cards[one], cards[other] = cards[other], cards[one]


@inline
def draw(shoe: Record) -> int:
    """The code of the next card."""
    if shoe.dealt == shoe.ready:
        _shuffle_ahead(shoe)
    card: int = shoe.cards[shoe.dealt]
    shoe.dealt += 1
    return card
