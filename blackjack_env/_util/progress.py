"""A progress bar that shows only where someone is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str, total: int, *, show: bool = True) -> Iterator[Callable[..., None]]:
    """Gives a function that takes rich's ``advance``, ``completed``, ``total`` or ``description``."""
    if not show:
        yield lambda **_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4) as bar:
        task = bar.add_task(label, total=total)
        yield lambda **changes: bar.update(task, **changes)
