"""The shoe that a table deals from."""

from blackjack_env.game.cards import Card, Cards
from blackjack_env.game.rules import check_decks
from blackjack_env.game.terms import BETTING, IllegalAction
from blackjack_env.table.state import TableState


class Shoe:
    """Shuffled decks with a cut card.

    Args:
        decks: 1 to 16, or ``None`` for an infinite deck.
        penetration: The share dealt before a reshuffle. 0 shuffles every round; 1 deals until the shoe is empty.
        seed: Makes the cards repeatable.
    """

    def __init__(self, decks: int | None = 6, penetration: float = 0.75, seed: int | None = None) -> None:
        self._decks = check_decks(decks)
        self.state = TableState(self._decks, penetration, seed)
        self._penetration = float(penetration)

    @classmethod
    def stacked(cls, cards: Cards, decks: int | None = 6, penetration: float = 0.75, seed: int | None = None) -> Shoe:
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
        with self.state.lock:
            return None if self._decks is None else int(self.state.shoe["size"]) - int(self.state.shoe["dealt"])

    def stack(self, cards: Cards) -> None:
        """Make ``cards`` the next ones dealt. They come out of the shoe, and stay on top through a shuffle."""
        with self.state.lock:
            self.state.stack(cards)

    def draw(self) -> Card:
        """Take the next card, between rounds. An empty shoe is shuffled first."""
        with self.state.lock:
            self._require_no_round("draw from")
            return self.state.draw()

    def shuffle(self) -> None:
        """Take every card back, between rounds."""
        with self.state.lock:
            self._require_no_round("shuffle")
            self.state.shuffle()

    def _require_no_round(self, verb: str) -> None:
        if self.state.tables[0]["phase"] != BETTING:
            raise IllegalAction(f"Cannot {verb} the shoe during a round. Finish the round first.")

    def __repr__(self) -> str:
        return f"<Shoe decks={self._decks}, penetration={self._penetration}, remaining={self.remaining}>"
