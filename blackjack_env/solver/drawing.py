"""The value of taking a card."""

from blackjack_env._util.types import Array, Record
from blackjack_env.engine.house import hole_for_natural
from blackjack_env.engine.jit import routine
from blackjack_env.game.terms import BUST
from blackjack_env.solver.lattice import BUSTED, WITH
from blackjack_env.solver.problem import cards_left, left


@routine
def draw_value(problem: Record, hand: int, pair: int, gone: int, after: Array) -> float:
    """The mean of ``after`` over the next card, from a shoe without ``gone`` more cards of the ``pair``."""
    cards = cards_left(problem, hand, gone)
    hole = hole_for_natural(problem.upcard) if problem.house.peek else 0
    value = busts = bust_holes = 0.0
    for points in range(1, 11):
        count = left(problem, hand, points, pair, gone)
        if WITH[hand, points] != BUSTED:
            value += count * after[WITH[hand, points]]
        else:
            busts += count
            bust_holes += count * (points == hole)
    # With a peek, a bust counts only if the card dealt next would not have been the dealer's natural.
    naturals = busts * left(problem, hand, hole, pair, gone) - bust_holes * problem.removal
    busts -= naturals / max(cards - problem.removal, 1.0)
    return float((value + busts * problem.house.pays[BUST]) / cards)
