"""`--in-place`: a PDF is replaced, and an image gets a PDF beside it."""

import io
import os
from contextlib import suppress
from pathlib import Path

from scanfold.errors import DamageError
from scanfold.report import Report
from scanfold.tools.convert import placing
from scanfold.tools.convert.ledger import Ledger
from scanfold.tools.convert.tree import (
    CHANGED,
    PDF_IS_THERE,
    ArchiveEntry,
    FileRefusedError,
    Location,
)

ATTRIBUTES_NOT_KEPT = "Its owner, its date or its attributes cannot be kept. Convert it as root."


class InPlace:
    """The `Destination` that writes into the source itself."""

    def __init__(self, source: Path, ledger: Ledger) -> None:
        self._ledger = ledger
        if not source.is_dir():
            self.prepare_folder(ArchiveEntry(source.parent, "", source.parent.lstat()))

    def prepare_folder(self, folder: ArchiveEntry) -> None:
        """Remove the stages that a killed run left. Errors are left for the walk to report."""
        with suppress(OSError), folder.opened_folder() as descriptor:
            placing.remove_old_stages(descriptor)

    def pdf_location(self, entry: ArchiveEntry) -> Location:
        """Return the file's own location, or the one beside an image."""
        return entry.pdf_beside() if entry.is_image else entry

    def is_done(self, entry: ArchiveEntry) -> bool:
        """Whether the ledger has the file as it is now."""
        return self._ledger.is_done(entry.name, entry.info)

    def skip_if_pdf_exists(self, entry: ArchiveEntry) -> str | None:
        """Skip an image that has a PDF beside it, since that PDF is never replaced.

        A PDF with the image's date is taken to be from an earlier run, and needs no remark.
        """
        beside = entry.pdf_beside()
        if not entry.is_image or not beside.exists:
            return None
        if beside.path.lstat().st_mtime_ns == entry.info.st_mtime_ns:
            return ""
        return PDF_IS_THERE.format(entry.last_name)

    def check_writable(self, entry: ArchiveEntry) -> None:
        """If we may lack the rights to replace a file, find out by staging an empty file."""
        may_own = os.geteuid() in (0, entry.info.st_uid)
        if may_own and os.access(entry.path.parent, os.W_OK):
            return
        with (
            entry.opened() as old,
            entry.opened_parent() as folder,
            placing.staged(folder, io.BytesIO(), model=old) as trial,
        ):
            if not trial.has_same_attributes and not entry.is_image:
                raise FileRefusedError(ATTRIBUTES_NOT_KEPT)

    def put_unchanged(self, entry: ArchiveEntry) -> None:
        """Do nothing, since the file is in its place already."""

    def put_searchable(self, entry: ArchiveEntry, pdf_file: Path, report: Report) -> None:
        """Write the PDF, if the file still holds the very bytes that it was made of."""
        with (
            entry.opened() as old,
            entry.opened_parent() as folder,
            pdf_file.open("rb") as pdf,
        ):
            before = os.fstat(old.fileno())
            if placing.sha256_of(old) != report.source.sha256:
                raise FileRefusedError(CHANGED)
            with placing.staged(folder, pdf, model=old) as new:
                if new.sha256 != report.output.sha256:
                    raise DamageError("Its searchable copy was damaged, so nothing was written.")
                if entry.is_image:
                    self._put_beside(entry, new, report.why)
                    return
                if not new.has_same_attributes:
                    raise FileRefusedError(ATTRIBUTES_NOT_KEPT)
                placing.keep_old_bytes(self._ledger.folder, entry.name, old, pdf)
                # The note comes first, so that a crash cannot lose the remark in it. It has the
                # new file's size, so it does not count unless that file gets published.
                self._ledger.note_done(entry.name, new.info, report.why)
                if not placing.is_untouched(folder, entry.last_name, old, before):
                    raise FileRefusedError(CHANGED)
                new.publish(entry.last_name, replace=True)

    def finish(self) -> None:
        """Do nothing, since no folder was made."""

    def _put_beside(self, image: ArchiveEntry, new: placing.StagedFile, why: str) -> None:
        """Publish an image's PDF beside it, unless that name has been taken meanwhile."""
        try:
            new.publish(image.pdf_beside().last_name)
        except FileExistsError:
            raise FileRefusedError(PDF_IS_THERE.format(image.last_name)) from None
        self._ledger.note_done(image.name, image.info, why)
