"""The engine's record of one table. It holds the cards too, so a ``Table`` and its ``Shoe`` share it."""

import threading
from typing import Any

import numpy as np

from blackjack_env._util.seeds import check_seed, seed_words
from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import draw, fit_shoe, seed_shoe, shuffle
from blackjack_env.engine.jit import kernel
from blackjack_env.engine.records import TABLE, from_bytes
from blackjack_env.engine.unseen import stack, stacking_error, wanted_cards
from blackjack_env.game.cards import CARDS, DECK_SIZE, Card, Cards
from blackjack_env.game.terms import BETTING


class TableState:
    """Hold ``lock`` to read or change it."""

    def __init__(self, decks: int | None, penetration: float, seed: int | None) -> None:
        self.tables: Array = np.zeros(1, TABLE)
        self.lock = threading.RLock()
        self.has_table = False
        self.tables["phase"] = BETTING
        fit_shoe(self.tables["shoe"], decks, penetration)
        _seed(self.tables, seed_words([check_seed(seed)]))
        self._stacked_to = 0

    @property
    def shoe(self) -> Record:
        return self.tables[0]["shoe"]

    def stack(self, cards: Cards) -> None:
        wanted, tables = wanted_cards(cards), from_bytes(self.tables.tobytes(), TABLE)
        if refusal := _stack(tables, wanted, np.zeros(DECK_SIZE, np.int64)):
            raise stacking_error(refusal, wanted)
        self.tables, self._stacked_to = tables, int(self.shoe["dealt"]) + len(wanted)

    def draw(self) -> Card:
        if self.shoe["dealt"] == self.shoe["size"]:
            self.shuffle()
        return CARDS[_draw(self.tables)]

    def shuffle(self) -> None:
        """Cards that were stacked and not dealt stay on top."""
        waiting = []
        if self._stacked_to and not self.shoe["refills"]:
            waiting = self.shoe["cards"][self.shoe["dealt"] : self._stacked_to].tolist()
        _shuffle(self.tables)
        self._stacked_to = 0
        if waiting:
            self.stack([CARDS[code] for code in waiting])

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:
            return {**vars(self), "tables": self.tables.tobytes(), "lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, tables=from_bytes(state["tables"], TABLE), lock=threading.RLock())


@kernel
def _seed(tables: Array, words: Array) -> None:
    seed_shoe(tables[0].shoe, words[0])


@kernel
def _draw(tables: Array) -> int:
    return draw(tables[0].shoe)


@kernel
def _shuffle(tables: Array) -> None:
    shuffle(tables[0].shoe)


@kernel
def _stack(tables: Array, wanted: Array, left: Array) -> int:
    return stack(tables[0].shoe, wanted, left)
