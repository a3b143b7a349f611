"""One run of `scanfold convert`: walks the source, converts each file, and counts the results."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, aclosing, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from scanfold.concurrency import results_in_order
from scanfold.config import Config
from scanfold.disk.names import printable
from scanfold.disk.walk import Unreadable
from scanfold.report import Report
from scanfold.service.checks import check_settings
from scanfold.steps.work import Progress
from scanfold.threads import in_thread
from scanfold.tools.convert import places, placing
from scanfold.tools.convert.converter import Converter, Destination, why_failed
from scanfold.tools.convert.dry_run import DryRun, Estimate
from scanfold.tools.convert.in_place import InPlace
from scanfold.tools.convert.ledger import Ledger, state_folder
from scanfold.tools.convert.out import Out
from scanfold.tools.convert.tree import ArchiveEntry, FileRefusedError, Tree
from scanfold.tools.local_runner import LocalRunner, run_locally

KEPT_BY_DAEMON = "These files belong to a scanfold daemon, so they were skipped."
LIST_FILE = "to-check.txt"  # in the ledger's folder
LOWEST_PRIORITY = 19  # as `nice` counts
ENTRIES_BETWEEN_PAUSES = 1000  # the walk lets the event loop run after so many entries


class ProgressDisplay(Protocol):
    """Shows a conversion's progress to the user."""

    def expect(self, entry: ArchiveEntry) -> None:
        """Add a file to the work that is to be done."""

    def shown(self) -> AbstractContextManager[None]:
        """Show the progress while the files are converted."""

    def following(self, entry: ArchiveEntry) -> AbstractContextManager[Progress]:
        """Yield the `Progress` of one file, for as long as that file is in work."""


@dataclass(frozen=True)
class ConversionSummary:
    """What a conversion has done."""

    counts: Counter[str]  # the number of files for each `FileResult.kind`
    pages_read: int
    to_check: list[str]  # a line for each file that somebody should look at
    list_file: Path  # holds those lines
    old_bytes: Path | None  # the folder with copies of replaced files, if there are any


def convert(
    config: Config,
    source: Path,
    out: Path | None,
    display: ProgressDisplay,
    on_report: Callable[[Report], None],
) -> ConversionSummary:
    """Make a file or a tree searchable. Without `out`, that is done in place."""
    source, out = _prepare(config, source, out)
    config = config.in_profile(None)
    with closing(Ledger(state_folder(source, out))) as ledger:
        conversion = Conversion(config, source, out, ledger, display, on_report)
        return run_locally(
            config, conversion.run, cluster=True, owner=ledger.folder, gives_way=True
        )


def estimate(
    config: Config, source: Path, out: Path | None, on_file: Callable[[str], None]
) -> Estimate:
    """Count what `convert` would have to do, and change nothing."""
    source, out = _prepare(config, source, out)
    config = config.in_profile(None)
    dry_run = DryRun(Tree(source, config, in_place=out is None), on_file)
    return run_locally(config, dry_run.estimate, cluster=True, gives_way=True)


def _prepare(config: Config, source: Path, out: Path | None) -> tuple[Path, Path | None]:
    """Check the paths and settings, lower our CPU priority, and return the resolved paths."""
    source = source.resolve()
    out = places.resolved_out(source, out) if out else None
    places.check_places(source, out, state_folder(source, out))
    check_settings(config)
    os.nice(LOWEST_PRIORITY)  # the workers inherit it
    return source, out


class Conversion:
    """Converts all the files of one source. Without `out`, it does so in place."""

    def __init__(
        self,
        config: Config,
        source: Path,
        out: Path | None,
        ledger: Ledger,
        display: ProgressDisplay,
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
        self._counts: Counter[str] = Counter()
        self._pages_read = 0

    async def run(self, runner: LocalRunner) -> ConversionSummary:
        """Walk the source twice: first to count the work, and then to convert the files."""
        self._ledger.forget_failures()
        for name in self._tree.left_out:
            self._ledger.note_failure(name, KEPT_BY_DAEMON)  # listed, but not counted as failed
        destination, executor = self._destination, runner.executor
        converter = Converter(runner.config, destination, self._ledger, executor, runner.scratch)
        await in_thread(self._count_files_to_convert)

        async def convert(entry: ArchiveEntry | None) -> None:
            if entry is None:
                return
            with self._display.following(entry) as progress:
                result = await converter.convert(entry, progress)
            self._counts[result.kind] += 1
            self._pages_read += result.pages_read
            if result.report:
                self._on_report(result.report)

        with self._display.shown():
            steps = results_in_order(self._files_to_convert(), convert, lambda: executor.size + 1)
            async with aclosing(steps):
                async for _ in steps:
                    pass
        destination.finish()
        converter.remove_old_work()
        return self._summarise()

    def _summarise(self) -> ConversionSummary:
        """Write the list of the files to check, and return the summary."""
        top = self._source if self._source.is_dir() else self._source.parent
        to_check = [
            f"{name or '.'}: {why}"
            for name, why, has_failed in self._ledger.to_check()
            if has_failed or os.path.lexists(top / name)
        ]
        list_file = self._ledger.folder / LIST_FILE
        list_file.write_text("".join(f"{printable(line)}\n" for line in to_check), "utf-8")
        old_bytes = self._ledger.folder / placing.OLD_BYTES
        return ConversionSummary(
            self._counts,
            self._pages_read,
            to_check,
            list_file,
            old_bytes if old_bytes.exists() else None,
        )

    def _count_files_to_convert(self) -> None:
        for entry in self._tree.walk():
            if isinstance(entry, ArchiveEntry) and not (
                entry.is_folder or self._destination.is_done(entry)
            ):
                self._display.expect(entry)

    def _files_to_convert(self) -> Iterator[ArchiveEntry | None]:
        """Yield the files that are not done yet, and prepare each folder on the way.

        Files that are done or unreadable are counted here. None is yielded now and then, so that
        Ctrl-C also gets through in a long stretch of files that are done.
        """
        refused_prefix = None  # the path of the last folder that could not be prepared
        for number, entry in enumerate(self._tree.walk(), 1):
            if number % ENTRIES_BETWEEN_PAUSES == 0:
                yield None
            name = entry.path if isinstance(entry, Unreadable) else entry.name
            if refused_prefix is not None and f"{name}/".startswith(refused_prefix):
                continue
            if isinstance(entry, Unreadable):
                self._fail(name, f"{entry.error.strerror}.")
            elif entry.is_folder:
                try:
                    self._destination.prepare_folder(entry)
                except (FileRefusedError, OSError) as error:
                    self._fail(name, why_failed(error))
                    refused_prefix = os.path.join(name, "")
            elif self._destination.is_done(entry):
                self._counts["done before"] += 1
            else:
                yield entry

    def _fail(self, name: str, why: str) -> None:
        self._ledger.note_failure(name, why)
        self._counts["failed"] += 1
