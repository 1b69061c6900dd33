"""Getting a policy's actions for the tables of a ``Batch``, which only its owner steps."""

from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.wrappers import FlattenObservation

from blackjack_env._util.types import Array
from blackjack_env.engine.observation import FIRST_FINISHED
from blackjack_env.envs.batch import Batch
from blackjack_env.envs.single import TableEnv
from blackjack_env.policies.compiled import ASK
from blackjack_env.policies.policy import Env, Policy
from blackjack_env.wrappers import Tabular

_WRAPPED_TABLES = 128
_STEPS_AT_ONCE = 512  # over all the wrapped tables


class Runner(Protocol):
    tables: int
    most_rounds: int  # roughly what it plays in some seconds

    def start(self, seeds: list[int]) -> None:
        """The batch has just been reset with these seeds."""

    def actions(self, batch: Batch) -> Array:
        """A row for each table: its next actions, in order, and then ``ASK`` to fill the row."""


def runner_for(policy: Policy, tables: int) -> Runner:
    """``tables`` is the most that it may use."""
    if policy.plays_alone:
        return WrappedRunner(policy, 1)
    views = _batched_views(policy.wrap(TableEnv.of(policy.game)))
    return WrappedRunner(policy, min(tables, _WRAPPED_TABLES)) if views is None else NativeRunner(policy, tables, views)


class NativeRunner:
    """The policy is shown the batch's own observations."""

    most_rounds = 10**7

    def __init__(self, policy: Policy, tables: int, views: list[Callable[[Array], Array]]) -> None:
        self._policy, self.tables, self._views = policy, tables, views

    def start(self, seeds: list[int]) -> None:
        self._policy.start(seeds[0])

    def actions(self, batch: Batch) -> Array:
        observations, masks = batch.look()
        for view in self._views:
            observations = view(observations)
        starts = batch.games["steps"] == batch.games["began"]
        return batch.checked(self._policy.act(observations, masks.view(np.bool_), starts))[:, None]


class _Watched(TableEnv):
    """It notes the actions that reach it. Those of its clones and copies are no part of the game."""

    actions: Any

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        outcome = super().step(action)
        self.actions.append(int(action))
        return outcome

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"actions": deque(maxlen=0)}


class WrappedRunner:
    """The policy plays environments of its own, each in its own wrappers, on the same cards as the batch's tables."""

    most_rounds = 10**6

    def __init__(self, policy: Policy, tables: int) -> None:
        self._policy, self.tables = policy, tables
        self._bare = [_Watched.of(policy.game) for _ in range(tables)]
        for table in self._bare:
            table.actions = []
        self._envs = [policy.wrap(table) for table in self._bare]

    def start(self, seeds: list[int]) -> None:
        self._policy.start(seeds[0])
        self._seen = [env.reset(seed=seed)[0] for env, seed in zip(self._envs, seeds, strict=True)]
        self._starts = [True] * self.tables

    def actions(self, batch: Batch) -> Array:
        envs, seen, starts, act = self._envs, self._seen, self._starts, self._policy.act_at
        for _ in range(_STEPS_AT_ONCE // self.tables):
            for row, action in enumerate(act(envs, seen, starts)):
                seen[row], _, starts[row], truncated, _ = envs[row].step(action)
                if starts[row]:
                    seen[row] = envs[row].reset()[0]
                elif truncated:
                    raise ValueError("the wrapper cut an episode short, which would bias the score")
        actions = np.full((self.tables, max(len(table.actions) for table in self._bare)), ASK)
        for row, table in enumerate(self._bare):
            actions[row, : len(table.actions)], table.actions = table.actions, []
        return actions


def _batched_views(env: Env) -> list[Callable[[Array], Array]] | None:
    """What the wrappers do to a batch of observations, innermost first; ``None`` unless all are known."""
    views: list[Callable[[Array], Array]] = []
    while isinstance(env, gymnasium.Wrapper):
        if type(env) is Tabular:
            views.insert(0, lambda batch: batch[:, :FIRST_FINISHED])
        elif type(env) is not FlattenObservation:
            return None
        elif not isinstance(space := env.env.observation_space, gymnasium.spaces.Box):
            views.insert(0, _one_hot([field.n for field in space], env.observation_space.dtype))  # type: ignore[attr-defined]
        env = env.env
    return views


def _one_hot(sizes: list[int], dtype: Any) -> Callable[[Array], Array]:
    offsets = np.cumsum([0, *sizes])

    def view(batch: Array) -> Array:
        flat = np.zeros((len(batch), offsets[-1]), dtype)
        np.put_along_axis(flat, batch + offsets[:-1], 1, axis=1)
        return flat

    return view
