"""Action values by observation: all that a seat will win in the round, its other hands and insurance included.

An observation does not show a hand's cards, so its values are the mean over the hands that reach it. A split hand is
valued as the same cards would be unsplit, which for an infinite deck is exact.
"""

import itertools
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.engine.house import house_of, legal_moves
from blackjack_env.engine.observation import (
    BUST_TOTAL,
    FIELD_SIZES,
    FIELDS,
    FIRST_FINISHED,
    Observation,
    as_batch,
    situations_of,
    with_all_fields,
)
from blackjack_env.engine.playbook import OPTIONS, PLAYBOOK_SHAPE
from blackjack_env.game.rules import MAX_HANDS, Rules
from blackjack_env.game.terms import (
    BETTING,
    BUST,
    HIT,
    INSURE,
    LOSE,
    MOVES,
    ONLY_STAND,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDERED,
    actions_in,
)
from blackjack_env.game.totals import ACE, NATURAL, TOTAL
from blackjack_env.solver.induction import insurance_value
from blackjack_env.solver.lattice import COUNT, EMPTY, HANDS, IS_PAIR, SIZE, STATE, WITH
from blackjack_env.solver.solver import BEST_PLAY, Solver
from blackjack_env.strategy.notation import LEGAL

_RARELY = 1e-12  # the weight of hands that the policy never reaches, so that every observation has a value
_HIT_EVERYTHING = np.full(PLAYBOOK_SHAPE, HIT, np.uint8)


class ObservedValues:
    """Of a playbook, or of the best play."""

    def __init__(self, solver: Solver, playbook: Array = BEST_PLAY) -> None:
        self._solver, self._playbook, self._rules = solver, playbook, solver.rules
        self._house = house_of(solver.rules).view(np.recarray)[0]
        # By the pair that was split or 0, upcard, state and options. The last column is what insurance will win.
        self._own = np.full((11, *PLAYBOOK_SHAPE, MOVES + 1), np.nan)
        self._finished = np.zeros((11, BUST_TOTAL + 1))  # by upcard and total
        # By pair, upcard, hands waiting and hands held.
        self._waiting = np.zeros((11, 11, 2 * MAX_HANDS, 2 * MAX_HANDS))
        for upcard in solver.upcards:
            self._value(upcard)

    def __call__(self, observations: Array) -> Array:
        up, state, options = situations_of(observations)
        seen: Any = Observation(*observations.T.astype(np.int64))
        own = self._own[seen.split_rank, up, state, options]
        values: Array = own[:, :MOVES] + (seen.insured * own[:, MOVES])[:, None]
        rows = np.flatnonzero(seen.split_rank)
        pair, waiting = seen.split_rank[rows], seen.hands_waiting[rows]
        finished = observations[rows, FIRST_FINISHED:].astype(np.int64)
        held = 1 + waiting + np.count_nonzero(finished[:, 1::2], axis=1)
        values[rows] += self._waiting[pair, up[rows], waiting, held][:, None]
        resplit = self._waiting[pair, up[rows], waiting + 2, held + 1] + seen.insured[rows] * own[rows, MOVES]
        values[rows, SPLIT] = np.where(seen.can_split[rows], resplit, np.nan)
        values[rows] += (self._finished[up[rows, None], finished[:, ::2]] * finished[:, 1::2]).sum(
            axis=1, keepdims=True
        )
        values[seen.phase == BETTING] = [0.0, *[np.nan] * (MOVES - 1)]  # the round is over
        return values

    def _value(self, up: int) -> None:
        solver, rules, playbook = self._solver, self._rules, self._playbook
        anywhere, problems = solver.reach(up, _HIT_EVERYTHING), solver.problem(up)
        problems["values_every_split"] = True
        reach = solver.reach(up, playbook) + _RARELY * anywhere
        problems["values_every_split"], problem = False, problems[0]
        found, natural = problem["fixed" if len(playbook) else "best"], solver.natural_chances(up)
        passing = 1 - natural * rules.peek
        # Each is times the chance of passing the peek, as the solver's values are.
        insurance = insurance_value(natural * (not rules.peek)) * passing
        played = np.column_stack([found["action"], np.full(HANDS, np.nan), insurance])
        if not len(playbook) and rules.max_hands > 2:  # the solver always resplits, which is wrong for a bad split
            once = Solver(replace(rules, max_hands=2), None if solver.is_infinite else solver.shoe).problem(up)[0]
            played[:, SPLIT] = np.maximum(played[:, SPLIT], once["best"]["action"][:, SPLIT])
        self._enter(0, up, _legal_moves(self._rules, 0, 1), reach, passing, played)

        dealt, pairs = reach * (SIZE == 2), (IS_PAIR & (rules.max_hands > 1)) << SPLIT
        is_natural, offered = (SIZE == 2) & (STATE == NATURAL), np.full_like(played, np.nan)
        for move, is_made, declined, taken in (
            (INSURE, dealt * (rules.insurance and up == ACE), found["uninsured"], found["insured"]),
            (
                SURRENDER,
                dealt * ~is_natural * (rules.surrender == "early"),
                found["unsurrendered"],
                self._house.pays[SURRENDERED],
            ),
        ):
            offered[:, STAND], offered[:, move], offered[:, MOVES] = declined, taken, 0
            self._enter(0, up, ONLY_STAND | 1 << move | pairs, is_made, np.ones(HANDS), offered)
            self._own[0, up, :, LEGAL >> move & 1 & ~(LEGAL >> HIT) == 1, SPLIT] = np.nan
        # The forced step follows a natural: the player's, or else the dealer's.
        self._own[0, up, :, 0, [STAND, MOVES]] = [[self._house.pays[LOSE]], [0]]
        self._own[0, up, NATURAL, 0, STAND] = found["action"][is_natural, STAND].item()

        totals, weights = STATE & TOTAL, anywhere * (SIZE >= 2)
        standing, chance = (np.bincount(totals, weights * each, BUST_TOTAL) for each in (problem["stand"], passing))
        self._finished[up] = [*(standing / np.where(chance, chance, 1)), self._house.pays[BUST]]
        played[:, STAND] = problem["stand"]  # no split hand is a natural
        for pair in solver.upcards if rules.max_hands > 1 else ():
            for held in {2, rules.max_hands}:
                self._enter(
                    pair, up, _legal_moves(self._rules, pair, held), anywhere * (COUNT[:, pair] > 0), passing, played
                )
            self._value_waiting(pair, up, played / np.where(passing, passing, 1)[:, None])

    def _enter(self, split: int, up: int, legal: Array, reach: Array, passing: Array, values: Array) -> None:
        """Enter the mean of the hands' values at each situation that they come to."""
        hands = np.flatnonzero((reach * passing > 0) & (legal != ONLY_STAND))
        places, group = np.unique(STATE[hands].astype(int) * OPTIONS + (legal[hands] >> 1), return_inverse=True)
        sums = np.zeros((len(places), MOVES + 1))
        np.add.at(sums, group, reach[hands, None] * values[hands])
        is_legal = (LEGAL[places % OPTIONS, None] | 1 << MOVES) >> np.arange(MOVES + 1) & 1
        means = sums / np.bincount(group, (reach * passing)[hands], len(places))[:, None]
        self._own[split, up, places // OPTIONS, places % OPTIONS] = np.where(is_legal, means, np.nan)

    def _value_waiting(self, pair: int, up: int, values: Array) -> None:
        """Of hands that wait for their second cards, and that share the resplits which are left."""
        shoe, table = np.array(self._solver.shoe, float), self._waiting[pair, up]
        if not self._solver.is_infinite:
            shoe = np.maximum(shoe - np.bincount([up, pair, pair], minlength=11)[1:], 0)
        for held, waiting in itertools.product(range(self._rules.max_hands, 1, -1), range(1, MAX_HANDS + 1)):
            for points, chance in enumerate(shoe / shoe.sum(), 1):
                hand = WITH[WITH[EMPTY, pair], points]
                legal = int(_legal_moves(self._rules, pair, held)[hand])
                worth = values[hand] + table[waiting - 1, held]
                worth[SPLIT] = table[waiting + 1, held + 1]
                moves = [self._playbook[up, STATE[hand], legal >> 1]] if len(self._playbook) else actions_in(legal)
                table[waiting, held] += chance * max(worth[move] for move in moves)


@lru_cache(maxsize=256)
def _legal_moves(rules: Rules, split: int, held: int) -> Array:
    """Of each hand."""
    house = house_of(rules).view(np.recarray)[0]
    moves = cache(lambda state, size, is_pair: legal_moves(house, state, size, is_pair, split, held))
    return np.array(list(map(moves, STATE.tolist(), np.minimum(SIZE, 3).tolist(), IS_PAIR.tolist(), strict=True)))


def read_observations(observations: Any) -> tuple[Array, bool]:
    """With all of ``Observation``'s fields, and whether they were the textbook game's."""
    batch = as_batch(observations)
    for sizes in (FIELD_SIZES, FIELD_SIZES[:3]):
        if batch.shape[-1:] == (sum(sizes),):
            parts = np.split(batch, np.cumsum(sizes)[:-1], axis=-1)
            if not all(((part == 1).sum(axis=-1) == 1).all() for part in parts):
                raise ValueError(
                    "these observations are as long as one-hot ones, and are not one-hot: were they normalised?"
                )
            batch = np.stack([part.argmax(axis=-1) for part in parts], axis=-1)
    if batch.shape[-1:] == (3,):
        fields = with_all_fields(batch)
        # A bust has ended the game, and an upcard of 0 stands in a table's unused column.
        fields[..., Observation._fields.index("phase")] = BETTING * ((batch[..., 0] > 21) | (batch[..., 1] == 0))
        return fields, True
    if batch.shape[-1:] != (FIELDS,) or batch.dtype.kind not in "iuf":
        raise ValueError(
            f"an observation has {FIELDS} fields, or the textbook game's 3, and these have the shape {batch.shape}"
        )
    if (
        (batch[..., FIRST_FINISHED - 1 :] < 0) | (batch[..., FIRST_FINISHED - 1 :] >= FIELD_SIZES[FIRST_FINISHED - 1 :])
    ).any():
        raise ValueError("a split's other hands are outside the observation space")
    return batch, False
