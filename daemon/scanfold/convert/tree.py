"""Walking an archive, one folder at a time and following no link."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scanfold.storage import names

UNFINISHED = names.PRIVATE + "convert-"  # begins the name of a file that is being put in place


class Entry(NamedTuple):
    """Something in the tree. A folder comes before what it holds."""

    path: Path
    name: str  # below the top, or the file's own if the source is one file
    info: os.stat_result
    error: str = ""  # why it cannot be looked at

    @property
    def is_folder(self) -> bool:
        """Whether it is a folder, and no link to one."""
        return stat.S_ISDIR(self.info.st_mode)

    @property
    def is_document(self) -> bool:
        """Whether it is a PDF or an image, by its name."""
        return stat.S_ISREG(self.info.st_mode) and names.is_document(self.path.name)


def is_unfinished(path: Path) -> bool:
    """Whether this is a file that a killed run did not get to put in place."""
    return bool(re.fullmatch(re.escape(UNFINISHED) + "[0-9a-f]{8}", path.name)) and path.is_file()


def walk(source: Path) -> Iterator[Entry]:
    """Yield a file, or all that is in a folder."""
    if source.is_dir():
        yield from _below(source, "")
    else:
        yield Entry(source, source.name, source.lstat())


def _below(folder: Path, prefix: str) -> Iterator[Entry]:
    try:
        listed = sorted(os.listdir(folder))
    except OSError as error:
        yield Entry(folder, prefix.rstrip("/"), folder.lstat(), f"{error.strerror}.")
        return
    for name in listed:
        try:
            entry = Entry(folder / name, prefix + name, os.lstat(f"{folder}/{name}"))
        except FileNotFoundError:
            continue
        except OSError as error:
            yield Entry(folder / name, prefix + name, folder.lstat(), f"{error.strerror}.")
            continue
        yield entry
        if entry.is_folder:
            yield from _below(entry.path, f"{entry.name}/")
