"""Putting a file in an archive: whole or not at all, and with all the attributes of its model."""

import errno
import os
import secrets
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from scanfold.convert.tree import UNFINISHED
from scanfold.intake.writers import has_writer
from scanfold.records.arrival import Stamp
from scanfold.storage import durable
from scanfold.storage import permissions as unix

ACLS = (unix.ACL, unix.DEFAULT_ACL)
OF_THE_CONTENTS = ("security.ima", "security.evm", "security.capability")


class RefusedError(Exception):
    """A file is left as it is. The message says why."""


def place(
    data: Path, target: Path, model: Path, in_place: bool, may_replace: Callable[[], bool]
) -> None:
    """Write `data` under the name `target`. What is there gives way only if `may_replace`."""
    private = UNFINISHED + secrets.token_hex(4)
    with durable.opened_folder(target.parent) as folder, data.open("rb") as file:
        like = partial(copy_attributes, model, must_match=in_place)
        try:
            modified = model.lstat().st_mtime_ns
            durable.create(folder, private, durable.chunks(file), prepare=like, modified=modified)
            durable.rename(folder, private, folder, target.name, replace=may_replace())
        except FileExistsError:
            why = "It was changed meanwhile" if target == model else f"{target} is in the way"
            raise RefusedError(f"{why}, so nothing was written.") from None
        finally:
            durable.remove(folder, private)
        durable.sync(folder)


def is_unchanged(path: Path, before: os.stat_result) -> bool:
    """Whether a file is still as it was, and nobody here has it open for writing."""
    try:
        with (
            durable.opened_folder(path.parent) as folder,
            durable.open_regular(folder, path.name) as file,
        ):
            return _is_same(os.fstat(file.fileno()), before) and not has_writer(file.fileno())
    except FileNotFoundError:
        raise RefusedError("It was taken away meanwhile, so nothing was written.") from None


def _is_same(now: os.stat_result, before: os.stat_result) -> bool:
    """We change the other times of a file with hard links ourselves, as we replace one of them."""
    if before.st_nlink > 1:
        return Stamp.of(now).file_id == Stamp.of(before).file_id
    return Stamp.of(now) == Stamp.of(before)


def check_unchanged(path: Path, before: os.stat_result) -> None:
    """Raise RefusedError unless what was made of a file is still true of it."""
    if not _is_same(path.lstat(), before):
        raise RefusedError("It was changed meanwhile, so nothing was written.")


def copy_attributes(model: Path, target: int, must_match: bool = False) -> None:
    """Copy owner, access list, extended attributes and mode. What cannot be copied only narrows."""
    info = model.lstat()
    unix.set_owner(target, uid=info.st_uid)
    unix.set_owner(target, gid=info.st_gid)
    now, mode = os.fstat(target), stat.S_IMODE(info.st_mode)
    is_same = _copy_extended(model, target) and now.st_gid == info.st_gid
    if must_match and not (is_same and now.st_uid == info.st_uid):
        raise RefusedError("Its owner or its attributes cannot be kept. Convert it as root.")
    is_for_all = mode & stat.S_IRGRP and mode & stat.S_IROTH and unix.ACL not in _listed(model)
    unix.set_mode(target, mode if is_same else mode & (0o755 if is_for_all else 0o700))


def begins_with(path: Path, start: Path) -> bool:
    """Whether a file is another with something appended."""
    with path.open("rb") as new, start.open("rb") as old:
        return all(new.read(len(chunk)) == chunk for chunk in durable.chunks(old))


def _copy_extended(model: Path, target: int) -> bool:
    wanted, is_whole = _listed(model), True
    for name in set(ACLS) - set(wanted):
        with suppress(OSError):  # one that it has inherited from its folder
            os.removexattr(target, name)
    for name in set(wanted) - set(OF_THE_CONTENTS):
        try:
            os.setxattr(target, name, os.getxattr(model, name, follow_symlinks=False))
        except OSError as error:
            if error.errno in durable.FULL:
                raise
            is_whole &= name.startswith("security.")  # a label is the system's to give
    return is_whole


def _listed(path: Path) -> list[str]:
    try:
        return os.listxattr(path, follow_symlinks=False)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return []
