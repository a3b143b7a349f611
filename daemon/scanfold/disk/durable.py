"""Writing, renaming and deleting files so that the change survives a crash.

A write always goes in this order: write under a private name, sync, rename, sync the folder.
Functions that take a `folder` work on a descriptor, so that a link put in the path cannot redirect
them.

Where is a file deleted? A user's file is deleted only by `remove`, or overwritten by `rename` with
`replace=True`. Neither checks anything. The conditions stand with these callers:

- `inbox/files.py` deletes a scan from the inbox, once it is delivered and still unchanged.
- `deliver/replacing.py` deletes an earlier result that a retry or a continued scan replaces. If
  both have one name, `deliver/publish.py` overwrites it under the same conditions.
- `deliver/originals.py` deletes a copy in originals/ when its scan has moved or been restricted,
  and then makes it anew.
- `followers/retention.py` deletes an original after `output.keep_originals_days`.
- `tools/forget/findings.py` decides what `scanfold forget` deletes. `removal.py` beside it and
  `followers/forgetting.py` delete it.
- `tools/convert/in_place.py` and `out.py` overwrite a PDF for `scanfold convert`.
- `jobs/retry.py` overwrites an inbox file only with the same bytes.
- `tools/spreadsheet.py` overwrites the file that `scanfold export --out` names.
- `followers/companions.py` deletes a report or a text file once it is written at its new place.

All other callers delete files that scanfold itself made: reports, text files, pictures, pages in
to-check/, and work files. Our own copy of a scan is deleted by `state/arrivals.py`.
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
    """The checksum and size of a file's bytes."""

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
    """Open a file for reading. A link or a special file raises FileNotFoundError."""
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
    """Yield the rest of a file piece by piece. Raises InterruptedError at shutdown."""
    while chunk := file.read(CHUNK):
        if stopping.is_set():
            raise InterruptedError(errno.EINTR, "Shutting down")
        threads.progress()
        yield chunk


def content_of(file: BinaryIO, most_bytes: int = sys.maxsize) -> Content:
    """Return the checksum and size of the rest of an open file, up to `most_bytes`."""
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
    """Write and sync a new file. The caller syncs the folder, to make the name last too.

    `prepare` gets the descriptor while the file is still empty. `modified` is the file's date, in
    nanoseconds. Where the file system allows, the file has no name until it is complete, so that
    nobody can take half of it.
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
    """Open a new file, with no name if possible. Return its descriptor, and whether it has one."""
    try:
        return os.open(".", os.O_WRONLY | os.O_TMPFILE, mode, dir_fd=folder), False
    except OSError as error:
        if error.errno not in (*UNSUPPORTED, errno.EISDIR):
            raise
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW
    return os.open(name, flags, mode, dir_fd=folder), True


def _set_date(descriptor: int, modified: int) -> None:
    """Set a file's modification time, if the file system lets us."""
    try:
        os.utime(descriptor, ns=(os.fstat(descriptor).st_atime_ns, modified))
    except OSError as error:  # some shares give every file to one owner, who alone may do this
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
        if size and os.pread(descriptor, 1, size - 1) != b"\n":  # the last line was cut short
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
    """Write a folder's entries to the disk, so that new names survive a power cut."""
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
    """Make a private folder. Its parent is not made, since that may be a missing mount."""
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
    """Rename without overwriting where RENAME_NOREPLACE is missing, as on NFS.

    It makes a hard link, which never overwrites. Without hard links, it checks the name first.
    """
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
    """Delete a file, if it is there. The module's docstring lists who deletes what."""
    with suppress(FileNotFoundError):
        os.unlink(name, dir_fd=folder)


def remove_tree(path: Path | str, parent: int | None = None) -> None:
    """Remove one of our own private folders, if it is there."""
    with suppress(FileNotFoundError):
        shutil.rmtree(path, dir_fd=parent)
