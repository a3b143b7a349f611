"""The one place that knows how to make a change survive a crash, and the only one that deletes a document.

The order is always the same: write under a private name, sync, rename, sync the folder. Functions that take a
`folder` work on a descriptor, so that a link put in the path meanwhile cannot redirect them.
"""

import ctypes
import errno
import hashlib
import os
import shutil
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

CHUNK = 2**20
RENAME_NOREPLACE = 1
FULL = (errno.ENOSPC, errno.EDQUOT)
_libc = ctypes.CDLL(None, use_errno=True)

stopping = threading.Event()  # set at shutdown, to break off long copies


class Content(NamedTuple):
    sha256: str
    size: int


@contextmanager
def opened_folder(path: Path | str, parent: int | None = None) -> Iterator[int]:
    """Open a configured folder, or, without following a link, a folder in `parent`."""
    descriptor = os.open(
        path, os.O_RDONLY | os.O_DIRECTORY | (0 if parent is None else os.O_NOFOLLOW), dir_fd=parent
    )
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def open_regular(folder: int, name: str) -> BinaryIO:
    """Open for reading. A link or a special file counts as absent."""
    if stat.S_ISREG(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
        descriptor = os.open(
            name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=folder
        )
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return os.fdopen(descriptor, "rb", buffering=0)
        os.close(descriptor)
    raise FileNotFoundError(errno.ENOENT, "Not a regular file", name)


def exists(folder: int, name: str) -> bool:
    try:
        os.stat(name, dir_fd=folder, follow_symlinks=False)
    except FileNotFoundError:
        return False
    return True


def chunks(file: BinaryIO) -> Iterator[bytes]:
    while chunk := file.read(CHUNK):
        if stopping.is_set():
            raise InterruptedError(errno.EINTR, "Shutting down")
        yield chunk


def content_of(file: BinaryIO) -> Content:
    digest, size = hashlib.sha256(), 0
    for chunk in chunks(file):
        digest.update(chunk)
        size += len(chunk)
    return Content(digest.hexdigest(), size)


def holds(folder: int, name: str, sha256: str) -> bool:
    try:
        with open_regular(folder, name) as file:
            return content_of(file).sha256 == sha256
    except FileNotFoundError:
        return False


def corrupted(path: Path) -> OSError:
    return OSError(errno.EIO, f"{path} no longer holds what was written to it")


def create(folder: int, name: str, data: Iterable[bytes], mode: int = 0o600) -> Content:
    """Write and sync a new file. Its name is safe only after the folder's next sync."""
    digest, size = hashlib.sha256(), 0
    descriptor = os.open(
        name, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW, mode, dir_fd=folder
    )
    try:
        with open(descriptor, "wb") as file:
            for chunk in data:
                digest.update(chunk)
                size += file.write(chunk)
            file.flush()
            os.fsync(descriptor)
    except OSError:
        remove(folder, name)
        raise
    return Content(digest.hexdigest(), size)


def write(path: Path, data: bytes) -> None:
    """Replace one of our own files in a single step."""
    temporary = f".{path.name}.new"
    with opened_folder(path.parent) as folder:
        remove(folder, temporary)
        create(folder, temporary, [data])
        os.replace(temporary, path.name, src_dir_fd=folder, dst_dir_fd=folder)
        sync(folder)


def sync(folder: int) -> None:
    try:
        os.fsync(folder)
    except OSError as error:
        if (
            error.errno != errno.EINVAL
        ):  # some network file systems cannot sync a folder, and need not
            raise


def make_folder(parent: int, name: str, mode: int) -> bool:
    """Return whether it is new."""
    try:
        os.mkdir(name, mode, dir_fd=parent)
    except FileExistsError:
        return False
    sync(parent)
    return True


def rename(folder: int, name: str, target: int, new_name: str, *, replace: bool = False) -> None:
    """Rename, and sync the target. Raises FileExistsError rather than overwrite."""
    if replace:
        os.replace(name, new_name, src_dir_fd=folder, dst_dir_fd=target)
    elif _libc.renameat2(
        folder, os.fsencode(name), target, os.fsencode(new_name), RENAME_NOREPLACE
    ):
        code = ctypes.get_errno()
        if code not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
            raise OSError(code, os.strerror(code), new_name)
        _rename_without_flag(folder, name, target, new_name)
    sync(target)


def _rename_without_flag(folder: int, name: str, target: int, new_name: str) -> None:
    """NFS has no RENAME_NOREPLACE. A link never overwrites either; where there are no links, look first."""
    try:
        os.link(name, new_name, src_dir_fd=folder, dst_dir_fd=target, follow_symlinks=False)
    except FileExistsError:
        if not os.path.samestat(os.lstat(name, dir_fd=folder), os.lstat(new_name, dir_fd=target)):
            raise
        os.unlink(name, dir_fd=folder)  # an earlier attempt was cut short after its link
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        if exists(target, new_name):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), new_name) from None
        os.rename(name, new_name, src_dir_fd=folder, dst_dir_fd=target)
    else:
        os.unlink(name, dir_fd=folder)


def remove(folder: int, name: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(name, dir_fd=folder)


def remove_tree(path: Path | str, parent: int | None = None) -> None:
    """Remove one of our own private folders."""
    with suppress(FileNotFoundError):
        shutil.rmtree(path, dir_fd=parent)
