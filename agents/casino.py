"""Where an agent trains."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
from gymnasium.vector import AutoresetMode

from blackjack_env.kit.basics import Array, derive_seed
from blackjack_env.kit.games import NEXT_STEP, SAME_STEP, Batch, Game, Step, TableEnv, TableVectorEnv, game_of

if TYPE_CHECKING:
    from blackjack_env.sb3 import TableVecEnv

_TABLES = 0x7AB1E
GRACE = 0.05  # of the budget: room for a learner to finish its last batch
_LAST_ROUNDS = 100  # steps: the same, for a tiny budget
_ONE_PROCESS = (
    "a casino and its tables count steps only in the process that made them, so they cannot be pickled or forked: "
    "for many tables, use casino.make_vec(n) or casino.make_sb3(n)"
)


class OverBudget(RuntimeError):
    """An agent went on stepping after its budget was spent."""


class Casino:
    """Hands out tables of one game, and counts every step taken at them, or at copies of them.

    Tables that are reset without a seed get one from ``seed``, so that training repeats. Neither it nor
    they can go to another process.

    Attributes:
        env_id: The environment, and ``settings`` what it is made with.
        budget: The steps that training may take in all.
        steps: Those taken so far. One action at one table is a step.
        allowance: The part of the budget that may have been spent by the next score.
        threads: How many cores the agent may use.
    """

    def __init__(self, env_id: str, settings: dict[str, Any], budget: int, *, seed: int = 0, threads: int = 1) -> None:
        self.env_id, self.settings, self.budget, self.threads = env_id, settings, budget, threads
        self.game = game_of(env_id, **settings)
        self.steps = 0
        self.allowance = budget
        self.on_steps: Callable[[int], None] | None = None
        self._seed, self._seeds_given, self._process = seed, 0, os.getpid()

    def make(self) -> TableEnv:
        """One table, as from ``gymnasium.make``."""
        env = _CountedEnv.of(self.game)
        env.casino, env.np_random = self, np.random.default_rng(self._fresh_seed())
        return env

    def make_vec(self, num_envs: int, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP) -> TableVectorEnv:
        """Many tables, as from ``gymnasium.make_vec``."""
        env = TableVectorEnv.of(_CountedBatch(self.game, num_envs, self), autoreset_mode)
        env.np_random = np.random.default_rng(self._fresh_seed())
        return env

    def make_sb3(self, n_envs: int, *, lean: bool = False) -> TableVecEnv:
        """Many tables, as from ``blackjack_env.sb3.make_vec_env``."""
        from blackjack_env.sb3 import LeanVecEnv, TableVecEnv

        env = (LeanVecEnv if lean else TableVecEnv)(_CountedBatch(self.game, n_envs, self))
        env.seed(self._fresh_seed())
        return env

    def charge(self, games: Array) -> None:
        """Count the steps that compiled code took at records from ``game.blank()``, by the engine's counter."""
        self.count(int(games["steps"].sum()))
        games["steps"] = 0

    def _fresh_seed(self) -> int:
        self._require_own_process()
        self._seeds_given += 1
        return derive_seed(self._seed, _TABLES, self._seeds_given)

    def count(self, steps: int) -> None:
        self._require_own_process()
        self.steps += steps
        if self.steps > self.allowance + GRACE * self.budget + _LAST_ROUNDS:
            raise OverBudget(f"the agent has taken {self.steps:,} steps, and its budget so far is {self.allowance:,}")
        if self.on_steps:
            self.on_steps(self.steps)

    def _require_own_process(self) -> None:
        if os.getpid() != self._process:
            raise RuntimeError(_ONE_PROCESS)

    def __reduce__(self) -> NoReturn:
        raise RuntimeError(_ONE_PROCESS)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _memo: dict[int, Any]) -> Self:
        return self


class _CountedEnv(TableEnv):
    game_class = Game  # it changes nothing in whichever it is given
    is_counted = True
    casino: Casino

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self.casino.count(1)
        return super().step(action)


class _CountedBatch(Batch):
    is_counted = True

    def __init__(self, game: Game, size: int, casino: Casino) -> None:
        super().__init__(game, size)
        self._casino = casino

    def step(self, actions: Any, restart: int = SAME_STEP) -> Step:
        # An automatic reset is no step.
        self._casino.count(int(np.count_nonzero(self.games["in_play"])) if restart == NEXT_STEP else self.size)
        return super().step(actions, restart)
