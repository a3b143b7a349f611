"""Keeping a file that is about to be replaced, unless its bytes are the start of the new one."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from scanfold.disk import durable, names
from scanfold.tools.convert import placing

FOLDER = "old-bytes"  # in the ledger's folder; nothing prunes it
DIGEST_LENGTH = 24  # tells the versions of one name apart


def keep_old_bytes(state: Path, name: str, old: BinaryIO, new: BinaryIO) -> None:
    """Return once `old` can be had again, even after a power cut. No kept file is overwritten."""
    if placing.begins_with(new, old):
        return
    *folder_names, last_name = FOLDER, *name.split("/")
    sha256 = placing.sha256_of(old)
    with ExitStack() as stack:
        folder = stack.enter_context(durable.opened_folder(state))
        for folder_name in folder_names:
            durable.make_folder(folder, folder_name, 0o700)
            folder = stack.enter_context(durable.opened_folder(folder_name, folder))
        if durable.exists(folder, last_name) and not durable.holds(folder, last_name, sha256):
            last_name = _name_of_version(last_name, sha256)
        if not durable.holds(folder, last_name, sha256):
            with placing.staged(folder, old, model=old) as copy:
                copy.publish(last_name)
        durable.sync(folder)


def _name_of_version(name: str, sha256: str) -> str:
    stem, extension = os.path.splitext(names.spelt(name))
    ending = f"-{sha256[:DIGEST_LENGTH]}{extension}"
    return names.shortened(stem, ending) + ending
