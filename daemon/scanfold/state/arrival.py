"""An arrival: one version of one inbox file, with the table of its states."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from scanfold.disk.access import Access, shared
from scanfold.disk.names import spelt
from scanfold.report import Concern, Origin, Removed
from scanfold.state.plan import Plan
from scanfold.state.record import Record
from scanfold.types import Route


class ArrivalState(StrEnum):
    """How far an arrival has come."""

    OPEN = "open"  # copied, but a local process still holds the file open for writing
    TAKEN = "taken"  # copied, and to be examined
    INCOMPLETE = "incomplete"  # cut short; the rest may still come
    GIVEN_UP = "given_up"  # cut short, and no more will come
    HALF = "half"  # one side of a stack: it waits for the other, or is delivered with its fronts
    PLANNED = "planned"  # its documents are on their way
    DELIVERED = "delivered"  # each of them was seen to arrive, so the file may leave the inbox
    RELEASED = "released"  # the file was found unchanged, and is being removed
    DROPPED = "dropped"  # nothing more is owed for it; only its folder is left to remove


_S = ArrivalState
MOVES: dict[ArrivalState, set[ArrivalState]] = {
    _S.OPEN: {_S.TAKEN, _S.DROPPED},
    _S.TAKEN: {_S.TAKEN, _S.INCOMPLETE, _S.HALF, _S.PLANNED},
    _S.INCOMPLETE: {_S.GIVEN_UP, _S.DROPPED},
    _S.GIVEN_UP: {_S.PLANNED},
    _S.HALF: {_S.TAKEN, _S.DELIVERED, _S.DROPPED},
    _S.PLANNED: {_S.TAKEN, _S.DELIVERED},
    _S.DELIVERED: {_S.RELEASED, _S.DROPPED},
    _S.RELEASED: {_S.DROPPED},
    _S.DROPPED: set(),
}


class Touch(StrEnum):
    """What happened to a delivered file that still has the same bytes.

    It may be our own delivery, copied back by somebody who will then delete that delivery.
    """

    NONE = "none"
    ATTRIBUTES = "attributes"  # only its change time shows it, as after `chmod` or `cp -p`
    REWRITTEN = "rewritten"


class FileId(NamedTuple):
    """What stays the same when a file is renamed or linked."""

    inode: int
    size: int
    modified: int


@dataclass(frozen=True, slots=True)
class Stamp:
    """What changes when a file does. Its times are compared with each other, never our clock."""

    inode: int
    size: int
    modified: int  # nanoseconds
    changed: int
    links: int = 1

    @classmethod
    def of(cls, info: os.stat_result) -> "Stamp":
        """Take the stamp from the result of `stat`."""
        return cls(info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns, info.st_nlink)

    @property
    def file_id(self) -> FileId:
        """What finds this file under another name."""
        return FileId(self.inode, self.size, self.modified)

    def has_contents_of(self, other: "Stamp") -> bool:
        """Whether nothing shows that the file was written to in between."""
        return (self.size, self.modified) == (other.size, other.modified)


@dataclass(frozen=True, slots=True)
class FolderId:
    """Tells a folder from another under the same path, such as its bare mount point."""

    device: int
    inode: int

    @classmethod
    def of(cls, info: os.stat_result) -> "FolderId":
        """Take the id from the result of `stat`."""
        return cls(info.st_dev, info.st_ino)


@dataclass(frozen=True, slots=True)
class Place:
    """Where a version last lay, and who could read it there. What is made from it mirrors both."""

    name: str  # below the inbox
    access: Annotated[Access, AfterValidator(shared)]


@dataclass(frozen=True, slots=True)
class Delivery:
    """A file that we put in an output folder."""

    folder: Route
    name: str  # below that folder
    sha256: str

    def is_at(self, other: "Delivery") -> bool:
        """Whether both have one name in one folder."""
        return self.folder == other.folder and self.name == other.name


@dataclass(frozen=True, slots=True)
class Original:
    """The copy that we made of an arrival in originals/."""

    name: str  # below originals/
    place: Place  # the one that it was made for


@dataclass(frozen=True, slots=True)
class Half:
    """What pairing needs to know of one side of a stack."""

    pages: int
    since: float
    is_plain: bool  # it is not signed or encrypted, and so can be merged


@dataclass(frozen=True, slots=True)
class Pairing:
    """What was decided for a half."""

    partner: str | None = None  # the id of its backs
    why_not: str = ""  # they are merged
    is_in_doubt: bool = False  # they are merged, but one may be a stray half of another stack


@dataclass(frozen=True, slots=True)
class Redo:
    """The one document that `retry` wants made again, as its report has it."""

    pages: tuple[Origin, ...]
    removed: tuple[Removed, ...]
    source: int  # which of the report's sources this file is
    is_merged: bool
    name: str = ""  # under which this file first arrived
    original: str = ""  # its name in originals/, which is to serve again
    concerns: tuple[Concern, ...] = ()  # those of collating, which a second try cannot find anew

    def has_all_pages_of(self, counts: Sequence[int]) -> bool:
        """Whether the document is the only one that came of sources with so many pages."""
        return len(self.pages) + len(self.removed) == sum(counts)


class Arrival(Record):
    """One version of one inbox file. Only `Arrivals` changes one."""

    id: str
    state: ArrivalState
    sha256: str  # of its snapshot
    stamp: Stamp  # of the file, when it last had these bytes
    path: str  # below the inbox, where the file is now; a later version may have overwritten it
    order: int  # among the versions at that path
    place: Place
    inbox: FolderId | None = None  # None if the file lay on a mount of its own
    rank: int = 0  # among the files that came with it; a backlog has the high ones
    journal_offset: int = 0  # no entry about it stands before this byte of the journal
    was_open: bool = False  # it went to work although its writer never closed it
    was_emptied: bool = False  # its file was cut to nothing while it was unfinished
    replaces: Delivery | None = None  # the result that this is a new attempt at
    redo: Redo | None = None
    seen: float = 0  # when the file was first seen as it is; the same for files of one listing
    owner: int | None = None
    half: Half | None = None
    pairing: Pairing | None = None
    plan: Plan | None = None
    deaths: dict[str, int] = {}  # noqa: RUF012 (pydantic copies it); of workers, by step and page
    original: Original | None = None
    deliveries: tuple[Delivery, ...] = ()  # once it is DELIVERED
    touch: Touch = Touch.NONE
    gone_since: float | None = None  # when its file was found missing from the inbox
    unremovable: bool = False  # we may not delete its file, and have said so

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def source_name(self, place: Place) -> str:
        """Return its name for a report. A retry keeps the name that the scanner gave."""
        name = spelt(place.name)
        if self.redo and self.redo.name:
            return str(PurePosixPath(name).parent / self.redo.name)
        return name

    def redoes_a_part_of(self, stack: "Arrival") -> bool:
        """Whether this is a retry of one of an earlier version's documents."""
        has_parts = stack.plan is not None and len(stack.plan.parts) > 1
        return self.redo is not None and self.sha256 == stack.sha256 and has_parts

    @property
    def is_unfinished(self) -> bool:
        """Whether its writer may yet add to it, so that nothing is to be done with it."""
        return self.state in (_S.OPEN, _S.INCOMPLETE)

    @property
    def is_unexamined(self) -> bool:
        """Whether it is still open if it is a whole file."""
        return self.state is _S.TAKEN

    @property
    def needs_work(self) -> bool:
        """Whether it belongs in the pipeline."""
        return self.state in (_S.TAKEN, _S.GIVEN_UP, _S.PLANNED)

    @property
    def is_delivered(self) -> bool:
        """Whether all its documents are out."""
        return self.state in (_S.DELIVERED, _S.RELEASED)

    @property
    def is_merged(self) -> bool:
        """Of a delivered one: whether it was one side of a stack that was collated."""
        return not self.pairing.why_not if self.pairing else self.half is not None and not self.plan

    @property
    def has_failed(self) -> bool:
        """Whether it went to failed/: all of it, and not only some of a stack's parts."""
        return {delivery.folder for delivery in self.deliveries} == {"failed"}
