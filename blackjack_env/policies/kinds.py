"""The policies that charts, functions and objects with ``predict`` become."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from blackjack_env._util.signatures import signature_of
from blackjack_env._util.types import Array
from blackjack_env.engine.observation import FIELDS
from blackjack_env.envs.game import Game
from blackjack_env.game.terms import MOVES, STAND
from blackjack_env.policies.compiled import by_playbooks
from blackjack_env.policies.policy import Env, Policy, PolicyError, Wrapper, mask_of
from blackjack_env.strategy.chart import Chart, overrides_play
from blackjack_env.strategy.lookup_table import LACKING, LookupTable

MASK_NAMES = ("action_mask", "action_masks", "mask")


class ChartPolicy(Policy):
    """It is shown the hand's fields in any game. Where there are bets, it makes the smallest above 0."""

    def __init__(self, chart: Chart, game: Game, wrapper: Wrapper | None, *, deterministic: bool) -> None:
        super().__init__(game, wrapper)
        self._chart = chart = chart.under(game.rules)
        self.is_pure = not overrides_play(chart, Chart)
        self._calls = not self.is_pure and getattr(chart.predict, "__func__", None) is Chart.predict
        self._predicts = PredictPolicy(chart, game, wrapper, deterministic=deterministic, is_pure=False)
        self.plays_alone = self._calls
        if self.is_pure and self.sees_first_fields:
            self.chart, self.playbook = chart, chart.playbook
            self.compiled = by_playbooks(chart.playbook.ravel(), game.flat_bet)

    def start(self) -> None:
        self._predicts.start()

    def act(self, observations: Any, masks: Array, starts: Array) -> Array:
        hands = self.game.hands_of(np.asarray(observations))
        moves = (
            np.array([self._chart(hand) for hand in hands]) if self._calls else self._predicts.act(hands, masks, starts)
        )
        return np.where(self.game.awaits_bet(observations) & (moves < MOVES), self.game.flat_bet, moves)


class TablePolicy(Policy):
    """Where the table has no entry it stands, and notes the state."""

    is_pure = True

    def __init__(self, table: Mapping[Any, Any] | Array, game: Game, wrapper: Wrapper | None) -> None:
        super().__init__(game, wrapper)
        self._table = LookupTable(table)
        if game.actions > MOVES or self._table.width > len(game.fields):
            raise ValueError(
                f"keys of {self._table.width} whole numbers are not observations of {game.id}: give a function"
            )
        if self._table.makes_playbook and self.sees_first_fields and not game.strict:
            chosen, self.playbook, self._lacking = self._table.playbooks(game.actions)
            self.compiled = by_playbooks(chosen, STAND)

    def act(self, observations: Any, masks: Array, starts: Array) -> Array:
        hands, width, is_move = np.asarray(observations), self._table.width, masks[:, 1:].any(axis=1)
        if hands.ndim != 2 or not width <= hands.shape[1] <= FIELDS:
            raise PolicyError(f"the table's keys are {width} fields, and the wrapper gives the shape {hands.shape[1:]}")
        keys = list(map(tuple, hands[is_move, :width].tolist()))
        legal = (masks[is_move] @ (1 << np.arange(masks.shape[1]))).tolist()
        moves = list(map(self._table.action, keys, legal, strict=True))
        self.missing |= {key for key, move in zip(keys, moves, strict=True) if move == LACKING}
        actions = np.full(len(hands), STAND)
        actions[is_move] = np.maximum(moves, STAND)
        return actions

    def missing_in(self, votes: Array) -> tuple[tuple[int, ...], ...]:
        return tuple(
            sorted({key for place, key in self._lacking.items() if votes[place]} if self.compiled else self.missing)
        )


class FunctionPolicy(Policy):
    """It is given an observation and, if it has arguments of those names, ``action_mask`` and ``env``."""

    plays_alone = True

    def __init__(self, function: Callable[..., Any], game: Game, wrapper: Wrapper | None) -> None:
        super().__init__(game, wrapper)
        self._function = function
        try:
            others = list(signature_of(function).parameters.values())[1:]
        except ValueError:  # some built-in functions do not say
            others = []
        self._mask_name = next((each.name for each in others if each.name in MASK_NAMES), None)
        self._takes_env = any(each.name == "env" and each.default in (each.empty, None) for each in others)
        for each in others:
            is_needed = each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            if is_needed and each.name not in (self._mask_name, "env"):
                raise ValueError(
                    f"a policy is given the observation, and may take action_mask and env, but not {each.name}"
                )

    def act_at(self, envs: Sequence[Env], observations: Sequence[Any], starts: Sequence[bool]) -> Any:
        extras: dict[str, Any] = {"env": envs[0]} if self._takes_env else {}
        if self._mask_name:
            extras[self._mask_name] = mask_of(envs[0]).astype(np.int8)  # as in an info, for `action_space.sample`
        return (self._function(observations[0], **extras),)


class PredictPolicy(Policy):
    """Stable-Baselines3's ``predict``, given whichever of its arguments it takes."""

    def __init__(self, model: Any, game: Game, wrapper: Wrapper | None, *, deterministic: bool, is_pure: bool) -> None:
        super().__init__(game, wrapper)
        self._predict, self._deterministic = model.predict, deterministic
        parameters = signature_of(model.predict).parameters
        self._takes = set(parameters)
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            self._takes |= {"state", "episode_start", "deterministic", "action_masks"}
        self.is_pure = deterministic and is_pure
        self._state: Any = None

    def start(self) -> None:
        self._state = None

    def act(self, observations: Any, masks: Array, starts: Array) -> Array:
        offered = {
            "state": self._state,
            "episode_start": starts,
            "deterministic": self._deterministic,
            **dict.fromkeys(MASK_NAMES[:2], masks),
        }
        try:
            answer = self._predict(observations, **{name: offered[name] for name in offered if name in self._takes})
        except TypeError as error:  # it takes any keyword, and passes them to a model that takes no masks
            if "action_masks" not in self._takes or "unexpected keyword argument 'action_masks'" not in str(error):
                raise
            self._takes.remove("action_masks")
            return self.act(observations, masks, starts)
        if not isinstance(answer, tuple) or len(answer) != 2 or np.size(answer[0]) != len(masks):
            raise PolicyError(
                "predict() is given a batch of observations, and must return (an action for each, state); "
                "pass a policy that takes one observation at a time as a function"
            )
        actions, self._state = answer
        self.is_pure = self.is_pure and self._state is None
        return np.reshape(actions, -1)


def require_spaces(trained: Any, env: Env) -> None:
    """Refuse a model that says that it was trained on other spaces than those of ``env``."""
    for name in ("observation_space", "action_space"):
        ours, theirs = getattr(env, name), getattr(trained, name, None)
        if not isinstance(theirs, gymnasium.Space):
            continue
        if (
            isinstance(ours, spaces.Tuple)
            and spaces.flatdim(ours) == spaces.flatdim(theirs)
            and not isinstance(theirs, spaces.Box)
        ):
            continue  # a batch of tuples is the same array
        if ours.shape != theirs.shape:
            difference = f"has the shape {theirs.shape}, and this game's has {ours.shape}"
        elif type(ours) is type(theirs) and isinstance(ours, spaces.Box | spaces.Discrete) and ours != theirs:
            other = "other bounds than this game's, as for another observation="
            difference = f"has {other}" if isinstance(ours, spaces.Box) else f"is {theirs}, and this game's is {ours}"
        else:
            continue
        raise ValueError(
            f"the policy's {name} {difference}: give the environment, the settings and the wrapper= that it was "
            "trained with"
        )
