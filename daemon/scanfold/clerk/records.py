"""What we know of the pages in to-check/: one small record for each, in the state folder."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scanfold.config import Config
from scanfold.errors import DamageError, TroubleError
from scanfold.records.record import Record
from scanfold.storage import durable
from scanfold.storage.mounts import Mounts

FOLDER = "to-check"
INODE = "inode"  # of the folder that the pages were put in
SUBJECT = re.compile(rb'<meta name="scanfold-document" content="([0-9a-f]{64})">')
HEAD_BYTES = 1024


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
        return (state / FOLDER / INODE).read_bytes() == b"%d" % top.stat().st_ino
    return False


def done(config: Config) -> set[tuple[str, str]]:
    """Return the folder and the name of each file whose page somebody has deleted."""
    top, counts = config.folder("to_check"), is_same_folder(config)
    return {
        (item.folder, item.name)
        for item in items(config.folder("state"))
        if item.is_done or (counts and item.page and not os.path.lexists(top / item.page))
    }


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
