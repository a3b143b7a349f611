"""Searching all of scanfold's folders for files with certain bytes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable
from scanfold.disk.walk import TreeEntry, Unreadable, is_skipped_folder, walk
from scanfold.errors import TroubleError, explain
from scanfold.state import damaged, layout

REQUIRED = (*layout.OUTPUTS, "inbox")


class AllFiles:
    """The files in every folder that may hold a copy, as they were when this was made.

    Raises TroubleError if one of those folders is missing, or a share in it is not mounted.
    """

    def __init__(self, config: Config) -> None:
        self.unreadable: set[Path] = set()  # sub-folders that could not be searched
        self._by_size: dict[int, list[Path]] = defaultdict(list)
        self._checksums: dict[Path, str] = {}
        folders = OutputFolders(config, may_learn_mounts=False)
        for name in (*REQUIRED, "to_check"):
            for error in folders.missing_mounts(name).values():
                raise error
        required = set(map(config.folder, REQUIRED))
        for top in {*required, config.folder("to_check"), config.folder("state") / damaged.FOLDER}:
            for entry in walk(top, may_enter=_is_no_snapshot):
                if not isinstance(entry, Unreadable):
                    if entry.is_file:
                        self._by_size[entry.info.st_size].append(top / entry.path)
                elif entry.path:
                    self.unreadable.add(top / entry.path)
                elif top in required or not isinstance(entry.error, FileNotFoundError):
                    raise TroubleError(explain("search", entry.error, top))

    def with_bytes(self, checksums: Iterable[str], sizes: Mapping[str, int]) -> set[Path]:
        """Return every file with one of these checksums. Only those of the right size are read."""
        return {
            path
            for sha256 in checksums
            for path in self._by_size.get(sizes.get(sha256, -1), ())
            if self.checksum(path) == sha256
        }

    def ending_in(self, ending: str) -> list[Path]:
        """Return every file whose name ends so."""
        return [path for paths in self._by_size.values() for path in paths if path.suffix == ending]

    def checksum(self, path: Path) -> str:
        """Return a file's checksum, or "" if it cannot be read or is a link."""
        if path not in self._checksums:
            self._checksums[path] = durable.checksum_of(path)
            if not self._checksums[path] and path.is_file():
                self.unreadable.add(path)
        return self._checksums[path]

    def contents(self, path: Path) -> bytes:
        """Return a file's bytes, or none if it cannot be read or is a link."""
        with (
            suppress(OSError),
            durable.opened_folder(path.parent) as folder,
            durable.open_regular(folder, path.name) as file,
        ):
            return file.read()
        return b""


def _is_no_snapshot(folder: TreeEntry) -> bool:
    """Recycle bins and hidden folders are searched too. Snapshots are not: they cannot change."""
    return not (is_skipped_folder(folder.name) and "snap" in folder.name.lower())
