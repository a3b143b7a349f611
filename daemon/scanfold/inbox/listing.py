"""Listing the inbox, even while a mount inside it hangs."""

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
from scanfold.disk.walk import TreeEntry, Unreadable, is_skipped_folder, walk
from scanfold.messages import LeftAlone, Message, Trouble
from scanfold.threads import Call

SYSTEM_FILES = ("thumbs.db", "desktop.ini")
BEING_REMOVED = re.compile(re.escape(PRIVATE) + r"\d{10}-[0-9a-f]{8}")
DEEPEST = 32  # levels of sub-folders that are listed
SILENT_SECONDS = 3.0  # then the listing goes on without the entry that does not answer
HANGS = "It does not answer"


@dataclass
class InboxListing:
    """What was in the inbox at one moment. Paths are relative to the inbox."""

    inbox: FolderId | None = None  # None if it cannot be listed
    files: dict[str, Stamp] = field(default_factory=dict)
    folders: dict[str, int] = field(default_factory=dict)  # the change time of each sub-folder
    ignored: dict[str, Message] = field(default_factory=dict)  # why each is not taken
    half_removed: list[str] = field(default_factory=list)  # files still under our private names
    # Why each cannot be read. A folder's path ends in a slash here, and the inbox itself is "".
    unreadable: dict[str, str] = field(default_factory=dict)
    has_closed_folder: bool = False  # True if we lack the permission to list some folder
    cost: float = 0.0  # CPU seconds

    def left_alone(self) -> dict[str, Message]:
        """Return the ignored files that somebody may be waiting for: not hidden or system files."""
        return {
            path: why
            for path, why in self.ignored.items()
            if why.code is not LeftAlone.HIDDEN and not path.lower().endswith(SYSTEM_FILES)
        }

    def could_see(self, path: str) -> bool:
        """Whether a path could be read, so that a file that is not listed is really not there."""
        return not any(
            path == unreadable or (path.startswith(unreadable) and unreadable[-1:] in ("", "/"))
            for unreadable in self.unreadable
        )

    def troubles(self, inbox: Path) -> list[Message]:
        """Return a message for each path that could not be read."""
        return [
            Trouble.CANNOT_USE(doing="read", path=inbox / at, reason=why)
            for at, why in self.unreadable.items()
        ]


class InboxLister:
    """Lists the inbox in a thread. If that hangs at a path, lists it again without that path."""

    def __init__(self, inbox: Path) -> None:
        self._inbox = inbox
        self._hanging: dict[str, Call[InboxListing]] = {}  # by the path at which each got stuck

    async def list_all(self) -> InboxListing:
        """Return what is in the inbox now."""
        self._hanging = {at: call for at, call in self._hanging.items() if not call.has_ended}
        while "" not in self._hanging:
            call = Call(_list_all, self._inbox, set(self._hanging))
            if await call.ends(SILENT_SECONDS):
                return call.result()
            self._hanging[call.at] = call
        return InboxListing(unreadable={"": HANGS})

    async def stamps(self, paths: Iterable[str]) -> dict[str, Stamp]:
        """Return the stamps of a few files, without listing any folder."""
        call = Call(_stamps, self._inbox, paths)
        return call.result() if await call.ends(SILENT_SECONDS) else {}


def _stamps(inbox: Path, paths: Iterable[str]) -> dict[str, Stamp]:
    """Return the stamps of those paths that a whole listing would count as documents."""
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


def _list_all(inbox: Path, hanging: Collection[str]) -> InboxListing:
    """List the inbox without touching the paths that hang. This blocks."""
    began, listing = time.thread_time(), InboxListing()

    def may_enter(folder: TreeEntry) -> bool:
        if is_skipped_folder(folder.name):
            listing.ignored[folder.path] = LeftAlone.HIDDEN()
        elif folder.path.count("/") >= DEEPEST:
            listing.ignored[folder.path] = LeftAlone.TOO_DEEP(depth=DEEPEST)
        else:
            listing.folders[folder.path] = folder.info.st_ctime_ns
        return folder.path in listing.folders

    try:
        identity = FolderId.of(inbox.stat())
        for entry in walk(inbox, may_enter, lambda path: path not in hanging):
            if isinstance(entry, Unreadable):
                _note_unreadable(entry, listing)
            elif not entry.is_folder:
                _add_file(entry, listing)
        listing.inbox = identity
    except OSError as error:
        listing = InboxListing(unreadable={"": str(error.strerror)})
    else:
        for path in hanging:
            listing.unreadable[path if is_document(path) else path + "/"] = HANGS
    listing.cost = time.thread_time() - began
    return listing


def _note_unreadable(entry: Unreadable, listing: InboxListing) -> None:
    """Note what cannot be read. If that is the inbox itself, raise its error."""
    if not entry.path:
        raise entry.error
    is_file = is_document(entry.path) and entry.path not in listing.folders
    listing.unreadable[entry.path if is_file else entry.path + "/"] = str(entry.error.strerror)
    listing.has_closed_folder |= isinstance(entry.error, PermissionError)


def _add_file(entry: TreeEntry, listing: InboxListing) -> None:
    """Add a file or a link to the listing: as a document, as half removed, or as ignored."""
    if not entry.is_file:
        listing.ignored[entry.path] = LeftAlone.LINK()
    elif is_document(entry.name):
        listing.files[entry.path] = Stamp.of(entry.info)
    elif BEING_REMOVED.fullmatch(entry.name):
        listing.half_removed.append(entry.path)
    elif entry.name.startswith((PRIVATE, ".fuse_hidden", ".nfs")):
        pass  # our own, or what a file system makes of a file that we removed while it was open
    elif entry.name.startswith((".", "~$")):
        listing.ignored[entry.path] = LeftAlone.HIDDEN()
    else:
        listing.ignored[entry.path] = LeftAlone.NO_DOCUMENT()
