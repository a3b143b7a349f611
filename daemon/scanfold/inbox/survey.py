"""Listing the inbox."""

import os
import re
import stat
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from scanfold.disk import durable
from scanfold.disk.names import PRIVATE, is_document
from scanfold.disk.stamps import FolderId, Stamp
from scanfold.disk.walk import Entry, Unreadable, is_skipped_folder, walk
from scanfold.messages import LeftAlone, Message, Trouble
from scanfold.threads import Call

KNOWN_LITTER = ("thumbs.db", "desktop.ini")
BEING_REMOVED = re.compile(re.escape(PRIVATE) + r"\d{10}-[0-9a-f]{8}")
DEEPEST = 32
SILENT_SECONDS = 3.0  # then the look goes on without the entry that does not answer
HANGS = "It does not answer"


@dataclass
class Listing:
    """What was in the inbox. Paths count from there, and a folder's ends in a slash."""

    inbox: FolderId | None = None  # None if it cannot be listed
    files: dict[str, Stamp] = field(default_factory=dict)
    folders: dict[str, int] = field(default_factory=dict)  # the change time of each sub-folder
    litter: dict[str, Message] = field(default_factory=dict)  # why each is left alone
    strays: list[str] = field(default_factory=list)  # what a crash left under our private names
    unreadable: dict[str, str] = field(default_factory=dict)  # why; the inbox itself is ""
    has_closed_folder: bool = False  # one that we are not allowed into
    cost: float = 0.0  # CPU seconds

    def left_alone(self) -> dict[str, Message]:
        """Return the litter that somebody may be waiting for."""
        return {
            path: why
            for path, why in self.litter.items()
            if why.code is not LeftAlone.HIDDEN and not path.lower().endswith(KNOWN_LITTER)
        }

    def could_see(self, path: str) -> bool:
        """Whether a file's absence from this listing means anything."""
        return not any(
            path == one or (path.startswith(one) and one[-1:] in ("", "/"))
            for one in self.unreadable
        )

    def troubles(self, inbox: Path) -> list[Message]:
        """Say which parts could not be read."""
        return [
            Trouble.CANNOT_USE(doing="read", path=inbox / at, reason=why)
            for at, why in self.unreadable.items()
        ]


class Surveyor:
    """Lists the inbox, and goes round any mount in it that hangs."""

    def __init__(self, inbox: Path) -> None:
        self._inbox = inbox
        self._hanging: dict[str, Call[Listing]] = {}  # by the path at which each look got stuck

    async def survey(self) -> Listing:
        """Return what is in the inbox now."""
        self._hanging = {at: call for at, call in self._hanging.items() if not call.has_ended}
        while "" not in self._hanging:
            call = Call(_survey, self._inbox, set(self._hanging))
            if await call.ends(SILENT_SECONDS):
                return call.result()
            self._hanging[call.at] = call
        return Listing(unreadable={"": HANGS})

    async def stamps(self, paths: Iterable[str]) -> dict[str, Stamp]:
        """Look at a few files only."""
        call = Call(_stamps, self._inbox, paths)
        return call.result() if await call.ends(SILENT_SECONDS) else {}


def _stamps(inbox: Path, paths: Iterable[str]) -> dict[str, Stamp]:
    stamps = {}
    for path in paths:
        *parents, name = path.split("/")
        if (
            is_document(name)
            and len(parents) <= DEEPEST
            and not any(map(is_skipped_folder, parents))
        ):
            with suppress(OSError), durable.below(inbox, parents) as folders:
                info = os.lstat(name, dir_fd=folders[-1])
                if stat.S_ISREG(info.st_mode):
                    stamps[path] = Stamp.of(info)
    return stamps


def _survey(inbox: Path, hanging: Collection[str]) -> Listing:
    began, listing = time.thread_time(), Listing()

    def may_enter(folder: Entry) -> bool:
        if is_skipped_folder(folder.name):
            listing.litter[folder.path] = LeftAlone.HIDDEN()
        elif folder.path.count("/") >= DEEPEST:
            listing.litter[folder.path] = LeftAlone.TOO_DEEP(depth=DEEPEST)
        else:
            listing.folders[folder.path] = folder.info.st_ctime_ns
        return folder.path in listing.folders

    try:
        identity = FolderId.of(inbox.stat())
        for entry in walk(inbox, may_enter, lambda path: path not in hanging):
            if isinstance(entry, Unreadable):
                _note_unreadable(entry, listing)
            elif not entry.is_folder:
                _sort(entry, listing)
        listing.inbox = identity
    except OSError as error:
        listing = Listing(unreadable={"": str(error.strerror)})
    else:
        for path in hanging:
            listing.unreadable[path if is_document(path) else path + "/"] = HANGS
    listing.cost = time.thread_time() - began
    return listing


def _note_unreadable(entry: Unreadable, listing: Listing) -> None:
    """Note what cannot be read. If that is the inbox itself, raise its error."""
    if not entry.path:
        raise entry.error
    is_file = is_document(entry.path) and entry.path not in listing.folders
    listing.unreadable[entry.path if is_file else entry.path + "/"] = str(entry.error.strerror)
    listing.has_closed_folder |= isinstance(entry.error, PermissionError)


def _sort(entry: Entry, listing: Listing) -> None:
    """Put anything but a folder in its place in the listing."""
    if not entry.is_file:
        listing.litter[entry.path] = LeftAlone.LINK()
    elif is_document(entry.name):
        listing.files[entry.path] = Stamp.of(entry.info)
    elif BEING_REMOVED.fullmatch(entry.name):
        listing.strays.append(entry.path)
    elif entry.name.startswith((PRIVATE, ".fuse_hidden", ".nfs")):
        pass  # our own, or what a file system makes of a file that we removed while it was open
    elif entry.name.startswith((".", "~$")):
        listing.litter[entry.path] = LeftAlone.HIDDEN()
    else:
        listing.litter[entry.path] = LeftAlone.NO_DOCUMENT()
