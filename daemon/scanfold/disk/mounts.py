"""Checking that a share is still mounted.

Without its share, a mount point is an ordinary folder. Files that we wrote there would be hidden as
soon as the share came back.
"""

import os
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from scanfold.disk import durable
from scanfold.errors import TroubleError
from scanfold.messages import Trouble

MOUNTED, FSTAB = Path("/proc/self/mountinfo"), Path("/etc/fstab")


class Mount(NamedTuple):
    """What is mounted at a mount point."""

    kind: str  # of file system
    is_bound: bool  # it shows a folder of a file system, and not its top


class SeenMount(NamedTuple):
    """The inode and the kind of file system that a mount point had while it was mounted."""

    inode: int
    kind: str


Remembered = TypeAdapter(dict[str, SeenMount])


class Mounts:
    """The mounts that our folders have been seen on. They are saved in the state folder.

    With `may_learn` false, as for commands, a new mount is not remembered.
    """

    def __init__(self, state: Path, may_learn: bool = True) -> None:
        self._may_learn = may_learn
        self._file = state / "mounts.json"
        self._state = state.resolve()
        self._lock = threading.Lock()
        self._resolved: dict[Path, Path] = {}
        self._listed = _listed_in_fstab()
        try:
            self._seen = Remembered.validate_json(self._file.read_bytes())
        except (OSError, ValidationError):  # they are learnt again
            self._seen = {}

    def check(self, top: Path, below: Iterable[str] = ()) -> None:
        """Raise TroubleError if a folder lies on a mount that is missing. Remember any new one.

        A mount is expected if it is listed in fstab, or has been seen before.
        """
        self._resolved[top] = top.resolve()
        folder = self._resolved[top].joinpath(*below)
        # Skip the mounts that hold the state folder: if one goes, `layout.Claim` notices.
        paths = [path for path in (folder, *folder.parents) if not self._state.is_relative_to(path)]
        inodes = {path: _inode(path) for path in paths}  # first, since `stat` wakes an automount
        mounted = mount_points()
        for path, inode in inodes.items():
            remembered, mount = self._seen.get(str(path)), mounted.get(path)
            # systemd and containers bind-mount the folder beneath a share. When the share goes,
            # there is still a mount here, but of another kind.
            is_bare = mount and remembered and mount.is_bound and mount.kind != remembered.kind
            if mount and inode is not None and not is_bare:
                if remembered != (inode, mount.kind) and self._may_learn:
                    self._remember(path, SeenMount(inode, mount.kind))
            elif path in self._listed and path not in mounted:
                raise TroubleError(Trouble.NOT_MOUNTED_AT_BOOT(path=path, fstab=FSTAB))
            # systemd also mounts a folder on itself. Outside the unit that folder is no mount,
            # but it has the same inode, and so does not count as missing.
            elif remembered is not None and (is_bare or remembered.inode != inode):
                raise TroubleError(Trouble.NO_LONGER_MOUNTED(path=path, record=self._file))

    def known_below(self, top: Path) -> list[Path]:
        """Return the expected mount points inside a folder, relative to that folder."""
        real = top.resolve()
        points = self._listed | set(map(Path, self._seen))
        return [point.relative_to(real) for point in points if point.is_relative_to(real)]

    def holding(self, top: Path, below: Iterable[str]) -> Path:
        """Return the innermost mount below `top` that holds a folder, or `top`. Never blocks."""
        real, mounted, found = self._resolved.get(top, top), mount_points(), top
        for name in below:
            real, top = real / name, top / name
            if real in mounted:
                found = top
        return found

    def _remember(self, path: Path, found: SeenMount) -> None:
        with self._lock:
            seen = self._seen | {str(path): found}
            with suppress(OSError, ValueError):  # it is then remembered only until we stop
                durable.write(self._file, Remembered.dump_json(seen))
            self._seen = seen


def mount_points() -> dict[Path, Mount]:
    """Return what is mounted now. Of several at one point, the last is on top."""
    return _parsed(MOUNTED.read_bytes())


@lru_cache(maxsize=1)  # it is asked several times for each delivery, and hardly ever changes
def _parsed(table: bytes) -> dict[Path, Mount]:
    rows = (line.split() for line in table.splitlines())
    return {
        _unescaped(row[4]): Mount(os.fsdecode(row[row.index(b"-") + 1]), row[3] != b"/")
        for row in rows
    }


def _listed_in_fstab() -> set[Path]:
    """Return where something is mounted at boot."""
    try:
        rows = [line.split() for line in FSTAB.read_bytes().splitlines()]
    except OSError:
        return set()
    entries = (row for row in rows if len(row) >= 4 and not row[0].startswith(b"#"))
    return {_unescaped(row[1]) for row in entries if b"noauto" not in row[3].split(b",")}


def _unescaped(field: bytes) -> Path:
    """Decode a path from a mount table, which writes a space as an octal escape."""
    return Path(os.fsdecode(re.sub(rb"\\([0-3][0-7]{2})", lambda m: bytes([int(m[1], 8)]), field)))


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None
