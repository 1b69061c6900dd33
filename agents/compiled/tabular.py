"""Tabular control, compiled on the engine. Its three kinds differ only in what a move passes back."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from blackjack_env import Action, Chart
from blackjack_env.agents.agent import Learner
from blackjack_env.agents.casino import Casino
from blackjack_env.agents.compiled.credit import (
    CELL_SHAPE,
    CELLS,
    INSURANCE_CELL,
    TRAIL,
    best_move,
    cell_of,
    explore,
    target_of,
    turn_back,
)
from blackjack_env.agents.options import TabularOptions
from blackjack_env.kit.basics import DEALER, INSURE, MAX_HANDS, MOVES, PLAYING, STAND, SURRENDER, Array, seed_words
from blackjack_env.kit.games import ROWS, TOTAL_ROW, UPCARDS, FullGame, code_for, state_of_row
from blackjack_env.kit.kernels import kernel, seed_generator, seed_shoe, signed, situation

# From a cell's values, its legal moves, the move made and what that led to: the target for the move before it.
Backup = Callable[[Array, int, int, float], float]
_INHERITED_VISITS = 1000
_SLICE = 2**20  # steps between looks at Ctrl-C
_begin, _play = FullGame.kernels.begin, FullGame.kernels.play


def trainer(backup: Backup) -> Callable[..., None]:
    def train(
        games: Array,
        setup: Array,
        trails: Array,
        words: Array,
        results: Array,
        values: Array,
        visits: Array,
        steps: int,
        opening_epsilon: float,
        epsilon: float,
        recency: float,
    ) -> None:
        game, trail = games[0], trails[0]
        table = game.table
        seed_shoe(table.shoe, words[0])
        seed_generator(trail.generator, words[1])
        while game.steps < steps:
            _begin(game, setup)
            trail.length = offers = 0
            while game.in_play:
                action = STAND
                if table.phase != DEALER:
                    cell, legal = cell_of(signed(situation(table)))
                    chance = opening_epsilon if trail.length == offers else epsilon
                    offers += table.phase != PLAYING
                    action = explore(trail, table.seat[0], cell, legal, best_move(values[cell], legal), chance)
                reward = _play(game, setup, action, results)
            turn_back(trail, results, reward, 1.0)
            for place in range(trail.length - 1, -1, -1):
                decision = trail.decision[place]
                cell, action, target = decision.cell, decision.action, target_of(trail, decision)
                if place == offers:  # an exploring start, which is no fault of the offer declined before it
                    trail.worth[0] = values[cell, best_move(values[cell], decision.legal)]
                elif cell != INSURANCE_CELL:
                    trail.worth[decision.hand] = backup(values[cell], decision.legal, action, target)
                values[cell, action] += (target - values[cell, action]) * recency / (visits[cell, action] + recency)
                visits[cell, action] += 1

    return kernel(train)


class TabularLearner(Learner[TabularOptions]):
    """An epsilon-greedy learner with a value for each cell and move. Its policy is a ``Chart``."""

    train: ClassVar[Callable[..., None]]

    def __init__(self, casino: Casino, seed: int, options: TabularOptions) -> None:
        super().__init__(casino, seed, options)
        self.values = np.zeros((CELLS, MOVES))
        self.visits = np.zeros((CELLS, MOVES), np.int64)

    def learn(self, steps: int) -> None:
        casino, options = self.casino, self.options
        stop = casino.steps + steps
        while casino.steps < stop:
            count, seed = min(stop - casino.steps, _SLICE), self._next_seed()
            games = casino.game.blank()
            scratch = np.zeros(1, TRAIL), seed_words([seed, seed + 1]), np.zeros(MAX_HANDS)
            type(self).train(
                games,
                casino.game.setup,
                *scratch,
                self.values,
                self.visits,
                count,
                options.opening_epsilon,
                options.epsilon,
                options.recency,
            )
            casino.charge(games)

    def policy(self) -> Chart:
        """Greedy among the moves that have been tried."""
        tried = np.where(self.visits > 0, self.values, -np.inf)
        play, offer = tried.reshape(*CELL_SHAPE, MOVES)
        codes = np.zeros((len(ROWS), 11))
        for place, row in enumerate(ROWS):
            for upcard in UPCARDS:
                values = play[upcard, TOTAL_ROW[state_of_row(row)]].copy()
                if row[0] != "pair":
                    values[Action.SPLIT] = -np.inf
                if offer[upcard, place, SURRENDER] > offer[upcard, place, STAND]:
                    values[SURRENDER] = np.inf
                ranking = [Action(move) for move in np.argsort(-values, kind="stable") if values[move] > -np.inf]
                codes[place, upcard] = code_for(ranking or [Action.STAND])
        return Chart(codes, insures=bool(tried[INSURANCE_CELL, INSURE] > tried[INSURANCE_CELL, STAND]))

    def inherit(self, state: dict[str, Array]) -> None:
        """With all its visits, the values would hardly move under new rules."""
        self.restore(state | {"visits": np.minimum(state["visits"], _INHERITED_VISITS)})

    def state(self) -> dict[str, Array]:
        return {"values": self.values, "visits": self.visits}
