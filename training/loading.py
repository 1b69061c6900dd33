"""Users' own Python, named as ``path.py:name`` or ``module:name``."""

import hashlib
import inspect
import linecache
import operator
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import decode_source
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from blackjack_env.kit.basics import read_bytes, signature_of


def is_reference(text: str) -> bool:
    home, _, name = text.rpartition(":")
    return bool(home) and all(map(str.isidentifier, name.split("."))) and not Path(text).exists()


def file_of(reference: str) -> Path | None:
    """The user's own file that it names, as against an installed module."""
    home = reference.rpartition(":")[0]
    path = Path(home if home.endswith(".py") else home.replace(".", "/") + ".py")
    return path.resolve() if path.is_file() or home.endswith(".py") else None


def source_of(path: Path | None) -> str | None:
    return decode_source(read_bytes(path)) if path else None


def run_and_find(reference: str, path: Path | None, source: str | None) -> Any:
    """Run a file's ``source`` afresh, or import the module. Either finds its neighbours, as a script would."""
    folders = [Path.cwd(), *([path.parent] if path else [])]
    sys.path[:0] = [str(folder) for folder in folders if str(folder) not in sys.path]
    if path is None or source is None:
        return resolve_name(reference)
    home, _, name = reference.rpartition(":")
    module = ModuleType(f"users_{hashlib.sha256((home + source).encode()).hexdigest()[:16]}")
    sys.modules[module.__name__] = module
    module.__file__, module.__package__ = str(path), "" if home.endswith(".py") else home.rpartition(".")[0]
    linecache.cache[str(path)] = len(source), None, source.splitlines(keepends=True), str(path)
    exec(compile(source, path, "exec"), vars(module))
    return operator.attrgetter(name)(module)


@contextmanager
def loading(reference: str) -> Iterator[None]:
    """What the user's code prints stays out of our JSON, and what it raises becomes a message."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot load {reference}: {type(error).__name__}: {error}") from None


def load(reference: str) -> Any:
    """A function that takes no arguments is called for what it makes."""
    with loading(reference):
        path = file_of(reference)
        found = run_and_find(reference, path, source_of(path))
        return found() if inspect.isfunction(found) and not signature_of(found).parameters else found
