"""`output.keep_originals_days`: deleting the originals that have been kept for long enough.

Only the journal says since when a file has been there, and whether all its pages were delivered.
A file that it does not know stays, unless it was there before there was a journal.
"""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable
from scanfold.state.journal import Entry, Event, Journal
from scanfold.threads import in_thread

DAY = 86400
SIGNATURE = b"/ByteRange"  # a signature's dictionary is never compressed or encrypted


@dataclass(frozen=True, slots=True)
class Kept:
    """What is known of one original."""

    since: float
    sha256: str  # empty for one that is older than the journal
    for_good: bool = False
    source: str = ""  # its name below the inbox


async def prune(journal: Journal, folders: OutputFolders, config: Config) -> int:
    """Delete what is due, and return how many files that was."""
    if not any(one.output.keep_originals_days for one in config.resolved.values()):
        return 0
    offset, now = await in_thread(journal.end), journal.now().timestamp()
    known = await in_thread(partial(_known, journal, folders))
    removed = 0
    for name, kept in known.items():
        days = config.for_path(kept.source or name).output.keep_originals_days
        if days and kept.since < now - days * DAY and not kept.for_good:
            remove = partial(_remove, journal, folders, name, kept, offset)
            removed += await folders.run("originals", name, remove)
    return removed


def _known(journal: Journal, folders: OutputFolders) -> dict[str, Kept]:
    known: dict[str, Kept] = {}
    for entry, _ in journal.entries(holding="original"):
        before = known.pop(entry.original, None)
        if entry.event is Event.KEPT:
            stays = before is not None and before.for_good and before.sha256 == entry.sha256
            known[entry.original] = Kept(
                entry.time.timestamp(), entry.sha256, entry.for_good or stays, entry.name
            )
    for upgrade, _ in journal.entries(holding=Event.UPGRADED):
        if upgrade.event is Event.UPGRADED:
            for item in delivered.documents(folders.path("originals", "")):
                if item.changed < upgrade.time.timestamp():
                    known.setdefault(item.name, Kept(item.changed, ""))
    return known


def _remove(journal: Journal, folders: OutputFolders, name: str, kept: Kept, offset: int) -> bool:
    if any(entry.original == name for entry, _ in journal.entries(offset, holding=Event.KEPT)):
        return False  # the same bytes have just come again
    own, sha256, is_signed = PurePosixPath(name).name, "", False
    with folders.holding("originals", name) as folder:
        if folder is not None:
            with (
                suppress(FileNotFoundError, PermissionError),
                durable.open_regular(folder, own) as file,
            ):
                if kept.sha256 or os.fstat(file.fileno()).st_ctime == kept.since:
                    sha256, is_signed = _read(file)
        is_ours = bool(sha256) and kept.sha256 in (sha256, "")
        if folder is not None and is_ours and not is_signed:
            durable.remove(folder, own)
    stays = is_ours and is_signed
    event, time = Event.KEPT if stays else Event.PRUNED, journal.now()
    why = "" if is_ours else "It had been moved or changed, so nothing was deleted."
    identifier = f"{event}-{time.timestamp()}"
    journal.append(
        Entry(
            id=identifier,
            time=time,
            event=event,
            sha256=sha256,
            original=name,
            why=why,
            for_good=stays,
        )
    )
    return is_ours and not is_signed


def _read(file: BinaryIO) -> tuple[str, bool]:
    """Return a file's checksum, and whether it may be signed."""
    digest, is_signed, tail = hashlib.sha256(), False, b""
    for chunk in durable.chunks(file):
        digest.update(chunk)
        is_signed = is_signed or SIGNATURE in tail + chunk
        tail = chunk[-len(SIGNATURE) :]
    return digest.hexdigest(), is_signed
