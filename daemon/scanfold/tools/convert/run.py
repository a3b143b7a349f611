"""One run of `scanfold convert`: walking the source, and counting what becomes of its files."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, aclosing
from pathlib import Path
from typing import Protocol

from scanfold.concurrency import results_in_order
from scanfold.config import Config
from scanfold.report import Report
from scanfold.steps.work import Progress
from scanfold.threads import in_thread
from scanfold.tools.convert.converter import Converter, why_failed
from scanfold.tools.convert.destination import Destination
from scanfold.tools.convert.in_place import InPlace
from scanfold.tools.convert.ledger import Ledger
from scanfold.tools.convert.out import Out
from scanfold.tools.convert.tree import Entry, RefusedError, Tree, Unreadable
from scanfold.tools.local_runner import LocalRunner

DAEMONS_OWN = "The daemon keeps these files byte for byte, so they were left out."


class Display(Protocol):
    """Whatever shows a run's progress."""

    def expect(self, entry: Entry) -> None:
        """Count a file that is due."""

    def shown(self) -> AbstractContextManager[None]:
        """Show the progress while the files are converted."""

    def following(self, entry: Entry) -> AbstractContextManager[Progress]:
        """Follow one file."""


class Run:
    """One conversion. With no `out` it is done in place."""

    def __init__(
        self,
        config: Config,
        source: Path,
        out: Path | None,
        ledger: Ledger,
        display: Display,
        on_report: Callable[[Report], None],
    ) -> None:
        self._source = source
        self._ledger = ledger
        self._display = display
        self._on_report = on_report
        self._tree = Tree(source, config, in_place=out is None)
        self._destination: Destination = (
            Out(source, out, ledger) if out else InPlace(source, ledger)
        )
        self.outcomes: Counter[str] = Counter()  # by their kind
        self.pages_read = 0

    async def convert_all(self, runner: LocalRunner) -> None:
        """Walk the source once to see what is due, and once more to convert that."""
        self._ledger.forget_failures()
        for name in self._tree.left_out:
            self._ledger.note_failure(name, DAEMONS_OWN)  # so that it is listed; it is no fault
        destination, executor = self._destination, runner.executor
        converter = Converter(runner.config, destination, self._ledger, executor, runner.scratch)
        await in_thread(self._count_files_due)

        async def convert(entry: Entry | None) -> None:
            if entry is None:
                return
            with self._display.following(entry) as progress:
                outcome = await converter.convert(entry, progress)
            self.outcomes[outcome.kind] += 1
            self.pages_read += outcome.pages_read
            if outcome.report:
                self._on_report(outcome.report)

        with self._display.shown():
            steps = results_in_order(self._files_due(), convert, lambda: executor.size + 1)
            async with aclosing(steps):
                async for _ in steps:
                    pass
        destination.finish()
        converter.sweep()

    def to_check(self) -> Iterator[str]:
        """Yield a line for each file that somebody should look at."""
        top = self._source if self._source.is_dir() else self._source.parent
        for name, why, has_failed in self._ledger.to_check():
            if has_failed or os.path.lexists(top / name):
                yield f"{name or '.'}: {why}"

    def _count_files_due(self) -> None:
        for entry in self._tree.walk():
            if isinstance(entry, Entry) and not (
                entry.is_folder or self._destination.is_done(entry)
            ):
                self._display.expect(entry)

    def _files_due(self) -> Iterator[Entry | None]:
        """Enter each folder on the way, and count all that is not yielded.

        It also yields None now and then, so that Ctrl-C gets through while nothing is due.
        """
        refused = None  # the start of every name in the last folder that was refused
        for number, entry in enumerate(self._tree.walk(), 1):
            if number % 1000 == 0:
                yield None
            if refused is not None and f"{entry.name}/".startswith(refused):
                continue
            if isinstance(entry, Unreadable):
                self._fail(entry.name, entry.why)
            elif entry.is_folder:
                try:
                    self._destination.enter(entry)
                except (RefusedError, OSError) as error:
                    self._fail(entry.name, why_failed(error))
                    refused = os.path.join(entry.name, "")
            elif self._destination.is_done(entry):
                self.outcomes["done before"] += 1
            else:
                yield entry

    def _fail(self, name: str, why: str) -> None:
        self._ledger.note_failure(name, why)
        self.outcomes["failed"] += 1
