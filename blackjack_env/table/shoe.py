"""The shoe that a table deals from."""

import threading
from typing import Any

import numpy as np

from blackjack_env._util.seeds import check_seed, seed_words
from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import draw, fit_shoe, seed_shoe, shuffle
from blackjack_env.engine.jit import kernel
from blackjack_env.engine.records import TABLE, from_bytes
from blackjack_env.engine.unseen import stack
from blackjack_env.game.cards import CARDS, Card, Cards
from blackjack_env.game.rules import check_decks
from blackjack_env.game.terms import BETTING, IllegalAction


class Shoe:
    """Shuffled decks with a cut card.

    Args:
        decks: 1 to 16, or ``None`` for an infinite deck.
        penetration: The share dealt before a reshuffle. 0 shuffles every round; 1 deals until the shoe is empty.
        seed: Makes the cards repeatable.
    """

    def __init__(self, decks: int | None = 6, penetration: float = 0.75, seed: int | None = None) -> None:
        self._decks = check_decks(decks)
        # The engine keeps a shoe inside its table's record, so the shoe brings that record, and its lock, along.
        self._tables: Array = np.zeros(1, TABLE)
        self._lock = threading.RLock()
        self._tables["phase"] = BETTING
        fit_shoe(self._tables["shoe"], self._decks, penetration)
        self._penetration = float(penetration)
        self._stacked_to = 0
        self._in_use = False
        _seed(self._tables, seed_words([check_seed(seed)]))

    @classmethod
    def stacked(cls, cards: Cards, decks: int | None = 6, penetration: float = 0.75, seed: int | None = None) -> "Shoe":
        """A shoe that deals ``cards`` first, with the rest shuffled behind them."""
        shoe = cls(decks, penetration, seed)
        shoe.stack(cards)
        return shoe

    @property
    def decks(self) -> int | None:
        return self._decks

    @property
    def penetration(self) -> float:
        return self._penetration

    @property
    def remaining(self) -> int | None:
        """How many cards are undealt; ``None`` for an infinite deck."""
        with self._lock:
            return None if self._decks is None else int(self._record["size"]) - int(self._record["dealt"])

    def stack(self, cards: Cards) -> None:
        """Make ``cards`` the next ones dealt. They come out of the shoe, and stay on top through a shuffle."""
        with self._lock:
            self._stacked_to = int(self._record["dealt"]) + stack(self._record, cards)

    def draw(self) -> Card:
        """Take the next card, between rounds. An empty shoe is shuffled first."""
        with self._lock:
            self._require_no_round("draw from")
            if self._record["dealt"] == self._record["size"]:
                self._shuffle()
            return CARDS[_draw(self._tables)]

    def shuffle(self) -> None:
        """Take every card back, between rounds."""
        with self._lock:
            self._require_no_round("shuffle")
            self._shuffle()

    @property
    def _record(self) -> Record:
        return self._tables[0]["shoe"]

    def _require_no_round(self, verb: str) -> None:
        if self._tables[0]["phase"] != BETTING:
            raise IllegalAction(f"Cannot {verb} the shoe during a round. Finish the round first.")

    def _shuffle(self) -> None:
        waiting = []
        if self._stacked_to and not self._record["refills"]:
            waiting = self._record["cards"][self._record["dealt"] : self._stacked_to].tolist()
        _shuffle(self._tables)
        self._stacked_to = 0
        if waiting:
            self.stack([CARDS[code] for code in waiting])

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {**vars(self), "_tables": self._tables.tobytes(), "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _tables=from_bytes(state["_tables"], TABLE), _lock=threading.RLock())

    def __repr__(self) -> str:
        return f"<Shoe decks={self._decks}, penetration={self._penetration}, remaining={self.remaining}>"


@kernel
def _seed(tables: Array, words: Array) -> None:
    seed_shoe(tables[0].shoe, words[0])


@kernel
def _draw(tables: Array) -> int:
    return draw(tables[0].shoe)


@kernel
def _shuffle(tables: Array) -> None:
    shuffle(tables[0].shoe)
