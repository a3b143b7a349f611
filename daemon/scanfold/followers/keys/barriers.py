"""Which folders get a key, who may hold it, and whether that still holds on the disk."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scanfold.catalogue.listing import ROUTES
from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import walk
from scanfold.disk.access import not_enforced_by
from scanfold.disk.permissions import ENTER, LIST, READ, WRITE, Permissions, permissions_of
from scanfold.followers.keys.records import Key

DESK, OPEN_FILE = "desk", "Open.html"
DEEPEST = 6  # a restricted folder that lies deeper than this gets no key


class Barriers:
    """Reads the permissions that keys depend on. Its methods block."""

    def __init__(self, config: Config, folders: OutputFolders) -> None:
        self._config = config
        self._folders = folders

    def restricted_folders(self) -> set[str]:
        """Return the sub-folders of the outputs that shut out some of their parent's readers."""
        found = set()
        for route in ROUTES:
            top = self._config.folder(route)
            ways = {"": self._folders.permissions_down_to(route, [top])}
            for folder in walk.subfolders(top, DEEPEST):
                with suppress(OSError, KeyError):
                    above, own = ways[folder.rpartition("/")[0]], permissions_of(top / folder, LIST)
                    ways[folder] = [*above, own]
                    if not_enforced_by(above, [own]):
                        found.add(folder)
        return found

    def of_outputs(self, folder: str) -> list[Permissions]:
        """Return who may list the folder of this name, in each output folder that has one."""
        found = []
        for route in ROUTES:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                found.append(permissions_of(self._config.folder(route) / folder, LIST))
        return found

    def required(self, folder: str) -> tuple[Permissions, ...]:
        """Return all that somebody must get through to read and write the matching folders."""
        barriers = [
            above for route in ROUTES for above in self._folders.permissions_down_to(route, [])
        ]
        for parent in parents_of(folder):
            barriers += self.of_outputs(parent)
        own = [replace(barrier, needs=LIST | WRITE) for barrier in self.of_outputs(folder)]
        return tuple(dict.fromkeys([*barriers, *own]))

    def way_to(self, folder: str) -> list[Permissions]:
        """Return the permissions of the folders down to one in desk/, itself included."""
        top = self._config.folder(DESK)
        way = self._folders.permissions_down_to(DESK, [])
        return way + [permissions_of(top / name, ENTER) for name in (*parents_of(folder), folder)]

    def holders(self, folder: str) -> tuple[Permissions, ...]:
        """Return all that somebody must get through to read a folder's `Open.html`."""
        return (*self.way_to(folder), permissions_of(self.open_file(folder), READ))

    def open_file(self, folder: str) -> Path:
        """Return the path of a folder's `Open.html`."""
        return self._config.folder(DESK) / folder / OPEN_FILE

    def is_valid(self, key: Key, now: float) -> bool:
        """Whether a key has not expired, and no permission that it rests on has changed."""
        try:
            if not key.issued <= now < key.expires:
                return False
            is_same = set(self.required(key.folder)) == set(key.required)
            return is_same and self.holders(key.folder) == key.holders
        except OSError:
            return False


def parents_of(folder: str) -> list[str]:
    """Return the paths above a sub-folder, from "" for the top down to its parent."""
    names = folder.split("/") if folder else []
    return ["/".join(names[:depth]) for depth in range(len(names))]


def strictest(barriers: Iterable[Permissions]) -> Permissions:
    """Return the barrier that enforces all the others, or else the first."""
    candidates = list(barriers)
    enforcing = (barrier for barrier in candidates if not not_enforced_by([barrier], candidates))
    return next(enforcing, candidates[0])
