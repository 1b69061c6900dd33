"""Every hand that is not bust, as a multiset of card points. There are 3,083, the empty one included.

Hands are numbered depth first, each followed by those that add a card at least as high as its highest.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from blackjack_env.game.totals import TEN, state_of

BUSTED = -1
EMPTY = 0


def _hands(cards: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    yield cards
    for points in range(cards[-1] if cards else 1, min(TEN, 21 - sum(cards)) + 1):
        yield from _hands((*cards, points))


_HANDS = list(_hands(()))
_NUMBERS = {cards: number for number, cards in enumerate(_HANDS)}


def number_of(points: Iterable[int]) -> int:
    return _NUMBERS.get(tuple(sorted(points)), BUSTED)


HANDS = len(_HANDS)
LONGEST = 21
SIZE = np.array([len(cards) for cards in _HANDS], np.uint8)
STATE = np.array([state_of(cards) for cards in _HANDS], np.uint8)
HIGHEST = np.array([max(cards, default=0) for cards in _HANDS], np.uint8)
COUNT = np.array([[cards.count(points) for points in range(TEN + 1)] for cards in _HANDS], np.uint8)
IS_PAIR = (SIZE == 2) & (COUNT.max(axis=1) == 2)
SHORTEST_FIRST = np.argsort(SIZE, kind="stable").astype(np.uint16)

WITH = np.full((HANDS, TEN + 1), BUSTED, np.int16)  # by hand and the points of one more card
for _number, _cards in enumerate(_HANDS):
    for _points in range(1, min(TEN, 21 - sum(_cards)) + 1):
        WITH[_number, _points] = number_of((*_cards, _points))
