"""The one place that knows how to make a change survive a crash, and that deletes a document.

The order is always the same: write under a private name, sync, rename, sync the folder. Functions
that take a `folder` work on a descriptor, so that a link put in the path cannot redirect them.
"""

import ctypes
import errno
import hashlib
import os
import shutil
import stat
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from scanfold import threads

CHUNK = 2**20
SLOWEST_SYNC = 2**20  # bytes a second; a sync that is slower than this counts as hanging
RENAME_NOREPLACE = 1
FULL = (errno.ENOSPC, errno.EDQUOT)
UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)
_libc = ctypes.CDLL(None, use_errno=True)

stopping = threading.Event()  # set at shutdown, to break off long copies


class Content(NamedTuple):
    """What tells one file's bytes from another's."""

    sha256: str
    size: int


@contextmanager
def opened_folder(path: Path | str, parent: int | None = None) -> Iterator[int]:
    """Open a configured folder, or, without following a link, a folder in `parent`."""
    flags = os.O_RDONLY | os.O_DIRECTORY | (0 if parent is None else os.O_NOFOLLOW)
    descriptor = os.open(path, flags, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def below(top: Path, names: Sequence[str]) -> Iterator[list[int]]:
    """Open `top` and each folder on the way down from it, following no link."""
    with ExitStack() as stack:
        folders = [stack.enter_context(opened_folder(top))]
        for name in names:
            folders.append(stack.enter_context(opened_folder(name, folders[-1])))
        yield folders


def open_regular(folder: int, name: str) -> BinaryIO:
    """Open for reading. A link or a special file counts as absent."""
    if stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode):
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
        descriptor = os.open(name, flags, dir_fd=folder)
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return os.fdopen(descriptor, "rb", buffering=0)
        os.close(descriptor)
    raise FileNotFoundError(errno.ENOENT, "Not a regular file", name)


def exists(folder: int, name: str) -> bool:
    """Whether anything has this name. An error other than its absence is raised."""
    try:
        os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return False
    return True


def chunks(file: BinaryIO) -> Iterator[bytes]:
    """Read the rest of a file piece by piece, and stop at shutdown."""
    while chunk := file.read(CHUNK):
        if stopping.is_set():
            raise InterruptedError(errno.EINTR, "Shutting down")
        threads.progress()
        yield chunk


def content_of(file: BinaryIO, most_bytes: int = sys.maxsize) -> Content:
    """Hash the rest of an open file, or only the start of that."""
    digest, size = hashlib.sha256(), 0
    for whole_chunk in chunks(file):
        chunk = whole_chunk[: most_bytes - size]
        digest.update(chunk)
        size += len(chunk)
    return Content(digest.hexdigest(), size)


def checksum_of(path: Path) -> str:
    """Return a file's checksum, or "" if it cannot be read or is a link."""
    with (
        suppress(OSError),
        opened_folder(path.parent) as folder,
        open_regular(folder, path.name) as file,
    ):
        return content_of(file).sha256
    return ""


def holds(folder: int, name: str, sha256: str) -> bool:
    """Whether there is a file of this name with these bytes."""
    try:
        with open_regular(folder, name) as file:
            return content_of(file).sha256 == sha256
    except FileNotFoundError:
        return False


def create(
    folder: int,
    name: str,
    data: Iterable[bytes],
    mode: int = 0o600,
    *,
    prepare: Callable[[int], object] | None = None,
    modified: int | None = None,
) -> Content:
    """Write and sync a new file. Its name is safe only after the folder's next sync.

    `prepare` gets its descriptor while it is still empty. `modified` is its date, in nanoseconds.
    Where the file system allows, it has no name until it is whole, so that nobody can take a part.
    """
    descriptor, named = _open_new(folder, name, mode)
    digest, size = hashlib.sha256(), 0
    try:
        with open(descriptor, "wb") as file:
            if prepare:
                prepare(descriptor)
            for chunk in data:
                digest.update(chunk)
                size += file.write(chunk)
            file.flush()
            threads.progress(next_seconds=size / SLOWEST_SYNC)
            os.fsync(descriptor)
            if modified is not None:
                _set_date(descriptor, modified)
            if not named:
                os.link(f"/proc/self/fd/{descriptor}", name, dst_dir_fd=folder)
    except Exception:
        if named:
            remove(folder, name)
        raise
    threads.progress()
    return Content(digest.hexdigest(), size)


def _open_new(folder: int, name: str, mode: int) -> tuple[int, bool]:
    """Return a descriptor, and whether the file has its name already."""
    try:
        return os.open(".", os.O_WRONLY | os.O_TMPFILE, mode, dir_fd=folder), False
    except OSError as error:
        if error.errno not in (*UNSUPPORTED, errno.EISDIR):
            raise
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW
    return os.open(name, flags, mode, dir_fd=folder), True


def _set_date(descriptor: int, modified: int) -> None:
    try:
        os.utime(descriptor, ns=(os.fstat(descriptor).st_atime_ns, modified))
    except OSError as error:  # on a share that gives every file to one owner, only that one may
        if error.errno not in (*UNSUPPORTED, errno.EPERM, errno.EACCES):
            raise


def write(path: Path, data: bytes) -> None:
    """Replace one of our own files in a single step."""
    temporary = f".{path.name}.new"
    with opened_folder(path.parent) as folder:
        remove(folder, temporary)
        create(folder, temporary, [data])
        rename(folder, temporary, folder, path.name, replace=True)
        sync(folder)


def append(path: Path, line: bytes) -> None:
    """Add a line to one of our own files, wholly or not at all."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        size = os.fstat(descriptor).st_size
        if size and os.pread(descriptor, 1, size - 1) != b"\n":  # a power cut tore the last one
            line = b"\n" + line
        try:
            if os.write(descriptor, line + b"\n") <= len(line):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            os.fsync(descriptor)
            if not size:
                with opened_folder(path.parent) as folder:
                    sync(folder)
        except OSError:
            os.ftruncate(descriptor, size)
            raise
    finally:
        os.close(descriptor)


def sync(folder: int) -> None:
    """Make the names in a folder last."""
    try:
        os.fsync(folder)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network file systems cannot, and need not
            raise
    threads.progress()


def make_folder(parent: int, name: str, mode: int) -> None:
    """Make a folder, unless it is there."""
    with suppress(FileExistsError):
        os.mkdir(name, mode, dir_fd=parent)
        sync(parent)


def make_own_folder(path: Path) -> None:
    """Make a private folder in one that has to be there: a missing parent may be a lost mount."""
    with opened_folder(path.parent) as parent:
        make_folder(parent, path.name, 0o700)


@contextmanager
def private_folder(parent: int, name: str) -> Iterator[int]:
    """Make and open an empty folder that only we may enter. The caller removes it."""
    remove_tree(name, parent)
    make_folder(parent, name, 0o700)
    with opened_folder(name, parent) as folder:
        yield folder


def rename(folder: int, name: str, target: int, new_name: str, *, replace: bool = False) -> None:
    """Rename, or raise FileExistsError rather than overwrite. The caller syncs the target."""
    if replace:
        os.replace(name, new_name, src_dir_fd=folder, dst_dir_fd=target)
    elif _libc.renameat2(
        folder, os.fsencode(name), target, os.fsencode(new_name), RENAME_NOREPLACE
    ):
        code = ctypes.get_errno()
        if code not in UNSUPPORTED:
            raise OSError(code, os.strerror(code), new_name)
        _rename_without_flag(folder, name, target, new_name)


def _rename_without_flag(folder: int, name: str, target: int, new_name: str) -> None:
    """NFS has no RENAME_NOREPLACE. A link never overwrites either; without links, look first."""
    try:
        os.link(name, new_name, src_dir_fd=folder, dst_dir_fd=target, follow_symlinks=False)
    except FileExistsError:
        if not os.path.samestat(os.lstat(name, dir_fd=folder), os.lstat(new_name, dir_fd=target)):
            raise
        remove(folder, name)  # an earlier attempt was cut short after its link
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        if exists(target, new_name):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), new_name) from None
        os.rename(name, new_name, src_dir_fd=folder, dst_dir_fd=target)
    else:
        remove(folder, name)


def remove(folder: int, name: str) -> None:
    """Delete a file, if it is there."""
    with suppress(FileNotFoundError):
        os.unlink(name, dir_fd=folder)


def remove_tree(path: Path | str, parent: int | None = None) -> None:
    """Remove one of our own private folders, if it is there."""
    with suppress(FileNotFoundError):
        shutil.rmtree(path, dir_fd=parent)
