"""The solver's record: one upcard, the shoe behind it, and all that is known about the hands against it.

Cards are exchangeable, so the dealer's may be dealt last, whatever the rules say. With a peek, a hand's *value*
here counts only the rounds without a dealer's natural: it is the value after the peek times the chance of
passing it. Conditioning comes last, in ``Solution``.
"""

import numpy as np

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.house import hole_for_natural
from blackjack_env.engine.jit import inline
from blackjack_env.engine.records import HOUSE, layout
from blackjack_env.game.rules import MAX_HANDS
from blackjack_env.game.terms import INSURE
from blackjack_env.solver.lattice import COUNT, HANDS, LONGEST, SIZE

_CACHE_LINE = 64  # bytes
LANES = 128  # shoes for which the dealer's odds are worked out at once
LOWEST_FINAL = 15
FINALS = 21 - LOWEST_FINAL + 1  # the totals that a dealer can stand on
DEALER_NATURAL = FINALS
SPLIT_TERMS = 2 * MAX_HANDS - 3  # see splits.py

# One card of a final dealer hand, drawn after those of the step before it that is one card shorter.
DEALER_STEP = layout(orderings="f8", size="u1", points="u1", copies="u1", final="u1")

# What a way of playing is worth.
VALUES = layout(
    action=("f8", (HANDS, INSURE)),  # by hand and action; beyond hit and stand, only for two cards
    onward=("f8", HANDS),  # of a hand that may only hit or stand
    move=("u1", HANDS),  # which of those two it does
    # Of a two-card hand before the peek: once it has declined surrender, and after each answer to insurance.
    unsurrendered=("f8", HANDS),
    insured=("f8", HANDS),
    uninsured=("f8", HANDS),
    expected="f8",
)

PROBLEM = layout(
    # The dealer's scratch rows come first, so that each starts on a cache line: see `new_problem`.
    lane_shoe=("f8", (11, LANES)),  # row 0 is the number of cards
    lane_share=("f8", (LONGEST + 1, LANES)),
    lane_chance=("f8", (LONGEST + 1, LANES)),
    lane_final=("f8", (FINALS + 1, LANES)),
    house=HOUSE,
    upcard="i8",
    shoe=("f8", 11),  # by points, the upcard gone
    cards="f8",
    removal="f8",  # what dealing a card takes from the shoe: 1, or 0 from an infinite deck
    values_every_split="?",  # even those that a playbook does not make
    steps="i8",
    step=(DEALER_STEP, HANDS),
    finals=("f8", FINALS + 1),  # the chance of each final total and of a natural, with only the upcard dealt
    best=VALUES,
    fixed=VALUES,  # under the playbook last valued
    stand=("f8", HANDS),
    split_known=("u1", (11, HANDS)),  # by pair and hand: whether `split_stand` is filled in
    split_stand=("f8", (11, SPLIT_TERMS, HANDS)),  # by pair, further pair cards gone, and hand
    # More scratch space.
    ways=("f8", HANDS),
    marks=("u1", HANDS),
    queue=("u2", HANDS),
    split_move=("u1", HANDS),
    split_onward=("f8", HANDS),
    lane_hand=("u2", LANES),
    lane_term=("u1", LANES),
)


def new_problem(like: Array | None = None) -> Array:
    """An array of one ``PROBLEM``, blank or a copy. It starts on a cache line, as lanes that straddle two are slow."""
    memory = np.zeros(PROBLEM.itemsize + _CACHE_LINE, np.uint8)
    memory = memory[-memory.ctypes.data % _CACHE_LINE :][: PROBLEM.itemsize]
    if like is not None:
        memory[:] = like.view(np.uint8)
    return memory.view(PROBLEM)


@inline
def left(problem: Record, hand: int, points: int, pair: int, gone: int) -> float:
    """Cards of ``points`` in the shoe, without ``hand`` and without ``gone`` more cards of the ``pair``."""
    return float(max(problem.shoe[points] - problem.removal * (COUNT[hand, points] + gone * (points == pair)), 0.0))


@inline
def cards_left(problem: Record, hand: int, gone: int) -> float:
    return float(max(problem.cards - problem.removal * (SIZE[hand] + gone), 1.0))


@inline
def natural_chance(problem: Record, hand: int) -> float:
    """The chance that the dealer has a natural, given an unsplit hand."""
    return left(problem, hand, hole_for_natural(problem.upcard), 0, 0) / cards_left(problem, hand, 0)
