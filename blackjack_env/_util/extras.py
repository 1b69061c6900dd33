"""Imports that wait for first use, or that only an optional extra provides."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pkgutil import resolve_name


class MissingExtra(ModuleNotFoundError):
    """A feature needs packages that were not installed. The message has the command that installs them."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs {error.name}, which comes with blackjack-env[{extra}]. "
            f'In the project\'s folder, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error


def lazily(package: str, homes: dict[str, str]) -> Callable[[str], object]:
    """A package's ``__getattr__``, which imports each name from its module on first use. "" is for a module itself."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        found = resolve_name(f"{package}.{homes[name]}:{name}" if homes[name] else f"{package}.{name}:")
        setattr(sys.modules[package], name, found)
        return found

    return find
