"""Imports that only an optional extra provides."""

from collections.abc import Iterator
from contextlib import contextmanager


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
