"""What we know of the pages in to-check/: one small record for each, in the state folder."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scanfold.disk import durable
from scanfold.disk.permissions import Permissions
from scanfold.disk.records import Record
from scanfold.errors import DamageError
from scanfold.model import Entry

FOLDER = CURSOR = "to-check"
SUBJECT = re.compile(rb'<meta name="scanfold-document" content="([0-9a-f]{64})">')
HEAD_BYTES = 1024  # of a page; its subject stands in those


class Item(Record):
    """A file that somebody should look at."""

    format: int = 2
    folder: str  # an output folder, or the inbox
    name: str
    sha256: str  # empty until it is known
    page: str = ""  # below to-check/, once it is written
    changed: int = 0  # the file's change time when the page was written
    restrictions: tuple[Permissions, ...] = ()  # of the file at that time
    is_done: bool = False  # somebody has deleted its page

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


def item_for(entry: Entry) -> Item | None:
    """Return a new item, if a journal entry tells of a doubtful or failed file."""
    if entry.delivery is None or entry.status == "ok":
        return None
    delivery = entry.delivery
    return Item(folder=delivery.folder, name=delivery.name, sha256=delivery.sha256)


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
