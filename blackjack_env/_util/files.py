"""Reading the files that users bring, and writing ours so that a failure leaves the old file or none."""

import os
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 1_000_000
PARTIAL = ".partial"


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path}: the file is larger than the limit of {MAX_BYTES:,} bytes")
    return data


def read_text(path: Path) -> str:
    """In one of the encodings that spreadsheets save."""
    import charset_normalizer

    text = charset_normalizer.from_bytes(
        read_bytes(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if text is None or "\0" in str(text):
        raise ValueError(f"{path}: this is not a text file; from a spreadsheet, save it as CSV")
    return str(text)


def write_atomically(path: Path, data: bytes) -> None:
    """A link is replaced and not followed, as the folder may have come from someone else."""
    partial = path.with_name(f".{path.name}{PARTIAL}")
    try:
        partial.unlink(missing_ok=True)
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise OSError(error.errno, f"cannot write: {error.strerror}", str(path)) from None


def write_file(path: Path, data: bytes) -> None:
    """To a path that the user chose, which may be a link, a pipe or a device."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)
    else:
        write_atomically(path.resolve() if path.is_symlink() else path, data)
