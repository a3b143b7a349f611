"""What a browser's keys allow. Every answer comes from the disk, and lasts for one request.

A key shows a file only if everybody who can read its `Open.html` can read that file. It changes the
file only if they can all write to its folder too. A browser has the rights of each of its keys.
"""

import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

from scanfold.catalogue.row import Row
from scanfold.desk.site import Site
from scanfold.desk.tasks import CheckedFile
from scanfold.disk import durable
from scanfold.disk.permissions import ENTER, LIST, READ, WRITE, Permissions, permissions_of
from scanfold.disk.readers import all_may_read
from scanfold.disk.stamps import FileId, Stamp
from scanfold.followers.keys.records import Key
from scanfold.workers.follower_tasks import SharedFile


class Rights:
    """The rights of some valid keys. Its methods block. `top` is a key under `folders`."""

    def __init__(self, site: Site, keys: Sequence[Key]) -> None:
        self._site = site
        self._keys = keys
        self._by_barrier: dict[Permissions, set[int]] = {}
        self._by_folder: dict[tuple[str, str, int], set[int]] = {}

    def may_list(self, top: str, folder: str) -> bool:
        """Whether the names in a folder may be seen."""
        return bool(self._into(top, folder, LIST))

    def may_write(self, top: str, folder: str) -> bool:
        """Whether files may be added to a folder and removed from it."""
        return bool(self._into(top, folder, LIST) & self._into(top, folder, WRITE | ENTER))

    def may_drop_into(self, folder: str) -> bool:
        """Whether files may be put in a folder of the inbox, even one that cannot be listed."""
        return bool(self._into("inbox", folder, WRITE | ENTER, sticky_counts=False))

    def may_read(self, row: Row) -> bool:
        """Whether a document may be shown. It must be the very file that the catalogue knows."""
        return bool(self._readers_of(row))

    def may_change(self, row: Row) -> bool:
        """Whether a document may be corrected, edited, retried or marked as done."""
        if row.spot is None:
            return False
        folder = row.spot.name.rpartition("/")[0]
        return bool(self._readers_of(row) & self._into(row.spot.folder, folder, WRITE | ENTER))

    def open(self, top: str, name: str, file_id: FileId | None = None) -> BinaryIO | None:
        """Open a file, if it may be read and is the one with this `file_id`."""
        return self._open(top, name, file_id)[0]

    def checked(self, top: str, name: str) -> CheckedFile | None:
        """Return a file for a worker, if it may be read."""
        stream = self.open(top, name)
        if stream is None:
            return None
        with stream:
            file_id = Stamp.of(os.fstat(stream.fileno())).file_id
        return CheckedFile(SharedFile(self._site.config.folder(top), name), file_id)

    def _readers_of(self, row: Row) -> set[int]:
        if row.spot is None or row.file_id is None:
            return set()
        stream, readers = self._open(*row.spot, row.file_id)
        if stream:
            stream.close()
        # Another file may have been saved over it, and the row's fields be those of a private one.
        if readers and row.is_edited and row.report_spot:
            report, report_readers = self._open(*row.report_spot, None)
            if report:
                report.close()
            if self._site.updater.trees.stamp_at(row.report_spot):
                return readers & report_readers
        return readers

    def _open(
        self, top: str, name: str, file_id: FileId | None
    ) -> tuple[BinaryIO | None, set[int]]:
        """Return the open file and the keys that may read it, or else None and no keys."""
        readers = self._into(top, name.rpartition("/")[0], LIST)
        if not readers:
            return None, set()
        try:
            stream = SharedFile(self._site.config.folder(top), name).opened()
        except OSError:
            return None, set()
        readers = readers & self._through([permissions_of(stream.fileno(), READ)])
        if readers and file_id in (None, Stamp.of(os.fstat(stream.fileno())).file_id):
            return stream, readers
        stream.close()
        return None, set()

    def _into(self, top: str, folder: str, needs: int, sticky_counts: bool = True) -> set[int]:
        """Return the keys whose holders can reach a folder and have the right `needs` on it."""
        asked = top, folder, needs if sticky_counts else -needs
        if asked not in self._by_folder:
            self._by_folder[asked] = set()
            names = folder.split("/") if folder else []
            if {"", ".", ".."} & set(names):
                return set()
            path = self._site.config.folder(top)
            with suppress(OSError, ValueError), durable.below(path, names) as opened:
                way = self._site.folders.permissions_down_to(top, [])
                way += [permissions_of(parent, LIST) for parent in opened[:-1]]
                own = permissions_of(opened[-1], needs)
                if needs & WRITE and sticky_counts and own.mode & stat.S_ISVTX:
                    own = replace(own, mode=own.mode & 0o700)  # people may not touch others' files
                self._by_folder[asked] = self._through([*way, own])
        return self._by_folder[asked]

    def _through(self, barriers: Iterable[Permissions]) -> set[int]:
        """Return the keys, by their index, whose holders all get through some barriers."""
        passing = set(range(len(self._keys)))
        for barrier in barriers:
            if barrier not in self._by_barrier:
                self._by_barrier[barrier] = {
                    index
                    for index, key in enumerate(self._keys)
                    if all_may_read(key.holders, [barrier])
                }
            passing &= self._by_barrier[barrier]
        return passing
