"""The JSON report beside each delivery. docs/report.schema.json is generated from these models."""

import datetime
import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from scanfold.errors import ErrorCode
from scanfold.field_values import Fields
from scanfold.types import Format, Route, Status, WhyRemoved

Classification = Literal["text", "scanned", "mixed"]
Signals = dict[str, bool | int | float | str]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
PageBox = Annotated[
    tuple[float, float, float, float],
    Field(
        description="Left, top, right, bottom, "
        "in points from the top left of the delivered page as it is shown"
    ),
]


class Kind(StrEnum):
    """What a page was before OCR. Each has a line in docs/classification.md."""

    TEXT = "text"
    SCAN = "scan"
    SEARCHABLE_SCAN = "searchable_scan"
    OUTLINED = "outlined"
    GARBLED = "garbled"
    HYBRID = "hybrid"
    PICTURE = "picture"
    BLANK = "blank"

    @property
    def needs_ocr(self) -> bool:
        """Whether a page of this kind shows words that cannot be searched."""
        return self in (Kind.SCAN, Kind.OUTLINED, Kind.GARBLED, Kind.HYBRID)


class ReviewCode(StrEnum):
    """Why a delivery has the status `review`. Each has a line in docs/errors.md."""

    PAGE_FAILED = "page_failed"
    UNREADABLE = "unreadable"
    LOW_CONFIDENCE = "low_confidence"
    OLD_LAYER_KEPT = "old_layer_kept"
    SIGNED = "signed"
    PDFA_FAILED = "pdfa_failed"
    ALL_BLANK = "all_blank"
    PORTFOLIO = "portfolio"
    NEVER_CLOSED = "never_closed"
    SEPARATOR_UNREAD = "separator_unread"
    NOT_COLLATED = "not_collated"
    COLLATED_IN_DOUBT = "collated_in_doubt"
    NOT_SPLIT = "not_split"
    SEVERAL_DOCUMENTS = "several_documents"
    DOUBTFUL_SPLIT = "doubtful_split"
    TOTALS_DISAGREE = "totals_disagree"
    DUPLICATE = "duplicate"
    NEW_IBAN = "new_iban"

    @property
    def summary(self) -> str:
        """One sentence for notices and the log, which must not quote a document."""
        return _SUMMARIES[self]


_SUMMARIES = {
    ReviewCode.PAGE_FAILED: "A page was not read.",
    ReviewCode.UNREADABLE: "Some of the writing could not be read.",
    ReviewCode.LOW_CONFIDENCE: "Many words on a page are uncertain.",
    ReviewCode.OLD_LAYER_KEPT: "A page keeps its old hidden text beside the new.",
    ReviewCode.SIGNED: "The file is signed, and the searchable copy is not what was signed.",
    ReviewCode.PDFA_FAILED: "It is a plain PDF, not PDF/A.",
    ReviewCode.ALL_BLANK: "Every page is blank.",
    ReviewCode.PORTFOLIO: "It is a PDF portfolio, and the scans inside it were not read.",
    ReviewCode.NEVER_CLOSED: "The scanner stalled, so a part may be missing.",
    ReviewCode.SEPARATOR_UNREAD: "A page may be a separator sheet, and was kept.",
    ReviewCode.NOT_COLLATED: "It is one side of a stack, and was not collated.",
    ReviewCode.COLLATED_IN_DOUBT: "It was collated, but its pages may be mixed up.",
    ReviewCode.NOT_SPLIT: "The stack could not be split.",
    ReviewCode.SEVERAL_DOCUMENTS: "The file seems to hold several documents.",
    ReviewCode.DOUBTFUL_SPLIT: "The stack may have been split in the wrong place.",
    ReviewCode.TOTALS_DISAGREE: "The page disagrees with its payment code or e-invoice data.",
    ReviewCode.DUPLICATE: "An earlier invoice has the same sender, number and total.",
    ReviewCode.NEW_IBAN: "Its IBAN is not one that its sender has used before.",
}


class ReportPart(BaseModel):
    """An immutable part of a report. The schema requires every field, since all are written."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Source(ReportPart):
    """The file as it arrived in the inbox."""

    name: str = Field(description="Path below the inbox")
    sha256: Digest
    bytes: int
    modified: str | None = Field(default=None, description="The file's date; ISO 8601, UTC")
    format: Format | None = None
    encrypted: bool = False
    signed: bool = False
    original: str | None = Field(
        default=None, description="Path below originals/, if the delivery differs from the source"
    )


class Output(ReportPart):
    """The file that was delivered."""

    name: str = Field(description="Path below its folder")
    folder: Route
    sha256: Digest
    bytes: int
    pdfa: bool = False
    text_file: str | None = None
    text_sha256: Digest | None = Field(default=None, description="Of the text file as written")


class DoubtfulNumber(ReportPart):
    """A number that OCR may have misread, and where it is."""

    page: int
    box: PageBox
    readings: tuple[str, ...] = Field(
        description="The one in the PDF comes first. Empty for an encrypted file."
    )
    confidence: float


class PageOcr(ReportPart):
    """What OCR read on one page."""

    script: str | None = Field(description="The main one; null if no letters were read")
    words: int = Field(description="A Chinese or Japanese character counts as one")
    confidence: float | None = Field(description="From 0 to 1; null if the engine gives none")
    turned: int = Field(default=0, description="Degrees, clockwise, added to the page's /Rotate")
    doubtful_words: tuple[PageBox, ...] = ()
    seconds: float = 0


class Origin(ReportPart):
    """One page of a source."""

    source: int = Field(ge=0, description="0 is `source`, and 1 the first of `other_sources`")
    page: int = Field(ge=1)


class Removed(Origin):
    """A page of a source that is in no delivery."""

    why: WhyRemoved
    after: int | None = Field(
        default=None,
        ge=0,
        exclude_if=lambda after: after is None,
        description="Only in an edited document: how many pages stand before it",
    )


class Page(ReportPart):
    """One page: its kind, the evidence for that, and the result of any OCR."""

    number: int
    origin: Origin | None = Field(default=None, description="Null only outside a delivery")
    kind: Kind
    needs_ocr: bool
    reason: str
    signals: Signals = {}
    ocr: PageOcr | None = None


def with_page_number(message: str, old: int, new: int) -> str:
    """Reword a message about a page that has been given another number."""
    return re.sub(rf"(?<=[Pp]age ){old}\b", str(new), message)


class Concern(ReportPart):
    """One reason why a delivery has the status `review`."""

    code: ReviewCode
    message: str
    page: int | None = None


class Error(ReportPart):
    """Why a file failed. Each code has a line in docs/errors.md."""

    code: ErrorCode
    message: str


class Superseded(ReportPart):
    """The delivery of an earlier version of the file, which this one replaces."""

    name: str = Field(description="Path of the earlier delivery below its folder")
    folder: Route
    sha256: Digest
    original: str = Field(description="Path of its source below originals/")


class EditKind(StrEnum):
    """What a person did to a document."""

    CUT = "cut"
    JOIN = "join"
    TURN = "turn"
    REMOVE_PAGE = "remove_page"
    RESTORE_PAGE = "restore_page"
    HAND_OVER = "hand_over"


class Version(ReportPart):
    """A document that an edit has replaced."""

    id: str
    sha256: Digest = Field(description="Of its file when it was edited, as originals/ keeps it")


class Edited(ReportPart):
    """The last edit of a document, and all that the document was made from."""

    kind: EditKind
    versions: tuple[Version, ...] = Field(min_length=1, description="Its earlier versions")
    scans: tuple[Digest, ...] = Field(description="The inbox files that those were made from")
    scan_pages: str = Field(
        pattern=r"^(\d+:\d+( \d+:\d+)*)?$",
        description='For each page, the index of its scan and its page there, as in "0:1 1:3"',
    )


class Report(ReportPart):
    """What scanfold did to make one delivery."""

    schema_version: Literal[1] = 1
    id: str | None = Field(
        default=None, description="Identifies the delivery. Older reports and `convert` have none."
    )
    status: Status
    classification: Classification | None = Field(
        description="Null if the file failed before it was classified"
    )
    profile: str | None = Field(default=None, description="The one whose settings applied")
    source: Source
    other_sources: tuple[Source, ...] = Field(
        default=(), description="The backs, if collated; or an edit's other sources"
    )
    output: Output
    error: Error | None = None
    review: tuple[Concern, ...] = Field(default=(), description="Why the status is review")
    notes: tuple[str, ...] = Field(default=(), description="Worth knowing; no action is needed")
    supersedes: Superseded | None = None
    edit: Edited | None = None
    fields: Fields = Fields()
    guesses: Fields = Field(default=Fields(), description="The best candidate for each open field")
    doubtful_numbers: tuple[DoubtfulNumber, ...] = ()
    pages: tuple[Page, ...] = ()
    removed: tuple[Removed, ...] = ()
    method: str = Field(description="The classifier's method")
    finished: str = Field(description="ISO 8601, UTC")
    seconds: float = Field(description="From the start of work to this report")
    versions: dict[str, str] = {}

    @property
    def why(self) -> str:
        """The first reason why the status is not `ok`."""
        if self.error:
            return self.error.message
        return self.review[0].message if self.review else ""

    @property
    def document_id(self) -> str:
        """Its `id`. For an older report, one is derived from its checksum and its time."""
        return self.id or derived_id(self.output.sha256, self.finished)

    @property
    def day_of_scan(self) -> datetime.date | None:
        """The day of its source's date, in this machine's time zone."""
        with suppress(ValueError, OverflowError):
            return datetime.datetime.fromisoformat(self.source.modified or "").astimezone().date()
        return None

    @property
    def sources(self) -> tuple[Source, ...]:
        """The source, and then the backs if there are any."""
        return (self.source, *self.other_sources)

    @property
    def sources_of_pages(self) -> tuple[Source, ...]:
        """Its sources, without those that an edited document names only for a removed page."""
        last = max((page.origin.source for page in self.pages if page.origin), default=0)
        return self.sources[: last + 1] if self.edit else self.sources

    @property
    def page_list(self) -> str:
        """The pages of its sources that the delivery holds, as in "0:1 1:3"."""
        origins = (page.origin for page in self.pages if page.origin)
        return " ".join(f"{origin.source}:{origin.page}" for origin in origins)


def derived_id(sha256: str, distinction: str) -> str:
    """Return a document id that is always the same for these bytes and this second value."""
    return hashlib.sha256(f"{sha256} {distinction}".encode(errors="replace")).hexdigest()[:16]


def classification_of(pages: Iterable[Page]) -> Classification:
    """Class a file by its pages as they were before OCR."""
    kinds = {page.kind for page in pages} - {Kind.BLANK, Kind.PICTURE}
    if kinds <= {Kind.TEXT}:
        return "text"
    return "mixed" if kinds & {Kind.TEXT, Kind.HYBRID} else "scanned"


def schema() -> str:
    """Return the report's JSON Schema, as docs/report.schema.json holds it."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | Report.model_json_schema(mode="serialization"), indent=1)
