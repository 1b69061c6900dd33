"""What someone standing at the table can see. Renderers and messages get nothing else, so they cannot leak."""

from collections.abc import Sequence
from dataclasses import dataclass

from blackjack_env._util.types import Record
from blackjack_env.game.cards import CARDS, Card
from blackjack_env.game.hand import Hand
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import Action, IllegalAction, Outcome, Phase
from blackjack_env.game.totals import ACE


@dataclass(frozen=True)
class SeatView:
    name: str
    hands: tuple[Hand, ...]
    insured: bool


@dataclass(frozen=True)
class TableView:
    """``dealer`` holds the face-up cards, and ``turn`` the seat and the hand in play, if there is one."""

    rules: Rules
    phase: Phase
    dealer: Hand
    seats: tuple[SeatView, ...]
    turn: tuple[int, int] | None

    @property
    def hole_is_down(self) -> bool:
        return self.rules.peek and self.phase != Phase.BETTING

    @classmethod
    def of(cls, table: Record, rules: Rules, names: Sequence[str], bets: Sequence[int]) -> TableView:
        """The round in progress or, between rounds, the last one. Give no names before the first deal."""
        phase = Phase(table["phase"])
        seats = tuple(
            SeatView(name, hands_at(table, number, bet), bool(table["seat"][number]["insured"]))
            for number, (name, bet) in enumerate(zip(names, bets, strict=True))
        )
        turn = None
        if phase not in (Phase.DEALER, Phase.BETTING):
            turn = int(table["turn"]), int(table["seat"][table["turn"]]["current"])
        return cls(rules, phase, dealer_at(table, rules) if seats else Hand(), seats, turn)

    def refusal(self, action: Action, legal: Sequence[Action], reason: str | None = None) -> IllegalAction:
        """The error for a move that may not be made: on which hand, why, and what is legal."""
        moves = f"Legal moves: {', '.join(map(str, legal))}."
        if self.turn is None:
            why = "bets come first" if self.phase == Phase.BETTING else "the round ended at the deal"
            return IllegalAction(f"Cannot {action}: {reason or why}. {moves}")
        seat = self.seats[self.turn[0]]
        hand = seat.hands[self.turn[1]]
        reason = reason or self._obstacle(action, hand, len(seat.hands))
        return IllegalAction(f"Cannot {action} on {hand} against {self.dealer.cards[0]}: {reason}. {moves}")

    def _obstacle(self, action: Action, hand: Hand, hands: int) -> str:
        """Words for a refusal that the engine has already made."""
        rules = self.rules
        aces = hand.is_split and hand.cards[0].points == ACE
        if self.phase != Phase.PLAYING:
            return f"the offer of {self.phase} comes first, and standing declines it"
        if action == Action.INSURE:
            return "insurance is offered only on an ace, before play" if rules.insurance else "insurance is not offered"
        if action == Action.HIT:
            return "split aces get one card each"
        if action == Action.SURRENDER and rules.surrender != "late":
            return "surrender is not offered" if rules.surrender == "none" else "the offer of surrender has passed"
        if len(hand) > 2:
            return "that is allowed only on the first two cards"
        if action == Action.SURRENDER:
            return "a split hand cannot surrender"
        if action == Action.SPLIT:
            if not hand.is_pair:
                return "it is not a pair"
            return f"the rules have max_hands={hands}" if hands == rules.max_hands else "aces are split only once"
        if aces:
            return "split aces never double"
        if hand.is_split and not rules.double_after_split:
            return "the rules allow no double after a split"
        return f"the rules have double_on={rules.double_on!r}"


def _cards(table: Record, hand: tuple[int, ...]) -> list[Card]:
    _, count, _, _, first, second, end = hand
    codes = [first, second][:count]
    if count > 2:
        shoe = table["shoe"]
        end += int(shoe["round_start"])
        codes += shoe["cards"][end - (count - 2) : end].tolist()
    return [CARDS[code] for code in codes]


def hands_at(table: Record, number: int, bet: int) -> tuple[Hand, ...]:
    """The hands of one seat that was dealt in."""
    count, _, split, _, records = table["seat"][number].item()
    hands = []
    for hand in records[:count].tolist():
        _, _, stake, outcome, *_ = hand
        if outcome == Outcome.BLACKJACK and table["phase"] != Phase.BETTING:
            outcome = Outcome.PENDING  # it may yet push
        hands.append(Hand(_cards(table, hand), stake=bet * stake, outcome=Outcome(outcome), is_split=split > 0))
    return tuple(hands)


def dealer_at(table: Record, rules: Rules) -> Hand:
    """The dealer's face-up cards."""
    hole_is_down = rules.peek and int(table["phase"]) != Phase.BETTING
    return Hand(_cards(table, table["dealer"].item())[: 1 if hole_is_down else None])
