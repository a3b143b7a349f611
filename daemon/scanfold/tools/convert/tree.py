"""Walking an archive and opening what is in it, without following a link.

People go on working in an archive, and may put a link in a folder's place at any time. So whatever
is read for use, or written, is reached through descriptors from the top.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from scanfold.disk import durable, names
from scanfold.state.arrival import Stamp
from scanfold.tools.convert.errors import CHANGED, TAKEN_AWAY, RefusedError


@dataclass(frozen=True)
class Location:
    """A name below a folder that the user has given."""

    top: Path
    name: str  # with slashes; empty for the top itself

    @property
    def path(self) -> Path:
        """The whole path, for messages and for a first look."""
        return self.top / self.name

    @property
    def last_name(self) -> str:
        """The name in its own folder."""
        return self.name.rpartition("/")[2]

    @property
    def exists(self) -> bool:
        """Whether anything has this name, if only a dangling link."""
        return os.path.lexists(f"{self.top}/{self.name}")

    def pdf_beside(self) -> "Location":
        """Return where the PDF of an image at this location belongs."""
        return Location(self.top, f"{self.name}.pdf")

    @contextmanager
    def opened_parent(self) -> Iterator[int]:
        """Open the folder that holds it."""
        with durable.below(self.top, Path(self.name).parts[:-1]) as folders:
            yield folders[-1]

    @contextmanager
    def opened_folder(self) -> Iterator[int]:
        """Open it as a folder."""
        with durable.below(self.top, Path(self.name).parts) as folders:
            yield folders[-1]


@dataclass(frozen=True)
class Entry(Location):
    """Something in the source, as the walk saw it."""

    info: os.stat_result

    @property
    def is_folder(self) -> bool:
        """Whether it is a folder, and no link to one."""
        return stat.S_ISDIR(self.info.st_mode)

    @property
    def is_document(self) -> bool:
        """Whether it is a PDF or an image, by its name."""
        return stat.S_ISREG(self.info.st_mode) and names.is_document(self.last_name)

    @property
    def is_image(self) -> bool:
        """Whether it is a document, and not named as a PDF."""
        return self.is_document and not self.name.rstrip().lower().endswith(".pdf")

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """Open the file for reading. Raises RefusedError if it is no longer what the walk saw."""
        with ExitStack() as stack:
            try:
                folder = stack.enter_context(self.opened_parent())
                file = stack.enter_context(durable.open_regular(folder, self.last_name))
            except (FileNotFoundError, NotADirectoryError):
                raise RefusedError(TAKEN_AWAY) from None
            self.check_unchanged(file)
            yield file

    def check_unchanged(self, file: BinaryIO) -> None:
        """Raise RefusedError unless an open file is this one, with the same size and date."""
        if Stamp.of(os.fstat(file.fileno())).file_id != Stamp.of(self.info).file_id:
            raise RefusedError(CHANGED)


@dataclass(frozen=True)
class Unreadable:
    """A name that cannot be looked at, or a folder that cannot be listed."""

    name: str
    why: str


def walk(source: Path) -> Iterator[Entry | Unreadable]:
    """Yield a file, or a folder and then all that is in it. Each folder is listed in its turn."""
    if not source.is_dir():
        yield Entry(source.parent, source.name, source.lstat())
        return
    top = Entry(source, "", source.lstat())
    yield top
    yield from _below(top)


def _below(folder: Entry) -> Iterator[Entry | Unreadable]:
    with ExitStack() as stack:
        try:
            descriptor = stack.enter_context(folder.opened_folder())
            listed = sorted(os.listdir(descriptor))
        except OSError as error:
            yield Unreadable(folder.name, f"{error.strerror}.")
            return
        for last_name in listed:
            name = os.path.join(folder.name, last_name)
            try:
                entry = Entry(folder.top, name, os.lstat(last_name, dir_fd=descriptor))
            except FileNotFoundError:
                continue
            except OSError as error:
                yield Unreadable(name, f"{error.strerror}.")
                continue
            yield entry
            if entry.is_folder:
                yield from _below(entry)
