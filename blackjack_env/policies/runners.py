"""Getting a policy's actions for the tables of a ``Batch``, which only its owner steps."""

from collections import deque
from typing import Any, Protocol, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation

from blackjack_env._util.types import Array
from blackjack_env.engine.records import from_bytes
from blackjack_env.envs.batch import Batch
from blackjack_env.envs.encoding import OneHot
from blackjack_env.envs.single import TableEnv
from blackjack_env.policies.compiled import ASK
from blackjack_env.policies.policy import Env, Policy, PolicyError, View
from blackjack_env.wrappers import MaskInObservation, Tabular

_WRAPPED_TABLES = 128
_PATIENCE = 20  # calls of `actions`
_STEPS_AT_ONCE = 512  # over all the wrapped tables


class Runner(Protocol):
    tables: int
    most_rounds: int  # roughly what it plays in some seconds

    def start(self, seeds: list[int]) -> None:
        """The batch has just been reset with these seeds."""

    def actions(self, batch: Batch) -> Array:
        """A row for each table: its next actions, in order, and then ``ASK`` to fill the row."""

    def check(self, batch: Batch) -> None:
        """Once those are made: refuse if the policy was really playing some other cards."""


def runner_for(policy: Policy, tables: int) -> Runner:
    """``tables`` is the most that it may use."""
    if policy.plays_alone:
        return WrappedRunner(policy, 1)
    views = _batched_views(policy.wrap(TableEnv.of(policy.game)))
    return WrappedRunner(policy, min(tables, _WRAPPED_TABLES)) if views is None else NativeRunner(policy, tables, views)


class NativeRunner:
    """The policy is shown the batch's own observations."""

    most_rounds = 10**7

    def __init__(self, policy: Policy, tables: int, views: list[View]) -> None:
        self._policy, self.tables, self._views = policy, tables, views

    def start(self, seeds: list[int]) -> None:
        self._policy.start()

    def actions(self, batch: Batch) -> Array:
        starts = batch.games["steps"] == batch.games["began"]
        observations, masks = batch.look()
        observations, masks = batch.game.encoded(observations), masks.view(np.bool_)
        for view in self._views:
            observations = view(observations, masks)
        try:
            actions = self._policy.act(observations, masks, starts)
        except PolicyError:
            raise
        except Exception as error:
            raise PolicyError.of(error, self._moment_of_failure(batch, observations, masks)) from error
        return batch.checked(actions)[:, None]

    def _moment_of_failure(self, batch: Batch, observations: Any, masks: Array) -> str:
        """Ask about the tables one by one."""
        for row in range(batch.size):
            rows = slice(row, row + 1)
            one = (
                {key: part[rows] for key, part in observations.items()}
                if isinstance(observations, dict)
                else observations[rows]
            )
            try:
                self._policy.start()
                self._policy.act(one, masks[rows], np.ones(1, bool))
            except Exception:
                return batch.game.moment(batch.games[row])
        return ""

    def check(self, batch: Batch) -> None:
        """The policy has no other tables."""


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
        self._policy.start()
        self._seen = [env.reset(seed=seed)[0] for env, seed in zip(self._envs, seeds, strict=True)]
        self._starts, self._idle = [True] * self.tables, 0

    def actions(self, batch: Batch) -> Array:
        envs, seen, starts, policy = self._envs, self._seen, self._starts, self._policy
        for _ in range(_STEPS_AT_ONCE // self.tables):
            for row, action in enumerate(ask(policy, envs, seen, starts)):
                seen[row], _, starts[row], truncated, _ = envs[row].step(action)
                if starts[row]:
                    seen[row] = envs[row].reset()[0]
                elif truncated:
                    raise ValueError("the wrapper cut an episode short, which would bias the score")
        most = max(len(table.actions) for table in self._bare)
        self._idle = 0 if most else self._idle + 1
        if self._idle > _PATIENCE:
            raise ValueError("the wrapper never passes an action on to the environment")
        actions = np.full((self.tables, most), ASK)
        for row, table in enumerate(self._bare):
            actions[row, : len(table.actions)], table.actions = table.actions, []
        return actions

    def check(self, batch: Batch) -> None:
        ours = batch.games.view(np.uint8).reshape(batch.size, -1)
        for table, record in zip(self._bare, ours, strict=True):
            if table.record != record.tobytes() and from_bytes(table.record, batch.game.record)["in_play"][0]:
                raise ValueError(
                    "the wrapper or the policy changes the cards: it reseeds, stacks, steps the real table or starts "
                    "again in the middle of an episode, so its score would not be the game's. Plan on env.clone(), "
                    "and leave out wrappers that only record, such as Minari's"
                )


def ask(policy: Policy, envs: list[Env], seen: list[Any], starts: list[bool]) -> Any:
    """``act_at``, with the hand in the message if it fails."""
    try:
        return policy.act_at(envs, seen, starts)
    except PolicyError:
        raise
    except Exception as error:
        if len(envs) > 1:
            for row in range(len(envs)):
                policy.start()
                ask(policy, envs[row : row + 1], seen[row : row + 1], [True])
        record = from_bytes(cast(TableEnv, envs[0].unwrapped).record, policy.game.record)[0]
        raise PolicyError.of(error, policy.game.moment(record) if len(envs) == 1 else "") from error


def _batched_views(env: Env) -> list[View] | None:
    """What the wrappers do to a batch of observations, innermost first; ``None`` unless all are known."""
    views: list[View] = []
    while isinstance(env, gymnasium.Wrapper):
        space = env.env.observation_space
        if type(env) in (Tabular, MaskInObservation):
            views.insert(0, env.in_batches)  # type: ignore[attr-defined]
        elif type(env) is not FlattenObservation or isinstance(space, spaces.Dict):
            return None
        elif not isinstance(space, spaces.Box):
            views.insert(0, _flattened([field.n for field in space], env.observation_space.dtype))  # type: ignore[attr-defined]
        env = env.env
    return views


def _flattened(levels: list[int], dtype: Any) -> View:
    one_hot = OneHot(("",) * len(levels), tuple(levels), np.zeros(len(levels)), np.array(levels) - 1)
    return lambda observations, _masks: one_hot(np.ascontiguousarray(observations)).astype(dtype, copy=False)
