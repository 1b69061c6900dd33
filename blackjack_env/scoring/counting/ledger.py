"""What is recorded of a counter: what is bet and won, by shoe and by true count."""

import math

from blackjack_env._util.types import Record
from blackjack_env.engine.counts import running_count, true_count
from blackjack_env.engine.jit import inline
from blackjack_env.engine.records import layout
from blackjack_env.engine.settlement import seat_result
from blackjack_env.game.terms import BETTING
from blackjack_env.scoring.recording import Ledger

FARTHEST = 10  # true counts beyond this, either way, are pooled with it
BET = 3  # among the totals of a shoe
# The sums at a true count: of rounds, bets, squared winnings, and results for each unit bet and their squares.
N, BETS, SQUARES, RESULTS, RESULT_SQUARES = range(5)
AIDS = layout(tags=("i4", 11))


@inline
def _note(game: Record, log: Record, _sums: Record, aids: Record, _action: int) -> None:
    if game.table.phase == BETTING:
        unseen = game.count.unseen
        count = math.floor(true_count(running_count(aids.tags, unseen, game.table.shoe.decks), unseen))
        log.level = min(max(count, -FARTHEST), FARTHEST) + FARTHEST


@inline
def _close(game: Record, log: Record, sums: Record, _aids: Record, reward: float) -> None:
    at_count, result = sums.by_count[log.level], seat_result(game.table, game.table.seat[game.seat])
    at_count[N] += 1
    at_count[BETS] += game.bet
    at_count[SQUARES] += reward * reward
    at_count[RESULTS] += result
    at_count[RESULT_SQUARES] += result * result
    log.totals[BET] += game.bet


LEDGER = Ledger(_note, _close, totals=4, log={"level": "u1"}, sums={"by_count": ("f8", (2 * FARTHEST + 1, 5))})
