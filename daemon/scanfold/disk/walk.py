"""Walking a tree of folders without following a link. The daemon and every command use this."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scanfold import threads
from scanfold.disk import durable

# The recycle bins, snapshots and thumbnails of file servers, in small letters.
SYSTEM_FOLDERS = {
    *("@eadir", "#recycle", "#snapshot", "@tmp", "@sharebin", "@sharesnap"),  # Synology
    *("@recycle", "@recently-snapshot", "@transcode", "@__thumb"),  # QNAP
    *("$recycle.bin", "recycler", "system volume information"),  # Windows
    *("network trash folder", "temporary items", "__macosx"),  # macOS
    "~snapshot",  # NetApp
    "lost+found",
}


@dataclass(frozen=True, slots=True)
class TreeEntry:
    """A file, a folder or a link that the walk has found."""

    path: str  # below the top of the walk
    info: os.stat_result  # of the link itself, if it is one
    parent: int  # the folder that holds it; this descriptor is closed when the walk moves on

    @property
    def name(self) -> str:
        """Its name in its own folder."""
        return self.path.rpartition("/")[2]

    @property
    def is_folder(self) -> bool:
        """Whether it is a folder, and not a link to one."""
        return stat.S_ISDIR(self.info.st_mode)

    @property
    def is_file(self) -> bool:
        """Whether it is a regular file."""
        return stat.S_ISREG(self.info.st_mode)


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A folder that cannot be listed, or a name for which `stat` fails."""

    path: str  # empty for the top of the walk
    error: OSError


def is_skipped_folder(name: str) -> bool:
    """Whether a folder is hidden or belongs to the file server, so that scanfold stays out."""
    return name.startswith(".") or name.lower() in SYSTEM_FOLDERS


def walk(
    top: Path,
    may_enter: Callable[[TreeEntry], bool] = lambda folder: not is_skipped_folder(folder.name),
    may_look_at: Callable[[str], bool] = lambda path: True,
) -> Iterator[TreeEntry | Unreadable]:
    """Yield all that lies below a folder, sorted by name, and each folder before its contents.

    A folder that `may_enter` refuses is yielded without its contents. A path that `may_look_at`
    refuses is not touched at all, which is how a caller goes round a mount that hangs.
    """

    def contents(folder: int, path: str) -> Iterator[TreeEntry | Unreadable]:
        for name in _names_in(folder):
            child = f"{path}/{name}" if path else name
            if not may_look_at(child):
                continue
            threads.progress(at=child)
            try:
                entry = TreeEntry(child, os.lstat(name, dir_fd=folder), folder)
            except FileNotFoundError:
                continue
            except PermissionError:
                raise  # the folder can be listed but not entered, which holds for all its names
            except OSError as error:
                yield Unreadable(child, error)
                continue
            yield entry
            if entry.is_folder and may_enter(entry):
                try:
                    with durable.opened_folder(name, folder) as inner:
                        yield from contents(inner, child)
                except (FileNotFoundError, NotADirectoryError):
                    pass
                except OSError as error:
                    yield Unreadable(child, error)

    try:
        with durable.opened_folder(top) as start:
            yield from contents(start, "")
    except OSError as error:
        yield Unreadable("", error)


def files(top: Path) -> Iterator[TreeEntry]:
    """Yield the regular files below a folder, leaving out the sub-folders that cannot be read.

    A missing folder has no files. Any other error of the folder itself is raised.
    """
    for entry in walk(top):
        if isinstance(entry, TreeEntry):
            if entry.is_file:
                yield entry
        elif not entry.path:
            with suppress(FileNotFoundError):
                raise entry.error


def subfolders(top: Path, depth: int) -> Iterator[str]:
    """Yield the path of each folder down to `depth` levels below `top`, parents first.

    This is much quicker than `walk`, since it looks at no file. What cannot be listed is empty.
    """

    def inside(folder: int, path: str, levels: int) -> Iterator[str]:
        threads.progress()
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        for name in sorted(name for name in names if not is_skipped_folder(name)):
            yield path + name
            if levels > 1:
                with suppress(OSError), durable.opened_folder(name, folder) as inner:
                    yield from inside(inner, f"{path}{name}/", levels - 1)

    with suppress(OSError), durable.opened_folder(top) as start:
        yield from inside(start, "", depth)


def _names_in(folder: int) -> list[str]:
    names = []
    with os.scandir(folder) as entries:
        for entry in entries:
            threads.progress()
            names.append(entry.name)
    return sorted(names)
