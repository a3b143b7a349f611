"""What the state folder holds about to-check/: a record for each page, and the folder's identity.

People delete a page to say that they have checked its file. If the whole folder has been replaced
or is not mounted, its pages are missing too, so we remember which folder we wrote them to.
"""

import ctypes
import hashlib
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scanfold.config import Config
from scanfold.disk import durable
from scanfold.disk.mounts import Mounts
from scanfold.disk.permissions import Permissions
from scanfold.disk.records import Record
from scanfold.errors import DamageError, TroubleError
from scanfold.events import Entry

FOLDER = CURSOR = "to-check"
SUBJECT = re.compile(rb'<meta name="scanfold-document" content="([0-9a-f]{64})">')
HEAD_BYTES = 1024  # a page's SUBJECT tag lies within so many bytes of its start
IDENTITY = "identity"  # the file, beside the records, that identifies the folder to-check/
AT_FDCWD, STATX_BTIME = -100, 0x800
STATX = struct.Struct("I76xqI164x")  # which fields are known; the birth time, in s and ns
_libc = ctypes.CDLL(None)


class PageRecord(Record):
    """The record of one file that somebody should look at, and of its page."""

    format: int = 2
    folder: str  # an output folder, or the inbox
    name: str
    sha256: str  # empty until it is known
    page: str = ""  # below to-check/, once it is written
    changed: int = 0  # the file's change time when the page was written
    restrictions: tuple[Permissions, ...] = ()  # the limits on who could read it at that time
    is_done: bool = False  # somebody has deleted its page

    def path(self, state: Path) -> Path:
        """Return where this record is stored. Each folder and name has only one record."""
        key = hashlib.sha256(os.fsencode(f"{self.folder}/{self.name}")).hexdigest()[:32]
        return state / FOLDER / f"{key}.json"

    def save(self, state: Path) -> None:
        """Write this record to the state folder."""
        durable.make_own_folder(state / FOLDER)
        self.write(self.path(state))


def all_records(state: Path) -> Iterator[PageRecord]:
    """Yield each record that can be read."""
    for path in sorted(state.glob(f"{FOLDER}/*.json")):
        with suppress(FileNotFoundError, DamageError):
            yield PageRecord.read(path)


def record_for(entry: Entry) -> PageRecord | None:
    """Return a new record if a journal entry is about a doubtful or failed file."""
    delivery = entry.file
    if delivery is None or entry.status == "ok":
        return None
    return PageRecord(folder=delivery.folder, name=delivery.name, sha256=delivery.sha256)


def subject_of(page: Path) -> str | None:
    """Return the checksum of the file that a page is about, or None if it is not our page."""
    with (
        suppress(OSError),
        durable.opened_folder(page.parent) as folder,
        durable.open_regular(folder, page.name) as file,
    ):
        found = SUBJECT.search(file.read(HEAD_BYTES))
        return found[1].decode() if found else None
    return None


def is_same_folder(config: Config) -> bool:
    """Whether to-check/ is mounted, and is the very folder that we wrote our pages to."""
    state, top = config.folder("state"), config.folder("to_check")
    with suppress(OSError, TroubleError):
        Mounts(state, may_learn=False).check(top)
        return (state / FOLDER / IDENTITY).read_bytes() == _identity_of(top)
    return False


def remember_folder(config: Config) -> None:
    """Record that the present to-check/ folder is the one that holds our pages."""
    own = config.folder("state") / FOLDER
    durable.make_own_folder(own)
    durable.write(own / IDENTITY, _identity_of(config.folder("to_check")))


def forget_folder(config: Config) -> None:
    """Record that the folder that held our pages has gone."""
    (config.folder("state") / FOLDER / IDENTITY).unlink(missing_ok=True)


def _identity_of(folder: Path) -> bytes:
    """Return a folder's inode and birth time. A folder made anew often reuses the old inode."""
    inode = b"%d" % folder.stat().st_ino
    answer = ctypes.create_string_buffer(STATX.size)
    if hasattr(_libc, "statx"):
        _libc.statx(AT_FDCWD, os.fsencode(folder), 0, STATX_BTIME, answer)
    known, seconds, nanoseconds = STATX.unpack(answer.raw)
    if not known & STATX_BTIME:
        return inode
    return b"%s %d.%09d" % (inode, seconds, nanoseconds)
