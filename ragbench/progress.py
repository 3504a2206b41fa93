"""Progress bars on a terminal's standard error, for work that takes more than a moment."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


_QUIET_SECONDS = 0.5


@cache
def _display() -> Progress:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the number of items just finished."""
    if not sys.stderr.isatty():
        yield lambda count: None
        return
    display, began = _display(), time.monotonic()
    task = display.add_task(description, total=total)

    def advance(count: int) -> None:
        display.advance(task, count)
        if time.monotonic() - began > _QUIET_SECONDS:
            display.start()

    try:
        yield advance
    finally:
        display.remove_task(task)
        if not display.tasks and display.live.is_started:
            display.stop()


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    with progress(description, total) as advance:
        for item in items:
            yield item
            advance(1)
