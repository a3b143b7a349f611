"""Telling from `stat` alone whether a file has changed or moved."""

import os
from dataclasses import dataclass
from typing import NamedTuple


class FileId(NamedTuple):
    """What stays the same when a file is renamed or linked."""

    inode: int
    size: int
    modified: int


@dataclass(frozen=True, slots=True)
class Stamp:
    """What changes when a file does. Its times are never compared with our own clock."""

    inode: int
    size: int
    modified: int  # nanoseconds
    changed: int  # also moves when the file is renamed, or its permissions change
    links: int = 1

    @classmethod
    def of(cls, info: os.stat_result) -> "Stamp":
        """Take the stamp from the result of `stat`."""
        return cls(info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns, info.st_nlink)

    @property
    def file_id(self) -> FileId:
        """The values by which this file is recognised under another name."""
        return FileId(self.inode, self.size, self.modified)

    def has_contents_of(self, other: "Stamp") -> bool:
        """Whether size and date are the same, so that nothing shows a write in between."""
        return (self.size, self.modified) == (other.size, other.modified)


@dataclass(frozen=True, slots=True)
class FolderId:
    """Tells a folder from another under the same path, such as its bare mount point."""

    device: int
    inode: int

    @classmethod
    def of(cls, info: os.stat_result) -> "FolderId":
        """Take the id from the result of `stat`."""
        return cls(info.st_dev, info.st_ino)
