"""The folders under `--out`: private while they are filled, and like their sources at the end."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from scanfold.disk import durable
from scanfold.tools.convert import placing, tree
from scanfold.tools.convert.attributes import OWNER_ONLY, copy_attributes, lets_in_more
from scanfold.tools.convert.ledger import Ledger
from scanfold.tools.convert.tree import Entry, Location, RefusedError

NO_FOLDER = "{} is a link or a file, where a folder belongs."
TOO_OPEN = (
    "{} is open to people whom {} keeps out, so nothing was put in it. "
    "Give it the same group and mode, or name a new folder."
)


def prepare_folder(source: Entry, out: Path, ledger: Ledger) -> None:
    """Make a folder's copy, or check the one that is there. Raises RefusedError."""
    target = Location(out, source.name)
    if not target.exists:
        ledger.note_unfinished_folder(source.name)
        _make(target)
    if target.path.is_symlink() or not target.path.is_dir():
        raise RefusedError(NO_FOLDER.format(target.path))
    with source.opened_folder() as model, target.opened_folder() as folder:
        placing.clear_unfinished(folder)
        is_too_open = lets_in_more(folder, model)
        is_ours = ledger.is_unfinished_folder(source.name)
        if is_too_open and not is_ours and os.listdir(folder):  # others rely on it as it is
            raise RefusedError(TOO_OPEN.format(target.path, source.path))
        if is_too_open or _is_read_only_copy(folder, source):
            os.fchmod(folder, OWNER_ONLY)
            ledger.note_unfinished_folder(source.name)


def finish_folders(source: Path, out: Path, ledger: Ledger) -> None:
    """Give our folders their dates, and their modes, which may forbid writing."""
    for entry in tree.walk(source):
        if not isinstance(entry, Entry) or not entry.is_folder:
            continue
        if not ledger.is_unfinished_folder(entry.name):
            continue
        with (
            suppress(PermissionError, FileNotFoundError, NotADirectoryError),  # it stays private
            entry.opened_folder() as model,
            Location(out, entry.name).opened_folder() as folder,
        ):
            copy_attributes(model, folder)
            os.utime(folder, ns=(entry.info.st_atime_ns, entry.info.st_mtime_ns))
            ledger.note_finished_folder(entry.name)


def _make(target: Location) -> None:
    if not target.name:
        durable.make_own_folder(target.top)
        return
    with target.opened_parent() as parent:
        durable.make_folder(parent, target.last_name, OWNER_ONLY)


def _is_read_only_copy(folder: int, source: Entry) -> bool:
    """An earlier run gave it the mode of a read-only source, such as a disc."""
    info = os.fstat(folder)
    is_read_only = not info.st_mode & stat.S_IWUSR
    return is_read_only and info.st_mode == source.info.st_mode and info.st_uid == os.geteuid()
