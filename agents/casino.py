"""Where an agent trains."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gymnasium.vector import AutoresetMode

from blackjack_env._util.seeds import derive_seed
from blackjack_env._util.types import Array
from blackjack_env.envs.batch import Batch, Step
from blackjack_env.envs.game import Game
from blackjack_env.envs.lookup import game_of
from blackjack_env.envs.single import TableEnv
from blackjack_env.envs.vector import TableVectorEnv

if TYPE_CHECKING:
    from blackjack_env.sb3 import TableVecEnv

_TABLES = 0x7AB1E
GRACE = 0.05  # of the budget: room for a learner to finish its last batch
_LAST_ROUNDS = 100  # steps: the same, for a tiny budget


class OverBudget(RuntimeError):
    """An agent went on stepping after its budget was spent."""


class Casino:
    """Hands out tables of one game, and counts every step taken at them, or at copies of them.

    Tables that are reset without a seed get one from ``seed``, so that training repeats.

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
        self._seed, self._seeds_given = seed, 0

    def make(self) -> TableEnv:
        """One table, as from ``gymnasium.make``."""
        return _CountedEnv(self)

    def make_vec(self, num_envs: int, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP) -> TableVectorEnv:
        """Many tables, as from ``gymnasium.make_vec``."""
        env = TableVectorEnv(self.game, num_envs, autoreset_mode, None)
        env.batch = _CountedBatch(self.game, num_envs, self)
        return env

    def make_sb3(self, n_envs: int) -> "TableVecEnv":
        """Many tables, as from ``blackjack_env.sb3.make_vec_env``."""
        from blackjack_env.sb3 import TableVecEnv

        env = TableVecEnv(self.game, n_envs)
        env.batch = _CountedBatch(self.game, n_envs, self)
        return env

    def charge(self, games: Array) -> None:
        """Count the steps that compiled code took at records from ``game.blank()``, by the engine's counter."""
        self._count(int(games["steps"].sum()))
        games["steps"] = 0

    def _fresh_seed(self) -> int:
        self._seeds_given += 1
        return derive_seed(self._seed, _TABLES, self._seeds_given)

    def _count(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.allowance + GRACE * self.budget + _LAST_ROUNDS:
            raise OverBudget(f"the agent has taken {self.steps:,} steps, and its budget so far is {self.allowance:,}")
        if self.on_steps:
            self.on_steps(self.steps)

    def __deepcopy__(self, _memo: dict[int, Any]) -> Self:
        return self


class _CountedEnv(TableEnv):
    def __init__(self, casino: Casino) -> None:
        super().__init__(casino.game)
        self.np_random = np.random.default_rng(casino._fresh_seed())
        self._casino = casino

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self._casino._count(1)
        return super().step(action)


class _CountedBatch(Batch):
    def __init__(self, game: Game, size: int, casino: Casino) -> None:
        super().__init__(game, size)
        self._casino = casino

    def _fresh_seed(self) -> int:
        return self._casino._fresh_seed()

    def step(self, actions: Any, *, restart: bool = False) -> Step:
        self._casino._count(int(np.count_nonzero(self.games["in_play"])))  # an automatic reset is no step
        return super().step(actions, restart=restart)
