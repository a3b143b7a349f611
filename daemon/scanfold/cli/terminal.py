"""Showing names and progress on a terminal."""

import re
import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from scanfold.storage.names import spelt

CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Keep a name as text: no character in it may start a line, steer the terminal or reverse what follows."""
    return CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), spelt(text))


def console() -> Console:
    """Piped output gets no wrapping, so that it can be searched."""
    return Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 1000
    )


def progress_bar() -> Progress:
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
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
    return f"{count:,} {noun}{'s' * (count != 1)}"
