"""Rearranging the cards that nobody has seen: stacking them, and drawing them afresh."""

from functools import lru_cache

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.generator import below, seed_generator
from blackjack_env.engine.house import hole_for_natural
from blackjack_env.engine.jit import inline, routine, signed
from blackjack_env.engine.round import is_natural
from blackjack_env.game.cards import CARDS, DECK_SIZE, RANK_LETTERS, Card, Cards, listed, read_cards
from blackjack_env.game.terms import BETTING, BLACKJACK, DEALER, PLAYING
from blackjack_env.game.totals import AFTER, POINTS

_ANY_SUIT = 4


def wanted_cards(cards: Cards) -> Array:
    """A row for each: the code of its rank's first suit, and its suit or ``_ANY_SUIT``. Do not write to it."""
    return _wanted(cards if isinstance(cards, str) else tuple(listed(cards)))


@lru_cache(maxsize=4096)
def _wanted(cards: Cards) -> Array:
    rows = [(Card(rank).code, _ANY_SUIT if suit is None else suit) for rank, suit in read_cards(cards)]
    return np.array(rows, np.int64).reshape(-1, 2)


def stacking_error(refusal: int, wanted: Array) -> ValueError:
    if refusal < 0:
        return ValueError(f"cannot stack {len(wanted):,} cards: the shoe has room for {-1 - refusal}")
    code, suit = wanted[refusal - 1].tolist()
    name = RANK_LETTERS[code // 4] if suit == _ANY_SUIT else CARDS[code + suit].notation
    return ValueError(f"cannot stack card {refusal}: the shoe has no {name} left")


@routine
def stack(shoe: Record, wanted: Array, left: Array) -> int:
    """Bring ``wanted_cards`` to the top of the undealt cards. ``left`` is a zero for each card code.

    It returns 0, or a refusal for ``stacking_error``, after which the shoe is spoilt: stack a copy.
    """
    top, size = signed(shoe.dealt), signed(shoe.size)
    if len(wanted) > size - top:
        return -1 - (size - top)
    for place in range(top, size if shoe.decks else top):
        left[shoe.cards[place]] += 1
    # Cards with a named suit choose first. The others vary by place alone, which tells nothing about their neighbours.
    for takes_any in (False, True):
        for place in range(len(wanted)):
            if (wanted[place, 1] == _ANY_SUIT) == takes_any:
                code = wanted[place, 0] + (place % 4 if takes_any else wanted[place, 1])
                for turn in range(1, 4 if takes_any and shoe.decks else 1):
                    code = code if left[code] else wanted[place, 0] + (place + turn) % 4
                if shoe.decks and not left[code]:
                    return place + 1
                left[code] -= 1
                shoe.cards[top + place] = code
    shoe.ready = top + len(wanted)
    _lay_out(shoe, top + len(wanted), left)
    return 0


@inline
def _lay_out(shoe: Record, place: int, counts: Array) -> None:
    """In order, so that no trace of the old order is left."""
    for card in range(DECK_SIZE if shoe.decks else 0):
        for _ in range(counts[card]):
            shoe.cards[place] = card
            place += 1


@inline
def hole_is_hidden(table: Record) -> bool:
    return bool(table.house.peek and table.phase != BETTING)


@inline
def hole_place(table: Record) -> int:
    """Where in the shoe the hole card came from."""
    return int(table.shoe.round_start + 2 * table.seats + 1)


@routine
def redraw_unseen(table: Record, seat: Record, words: Array, counts: Array) -> None:
    """Give the table a new future that depends only on the seed and on what ``seat`` knows.

    ``counts`` is scratch space: a zero for each card code.
    """
    shoe, dealer = table.shoe, table.dealer
    seed_generator(shoe.generator, words)
    shoe.ready = shoe.dealt
    for place in range(shoe.dealt, shoe.size if shoe.decks else 0):
        counts[shoe.cards[place]] += 1
    if hole_is_hidden(table):
        counts[dealer.second] += 1
        # Play shows that the peek found nothing; being skipped, unless for one's own natural, that it did.
        known = table.phase == PLAYING or (table.phase == DEALER and seat.hand[0].outcome != BLACKJACK)
        natural = is_natural(dealer)
        while True:
            hole = _any_card(shoe, counts)
            if not known or (POINTS[hole] == hole_for_natural(table.upcard)) == natural:
                break
        counts[hole] -= 1
        dealer.second = shoe.cards[hole_place(table)] = hole
        dealer.state = AFTER[AFTER[0, dealer.first], hole]
    _lay_out(shoe, signed(shoe.dealt), counts)


@inline
def _any_card(shoe: Record, counts: Array) -> int:
    if shoe.decks == 0:
        return below(shoe.generator, DECK_SIZE)
    card, left = 0, below(shoe.generator, signed(shoe.size) - shoe.dealt + 1)
    while left >= counts[card]:
        left -= counts[card]
        card += 1
    return card
