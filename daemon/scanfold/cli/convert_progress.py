"""How far a conversion has got, and how long the rest will take."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import TextColumn

from scanfold.cli.terminal import duration, progress_bar
from scanfold.disk.names import printable
from scanfold.steps.work import Progress
from scanfold.tools.convert.tree import Entry

LINE_SECONDS = 60  # between lines of progress, where there is no terminal for a bar


class ConvertProgress:
    """Goes by the bytes of the documents that are due, since files differ a thousandfold."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._began = self._last_line = clock()
        self._files_due = self._files_done = 0
        self._bytes_due = self._bytes_done = 0.0
        self._bar = progress_bar(TextColumn("{task.fields[left]}"))
        self._task = self._bar.add_task("", total=None, left="")

    @property
    def time_left(self) -> str:
        """An estimate from the pace so far, or nothing before there is one."""
        if not self._bytes_done:
            return ""
        seconds_a_byte = (self._clock() - self._began) / self._bytes_done
        bytes_left = max(0, self._bytes_due - self._bytes_done)
        return f"about {duration(seconds_a_byte * bytes_left)} left"

    def expect(self, entry: Entry) -> None:
        """Count a file that is due."""
        self._files_due += 1
        self._bytes_due += _weight(entry)

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Start the clock, and on a terminal the bar."""
        self._began = self._clock()
        self._bar.update(self._task, total=self._files_due)
        with self._bar:
            yield

    @contextmanager
    def following(self, entry: Entry) -> Iterator[Progress]:
        """Follow one file, page by page. As backlog, its tasks go after a daemon's live ones."""
        progress, share_counted = Progress(is_backlog=True), 0.0

        def advance_to(share: float) -> None:
            nonlocal share_counted
            self._bytes_done += (share - share_counted) * _weight(entry)
            share_counted = share

        def on_page() -> None:
            if progress.pages_read:
                advance_to(progress.pages_read / progress.pages_to_read)
                self._show(f"{entry.name}: page {progress.pages_read} of {progress.pages_to_read}")

        progress.on_page = on_page
        yield progress
        advance_to(1)
        self._files_done += 1
        self._show(entry.name)

    def _show(self, doing: str) -> None:
        if sys.stderr.isatty():
            self._bar.update(
                self._task,
                completed=self._files_done,
                description=printable(doing),
                left=self.time_left,
            )
        elif self._clock() - self._last_line >= LINE_SECONDS:
            self._last_line = self._clock()
            parts = f"{self._files_done:,} of {self._files_due:,} files", self.time_left
            print("; ".join(filter(None, parts)), file=sys.stderr)


def _weight(entry: Entry) -> int:
    """Copying any other file takes next to no time, beside OCR."""
    return entry.info.st_size if entry.is_document else 0
