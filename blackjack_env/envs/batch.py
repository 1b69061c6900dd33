"""Many tables stepped by one kernel call: what both vector interfaces stand on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from blackjack_env._util.checks import whole
from blackjack_env._util.notices import Use, notice
from blackjack_env._util.seeds import check_seed, seed_words, table_seeds
from blackjack_env._util.types import Array
from blackjack_env.engine.records import from_bytes
from blackjack_env.envs.game import Game, Options
from blackjack_env.envs.kernels import NO_LIMIT, OUT_OF_SPACE, REFUSED, SAME_STEP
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
    truncated: Array
    illegal: Array
    # With SAME_STEP, the rows of tables that started again hold their episodes' last. The other masks are 0.
    last_observations: Array
    last_masks: Array


class Batch:
    """A table plays exactly as a single environment would with its seed. Every array returned is new.

    Observations are the game's plain fields: the interfaces encode them.
    """

    is_counted = False  # by a casino

    def __init__(self, game: Game, size: int, max_episode_steps: int | None = None) -> None:
        self.game = game
        self.size = whole("the number of tables", size, 1, MAX_TABLES)
        self._shapes = (self.size, len(game.fields)), (self.size, game.actions)
        blank = game.blank()
        if max_episode_steps not in (None, -1):  # Gymnasium's two ways to say no limit
            blank["limit"] = whole("max_episode_steps", max_episode_steps, 1, NO_LIMIT)
        self._blank = blank.view(np.uint8)
        try:
            self.games: Array = np.tile(self._blank, self.size).view(game.record)
        except MemoryError:
            need = self.size * blank.nbytes / 1e9
            raise MemoryError(
                f"{self.size:,} tables need {need:.1f} GB, and there is not that much: use fewer"
            ) from None
        self._started = False

    def reset(
        self, seeds: Seeds = None, options: Mapping[int, Options] | None = None, chosen: Array | None = None
    ) -> tuple[Array, Array]:
        """Start an episode at the ``chosen`` rows, by default all, and return every observation and mask."""
        self.game.kernels.reset_many(self.games, self.game.setup, self.seed(seeds, options, chosen))
        return self.look()

    def seed(self, seeds: Seeds, options: Mapping[int, Options] | None = None, chosen: Array | None = None) -> Array:
        """Ready the shoes at the ``chosen`` rows, and return those rows. ``options`` are those of a reset, by row."""
        if not self.is_counted:
            notice(Use.TABLES)
        if chosen is None:
            chosen = np.arange(self.size)
        if len(chosen) < self.size:
            self._require_started()
        rows, words = self._seeding(seeds, chosen)
        # Options can be refused, so they are tried on copies before anything changes.
        seeded = dict(zip(rows.tolist(), words, strict=True)) if options else {}
        arranged = {row: self._arranged(row, seeded.get(row), each) for row, each in (options or {}).items()}
        raw = self.games.view(np.uint8).reshape(self.size, -1)
        raw[rows] = self._blank
        self.game.kernels.seed(self.games, rows, words)
        for row, record in arranged.items():
            raw[row] = record.view(np.uint8)
        self._started = True
        return chosen

    def _seeding(self, seeds: Seeds, chosen: Array) -> tuple[Array, Array]:
        """The rows to seed, and their seeds. A table keeps its stream unless it is given a seed or has none."""
        if seeds is None or (isinstance(seeds, list) and seeds.count(None) == len(seeds) == self.size):
            if self._started:
                return chosen[:0], seed_words([])
            seeds = check_seed(None)
        if not isinstance(seeds, Sequence | np.ndarray):
            return chosen, seed_words(table_seeds(check_seed(seeds), self.size))[chosen]
        if len(seeds) != self.size:
            raise ValueError(f"there are {self.size} tables but {len(seeds)} seeds")
        rows = [row for row in chosen.tolist() if seeds[row] is not None or not self._started]
        return np.array(rows, np.int64), seed_words([check_seed(seeds[row]) for row in rows])

    def _arranged(self, row: int, words: Array | None, options: Options) -> Array:
        if words is None:
            return self.game.arranged(self.games[row : row + 1], options)
        fresh = self._blank.copy().view(self.game.record)
        self.game.kernels.seed(fresh, np.zeros(1, np.int64), words[None].copy())
        return self.game.arranged(fresh, options)

    def step(self, actions: Any, restart: int = SAME_STEP) -> Step:
        """Move at every table. ``restart`` says when one whose episode is over starts the next."""
        self._require_started()
        game, size, numbers, now = self.game, self.size, self._numbers(actions), self._outputs()
        last = (np.empty_like(now[0]), np.zeros(now[1].shape, np.int8)) if restart == SAME_STEP else now
        flags = np.zeros(size, bool), np.zeros(size, bool), np.zeros(size, bool)
        step = *now, np.zeros((size, MAX_HANDS)), np.zeros(size), *flags, *last
        objection, row = game.step_many(self.games, game.setup, numbers, game.strict, restart, step)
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

    def unseen(self) -> Array:
        self._require_started()
        return self.game.unseen(self.games)

    def view(self, row: int) -> TableView:
        self._require_started()
        return self.game.view(self.games[row])

    def _outputs(self) -> tuple[Array, Array]:
        return np.empty(self._shapes[0], self.game.dtype), np.empty(self._shapes[1], np.int8)

    def _require_started(self) -> None:
        if not self._started:
            raise ResetNeeded("No cards have been dealt: call reset() on every table first.")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "games": self.games.tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, games=from_bytes(state["games"], state["game"].record))
