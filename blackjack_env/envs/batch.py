"""Many tables stepped by one kernel call: what both vector interfaces stand on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from blackjack_env._util.checks import whole
from blackjack_env._util.seeds import MAX_SEED, check_seed, seed_words
from blackjack_env._util.types import Array
from blackjack_env.engine.records import from_bytes
from blackjack_env.envs.game import Game
from blackjack_env.envs.kernels import OUT_OF_SPACE, REFUSED, SAME_STEP
from blackjack_env.game.cards import Cards
from blackjack_env.game.rules import MAX_HANDS
from blackjack_env.render.view import TableView

MAX_TABLES = 10_000_000
Seeds = int | Sequence[int | None] | None


class Step(NamedTuple):
    observations: Array
    masks: Array
    hand_results: Array
    rewards: Array
    ended: Array
    illegal: Array
    # With SAME_STEP, the rows of tables that ended hold their episodes' last. The other masks are 0.
    last_observations: Array
    last_masks: Array


class Batch:
    """Table ``i`` plays exactly as a single environment would with the same seed. Every array returned is new."""

    def __init__(self, game: Game, size: int) -> None:
        self.game = game
        self.size = whole("the number of tables", size, 1, MAX_TABLES)
        space = game.observation_space()
        self._shape: Any = (self.size, *(space.shape or ()))
        self._dtype = space.dtype
        self._blank = game.blank().view(np.uint8)
        self.games: Array = np.tile(self._blank, self.size).view(game.record)
        self._started = False

    def reset(
        self, seeds: Seeds = None, cards: Mapping[int, Cards] | None = None, chosen: Array | None = None
    ) -> tuple[Array, Array]:
        """Start an episode at the ``chosen`` rows, by default all, and return every observation and mask."""
        self.game.kernels.reset_many(self.games, self.game.setup, self.seed(seeds, cards, chosen))
        return self.look()

    def seed(self, seeds: Seeds, cards: Mapping[int, Cards] | None = None, chosen: Array | None = None) -> Array:
        """Ready the shoes at the ``chosen`` rows, and return those rows.

        One seed gives table ``i`` that seed plus ``i``. ``cards`` maps a row to the cards to stack there.
        """
        if chosen is None:
            chosen = np.arange(self.size)
        if len(chosen) < self.size:
            self._require_started()
        rows, words = self._seeding(seeds, chosen)
        # Stacking can be refused, so it is tried on copies before anything changes.
        seeded = dict(zip(rows.tolist(), words, strict=True)) if cards else {}
        stacked = {row: self._stacked(row, seeded.get(row), stack) for row, stack in (cards or {}).items()}
        raw = self.games.view(np.uint8).reshape(self.size, -1)
        raw[rows] = self._blank
        self.game.kernels.seed(self.games, rows, words)
        for row, record in stacked.items():
            raw[row] = record.view(np.uint8)
        self._started = True
        return chosen

    def _seeding(self, seeds: Seeds, chosen: Array) -> tuple[Array, Array]:
        """The rows to seed, and their seeds. A table keeps its stream unless it is given a seed or has none."""
        if seeds is None or (isinstance(seeds, list) and seeds.count(None) == len(seeds) == self.size):
            if self._started:
                return chosen[:0], seed_words([])
            seeds = self._fresh_seed()
        if not isinstance(seeds, Sequence | np.ndarray):
            first = whole("seed", seeds, 0, MAX_SEED - self.size)
            return chosen, seed_words([first + row for row in chosen.tolist()])
        if len(seeds) != self.size:
            raise ValueError(f"there are {self.size} tables but {len(seeds)} seeds")
        rows = [row for row in chosen.tolist() if seeds[row] is not None or not self._started]
        return np.array(rows, np.int64), seed_words([check_seed(seeds[row]) for row in rows])

    def _fresh_seed(self) -> int:
        return check_seed(None)

    def _stacked(self, row: int, words: Array | None, cards: Cards) -> Array:
        if words is None:
            return self.game.stacked(self.games[row : row + 1], cards)
        fresh = self.game.blank()
        self.game.kernels.seed(fresh, np.zeros(1, np.int64), words[None].copy())
        return self.game.stacked(fresh, cards)

    def step(self, actions: Any, restart: int = SAME_STEP) -> Step:
        """Move at every table. ``restart`` says when one whose episode is over starts the next."""
        self._require_started()
        game, size, numbers = self.game, self.size, self._numbers(actions)
        now = self._outputs()
        last = (np.empty_like(now[0]), np.zeros_like(now[1])) if restart == SAME_STEP else now
        step = *now, np.zeros((size, MAX_HANDS)), np.zeros(size), np.zeros(size, bool), np.zeros(size, bool), *last
        objection, row = game.kernels.step_many(self.games, game.setup, numbers, game.strict, restart, step)
        if objection:
            raise self._error(objection, row, numbers)
        return Step(*step)

    def checked(self, actions: Any) -> Array:
        """The actions, if ``step`` would take them, for a caller that plays them with a kernel of its own."""
        numbers = self._numbers(actions)
        for row in np.flatnonzero((numbers < 0) | (numbers >= self.game.actions)):
            raise self._error(OUT_OF_SPACE, row, numbers)
        for row in np.flatnonzero(self.games["table"]["legal"] >> numbers & 1 == 0) if self.game.strict else ():
            raise self._error(REFUSED, row, numbers)
        return numbers

    def _numbers(self, actions: Any) -> Array:
        actions = np.asarray(actions)
        if actions.shape != (self.size,) or actions.dtype.kind not in "iub":
            raise ValueError(f"actions must be {self.size} integers, not {actions.dtype} of shape {actions.shape}")
        return np.array(actions, np.int64)  # always a copy, so one compiled kernel serves every kind of array

    def _error(self, objection: int, row: Any, numbers: Array) -> Exception:
        error = self.game.error(objection, self.games[row], numbers[row].item())
        return type(error)(f"Table {row}: {error}")

    def look(self) -> tuple[Array, Array]:
        """Every table's observation and mask."""
        self._require_started()
        observations, masks = self._outputs()
        self.game.kernels.look(self.games, observations, masks)
        return observations, masks

    def view(self, row: int) -> TableView:
        self._require_started()
        return self.game.view(self.games[row])

    def _outputs(self) -> tuple[Array, Array]:
        return np.empty(self._shape, self._dtype), np.empty((self.size, self.game.actions), np.int8)

    def _require_started(self) -> None:
        if not self._started:
            raise ResetNeeded("No cards have been dealt: call reset() on every table first.")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "games": self.games.tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, games=from_bytes(state["games"], state["game"].record))
