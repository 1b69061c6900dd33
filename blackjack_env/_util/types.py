"""Type aliases."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Record: TypeAlias = Any  # one element of a structured array; compiled code passes it by pointer
Array: TypeAlias = NDArray[Any]
