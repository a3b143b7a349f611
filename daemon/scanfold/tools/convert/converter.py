"""One file's way through a conversion: is it due, what is made of it, and where does that go?"""

import errno
import hashlib
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from scanfold.config import Config
from scanfold.disk import durable
from scanfold.errors import DamageError
from scanfold.report import Report
from scanfold.steps.work import PAGES, Progress, Work, WorkFiles
from scanfold.threads import in_thread
from scanfold.tools.convert.destination import Destination, Searchable
from scanfold.tools.convert.ledger import Ledger, stamp_of
from scanfold.tools.convert.reading import Reading, as_failed, read_document, with_output_name
from scanfold.tools.convert.tree import Entry, RefusedError
from scanfold.troubles import Troubles
from scanfold.workers.executor import Executor

WORK = "work"  # in the ledger's folder; it has a folder for each document in work
SNAPSHOT = "source"
FAULTS_OF_ONE_FILE = (RefusedError, DamageError, OSError)  # a TroubleError ends the run


@dataclass(frozen=True)
class Outcome:
    """What became of one file."""

    kind: Literal["converted", "unchanged", "done before", "failed"]
    why: str = ""  # somebody should look at it
    report: Report | None = None
    pages_read: int = 0


class Converter:
    """Converts files, several at a time, and notes each in the ledger."""

    def __init__(
        self,
        config: Config,
        destination: Destination,
        ledger: Ledger,
        executor: Executor,
        scratch: Path,
    ) -> None:
        self._config = config
        self._destination = destination
        self._ledger = ledger
        self._executor = executor
        self._scratch = scratch
        self._troubles = Troubles(patient=False, quiet=True)
        self._work = ledger.folder / WORK
        self._work.mkdir(0o700, exist_ok=True)
        self._to_go_on: set[str] = set()  # the work folders of failed documents with pages read

    async def convert(self, entry: Entry, progress: Progress) -> Outcome:
        """Convert or copy one file. Raises only if the next file would fail in the same way."""
        try:
            outcome = await self._convert(entry, progress)
        except FAULTS_OF_ONE_FILE as error:
            outcome = Outcome("failed", why_failed(error))
        if outcome.kind == "failed":
            self._ledger.note_failure(entry.name, outcome.why)
        elif outcome.kind == "unchanged":
            self._ledger.note_done(entry.name, entry.info, outcome.why)
        return outcome

    def sweep(self) -> None:
        """After a whole run, remove the work files of documents that have changed or gone."""
        for folder in self._work.iterdir():
            if folder.name not in self._to_go_on:
                durable.remove_tree(folder)

    async def _convert(self, entry: Entry, progress: Progress) -> Outcome:
        if not entry.is_document:
            await in_thread(self._destination.put_as_it_is, entry)
            return Outcome("unchanged")
        why = await in_thread(self._destination.settle_unread, entry)
        if why is not None:
            return Outcome("unchanged", why)

        work = self._work_on(entry, progress)
        before_ocr = partial(in_thread, self._destination.check_writable, entry)
        try:
            outcome = await self._put(entry, await read_document(work, entry, before_ocr))
        except FAULTS_OF_ONE_FILE:
            self._keep_only_pages(work.files)
            raise
        finally:
            durable.remove_tree(work.files.scratch)
        if outcome.kind == "failed":
            self._keep_only_pages(work.files)
        else:
            durable.remove_tree(work.files.folder)
        return outcome

    async def _put(self, entry: Entry, reading: Reading) -> Outcome:
        report, pages_read = reading.report, reading.pages_read
        try:
            if reading.pdf:
                report = with_output_name(report, self._destination.pdf_location(entry).name)
                searchable = Searchable(reading.pdf, report)
                await in_thread(self._destination.put_searchable, entry, searchable)
                return Outcome("converted", report.why, report, pages_read)
            await in_thread(self._destination.put_as_it_is, entry)
        except FAULTS_OF_ONE_FILE as error:
            report = as_failed(report, why_failed(error))
        if report.error:
            return Outcome("failed", report.why, report, pages_read)
        return Outcome("unchanged", report.why, report, pages_read)

    def _work_on(self, entry: Entry, progress: Progress) -> Work:
        """The same version of a file gets the same folder, so that a run goes on from its pages."""
        version = os.fsencode(f"{entry.name} {stamp_of(entry.info)}")
        key = hashlib.sha256(version).hexdigest()[:24]
        folder = self._work / key
        folder.mkdir(0o700, exist_ok=True)
        files = WorkFiles(folder / SNAPSHOT, folder, self._scratch / key)
        return Work(entry.name, self._config, files, self._executor, self._troubles, progress)

    def _keep_only_pages(self, files: WorkFiles) -> None:
        if not (files.folder / PAGES).exists():
            durable.remove_tree(files.folder)
            return
        self._to_go_on.add(files.folder.name)
        for path in files.folder.iterdir():
            if path.is_file():
                path.unlink()


def why_failed(error: Exception) -> str:
    """Word the fault of one file or folder. A full disk is raised again, and ends the run."""
    if not isinstance(error, OSError):
        return str(error)
    if error.errno == errno.ENOSPC:
        raise error
    return f"{error.strerror}."
