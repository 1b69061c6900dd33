"""What is recorded of a flat bettor: its moves, and what a control wins from the same shoes.

The *control* is a playbook of known value. Only the difference between the two has to be estimated, and it is zero
wherever the policy does as the control would; elsewhere, both results are without their luck.
With a shuffle every round, a shoe is one round.
"""

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.dealing import cut_card_reached
from blackjack_env.engine.jit import inline, signed
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE, SITUATIONS, play_round, situation
from blackjack_env.engine.records import TABLE
from blackjack_env.engine.settlement import seat_result
from blackjack_env.envs.kernels import is_legal
from blackjack_env.game.terms import DEALER, MOVES, STAND
from blackjack_env.policies.compiled import context_of
from blackjack_env.scoring.luck import luck_of
from blackjack_env.scoring.recording import LUCK, ROUNDS, WON, Ledger, fill

ILLEGAL = MOVES  # a vote for any illegal action
CONTROL_WON, CONTROL_ROUNDS = 4, 5


@inline
def _note(game: Record, log: Record, aids: Record, sums: Record, _samples: Array, action: int) -> None:
    table = game.table
    if not log.in_shoe:
        log.shadow, log.in_shoe, log.departed = table, True, False
        log.shadow.shoe.dealt = 0  # the control is dealt the same cards again
    if table.phase != DEALER:
        place, legal = situation(table), is_legal(game, action)
        sums.votes[context_of(table), place, action if legal else ILLEGAL] += 1
        log.departed |= (action if legal else STAND) != aids.control[place]


@inline
def _close(game: Record, log: Record, aids: Record, _sums: Record, luck: float) -> None:
    totals = log.totals
    totals[WON] += seat_result(game.table, game.table.seat[0]) - luck
    totals[LUCK] += luck
    if not cut_card_reached(game.table.shoe):
        return
    log.in_shoe = False
    if not log.departed:
        totals[CONTROL_WON], totals[CONTROL_ROUNDS] = totals[WON], totals[ROUNDS]
    fill(log.unseen, aids.key.full)
    while log.departed and not cut_card_reached(log.shadow.shoe):
        totals[CONTROL_WON] += play_round(log.shadow, aids.control)
        totals[CONTROL_WON] -= luck_of(aids.key, log.unseen, log.shadow, signed(0), log.moves, signed(0), aids.control)
        totals[CONTROL_ROUNDS] += 1


LEDGER = Ledger(
    _note,
    _close,
    totals=6,
    log={"shadow": TABLE, "in_shoe": "?", "departed": "?"},
    aids={"control": ("u1", SITUATIONS)},
    sums={"votes": ("f8", (3, SITUATIONS, MOVES + 1))},  # how often each action was chosen, by context and situation
    sample=np.dtype("u1"),
)


def played(votes: Array) -> Array:
    """Votes by upcard, state, options and the move that was played."""
    moves: Array = votes.sum(axis=0).reshape(*PLAYBOOK_SHAPE, -1)
    moves[..., STAND] += moves[..., ILLEGAL]
    return moves[..., :ILLEGAL]
