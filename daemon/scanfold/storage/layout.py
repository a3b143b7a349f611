"""The folders under a root: checking them, making them, and claiming them for one daemon."""

import fcntl
import hashlib
import os
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import permutations
from pathlib import Path

from scanfold.config import Config, Folders
from scanfold.errors import UsageError
from scanfold.storage import durable

OUTPUTS = ("text", "processed", "originals", "failed")
WHOLE_FILE = struct.pack("hhqqi", fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)


def check_nesting(config: Config) -> None:
    places = {name: config.folder(name).resolve() for name in Folders.model_fields}
    for (inner, path), (outer, around) in permutations(places.items(), 2):
        hidden = (
            inner == "state" and path.name.startswith(".") and path != around and outer != "inbox"
        )
        shared = {inner, outer} == {"text", "processed"} and path == around
        if path.is_relative_to(around) and not hidden and not shared:
            raise UsageError(
                f"The {inner} folder {path} lies in the {outer} folder. Move one of them under `folders`."
            )


def check_is_root(config: Config) -> None:
    """Without its config, a root whose folders were moved would look as if nothing had ever failed."""
    if not all(config.folder(name).exists() for name in ("failed", "processed")):
        what = (
            "lacks some of its folders"
            if config.folder("state").exists()
            else "is not a scanfold root"
        )
        raise UsageError(f"{config.root} {what}. Name the root, or its config with --config.")


def prepare(config: Config) -> None:
    check_nesting(config)
    for name in Folders.model_fields:
        path = config.folder(name)
        try:
            path.mkdir(0o700 if name == "state" else 0o777, parents=True, exist_ok=True)
            if name != "inbox":  # an inbox that we may only read is served too
                tempfile.TemporaryFile(dir=path, prefix=".scanfold-").close()
            else:
                os.scandir(path).close()
        except OSError as error:
            if error.errno not in durable.FULL:  # that passes, and the daemon waits for it
                remedy = f"Give this user access, or move it with folders.{name}."
                raise UsageError(
                    f"Cannot use the {name} folder {path}: {error.strerror}. {remedy}"
                ) from None
    with suppress(OSError):
        config.folder("state").chmod(0o700)


@contextmanager
def claimed(config: Config) -> Iterator[None]:
    """Hold the root's lock. The kernel lets go of it however we end."""
    try:
        descriptor = os.open(config.folder("state") / "lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise UsageError(f"Cannot use {error.filename}: {error.strerror}.") from None
    try:
        try:
            fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, WHOLE_FILE)
        except (BlockingIOError, PermissionError):
            raise UsageError(
                f"Another scanfold is serving {config.root} already. See `scanfold status`."
            ) from None
        yield
    finally:
        os.close(descriptor)


def is_claimed(config: Config) -> bool:
    try:
        with (config.folder("state") / "lock").open("rb") as file:
            return bool(
                struct.unpack_from("h", fcntl.fcntl(file, fcntl.F_OFD_GETLK, WHOLE_FILE))[0]
                != fcntl.F_UNLCK
            )
    except FileNotFoundError:
        return False


@contextmanager
def scratch_space(owner: Path | None = None) -> Iterator[Path]:
    """Make a private folder on the local disk. With an owner, first sweep what its last run left behind."""
    prefix = "scanfold-"
    if owner:
        prefix += hashlib.sha256(os.fsencode(owner.resolve())).hexdigest()[:12] + "-"
        for old in Path(tempfile.gettempdir()).glob(prefix + "*"):
            if not old.is_symlink() and old.stat().st_uid == os.geteuid():
                durable.remove_tree(old)
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as folder:
        yield Path(folder)
