"""Running kernels as plain Python, under ``NUMBA_DISABLE_JIT=1``, for a debugger or a measure of coverage."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np


class _Memory:
    """An array or a record that behaves as in compiled code: fields are attributes, and a store wraps around."""

    def __init__(self, data: Any) -> None:
        vars(self)["_data"] = data

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, key: Any) -> Any:
        return _as_compiled(self._data[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        self._data[key] = value._data if isinstance(value, _Memory) else np.array(value).astype(self._data[key].dtype)

    def __getattr__(self, name: str) -> Any:
        return self._data.shape if name == "shape" else self[name]

    __setattr__ = __setitem__


def _as_compiled(value: Any) -> Any:
    """Numba widens a small integer before arithmetic, and NumPy would let it overflow."""
    if isinstance(value, np.ndarray | np.void):
        return _Memory(value)
    return value.item() if isinstance(value, np.generic) and value.dtype != np.uint64 else value


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(over="ignore"):  # the generator relies on it
            return function(*map(_as_compiled, arguments))

    return run
