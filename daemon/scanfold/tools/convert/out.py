"""`--out`: the source is only read, and each of its files gets a copy or a searchable version.

New folders are private while they are filled, and get their sources' attributes at the end.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from scanfold.disk import durable
from scanfold.report import Report
from scanfold.tools.convert import placing, tree
from scanfold.tools.convert.attributes import OWNER_ONLY, copy_attributes, lets_in_more
from scanfold.tools.convert.ledger import Ledger
from scanfold.tools.convert.tree import PDF_IS_THERE, ArchiveEntry, FileRefusedError, Location

IN_THE_WAY = "{} is in the way, so nothing was written."
NO_FOLDER = "{} is a link or a file, where a folder belongs."
TOO_OPEN = (
    "{} is open to people whom {} keeps out, so nothing was put in it. "
    "Give it the same group and mode, or name a new folder."
)


class Out:
    """The `Destination` that writes to `out`, which becomes a copy of the source tree or file.

    An existing file is replaced only if it has the same bytes as its source, or if an earlier run
    wrote it and nobody has changed it since.
    """

    def __init__(self, source: Path, out: Path, ledger: Ledger) -> None:
        self._source = source
        self._out = out
        self._ledger = ledger
        self._is_tree = source.is_dir()
        if not self._is_tree:
            with durable.opened_folder(out.parent) as folder:
                placing.remove_old_stages(folder)

    def prepare_folder(self, folder: ArchiveEntry) -> None:
        """Make the folder's copy."""
        _prepare_folder(folder, self._out, self._ledger)

    def pdf_location(self, entry: ArchiveEntry) -> Location:
        """Return where a document's PDF belongs. An image's PDF in a tree lies beside its copy."""
        copy = self._copy_location(entry)
        return copy.pdf_beside() if entry.is_image and self._is_tree else copy

    def is_done(self, entry: ArchiveEntry) -> bool:
        """Whether the ledger has this version of a file, and its copy and PDF still exist."""
        if not self._ledger.is_done(entry.name, entry.info):
            return False
        return self._copy_location(entry).exists and self.pdf_location(entry).exists

    def skip_if_pdf_exists(self, entry: ArchiveEntry) -> str | None:
        """Skip a document whose PDF exists, even if the ledger has been lost.

        Raises RefusedError if somebody else's file has the PDF's name.
        """
        if entry.is_image and self._is_tree and entry.pdf_beside().exists:
            self.put_unchanged(entry)
            return PDF_IS_THERE.format(entry.last_name)
        try:
            return "" if self._has_current_pdf(entry) else None
        except FileRefusedError:
            if entry.is_image:
                self.put_unchanged(entry)
            raise

    def check_writable(self, entry: ArchiveEntry) -> None:
        """Do nothing, since `skip_if_pdf_exists` has checked the PDF's location."""

    def put_unchanged(self, entry: ArchiveEntry) -> None:
        """Copy a file or a link. If the whole source is one image, that image is not copied."""
        if stat.S_ISLNK(entry.info.st_mode):
            self._copy_link(entry)
        elif not stat.S_ISREG(entry.info.st_mode):
            raise FileRefusedError("It is a special file, and was not copied.")
        elif self._is_tree or not entry.is_image:
            with entry.opened() as source:
                self._write(entry, source, source, self._copy_location(entry))

    def put_searchable(self, entry: ArchiveEntry, pdf_file: Path, report: Report) -> None:
        """Write the PDF. An image is copied first."""
        if entry.is_image:
            self.put_unchanged(entry)
        with entry.opened() as source, pdf_file.open("rb") as pdf:
            self._write(entry, source, pdf, self.pdf_location(entry))
        self._ledger.note_done(entry.name, entry.info, report.why)

    def finish(self) -> None:
        """Give the folders their attributes."""
        if self._is_tree:
            _finish_folders(self._source, self._out, self._ledger)

    def _copy_location(self, entry: ArchiveEntry) -> Location:
        if self._is_tree:
            return Location(self._out, entry.name)
        return Location(self._out.parent, self._out.name)

    def _has_current_pdf(self, entry: ArchiveEntry) -> bool:
        """Whether a document's PDF exists. Raises RefusedError if another file is in the way."""
        target = self.pdf_location(entry)
        if not target.exists:
            return False
        with (
            entry.opened() as source,
            target.opened_parent() as folder,
            _opened_target(folder, target) as existing,
        ):
            if self._is_pdf_of(entry, source, existing):
                self._ledger.note_output(target.name, os.fstat(existing.fileno()))
                return True
            self._check_may_replace(source, target, existing)
        return False

    def _is_pdf_of(self, entry: ArchiveEntry, source: BinaryIO, existing: BinaryIO) -> bool:
        """Whether a file is the searchable PDF of this very version of a document."""
        info = os.fstat(existing.fileno())
        if info.st_mtime_ns != entry.info.st_mtime_ns:
            return False
        if entry.is_image:  # its PDF does not begin with its bytes, so compare its copy
            return self._is_tree and self._has_exact_copy(entry, source)
        return info.st_size > entry.info.st_size and placing.begins_with(existing, source)

    def _has_exact_copy(self, entry: ArchiveEntry, source: BinaryIO) -> bool:
        copy = self._copy_location(entry)
        with copy.opened_parent() as folder:
            return durable.holds(folder, copy.last_name, placing.sha256_of(source))

    def _check_may_replace(self, source: BinaryIO, target: Location, existing: BinaryIO) -> None:
        """Raise RefusedError unless an existing file is our output, or a copy of the source."""
        is_ours = self._ledger.is_output(target.name, os.fstat(existing.fileno()))
        if not is_ours and not _has_same_bytes(existing, source):
            raise FileRefusedError(IN_THE_WAY.format(target.path))

    def _write(
        self, entry: ArchiveEntry, source: BinaryIO, data: BinaryIO, target: Location
    ) -> None:
        """Publish `data` at `target`, with the attributes of `source`."""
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
                    raise FileRefusedError(IN_THE_WAY.format(target.path)) from None

    def _write_over(
        self, entry: ArchiveEntry, source: BinaryIO, data: BinaryIO, target: Location, folder: int
    ) -> None:
        """Replace the file at `target` with `data`, if that is allowed, and keep its old bytes."""
        with _opened_target(folder, target) as existing:
            before = os.fstat(existing.fileno())
            if _has_same_bytes(existing, data):
                self._ledger.note_output(target.name, before)
                return
            self._check_may_replace(source, target, existing)
            with placing.staged(folder, data, model=source) as new:
                entry.check_unchanged(source)
                # The source may have been replaced by another scan. The existing file is then
                # the only copy of the earlier scan.
                placing.keep_old_bytes(self._ledger.folder, target.name, existing, data)
                self._ledger.note_output(target.name, before)
                self._ledger.note_output(target.name, new.info)
                if not placing.is_untouched(folder, target.last_name, existing, before):
                    raise FileRefusedError(IN_THE_WAY.format(target.path))
                new.publish(target.last_name, replace=True)

    def _copy_link(self, entry: ArchiveEntry) -> None:
        target = self._copy_location(entry)
        name = target.last_name
        with entry.opened_parent() as source_folder, target.opened_parent() as folder:
            leads_to = os.readlink(entry.last_name, dir_fd=source_folder)
            if durable.exists(folder, name):
                if not target.path.is_symlink() or os.readlink(name, dir_fd=folder) != leads_to:
                    raise FileRefusedError(IN_THE_WAY.format(target.path))
                return
            os.symlink(leads_to, name, dir_fd=folder)
            info = entry.info
            with suppress(OSError):  # a link's date and owner do not affect access
                dates = info.st_atime_ns, info.st_mtime_ns
                os.utime(name, ns=dates, dir_fd=folder, follow_symlinks=False)
                os.chown(name, info.st_uid, info.st_gid, dir_fd=folder, follow_symlinks=False)


@contextmanager
def _opened_target(folder: int, target: Location) -> Iterator[BinaryIO]:
    """Open an existing file under `--out`. Raises RefusedError if it is not a regular file."""
    try:
        file = durable.open_regular(folder, target.last_name)
    except FileNotFoundError:  # it is a link or a folder
        raise FileRefusedError(IN_THE_WAY.format(target.path)) from None
    with file:
        yield file


def _has_same_bytes(first: BinaryIO, second: BinaryIO) -> bool:
    is_as_long = os.fstat(first.fileno()).st_size == os.fstat(second.fileno()).st_size
    return is_as_long and placing.begins_with(first, second)


def _prepare_folder(source: ArchiveEntry, out: Path, ledger: Ledger) -> None:
    """Make a folder's copy, or check an existing one. Raises RefusedError if it is unsafe."""
    target = Location(out, source.name)
    if not target.exists:
        ledger.note_unfinished_folder(source.name)
        _make_private_folder(target)
    if target.path.is_symlink() or not target.path.is_dir():
        raise FileRefusedError(NO_FOLDER.format(target.path))
    with source.opened_folder() as model, target.opened_folder() as folder:
        placing.remove_old_stages(folder)
        is_too_open = lets_in_more(folder, model)
        is_ours = ledger.is_unfinished_folder(source.name)
        if is_too_open and not is_ours and os.listdir(folder):  # others may be using it
            raise FileRefusedError(TOO_OPEN.format(target.path, source.path))
        if is_too_open or _is_read_only_copy(folder, source):
            os.fchmod(folder, OWNER_ONLY)
            ledger.note_unfinished_folder(source.name)


def _finish_folders(source: Path, out: Path, ledger: Ledger) -> None:
    """Give our folders their sources' dates and modes. This comes last: a mode may bar writing."""
    for entry in tree.walk(source):
        if not isinstance(entry, ArchiveEntry) or not entry.is_folder:
            continue
        if not ledger.is_unfinished_folder(entry.name):
            continue
        with (
            suppress(PermissionError, FileNotFoundError, NotADirectoryError),  # it stays private
            entry.opened_folder() as model,
            Location(out, entry.name).opened_folder() as folder,
        ):
            copy_attributes(model, folder)
            os.utime(folder, ns=(entry.info.st_atime_ns, entry.info.st_mtime_ns))
            ledger.note_finished_folder(entry.name)


def _make_private_folder(target: Location) -> None:
    if not target.name:
        durable.make_own_folder(target.top)
        return
    with target.opened_parent() as parent:
        durable.make_folder(parent, target.last_name, OWNER_ONLY)


def _is_read_only_copy(folder: int, source: ArchiveEntry) -> bool:
    """Whether an earlier run gave a folder the mode of a read-only source, such as a DVD."""
    info = os.fstat(folder)
    is_read_only = not info.st_mode & stat.S_IWUSR
    return is_read_only and info.st_mode == source.info.st_mode and info.st_uid == os.geteuid()
