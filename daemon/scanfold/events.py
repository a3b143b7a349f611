"""The lines of the journal, from which the followers learn what has happened."""

from datetime import datetime
from enum import StrEnum

from pydantic import field_serializer

from scanfold.disk.records import Record
from scanfold.places import Delivery
from scanfold.report import (
    Edited,
    ReviewCode,
)
from scanfold.types import Status


class Event(StrEnum):
    """What a line of the journal is about."""

    ARRIVED = "arrived"  # an inbox file was copied
    DELIVERED = "delivered"  # a document reached text/ or processed/
    FAILED = "failed"  # a file reached failed/
    DROPPED = "dropped"  # an unfinished upload was cancelled, or went on in a later version
    KEPT = "kept"  # a source was put in originals/
    PRUNED = "pruned"  # an original was deleted for its age
    FORGOTTEN = "forgotten"  # the lines about some document were erased
    UPGRADED = "upgraded"  # all before this line was done by a release that had no journal
    CORRECTED = "corrected"  # a person set some of a document's fields
    CLOCK_JUMPED = "clock_jumped"  # the clock was set, or scanfold was stopped for over a day


class Entry(Record):
    """One line of the journal. Names are spelt as in reports."""

    format: int = 2
    id: str  # the same for the same event, so that a repeated line can be recognised
    time: datetime
    event: Event
    why: str = ""

    # The source
    name: str = ""  # below the inbox
    sha256: str = ""
    source_bytes: int = 0
    related: tuple[str, ...] = ()  # the checksums of its backs, and of its other versions
    is_restricted: bool = False  # its folder is closed to some of the inbox's readers

    # A delivery
    document: str = ""  # the `id` in its report
    delivery: Delivery | None = None
    delivery_bytes: int = 0
    replaces: str = ""  # the checksum of the earlier delivery that it was made in the place of
    edit: Edited | None = None
    pages: str = ""  # as `Report.page_list` gives them
    text_sha256: str = ""  # of its text file
    text_bytes: int = 0
    status: Status | None = None
    review: ReviewCode | None = None  # the first reason for the status `review`

    # A correction. Its `status` is "review" if the document is still to be checked.
    corrected: Delivery | None = None  # where the document lies afterwards
    was_moved: bool = False  # a person had chosen that folder, and not `output.name`

    # An original
    original: str = ""  # below originals/
    for_good: bool = False  # it may hold something that is in no delivery, so it is never pruned

    seconds: float = 0  # by which the clock jumped

    @property
    def file(self) -> Delivery | None:
        """The file that was delivered or corrected."""
        return self.delivery or self.corrected

    @field_serializer("time")
    def _as_text(self, moment: datetime) -> str:
        return moment.isoformat()
