"""Cards, their notation, and a deck of them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from blackjack_env._util.checks import whole

DECK_SIZE = 52
HI_LO_TAGS = np.array([0, -1, 1, 1, 1, 1, 1, 0, 0, 0, -1], np.int32)  # by points
RANK_LETTERS = "A23456789TJQK"
_SUIT_LETTERS = "SHDC"
_SUIT_SYMBOLS = "♠♥♦♣"
_NOTATION = re.compile(f"(10|[{RANK_LETTERS}])([{_SUIT_LETTERS}{_SUIT_SYMBOLS}]?)")


class Suit(IntEnum):
    SPADES = 0
    HEARTS = 1
    DIAMONDS = 2
    CLUBS = 3

    @property
    def symbol(self) -> str:
        return _SUIT_SYMBOLS[self]

    @property
    def is_red(self) -> bool:
        return self in (Suit.HEARTS, Suit.DIAMONDS)


@dataclass(frozen=True, init=False, repr=False, order=True, slots=True)
class Card:
    """A playing card: ``Card("QH")`` or ``Card(12, Suit.HEARTS)``. With no suit named it is a spade.

    ``rank`` (1 to 13) says which card it is, and ``points`` (1 to 10) what it scores.
    """

    rank: int
    suit: Suit

    def __init__(self, rank: int | str, suit: Suit | None = None) -> None:
        named = None
        if isinstance(rank, str):
            rank, named = _read(rank)
        if None not in (suit, named) and suit != named:
            raise ValueError(f"the card is given two suits, {named!r} and {suit!r}")
        object.__setattr__(self, "rank", whole("a card's rank", rank, 1, 13))
        object.__setattr__(self, "suit", Suit(suit or 0) if named is None else named)

    @property
    def points(self) -> int:
        return min(self.rank, 10)

    @property
    def label(self) -> str:
        """The rank as it is printed on the card."""
        return "10" if self.rank == 10 else RANK_LETTERS[self.rank - 1]

    @property
    def code(self) -> int:
        """The card's number in the engine, 0 to 51."""
        return (self.rank - 1) * 4 + self.suit

    @property
    def notation(self) -> str:
        return RANK_LETTERS[self.rank - 1] + _SUIT_LETTERS[self.suit]

    def __str__(self) -> str:
        return self.label + self.suit.symbol

    def __repr__(self) -> str:
        return f"Card({self.notation!r})"


Cards = str | Iterable[Card | str]
CARDS = tuple(Card(rank, suit) for rank in range(1, 14) for suit in Suit)  # indexed by code


def _read(word: str) -> tuple[int, Suit | None]:
    match = _NOTATION.fullmatch(word.strip().upper())
    if match is None:
        raise ValueError(
            f"{word!r} is not a card: write a rank (A, 2 to 10, T, J, Q, K), then a suit (S, H, D, C) or none"
        )
    rank, suit = match.groups()
    return (
        RANK_LETTERS.index(rank.replace("10", "T")) + 1,
        Suit((_SUIT_LETTERS + _SUIT_SYMBOLS).index(suit) % 4) if suit else None,
    )


def listed(cards: Cards) -> Iterable[Card | str]:
    """The cards of ``"A 6"``, ``"AS, 6H"`` or a list, one by one."""
    if isinstance(cards, str):
        return cards.replace(",", " ").split()
    if not isinstance(cards, Iterable):
        raise ValueError(f"cards are text such as 'A 6', or a list of cards, not {cards!r}")
    return cards


def read_cards(cards: Cards) -> list[tuple[int, Suit | None]]:
    """The rank of each card, with its suit where one is named."""
    return [(card.rank, card.suit) if isinstance(card, Card) else _read(str(card)) for card in listed(cards)]


def points_of(card: Card | str | int) -> int:
    """The points of a card given as a ``Card``, as text, or as a number with the ace as 1 or 11."""
    if isinstance(card, str) and not card.isdigit():
        card = Card(card)
    if isinstance(card, Card):
        return card.points
    return (whole("a card's points", int(card) if isinstance(card, str) else card, 1, 11) - 1) % 10 + 1


def points_label(points: int) -> str:
    return "A" if points == 1 else str(points)


class Deck:
    """The 52 cards, in order until shuffled."""

    def __init__(self) -> None:
        self._cards = list(CARDS)

    def shuffle(self, seed: int | None = None) -> None:
        order = np.random.default_rng(seed).permutation(len(self._cards))
        self._cards = [self._cards[place] for place in order]

    def draw(self) -> Card:
        """Take the top card."""
        if not self._cards:
            raise IndexError("the deck is empty")
        return self._cards.pop(0)

    def __len__(self) -> int:
        return len(self._cards)

    def __iter__(self) -> Iterator[Card]:
        return iter(self._cards)

    def __repr__(self) -> str:
        return f"<Deck of {len(self)} cards>"
