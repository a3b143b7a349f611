"""Converts one file: reads it, hands the result to a `Destination`, and notes it in the ledger."""

import errno
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from scanfold.config import Config
from scanfold.disk import durable
from scanfold.errors import DamageError
from scanfold.report import Report
from scanfold.steps.work import PAGES, Progress, Work, WorkFiles
from scanfold.threads import in_thread
from scanfold.tools.convert.ledger import Ledger, stamp_of
from scanfold.tools.convert.reading import ReadDocument, as_failed, read_document, with_output_name
from scanfold.tools.convert.tree import ArchiveEntry, FileRefusedError, Location
from scanfold.troubles import Troubles
from scanfold.workers.executor import Executor

WORK = "work"  # in the ledger's folder; it has a folder for each document in work
SNAPSHOT = "source"
FAULTS_OF_ONE_FILE = (FileRefusedError, DamageError, OSError)  # a TroubleError ends the run


class Destination(Protocol):
    """Where the results go: `InPlace` or `Out`. Its methods block, and may raise RefusedError."""

    def prepare_folder(self, folder: ArchiveEntry) -> None:
        """Get ready to take the files of one folder of the source."""

    def pdf_location(self, entry: ArchiveEntry) -> Location:
        """Return where the searchable PDF of a document belongs."""

    def is_done(self, entry: ArchiveEntry) -> bool:
        """Whether an earlier run has dealt with this version of a file."""

    def skip_if_pdf_exists(self, entry: ArchiveEntry) -> str | None:
        """Return None if a document has no PDF yet, and so has to be read.

        Otherwise return a remark for the list of files to check, or "" if none is needed.
        """

    def check_writable(self, entry: ArchiveEntry) -> None:
        """Refuse a document whose PDF could not be written, before time is spent on OCR."""

    def put_unchanged(self, entry: ArchiveEntry) -> None:
        """Make sure that the destination has a file that gets no PDF."""

    def put_searchable(self, entry: ArchiveEntry, pdf_file: Path, report: Report) -> None:
        """Publish a document's verified PDF, and note the document as done."""

    def finish(self) -> None:
        """Do what has to wait until every file has been written."""


@dataclass(frozen=True)
class FileResult:
    """What became of one file."""

    kind: Literal["converted", "unchanged", "done before", "failed"]
    why: str = ""  # why somebody should look at the file; empty if there is no need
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
        self._folders_to_resume: set[str] = set()  # of failed documents, with their read pages

    async def convert(self, entry: ArchiveEntry, progress: Progress) -> FileResult:
        """Convert or copy one file.

        An error that concerns only this file is returned as a failed result. One that would also
        hit the next file, such as a full disk, is raised.
        """
        try:
            result = await self._convert(entry, progress)
        except FAULTS_OF_ONE_FILE as error:
            result = FileResult("failed", why_failed(error))
        if result.kind == "failed":
            self._ledger.note_failure(entry.name, result.why)
        elif result.kind == "unchanged":
            self._ledger.note_done(entry.name, entry.info, result.why)
        return result

    def remove_old_work(self) -> None:
        """After a whole run, remove the work files of documents that have changed or gone."""
        for folder in self._work.iterdir():
            if folder.name not in self._folders_to_resume:
                durable.remove_tree(folder)

    async def _convert(self, entry: ArchiveEntry, progress: Progress) -> FileResult:
        if not entry.is_document:
            await in_thread(self._destination.put_unchanged, entry)
            return FileResult("unchanged")
        why = await in_thread(self._destination.skip_if_pdf_exists, entry)
        if why is not None:
            return FileResult("unchanged", why)

        work = self._work_on(entry, progress)

        async def before_ocr() -> None:
            await in_thread(self._destination.check_writable, entry)

        try:
            result = await self._put(entry, await read_document(work, entry, before_ocr))
        except FAULTS_OF_ONE_FILE:
            self._keep_only_pages(work.files)
            raise
        finally:
            durable.remove_tree(work.files.scratch)
        if result.kind == "failed":
            self._keep_only_pages(work.files)
        else:
            durable.remove_tree(work.files.folder)
        return result

    async def _put(self, entry: ArchiveEntry, document: ReadDocument) -> FileResult:
        """Hand a document to the destination: its searchable PDF if it has one, or else itself."""
        report, pages_read = document.report, document.pages_read
        try:
            if document.pdf:
                report = with_output_name(report, self._destination.pdf_location(entry).name)
                await in_thread(self._destination.put_searchable, entry, document.pdf, report)
                return FileResult("converted", report.why, report, pages_read)
            await in_thread(self._destination.put_unchanged, entry)
        except FAULTS_OF_ONE_FILE as error:
            report = as_failed(report, why_failed(error))
        if report.error:
            return FileResult("failed", report.why, report, pages_read)
        return FileResult("unchanged", report.why, report, pages_read)

    def _work_on(self, entry: ArchiveEntry, progress: Progress) -> Work:
        """Set up the work on a document.

        The same version of a file always gets the same work folder, so a run that was stopped does
        not read its pages again.
        """
        version = os.fsencode(f"{entry.name} {stamp_of(entry.info)}")
        key = hashlib.sha256(version).hexdigest()[:24]
        folder = self._work / key
        folder.mkdir(0o700, exist_ok=True)
        files = WorkFiles(folder / SNAPSHOT, folder, self._scratch / key)
        return Work(entry.name, self._config, files, self._executor, self._troubles, progress)

    def _keep_only_pages(self, files: WorkFiles) -> None:
        """Remove a failed document's work files, but keep its read pages for the next run."""
        if not (files.folder / PAGES).exists():
            durable.remove_tree(files.folder)
            return
        self._folders_to_resume.add(files.folder.name)
        for path in files.folder.iterdir():
            if path.is_file():
                path.unlink()


def why_failed(error: Exception) -> str:
    """Return the message for an error of one file or folder. A full disk is raised again."""
    if not isinstance(error, OSError):
        return str(error)
    if error.errno == errno.ENOSPC:
        raise error
    return f"{error.strerror}."
