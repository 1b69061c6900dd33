"""``Blackjack-Counting-v0``: a shoe dealt down to the cut card, with a bet before each round."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from blackjack_env._util.checks import one_of, whole
from blackjack_env._util.notices import Use, notice
from blackjack_env._util.types import Array, Record
from blackjack_env.engine.counts import COUNT, count_dealt, count_hole, mark, restart
from blackjack_env.engine.dealing import cut_card_reached, shuffle
from blackjack_env.engine.jit import inline, keep_apart, routine
from blackjack_env.engine.observation import FIELD_SIZES, FIELDS
from blackjack_env.engine.playbook import SITUATIONS, situation
from blackjack_env.engine.records import layout
from blackjack_env.engine.round import act, deal
from blackjack_env.engine.settlement import finish, seat_result
from blackjack_env.envs.counting_observation import (
    HAND_SCALES,
    PHASE,
    SHOE_FIELDS,
    bounds_of,
    fields_of,
    observe_counting,
)
from blackjack_env.envs.game import Game
from blackjack_env.envs.kernels import GAME_FIELDS, Kernels, report_hands
from blackjack_env.envs.single import TableEnv
from blackjack_env.envs.vector import TableVectorEnv
from blackjack_env.game.ids import COUNTING
from blackjack_env.game.rules import MAX_SEATS, RulesLike
from blackjack_env.game.terms import BETTING, DEALER, MOVES, STAND, IllegalAction, actions_in
from blackjack_env.render.view import TableView
from blackjack_env.strategy.solution import solution_of

DEFAULT_BETS = (1, 2, 4, 8)
MAX_BETS = 24
MAX_BET = 1_000_000

COUNTING_FIELDS = {
    **GAME_FIELDS,
    "count": COUNT,
    "kind": "u1",  # of observation
    "by_shoe": "?",  # an episode is a shoe, not a round
    "on_view": "?",  # a round lies on the table
    "bet": "f8",
    "highest_bet": "f8",
}
SETUP_FIELDS = {
    "bets": ("f8", MAX_BETS),
    "bet_actions": "u4",  # as bits
    "smallest_bet": "u1",  # its action
    "basic": ("u1", SITUATIONS),  # the playbook of the other seats, and of a round with no stake
}


@inline
def prepare(game: Record) -> None:
    table = game.table
    if game.in_play:  # an episode was abandoned, and its last observation has been seen
        mark(game.count)
        game.in_play = False
    if table.phase != BETTING:
        count_hole(game.count, table)
        table.phase, game.on_view = BETTING, False
    if table.shoe.dealt and (game.by_shoe or cut_card_reached(table.shoe)):
        shuffle(table.shoe)
    if table.shoe.dealt == 0:
        restart(game.count, table.shoe.decks)
        game.on_view = False


@inline
def start(game: Record, setups: Array) -> None:
    game.table.legal, game.passive = setups[0].bet_actions, setups[0].smallest_bet


@inline
def count_shown(count: Record, table: Record) -> None:
    """A finished round shows every card. At the cut card the count starts again instead, for the next bet."""
    if table.phase == BETTING and cut_card_reached(table.shoe):
        restart(count, table.shoe.decks)
        return
    count_dealt(count, table)
    if table.phase == BETTING:
        count_hole(count, table)


@routine
def _play_unstaked(table: Record, basic: Array, staked: int) -> None:
    keep_apart()
    while table.phase != DEALER and not staked >> table.turn & 1:
        act(table, table.seats, basic[situation(table)])


@inline
def run_on(game: Record, setups: Array, action: int, staked: int) -> None:
    """Deal or make a move, and run on to a decision of a seat in the bit set ``staked``, or to the round's end."""
    table = game.table
    if table.phase == BETTING:
        game.on_view = True
        deal(table, table.seats)
    else:
        act(table, table.seats, action)
    if table.seats > 1 or not staked:
        _play_unstaked(table, setups[0].basic, staked)
    if table.phase == DEALER:
        finish(table, table.seats)
        game.in_play = game.by_shoe and not cut_card_reached(table.shoe)


@inline
def play(game: Record, setups: Array, action: int, results: Array) -> float:
    table = game.table
    game.steps += 1
    mark(game.count)
    if table.phase == BETTING:
        game.bet, game.passive = setups[0].bets[action - MOVES], STAND
    run_on(game, setups, action, int(game.bet > 0) << game.seat)
    if table.phase != BETTING:
        count_dealt(game.count, table)
        return 0.0
    count_shown(game.count, table)
    start(game, setups)
    seat = table.seat[game.seat]
    report_hands(table, seat, game.bet, results)
    return float(game.bet * seat_result(table, seat) + 0.0)  # never -0.0


@inline
def observe(game: Record, observation: Array) -> None:
    observe_counting(game, game.table.seat[game.seat], observation)


class CountingGame(Game):
    id = COUNTING
    scorer = "blackjack_env.scoring.counting.estimate:score"
    regret_label = "Regret, units per 100 rounds"
    usual_rounds = 10**6, 4 * 10**6
    record = layout(**COUNTING_FIELDS)
    dtype = np.dtype(np.float32)
    kernels = Kernels(prepare, start, play, observe)

    def __init__(
        self,
        rules: RulesLike = None,
        penetration: float = 0.75,
        on_illegal: str = "stand",
        encoding: str = "fields",
        *,
        bets: Iterable[int] = DEFAULT_BETS,
        episode: str = "shoe",
        observation: str = "composition",
        seats: int = 1,
        seat: int = 0,
        **changes: Any,
    ) -> None:
        if rules is None or isinstance(rules, Mapping):
            rules = {"insurance": True, **(rules or {})}
        super().__init__(self.rules_from(rules, changes), penetration, on_illegal, encoding)
        if self.rules.decks is None:
            raise ValueError("an infinite deck has nothing to count: decks must be from 1 to 16")
        self.decks = self.rules.decks
        self.bets = _checked_bets(bets)
        self.episode = one_of("episode", episode, ("shoe", "round"))
        self.observation = one_of("observation", observation, SHOE_FIELDS)
        self.seats = whole("seats", seats, 1, MAX_SEATS)
        self.seat = whole("seat", seat, 0, self.seats - 1)
        self.actions = MOVES + len(self.bets)
        self.fields = fields_of(self.observation)
        self.setup = np.zeros(1, layout(**SETUP_FIELDS))
        self.setup["bets"][0, : len(self.bets)] = self.bets
        self.setup["bet_actions"] = (1 << self.actions) - (1 << MOVES)
        self.setup["smallest_bet"] = MOVES + self.bets.index(min(self.bets))
        if self.seats > 1 or 0 in self.bets:
            self.setup["basic"] = solution_of(self.rules).basic_strategy.playbook.ravel()

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {
            name: getattr(self, name) for name in ("bets", "episode", "observation", "seats", "seat")
        }

    @property
    def flat_bet(self) -> int:
        return MOVES + self.bets.index(min(filter(None, self.bets)))

    def blank(self) -> Array:
        games = super().blank()
        games["seat"], games["highest_bet"] = self.seat, max(self.bets)
        games["kind"], games["by_shoe"] = list(SHOE_FIELDS).index(self.observation), self.episode == "shoe"
        return games

    def bounds(self) -> tuple[Array, Array]:
        return bounds_of(self.observation)

    @property
    def levels(self) -> tuple[int, ...]:
        return FIELD_SIZES

    def hands_of(self, observations: Array) -> Array:
        if observations.shape[-1:] != (len(self.fields),):
            raise ValueError(
                f"an observation of this game has {len(self.fields)} fields, not the shape {observations.shape}"
            )
        return np.rint(observations[..., :FIELDS] * HAND_SCALES).astype(np.int64)

    def awaits_bet(self, observations: Array) -> Array:
        return np.equal(observations[:, PHASE], 1)

    def unseen(self, games: Array) -> Array:
        notice(Use.RECOUNT)
        return np.array(games["count"]["unseen"][:, 1:])

    def view(self, game: Record) -> TableView:
        seats = range(self.seats if game["on_view"] else 0)
        names = ["Player" if seat == self.seat else f"Seat {seat + 1}" for seat in seats]
        return TableView.of(
            game["table"], self.rules, names, [int(game["bet"]) if seat == self.seat else 1 for seat in seats]
        )

    def refusal(self, game: Record, action: int) -> IllegalAction:
        if game["table"]["phase"] == BETTING:
            bets = ", ".join(f"{number} ({name})" for number, name in enumerate(self.action_names) if number >= MOVES)
            return IllegalAction(f"Cannot {self.action_names[action]}: bets come first. Legal actions: {bets}.")
        if action >= MOVES:
            moves = ", ".join(map(str, actions_in(int(game["table"]["legal"]))))
            return IllegalAction(f"Cannot {self.action_names[action]} during a round. Legal moves: {moves}.")
        return super().refusal(game, action)

    @property
    def action_names(self) -> Sequence[str]:
        return [*super().action_names, *(f"bet {bet}" for bet in self.bets)]

    def __repr__(self) -> str:
        seat = f", seat {self.seat + 1} of {self.seats}" if self.seats > 1 else ""
        return f"{super().__repr__()}, bets {' '.join(map(str, self.bets))}{seat}"


def _checked_bets(bets: Iterable[int]) -> tuple[int, ...]:
    sizes = tuple(whole("a bet", bet, 0, MAX_BET) for bet in bets) if isinstance(bets, Iterable) else ()
    if not any(sizes) or len(set(sizes)) < len(sizes) or len(sizes) > MAX_BETS:
        raise ValueError(f"bets must be 1 to {MAX_BETS} different sizes, one of them above 0, not {bets!r}")
    return sizes


class CountingEnv(TableEnv):
    """A shoe of casino blackjack an episode, with a bet before each round.

    ## Action space
    ``Discrete(6 + len(bets))``: the six moves of ``Blackjack-Full-v0``, then each bet.

    ## Observation space
    A ``Box`` of float32, whose fields are named in ``env.unwrapped.fields``: the hands, the bet, and the shoe as
    ``observation`` chooses. Only cards that have been shown are counted.

    ## Rewards
    Each round's net result as it settles, in the units of ``bets``.

    ## Starting state
    A shuffled shoe, before the first bet. With ``episode="round"``, the shoe as the last episode left it.

    ## Episode end
    The round that reaches the cut card is settled or, with ``episode="round"``, any round is.

    ## Information
    ``action_mask``, ``illegal_action``, and ``hand_results``: what each of the seat's hands won.

    ## Arguments
    Those of ``Blackjack-Full-v0``, with ``penetration=0.75`` and ``insurance=True``; ``bets``; ``episode``;
    ``observation``, one of ``"composition"``, ``"hi-lo"`` and ``"cards"``; ``seats`` and ``seat``.

    ## Version history
    - v0: the first.
    """

    game_class = CountingGame


class CountingVectorEnv(TableVectorEnv):
    game_class = CountingGame
