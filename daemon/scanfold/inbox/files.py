"""Copying, comparing and deleting single inbox files, and reading who may read them.

Everything here blocks. `InboxFiles.remove` is where a delivered scan is deleted from the inbox.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple

from scanfold.config import Config
from scanfold.disk import durable, names
from scanfold.disk.access import Access, access_of
from scanfold.disk.permissions import CLOSED
from scanfold.disk.stamps import FolderId, Stamp, has_writer
from scanfold.errors import DamageError, TroubleError
from scanfold.events import Event
from scanfold.inbox import rules
from scanfold.job_inputs import Retry
from scanfold.messages import Trouble
from scanfold.model import Arrival, ArrivalState, Touch
from scanfold.places import Place
from scanfold.state import layout
from scanfold.state.store import Store

RESERVE = 2**20  # bytes that stay free in the state folder, for records and reports


class QueuePosition(NamedTuple):
    """A file's rank, and when it was first seen. `Arrival` has fields of the same names."""

    rank: int
    seen: float


class CopyComparison(Enum):
    """The result of comparing an inbox file with its arrival."""

    SAME = auto()
    CHANGED = auto()
    OPEN_FOR_WRITING = auto()


@dataclass(frozen=True)
class OpenFile:
    """An open inbox file, with the open folders from the inbox down to it."""

    path: str
    folders: list[int]
    file: BinaryIO

    def stamp(self) -> Stamp:
        """Return its stamp as it is now."""
        return Stamp.of(os.fstat(self.file.fileno()))

    def sha256(self) -> str:
        """Return the checksum of its bytes."""
        self.file.seek(0)
        return durable.content_of(self.file).sha256


class InboxFiles:
    """The operations on single inbox files."""

    def __init__(self, config: Config, store: Store) -> None:
        self._config = config
        self._store = store
        self._arrivals = store.arrivals
        self._above = layout.unshared_parents(config)["inbox"]
        self.largest_waiting = 0  # bytes of the largest undelivered arrival; the scheduler sets it

    def take(
        self, path: str, stamp: Stamp, position: QueuePosition, known: Arrival | None
    ) -> Arrival | None:
        """Copy a file as a new arrival, or return `known` if that has the same bytes.

        Return None if the file no longer matches `stamp`.
        """
        with self._opened(path) as opened:
            if not opened.stamp().has_contents_of(stamp):
                return None
            is_same = known and known.stamp.size == stamp.size and known.sha256 == opened.sha256()
            same = known if is_same else None
            if same and self._keep_arrival(same, opened, stamp):
                return same
            has_failed = same and same.has_failed  # touching a failed file asks for another try
            retry = Retry(replaces=same.deliveries[-1]) if same and has_failed else None
            return self._copy(opened, stamp, position, retry)

    def follow(self, arrival: Arrival, path: str, by_us: bool = False) -> bool:
        """Record that an arrival's file is now at `path`. Return False if that is another file."""
        with self._opened(path) as opened:
            stamp = opened.stamp()
            is_copy = stamp.file_id != arrival.stamp.file_id
            if is_copy or stamp.changed != arrival.stamp.changed:
                if opened.sha256() != arrival.sha256:
                    return False  # only its size is the same, or it has a deleted file's inode
                if arrival.is_delivered and not by_us:  # a rename hides a `cp -p` before it
                    self._record_touch(arrival, Touch.REWRITTEN if is_copy else Touch.ATTRIBUTES)
            self._relocate(arrival, opened, stamp)
        return True

    def refresh_access(self, arrival: Arrival) -> bool:
        """Read again who may read an arrival's file. Return whether it is still at its path."""
        place, (*parents, _) = arrival.place, arrival.path.split("/")
        access, is_there = place.access, False
        try:
            with durable.below(self._config.folder("inbox"), parents) as folders:
                now = access_of(self._above, folders, None)
                is_own_folder = parents == place.name.split("/")[:-1]
                access = access.updated(now) if is_own_folder else access.narrowed_by(now)
            with self._opened(arrival.path) as opened:
                stamp = opened.stamp()
                is_there = stamp.inode == arrival.stamp.inode
                if stamp.file_id == arrival.stamp.file_id and is_own_folder:
                    access = self._access(opened)
                elif is_there:  # a later version, which may be this scan continued
                    access = access.narrowed_by(self._access(opened))
        except PermissionError:
            access, is_there = access.narrowed_by(Access(others=(CLOSED,))), True
        except OSError:
            pass
        self._set_access(arrival, place, access)
        return is_there

    def make_private(self, arrival: Arrival) -> None:
        """Let only scanfold's own user read what is made from an arrival."""
        place = arrival.place
        self._set_access(arrival, place, place.access.narrowed_by(Access(others=(CLOSED,))))

    def narrow_to(self, arrival: Arrival, path: str) -> None:
        """Restrict an arrival to those who can also read the inbox file at `path`."""
        place = arrival.place
        try:
            with self._opened(path) as opened:
                other = self._access(opened)
        except OSError:
            other = Access(others=(CLOSED,))
        self._set_access(arrival, place, place.access.narrowed_by(other))

    def restore_snapshot(self, arrival: Arrival) -> None:
        """Copy an arrival's file again, if its snapshot was removed to save space."""
        snapshot = self._arrivals.snapshot(arrival)
        if snapshot.exists():
            return
        with self._opened(arrival.path) as opened, durable.opened_folder(snapshot.parent) as folder:
            durable.create(folder, snapshot.name, durable.chunks(opened.file))

    def _set_access(self, arrival: Arrival, place: Place, access: Access) -> None:
        """Change who may read an arrival, unless it has left `place` meanwhile."""
        if access != place.access:
            self._arrivals.change_place(arrival, place, replace(place, access=access))

    def compare(self, arrival: Arrival) -> CopyComparison:
        """Check an arrival's file against its checksum."""
        with self._opened(arrival.path) as opened:
            return _compare(opened, arrival)

    def remove(self, arrival: Arrival, has_other_name: bool) -> CopyComparison:
        """Delete a delivered file from the inbox, if it is unchanged and nobody is writing to it.

        The file is first renamed to a private name, so that no scanner can open it again, and only
        then compared with its checksum. If it differs, it is put back.

        The arrival is dropped too, unless the file has another name in the inbox: a hard link.
        """
        name, private = PurePosixPath(arrival.path).name, names.PRIVATE + arrival.id
        with self._opened(arrival.path) as opened:
            folder = opened.folders[-1]
            if opened.stamp().links > arrival.stamp.links:
                return CopyComparison.CHANGED
            if not opened.stamp().has_contents_of(arrival.stamp):
                return CopyComparison.CHANGED
            if has_writer(opened.file.fileno()):
                return CopyComparison.OPEN_FOR_WRITING
            opened.file.close()  # SMB renames no open file
            durable.rename(folder, name, folder, private)
            durable.sync(folder)
            with durable.open_regular(folder, private) as moved:
                comparison = _compare(replace(opened, file=moved), arrival)
            if comparison is not CopyComparison.SAME:
                _put_back(folder, private, name)
                return comparison
            if not has_other_name:
                try:
                    self._arrivals.move(arrival, ArrivalState.RELEASED)
                except DamageError:  # without the record, `recover` would not know the file's name
                    _put_back(folder, private, name)
                    raise
            durable.remove(folder, private)
            durable.sync(folder)
        if not has_other_name:
            self._arrivals.drop(arrival)
        return comparison

    def recover(self, private_path: str, arrival: Arrival | None) -> None:
        """Finish or undo a `remove` that left a file under its private name.

        The file is deleted only if its arrival's record says that it was found unchanged.
        """
        *parents, private = private_path.split("/")
        with durable.below(self._config.folder("inbox"), parents) as folders:
            if arrival and arrival.state is ArrivalState.RELEASED:
                durable.remove(folders[-1], private)
                durable.sync(folders[-1])
            elif arrival:
                name = _put_back(folders[-1], private, PurePosixPath(arrival.path).name)
                with suppress(FileNotFoundError):
                    self.follow(arrival, "/".join([*parents, name]), by_us=True)
            else:
                _put_back(folders[-1], private, "recovered.pdf")

    def _keep_arrival(self, arrival: Arrival, opened: OpenFile, stamp: Stamp) -> bool:
        """Update an arrival whose file has a new stamp but the same bytes.

        Return False, and change nothing, if the file is to be processed again.
        """
        touch = rules.touch_of(arrival, stamp)
        is_requested = self._store.retries.find(opened.path, arrival.sha256) is not None
        if touch is None or (is_requested and arrival.is_delivered):
            return False
        self._record_touch(arrival, touch)
        self._relocate(arrival, opened, stamp)
        self._store.retries.remove(opened.path, arrival.sha256)
        return True

    def _record_touch(self, arrival: Arrival, touch: Touch) -> None:
        """Save what happened to an arrival's file. A rewrite, once recorded, stays recorded."""
        if touch is not Touch.NONE and arrival.touch is not Touch.REWRITTEN:
            self._arrivals.update(arrival, touch=touch)

    def _relocate(self, arrival: Arrival, opened: OpenFile, stamp: Stamp) -> None:
        """Save the present path, stamp and readers of an arrival's file.

        Its earlier versions move with it, since it may continue them. They gain no readers.
        """
        place, arrivals = Place(opened.path, self._access(opened)), self._arrivals
        changes: dict[str, object] = {}
        if arrival is not arrivals.latest(opened.path):
            for earlier in arrivals.before(arrival):
                narrower = replace(
                    earlier.place, access=earlier.place.access.narrowed_by(place.access)
                )
                arrivals.update(
                    earlier, path=opened.path, order=arrivals.next_order(), place=narrower
                )
            changes = {"path": opened.path, "order": arrivals.next_order()}
        arrivals.update(arrival, stamp=stamp, place=place, gone_since=None, **changes)

    def _copy(
        self, opened: OpenFile, stamp: Stamp, position: QueuePosition, retry: Retry | None
    ) -> Arrival | None:
        """Make a snapshot of a file and record it as an arrival. None if it changed meanwhile."""
        path, store = opened.path, self._store
        self._check_room(path, stamp.size)
        place, offset = Place(path, self._access(opened)), store.journal.end()
        is_open = has_writer(opened.file.fileno())
        opened.file.seek(0)
        identifier, content = self._arrivals.copy(durable.chunks(opened.file))
        try:
            if not opened.stamp().has_contents_of(stamp) or content.size != stamp.size:
                self._arrivals.discard_copy(identifier)
                return None
            inbox, requested = os.fstat(opened.folders[0]), store.retries.find(path, content.sha256)
            is_on_own_mount = inbox.st_dev != os.fstat(opened.file.fileno()).st_dev
            arrival = Arrival(
                id=identifier,
                state=ArrivalState.OPEN if is_open else ArrivalState.TAKEN,
                sha256=content.sha256,
                stamp=stamp,
                path=path,
                order=self._arrivals.next_order(),
                place=place,
                inbox=None if is_on_own_mount else FolderId.of(inbox),
                rank=position.rank,
                seen=position.seen,
                owner=os.fstat(opened.file.fileno()).st_uid,
                journal_offset=offset,
                retry=requested if requested and requested.replaces else retry,
            )
            # The journal comes first. After a crash here the file is copied again, which is safe.
            store.journal.append(store.entry(arrival, Event.ARRIVED))
            self._arrivals.add(arrival)
        except OSError:
            self._arrivals.discard_copy(identifier)
            raise
        with suppress(OSError):
            store.retries.remove(path, arrival.sha256)
        return arrival

    def _check_room(self, path: str, size: int) -> None:
        """Raise an error unless the disk has room for a snapshot, and for processing one.

        If snapshots filled the disk, none of them could be delivered and so make room again.
        """
        versions = self._arrivals.versions(path)
        stale = sum(version.stamp.size for version in versions if version.is_unfinished)
        needed = size + max(0, 2 * max(size, self.largest_waiting) - stale) + RESERVE
        if shutil.disk_usage(self._config.folder("state")).free < needed:
            if size > self._config.limits.file_mb * 2**20:
                file = self._config.folder("inbox") / path
                raise TroubleError(Trouble.NO_ROOM_FOR_LARGE_FILE(path=file))
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self.largest_waiting = max(size, self.largest_waiting)

    def _access(self, opened: OpenFile) -> Access:
        return access_of(self._above, opened.folders, opened.file.fileno())

    @contextmanager
    def _opened(self, path: str) -> Iterator[OpenFile]:
        *parents, name = path.split("/")
        with (
            durable.below(self._config.folder("inbox"), parents) as folders,
            durable.open_regular(folders[-1], name) as file,
        ):
            yield OpenFile(path, folders, file)


def _compare(opened: OpenFile, arrival: Arrival) -> CopyComparison:
    """Compare a file with an arrival's checksum, and check that nobody wrote to it meanwhile."""
    if has_writer(opened.file.fileno()):
        return CopyComparison.OPEN_FOR_WRITING
    before, is_same = opened.stamp(), opened.sha256() == arrival.sha256
    if has_writer(opened.file.fileno()):
        return CopyComparison.OPEN_FOR_WRITING
    return (
        CopyComparison.SAME
        if is_same and opened.stamp().has_contents_of(before)
        else CopyComparison.CHANGED
    )


def _put_back(folder: int, private: str, name: str) -> str:
    """Rename a file from its private name to `name`, numbered if that is taken. Return the name."""
    _, stem, extension = names.split(name)
    others = (candidate + extension for candidate in names.stems(stem))
    while True:
        try:
            durable.rename(folder, private, folder, name)
        except FileExistsError:
            name = next(others)
        else:
            durable.sync(folder)
            return name
