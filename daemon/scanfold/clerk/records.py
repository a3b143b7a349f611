"""What we know of the pages in to-check/: one small record for each, in the state folder."""

import ctypes
import hashlib
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scanfold.config import Config
from scanfold.errors import DamageError, TroubleError
from scanfold.records.record import Record
from scanfold.storage import durable
from scanfold.storage.mounts import Mounts

FOLDER = "to-check"
IDENTITY = "identity"  # of the folder that the pages were put in
SUBJECT = re.compile(rb'<meta name="scanfold-document" content="([0-9a-f]{64})">')
HEAD_BYTES = 1024
AT_FDCWD, STATX_BTIME = -100, 0x800
STATX = struct.Struct("I76xqI164x")  # which fields are known; the birth time, in s and ns
_libc = ctypes.CDLL(None)


class Item(Record):
    """A file that somebody should look at."""

    folder: str  # an output folder, or the inbox
    name: str
    sha256: str  # empty until it is known
    page: str = ""  # below to-check/, once it is written
    changed: int = 0  # the file's change time when it was
    is_done: bool = False

    def path(self, state: Path) -> Path:
        """Return where it is kept. A file has one record, whatever it held before."""
        key = hashlib.sha256(os.fsencode(f"{self.folder}/{self.name}")).hexdigest()[:32]
        return state / FOLDER / f"{key}.json"

    def save(self, state: Path) -> None:
        """Keep it."""
        durable.make_own_folder(state / FOLDER)
        self.write(self.path(state))


def items(state: Path) -> Iterator[Item]:
    """Yield all that can be read."""
    for path in sorted(state.glob(f"{FOLDER}/*.json")):
        with suppress(FileNotFoundError, DamageError):
            yield Item.read(path)


def is_same_folder(config: Config) -> bool:
    """Whether to-check/ is the one that our pages are in. Only then does a missing one count."""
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


def done(config: Config) -> set[tuple[str, str]]:
    """Return the folder and the name of each file whose page somebody has deleted."""
    top = config.folder("to_check")
    absence_counts = is_same_folder(config)
    found = set()
    for item in items(config.folder("state")):
        is_deleted = absence_counts and item.page and not os.path.lexists(top / item.page)
        if item.is_done or is_deleted:
            found.add((item.folder, item.name))
    return found


def subject_of(page: Path) -> str | None:
    """Return the checksum of the file that one of our pages is about."""
    with (
        suppress(OSError),
        durable.opened_folder(page.parent) as folder,
        durable.open_regular(folder, page.name) as file,
    ):
        found = SUBJECT.search(file.read(HEAD_BYTES))
        return found[1].decode() if found else None
    return None
