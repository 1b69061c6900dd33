"""Rearranging the cards that nobody has seen: stacking them, and drawing them afresh."""

from collections import Counter

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.generator import below, seed_generator
from blackjack_env.engine.house import hole_for_natural
from blackjack_env.engine.jit import inline, routine, signed
from blackjack_env.engine.round import is_natural
from blackjack_env.game.cards import DECK_SIZE, RANK_LETTERS, Card, Cards, Suit, read_cards
from blackjack_env.game.terms import BETTING, BLACKJACK, DEALER, PLAYING
from blackjack_env.game.totals import AFTER, POINTS


def stack(shoe: Record, cards: Cards) -> int:
    """Bring ``cards`` to the top of the undealt cards, and return how many. A refusal changes nothing."""
    wanted = read_cards(cards)
    top, size = int(shoe["dealt"]), int(shoe["size"])
    if len(wanted) > size - top:
        raise ValueError(f"cannot stack {len(wanted):,} cards: the shoe has room for {size - top}")
    left = Counter(shoe["cards"][top:size].tolist() if shoe["decks"] else dict.fromkeys(range(DECK_SIZE), size))
    codes = [0] * len(wanted)
    # Cards with a named suit choose first. The others vary by place alone, which tells nothing about their neighbours.
    for place, (rank, suit) in sorted(enumerate(wanted), key=lambda entry: entry[1][1] is None):
        suits = [Suit((place + turn) % 4) for turn in range(4)] if suit is None else [suit]
        code = next((card.code for card in (Card(rank, each) for each in suits) if left[card.code]), None)
        if code is None:
            name = RANK_LETTERS[rank - 1] if suit is None else Card(rank, suit).notation
            raise ValueError(f"cannot stack card {place + 1}: the shoe has no {name} left")
        left[code] -= 1
        codes[place] = code
    shoe["cards"][top : top + len(codes)] = codes
    if shoe["decks"]:
        shoe["cards"][top + len(codes) : size] = sorted(left.elements())
    shoe["ready"] = top + len(codes)
    return len(codes)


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
    place = signed(shoe.dealt)
    for card in range(DECK_SIZE if shoe.decks else 0):  # in order, so that no trace of the old order is left
        for _ in range(counts[card]):
            shoe.cards[place] = card
            place += 1


@inline
def _any_card(shoe: Record, counts: Array) -> int:
    if shoe.decks == 0:
        return below(shoe.generator, DECK_SIZE)
    card, left = 0, below(shoe.generator, signed(shoe.size) - shoe.dealt + 1)
    while left >= counts[card]:
        left -= counts[card]
        card += 1
    return card
