"""Writes a file into an archive, whole or not at all, and keeps the file that it replaces."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from scanfold.disk import durable, names, staging
from scanfold.disk.stamps import Stamp, has_writer
from scanfold.tools.convert.attributes import copy_attributes

STAGE_NAME = re.compile(re.escape(names.PRIVATE) + "convert-[0-9a-f]{8}")
OLD_BYTES = "old-bytes"  # in the ledger's folder; it holds replaced files, and nothing prunes it
DIGEST_LENGTH = 24  # so many digits of the checksum tell the kept versions of one name apart


@dataclass(frozen=True)
class StagedFile:
    """A file that is written and synced, and still lies in its stage."""

    stage: staging.Stage
    sha256: str
    info: os.stat_result
    has_same_attributes: bool  # as its model: owner, mode, date, access lists, extended attributes

    def publish(self, name: str, *, replace: bool = False) -> None:
        """Rename it into its folder. Without `replace`, a taken name raises FileExistsError."""
        self.stage.publish(staging.STAGED, name, replace=replace)
        durable.sync(self.stage.target)


@contextmanager
def staged(folder: int, data: BinaryIO, model: BinaryIO) -> Iterator[StagedFile]:
    """Stage `data` in a folder with the attributes of `model`. Unless published, it is removed."""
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
        # A share may ignore a mode or a date without giving an error.
        info = os.lstat(staging.STAGED, dir_fd=stage.folder)
        is_alike = info.st_mode == wanted.st_mode and info.st_mtime_ns == date
        yield StagedFile(stage, content.sha256, info, has_attributes and is_alike)


def is_untouched(folder: int, name: str, file: BinaryIO, before: os.stat_result) -> bool:
    """Whether `name` is still this open file, unchanged, and no local process is writing to it."""
    if has_writer(file.fileno()):
        return False
    now = os.lstat(name, dir_fd=folder)
    if before.st_nlink == 1:
        return Stamp.of(now) == Stamp.of(before)
    # The file has hard links. Converting one of them changes the ctime of all, so ignore that.
    return Stamp.of(now).file_id == Stamp.of(before).file_id and now.st_mode == before.st_mode


def begins_with(file: BinaryIO, start: BinaryIO) -> bool:
    """Whether a file begins with all the bytes of `start`."""
    file.seek(0)
    start.seek(0)
    return all(file.read(len(chunk)) == chunk for chunk in durable.chunks(start))


def sha256_of(file: BinaryIO) -> str:
    """Hash all of an open file."""
    file.seek(0)
    return durable.content_of(file).sha256


def is_stage(name: str) -> bool:
    """Whether a name is that of a stage made by `staged`."""
    return bool(STAGE_NAME.fullmatch(name))


def remove_old_stages(folder: int) -> None:
    """Remove the stages that a killed run left. In an earlier release they were plain files."""
    with os.scandir(folder) as listing:
        for item in (item for item in listing if is_stage(item.name)):
            if item.is_dir(follow_symlinks=False):
                durable.remove_tree(item.name, folder)
            elif item.is_file(follow_symlinks=False):
                durable.remove(folder, item.name)


def keep_old_bytes(state: Path, name: str, old: BinaryIO, new: BinaryIO) -> None:
    """Save a durable copy of a file that is about to be replaced by `new`.

    No copy is needed if the new file begins with the old one's bytes, as it usually does. An
    earlier copy under the same name is never overwritten.
    """
    if begins_with(new, old):
        return
    *folder_names, last_name = OLD_BYTES, *name.split("/")
    sha256 = sha256_of(old)
    with ExitStack() as stack:
        folder = stack.enter_context(durable.opened_folder(state))
        for folder_name in folder_names:
            durable.make_folder(folder, folder_name, 0o700)
            folder = stack.enter_context(durable.opened_folder(folder_name, folder))
        if durable.exists(folder, last_name) and not durable.holds(folder, last_name, sha256):
            last_name = _name_of_version(last_name, sha256)
        if not durable.holds(folder, last_name, sha256):
            with staged(folder, old, model=old) as copy:
                copy.publish(last_name)
        durable.sync(folder)


def _name_of_version(name: str, sha256: str) -> str:
    """Return a name with a checksum in it, for a further version of a kept file."""
    stem, extension = os.path.splitext(names.spelt(name))
    ending = f"-{sha256[:DIGEST_LENGTH]}{extension}"
    return names.shortened(stem, ending) + ending
