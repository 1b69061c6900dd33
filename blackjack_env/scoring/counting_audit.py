"""``Blackjack-Counting-v0`` with a ledger of what is bet and won, by shoe and by true count."""

import math

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.counts import HI_LO, running_count, true_count
from blackjack_env.engine.dealing import cut_card_reached
from blackjack_env.engine.jit import inline
from blackjack_env.engine.records import layout
from blackjack_env.envs.counting import COUNTING_FIELDS, SETUP_FIELDS, CountingGame, observe, prepare
from blackjack_env.envs.counting import play as play_unrecorded
from blackjack_env.envs.counting import start as start_unrecorded
from blackjack_env.envs.kernels import Kernels
from blackjack_env.game.terms import BETTING
from blackjack_env.scoring.ratios import add_shoe

FARTHEST = 10  # true counts beyond this, either way, are pooled with it
WON, ROUNDS, BET = range(1, 4)  # the totals of a shoe
# The sums at a true count: of rounds, bets, squared winnings, and results for each unit bet and their squares.
N, BETS, SQUARES, RESULTS, RESULT_SQUARES = range(5)
_ILLEGAL = 255


@inline
def start(game: Record, ledgers: Array) -> None:
    start_unrecorded(game, ledgers)
    game.fallback, game.passive = game.passive, _ILLEGAL


@inline
def play(game: Record, ledgers: Array, action: int, results: Array) -> float:
    ledger, table, unseen = ledgers[0], game.table, game.count.unseen
    tallied = game.shoes_left > 0
    ledger.decisions += tallied
    if action == _ILLEGAL:
        ledger.illegal += tallied
        action = game.fallback
    if table.phase == BETTING:
        count = math.floor(true_count(running_count(HI_LO, unseen, table.shoe.decks), unseen))
        game.level = min(max(count, -FARTHEST), FARTHEST) + FARTHEST
    game.passive = game.fallback
    reward = play_unrecorded(game, ledgers, action, results)
    game.fallback, game.passive = game.passive, _ILLEGAL
    if table.phase == BETTING and tallied:
        _record_round(game, ledger, reward)
    return reward


@inline
def _record_round(game: Record, ledger: Record, reward: float) -> None:
    sums = ledger.by_count[game.level]
    sums[N] += 1
    sums[BETS] += game.bet
    sums[SQUARES] += reward * reward
    sums[RESULTS] += game.result
    sums[RESULT_SQUARES] += game.result * game.result
    game.won += reward
    game.rounds += 1
    game.wagered += game.bet
    if cut_card_reached(game.table.shoe):
        add_shoe(ledger.moments, (1.0, game.won, game.rounds, game.wagered))
        game.won = game.rounds = game.wagered = 0.0
        game.shoes_left -= 1
        ledger.unfinished -= game.shoes_left == 0


class CountingAudit(CountingGame):
    record = layout(**COUNTING_FIELDS, shoes_left="i8", won="f8", rounds="f8", wagered="f8", level="u1", fallback="u1")
    setup_record = layout(
        **SETUP_FIELDS,
        moments=("f8", (4, 4)),
        by_count=("f8", (2 * FARTHEST + 1, 5)),
        decisions="i8",
        illegal="i8",
        unfinished="i8",  # tables that still have shoes to play
    )
    kernels = Kernels(prepare, start, play, observe)
