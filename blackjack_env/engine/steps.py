"""Making a plain function callable from kernels, as numba's ``register_jitable`` does, in half the time.

That compiles a function again for each caller's options and each width of integer, and optimises it and makes
machine code for it alone before every caller does so again. Here only kernels are optimised.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core import codegen, compiler
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin


class _Unfinished(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def register_step(function: Callable[..., Any], options: dict[str, Any]) -> None:
    @cache
    def compiled(arguments: tuple[Any, ...]) -> Any:
        flags, target = cpu_target.options.parse_as_flags(compiler.Flags(), options), cpu_target.target_context
        flags.no_compile = flags.no_cpython_wrapper = True
        library = _Unfinished(target.codegen(), function.__name__)
        return compiler.compile_extra(cpu_target.typing_context, target, function, arguments, None, flags, {}, library)

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], _keywords: object) -> Any:
            return compiled(tuple(map(_widened, arguments))).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = compiled(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(call)


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind
