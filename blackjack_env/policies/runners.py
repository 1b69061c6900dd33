"""Running users' policies at tables, each kind in the way that is right for it."""

import inspect
import math
from collections.abc import Callable
from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.wrappers import FlattenObservation

from blackjack_env._util.types import Array
from blackjack_env.engine.observation import FIRST_FINISHED
from blackjack_env.envs.batch import Batch
from blackjack_env.envs.game import Game
from blackjack_env.envs.single import TableEnv
from blackjack_env.wrappers import Tabular

Wrapper = Callable[[gymnasium.Env[Any, Any]], gymnasium.Env[Any, Any]]


class Driver(Protocol):
    tables: int
    speed: int  # roughly how many rounds it plays in ten seconds

    @property
    def pure(self) -> bool:
        """Whether the same observation always gets the same action, and asking changes nothing."""

    def reset(self, seed: int) -> None: ...

    def step(self) -> None:
        """Make one move at every table, and start the next episode wherever one ends."""

    def set(self, field: str, value: int) -> None:
        """Write a field of every table's record."""


def driver_for(policy: Any, game: Game, wrapper: Wrapper | None, *, deterministic: bool, tables: int) -> Driver:
    """``tables`` is the most that it may use."""
    if isinstance(policy, type) or not (hasattr(policy, "predict") or callable(policy)):
        raise ValueError(f"a policy is a Chart, a function or an object with predict(), not {policy!r}")
    if wrapper is not None and not callable(wrapper):
        raise ValueError(f"wrapper is a function or class that wraps an environment, such as Tabular, not {wrapper!r}")

    def make() -> gymnasium.Env[Any, Any]:
        return wrapper(TableEnv(game)) if wrapper else TableEnv(game)

    env = make()
    if not hasattr(policy, "predict"):
        return OneTable(policy, env)
    predictor = Predictor(policy, env, deterministic=deterministic)
    views = _batched_views(env)
    if views is None:
        return WrappedTables(predictor, [env, *(make() for _ in range(min(tables, 128) - 1))])
    return NativeTables(predictor, Batch(game, tables), views)


def play_shoes(driver: Driver, ledger: Any, shoes: int, seed: int, update: Callable[..., None]) -> None:
    """Each table plays a set number of whole shoes: stopping at a set step would favour the short ones."""
    ledger["unfinished"] = driver.tables
    driver.reset(seed)
    driver.set("shoes_left", max(math.ceil(shoes / driver.tables), 1))
    while ledger["unfinished"]:
        for _ in range(1 + 64 // driver.tables):
            driver.step()
        update(completed=ledger["moments"][0, 0])


class Predictor:
    """Stable-Baselines3's ``predict``, given whichever of its arguments it takes."""

    def __init__(self, policy: Any, env: gymnasium.Env[Any, Any], *, deterministic: bool) -> None:
        for name in ("observation_space", "action_space"):
            ours, trained_on = getattr(env, name), getattr(policy, name, None)
            if isinstance(trained_on, gymnasium.Space) and not _alike(ours, trained_on):
                raise ValueError(
                    f"the policy's {name}, of shape {trained_on.shape}, is not this game's, of shape {ours.shape}: "
                    "give the environment, the settings and the wrapper= that it was trained with"
                )
        self._predict, self._deterministic = policy.predict, deterministic
        parameters = inspect.signature(policy.predict).parameters
        self._takes = set(parameters)
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            self._takes |= {"state", "episode_start", "deterministic", "action_masks"}
        library = getattr(policy.predict, "__module__", "").split(".")[0]
        self.pure = deterministic and getattr(policy, "is_pure", library in ("stable_baselines3", "sb3_contrib"))
        self.state: Any = None

    def __call__(self, observations: Any, masks: Array, starts: Array) -> Array:
        offered = {
            "state": self.state,
            "episode_start": starts,
            "deterministic": self._deterministic,
            "action_masks": masks.view(np.bool_),
        }
        try:
            answer = self._predict(observations, **{name: offered[name] for name in offered if name in self._takes})
        except TypeError as error:  # it takes any keyword, and passes them to a model that takes no masks
            if "action_masks" not in self._takes or "unexpected keyword argument 'action_masks'" not in str(error):
                raise
            self._takes.remove("action_masks")
            return self(observations, masks, starts)
        if not isinstance(answer, tuple) or len(answer) != 2 or np.size(answer[0]) != len(masks):
            raise ValueError(
                "predict() is given a batch of observations, and must return (an action for each, state); "
                "pass a policy that takes one observation at a time as a function"
            )
        actions, self.state = answer
        self.pure = self.pure and self.state is None
        return np.reshape(actions, -1)


class OneTable:
    """A function may keep state of any kind, so it sees one table's steps, all of them, in order."""

    tables, pure, speed = 1, False, 10**6

    def __init__(self, policy: Callable[[Any], Any], env: gymnasium.Env[Any, Any]) -> None:
        self._policy, self._env = policy, env

    def reset(self, seed: int) -> None:
        self._observation, _ = self._env.reset(seed=seed)

    def step(self) -> None:
        self._observation, _, ended, truncated, _ = self._env.step(self._policy(self._observation))
        if ended or truncated:
            self._observation = _next_episode(self._env, ended)

    def set(self, field: str, value: int) -> None:
        _set(self._env, field, value)


class WrappedTables:
    """A wrapper may keep state too, so each table has its own."""

    pure, speed = False, 10**6

    def __init__(self, predictor: Predictor, envs: list[gymnasium.Env[Any, Any]]) -> None:
        self._predictor, self._envs, self.tables = predictor, envs, len(envs)

    def reset(self, seed: int) -> None:
        self._observations = [env.reset(seed=seed + row)[0] for row, env in enumerate(self._envs)]
        self._starts, self._predictor.state = np.ones(self.tables, bool), None

    def step(self) -> None:
        seen = self._observations
        batch = (
            {key: np.array([one[key] for one in seen]) for key in seen[0]}
            if isinstance(seen[0], dict)
            else np.array(seen)
        )
        masks = np.array([env.get_wrapper_attr("action_masks")() for env in self._envs])
        actions = self._predictor(batch, masks, self._starts.copy())
        for row, (env, action) in enumerate(zip(self._envs, actions, strict=True)):
            seen[row], _, ended, truncated, _ = env.step(action)
            self._starts[row] = ended
            if ended or truncated:
                seen[row] = _next_episode(env, ended)

    def set(self, field: str, value: int) -> None:
        for env in self._envs:
            _set(env, field, value)


class NativeTables:
    speed = 10**7

    def __init__(self, predictor: Predictor, batch: Batch, views: list[Callable[[Array], Array]]) -> None:
        self._predictor, self._batch, self._views, self.tables = predictor, batch, views, batch.size

    @property
    def pure(self) -> bool:
        return bool(self._predictor.pure)

    def reset(self, seed: int) -> None:
        self._observations, self._masks = self._batch.reset(seed)
        self._starts, self._predictor.state = np.ones(self.tables, bool), None

    def step(self) -> None:
        seen = self._observations
        for view in self._views:
            seen = view(seen)
        step = self._batch.step(self._predictor(seen, self._masks, self._starts))
        self._observations, self._masks, self._starts = step.observations, step.masks, step.ended
        self._batch.restart(np.flatnonzero(step.ended), step.observations, step.masks)

    def set(self, field: str, value: int) -> None:
        self._batch.games[field] = value


def _alike(ours: Any, theirs: Any) -> bool:
    """Two kinds of counting observation differ only in their bounds."""
    if type(ours) is type(theirs) and isinstance(ours, gymnasium.spaces.Box | gymnasium.spaces.Discrete):
        return bool(ours == theirs)
    return bool(ours.shape == theirs.shape)


def _next_episode(env: gymnasium.Env[Any, Any], ended: bool) -> Any:
    if not ended:
        raise ValueError("the wrapper cut an episode short, which would bias the score")
    return env.reset()[0]


def _set(env: gymnasium.Env[Any, Any], field: str, value: int) -> None:
    env.unwrapped._games[field] = value  # type: ignore[attr-defined]


def _batched_views(env: gymnasium.Env[Any, Any]) -> list[Callable[[Array], Array]] | None:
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
