"""What `scanfold convert` prints: its progress, its summary, and the estimate of a dry run."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from rich.progress import TextColumn

from scanfold.cli.terminal import counted, duration, progress_bar
from scanfold.config import Config
from scanfold.disk.names import printable
from scanfold.report import Report
from scanfold.steps.work import Progress
from scanfold.tools.convert import run
from scanfold.tools.convert.tree import ArchiveEntry

LINE_SECONDS = 60  # between lines of progress, where there is no terminal for a bar
SHOWN = 20  # the summary names at most so many of the files to check


def convert(config: Config, source: Path, out: Path | None, as_json: bool) -> int:
    """Convert a file or a tree, print a summary, and return the exit code.

    Without `out`, the files are converted in place.
    """

    def on_report(report: Report) -> None:
        if as_json:
            print(report.model_dump_json(), flush=True)

    began = time.monotonic()
    try:
        summary = run.convert(config, source, out, ConvertProgress(), on_report)
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        return 1
    for line in summary_lines(summary, time.monotonic() - began):
        print(printable(line), file=sys.stderr if as_json else sys.stdout)
    return int(summary.counts["failed"] > 0)


def summary_lines(summary: run.ConversionSummary, seconds: float) -> list[str]:
    """Return the lines that tell the user what a conversion has done."""
    counts = summary.counts
    lines = [
        f"{counted(counts.total(), 'file')} in {duration(seconds)}: "
        f"{counts['converted']:,} made searchable "
        f"({counted(summary.pages_read, 'page')} read), {counts['unchanged']:,} unchanged, "
        f"{counts['done before']:,} done before, {counts['failed']:,} failed."
    ]
    if summary.old_bytes:
        lines.append(f"Files that had to be rewritten have their old bytes in {summary.old_bytes}.")
    if summary.to_check:
        lines.append(f"To check: {len(summary.to_check):,}, all listed in {summary.list_file}")
    return lines + [f"  {line}" for line in summary.to_check[:SHOWN]]


def print_estimate(config: Config, source: Path, out: Path | None, as_json: bool) -> None:
    """Print how many files and pages need OCR, and how long that would take."""
    with progress_bar() as bar:
        task = bar.add_task("", total=None)

        def on_file(name: str) -> None:
            bar.update(task, advance=1, description=printable(name))

        estimate = run.estimate(config, source, out, on_file)
    if as_json:
        print(json.dumps(asdict(estimate)))
        return
    print(
        f"{estimate.files_to_read:,} of {counted(estimate.files, 'file')} need OCR, on "
        f"{counted(estimate.pages_to_read, 'page')}: about {duration(estimate.seconds)} with "
        f"{counted(estimate.workers, 'worker')}. {estimate.signed:,} signed would stay as they "
        f"are, and {estimate.unreadable:,} do not open."
    )


class ConvertProgress:
    """Shows how far a conversion has got, and how long the rest will take.

    The time is estimated from the documents' bytes and not from their number, because one file may
    be a thousand times larger than another.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._began = self._last_line = clock()
        self._files_due = self._files_done = 0
        self._bytes_due = self._bytes_done = 0.0
        self._bar = progress_bar(TextColumn("{task.fields[left]}"))
        self._task = self._bar.add_task("", total=None, left="")

    @property
    def time_left(self) -> str:
        """The estimated time left, in words. It is empty until some work is done."""
        if not self._bytes_done:
            return ""
        seconds_a_byte = (self._clock() - self._began) / self._bytes_done
        bytes_left = max(0, self._bytes_due - self._bytes_done)
        return f"about {duration(seconds_a_byte * bytes_left)} left"

    def expect(self, entry: ArchiveEntry) -> None:
        """Add a file to the work that is to be done."""
        self._files_due += 1
        self._bytes_due += _bytes_to_read(entry)

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Start the clock, and show the bar if there is a terminal."""
        self._began = self._clock()
        self._bar.update(self._task, total=self._files_due)
        with self._bar:
            yield

    @contextmanager
    def following(self, entry: ArchiveEntry) -> Iterator[Progress]:
        """Yield the `Progress` of one file, and move the bar with each page that is read.

        The file is marked as backlog, so on a shared cluster a daemon's new scans go first.
        """
        progress, share_counted = Progress(is_backlog=True), 0.0

        def advance_to(share: float) -> None:
            nonlocal share_counted
            self._bytes_done += (share - share_counted) * _bytes_to_read(entry)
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
        """Update the bar or, without a terminal, print a line now and then."""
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


def _bytes_to_read(entry: ArchiveEntry) -> int:
    """Return a document's size. Other files count as 0, since copying is far faster than OCR."""
    return entry.info.st_size if entry.is_document else 0
