"""What a user's function takes."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Its annotations may name what only a type checker imports, on which a plain ``inspect.signature`` fails."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)
