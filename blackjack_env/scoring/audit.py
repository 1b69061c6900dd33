"""``Blackjack-Full-v0`` with a ledger: the game in which a policy is scored.

A *control* playbook of known value plays every shoe too, on the same cards. Only the difference between the two
has to be estimated, and it is zero wherever the policy does as the control would. With a shuffle every round,
a shoe is one round.
"""

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import cut_card_reached
from blackjack_env.engine.jit import inline, keep_apart, routine
from blackjack_env.engine.playbook import SITUATIONS, play_round, situation
from blackjack_env.engine.records import TABLE, layout
from blackjack_env.engine.round import act, deal
from blackjack_env.envs.full import FullGame, observe, prepare, settle
from blackjack_env.envs.kernels import GAME_FIELDS, Kernels
from blackjack_env.game.rules import MAX_HANDS
from blackjack_env.game.terms import DEALER, MOVES, STAND
from blackjack_env.scoring.ratios import add_shoe

ILLEGAL = MOVES  # a vote for any illegal action
UNKNOWN = 255
# In the first two contexts, a situation fixes the whole observation.
PLAIN, INSURED, SPLIT_HAND = range(3)
# The totals of a shoe.
WON, ROUNDS, CONTROL_WON, CONTROL_ROUNDS = range(1, 5)

LEDGER = layout(
    moments=("f8", (5, 5)),
    unfinished="i8",  # tables that still have shoes to play
    votes=("i8", (3, SITUATIONS, MOVES + 1)),  # how often the policy chose each action, by context and situation
    control=("u1", SITUATIONS),
    remembers="?",  # whether the policy is asked about each unsplit hand only once
    memo=("u1", (3, SITUATIONS)),
    results=("f8", MAX_HANDS),  # scratch space
)


@inline
def _deal(game: Record) -> None:
    if game.table.shoe.dealt == 0:
        game.shadow = game.table
    deal(game.table)


@inline
def _context(table: Record) -> int:
    return SPLIT_HAND if table.seat[0].split else int(table.seat[0].insured)


@routine
def _move(game: Record, ledger: Record, action: int) -> None:
    table = game.table
    context, place = _context(table), situation(table)
    ledger.votes[context, place, action] += game.shoes_left > 0
    if ledger.remembers and context != SPLIT_HAND:
        ledger.memo[context, place] = action
    move = STAND if action == ILLEGAL else action
    game.departed |= move != ledger.control[place]
    act(table, move)


@routine
def _play_from_memory(game: Record, ledger: Record) -> bool:
    """Make the moves that the policy is known to make, and say whether that ends the round."""
    table = game.table
    while table.phase != DEALER:
        action = ledger.memo[_context(table), situation(table)]
        if action == UNKNOWN:
            return False
        _move(game, ledger, action)
    return True


@routine
def _close_round(game: Record, ledger: Record, results: Array) -> float:
    keep_apart()
    result = settle(game.table, results)
    game.won += result
    game.rounds += 1
    if cut_card_reached(game.table.shoe):
        if game.shoes_left:
            won, rounds = (0.0, 0.0) if game.departed else (game.won, game.rounds)
            while game.departed and not cut_card_reached(game.shadow.shoe):
                won += play_round(game.shadow, ledger.control)
                rounds += 1
            add_shoe(ledger.moments, (1.0, game.won, game.rounds, won, rounds))
            game.shoes_left -= 1
            ledger.unfinished -= game.shoes_left == 0
        game.won, game.rounds, game.departed = 0.0, 0.0, False
    return result


@routine
def start(game: Record, ledgers: Array) -> None:
    keep_apart()
    ledger = ledgers[0]
    _deal(game)
    while ledger.remembers and game.shoes_left and _play_from_memory(game, ledger):
        _close_round(game, ledger, ledger.results)
        prepare(game)
        _deal(game)


@routine
def play(game: Record, ledgers: Array, action: int, results: Array) -> float:
    keep_apart()
    ledger = ledgers[0]
    if game.table.phase != DEALER:
        _move(game, ledger, action)
    if not _play_from_memory(game, ledger):
        return 0.0
    game.in_play = False
    return _close_round(game, ledger, results)


class AuditGame(FullGame):
    record = layout(**GAME_FIELDS, shadow=TABLE, shoes_left="i8", won="f8", rounds="f8", departed="?")
    kernels = Kernels(prepare, start, play, observe)

    def __init__(self, game: FullGame) -> None:
        super().__init__(**game.settings)
        self.setup = np.zeros(1, LEDGER)
        self.setup["memo"] = UNKNOWN

    def blank(self) -> Array:
        games = super().blank()
        games["passive"] = ILLEGAL
        return games
