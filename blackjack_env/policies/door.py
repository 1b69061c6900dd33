"""From whatever a user brings to a ``Policy``. Nothing else asks what kind of thing it is."""

import sys
from typing import Any

import gymnasium
from gymnasium import spaces

from blackjack_env.envs.game import Game
from blackjack_env.envs.single import TableEnv
from blackjack_env.policies.compiled import Compiled, CompiledCounter, FitsGame
from blackjack_env.policies.kinds import ChartPolicy, FunctionPolicy, PredictPolicy
from blackjack_env.policies.policy import Env, Policy, Wrapper
from blackjack_env.strategy.chart import Chart


def as_policy(given: Any, game: Game, wrapper: Wrapper | None = None, *, deterministic: bool = True) -> Policy:
    if isinstance(given, Policy):
        return given
    if wrapper is not None and not callable(wrapper):
        raise ValueError(f"wrapper is a function or class that wraps an environment, such as Tabular, not {wrapper!r}")
    if isinstance(given, FitsGame):
        given = given.at(game)
    if type(given) is Chart:
        return ChartPolicy(given, game, wrapper)
    if isinstance(given, CompiledCounter):  # it is handed a recount, whatever a learner would be shown
        game = game.changed(observation="composition")
        policy = PredictPolicy(given.at(game), game, wrapper, deterministic=True, is_pure=True)
        policy.compiled = None if wrapper else Compiled(given.steps.choose, given.parameters)
        return policy
    if isinstance(given, type) or not (hasattr(given, "predict") or callable(given)):
        raise ValueError(f"a policy is a Chart, a function or an object with predict(), not {given!r}")
    if not hasattr(given, "predict"):
        return FunctionPolicy(given, game, wrapper)
    is_pure = getattr(given, "is_pure", _is_a(given, "stable_baselines3.common.base_class", "BaseAlgorithm"))
    policy = PredictPolicy(given, game, wrapper, deterministic=deterministic, is_pure=is_pure)
    _require_spaces(given, policy.wrap(TableEnv.of(game)))
    return policy


def _is_a(given: object, module: str, name: str) -> bool:
    """If the library was never imported, nothing can be of its classes."""
    return module in sys.modules and isinstance(given, getattr(sys.modules[module], name))


def _require_spaces(model: Any, env: Env) -> None:
    for name in ("observation_space", "action_space"):
        ours, theirs = getattr(env, name), getattr(model, name, None)
        if not isinstance(theirs, gymnasium.Space):
            continue
        # Two kinds of counting observation differ only in their bounds.
        bounded = type(ours) is type(theirs) and isinstance(ours, spaces.Box | spaces.Discrete)
        if ours != theirs if bounded else ours.shape != theirs.shape:
            raise ValueError(
                f"the policy's {name}, of shape {theirs.shape}, is not this game's, of shape {ours.shape}: "
                "give the environment, the settings and the wrapper= that it was trained with"
            )
