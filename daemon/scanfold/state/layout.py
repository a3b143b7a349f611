"""The folders under a root: checking them, making them, and claiming them for one daemon."""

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
KEPT_AS_THEY_ARE = ("inbox", "originals", "failed")  # `convert` must not change their files
LOCK = "lock"  # in the state folder; it holds a `Whereabouts` too
WHOLE_FILE = struct.pack("hhqqi", fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)
ANSWER_SECONDS = 3.0  # a command, or the start, goes on without a folder that is silent for longer


def real_paths(config: Config) -> dict[str, Path]:
    """Return where each folder really lies. For one that does not answer, where it is said to."""
    calls = {name: Call(config.folder(name).resolve) for name in Folders.model_fields}
    return {
        name: call.result() if call.ends_within(ANSWER_SECONDS) else config.folder(name)
        for name, call in calls.items()
    }


def unshared_parents(config: Config) -> dict[str, list[Path]]:
    """Return the folders above the inbox and each output folder, but for those above them all."""
    paths = {name: path for name, path in real_paths(config).items() if name != "state"}
    common = set.intersection(*(set(path.parents) for path in paths.values()))
    return {
        name: [parent for parent in reversed(path.parents) if parent not in common]
        for name, path in paths.items()
    }


def check_nesting(config: Config) -> None:
    """Refuse folders that lie in one another."""
    for (inner, path), (outer, around) in permutations(real_paths(config).items(), 2):
        hidden = inner == "state" and path.name.startswith(".") and path != around
        shared = {inner, outer} == {"text", "processed"} and path == around
        if path.is_relative_to(around) and not (hidden and outer != "inbox") and not shared:
            raise UsageError(
                f"The {inner} folder {path} lies in the {outer} folder. "
                "Move one of them under `folders`."
            )


def check_is_root(config: Config) -> None:
    """Without its config, a root whose folders were moved would look as if nothing had failed."""
    calls = [Call(config.folder(name).exists) for name in ("failed", "processed")]
    if any(call.ends_within(ANSWER_SECONDS) and not call.result() for call in calls):
        has_state = config.folder("state").exists()
        what = "lacks some of its folders" if has_state else "is not a scanfold root"
        raise UsageError(f"{config.root} {what}. Name the root, or its config with --config.")


def prepare(config: Config) -> None:
    """Make the folders and try them. One that hangs or is not mounted is left for later."""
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
    path = config.folder(name)
    try:
        if name == "to_check":  # its trouble stops no scan, and is told later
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
        if error.errno not in durable.FULL:  # that passes, and the daemon waits for it
            raise UsageError(
                f"Cannot use the {name} folder {path}: {error.strerror}. "
                f"Give this user access, or move it with folders.{name}."
            ) from None


class Whereabouts(BaseModel):
    """Where a daemon's other folders are, for commands that lack its config or its $TMPDIR."""

    temporary: str = Field(default_factory=tempfile.gettempdir)
    kept: list[str] = [f"../{name}" for name in KEPT_AS_THEY_ARE]  # counted from the state folder


class Claim:
    """The lock that keeps a second daemon off a root. The kernel lets go of it however we end."""

    def __init__(self, config: Config) -> None:
        self._path = config.folder("state") / LOCK
        self._inbox = config.folder("inbox")
        self._mounts = mount_points().keys() & set(self._path.resolve().parents)
        try:
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise UsageError(f"Cannot use {error.filename}: {error.strerror}.") from None
        try:
            fcntl.fcntl(self._descriptor, fcntl.F_OFD_SETLK, WHOLE_FILE)
        except (BlockingIOError, PermissionError):
            self.close()
            message = f"Another scanfold is serving {config.root} already. See `scanfold status`."
            raise UsageError(message) from None

    def describe(self, config: Config) -> None:
        """Write the daemon's `Whereabouts` into the lock file."""
        state = config.folder("state")
        kept = [os.path.relpath(config.folder(name), state) for name in KEPT_AS_THEY_ARE]
        with suppress(OSError):
            os.ftruncate(self._descriptor, 0)
            os.pwrite(self._descriptor, json.dumps(Whereabouts(kept=kept).model_dump()).encode(), 0)

    def holds(self) -> bool:
        """Whether the lock is still in the state folder, which may be deleted or unmounted."""
        try:
            return os.path.samestat(os.fstat(self._descriptor), self._path.stat())
        except OSError:
            return False

    def can_be_renewed(self) -> bool:
        """Whether the folders' own disk is there, so that no new state folder is made under it."""
        with suppress(OSError):
            return self._inbox.is_dir() and self._mounts <= mount_points().keys()
        return False

    def close(self) -> None:
        """Let go of the root."""
        os.close(self._descriptor)


def is_claimed(config: Config) -> bool:
    """Whether a daemon is serving this root."""
    try:
        with (config.folder("state") / LOCK).open("rb") as file:
            holder = fcntl.fcntl(file, fcntl.F_OFD_GETLK, WHOLE_FILE)
    except FileNotFoundError:
        return False
    return bool(struct.unpack_from("h", holder)[0] != fcntl.F_UNLCK)


def is_state_folder(path: Path) -> bool:
    """Whether a folder is a daemon's state folder: by its usual name, or by what it holds."""
    has_its_files = all(os.path.lexists(path / name) for name in (LOCK, "journal.jsonl"))
    return has_its_files or (path.name == Folders().state.name and os.path.isdir(path))


def kept_folders_of(state: Path) -> list[Path]:
    """Return the folders of a state folder's daemon whose files must stay byte for byte."""
    return [Path(os.path.normpath(state / path)).resolve() for path in _whereabouts(state).kept]


def _whereabouts(state: Path) -> Whereabouts:
    with suppress(OSError, ValueError):
        return Whereabouts.model_validate(json.loads((state / LOCK).read_bytes()))
    return Whereabouts()


@contextmanager
def scratch_space(owner: Path | None = None) -> Iterator[Path]:
    """Make a private folder on the local disk, and remove it afterwards.

    With an `owner`, which is a state folder, first remove what a killed run of that one left.
    """
    prefix = "scanfold-"
    if owner:
        prefix = _scratch_prefix(owner)
        remove_old_scratch(owner)
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def remove_old_scratch(owner: Path) -> None:
    """Remove the scratch folders of a state folder's earlier runs. None of them may be running."""
    for place in {tempfile.gettempdir(), _whereabouts(owner).temporary}:
        for old in Path(place).glob(_scratch_prefix(owner) + "*"):
            if not old.is_symlink() and old.stat().st_uid in (os.geteuid(), owner.stat().st_uid):
                durable.remove_tree(old)


def _scratch_prefix(owner: Path) -> str:
    return f"scanfold-{hashlib.sha256(os.fsencode(owner.resolve())).hexdigest()[:12]}-"
