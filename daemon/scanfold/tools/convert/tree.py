"""Walks an archive and opens its files, without following a link.

People go on working in an archive, and may replace a folder with a link at any time. So each file
is opened by way of folder descriptors, from the top down, and never by its whole path.
"""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from scanfold.config import Config
from scanfold.disk import durable, names
from scanfold.disk import walk as walking
from scanfold.disk.stamps import Stamp
from scanfold.errors import UsageError
from scanfold.tools.convert import places, placing

CHANGED = "It was changed meanwhile, so nothing was written."
TAKEN_AWAY = "It was taken away meanwhile, so nothing was written."
PDF_IS_THERE = "{}.pdf is there already, so none was made."


class FileRefusedError(Exception):
    """Raised to leave a file or a folder unchanged. The message tells the user why."""


@dataclass(frozen=True)
class Location:
    """A name below a folder that the user has given."""

    top: Path
    name: str  # with slashes; empty for the top itself

    @property
    def path(self) -> Path:
        """The whole path. It may lead through links, so no file is read or written by it."""
        return self.top / self.name

    @property
    def last_name(self) -> str:
        """The name in its own folder."""
        return self.name.rpartition("/")[2]

    @property
    def exists(self) -> bool:
        """Whether anything has this name, even a dangling link."""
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
class ArchiveEntry(Location):
    """A file, folder or link in the source, with its status at the time of the walk."""

    info: os.stat_result

    @property
    def is_folder(self) -> bool:
        """Whether it is a folder, and not a link to a folder."""
        return stat.S_ISDIR(self.info.st_mode)

    @property
    def is_document(self) -> bool:
        """Whether it is named as a PDF or an image, and lies in no hidden or system folder."""
        if any(map(walking.is_skipped_folder, self.name.split("/")[:-1])):
            return False
        return stat.S_ISREG(self.info.st_mode) and names.is_document(self.last_name)

    @property
    def is_image(self) -> bool:
        """Whether it is a document, and not named as a PDF."""
        return self.is_document and not self.name.rstrip().lower().endswith(".pdf")

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """Open the file for reading. Raises RefusedError if it has changed since the walk."""
        with ExitStack() as stack:
            try:
                folder = stack.enter_context(self.opened_parent())
                file = stack.enter_context(durable.open_regular(folder, self.last_name))
            except (FileNotFoundError, NotADirectoryError):
                raise FileRefusedError(TAKEN_AWAY) from None
            self.check_unchanged(file)
            yield file

    def check_unchanged(self, file: BinaryIO) -> None:
        """Raise RefusedError unless an open file is this one, with the same size and date."""
        if Stamp.of(os.fstat(file.fileno())).file_id != Stamp.of(self.info).file_id:
            raise FileRefusedError(CHANGED)


class Tree:
    """The files and folders that a conversion works on.

    A conversion in place leaves out hidden folders, a file server's system folders, and the folders
    whose files a daemon keeps byte for byte. `left_out` names the last kind.
    """

    def __init__(self, source: Path, config: Config, in_place: bool) -> None:
        self._source = source
        self._in_place = in_place
        protected = places.daemons_folders(source, config) if in_place else set()
        if any(places.lies_in(source, folder) for folder in protected):
            raise UsageError(f"A daemon needs {source} to stay unchanged. Use --out.")
        inside = (
            folder for folder in protected if folder.is_relative_to(source) and folder.is_dir()
        )
        self.left_out = {str(folder.relative_to(source)) for folder in inside}

    def walk(self) -> Iterator[ArchiveEntry | walking.Unreadable]:
        """Yield the source itself, and then all in it that is to be converted or copied."""
        return walk(self._source, self._is_wanted)

    def _is_wanted(self, folder: walking.TreeEntry) -> bool:
        is_skipped = walking.is_skipped_folder(folder.name) or folder.path in self.left_out
        return not (self._in_place and is_skipped)


def walk(
    source: Path, is_wanted: Callable[[walking.TreeEntry], bool] = lambda folder: True
) -> Iterator[ArchiveEntry | walking.Unreadable]:
    """Yield the source itself and then its contents, without unwanted folders and our stages."""
    if not source.is_dir():
        yield ArchiveEntry(source.parent, source.name, source.lstat())
        return
    yield ArchiveEntry(source, "", source.lstat())

    def may_enter(folder: walking.TreeEntry) -> bool:
        return is_wanted(folder) and not placing.is_stage(folder.name)

    for found in walking.walk(source, may_enter):
        if isinstance(found, walking.Unreadable):
            yield found
        elif may_enter(found) if found.is_folder else not placing.is_stage(found.name):
            yield ArchiveEntry(source, found.path, found.info)
