"""Putting a file in an archive: whole or not at all, and with the attributes of its model."""

import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from scanfold.disk import durable, names
from scanfold.inbox.writers import has_writer
from scanfold.state.arrival import Stamp
from scanfold.tools.convert.attributes import copy_attributes

UNFINISHED = names.PRIVATE + "convert-"  # begins the name of a file that is being put in place
UNFINISHED_NAME = re.compile(re.escape(UNFINISHED) + "[0-9a-f]{8}")


@dataclass(frozen=True)
class Staged:
    """A file that is written and synced, and still has a private name."""

    folder: int
    private_name: str
    sha256: str
    info: os.stat_result
    is_like_model: bool  # in its owner, mode, date, access lists and extended attributes

    def publish(self, name: str, *, replace: bool = False) -> None:
        """Give it its name. Unless `replace`, raises FileExistsError if that is taken."""
        durable.rename(self.folder, self.private_name, self.folder, name, replace=replace)
        durable.sync(self.folder)


@contextmanager
def staged(folder: int, data: BinaryIO, model: BinaryIO) -> Iterator[Staged]:
    """Write all of `data` into a folder. It is removed again, unless it gets published."""
    name, wanted = UNFINISHED + secrets.token_hex(4), os.fstat(model.fileno())
    has_attributes = False

    def prepare(descriptor: int) -> None:
        nonlocal has_attributes
        has_attributes = copy_attributes(model.fileno(), descriptor)

    data.seek(0)
    content = durable.create(
        folder, name, durable.chunks(data), prepare=prepare, modified=wanted.st_mtime_ns
    )
    try:
        info = os.lstat(name, dir_fd=folder)  # a share may ignore a mode or a date in silence
        is_alike = info.st_mode == wanted.st_mode and info.st_mtime_ns == wanted.st_mtime_ns
        yield Staged(folder, name, content.sha256, info, has_attributes and is_alike)
    finally:
        durable.remove(folder, name)


def is_untouched(folder: int, name: str, file: BinaryIO, before: os.stat_result) -> bool:
    """Whether a name still means this open file, as it was, and nobody here is writing to it."""
    if has_writer(file.fileno()):
        return False
    now = os.lstat(name, dir_fd=folder)
    if before.st_nlink == 1:
        return Stamp.of(now) == Stamp.of(before)
    # Replacing one name of a file changes the ctime under its others.
    return Stamp.of(now).file_id == Stamp.of(before).file_id and now.st_mode == before.st_mode


def begins_with(file: BinaryIO, start: BinaryIO) -> bool:
    """Whether a file holds the bytes of another, with or without more behind them."""
    file.seek(0)
    start.seek(0)
    return all(file.read(len(chunk)) == chunk for chunk in durable.chunks(start))


def sha256_of(file: BinaryIO) -> str:
    """Hash all of an open file."""
    file.seek(0)
    return durable.content_of(file).sha256


def is_unfinished(name: str, info: os.stat_result) -> bool:
    """Whether this is a file that a run has not put in place yet."""
    return stat.S_ISREG(info.st_mode) and bool(UNFINISHED_NAME.fullmatch(name))


def clear_unfinished(folder: int) -> None:
    """Remove the files that a killed run did not get to put in place."""
    with os.scandir(folder) as listing:
        for item in listing:
            if UNFINISHED_NAME.fullmatch(item.name) and item.is_file(follow_symlinks=False):
                durable.remove(folder, item.name)
