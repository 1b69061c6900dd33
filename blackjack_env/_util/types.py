"""Type aliases."""

from typing import Any

from numpy.typing import NDArray

type Record = Any  # one element of a structured array; compiled code passes it by pointer
type Array = NDArray[Any]
