"""A dict or an array of actions or of their values, keyed by the observation or by its first fields."""

import operator
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from blackjack_env._util.types import Array
from blackjack_env.engine.observation import FIELD_SIZES, FIELDS, Observation, every_situation
from blackjack_env.engine.playbook import PLAYBOOK_SHAPE, SITUATIONS
from blackjack_env.game.terms import MOVES, STAND, Action

LACKING = -1
_FIXED_BY_SITUATION = Observation._fields.index("insured")  # so many fields
_KEYS = "keyed by the observation or by its first fields, as (total, upcard, soft)"


class LookupTable:
    """``width`` is the length of its keys. Where it has no entry, it stands."""

    def __init__(self, table: Mapping[Any, Any] | Array) -> None:
        self._entry, self.width = _of_array(table) if isinstance(table, np.ndarray) else _of_dict(table)
        self.action = cache(self._action)

    @property
    def makes_playbook(self) -> bool:
        return self.width <= _FIXED_BY_SITUATION

    def _action(self, key: tuple[Any, ...], legal: int) -> int:
        return _chosen(self._entry(key), key, legal)

    def playbooks(self, actions: int = MOVES) -> tuple[Array, Array, dict[int, tuple[int, ...]]]:
        """What it chooses, flattened; what is then played, as an illegal action stands; and its gaps, by situation."""
        chosen, played, lacking = np.zeros(SITUATIONS, np.uint8), np.zeros(PLAYBOOK_SHAPE, np.uint8), {}
        for place, seen, legal in (each for each in every_situation() if each[2] < 1 << actions):
            action = self.action(key := tuple(seen[: self.width]), legal)
            if action == LACKING:
                lacking[place] = key
            elif action >= actions:
                raise ValueError(f"the table holds {action} for {key}, which is not an action")
            else:
                chosen[place], played.flat[place] = action, action if legal >> action & 1 else STAND
        return chosen, played, lacking


def best_legal(values: Array, masks: Array) -> Array:
    """For each row, the legal action of highest value. Values may be for the first actions only, or NaN."""
    legal = masks[:, : values.shape[1]] & ~np.isnan(values)
    best: Array = np.where(legal, np.maximum(values, np.finfo(np.float32).min), -np.inf).argmax(axis=1)
    return best


def _chosen(entry: Any, key: object, legal: int) -> int:
    if isinstance(entry, Mapping) and set(entry) <= set(Action):
        entry = [entry.get(action, np.nan) for action in Action]
    if entry is None:
        return LACKING
    values = np.asarray(entry)
    if values.dtype.kind in "iubf" and values.shape == () and values in range(MOVES):
        return int(values)
    if values.dtype.kind not in "iuf" or values.ndim != 1 or not 2 <= len(values) <= MOVES:
        raise ValueError(
            f"the table holds {entry!r} for {key}: an entry is an action from 0 to 5, or the actions' values"
        )
    usable = (legal >> np.arange(len(values)) & 1 == 1) & ~np.isnan(values)
    return int(best_legal(values[None].astype(float), usable[None])[0]) if usable.any() else LACKING


def _of_dict(table: Mapping[Any, Any]) -> tuple[Callable[[Any], Any], int]:
    """A way to look an entry up, and the keys' length. A ``defaultdict`` is left as it is."""
    entries: dict[Any, Any] = {}
    for key, entry in table.items():
        if isinstance(key, tuple) and len(key) == 2 and isinstance(key[0], tuple):  # Q[state, action]
            entries.setdefault(key[0], {})[key[1]] = entry
        else:
            entries[key] = entry
    if not entries:
        raise ValueError("the table is empty")
    width = len(first) if isinstance(first := next(iter(entries)), tuple) else 0
    for key, entry in entries.items():
        if not (isinstance(key, tuple) and 2 <= len(key) == width <= FIELDS):
            raise ValueError(f"a dict is {_KEYS}, all of one length, and not by {key!r}")
        for name, value, size in zip(Observation._fields, key, FIELD_SIZES, strict=False):
            if value not in range(size):
                raise ValueError(f"a dict is {_KEYS}, and in {key!r}, {name} is not from 0 to {size - 1}; the ace is 1")
        if isinstance(entry, float | np.floating):
            raise ValueError(
                f"the table holds {entry} for {key}: actions are ints, and values are keyed (state, action)"
            )
    return entries.get, width


def _of_array(table: Array) -> tuple[Callable[[Any], Any], int]:
    """Floats are values, with the actions on the last axis."""
    has_values = table.dtype.kind == "f"
    shape = table.shape[: table.ndim - has_values]
    if (
        has_values
        and np.isin(table, range(MOVES)).all()
        and table.shape[-1:] == FIELD_SIZES[table.ndim - 1 : table.ndim]
    ):
        raise ValueError("an array of floats holds action values, and these look like actions: give table.astype(int)")
    if (
        not 2 <= len(shape) <= FIELDS
        or shape[0] < 22
        or shape[1] != 11
        or any(map(operator.gt, shape[2:], FIELD_SIZES[2:], strict=False))
    ):
        raise ValueError(
            f"an array is {_KEYS}: its shape starts (22 or 32, 11, 2), and ends with the actions if it holds floats. "
            f"This one's is {table.shape}"
        )
    return lambda key: table[key] if all(map(operator.lt, key, shape, strict=False)) else None, len(shape)
