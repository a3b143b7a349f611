"""The core types and their state tables. Read this first, and then pipeline.py.

An `Arrival` is one version of one inbox file. A `Job` is made of one arrival or two, and its
`Plan` says which `Part` each page goes to. Each part becomes a `Document`, which ends as a
`Delivery` in an output folder. An `Entry` in the journal (events.py) tells the followers of that.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from pathlib import PurePosixPath
from typing import TypeVar

from scanfold.config import Config
from scanfold.disk.names import spelt
from scanfold.disk.permissions import Permissions
from scanfold.disk.records import Record
from scanfold.disk.stamps import FolderId, Stamp
from scanfold.events import Entry
from scanfold.job_inputs import (
    EditSource,
    Half,
    Pairing,
    Retry,
)
from scanfold.places import Delivery, Place
from scanfold.report import (
    Concern,
    DoubtfulNumber,
    Edited,
    Origin,
    Page,
    Removed,
    Source,
)
from scanfold.types import Route, WhyRemoved

State = TypeVar("State", bound=Enum)


def check_move(moves: Mapping[State, Collection[State]], old: State, new: State) -> None:
    """Refuse a change of state that the table lacks. That is a bug, and must not be saved."""
    if new not in moves[old]:
        raise ValueError(f"there is no move from {old.name} to {new.name}")


# The plan


@dataclass(frozen=True, slots=True)
class PageRef:
    """One page of one arrival."""

    arrival: str
    page: int  # from 1


@dataclass(frozen=True, slots=True)
class Removal:
    """A page that is in no document."""

    page: PageRef
    why: WhyRemoved


class PartKind(StrEnum):
    """What a part of a plan consists of."""

    PAGES = "pages"  # the pages that it lists
    WHOLE_FILE = "whole_file"  # the file as it is, whose pages are unknown since it did not open
    ALREADY_OUT = "already_out"  # an earlier result has just these pages, so it is not made again


@dataclass(frozen=True, slots=True)
class Part:
    """The pages of one document, and what its report is to say about them."""

    id: str
    kind: PartKind
    pages: tuple[PageRef, ...] = ()
    removed: tuple[Removal, ...] = ()
    concerns: tuple[Concern, ...] = ()
    notes: tuple[str, ...] = ()
    replaces: int | None = None  # an index into the job's `replaces`
    selection: int | None = None  # an index into the job's `selections`, if a person made that


@dataclass(frozen=True, slots=True)
class Plan:
    """The documents that a job's pages become. Each page stands in it exactly once."""

    parts: tuple[Part, ...]
    profile: str | None = None  # under which it was made
    supersedes: str | None = None  # the checksum of the job's `superseded` source


# The arrival


class ArrivalState(StrEnum):
    """How far an arrival has come."""

    OPEN = "open"  # copied, but a local process still holds the file open for writing
    TAKEN = "taken"  # copied; a worker has yet to check that it is complete
    INCOMPLETE = "incomplete"  # cut short; the rest may still come
    GIVEN_UP = "given_up"  # cut short, and no more will come
    HALF = "half"  # one side of a stack: it waits for the other, or is delivered with its fronts
    HELD = "held"  # a further source of an edit, which is delivered with the first
    PLANNED = "planned"  # its documents are on their way
    DELIVERED = "delivered"  # all its documents are out, so the file may leave the inbox
    RELEASED = "released"  # the file was found unchanged, and is being removed from the inbox
    DROPPED = "dropped"  # nothing is left to do but to remove its folder in the state folder


_A = ArrivalState
ARRIVAL_MOVES: dict[ArrivalState, set[ArrivalState]] = {
    _A.OPEN: {_A.TAKEN, _A.DROPPED},
    _A.TAKEN: {_A.TAKEN, _A.INCOMPLETE, _A.HALF, _A.PLANNED},
    _A.INCOMPLETE: {_A.GIVEN_UP, _A.DROPPED},
    _A.GIVEN_UP: {_A.PLANNED},
    _A.HALF: {_A.TAKEN, _A.DELIVERED, _A.DROPPED},
    _A.HELD: {_A.DELIVERED},
    _A.PLANNED: {_A.TAKEN, _A.PLANNED, _A.DELIVERED},
    _A.DELIVERED: {_A.RELEASED, _A.DROPPED},
    _A.RELEASED: {_A.DROPPED},
    _A.DROPPED: set(),
}


class Touch(StrEnum):
    """What happened to a delivered inbox file that still has the same bytes.

    It matters because the file may now be our own delivery, which somebody has moved back.
    """

    NONE = "none"
    ATTRIBUTES = "attributes"  # only its change time shows it, as after `chmod` or `cp -p`
    REWRITTEN = "rewritten"


@dataclass(frozen=True, slots=True)
class Original:
    """The copy of an arrival that we put in originals/."""

    name: str  # below originals/
    place: Place  # for which it was made


class Arrival(Record):
    """One version of one inbox file, or an edit's source. Only `state.arrivals` changes one."""

    format: int = 3
    id: str
    state: ArrivalState
    sha256: str  # of its snapshot
    journal_offset: int = 0  # no entry about it stands before this byte of the journal

    # The file in the inbox
    path: str  # below the inbox; a later version may have overwritten the file there
    order: int  # among the versions at that path
    stamp: Stamp  # of the file, when it last had these bytes
    place: Place
    inbox: FolderId | None = None  # None if the file lay on a mount of its own
    owner: int | None = None
    seen: float = 0  # when it was first seen with these bytes; equal for files of one listing
    rank: int = 0  # among the files that came with it; a backlog has the high ranks
    was_open: bool = False  # it went to work although its writer never closed it
    was_emptied: bool = False  # the file was cut to nothing while it was unfinished
    touch: Touch = Touch.NONE
    gone_since: float | None = None  # when the file was found missing
    unremovable: bool = False  # we may not delete the file, and have logged that
    may_linger: bool = True  # False once one of its documents has been handed to other readers

    # What jobs/ builds its job from
    edit: EditSource | None = None  # then there is no inbox file, and `path` is empty
    retry: Retry | None = None
    half: Half | None = None
    pairing: Pairing | None = None

    # The progress of that job
    plan: Plan | None = None
    deaths: dict[str, int] = {}  # noqa: RUF012 (pydantic copies it); of workers, by task and page
    original: Original | None = None
    deliveries: tuple[Delivery | None, ...] = ()  # one for each part; None if it was forgotten

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    @property
    def source_name(self) -> str:
        """Its name for a report. A retry keeps the name under which the scan first came."""
        name = PurePosixPath(spelt(self.place.name))
        redo = self.retry.redo if self.retry else None
        return str(name.parent / redo.name if redo and redo.name else name)

    @property
    def is_unfinished(self) -> bool:
        """Whether its writer may yet add to it, so that no work is done on it."""
        return self.state in (_A.OPEN, _A.INCOMPLETE)

    @property
    def is_unexamined(self) -> bool:
        """True until a worker has checked that the file is complete."""
        return self.state is _A.TAKEN

    @property
    def needs_work(self) -> bool:
        """Whether a job is to be built and run for it."""
        return self.state in (_A.TAKEN, _A.GIVEN_UP, _A.PLANNED)

    @property
    def is_delivered(self) -> bool:
        """Whether all its documents are out."""
        return self.state in (_A.DELIVERED, _A.RELEASED)

    @property
    def known_deliveries(self) -> list[Delivery]:
        """Its deliveries, without those that were forgotten."""
        return [delivery for delivery in self.deliveries if delivery]

    @property
    def has_failed(self) -> bool:
        """Whether all of it went to failed/, and not only some parts of a stack."""
        return {delivery.folder for delivery in self.known_deliveries} == {"failed"}


# The job


@dataclass(frozen=True)
class EarlierResult:
    """A delivery that a job may take the place of."""

    delivery: Delivery | None  # None if it was forgotten
    part: Part  # the pages that it was made of
    is_sound: bool  # it can stay if the job has a part with just the same pages
    edited_into: tuple[Delivery, ...] = ()  # what people have made of it; those always stay
    id: str = ""  # of an edited document, which its bytes may no longer identify


@dataclass(frozen=True)
class Selection:
    """The pages of one document that a job is to make, when nothing is left to decide."""

    pages: tuple[Origin, ...]
    removed: tuple[Removed, ...]

    # If a person has chosen the pages, they are delivered just so or not at all.
    edit: Edited | None = None
    replaces: int | None = None  # an index into the job's `replaces`
    turns: Mapping[int, int] = field(default_factory=dict)  # degrees, by the document's page
    already_read: Mapping[int, Page] = field(default_factory=dict)  # by the document's page
    doubtful_numbers: tuple[DoubtfulNumber, ...] = ()  # on those pages
    is_one_document: bool = False  # so no other is looked for in it
    concerns: tuple[Concern, ...] = ()


@dataclass(frozen=True)
class Job:
    """All that the pipeline needs to know. Only jobs/ knows how a job came about."""

    sources: tuple[Arrival, ...]  # two are interleaved, unless pages are selected
    config: Config
    stem: str | None = None  # for the deliveries' names, in the place of the source's
    route: Route | None = None  # for its documents, whatever their pages are
    selections: tuple[Selection, ...] = ()
    earlier_sources: tuple[Source, ...] = ()  # in originals/; removed pages may refer to them
    concerns: tuple[Concern, ...] = ()  # for each of its documents
    replaces: tuple[EarlierResult, ...] = ()
    superseded: Arrival | None = None  # the source of those results, which goes to originals/
    restrictions: tuple[Permissions, ...] = ()  # for its documents, besides those of its sources
    has_own_readers: bool = False  # the mode of the source file itself does not count
    keeps_readers: bool = True  # a document gets the restrictions of the result that it replaces

    @property
    def arrival(self) -> Arrival:
        """The first source, whose record holds the plan and whose folder holds the work files."""
        return self.sources[0]

    @property
    def plan(self) -> Plan | None:
        """Its plan, once that has been saved."""
        return self.arrival.plan

    def selection_of(self, part: Part) -> Selection | None:
        """Return what a person has selected for a part."""
        return None if part.selection is None else self.selections[part.selection]

    def restricted_like(self, part: Part) -> list[Delivery]:
        """Return the earlier deliveries whose restrictions a part's document gets."""
        old = self.replaced_by(part)
        if old is None or part.replaces is None or not self.keeps_readers:
            return []
        return [old, *self.replaces[part.replaces].edited_into]

    def replaced_by(self, part: Part) -> Delivery | None:
        """Return the earlier delivery that corresponds to a part, if there is one."""
        if part.replaces is None or part.replaces >= len(self.replaces):
            return None
        return self.replaces[part.replaces].delivery


# The document


class DocumentState(StrEnum):
    """How far a document has come."""

    PLANNED = "planned"  # it stands in a saved plan
    STAGING = "staging"  # it is being written to a private folder inside its target folder
    STAGED = "staged"  # it is whole there, and may have been renamed to its place
    DELIVERED = "delivered"  # it was seen to arrive, and the journal says so


_D = DocumentState
DOCUMENT_MOVES: dict[DocumentState, set[DocumentState]] = {
    _D.PLANNED: {_D.STAGING},
    _D.STAGING: {_D.STAGING, _D.STAGED},
    _D.STAGED: {_D.STAGING, _D.DELIVERED},
    _D.DELIVERED: set(),
}


class Memo(Record):
    """What is remembered of a document, to know its sender again and to warn of later ones."""

    format: int = 1
    id: str  # the one in its report
    time: float  # of its first delivery
    delivery: Delivery
    replaces: str = ""  # the id of the memo that this one takes the place of
    restrictions: tuple[Permissions, ...] = ()  # only those who pass them may learn from it

    sender: str = ""
    is_sender_learned: bool = False  # the name is from the correction of another document
    identifiers: tuple[str, ...] = ()  # as in `Extraction`
    invoice: str = ""  # as `invoice_key` gives it
    iban: str = ""
    is_iban_known: bool = True  # False from `new_iban` until a person marks the document done

    corrections: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it); see corrections.py
    corrected: float = 0  # when a person last did so
    day_first: bool | None = None  # the order of day and month that a corrected date showed


class Document(Record):
    """One part of a plan, on its way out. Only `state.documents.Documents` changes one."""

    format: int = 2
    id: str
    arrival: str  # whose plan it stands in, and whose folder holds its files
    state: DocumentState = DocumentState.PLANNED
    delivery: Delivery | None = None  # from STAGING on
    place: Place | None = None  # of the arrival, when the document was staged
    replaces: Delivery | None = None  # an earlier result, which goes once this has arrived
    entry: Entry | None = None  # what the journal is to say, from STAGED on
    memo: Memo | None = None  # what is to be remembered once it has arrived

    @property
    def is_delivered(self) -> bool:
        """Whether it was seen to arrive."""
        return self.state is DocumentState.DELIVERED
