"""From whatever a user brings to a ``Policy``. Nothing else asks what kind of thing it is."""

import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from blackjack_env.envs.game import Game
from blackjack_env.envs.lookup import game_of
from blackjack_env.envs.single import TableEnv
from blackjack_env.game.ids import FULL
from blackjack_env.game.rules import RULE_NAMES
from blackjack_env.policies.compiled import Compiled, CompiledCounter, FitsGame, Home
from blackjack_env.policies.kinds import ChartPolicy, FunctionPolicy, PredictPolicy, TablePolicy, require_spaces
from blackjack_env.policies.policy import Policy, Wrapper
from blackjack_env.strategy.chart import Chart, overrides_play

_KINDS = "a Chart, a function, a dict, an array, a torch module or an object with predict()"
_SB3 = "stable_baselines3.common"


def as_policy(given: Any, game: Game, wrapper: Wrapper | None = None, *, deterministic: bool = True) -> Policy:
    if isinstance(given, Policy):
        return given
    if wrapper is not None and not callable(wrapper):
        raise ValueError(f"wrapper is a function or class that wraps an environment, such as Tabular, not {wrapper!r}")
    if isinstance(given, FitsGame | Chart | Mapping | np.ndarray) and game.one_hot:
        game = game.changed(encoding="fields")  # ours read the fields, whatever other policies are shown
    if isinstance(given, CompiledCounter) and overrides_play(given, CompiledCounter):
        if given.game != game:  # fitting it again would lose the override
            raise ValueError(f"a counter with its own predict() plays only the game that it was made for, {given.game}")
        return PredictPolicy(given, game, wrapper, deterministic=deterministic, is_pure=False)
    if isinstance(given, FitsGame):
        given = given.at(game)
    if isinstance(given, CompiledCounter):
        return _counter(given, game, wrapper)
    if isinstance(given, Chart):
        return ChartPolicy(given, game, wrapper, deterministic=deterministic)
    if isinstance(given, Mapping | np.ndarray):
        if not deterministic:
            raise ValueError("a table plays its best action: to sample from one, give a function")
        return TablePolicy(given, game, wrapper)
    if _is_a(given, f"{_SB3}.base_class", "BaseAlgorithm"):
        from blackjack_env.policies.trained import TrainedPolicy

        return TrainedPolicy(given, game, wrapper, deterministic=deterministic)
    if not isinstance(given, type) and hasattr(given, "predict"):
        is_pure = getattr(given, "is_pure", _is_a(given, f"{_SB3}.policies", "BasePolicy"))
        policy = PredictPolicy(given, game, wrapper, deterministic=deterministic, is_pure=is_pure)
        require_spaces(given, policy.wrap(TableEnv.of(game)))
        return policy
    if _is_a(given, "torch.nn", "Module"):
        from blackjack_env.policies.modules import ModulePolicy

        return ModulePolicy(given, game, wrapper, deterministic=deterministic)
    if isinstance(given, type) or not callable(given):
        raise ValueError(f"a policy is {_KINDS}, not {given!r}")
    return FunctionPolicy(given, game, wrapper)


def home_of(given: Any, changes: Collection[str] = ()) -> Home | None:
    """The game that it was made for, if it says. ``changes`` name the settings that the user has chosen."""
    if isinstance(given, FitsGame):
        return given.home
    games: set[Game] = {given.game} if isinstance(given, Policy) else set()
    if _is_a(given, f"{_SB3}.base_class", "BaseAlgorithm"):
        from blackjack_env.policies.trained import games_of

        games = games_of(given)
    return common_home([Home.of(game) for game in games], changes, "the model's environments") if games else None


def game_for(given: Any, env_id: str | None, changes: dict[str, Any]) -> Game:
    """The policy's own game, or else the default one, but for what the user says."""
    chosen = [*changes, *(RULE_NAMES if changes.get("rules") is not None else ())]
    home = home_of(given, chosen)
    if home is None or (env_id is not None and game_of(env_id).id != home.env_id):
        return game_of(FULL if env_id is None else env_id, **changes)
    kept = {name: value for name, value in home.settings.items() if name not in chosen}
    return game_of(env_id or home.env_id, **kept, **changes)


def common_home(homes: Sequence[Home], changes: Collection[str], whose: str) -> Home:
    """Their settings together. They may differ only in what the user has chosen."""
    settings: dict[str, Any] = {}
    for name, value in (item for home in homes for item in home.settings.items() if item[0] not in changes):
        if settings.setdefault(name, value) != value:
            flag = name.replace("_", "-")
            raise ValueError(
                f"{whose} differ in {name} ({settings[name]} and {value}): choose with --{flag} or {name}="
            )
    return Home(homes[0].env_id, settings)


def _counter(counter: CompiledCounter, game: Game, wrapper: Wrapper | None) -> Policy:
    """It is handed a recount, whatever a learner would be shown."""
    game = game.changed(observation="composition")
    policy = PredictPolicy(counter.at(game), game, wrapper, deterministic=True, is_pure=True)
    policy.compiled = None if wrapper else Compiled(counter.steps.choose, counter.parameters)
    policy.counter = counter.counter
    return policy


def _is_a(given: object, module: str, name: str) -> bool:
    """If the library was never imported, nothing can be of its classes."""
    return sys.modules.get(module) is not None and isinstance(given, getattr(sys.modules[module], name))
