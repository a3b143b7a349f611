"""Where do these bytes lie now? People rename and move deliveries, so only a checksum can tell."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scanfold.deliver import delivered
from scanfold.disk import durable


class Whereabouts:
    """Looks through some folders, once and only if it has to."""

    def __init__(self, tops: Iterable[Path]) -> None:
        self._tops = list(dict.fromkeys(tops))
        self._checksums: dict[Path, str] = {}

    def copies(self, sha256: str, size: int) -> list[Path]:
        """Return every file with these bytes. Only those of the right size are read."""
        return [path for path in self._by_size.get(size, ()) if self.checksum(path) == sha256]

    def checksum(self, path: Path) -> str:
        """Return a file's checksum; nothing if it cannot be read, or is a link."""
        if path not in self._checksums:
            self._checksums[path] = ""
            with (
                suppress(OSError),
                durable.opened_folder(path.parent) as folder,
                durable.open_regular(folder, path.name) as file,
            ):
                self._checksums[path] = durable.content_of(file).sha256
        return self._checksums[path]

    def named(self, ending: str) -> list[Path]:
        """Return every file whose name ends so."""
        return [one for each in self._by_size.values() for one in each if one.name.endswith(ending)]

    @cached_property
    def _by_size(self) -> dict[int, list[Path]]:
        by_size = defaultdict(list)
        for top in self._tops:
            for prefix, folder, files in delivered.walk(top):
                parent = top / prefix
                for name in files:
                    with suppress(OSError):
                        info = os.lstat(name, dir_fd=folder)
                        if stat.S_ISREG(info.st_mode):
                            by_size[info.st_size].append(parent / name)
        return by_size
