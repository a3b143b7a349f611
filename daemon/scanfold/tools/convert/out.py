"""`--out`: the source is only read, and every file of it gets a copy or a searchable version."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from scanfold.disk import durable
from scanfold.tools.convert import out_folders, placing
from scanfold.tools.convert.destination import PDF_IS_THERE, Searchable
from scanfold.tools.convert.ledger import Ledger
from scanfold.tools.convert.old_bytes import keep_old_bytes
from scanfold.tools.convert.tree import Entry, Location, RefusedError

IN_THE_WAY = "{} is in the way, so nothing was written."


class Out:
    """The Destination at `out`, which stands for the source as a whole: a tree, or one file.

    A file that is there gives way only if it is a mere copy of its source, or ours and untouched.
    """

    def __init__(self, source: Path, out: Path, ledger: Ledger) -> None:
        self._source = source
        self._out = out
        self._ledger = ledger
        self._is_tree = source.is_dir()
        if not self._is_tree:
            with durable.opened_folder(out.parent) as folder:
                placing.clear_unfinished(folder)

    def enter(self, folder: Entry) -> None:
        """Make the folder's copy."""
        out_folders.prepare_folder(folder, self._out, self._ledger)

    def pdf_location(self, entry: Entry) -> Location:
        """In a tree, an image is copied and its PDF lies beside the copy."""
        copy = self._copy_location(entry)
        return copy.pdf_beside() if entry.is_image and self._is_tree else copy

    def is_done(self, entry: Entry) -> bool:
        """Whether the ledger has the file as it is now, and what was made of it is still there."""
        if not self._ledger.is_done(entry.name, entry.info):
            return False
        return self._copy_location(entry).exists and self.pdf_location(entry).exists

    def settle_unread(self, entry: Entry) -> str | None:
        """Know an earlier run's PDF without the ledger, and refuse if another is in the way."""
        if entry.is_image and self._is_tree and entry.pdf_beside().exists:
            self.put_as_it_is(entry)
            return PDF_IS_THERE.format(entry.last_name)
        try:
            return "" if self._has_its_pdf(entry) else None
        except RefusedError:
            if entry.is_image:
                self.put_as_it_is(entry)
            raise

    def check_writable(self, entry: Entry) -> None:
        """`settle_unread` has looked at its place."""

    def put_as_it_is(self, entry: Entry) -> None:
        """Copy a file or a link. An image that is named by itself gets only a PDF."""
        if stat.S_ISLNK(entry.info.st_mode):
            self._copy_link(entry)
        elif not stat.S_ISREG(entry.info.st_mode):
            raise RefusedError("It is a special file, and was not copied.")
        elif self._is_tree or not entry.is_image:
            with entry.opened() as source:
                self._write(entry, source, source, self._copy_location(entry))

    def put_searchable(self, entry: Entry, searchable: Searchable) -> None:
        """Write the PDF, and an image's copy before it."""
        if entry.is_image:
            self.put_as_it_is(entry)
        with entry.opened() as source, searchable.pdf.open("rb") as pdf:
            self._write(entry, source, pdf, self.pdf_location(entry))
        self._ledger.note_done(entry.name, entry.info, searchable.report.why)

    def finish(self) -> None:
        """Give the folders their attributes."""
        if self._is_tree:
            out_folders.finish_folders(self._source, self._out, self._ledger)

    def _copy_location(self, entry: Entry) -> Location:
        if self._is_tree:
            return Location(self._out, entry.name)
        return Location(self._out.parent, self._out.name)

    def _has_its_pdf(self, entry: Entry) -> bool:
        """Raises RefusedError if something else is there, and does not give way."""
        target = self.pdf_location(entry)
        if not target.exists:
            return False
        with (
            entry.opened() as source,
            target.opened_parent() as folder,
            _opened_target(folder, target) as there,
        ):
            if self._is_made_of(entry, source, there):
                return True
            self._check_gives_way(entry, source, target, there)
        return False

    def _is_made_of(self, entry: Entry, source: BinaryIO, there: BinaryIO) -> bool:
        """Whether a file is the searchable PDF of this very version of a document."""
        info = os.fstat(there.fileno())
        if info.st_mtime_ns != entry.info.st_mtime_ns:
            return False
        if entry.is_image:  # its PDF cannot be told by its bytes, but its copy can
            return self._is_tree and self._has_true_copy(entry, source)
        return info.st_size > entry.info.st_size and placing.begins_with(there, source)

    def _has_true_copy(self, entry: Entry, source: BinaryIO) -> bool:
        copy = self._copy_location(entry)
        with copy.opened_parent() as folder:
            return durable.holds(folder, copy.last_name, placing.sha256_of(source))

    def _check_gives_way(
        self, entry: Entry, source: BinaryIO, target: Location, there: BinaryIO
    ) -> None:
        is_ours = self._ledger.is_output(target.name, os.fstat(there.fileno()), entry.name)
        if not is_ours and not _has_same_bytes(there, source):
            raise RefusedError(IN_THE_WAY.format(target.path))

    def _write(self, entry: Entry, source: BinaryIO, data: BinaryIO, target: Location) -> None:
        with target.opened_parent() as folder:
            if durable.exists(folder, target.last_name):
                self._write_over(entry, source, data, target, folder)
                return
            with placing.staged(folder, data, model=source) as new:
                entry.check_unchanged(source)
                self._ledger.note_output(target.name, new.info)
                try:
                    new.publish(target.last_name)
                except FileExistsError:
                    raise RefusedError(IN_THE_WAY.format(target.path)) from None

    def _write_over(
        self, entry: Entry, source: BinaryIO, data: BinaryIO, target: Location, folder: int
    ) -> None:
        with _opened_target(folder, target) as there:
            before = os.fstat(there.fileno())
            if _has_same_bytes(there, data):
                self._ledger.note_output(target.name, before)
                return
            self._check_gives_way(entry, source, target, there)
            with placing.staged(folder, data, model=source) as new:
                entry.check_unchanged(source)
                # The source may now be another scan under the same name, and this its only copy.
                keep_old_bytes(self._ledger.folder, target.name, there, data)
                self._ledger.note_output(target.name, before)
                self._ledger.note_output(target.name, new.info)
                if not placing.is_untouched(folder, target.last_name, there, before):
                    raise RefusedError(IN_THE_WAY.format(target.path))
                new.publish(target.last_name, replace=True)

    def _copy_link(self, entry: Entry) -> None:
        target = self._copy_location(entry)
        name = target.last_name
        with entry.opened_parent() as source_folder, target.opened_parent() as folder:
            leads_to = os.readlink(entry.last_name, dir_fd=source_folder)
            if durable.exists(folder, name):
                if not target.path.is_symlink() or os.readlink(name, dir_fd=folder) != leads_to:
                    raise RefusedError(IN_THE_WAY.format(target.path))
                return
            os.symlink(leads_to, name, dir_fd=folder)
            info = entry.info
            with suppress(OSError):  # neither decides who may read what it leads to
                dates = info.st_atime_ns, info.st_mtime_ns
                os.utime(name, ns=dates, dir_fd=folder, follow_symlinks=False)
                os.chown(name, info.st_uid, info.st_gid, dir_fd=folder, follow_symlinks=False)


@contextmanager
def _opened_target(folder: int, target: Location) -> Iterator[BinaryIO]:
    try:
        file = durable.open_regular(folder, target.last_name)
    except FileNotFoundError:  # it is a link or a folder
        raise RefusedError(IN_THE_WAY.format(target.path)) from None
    with file:
        yield file


def _has_same_bytes(one: BinaryIO, other: BinaryIO) -> bool:
    is_as_long = os.fstat(one.fileno()).st_size == os.fstat(other.fileno()).st_size
    return is_as_long and placing.begins_with(one, other)
