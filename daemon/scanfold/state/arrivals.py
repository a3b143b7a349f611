"""Storing the arrivals. This is the only module that changes or deletes one.

Each arrival has a folder under `arrivals/`, with its record and its snapshot, which is our copy of
the inbox file. A change is saved to the disk first, and only then made in memory. Methods that
change something block, and may be called from any thread.
"""

import os
import secrets
import threading
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from scanfold.disk import durable
from scanfold.disk.stamps import FileId
from scanfold.errors import DamageError
from scanfold.model import ARRIVAL_MOVES, Arrival, ArrivalState, check_move
from scanfold.places import Place
from scanfold.state import damaged, upgrades

K = TypeVar("K", bound=Hashable)
FOLDER = "arrivals"
RECORD, SNAPSHOT = "arrival.json", "source"
NEW_SNAPSHOT = "source.new"  # its name until the record is saved
LOCKS = 17  # all arrivals share these, since a lock for each would cost a backlog much memory


class Arrivals:
    """All arrivals, saved on the disk and indexed by id, by inbox path and by file."""

    def __init__(self, state: Path) -> None:
        self._state = state
        self._top = state / FOLDER
        self._by_id: dict[str, Arrival] = {}
        self._by_path: dict[str, tuple[Arrival, ...]] = {}
        self._by_file: dict[FileId, tuple[Arrival, ...]] = {}
        self._index_lock = threading.Lock()
        self._locks = [threading.RLock() for _ in range(LOCKS)]
        self._serials = count(1)
        self._unremoved: set[Path] = set()

    def __iter__(self) -> Iterator[Arrival]:
        return iter(list(self._by_id.values()))

    def __contains__(self, arrival: Arrival) -> bool:
        return arrival.id in self._by_id

    def get(self, identifier: str) -> Arrival | None:
        """Return the arrival of this id, unless it has been dropped."""
        return self._by_id.get(identifier)

    def paths(self) -> list[str]:
        """Return each path in the inbox that has an arrival."""
        return list(self._by_path)

    def versions(self, path: str) -> tuple[Arrival, ...]:
        """Return the arrivals that were copied from an inbox path, oldest first."""
        return self._by_path.get(path, ())

    def latest(self, path: str) -> Arrival | None:
        """Return the last version under a path."""
        versions = self.versions(path)
        return versions[-1] if versions else None

    def before(self, arrival: Arrival) -> list[Arrival]:
        """Return the earlier versions under an arrival's path, oldest first."""
        return [version for version in self.versions(arrival.path) if version.order < arrival.order]

    def of_file(self, file_id: FileId) -> Arrival | None:
        """Return the last arrival that was copied from this file, whatever name it had then."""
        found = self._by_file.get(file_id)
        return found[-1] if found else None

    def folder(self, arrival: Arrival) -> Path:
        """Return the folder that holds an arrival's snapshot, records and work files."""
        return self._top / arrival.id

    def snapshot(self, arrival: Arrival) -> Path:
        """Return our copy of an arrival's bytes."""
        return self._top / arrival.id / SNAPSHOT

    def next_order(self) -> int:
        """Return a number that is higher than any `order` so far."""
        return next(self._serials)

    def load(self) -> None:
        """Read the saved arrivals, finish any add or drop that was cut short, set aside damage."""
        for folder in sorted(self._top.glob("*")):
            try:
                arrival = read_arrival(folder)
            except (DamageError, OSError) as error:
                damaged.set_aside(self._state, folder, str(error))
                continue
            if arrival is None or arrival.state is ArrivalState.DROPPED:
                with suppress(OSError):
                    _remove_folder(folder)
                continue
            with suppress(FileNotFoundError):
                (folder / NEW_SNAPSHOT).rename(folder / SNAPSHOT)
            self._index(arrival)
        self._serials = count(1 + max((arrival.order for arrival in self), default=0))

    def copy(self, data: Iterable[bytes]) -> tuple[str, durable.Content]:
        """Make a snapshot under a new id. The caller then calls `add` or `discard_copy`."""
        identifier = f"{self.next_order():010d}-{secrets.token_hex(4)}"
        durable.make_own_folder(self._top)
        try:
            durable.make_own_folder(self._top / identifier)
            with durable.opened_folder(self._top / identifier) as folder:
                return identifier, durable.create(folder, NEW_SNAPSHOT, data)
        except OSError:
            self.discard_copy(identifier)
            raise

    def discard_copy(self, identifier: str) -> None:
        """Remove a snapshot that has not become an arrival."""
        with suppress(OSError):
            (self._top / identifier / RECORD).unlink(missing_ok=True)
            _remove_folder(self._top / identifier)

    def add(self, arrival: Arrival) -> None:
        """Save a new arrival, whose snapshot `copy` has made."""
        folder = self.folder(arrival)
        arrival.write(folder / RECORD)
        (folder / NEW_SNAPSHOT).rename(folder / SNAPSHOT)
        self._index(arrival)

    def move(self, arrival: Arrival, state: ArrivalState, **changes: Any) -> None:
        """Change an arrival's state, and any other fields with it, if `ARRIVAL_MOVES` allows."""
        with self._lock(arrival):
            check_move(ARRIVAL_MOVES, arrival.state, state)
            self._save(arrival, changes | {"state": state})

    def update(self, arrival: Arrival, **changes: Any) -> None:
        """Change any field but the state."""
        assert "state" not in changes
        with self._lock(arrival):
            self._save(arrival, changes)

    def change_place(self, arrival: Arrival, old: Place, new: Place) -> None:
        """Replace an arrival's place, unless it is no longer `old`."""
        with self._lock(arrival):
            if arrival.place == old:
                self._save(arrival, {"place": new})

    def drop(self, arrival: Arrival) -> None:
        """Delete a finished or cancelled arrival, with its snapshot."""
        with self._lock(arrival):
            if arrival not in self:
                return
            self.move(arrival, ArrivalState.DROPPED)
            self._unindex(arrival)
        self._unremoved.add(self.folder(arrival))
        self.sweep()

    def forget(self, arrival: Arrival) -> None:
        """Delete an arrival in whatever state, for `scanfold forget`."""
        with self._lock(arrival):
            self._save(arrival, {"state": ArrivalState.DROPPED})
            self._unindex(arrival)
        self._unremoved.add(self.folder(arrival))
        self.sweep()

    def set_aside(self, arrival: Arrival, why: str) -> None:
        """Move a damaged arrival to damaged/. If its file is in the inbox, it is copied again."""
        with self._lock(arrival):
            damaged.set_aside(self._state, self.folder(arrival), why, arrival.place.name)
            self._unindex(arrival)

    def check_snapshot(self, arrival: Arrival) -> None:
        """Raise DamageError unless the snapshot still holds what was copied."""
        try:
            with self.snapshot(arrival).open("rb") as file:
                is_whole = durable.content_of(file).sha256 == arrival.sha256
        except FileNotFoundError:
            is_whole = False
        if not is_whole:
            raise DamageError("its snapshot is damaged")

    def trim(self, arrival: Arrival, keep: Collection[str] = ()) -> None:
        """Delete an arrival's snapshot and work files, except those in `keep`. Records stay."""
        with durable.opened_folder(self.folder(arrival)) as folder:
            for entry in list(os.scandir(folder)):
                if ".json" in entry.name or entry.name in keep:
                    continue
                if entry.is_dir():
                    durable.remove_tree(entry.name, folder)
                else:
                    durable.remove(folder, entry.name)

    def sweep(self) -> None:
        """Delete the folders of dropped arrivals.

        FUSE and NFS refuse that while a worker has a file open. The next call then tries again.
        """
        for folder in list(self._unremoved):
            with suppress(OSError):
                _remove_folder(folder)
                self._unremoved.discard(folder)

    def _save(self, arrival: Arrival, changes: dict[str, Any]) -> None:
        """Write an arrival's changed record, and then change it in memory and in the indexes."""
        if arrival not in self:
            raise DamageError("its record has been set aside")
        try:
            arrival.model_copy(update=changes).write(self.folder(arrival) / RECORD)
        except FileNotFoundError:
            if not self._state.exists():
                raise
            raise DamageError("its folder in the state folder has been deleted") from None
        # Readers take no lock, so the new index entries are added before the old ones are removed.
        with self._index_lock:
            path, file_id = arrival.path, arrival.stamp.file_id
            for name, value in changes.items():
                setattr(arrival, name, value)
            self._index_by_file(arrival)
            if path != arrival.path:
                _remove_from_index(self._by_path, path, arrival)
            if file_id != arrival.stamp.file_id:
                _remove_from_index(self._by_file, file_id, arrival)

    def _lock(self, arrival: Arrival) -> threading.RLock:
        return self._locks[hash(arrival.id) % LOCKS]

    def _index(self, arrival: Arrival) -> None:
        with self._index_lock:
            self._by_id[arrival.id] = arrival
            self._index_by_file(arrival)

    def _index_by_file(self, arrival: Arrival) -> None:
        """Index an arrival by its inbox file. An edit has none, so the inbox never sees it."""
        if not arrival.edit:
            _add_to_index(self._by_path, arrival.path, arrival)
            _add_to_index(self._by_file, arrival.stamp.file_id, arrival)

    def _unindex(self, arrival: Arrival) -> None:
        with self._index_lock:
            if self._by_id.pop(arrival.id, None) and not arrival.edit:
                _remove_from_index(self._by_path, arrival.path, arrival)
                _remove_from_index(self._by_file, arrival.stamp.file_id, arrival)


def read_arrival(folder: Path) -> Arrival | None:
    """Read an arrival's record. None if the folder never held an arrival, or no longer does."""
    try:
        arrival = Arrival.read(folder / RECORD, upgrades.ARRIVAL)
    except (FileNotFoundError, NotADirectoryError):
        if (folder / SNAPSHOT).exists():
            raise DamageError(f"{RECORD} is missing") from None
        return None
    if arrival.id != folder.name:
        raise DamageError(f"{RECORD} is damaged")
    return arrival


def stored_arrivals(state: Path) -> Iterator[Arrival]:
    """Yield the arrivals whose records can be read, for a command. This changes nothing."""
    for folder in sorted(state.glob(f"{FOLDER}/*")):
        with suppress(DamageError, OSError):
            arrival = read_arrival(folder)
            if arrival and arrival.state is not ArrivalState.DROPPED:
                yield arrival


def _remove_folder(folder: Path) -> None:
    """Delete an arrival's folder, snapshot first: a snapshot with no record counts as damage."""
    (folder / SNAPSHOT).unlink(missing_ok=True)
    durable.remove_tree(folder)


def _add_to_index(index: dict[K, tuple[Arrival, ...]], key: K, arrival: Arrival) -> None:
    others = (other for other in index.get(key, ()) if other is not arrival)
    index[key] = tuple(sorted((*others, arrival), key=lambda version: version.order))


def _remove_from_index(index: dict[K, tuple[Arrival, ...]], key: K, arrival: Arrival) -> None:
    others = tuple(other for other in index[key] if other is not arrival)
    if others:
        index[key] = others
    else:
        del index[key]
