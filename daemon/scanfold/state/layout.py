"""The folders under a root: checking and making them, and locking the root for one daemon.

It also makes the scratch folders, which lie on the local disk.
"""

import fcntl
import hashlib
import json
import os
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import permutations
from pathlib import Path

from pydantic import BaseModel, Field

from scanfold.config import Config, Folders
from scanfold.disk import durable
from scanfold.disk.mirror import make_like
from scanfold.disk.mounts import Mounts, mount_points
from scanfold.errors import TroubleError, UsageError
from scanfold.threads import Call

OUTPUTS = ("text", "processed", "originals", "failed")
KEPT_AS_THEY_ARE = ("inbox", "originals", "failed", "desk")  # `convert` leaves these out
LOCK = "lock"  # a file in the state folder, whose content is a `DaemonFolders`
LOCK_WHOLE_FILE = struct.pack("hhqqi", fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)
ANSWER_SECONDS = 3.0  # a folder that does not answer within this time is skipped


def real_paths(config: Config) -> dict[str, Path]:
    """Return each folder's path with links resolved, or as configured if the folder hangs."""
    calls = {name: Call(config.folder(name).resolve) for name in Folders.model_fields}
    return {
        name: call.result() if call.ends_within(ANSWER_SECONDS) else config.folder(name)
        for name, call in calls.items()
    }


def unshared_parents(config: Config) -> dict[str, list[Path]]:
    """Return the parents of the inbox and of each output folder, outermost first.

    Parents that all of them share are left out: those restrict a scan and its delivery alike.
    """
    paths = {name: path for name, path in real_paths(config).items() if name != "state"}
    common = set.intersection(*(set(path.parents) for path in paths.values()))
    return {
        name: [parent for parent in reversed(path.parents) if parent not in common]
        for name, path in paths.items()
    }


def check_nesting(config: Config) -> None:
    """Raise UsageError if one of the folders lies inside another.

    Two cases are allowed: text/ and processed/ may be the same folder, and a hidden state folder
    may lie in an output folder.
    """
    for (inner, path), (outer, around) in permutations(real_paths(config).items(), 2):
        hidden = inner == "state" and path.name.startswith(".") and path != around
        shared = {inner, outer} == {"text", "processed"} and path == around
        if path.is_relative_to(around) and not (hidden and outer != "inbox") and not shared:
            raise UsageError(
                f"The {inner} folder {path} lies in the {outer} folder. "
                "Move one of them under `folders`."
            )


def check_is_root(config: Config) -> None:
    """Raise UsageError if failed/ or processed/ is missing.

    Otherwise a command that was given the wrong root or config would report that nothing failed.
    """
    calls = [Call(config.folder(name).exists) for name in ("failed", "processed")]
    if any(call.ends_within(ANSWER_SECONDS) and not call.result() for call in calls):
        has_state = config.folder("state").exists()
        what = "lacks some of its folders" if has_state else "is not a scanfold root"
        raise UsageError(f"{config.root} {what}. Name the root, or its config with --config.")


def prepare(config: Config) -> None:
    """Make the folders, and check that we can use them. Skip any that hangs or is not mounted."""
    check_nesting(config)
    mounts = Mounts(config.folder("state"))
    _prepare_folder(config, "state", mounts)
    with suppress(OSError):
        config.folder("state").chmod(0o700)
    others = [name for name in Folders.model_fields if name != "state"]
    for call in [Call(_prepare_folder, config, name, mounts) for name in others]:
        if call.ends_within(ANSWER_SECONDS):
            call.result()


def make_to_check(config: Config) -> None:
    """Make to-check/, with the access that failed/ has."""
    path = config.folder("to_check")
    Mounts(config.folder("state"), may_learn=False).check(path)
    with durable.opened_folder(config.folder("failed")) as model:
        path.parent.mkdir(parents=True, exist_ok=True)
        with durable.opened_folder(path.parent) as parent:
            make_like(parent, path.name, model)


def _prepare_folder(config: Config, name: str, mounts: Mounts) -> None:
    """Make one folder, and raise UsageError unless we can write to it, or list the inbox."""
    path = config.folder(name)
    try:
        if name in ("to_check", "desk"):  # made later; a trouble with these stops no scan
            return
        if name in OUTPUTS:
            mounts.check(path)
        path.mkdir(0o700 if name == "state" else 0o777, parents=True, exist_ok=True)
        if name == "inbox":  # an inbox that we may only read is served too
            os.scandir(path).close()
        else:
            tempfile.TemporaryFile(dir=path, prefix=".scanfold-").close()
    except TroubleError:
        pass  # deliveries will wait for the mount
    except OSError as error:
        if error.errno not in durable.FULL:  # the daemon starts on a full disk, and waits for room
            raise UsageError(
                f"Cannot use the {name} folder {path}: {error.strerror}. "
                f"Give this user access, or move it with folders.{name}."
            ) from None


class DaemonFolders(BaseModel):
    """Where a daemon's other folders are, for commands that lack its config or its $TMPDIR."""

    temporary: str = Field(default_factory=tempfile.gettempdir)
    kept: list[str] = [f"../{name}" for name in KEPT_AS_THEY_ARE]  # relative to the state folder


class Claim:
    """The lock that keeps a second daemon off a root. The kernel frees it when we exit or die."""

    def __init__(self, config: Config) -> None:
        self._path = config.folder("state") / LOCK
        self._inbox = config.folder("inbox")
        self._mounts = mount_points().keys() & set(self._path.resolve().parents)
        try:
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise UsageError(f"Cannot use {error.filename}: {error.strerror}.") from None
        try:
            fcntl.fcntl(self._descriptor, fcntl.F_OFD_SETLK, LOCK_WHOLE_FILE)
        except (BlockingIOError, PermissionError):
            self.close()
            message = f"Another scanfold is serving {config.root} already. See `scanfold status`."
            raise UsageError(message) from None

    def describe(self, config: Config) -> None:
        """Write the daemon's `DaemonFolders` into the lock file."""
        state = config.folder("state")
        kept = [os.path.relpath(config.folder(name), state) for name in KEPT_AS_THEY_ARE]
        with suppress(OSError):
            os.ftruncate(self._descriptor, 0)
            os.pwrite(
                self._descriptor, json.dumps(DaemonFolders(kept=kept).model_dump()).encode(), 0
            )

    def holds(self) -> bool:
        """Whether the lock is still in the state folder, which may be deleted or unmounted."""
        try:
            return os.path.samestat(os.fstat(self._descriptor), self._path.stat())
        except OSError:
            return False

    def can_be_renewed(self) -> bool:
        """Whether a lost state folder may be made again: the inbox and its own mounts exist."""
        with suppress(OSError):
            return self._inbox.is_dir() and self._mounts <= mount_points().keys()
        return False

    def close(self) -> None:
        """Release the lock."""
        os.close(self._descriptor)


def is_claimed(config: Config) -> bool:
    """Whether a daemon is serving this root."""
    try:
        with (config.folder("state") / LOCK).open("rb") as file:
            holder = fcntl.fcntl(file, fcntl.F_OFD_GETLK, LOCK_WHOLE_FILE)
    except FileNotFoundError:
        return False
    return bool(struct.unpack_from("h", holder)[0] != fcntl.F_UNLCK)


def is_state_folder(path: Path) -> bool:
    """Whether a folder is a daemon's state folder: by its usual name, or by what it holds."""
    has_its_files = all(os.path.lexists(path / name) for name in (LOCK, "journal.jsonl"))
    return has_its_files or (path.name == Folders().state.name and os.path.isdir(path))


def kept_folders_of(state: Path) -> list[Path]:
    """Return the folders whose files `convert` must not change, for a daemon's state folder."""
    return [Path(os.path.normpath(state / path)).resolve() for path in _daemon_folders(state).kept]


def _daemon_folders(state: Path) -> DaemonFolders:
    with suppress(OSError, ValueError):
        return DaemonFolders.model_validate(json.loads((state / LOCK).read_bytes()))
    return DaemonFolders()


@contextmanager
def scratch_space(owner: Path | None = None) -> Iterator[Path]:
    """Make a private folder on the local disk, and remove it afterwards.

    `owner` is a state folder. If it is given, the scratch folders that its killed daemons left are
    removed first.
    """
    prefix = "scanfold-"
    if owner:
        prefix = _scratch_prefix(owner)
        remove_old_scratch(owner)
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def remove_old_scratch(owner: Path) -> None:
    """Remove the scratch folders of a state folder's earlier runs. None of them may be running."""
    for place in {tempfile.gettempdir(), _daemon_folders(owner).temporary}:
        for old in Path(place).glob(_scratch_prefix(owner) + "*"):
            if not old.is_symlink() and old.stat().st_uid in (os.geteuid(), owner.stat().st_uid):
                durable.remove_tree(old)


def _scratch_prefix(owner: Path) -> str:
    return f"scanfold-{hashlib.sha256(os.fsencode(owner.resolve())).hexdigest()[:12]}-"
