"""Finding a name that is free in any letter case, without listing a large folder each time."""

import os
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from scanfold import threads
from scanfold.disk import durable, names

FOLDERS_REMEMBERED = 16


@dataclass
class FolderNames:
    """A cache of the names in one folder, as hashes. Only one thread may use it at a time."""

    modified: int | None = None  # the folder's modification time when the cache was right
    exact: set[int] = field(default_factory=set)
    folded: set[int] = field(default_factory=set)  # without regard to case and Unicode form
    last_number: dict[int, int] = field(default_factory=dict)  # by stem: taken up to this number

    def is_taken(self, folder: int, name: str) -> bool:
        """Whether a file has this name, in any letter case."""
        if durable.exists(folder, name):
            return True
        if hash(name) in self.exact:  # it was deleted too soon for the folder's time to change
            self.relist(folder)
        return _folded(name) in self.folded

    def spelling(self, folder: int, name: str) -> str:
        """Return the folder's own spelling of a name that it has in another case, or the name."""
        if durable.exists(folder, name) or not self.is_taken(folder, name):
            return name
        return next((old for old in os.listdir(folder) if _folded(old) == _folded(name)), name)

    def free_stem(self, folder: int, stem: str, extensions: Sequence[str]) -> str:
        """Return `stem`, or else `stem-2` and so on, whichever is free with every extension."""
        number = 1
        while True:
            candidate = names.numbered(stem, number)
            wanted = [candidate + extension for extension in extensions]
            known = number > 1 and any(_folded(name) in self.folded for name in wanted)
            if not known and not any(self.is_taken(folder, name) for name in wanted):
                if number > 1:
                    self.last_number[_folded(stem)] = number - 1
                return candidate
            number = max(number, self.last_number.get(_folded(stem), 0)) + 1

    def add(self, folder: int, new: Iterable[str]) -> None:
        """Add the names that we have just made, so that the folder need not be listed again."""
        self._remember(new)
        self.modified = os.fstat(folder).st_mtime_ns

    def relist(self, folder: int) -> None:
        """Read the folder's names anew."""
        self.modified, modified = None, os.fstat(folder).st_mtime_ns
        self.exact, self.folded, self.last_number = set(), set(), {}
        with os.scandir(folder) as entries:
            self._remember(entry.name for entry in entries)
        self.modified = modified

    def _remember(self, new: Iterable[str]) -> None:
        for name in new:
            self.exact.add(hash(name))
            self.folded.add(_folded(name))
            threads.progress()


class KnownFolders:
    """The `FolderNames` of the folders that were delivered to most recently."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], FolderNames] = {}
        self._lock = threading.Lock()

    def names_in(self, folder: int) -> FolderNames:
        """Return a folder's names, listing it again if it has changed. Call this before writing."""
        info = os.fstat(folder)
        with self._lock:
            known = self._known.pop((info.st_dev, info.st_ino), None) or FolderNames()
            self._known[info.st_dev, info.st_ino] = known
            if len(self._known) > FOLDERS_REMEMBERED:
                del self._known[next(iter(self._known))]
        if known.modified != info.st_mtime_ns:
            known.relist(folder)
        return known


def _folded(name: str) -> int:
    """Return a hash that is equal for names that differ only in case or Unicode form."""
    return hash(unicodedata.normalize("NFC", name.casefold()))
