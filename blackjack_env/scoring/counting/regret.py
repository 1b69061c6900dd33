"""What a counter's sampled decisions give away against perfect play.

Perfect play makes the best move for the cards then unseen, and the highest bet where the exact edge is above 0.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blackjack_env._util.chunks import in_threads
from blackjack_env._util.types import Array
from blackjack_env.engine.counts import ONE_DECK
from blackjack_env.engine.jit import signed, threaded_kernel
from blackjack_env.engine.records import layout
from blackjack_env.envs.game import Game
from blackjack_env.game.cards import points_label
from blackjack_env.game.terms import (
    BETTING,
    INSURANCE_OFFER,
    INSURE,
    MOVES,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_OFFER,
    SURRENDERED,
    Action,
)
from blackjack_env.game.totals import TEN
from blackjack_env.scoring.counting.edge import exact_edges, fitted_edges, solvable, spread_of
from blackjack_env.scoring.counting.ledger import DECISION
from blackjack_env.scoring.ratios import Z95, Estimate, ratio
from blackjack_env.solver.induction import insurance_value, value_decision
from blackjack_env.solver.lattice import COUNT, IS_PAIR, STATE
from blackjack_env.solver.problem import natural_chance, new_problem
from blackjack_env.solver.solver import BEST_PLAY, solver_of
from blackjack_env.strategy.notation import PAIR_ROW, ROWS, TOTAL_ROW, UPCARDS, row_label

_KEPT = 30  # mistakes
_CHECKS = 24  # bets that are valued exactly, at a time
_BET, _PLAY, _INSURANCE = range(3)


class CountingMistake(NamedTuple):
    """One wrong choice, over all the shoes in which it was wrong. ``cost`` is in units a round."""

    hand: str  # or "bet", or "insurance"
    upcard: str
    played: str
    best: str
    cost: float
    standard_error: float

    @property
    def decision(self) -> str:
        return f"{self.hand} against {self.upcard}" if self.upcard else self.hand

    @property
    def per_100_rounds(self) -> str:
        return f"{100 * self.cost:.3f} ± {100 * Z95 * self.standard_error:.3f}"

    def __str__(self) -> str:
        return f"{self.decision}: {self.played}, not {self.best}, costs {self.per_100_rounds}"


class Regret(NamedTuple):
    total: Estimate
    parts: list[Estimate]  # of bets, plays and insurance
    mistakes: tuple[CountingMistake, ...]
    inexact_share: float


# What a decision gave away. `choice` is its kind, row and upcard, and the actions played and best.
_COST = layout(shoe="i8", cost="f8", choice=("u1", 5))


class RegretSample:
    """Decisions are valued as they are added. Each move stands for ``move_weight`` of them, beside each bet.

    Bets are valued by a fit of the edge. At the end a few are valued exactly, which takes out the fit's bias.
    """

    def __init__(self, game: Game, move_weight: float, workers: int | None) -> None:
        self._game, self._move_weight, self._workers = game, move_weight, workers
        self._bets, self._edges, self._costs = np.zeros(0, DECISION), np.zeros(0), np.zeros(0, _COST)
        self._decisions = self._thin = 0.0

    def add(self, decisions: Array) -> None:
        game, is_bet = self._game, decisions["phase"] == BETTING
        bets, moves = decisions[is_bet], decisions[~is_bet]
        edges, has_choice = np.zeros(len(bets)), len(game.bets) > 1
        shoes, is_thin = self._shoes(bets)
        if has_choice:
            edges = fitted_edges(game, shoes, self._workers)
        costs, is_thin_move = _move_costs(game, moves, self._workers)
        costs["cost"] *= self._move_weight
        self._bets, self._edges = np.concatenate([self._bets, bets]), np.concatenate([self._edges, edges])
        self._costs = np.concatenate([self._costs, self._bet_costs(bets, edges), costs[costs["cost"] > 0]])
        self._decisions += len(bets) * has_choice + self._move_weight * len(moves)
        self._thin += is_thin.sum() * has_choice + self._move_weight * is_thin_move.sum()
        _, self._shoe_of = np.unique(self._costs["shoe"], return_inverse=True)
        self._rounds = np.bincount(self._shoe_of, self._costs["choice"][:, 0] == _BET)

    def rough(self, *choice: int) -> Estimate:
        """Of the decisions whose choice starts so, by the fitted edge."""
        totals = np.stack(
            [np.ones(len(self._rounds)), np.bincount(self._shoe_of, _only(self._costs, choice)), self._rounds]
        )
        return ratio(np.triu(totals @ totals.T), 1, 2)

    def regret(self, seed: int, goal: float, most_checks: int) -> Regret:
        """It checks bets until the whole error is down to ``goal``, or the checks add little to it."""
        checks = self._checked_bets(seed)
        exact, fitted, weights = next(checks)

        def bias(*choice: int) -> Estimate:
            gaps = weights * (_only(exact, choice) - _only(fitted, choice))
            return Estimate(float(gaps.mean()), float(gaps.std(ddof=1)) / len(gaps) ** 0.5)

        def estimate(*choice: int) -> Estimate:
            (value, error), (gap, gap_error) = self.rough(*choice), bias(*choice)
            return Estimate(value + gap, math.hypot(error, gap_error))

        error = self.rough().standard_error
        while len(weights) < most_checks and bias().standard_error ** 2 > max(goal**2 - error**2, error**2 / 4):
            exact, fitted, weights = map(np.concatenate, zip((exact, fitted, weights), next(checks), strict=True))

        wrong = self._costs[self._costs["cost"] > 0]
        _, first, groups = np.unique(wrong["choice"] @ 256 ** np.arange(5), return_index=True, return_inverse=True)
        costliest = wrong["choice"][first[np.argsort(-np.bincount(groups, wrong["cost"]))[:_KEPT]]].tolist()
        mistakes = [CountingMistake(*_names(self._game, *choice), *estimate(*choice)) for choice in costliest]
        mistakes.sort(key=lambda mistake: -mistake.cost)
        return Regret(
            estimate(), [estimate(kind) for kind in range(3)], tuple(mistakes), float(self._thin / self._decisions)
        )

    def _checked_bets(self, seed: int) -> Iterator[tuple[Array, Array, Array]]:
        """A few bets drawn at random: their costs by the exact edge and by the fitted one, and their weights."""
        game, bets, edges = self._game, self._bets, self._edges
        while len(game.bets) == 1:
            yield np.zeros(2, _COST), np.zeros(2, _COST), np.zeros(2)
        shoes, sizes, choices = self._shoes(bets)[0], np.array(game.bets), self._bet_costs(bets, edges)["choice"]
        # The fit's error matters where the bet is wrong, or nearly.
        spread, stakes = spread_of(game, shoes), np.abs(sizes[choices[:, -1]] - sizes[choices[:, -2]]) / np.ptp(sizes)
        odds = spread * (stakes + np.exp(-np.abs(edges) / (0.03 * spread)) / 2 + 0.02)
        chance = np.random.default_rng(seed)
        while True:
            rows = chance.choice(len(bets), _CHECKS, p=odds / odds.sum())
            exact = self._bet_costs(bets[rows], exact_edges(game, shoes[rows], self._workers))
            yield exact, self._bet_costs(bets[rows], edges[rows]), odds.mean() / odds[rows]

    def _shoes(self, bets: Array) -> tuple[Array, Array]:
        return solvable(self._game, bets["unseen"][:, 1:].astype(int), self._game.rules.max_hands)

    def _bet_costs(self, bets: Array, edges: Array) -> Array:
        sizes, played, costs = np.array(self._game.bets), bets["action"] - MOVES, np.zeros(len(bets), _COST)
        best = np.where(edges > 0, sizes.argmax(), sizes.argmin())
        costs["shoe"], costs["cost"] = bets["shoe"], edges * (sizes[best] - sizes[played])
        costs["choice"][:, -2], costs["choice"][:, -1] = played, best
        return costs


def _only(costs: Array, choice: tuple[int, ...]) -> Array:
    chosen: Array = costs["cost"].copy()
    for place, value in enumerate(choice):
        chosen *= costs["choice"][:, place] == value
    return chosen


def _names(game: Game, kind: int, row: int, upcard: int, played: int, best: int) -> tuple[str, str, str, str]:
    if kind == _BET:
        return "bet", "", str(game.bets[played]), str(game.bets[best])
    if kind == _INSURANCE:
        return ("insurance", "", "yes", "no") if played else ("insurance", "", "no", "yes")
    return row_label(ROWS[row]), points_label(upcard), str(Action(played)), str(Action(best))


def _move_costs(game: Game, moves: Array, workers: int | None) -> tuple[Array, Array]:
    """And whether each one's shoe could have run out."""
    insures, hand = moves["phase"] == INSURANCE_OFFER, moves["hand"]
    may_split = IS_PAIR[hand] & ((moves["phase"] == SURRENDER_OFFER) | (moves["legal"] >> SPLIT & 1 == 1))
    hands = np.where(may_split, game.rules.max_hands - moves["hands"].astype(int) + 1, 1)  # that this one may become
    shoes, is_thin = solvable(game, moves["unseen"][:, 1:] + COUNT[hand, 1:], hands)
    values = np.full((len(moves), MOVES), -np.inf)

    def value(upcard: int) -> None:
        rows = np.flatnonzero(~insures & (moves["upcard"] == upcard))
        problems, found = new_problem(solver_of(game.rules).problem(upcard)), values[rows]
        _value_moves(problems, BEST_PLAY, moves[rows], shoes[rows].astype(float), hands[rows], found)
        values[rows] = found

    for upcard in UPCARDS:  # before the threads share it
        solver_of(game.rules).problem(upcard)
    list(in_threads(value, UPCARDS, workers))
    unseen = moves["unseen"][insures]
    values[insures, STAND] = 0
    values[insures, INSURE] = insurance_value(
        np.where(unseen[:, 0], unseen[:, TEN] / np.maximum(unseen[:, 0], 1), ONE_DECK[TEN] / ONE_DECK[0])
    )
    lost = values.max(axis=1) - values[np.arange(len(moves)), moves["action"]]
    row = np.where(may_split, PAIR_ROW[STATE[hand]], TOTAL_ROW[STATE[hand]]) * ~insures
    choice = np.stack(
        [np.where(insures, _INSURANCE, _PLAY), row, moves["upcard"], moves["action"], values.argmax(axis=1)], 1
    )
    costs = np.zeros(len(moves), _COST)
    costs["shoe"], costs["cost"], costs["choice"] = moves["shoe"], moves["bet"] * lost, choice
    return costs, is_thin & ~insures


@threaded_kernel
def _value_moves(problems: Array, best_play: Array, moves: Array, shoes: Array, hands: Array, values: Array) -> None:
    """A hand is valued as if it had been dealt from the cards unseen together with its own."""
    problem = problems[0]
    for row in range(len(moves)):
        move, hand = moves[row], signed(moves[row].hand)
        problem.cards, problem.house.max_hands = 0, hands[row]
        for points in range(1, 11):
            problem.shoe[points] = shoes[row, points - 1]
            problem.cards += shoes[row, points - 1]
        value_decision(problem, best_play, hand)
        if move.phase == SURRENDER_OFFER:
            values[row, STAND], values[row, SURRENDER] = (
                problem.best.unsurrendered[hand],
                problem.house.pays[SURRENDERED],
            )
            continue
        passing = max(1 - natural_chance(problem, hand), 1e-9) if problem.house.peek else 1.0
        for action in range(INSURE):
            if move.legal >> action & 1:
                values[row, action] = problem.best.action[hand, action] / passing
