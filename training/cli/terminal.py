"""Results for people at a terminal. Users' text is never read as markup."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table


def show(*things: Any) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, 160)
    for thing in things:
        console.print(wrapped(thing) if isinstance(thing, str) else thing, soft_wrap=isinstance(thing, str))


def wrapped(text: str) -> str:
    """A terminal would break a long line in the middle of a word."""
    if not sys.stdout.isatty():
        return text
    width = shutil.get_terminal_size().columns
    lines = (textwrap.fill(line, width, subsequent_indent="  ", break_on_hyphens=False) for line in text.split("\n"))
    return "\n".join(lines)


def table_of(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """Names on the left, figures on the right."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for place, name in enumerate(header):
        table.add_column(
            name,
            justify="right" if place else "left",
            overflow="fold",
            min_width=max(map(len, [*name.split(), *(row[place] for row in rows if place)])),
        )
    for row in rows:
        table.add_row(*row)
    return table
