"""The folder originals/: an exact copy of each scan that we changed, or must not risk losing."""

import os
from contextlib import suppress
from itertools import chain
from pathlib import PurePosixPath
from weakref import WeakKeyDictionary

from scanfold.deliver.folders import OutputFolders, Target
from scanfold.disk import durable, names, staging
from scanfold.disk.stamps import Stamp
from scanfold.events import Event
from scanfold.model import Arrival, Original
from scanfold.places import Place
from scanfold.state.store import Store


class Originals:
    """Copies snapshots to originals/. Its methods block."""

    def __init__(self, store: Store, folders: OutputFolders) -> None:
        self._store = store
        self._folders = folders
        # The last copy of each arrival, so that a stack's original is not read for each part.
        self._kept: WeakKeyDictionary[Arrival, tuple[object, str, Stamp]] = WeakKeyDictionary()

    def keep(self, arrival: Arrival, place: Place, for_good: bool) -> str:
        """Copy an arrival to originals/ unless it is there already, and return its path there."""
        with self._folders.target("originals", place) as target:
            request, path, stamp = self._kept.get(arrival, (None, "", None))
            if request == (place, for_good) and stamp == _stamp_of(target, path):
                return path
            name, is_there = _choose_name(target, arrival, place)
            path = target.mirror.path_of(name)
            if not is_there:
                self._store.arrivals.update(arrival, original=Original(path, place))
                self._copy(arrival, target, name)
            staging.remove_stage(target.mirror.folder, arrival.id)
            durable.sync(target.mirror.folder)
            target.names.add(target.mirror.folder, [name])
            stamp = _stamp_of(target, path)
        kind = "kept-for-good" if for_good else "kept"
        entry = self._store.entry(
            arrival, Event.KEPT, id=f"{arrival.id}-{kind}", original=path, for_good=for_good
        )
        self._store.journal.append(entry, arrival.journal_offset if is_there else None)
        if stamp:
            self._kept[arrival] = (place, for_good), path, stamp
        return path

    def remove(self, arrival: Arrival) -> None:
        """Delete an arrival's copy from originals/, because it has the wrong folder or readers.

        The snapshot is checked first, so that `keep` can make the copy again.
        """
        assert arrival.original
        self._store.arrivals.check_snapshot(arrival)
        with self._folders.holding("originals", arrival.original.name) as folder:
            if folder is not None:
                name = PurePosixPath(arrival.original.name).name
                if durable.holds(folder, name, arrival.sha256):
                    durable.remove(folder, name)
                staging.remove_stage(folder, arrival.id)
                durable.sync(folder)
        self._store.arrivals.update(arrival, original=None)

    def _copy(self, arrival: Arrival, target: Target, name: str) -> None:
        folder, snapshot = target.mirror.folder, self._store.arrivals.snapshot(arrival)
        with staging.new_stage(folder, arrival.id) as stage:
            target.copy(stage, staging.STAGED, snapshot, arrival.sha256, arrival.stamp.modified)
            stage.publish(staging.STAGED, name)


def _stamp_of(target: Target, path: str) -> Stamp | None:
    with suppress(FileNotFoundError):
        return Stamp.of(os.lstat(PurePosixPath(path).name, dir_fd=target.mirror.folder))
    return None


def _choose_name(target: Target, arrival: Arrival, place: Place) -> tuple[str, bool]:
    """Return a name for an original, and whether a file with these bytes has it already."""
    folder, (_, stem, extension) = target.mirror.folder, names.split(place.name)
    redo = arrival.retry.redo if arrival.retry else None
    if redo and redo.original:
        with suppress(PermissionError):
            if durable.holds(folder, redo.original, arrival.sha256):
                return redo.original, True
    stem = names.accepted(folder, stem, ".json")
    # A scanner may give every scan the same name. With the checksum in the name, instead of a
    # number, we find an existing copy without reading all the others.
    suffix = f"-{arrival.sha256[:8]}"
    with_checksum = names.stems(names.shortened(stem, suffix + ".json") + suffix)
    for candidate in chain([names.numbered(stem, 1)], with_checksum):
        name = candidate + extension
        if not target.names.is_taken(folder, name):
            return name, False
        with suppress(PermissionError):
            if durable.holds(folder, name, arrival.sha256):
                return name, True
    raise AssertionError("the names never run out")
