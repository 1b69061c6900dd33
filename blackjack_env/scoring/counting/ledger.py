"""What is recorded of a counter: what is bet and won, by shoe and by count, and the decisions of some rounds."""

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.counts import COUNTER, LEVELS, level_of
from blackjack_env.engine.jit import inline, keep_apart, routine, signed
from blackjack_env.engine.records import layout
from blackjack_env.engine.settlement import seat_result
from blackjack_env.envs.kernels import is_legal
from blackjack_env.game.terms import BETTING
from blackjack_env.game.totals import POINTS
from blackjack_env.scoring.recording import LUCK, WON, Ledger, fill
from blackjack_env.solver.lattice import EMPTY, WITH

BET = 4  # among the totals of a shoe
# The sums at a count: of rounds, bets, squared winnings, squared results for each unit bet, and those results
# without their luck, and their squares.
N, BETS, SQUARES, UNIT_SQUARES, EDGES, EDGE_SQUARES = range(6)
_GOLDEN = 0x278DDE6E5FD29F05  # of 2**62: adding it again and again spreads the sampled rounds evenly
_PLACES = 2**62

DECISION = layout(
    shoe="i8",  # a number of its own for each
    bet="f8",
    unseen=("i2", 11),
    hand="i2",  # its number in the lattice
    phase="u1",
    upcard="u1",
    legal="u1",
    action="u1",  # as it was played
    hands="u1",  # that the seat holds
)


@inline
def _note(game: Record, log: Record, aids: Record, sums: Record, samples: Array, action: int) -> None:
    if game.table.phase == BETTING:
        for which in range(2):
            log.level[which] = level_of(aids.counts[which], game.count.unseen)
        log.dial = (log.dial + _GOLDEN) % _PLACES
    # Bets are quick to value, and more of them are kept. A round whose moves are kept has its bet kept too.
    rate = aids.bet_rate if game.table.phase == BETTING else aids.move_rate
    if (log.dial + log.tag) % _PLACES < rate * _PLACES and sums.sampled < len(samples):
        _sample(game, samples[int(sums.sampled)], log.tag + log.shoes_left, action)
        sums.sampled += 1


@routine
def _sample(game: Record, decision: Record, shoe: int, action: int) -> None:
    keep_apart()
    table, seat = game.table, game.table.seat[game.seat]
    decision.shoe, decision.bet, decision.phase = shoe, game.bet, table.phase
    decision.action = action if is_legal(game, action) else game.passive
    fill(decision.unseen, game.count.unseen)
    decision.upcard, decision.legal, decision.hands, decision.hand = table.upcard, table.legal, seat.hands, EMPTY
    if table.phase != BETTING:
        hand = seat.hand[seat.current]
        decision.hand = WITH[WITH[EMPTY, POINTS[hand.first]], POINTS[hand.second]]
        for back in range(1, hand.cards - 1):
            decision.hand = WITH[
                decision.hand, POINTS[table.shoe.cards[signed(table.shoe.round_start) + hand.end - back]]
            ]


@inline
def _close(game: Record, log: Record, _aids: Record, sums: Record, luck: float) -> None:
    result = seat_result(game.table, game.table.seat[game.seat])
    for which in range(2):
        at_count = sums.by_count[which, log.level[which]]
        at_count[N] += 1
        at_count[BETS] += game.bet
        at_count[SQUARES] += (game.bet * result) ** 2
        at_count[UNIT_SQUARES] += result**2
        at_count[EDGES] += result - luck
        at_count[EDGE_SQUARES] += (result - luck) ** 2
    log.totals[WON] += game.bet * (result - luck)
    log.totals[LUCK] += game.bet * luck
    log.totals[BET] += game.bet


# Each pair is of the Hi-Lo true count, and of the policy's own.
LEDGER = Ledger(
    _note,
    _close,
    totals=5,
    log={"level": ("u1", 2), "dial": "i8"},
    aids={"counts": (COUNTER, 2), "bet_rate": "f8", "move_rate": "f8"},
    sums={"by_count": ("f8", (2, LEVELS, 6))},
    sample=DECISION,
)
