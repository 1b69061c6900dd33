"""A hand of cards."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from blackjack_env.game.cards import Card, Cards, listed
from blackjack_env.game.terms import Outcome
from blackjack_env.game.totals import NATURAL, SOFT, TOTAL, hard_total, state_of


@dataclass(frozen=True, init=False, repr=False)
class Hand:
    """Cards and what they are worth: ``Hand("A 6")``, ``Hand("AS 6H")``, ``Hand("A 6") + "T"``.

    A hand from a table also has its ``stake`` and ``outcome``, and knows whether it came from a split.
    It is a snapshot: ask the table again after a move.
    """

    cards: tuple[Card, ...]
    stake: int
    outcome: Outcome
    is_split: bool

    def __init__(
        self, cards: Cards = (), *, stake: int = 0, outcome: Outcome = Outcome.PENDING, is_split: bool = False
    ) -> None:
        held = tuple(card if isinstance(card, Card) else Card(str(card)) for card in listed(cards))
        vars(self).update(cards=held, stake=stake, outcome=outcome, is_split=is_split)

    @cached_property
    def state(self) -> int:
        """The hand's worth as the engine holds it."""
        return state_of(card.points for card in self.cards)

    @property
    def value(self) -> int:
        """The best total; for a bust hand, the hard total."""
        return self.totals[-1]

    @property
    def totals(self) -> tuple[int, ...]:
        """The hard total, then the soft total if there is one."""
        if self.is_soft:
            return hard_total(self.state), self.state & TOTAL
        return (sum(card.points for card in self.cards),)

    @property
    def is_soft(self) -> bool:
        return self.state >= SOFT

    @property
    def is_blackjack(self) -> bool:
        return len(self) == 2 and self.state == NATURAL and not self.is_split

    @property
    def is_bust(self) -> bool:
        return self.value > 21

    @property
    def is_pair(self) -> bool:
        return len(self) == 2 and self.cards[0].points == self.cards[1].points

    @property
    def worth(self) -> str:
        """What a dealer would call out: ``"soft 17"``, ``"12"``, ``"blackjack"``."""
        if self.is_blackjack:
            return "blackjack"
        return f"soft {self.value}" if self.is_soft else str(self.value)

    def __add__(self, card: Card | str) -> Hand:
        return Hand([*self.cards, card], stake=self.stake, is_split=self.is_split)

    def __len__(self) -> int:
        return len(self.cards)

    def __iter__(self) -> Iterator[Card]:
        return iter(self.cards)

    def __str__(self) -> str:
        return f"{' '.join(map(str, self.cards))} ({self.worth})"

    def __repr__(self) -> str:
        extras = {"stake": self.stake, "outcome": self.outcome, "is_split": self.is_split}
        details = "".join(f", {name}={value!r}" for name, value in extras.items() if value)
        return f"Hand({' '.join(card.notation for card in self.cards)!r}{details})"
