"""Is to-check/ the folder that we put our pages in? Only then does a missing page mean "done"."""

import ctypes
import os
import struct
from contextlib import suppress
from pathlib import Path

from scanfold.config import Config
from scanfold.disk import durable
from scanfold.disk.mounts import Mounts
from scanfold.errors import TroubleError
from scanfold.followers.to_check.records import FOLDER

IDENTITY = "identity"  # the file that holds it, beside the records
AT_FDCWD, STATX_BTIME = -100, 0x800
STATX = struct.Struct("I76xqI164x")  # which fields are known; the birth time, in s and ns
_libc = ctypes.CDLL(None)


def is_same_folder(config: Config) -> bool:
    """Whether to-check/ is the one that our pages are in."""
    state, top = config.folder("state"), config.folder("to_check")
    with suppress(OSError, TroubleError):
        Mounts(state, may_learn=False).check(top)
        return (state / FOLDER / IDENTITY).read_bytes() == _identity(top)
    return False


def remember_folder(config: Config) -> None:
    """Note that to-check/, as it is now, holds our pages."""
    own = config.folder("state") / FOLDER
    durable.make_own_folder(own)
    durable.write(own / IDENTITY, _identity(config.folder("to_check")))


def forget_folder(config: Config) -> None:
    """Note that the folder that held our pages has gone."""
    (config.folder("state") / FOLDER / IDENTITY).unlink(missing_ok=True)


def _identity(folder: Path) -> bytes:
    """A folder that is deleted and made again often gets its old inode, so its birth counts too."""
    inode = b"%d" % folder.stat().st_ino
    answer = ctypes.create_string_buffer(STATX.size)
    if hasattr(_libc, "statx"):
        _libc.statx(AT_FDCWD, os.fsencode(folder), 0, STATX_BTIME, answer)
    known, seconds, nanoseconds = STATX.unpack(answer.raw)
    if not known & STATX_BTIME:
        return inode
    return b"%s %d.%09d" % (inode, seconds, nanoseconds)
