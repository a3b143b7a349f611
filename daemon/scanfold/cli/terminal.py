"""Progress bars, counts and durations, as all commands show them."""

import sys

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)

UNITS = {"days": 86400, "hours": 3600, "minutes": 60}  # in seconds


def console() -> Console:
    """Return a console for stdout. Piped output is not wrapped, so that grep can search it."""
    width = None if sys.stdout.isatty() else 1000
    return Console(markup=False, highlight=False, emoji=False, width=width)


def progress_bar(*more: ProgressColumn) -> Progress:
    """Return a bar on stderr that shows only on a terminal, and goes when the work is done."""
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        *more,
        TextColumn("{task.description}", markup=False),
    )
    return Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),
    )


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 file" and "1,200 files"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def duration(seconds: float) -> str:
    """Write a time roughly, in the largest unit of which it has two."""
    for unit, length in UNITS.items():
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"
