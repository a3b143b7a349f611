"""File names: which are documents, how they are spelt in reports, and which are still free."""

import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from scanfold.storage import durable

EXTENSIONS = (".pdf", ".tif", ".tiff", ".jpg", ".jpeg", ".png")
PRIVATE = ".scanfold-"  # then a job's id: a file on its way out of the inbox, or a folder in which one is staged
LONGEST_NAME = 255  # bytes
FOLDERS_REMEMBERED = 16


def is_document(name: str) -> bool:
    return name.rstrip().lower().endswith(EXTENSIONS) and not name.startswith((".", "~$"))


def spelt(name: str) -> str:
    """Spell bytes that are not UTF-8 as %XX, so that a name can stand in JSON and be opened from a share."""
    return re.sub("[\udc80-\udcff]", lambda match: f"%{ord(match[0]) - 0xDC00:02X}", name)


def split(path: str) -> tuple[list[str], str, str]:
    """Return the folders, the stem and the lower-case extension under which a path is delivered."""
    *folders, name = spelt(path).split("/")
    stem, dot, extension = name.rpartition(".")
    return [shortened(folder, "") for folder in folders], stem, dot + extension.rstrip().lower()


def shortened(stem: str, ending: str) -> str:
    return stem.encode()[: LONGEST_NAME - len(ending.encode())].decode(errors="ignore")


def stems(stem: str) -> Iterator[str]:
    """Yield `stem`, `stem-2` and so on, each with room for the longest extension."""
    for number in count(1):
        suffix = f"-{number}" if number > 1 else ""
        yield shortened(stem, suffix + ".json") + suffix


class TakenNames:
    """Says whether a name is taken in any letter case, without listing a large folder for each delivery."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[int, set[int]]] = {}

    def refresh(self, folder: int) -> None:
        """Call before changing a folder: it is listed again if somebody else has changed it."""
        info = os.fstat(folder)
        known = self._known.pop((info.st_dev, info.st_ino), None)
        if not known or known[0] != info.st_mtime_ns:
            with os.scandir(folder) as entries:
                known = info.st_mtime_ns, {_key(entry.name) for entry in entries}
        self._known[info.st_dev, info.st_ino] = known
        if len(self._known) > FOLDERS_REMEMBERED:
            del self._known[next(iter(self._known))]

    def has(self, folder: int, name: str) -> bool:
        if durable.exists(folder, name):
            return True
        info = os.fstat(folder)
        if (
            _key(name) in self._known[info.st_dev, info.st_ino][1]
        ):  # in another case, or it has just been moved away
            self._known[info.st_dev, info.st_ino] = -1, set()
            self.refresh(folder)
        return _key(name) in self._known[info.st_dev, info.st_ino][1]

    def add(self, folder: int, *names: str) -> None:
        """Call after changing a folder."""
        info = os.fstat(folder)
        keys = self._known[info.st_dev, info.st_ino][1]
        keys.update(map(_key, names))
        self._known[info.st_dev, info.st_ino] = info.st_mtime_ns, keys

    def clear(self) -> None:
        self._known.clear()


def _key(name: str) -> int:
    return hash(unicodedata.normalize("NFC", name.casefold()))
