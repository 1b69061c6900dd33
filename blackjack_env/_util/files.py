"""Reading the text files that users bring."""

from pathlib import Path

import charset_normalizer

MAX_BYTES = 1_000_000


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path}: the file is larger than the limit of {MAX_BYTES:,} bytes")
    return data


def read_text(path: Path) -> str:
    text = charset_normalizer.from_bytes(read_bytes(path)).best()
    if text is None:
        raise ValueError(f"{path}: this is not a text file; from a spreadsheet, save it as CSV")
    return str(text)
