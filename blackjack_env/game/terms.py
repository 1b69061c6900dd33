"""The vocabulary of a round: moves, phases and outcomes."""

from enum import IntEnum


class _Term(IntEnum):
    def __str__(self) -> str:
        return self.name.lower()

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class Action(_Term):
    """A player's move. Standing also declines an offer."""

    STAND = 0
    HIT = 1
    DOUBLE = 2
    SPLIT = 3
    SURRENDER = 4
    INSURE = 5


class Phase(_Term):
    """Where a round stands."""

    PLAYING = 0
    SURRENDER = 1  # the offer of early surrender
    INSURANCE = 2
    DEALER = 3  # no seat has a decision left; in an environment, the forced step
    BETTING = 4  # between rounds


class Outcome(_Term):
    """How a hand ended."""

    PENDING = 0
    LOSE = 1
    PUSH = 2
    WIN = 3
    BLACKJACK = 4
    BUST = 5
    SURRENDER = 6


class IllegalAction(ValueError):
    """A move that the game does not allow now. Nothing has changed."""


def actions_in(legal: int) -> tuple[Action, ...]:
    """The moves in a bit set, where bit ``a`` stands for action ``a``."""
    return tuple(action for action in Action if legal >> action & 1)


# Plain integers for compiled code.
STAND, HIT, DOUBLE, SPLIT, SURRENDER, INSURE = map(int, Action)
PLAYING, SURRENDER_OFFER, INSURANCE_OFFER, DEALER, BETTING = map(int, Phase)
PENDING, LOSE, PUSH, WIN, BLACKJACK, BUST, SURRENDERED = map(int, Outcome)
MOVES = len(Action)
ONLY_STAND = 1 << STAND
