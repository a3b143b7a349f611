"""`--in-place`: a PDF is replaced, and an image gets a PDF beside it."""

import io
import os
from contextlib import suppress
from pathlib import Path

from scanfold.errors import DamageError
from scanfold.tools.convert import placing
from scanfold.tools.convert.destination import PDF_IS_THERE, Searchable
from scanfold.tools.convert.ledger import Ledger
from scanfold.tools.convert.old_bytes import keep_old_bytes
from scanfold.tools.convert.tree import CHANGED, Entry, Location, RefusedError

ATTRIBUTES_NOT_KEPT = "Its owner, its date or its attributes cannot be kept. Convert it as root."


class InPlace:
    """The Destination that is the source itself."""

    def __init__(self, source: Path, ledger: Ledger) -> None:
        self._ledger = ledger
        if not source.is_dir():
            self.enter(Entry(source.parent, "", source.parent.lstat()))

    def enter(self, folder: Entry) -> None:
        """Clear what a crash left. The walk reports a folder that cannot be listed."""
        with suppress(OSError), folder.opened_folder() as descriptor:
            placing.clear_unfinished(descriptor)

    def pdf_location(self, entry: Entry) -> Location:
        """Return the file's own location, or the one beside an image."""
        return entry.pdf_beside() if entry.is_image else entry

    def is_done(self, entry: Entry) -> bool:
        """Whether the ledger has the file as it is now."""
        return self._ledger.is_done(entry.name, entry.info)

    def settle_unread(self, entry: Entry) -> str | None:
        """An image's PDF is never replaced. One with the image's date is taken for ours."""
        beside = entry.pdf_beside()
        if not entry.is_image or not beside.exists:
            return None
        if beside.path.lstat().st_mtime_ns == entry.info.st_mtime_ns:
            return ""
        return PDF_IS_THERE.format(entry.last_name)

    def check_writable(self, entry: Entry) -> None:
        """Where there is cause for doubt, try it with an empty file."""
        may_own = os.geteuid() in (0, entry.info.st_uid)
        if may_own and os.access(entry.path.parent, os.W_OK):
            return
        with (
            entry.opened() as old,
            entry.opened_parent() as folder,
            placing.staged(folder, io.BytesIO(), model=old) as trial,
        ):
            if not trial.is_like_model and not entry.is_image:
                raise RefusedError(ATTRIBUTES_NOT_KEPT)

    def put_as_it_is(self, entry: Entry) -> None:
        """It is there already."""

    def put_searchable(self, entry: Entry, searchable: Searchable) -> None:
        """Write the PDF, if the file still holds the very bytes that it was made of."""
        report = searchable.report
        with (
            entry.opened() as old,
            entry.opened_parent() as folder,
            searchable.pdf.open("rb") as pdf,
        ):
            before = os.fstat(old.fileno())
            if placing.sha256_of(old) != report.source.sha256:
                raise RefusedError(CHANGED)
            with placing.staged(folder, pdf, model=old) as new:
                if new.sha256 != report.output.sha256:
                    raise DamageError("Its searchable copy was damaged, so nothing was written.")
                if entry.is_image:
                    self._put_beside(entry, new, report.why)
                    return
                if not new.is_like_model:
                    raise RefusedError(ATTRIBUTES_NOT_KEPT)
                keep_old_bytes(self._ledger.folder, entry.name, old, pdf)
                # Noted first, so that no crash loses what to check. It fits only the new file.
                self._ledger.note_done(entry.name, new.info, report.why)
                if not placing.is_untouched(folder, entry.last_name, old, before):
                    raise RefusedError(CHANGED)
                new.publish(entry.last_name, replace=True)

    def finish(self) -> None:
        """Nothing is left to do."""

    def _put_beside(self, image: Entry, new: placing.Staged, why: str) -> None:
        try:
            new.publish(image.pdf_beside().last_name)
        except FileExistsError:
            raise RefusedError(PDF_IS_THERE.format(image.last_name)) from None
        self._ledger.note_done(image.name, image.info, why)
