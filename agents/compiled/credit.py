"""What the compiled learners share: the cells that they value, and how a round's result is credited to moves.

Each hand is credited with its own result, and a split with the hands that it makes. Crediting every move with the
round's total would value a split hand by the luck of its neighbours, and never get the pairs right.
"""

import numpy as np

from blackjack_env.kit.basics import (
    INSURE,
    MAX_HANDS,
    MOVES,
    ONLY_STAND,
    SPLIT,
    STATES,
    SURRENDER,
    Array,
    Record,
    actions_in,
)
from blackjack_env.kit.games import IS_INSURANCE_OFFER, IS_SURRENDER_OFFER, LEGAL, ROW_OF, ROWS, TOTAL_ROW
from blackjack_env.kit.kernels import GENERATOR, LONGEST_ROUND, OPTIONS, below, inline, layout, uniform

# A cell is play or the offer of surrender, an upcard and a chart's row. In play a pair shares its total's cell,
# where only pairs ever split. Upcard 0 is free for cells that belong to no hand.
CELL_SHAPE = (2, 11, len(ROWS))
CELLS = int(np.prod(CELL_SHAPE))
INSURANCE_CELL = 0

_ROW = np.where(IS_SURRENDER_OFFER, 11 * len(ROWS) + ROW_OF, TOTAL_ROW[:, None]).astype(np.uint16).ravel()
_CHOICES = np.select(
    [IS_INSURANCE_OFFER, IS_SURRENDER_OFFER], [ONLY_STAND | 1 << INSURE, ONLY_STAND | 1 << SURRENDER], LEGAL
)
_HOW_MANY = np.array([len(actions_in(legal)) for legal in range(1 << MOVES)], np.uint8)
_NTH = np.array([np.resize(actions_in(legal), MOVES) for legal in range(1 << MOVES)], np.uint8)
_ROWS = len(ROWS)

DECISION = layout(cell="u4", legal="u4", action="u4", hand="u4")
TRAIL = layout(
    generator=GENERATOR,  # the agent's own, for exploring
    length="i8",
    decision=(DECISION, LONGEST_ROUND),
    # By hand, as the trail is walked back: what it is worth from there on, and how many hands it has become.
    worth=("f8", MAX_HANDS),
    span=("u4", MAX_HANDS),
    insurance="f8",  # what it won
)


@inline
def cell_of(situation: int) -> tuple[int, int]:
    """The cell of a place in a playbook, and its legal moves as bits."""
    legal = _CHOICES[situation % OPTIONS]
    upcard, hand = divmod(situation, STATES * OPTIONS)
    return INSURANCE_CELL if legal >> INSURE else upcard * _ROWS + int(_ROW[hand]), legal


@inline
def best_move(values: Array, legal: int) -> int:
    """The legal move of highest value, from a value for each move."""
    best, highest = 0, values[0]
    for move in range(1, MOVES):
        value = values[move] if legal >> move & 1 else -np.inf
        best, highest = (move, value) if value > highest else (best, highest)
    return best


@inline
def explore(trail: Record, seat: Record, cell: int, legal: int, greedy: int, epsilon: float) -> int:
    """Choose ``greedy`` or, with chance ``epsilon``, any legal move; and add the decision to the trail."""
    chance = uniform(trail.generator)
    action = int(_NTH[legal, below(trail.generator, _HOW_MANY[legal])]) if chance < epsilon else greedy
    decision = trail.decision[trail.length]
    decision.cell, decision.legal, decision.action, decision.hand = cell, legal, action, seat.current
    trail.length += 1
    return action


@inline
def turn_back(trail: Record, results: Array, reward: float, bet: float) -> None:
    """Start back from a round's reward and each hand's result, which are cleared for the next round."""
    trail.insurance = reward / bet
    for hand in range(MAX_HANDS):
        trail.worth[hand], trail.span[hand] = results[hand] / bet, 1
        trail.insurance -= trail.worth[hand]
        results[hand] = 0


@inline
def target_of(trail: Record, decision: Record) -> float:
    """What a decision led to. Take them last first, and set ``worth`` after each that is not on insurance."""
    hand = decision.hand
    if decision.cell == INSURANCE_CELL:
        return float(trail.insurance)
    if decision.action != SPLIT:
        return float(trail.worth[hand])
    other = hand + trail.span[hand]
    trail.span[hand] += trail.span[other]
    return float(trail.worth[hand] + trail.worth[other])
