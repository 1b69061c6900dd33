"""What a Stable-Baselines3 model was trained in: its game, its wrappers, and its vector wrappers."""

import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.monitor import Monitor

from blackjack_env._util.types import Array
from blackjack_env.envs.game import Game
from blackjack_env.envs.lookup import game_of, game_played_by
from blackjack_env.envs.single import TableEnv
from blackjack_env.game.ids import TEXTBOOK
from blackjack_env.policies.kinds import PredictPolicy, require_spaces
from blackjack_env.policies.policy import Env, Wrapper

# These change neither what a model sees nor what its actions do.
_UNSEEN = (
    Monitor,
    gymnasium.RewardWrapper,
    wrappers.NormalizeReward,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.TimeLimit,
)
_UNSEEN_VECTOR = (vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder)


def games_of(model: BaseAlgorithm) -> set[Game]:
    """Those of its attached environments. A loaded model has none."""
    tables = model.env and model.env.unwrapped
    if tables is None:
        return set()
    if getattr(tables, "closed", False):
        raise ValueError(
            "the model's environments are closed, and cannot say what it played: set model.env = None, and name the "
            "game"
        )
    if isinstance(tables, vec_env.DummyVecEnv):
        return {game_played_by(env.unwrapped) for env in tables.envs}
    if tables.has_attr("sab") and not tables.has_attr("game"):  # Gymnasium's own game
        return {
            game_of(TEXTBOOK, sab=sab, natural=natural)
            for sab, natural in zip(*map(tables.get_attr, ("sab", "natural")), strict=True)
        }
    if not tables.has_attr("game"):
        raise ValueError("the model is attached to an environment that is not one of this package's")
    return set(tables.get_attr("game"))


class TrainedPolicy(PredictPolicy):
    def __init__(self, model: BaseAlgorithm, game: Game, wrapper: Wrapper | None, *, deterministic: bool) -> None:
        trained_in = _wrapper_of(model) if wrapper is None else wrapper
        super().__init__(model, game, trained_in, deterministic=deterministic, is_pure=getattr(model, "is_pure", True))
        self._model, self._layers = model, list(_vector_wrappers(model.env))[::-1]
        self._stacks: dict[int, Array] = {}
        env = self.wrap(TableEnv.of(game))
        if any(isinstance(layer, vec_env.VecFrameStack) for layer in self._layers):
            self.is_pure = False
        if self._layers and wrapper and isinstance(env, gymnasium.ObservationWrapper) and not _layers_of(model):
            raise ValueError(
                "the model's vector wrappers are applied already, and it was trained behind no other: leave out "
                "wrapper="
            )
        require_spaces(self._layers[0].venv if self._layers else model, env)
        if model.env is None and _saw_outside_its_space(model):
            raise ValueError(
                "the model was trained behind VecNormalize, which is saved apart from it: "
                "load it with env=VecNormalize.load(path, make_vec_env(...))"
            )

    def start(self) -> None:
        super().start()
        self._stacks = {}

    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        """DQN explores with its action space's generator."""
        space = self._model.action_space
        self._model.action_space = copy.deepcopy(space)
        self._model.action_space.seed(seed)
        try:
            with super().seeded(seed):
                yield
        finally:
            self._model.action_space = space

    def act(self, observations: Any, masks: Array, starts: Array) -> Array:
        for place, layer in enumerate(self._layers):
            if isinstance(layer, vec_env.VecNormalize):
                observations = layer.normalize_obs(observations)
            elif isinstance(layer, vec_env.VecExtractDictObs):
                observations = observations[layer.key]
            else:
                observations = self._stacked(place, layer.stacked_obs.n_stack, observations, starts)
        return super().act(observations, masks, starts)

    def _stacked(self, place: int, frames: int, observations: Array, starts: Array) -> Array:
        """As ``VecFrameStack``, which keeps its frames for the training tables."""
        before = self._stacks.get(place, np.zeros_like(np.tile(observations, frames)))
        self._stacks[place] = np.hstack([before[:, observations.shape[1] :] * ~starts[:, None], observations])
        return self._stacks[place]


def _vector_wrappers(env: Any) -> Iterator[Any]:
    """Those that change what the model sees, outermost first."""
    while isinstance(env, vec_env.VecEnvWrapper):
        kind, space = type(env), env.venv.observation_space
        stacks_rows = kind is vec_env.VecFrameStack and len(space.shape or ()) == 1
        if kind is vec_env.VecNormalize:
            yield from [env] if env.norm_obs else []
        elif stacks_rows or kind is vec_env.VecExtractDictObs:
            yield env
        elif kind not in _UNSEEN_VECTOR:
            raise ValueError(
                f"the model was trained behind {kind.__name__}, which scoring cannot repeat: "
                "give an object whose predict() does what it does, and then calls the model's"
            )
        env = env.venv


def _layers_of(model: BaseAlgorithm) -> list[Any]:
    """The wrappers round each table, innermost first; for a table in another process, only their names."""
    tables = model.env and model.env.unwrapped
    if isinstance(tables, vec_env.SubprocVecEnv):
        unseen = {kind.__name__ for base in _UNSEEN for kind in [base, *base.__subclasses__()]}
        names = re.findall(r"<(\w+)", tables.env_method("__str__", indices=0)[0].partition("Env<")[0])
        return [name for name in names[:-1] if name not in unseen]
    env = tables.envs[0] if isinstance(tables, vec_env.DummyVecEnv) else None
    layers: list[Any] = []
    while isinstance(env, gymnasium.Wrapper):
        layers, env = layers if isinstance(env, _UNSEEN) else [env, *layers], env.env
    return layers


def _wrapper_of(model: BaseAlgorithm) -> Wrapper | None:
    """Copies of the training wrappers, with whatever they have learned, round another table."""
    layers = _layers_of(model)
    if layers and isinstance(layers[0], str):
        raise ValueError(f"the model was trained behind {', '.join(layers)}, in another process: give that as wrapper=")

    def wrap(env: Env) -> Env:
        for layer in layers:
            try:
                env = copy.deepcopy(layer, {id(layer.unwrapped): env.unwrapped, id(layer.env): env})
            except TypeError as error:
                raise ValueError(
                    f"the model's {type(layer).__name__} cannot be copied ({error}): give it as wrapper="
                ) from None
            if isinstance(env, wrappers.NormalizeObservation):
                env.update_running_mean = False
        return env

    return wrap if layers else None


def _saw_outside_its_space(model: BaseAlgorithm) -> bool:
    """A saved model keeps its last observations, and normalised ones go below 0."""
    last, space = model._last_obs, model.observation_space
    return isinstance(last, np.ndarray) and isinstance(space, spaces.Box) and bool((last < space.low).any())
