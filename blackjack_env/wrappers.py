"""Views of the environments: for a table of values, and for libraries that look for masks in the observation.

``in_batches`` is what a wrapper does to many observations at once, which lets scoring skip a copy for each table.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces

from blackjack_env._util.notices import Use, notice
from blackjack_env._util.types import Array
from blackjack_env.engine.observation import BUST_TOTAL, FIELD_SIZES, FIELDS, FIRST_FINISHED
from blackjack_env.game.rules import Rules
from blackjack_env.game.terms import Outcome
from blackjack_env.game.totals import TOTAL
from blackjack_env.solver.lattice import STATE
from blackjack_env.solver.problem import DEALER_NATURAL
from blackjack_env.solver.solver import solver_of

Key = tuple[int, ...]


class Tabular(gymnasium.Wrapper[Key, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Observations as short tuples, which can key a dict.

    They are the first twelve fields of ``Observation``: a split's finished hands are left out, as they would make
    the table too large. So that nothing depends on what is left out, a finished hand is paid an advance at once:
    its stake times the value of standing on its total, from an infinite deck. The last step pays the remainder,
    so an episode still adds up to the money won. This is reward shaping from a model of the game.
    """

    env: gymnasium.Env[Any, Any]

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        notice(Use.TABULAR)
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)
        if not isinstance(env.observation_space, spaces.MultiDiscrete) or env.observation_space.shape != (FIELDS,):
            raise ValueError(f"Tabular wraps Blackjack-Full-v0 with its own observations, not {env}")
        fields: list[Any] = [spaces.Discrete(size) for size in FIELD_SIZES[:FIRST_FINISHED]]
        self.observation_space = spaces.Tuple(fields)
        rules: Rules = env.get_wrapper_attr("rules")
        self._standing = _standing_values(Rules(decks=None, dealer=rules.dealer, peek=rules.peek, max_hands=1))
        self._advanced = 0.0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Key, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._advanced = 0.0
        return tuple(observation.tolist()[:FIRST_FINISHED]), info

    def step(self, action: Any) -> tuple[Key, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, ended, truncated, info = self.env.step(action)
        fields = observation.tolist()
        advanced = 0.0
        if fields[FIRST_FINISHED] and not ended:
            standing = self._standing[fields[1]]
            advanced = sum(standing[fields[at]] * fields[at + 1] for at in range(FIRST_FINISHED, FIELDS, 2))
        reward, self._advanced = float(reward) + advanced - self._advanced, advanced
        return tuple(fields[:FIRST_FINISHED]), reward, ended, truncated, info

    def action_masks(self) -> Any:
        return self.env.get_wrapper_attr("action_masks")()

    def in_batches(self, observations: Array, _masks: Array) -> Array:
        return observations[:, :FIRST_FINISHED]


class MaskInObservation(gymnasium.Wrapper[dict[str, Any], Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Observations as a dict of the observation and of its mask of legal actions, as int8, under ``keys``."""

    def __init__(self, env: gymnasium.Env[Any, Any], keys: Sequence[str] = ("obs", "mask")) -> None:
        if isinstance(keys, str) or len(keys) != 2 or keys[0] == keys[1]:
            raise ValueError(f"keys are two different names, of the observation and of the mask, not {keys!r}")
        if not isinstance(env, gymnasium.Env):
            raise ValueError(f'MaskInObservation wraps one table, not {env}: give make_vec "sync" and wrappers=[...]')
        gymnasium.utils.RecordConstructorArgs.__init__(self, keys=keys)
        gymnasium.Wrapper.__init__(self, env)
        self._keys = tuple(keys)
        masks = spaces.Box(0, 1, (int(env.action_space.n),), np.int8)  # type: ignore[attr-defined, arg-type]
        self.observation_space = spaces.Dict(self._paired(env.observation_space, masks))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._paired(observation, self._mask(info)), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, ended, truncated, info = self.env.step(action)
        return self._paired(observation, self._mask(info)), reward, ended, truncated, info

    def in_batches(self, observations: Array, masks: Array) -> dict[str, Any]:
        return self._paired(observations, masks.astype(np.int8))

    def _mask(self, info: dict[str, Any]) -> Array:
        return np.array(
            info["action_mask"] if "action_mask" in info else self.get_wrapper_attr("action_masks")(), np.int8
        )

    def _paired(self, observation: Any, mask: Any) -> dict[str, Any]:
        return {self._keys[0]: observation, self._keys[1]: mask}


@lru_cache(maxsize=64)
def _standing_values(rules: Rules) -> dict[int, list[float]]:
    """By upcard and total."""
    values = {}
    for upcard in range(1, 11):
        problem = solver_of(rules).problem(upcard)[0]
        standing = np.full(BUST_TOTAL + 1, float(rules.payouts[Outcome.BUST]))
        standing[STATE & TOTAL] = problem["stand"] / (1 - rules.peek * problem["finals"][DEALER_NATURAL])
        values[upcard] = standing.tolist()
    return values
