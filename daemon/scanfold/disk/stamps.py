"""Telling, without reading a file, whether it has changed, has moved or is being written to."""

import ctypes
import fcntl
import os
import signal
from dataclasses import dataclass
from typing import NamedTuple

NETWORK_FILE_SYSTEMS = {0x6969, 0xFF534D42, 0xFE534D42}  # NFS, CIFS, SMB2
_libc = ctypes.CDLL(None)


class FileId(NamedTuple):
    """The values of `stat` that stay the same when a file is renamed or linked."""

    inode: int
    size: int
    modified: int


@dataclass(frozen=True, slots=True)
class Stamp:
    """The values of `stat` that change when a file does. Never compare its times with our clock."""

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
        """Whether size and modification time are the same, so that no write in between shows."""
        return (self.size, self.modified) == (other.size, other.modified)


@dataclass(frozen=True, slots=True)
class FolderId:
    """Identifies a folder, so that we notice when another takes its path, as after an unmount."""

    device: int
    inode: int

    @classmethod
    def of(cls, info: os.stat_result) -> "FolderId":
        """Take the id from the result of `stat`."""
        return cls(info.st_dev, info.st_ino)


def has_writer(descriptor: int) -> bool:
    """Whether a local process, such as smbd, has this file open for writing.

    The kernel refuses a read lease on such a file. The answer is False if we cannot tell: on a
    network mount, or for another user's file without CAP_LEASE.
    """
    try:
        # If a writer breaks the lease, the kernel sends SIGIO, which would kill us.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return not _is_remote(descriptor)  # a network mount may refuse a lease with no writer
    except OSError:
        pass
    return False


def _is_remote(descriptor: int) -> bool:
    """Whether a file lies on an NFS or SMB mount."""
    statfs = (ctypes.c_ulong * 32)()  # its first field is the type
    return _libc.fstatfs(descriptor, statfs) == 0 and statfs[0] & 0xFFFFFFFF in NETWORK_FILE_SYSTEMS
