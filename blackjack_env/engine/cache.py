"""The disk cache of compiled kernels.

Numba notices edits only to a kernel's own file, and would go on running the old rules after an edit to a callee.
It names cache files after the function, so the name here carries a digest of all that is compiled into it.
"""

import hashlib
import inspect
import linecache
import pickle
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache

_LIBRARIES = ("llvmlite", "math", "numba", "numpy")


class _Files(FunctionCache):  # type: ignore[misc]
    def _index_key(self, signature: object, codegen: Any) -> object:
        """The name covers the closure, whose pickle would differ from process to process."""
        return signature, codegen.magic_tuple()


class SourceKeyedCache:
    """It opens on the first call, when the kernel's callees have all been defined."""

    def __init__(self, function: Any, options: object) -> None:
        self._function, self._options = function, options

    @cached_property
    def _files(self) -> Any:
        function = self._function
        # Numba's own key leaves out the options and bounds checking, which the tests turn on.
        digest = hashlib.sha256(repr((self._options, numba.config.BOUNDSCHECK)).encode())
        for part in ingredients(function, set()):
            digest.update(part)
        function.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:12]}"
        try:
            return _Files(function)
        except RuntimeError:  # no folder can be written to, so each process compiles for itself
            return NullCache()

    def load_overload(self, signature: object, context: object) -> object:
        try:
            found = self._files.load_overload(signature, context)
        except EOFError, pickle.UnpicklingError:  # a file was cut short, as by a full disk
            self._files.flush()
            found = None
        if found is None:
            _say_compiling()
        return found

    def __getattr__(self, name: str) -> Any:
        return getattr(self._files, name)


@cache
def _say_compiling() -> None:
    print("blackjack-env is compiling, which takes some seconds for each part's first use.", file=sys.stderr)


def ingredients(value: object, seen: set[object]) -> Iterator[bytes]:
    """The source files of a function and of those that it calls, and the constants that numba freezes into them."""
    if callable(value) and isinstance(function := inspect.unwrap(value), FunctionType):
        if function in seen or str(function.__module__).startswith(_LIBRARIES):
            return
        code, space = function.__code__, function.__globals__
        if code.co_filename not in seen:
            yield "".join(linecache.getlines(code.co_filename)).encode()
        seen |= {function, code.co_filename}
        named = [space[name] for name in code.co_names if name in space]
        for module in [each for each in named if isinstance(each, ModuleType)]:
            if not module.__name__.startswith(_LIBRARIES):
                named += [vars(module)[name] for name in code.co_names if name in vars(module)]
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        yield from ingredients((code, function.__defaults__, *named, *enclosed), seen)
    elif isinstance(value, CodeType):  # what is typed at a prompt has no file
        yield from ingredients((value.co_code, value.co_names, value.co_consts), seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from ingredients(item, seen)
    elif isinstance(value, frozenset):  # its order may differ from process to process
        yield repr(sorted(map(repr, value))).encode()
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, int | float | complex | str | bytes | slice | np.generic):
        yield repr(value).encode()
