"""One look at the inbox."""

import os
import re
import stat
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from scanfold import threads
from scanfold.disk import durable
from scanfold.disk.names import PRIVATE, is_document, spelt
from scanfold.state.arrival import FolderId, Stamp
from scanfold.threads import Call

SYSTEM_FOLDERS = {
    "@eadir",
    "#recycle",
    "#snapshot",
    "$recycle.bin",
    "system volume information",
    "lost+found",
}
KNOWN_LITTER = ("thumbs.db", "desktop.ini")
BEING_REMOVED = re.compile(re.escape(PRIVATE) + r"\d{10}-[0-9a-f]{8}")
DEEPEST = 32
SILENT_SECONDS = 3.0  # then the look goes on without the entry that does not answer
HIDDEN, HANGS = "a private name", "It does not answer"


@dataclass
class Listing:
    """What was in the inbox. Paths count from there, and a folder's ends in a slash."""

    inbox: FolderId | None = None  # None if it cannot be listed
    files: dict[str, Stamp] = field(default_factory=dict)
    litter: dict[str, str] = field(default_factory=dict)  # why each is left alone
    strays: list[str] = field(default_factory=list)  # what a crash left under our private names
    unreadable: dict[str, str] = field(default_factory=dict)  # why; the inbox itself is ""
    has_closed_folder: bool = False  # one that we are not allowed into
    cost: float = 0.0  # CPU seconds

    def left_alone(self) -> dict[str, str]:
        """Return the litter that somebody may be waiting for."""
        return {
            path: why
            for path, why in self.litter.items()
            if why != HIDDEN and not path.lower().endswith(KNOWN_LITTER)
        }

    def could_see(self, path: str) -> bool:
        """Whether a file's absence from this listing means anything."""
        return not any(
            path == one or (path.startswith(one) and one[-1:] in ("", "/"))
            for one in self.unreadable
        )

    def troubles(self, inbox: Path) -> list[str]:
        """Say which parts could not be read."""
        return [
            f"Cannot read {spelt(str(inbox / at))}: {why}." for at, why in self.unreadable.items()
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
            call = Call(partial(_survey, self._inbox, set(self._hanging)))
            if await call.ends(SILENT_SECONDS):
                return call.result()
            self._hanging[call.at] = call
        return Listing(unreadable={"": HANGS})

    async def stamps(self, paths: Iterable[str]) -> dict[str, Stamp]:
        """Look at a few files only."""
        call = Call(partial(_stamps, self._inbox, paths))
        return call.result() if await call.ends(SILENT_SECONDS) else {}


def _stamps(inbox: Path, paths: Iterable[str]) -> dict[str, Stamp]:
    stamps = {}
    for path in paths:
        *parents, name = path.split("/")
        if is_document(name) and len(parents) <= DEEPEST and not any(map(_is_private, parents)):
            with suppress(OSError), durable.below(inbox, parents) as folders:
                info = os.lstat(name, dir_fd=folders[-1])
                if stat.S_ISREG(info.st_mode):
                    stamps[path] = Stamp.of(info)
    return stamps


def _survey(inbox: Path, hanging: Collection[str]) -> Listing:
    began, listing = time.thread_time(), Listing()
    try:
        with durable.opened_folder(inbox) as folder:
            identity = FolderId.of(os.fstat(folder))
            _walk(folder, "", listing, hanging)
            listing.inbox = identity
    except OSError as error:
        listing = Listing(unreadable={"": str(error.strerror)})
    listing.cost = time.thread_time() - began
    return listing


def _walk(folder: int, prefix: str, listing: Listing, hanging: Collection[str]) -> None:
    names = []
    with os.scandir(folder) as entries:
        for entry in entries:
            threads.progress()
            names.append(entry.name)
    for name in names:
        path = prefix + name
        if path in hanging:
            listing.unreadable[path if is_document(name) else path + "/"] = HANGS
            continue
        threads.progress(at=path)
        try:
            info = os.lstat(name, dir_fd=folder)
        except FileNotFoundError:
            continue
        except PermissionError:
            raise  # of the folder, so it holds for every entry
        except OSError as error:
            listing.unreadable[path if is_document(name) else path + "/"] = str(error.strerror)
            continue
        if stat.S_ISDIR(info.st_mode):
            _descend(folder, name, path, listing, hanging)
        else:
            _sort(name, path, info, listing)


def _sort(name: str, path: str, info: os.stat_result, listing: Listing) -> None:
    if not stat.S_ISREG(info.st_mode):
        listing.litter[path] = "a link or a special file"
    elif is_document(name):
        listing.files[path] = Stamp.of(info)
    elif BEING_REMOVED.fullmatch(name):
        listing.strays.append(path)
    elif name.startswith((PRIVATE, ".fuse_hidden", ".nfs")):
        pass  # our own, or what a file system makes of a file that we removed while it was open
    elif name.startswith((".", "~$")):
        listing.litter[path] = HIDDEN
    else:
        listing.litter[path] = "its name does not end in .pdf, .tif, .jpg, .png, .heic or .webp"


def _descend(parent: int, name: str, path: str, listing: Listing, hanging: Collection[str]) -> None:
    if _is_private(name):
        listing.litter[path] = HIDDEN
    elif path.count("/") >= DEEPEST:
        listing.litter[path] = f"more than {DEEPEST} folders deep"
    else:
        try:
            with durable.opened_folder(name, parent) as folder:
                _walk(folder, path + "/", listing, hanging)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            listing.unreadable[path + "/"] = str(error.strerror)
            listing.has_closed_folder |= isinstance(error, PermissionError)


def _is_private(folder: str) -> bool:
    return folder.startswith(".") or folder.lower() in SYSTEM_FOLDERS
