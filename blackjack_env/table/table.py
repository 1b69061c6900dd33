"""A casino table with players and chips, over the engine."""

from dataclasses import dataclass, field

import numpy as np

from blackjack_env._util.checks import whole
from blackjack_env._util.notices import Use, notice
from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import cut_card_reached
from blackjack_env.engine.house import INSURANCE_COST, house_of, insurance_pays
from blackjack_env.engine.jit import inline, kernel
from blackjack_env.engine.observation import FIELDS, Observation, observe_seat
from blackjack_env.engine.records import TABLE, from_bytes
from blackjack_env.engine.round import act, deal, is_natural
from blackjack_env.engine.settlement import finish
from blackjack_env.game.hand import Hand
from blackjack_env.game.rules import MAX_SEATS, Rules, RulesLike
from blackjack_env.game.terms import BETTING, DEALER, ONLY_STAND, Action, IllegalAction, Phase, actions_in
from blackjack_env.render.text import as_text
from blackjack_env.render.view import TableView, dealer_at, hands_at
from blackjack_env.strategy.chart import AtTable
from blackjack_env.table.shoe import Shoe


@dataclass(eq=False)
class Player:
    """Someone seated by ``Table.join``.

    Attributes:
        balance: Chips in hand. A stake leaves it when it is placed, and comes back with its winnings.
        bet: The bet on the coming or current round; 0 sits out.
    """

    name: str
    balance: int
    seat: int
    _table: Table = field(repr=False)
    bet: int = 0

    @property
    def hands(self) -> tuple[Hand, ...]:
        """The hands of the current round or, until the next deal, of the last."""
        return self._table.hands_of(self)


class Table(AtTable):
    """A table of up to seven seats. Money is whole chips, and a part chip in a payout is rounded down.

    A refused move raises ``IllegalAction`` and changes nothing. Calls from several threads take turns.

    Args:
        rules: The house rules.
        shoe: A shoe of its own, with the rules' number of decks. By default a new one, dealt to 75%.
        min_bet: The smallest bet.
        max_bet: The largest bet, if there is a limit.
        seats: How many players fit, 1 to 7.
    """

    def __init__(
        self,
        rules: RulesLike = None,
        shoe: Shoe | None = None,
        *,
        min_bet: int = 1,
        max_bet: int | None = None,
        seats: int = MAX_SEATS,
    ) -> None:
        self._rules = rules = Rules.of(rules)
        self.min_bet = whole("min_bet", min_bet, 1)
        self.max_bet = None if max_bet is None else whole("max_bet", max_bet, self.min_bet)
        self._seats: list[Player | None] = [None] * whole("seats", seats, 1, MAX_SEATS)
        self._shoe = shoe = Shoe(rules.decks) if shoe is None else shoe
        if not isinstance(shoe, Shoe):
            raise ValueError(f"shoe must be a Shoe, not {shoe!r}")
        if shoe.decks != rules.decks:
            raise ValueError(f"the shoe has decks={shoe.decks} but the rules have decks={rules.decks}")
        self._state = shoe.state
        with self._state.lock:
            if self._state.has_table:
                raise ValueError("that shoe belongs to another table: give each table its own")
            self._state.has_table = True
        self._state.tables["house"] = house_of(rules)
        # What each outcome returns for each chip staked, as a numerator and a denominator.
        self._returns = {outcome: (1 + pays).as_integer_ratio() for outcome, pays in rules.payouts.items()}
        self._phase, self._turn, self._legal = BETTING, 0, 0
        self._dealt_in: list[Player] = []
        self._bets: list[int] = []
        self._last_round = self._state.tables.tobytes()  # a copy, as the shoe moves on

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def shoe(self) -> Shoe:
        return self._shoe

    @property
    def phase(self) -> Phase:
        with self._state.lock:
            return _PHASES[self._phase]

    @property
    def players(self) -> tuple[Player, ...]:
        """Everyone seated, in seat order."""
        with self._state.lock:
            return tuple(player for player in self._seats if player)

    @property
    def current_player(self) -> Player | None:
        """Whose turn it is; ``None`` between rounds."""
        with self._state.lock:
            return None if self._phase == BETTING else self._dealt_in[self._turn]

    @property
    def current_hand(self) -> Hand | None:
        with self._state.lock:
            if self._phase == BETTING:
                return None
            table = self._shown()
            return hands_at(table, self._turn, self._bets[self._turn])[int(table["seat"][self._turn]["current"])]

    @property
    def legal_actions(self) -> tuple[Action, ...]:
        """The moves that the current player may make and can pay for."""
        with self._state.lock:
            player = self.current_player
            if player is None:
                return ()
            return tuple(move for move in _MOVES[self._legal] if _price(move, player.bet) <= player.balance)

    @property
    def observation(self) -> Observation:
        """The hand in play as ``Blackjack-Full-v0`` would show it, less the moves that its player cannot pay for."""
        with self._state.lock:
            if self._phase == BETTING:
                raise IllegalAction("No hand is in play. Place bets, then deal.")
            fields, legal = np.zeros(FIELDS, np.int64), sum(1 << move for move in self.legal_actions)
            _observe(from_bytes(self._state.tables.tobytes(), TABLE), legal, fields)
            seen = Observation(*fields.tolist())
            # An offer that cannot be paid for leaves only standing, as the forced step does.
            return seen._replace(phase=DEALER, pair=0) if legal == ONLY_STAND else seen

    @property
    def dealer_hand(self) -> Hand:
        """The dealer's face-up cards."""
        with self._state.lock:
            return dealer_at(self._shown(), self._rules)

    @property
    def view(self) -> TableView:
        """Everything face up, in the current round or, until the next deal, the last."""
        with self._state.lock:
            return TableView.of(self._shown(), self._rules, [player.name for player in self._dealt_in], self._bets)

    def hands_of(self, player: Player) -> tuple[Hand, ...]:
        with self._state.lock:
            if player not in self._dealt_in:
                return ()
            number = self._dealt_in.index(player)
            return hands_at(self._shown(), number, self._bets[number])

    def join(self, name: str, balance: int, seat: int | None = None) -> Player:
        """Seat a player with ``balance`` chips, at ``seat`` (from 0) or the first free one."""
        balance = whole("balance", balance, 0)
        wanted = range(len(self._seats)) if seat is None else [whole("seat", seat, 0, len(self._seats) - 1)]
        with self._state.lock:
            self._require_betting("join")
            for place in wanted:
                if self._seats[place] is None:
                    player = self._seats[place] = Player(str(name), balance, place, self)
                    return player
            raise IllegalAction(f"Cannot join: {'every seat' if seat is None else f'seat {seat}'} is taken.")

    def leave(self, player: Player) -> int:
        """Give up a seat between rounds, taking back any bet. Returns the player's chips."""
        with self._state.lock:
            self._require_betting("leave")
            self.withdraw_bet(player)
            self._seats[player.seat] = None
            return player.balance

    def place_bet(self, player: Player, chips: int) -> None:
        """Bet on the coming round, in place of any bet already made on it."""
        with self._state.lock:
            self._require_betting("bet")
            self._require_seated(player)
            funds = player.balance + player.bet
            most = funds if self.max_bet is None else min(funds, self.max_bet)
            try:
                chips = whole("a bet", chips, self.min_bet, most)
            except ValueError:
                limits = f"at least {self.min_bet}" if self.max_bet is None else f"{self.min_bet} to {self.max_bet}"
                raise IllegalAction(
                    f"Cannot bet {chips!r}: a bet is {limits} whole chips, and {player.name}'s balance is {funds}."
                ) from None
            player.balance, player.bet = funds - chips, chips

    def withdraw_bet(self, player: Player) -> None:
        """Take back a bet before the deal, and sit the round out."""
        with self._state.lock:
            self._require_betting("withdraw a bet")
            self._require_seated(player)
            player.balance, player.bet = player.balance + player.bet, 0

    def deal(self) -> None:
        """Start a round for everyone who has bet. It is settled at once if nobody has a decision."""
        notice(Use.TABLES)
        with self._state.lock:
            self._require_betting("deal")
            players = [player for player in self._seats if player and player.bet]
            if not players:
                raise IllegalAction("Cannot deal: nobody has bet. Place a bet first.")
            self._dealt_in, self._bets = players, [player.bet for player in players]
            self._follow(_deal(self._state.tables, len(players)))

    def act(self, player: Player, action: Action | int) -> None:
        """Make a move. The last move of a round also plays the dealer's hand and pays everyone."""
        move = action if isinstance(action, Action) else Action(whole("action", action, 0, max(Action)))
        with self._state.lock:
            self._require_seated(player)
            if self._phase == BETTING:
                raise IllegalAction(f"Cannot {move}: no round is in play. Place bets, then deal.")
            current, price = self._dealt_in[self._turn], _price(move, player.bet)
            if player is not current:
                raise self.view.refusal(move, self.legal_actions, f"it is {current.name}'s turn, not {player.name}'s")
            if move not in _MOVES[self._legal]:
                raise self.view.refusal(move, self.legal_actions)
            if price > player.balance:
                reason = f"it costs {price} chips, and {player.name}'s balance is {player.balance}"
                raise self.view.refusal(move, self.legal_actions, reason)
            state = _act(self._state.tables, int(move))
            player.balance -= price
            self._follow(state)

    def stand(self, player: Player) -> None:
        """Take no more cards, or decline an offer."""
        self.act(player, Action.STAND)

    def hit(self, player: Player) -> None:
        self.act(player, Action.HIT)

    def double(self, player: Player) -> None:
        self.act(player, Action.DOUBLE)

    def split(self, player: Player) -> None:
        self.act(player, Action.SPLIT)

    def surrender(self, player: Player) -> None:
        self.act(player, Action.SURRENDER)

    def insure(self, player: Player) -> None:
        self.act(player, Action.INSURE)

    def _shown(self) -> Record:
        return (from_bytes(self._last_round, TABLE) if self._phase == BETTING else self._state.tables)[0]

    def _require_seated(self, player: Player) -> None:
        if not isinstance(player, Player) or player not in self._seats:
            raise IllegalAction(f"{player!r} is not seated at this table. Use the player that join() returned.")

    def _require_betting(self, verb: str) -> None:
        if self._phase != BETTING:
            name, moves = self._dealt_in[self._turn].name, ", ".join(map(str, self.legal_actions))
            raise IllegalAction(f"Cannot {verb} during a round: it is {name}'s turn. Legal moves: {moves}.")

    def _follow(self, state: _Turn) -> None:
        self._phase, self._turn, self._legal, dealer_has_natural, shuffle_is_due = state
        if self._phase != BETTING:
            return
        tables = self._state.tables
        for number, player in enumerate(self._dealt_in):
            hands, insured = _bets_of(tables, number)
            for place in range(hands):
                outcome, stake = _outcome_of(tables, number, place)
                numerator, denominator = self._returns[outcome]  # type: ignore[index]
                player.balance += player.bet * stake * numerator // denominator
            if insured:
                player.balance += _price(Action.INSURE, player.bet) * (1 + insurance_pays(dealer_has_natural))
            player.bet = 0
        self._last_round = tables.tobytes()
        if shuffle_is_due:
            self._state.shuffle()

    def __str__(self) -> str:
        return as_text(self.view)

    def __repr__(self) -> str:
        return f"<Table ({self._rules}), {self.phase}, players {[player.name for player in self.players]}>"


_PHASES = tuple(Phase)
_MOVES = tuple(actions_in(legal) for legal in range(1 << len(Action)))
_PRICES = {Action.DOUBLE: (1, 1), Action.SPLIT: (1, 1), Action.INSURE: INSURANCE_COST.as_integer_ratio()}
_Turn = tuple[int, int, int, bool, bool]


def _price(move: Action, bet: int) -> int:
    numerator, denominator = _PRICES.get(move, (0, 1))
    return bet * numerator // denominator


@inline
def _move_on(table: Record) -> _Turn:
    if table.phase == DEALER:
        finish(table, table.seats)
    return table.phase, table.turn, table.legal, is_natural(table.dealer), cut_card_reached(table.shoe)


@kernel
def _deal(tables: Array, seats: int) -> _Turn:
    tables[0].seats = seats
    deal(tables[0], seats)
    return _move_on(tables[0])


@kernel
def _act(tables: Array, action: int) -> _Turn:
    act(tables[0], tables[0].seats, action)
    return _move_on(tables[0])


@kernel
def _bets_of(tables: Array, number: int) -> tuple[int, bool]:
    seat = tables[0].seat[number]
    return seat.hands, seat.insured


@kernel
def _outcome_of(tables: Array, number: int, place: int) -> tuple[int, int]:
    hand = tables[0].seat[number].hand[place]
    return hand.outcome, hand.stake


@kernel
def _observe(tables: Array, legal: int, fields: Array) -> None:
    table = tables[0]
    table.legal = legal
    observe_seat(table, table.seat[table.turn], fields)
