"""The one kind of policy that scoring, training and ``play`` deal with."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.envs.game import Game
from blackjack_env.envs.single import TableEnv
from blackjack_env.policies.compiled import Compiled
from blackjack_env.strategy.chart import Chart

Env = gymnasium.Env[Any, Any]
Wrapper = Callable[[Env], Env]


class Policy:
    """A way of playing one game, behind its wrapper if it has one.

    Attributes:
        is_pure: The same observation always gets the same action, and asking changes nothing.
        plays_alone: It may keep state of any kind, so it must see one table's steps, all of them, in order.
        compiled: The same play in compiled code, if there is such.
        playbook: The same play for the solver to value, if there is such, and ``chart`` if it came from one.
    """

    is_pure = plays_alone = False
    compiled: Compiled | None = None
    playbook: Array | None = None
    chart: Chart | None = None

    def __init__(self, game: Game, wrapper: Wrapper | None) -> None:
        self.game, self.wrapper = game, wrapper

    @property
    def usual_rounds(self) -> int:
        return self.game.usual_rounds[self.compiled is not None]

    def wrap(self, env: TableEnv) -> Env:
        return self.wrapper(env) if self.wrapper else env

    def start(self, seed: int) -> None:
        """Forget the tables played so far."""

    def act(self, observations: Any, masks: Array, starts: Array) -> Any:
        """An action for each of a batch. ``starts`` marks the tables whose episodes have just begun."""
        raise NotImplementedError

    def act_at(self, envs: Sequence[Env], observations: Sequence[Any], starts: Sequence[bool]) -> Any:
        """The same at single environments, from the observation of each."""
        first = observations[0]
        if isinstance(first, dict):
            batch: Any = {key: np.array([each[key] for each in observations]) for key in first}
        else:
            batch = np.array(observations)
        return self.act(batch, np.array([mask_of(env) for env in envs]), np.array(starts))


def mask_of(env: Env) -> Array:
    return np.asarray(env.get_wrapper_attr("action_masks")(), bool)
