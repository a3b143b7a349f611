"""What an arrival's record holds for jobs/ alone: halves, retries, and a person's edits."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from scanfold.disk.permissions import Permissions
from scanfold.disk.records import Record
from scanfold.messages import Message, Unpaired
from scanfold.places import Delivery
from scanfold.report import (
    Concern,
    EditKind,
    Origin,
    Removed,
    Report,
    Version,
)


@dataclass(frozen=True, slots=True)
class Half:
    """What pairing needs to know about one side of a stack."""

    pages: int
    since: float  # when it began to wait
    is_plain: bool  # it is not signed or encrypted, and so can be merged


def _load_reason(value: Any) -> Message:
    return value if isinstance(value, Message) else Unpaired[value["code"]](**value["values"])


def _store_reason(reason: Message) -> dict[str, object]:
    return {"code": reason.code.name, "values": dict(reason.values)}


StoredReason = Annotated[Message, PlainValidator(_load_reason), PlainSerializer(_store_reason)]


@dataclass(frozen=True, slots=True)
class Pairing:
    """What was decided for a half. The fronts' record holds the decision for both halves."""

    partner: str | None = None  # the id of its backs
    why_alone: StoredReason | None = None
    is_in_doubt: bool = False  # one of the two may be a stray half of another stack

    @property
    def is_merged(self) -> bool:
        """Whether the two halves become one document."""
        return self.why_alone is None


@dataclass(frozen=True, slots=True)
class Redo:
    """The one document that `retry` wants made again from its originals, as its report has it."""

    pages: tuple[Origin, ...]
    removed: tuple[Removed, ...]
    source: int  # which of the report's sources this inbox file is a copy of
    is_merged: bool  # the document was collated, so two files were put in the inbox
    name: str = ""  # under which this source first arrived
    original: str = ""  # its name in originals/, which the new report names again
    concerns: tuple[Concern, ...] = ()  # those of planning, which a retry cannot find anew


class Retry(Record):
    """A request to process an inbox file in the place of an earlier result."""

    format: int = 2
    replaces: Delivery | None
    redo: Redo | None = None
    restrictions: tuple[Permissions, ...] = ()  # that the earlier result had at the request
    has_own_readers: bool = False  # those decide, since the original may have been closed further


@dataclass(frozen=True, slots=True)
class EditedDocument:
    """A document as the person who edits it has seen it."""

    id: str
    sha256: str  # as it was delivered
    now: Delivery  # where it lies, and with which bytes; people may have annotated it
    inode: int


@dataclass(frozen=True, slots=True)
class Edit:
    """What a person wants done to a delivered document, or to two."""

    id: str
    kind: EditKind
    documents: tuple[EditedDocument, ...]
    page: int = 0  # to turn, to remove, or to cut before
    degrees: int = 0
    origin: Origin | None = None  # of the page to restore, as the report's `removed` has it
    folder: str = ""  # below the inbox, for a hand-over

    @property
    def source_count(self) -> int:
        """How many files it takes pages from."""
        return len(self.documents) + (self.origin is not None)

    def is_about(self, checksums: Collection[str]) -> bool:
        """Whether one of its documents has or had one of these checksums."""
        return any(old.sha256 in checksums or old.now.sha256 in checksums for old in self.documents)


ScanPage = tuple[str, int]
"""The checksum of an inbox file, and a page of it."""


@dataclass(frozen=True, slots=True)
class EditSource:
    """What is known of a file that an edit takes pages from: a delivered PDF, or an original."""

    request: Edit
    report: Report | None  # None for an original
    versions: tuple[Version, ...] = ()  # the document's earlier versions, and then itself
    scans: tuple[str, ...] = ()
    scan_pages: tuple[ScanPage, ...] = ()  # empty if the file is a scan itself
    kept_as: str = ""  # an original's name below originals/
