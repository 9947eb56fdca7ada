"""Progress of long work: a bar on a terminal, occasional lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]
"""Told how many more units of work are done."""


def unwatched(_: int) -> None:
    """The `Advance` of work that nobody follows."""


@contextmanager
def progress(description: str, total: int, *, show: bool = True) -> Iterator[Advance]:
    if not show:
        yield unwatched
    elif sys.stderr.isatty() or "ipykernel" in sys.modules:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True)) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda amount: bar.advance(task, amount)
    else:
        yield _line_every_tenth(description, total)


def _line_every_tenth(description: str, total: int) -> Advance:
    done, started = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done
        before, done = done, done + amount
        if total and 10 * done // total > 10 * before // total:
            elapsed = time.monotonic() - started
            line = f"{description}: {done:,} of {total:,} ({elapsed:.0f} s)"
            print(line, file=sys.stderr, flush=True)

    return advance


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5 * round(seconds / 5), 5)} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:,.1f} hours"
