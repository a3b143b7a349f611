"""Putting a file in an archive: whole or not at all, and with the attributes of its model."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from scanfold.disk import durable, names, staging
from scanfold.disk.stamps import Stamp
from scanfold.disk.writers import has_writer
from scanfold.tools.convert.attributes import copy_attributes

UNFINISHED_NAME = re.compile(re.escape(names.PRIVATE) + "convert-[0-9a-f]{8}")  # of our stages


@dataclass(frozen=True)
class Staged:
    """A file that is written and synced, and still lies in its stage."""

    stage: staging.Stage
    sha256: str
    info: os.stat_result
    is_like_model: bool  # in its owner, mode, date, access lists and extended attributes

    def publish(self, name: str, *, replace: bool = False) -> None:
        """Give it its name. Unless `replace`, raises FileExistsError if that is taken."""
        self.stage.publish(staging.STAGED, name, replace=replace)
        durable.sync(self.stage.target)


@contextmanager
def staged(folder: int, data: BinaryIO, model: BinaryIO) -> Iterator[Staged]:
    """Stage all of `data` in a folder. It is removed again, unless it gets published."""
    wanted, has_attributes = os.fstat(model.fileno()), False

    def prepare(descriptor: int) -> None:
        nonlocal has_attributes
        has_attributes = copy_attributes(model.fileno(), descriptor)

    data.seek(0)
    with staging.new_stage(folder, f"convert-{secrets.token_hex(4)}") as stage:
        chunks, date = durable.chunks(data), wanted.st_mtime_ns
        content = durable.create(
            stage.folder, staging.STAGED, chunks, prepare=prepare, modified=date
        )
        # A share may ignore a mode or a date in silence.
        info = os.lstat(staging.STAGED, dir_fd=stage.folder)
        is_alike = info.st_mode == wanted.st_mode and info.st_mtime_ns == date
        yield Staged(stage, content.sha256, info, has_attributes and is_alike)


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


def is_unfinished(name: str) -> bool:
    """Whether this is the name of a stage of ours."""
    return bool(UNFINISHED_NAME.fullmatch(name))


def clear_unfinished(folder: int) -> None:
    """Remove the stages that a killed run left. In an earlier release they were plain files."""
    with os.scandir(folder) as listing:
        for item in (item for item in listing if is_unfinished(item.name)):
            if item.is_dir(follow_symlinks=False):
                durable.remove_tree(item.name, folder)
            elif item.is_file(follow_symlinks=False):
                durable.remove(folder, item.name)
