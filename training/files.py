"""Reading settings, and writing results so that a crash leaves the old file or the new one."""

import csv
import io
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
from pydantic import ValidationError
from pydantic_core import to_json

from blackjack_env.kit.basics import read_bytes, write_atomically

LOCK = ".lock"


def read_toml(path: Path) -> dict[str, Any]:
    """The file's tables, with keys in lower case and ``_`` between words."""
    try:
        return _tidy_keys(tomllib.loads(read_bytes(path).decode("utf-8-sig")), path)
    except UnicodeDecodeError:
        raise ValueError(f"{path}: a TOML file is UTF-8, and this is not: save it so") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f'{path}: not TOML: {error}. Write lines such as dealer = "H17" or peek = false.') from None


def _tidy_keys(table: dict[str, Any], path: Path) -> dict[str, Any]:
    tidy: dict[str, Any] = {}
    for key, value in table.items():
        name = key if key.lstrip("-").isdigit() else "_".join(key.lower().replace("-", " ").split())
        if name in tidy:
            raise ValueError(f"{path}: {name} is given twice")
        tidy[name] = _tidy_keys(value, path) if isinstance(value, dict) else value
    return tidy


def explain(error: ValidationError) -> str:
    problems = [(_place(problem["loc"]), problem["msg"].removeprefix("Value error, ")) for problem in error.errors()]
    return "; ".join(f"{where}: {message}" if where else message for where, message in problems[:5])


def _place(parts: Sequence[int | str]) -> str:
    """Without pydantic's names for the members of a union."""
    return ".".join(part for part in map(str, parts) if not part.startswith(("constrained-", "literal[")))


def as_json(value: Any) -> bytes:
    return to_json(value, indent=2, inf_nan_mode="null") + b"\n"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder, and keep other processes from working in it. The lock goes with its process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"{folder} is in use by another process") from None
    with lock:
        yield


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _as_text(value) for name, value in row.items()} for row in rows)
    write_atomically(path, text.getvalue().encode())


def _as_text(value: Any) -> Any:
    """A spreadsheet would run a cell that starts as a formula does."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
