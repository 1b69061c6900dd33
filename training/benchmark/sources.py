"""The code that made a result: ours, and the user's."""

import hashlib
import importlib
import site
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

_OURS = ("blackjack_env", "blackjack_env.agents", "blackjack_env.training")  # in a clone, each has its own folder


def digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str | None:
    try:
        return digest(path.read_bytes().replace(b"\r\n", b"\n"))
    except OSError:
        return None


@cache
def our_source() -> str:
    """As it was when this process first asked."""
    files = {
        (*package.split("."), *path.relative_to(folder).parts): file_digest(path)
        for package in _OURS
        for folder in importlib.import_module(package).__path__
        for path in Path(folder).rglob("*.py")
    }
    return digest(sorted(files.items()))


@contextmanager
def users_imports(folder: Path, package: str) -> Iterator[dict[str, str | None]]:
    """Let code import from ``folder``. Afterwards, the dict has a digest for each file of the user's that it imported.

    Those are the files that are not installed, and those of ``package``. They are then forgotten, so that the next
    trial in this process sees any edit, and nothing that this one left behind.
    """
    files: dict[str, str | None] = {}
    before, search, started = set(sys.modules), sys.path[:], time.time()
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield files
    finally:
        libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
        for name in sorted(set(sys.modules) - before, reverse=True):  # a package's folders are found by its parent's
            top, places = name.partition(".")[0], _places(sys.modules[name])
            is_installed = any(place.is_relative_to(library) for place in places for library in libraries)
            if places and top != _OURS[0] and (top == package or not is_installed):
                del sys.modules[name]
                for path in filter(Path.is_file, places):
                    # A file that was edited meanwhile is no longer what ran, and so must match nothing.
                    files[str(path)] = "edited" if started < path.stat().st_mtime <= time.time() else file_digest(path)
        sys.path[:] = search


def _places(module: object) -> list[Path]:
    """Its file, or the folders of a package that has none. Libraries also make up modules that have neither."""
    spec = getattr(module, "__dict__", {}).get("__spec__")
    if spec is None:
        return []
    return [*map(Path, [spec.origin] if spec.has_location else spec.submodule_search_locations or ())]
