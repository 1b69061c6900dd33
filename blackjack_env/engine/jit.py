"""The ways in which a function is compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from blackjack_env._util.types import Record
from blackjack_env.engine.cache import SourceKeyedCache
from blackjack_env.engine.interpreted import interpreted
from blackjack_env.engine.steps import register_step

signed = cast(Callable[[Any], int], np.int64)  # widens a field: numba turns a mix of signed and unsigned into a float

# Compiled code never allocates: its caller hands it the arrays. That spares it all reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _hint(definition: Callable[..., object]) -> Any:
    """An instruction to the compiler, which plain Python skips."""
    return (lambda *_: None) if numba.config.DISABLE_JIT else intrinsic(definition)


def inline[F: Callable[..., Any]](function: F) -> F:
    """A step of a kernel, merged into its callers. From Python it stays a plain function."""
    register_step(function, _OPTIONS | {"forceinline": True})
    return function


def routine[F: Callable[..., Any]](function: F) -> F:
    """As ``inline``, for a step too long or too rare to repeat in every caller."""
    register_step(function, _OPTIONS | {"forceinline": False})
    return function


def _keep_apart(_context: object) -> tuple[object, Callable[..., object]]:
    def mark(context: Any, builder: Any, _signature: object, _arguments: object) -> object:
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return numba.void(), mark


# Called in a routine, this forbids LLVM to merge it into its callers, whose hot loops it would crowd.
keep_apart: Callable[[], None] = _hint(_keep_apart)


def _prefetch(_context: object, record: object, offset: object) -> tuple[object, Callable[..., object]]:
    def hint(context: Any, builder: Any, _signature: object, arguments: Any) -> object:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        address = builder.gep(builder.bitcast(arguments[0], byte), [arguments[1]])
        to_write, into_every_cache, data = word(1), word(3), word(1)
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [byte], kind), [address, to_write, into_every_cache, data]
        )
        return context.get_dummy_value()

    return numba.void(record, numba.int64), hint


# Starts loading the memory at some bytes into a record. It is only a hint, and never faults.
prefetch: Callable[[Record, int], None] = _hint(_prefetch)


def kernel[F: Callable[..., Any]](function: F, *, nogil: bool = False) -> F:
    """A function that Python calls, compiled on first use and cached on disk."""
    if numba.config.DISABLE_JIT:
        return cast(F, interpreted(function))
    compiled = numba.njit(nogil=nogil, **_OPTIONS)(function)
    compiled._cache = SourceKeyedCache(function, (nogil, _OPTIONS))
    return cast(F, compiled)


def threaded_kernel[F: Callable[..., Any]](function: F) -> F:
    """A long-running kernel, which lets other threads run beside it."""
    return kernel(function, nogil=True)


def direct(owner: object, name: str, compiled: Any) -> None:
    """Give ``owner`` a kernel whose arguments' types never change. After one call, numba's look at them is skipped."""

    def first_call(*arguments: Any) -> Any:
        if not numba.config.DISABLE_JIT:
            setattr(owner, name, compiled.compile(tuple(map(numba.typeof, arguments))))
        return compiled(*arguments)

    setattr(owner, name, staticmethod(first_call))
