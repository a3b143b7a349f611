"""One look at the inbox."""

import os
import re
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path

from scanfold.storage import durable
from scanfold.storage.jobs import Stamp
from scanfold.storage.names import PRIVATE, is_document

SYSTEM_FOLDERS = {
    "@eadir",
    "#recycle",
    "#snapshot",
    "$recycle.bin",
    "system volume information",
    "lost+found",
}
SET_ASIDE = re.compile(re.escape(PRIVATE) + r"\d{10}-[0-9a-f]{8}")
DEEPEST = 32
HIDDEN = "a private name"


@dataclass
class Listing:
    identity: tuple[int, ...] | None = (
        None  # the inbox's device and inode; None if it cannot be listed
    )
    files: dict[str, Stamp] = field(default_factory=dict)
    litter: dict[str, str] = field(default_factory=dict)  # why each is left alone
    strays: list[str] = field(
        default_factory=list
    )  # files that a crash left under our private names
    unreadable: dict[str, str] = field(
        default_factory=dict
    )  # why, by folder; the inbox itself is ""
    cost: float = 0.0  # CPU seconds

    def left_alone(self) -> dict[str, str]:
        """Return the litter that somebody may be waiting for."""
        plain = ("thumbs.db", "desktop.ini")
        return {
            path: why
            for path, why in self.litter.items()
            if why != HIDDEN and not path.lower().endswith(plain)
        }

    def could_see(self, path: str) -> bool:
        return not any(path.startswith(folder) for folder in self.unreadable)


def survey(inbox: Path) -> Listing:
    began, listing = time.thread_time(), Listing()
    try:
        with durable.opened_folder(inbox) as folder:
            info = os.fstat(folder)
            _walk(folder, "", listing)
            listing.identity = info.st_dev, info.st_ino
    except OSError as error:
        listing = Listing(unreadable={"": str(error.strerror)})
    listing.cost = time.thread_time() - began
    return listing


def _walk(folder: int, prefix: str, listing: Listing) -> None:
    for name in os.listdir(folder):
        path = prefix + name
        try:
            info = os.stat(name, dir_fd=folder, follow_symlinks=False)
        except FileNotFoundError:
            continue
        except PermissionError:
            raise  # of the folder, so it holds for every entry
        except OSError as error:
            listing.unreadable[path] = str(error.strerror)
            continue
        if stat.S_ISDIR(info.st_mode):
            _descend(folder, name, path, listing)
        elif not stat.S_ISREG(info.st_mode):
            listing.litter[path] = "a link or a special file"
        elif is_document(name):
            listing.files[path] = Stamp.of(info)
        elif SET_ASIDE.fullmatch(name):
            listing.strays.append(path)
        elif not name.startswith(PRIVATE):
            hidden = name.startswith((".", "~$"))
            listing.litter[path] = (
                HIDDEN if hidden else "its name does not end in .pdf, .tif, .jpg or .png"
            )


def _descend(parent: int, name: str, path: str, listing: Listing) -> None:
    if name.startswith(".") or name.lower() in SYSTEM_FOLDERS:
        listing.litter[path] = HIDDEN
    elif path.count("/") >= DEEPEST:
        listing.litter[path] = f"more than {DEEPEST} folders deep"
    else:
        try:
            with durable.opened_folder(name, parent) as folder:
                _walk(folder, path + "/", listing)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            listing.unreadable[path + "/"] = str(error.strerror)
