"""What the catalogue knows of one document."""

from pathlib import PurePosixPath
from typing import NamedTuple

from pydantic import BaseModel

from scanfold.disk.permissions import Permissions
from scanfold.disk.stamps import FileId
from scanfold.field_values import Fields
from scanfold.job_inputs import ScanPage
from scanfold.places import Delivery
from scanfold.report import Edited, Report
from scanfold.types import Route, Status


class Spot(NamedTuple):
    """A name in one of the output folders."""

    folder: Route
    name: str  # below that folder

    @property
    def stem(self) -> str:
        """The name without its folders and its extension."""
        return PurePosixPath(self.name).stem

    def with_suffix(self, suffix: str) -> "Spot":
        """Return the spot of the same name with another extension."""
        return Spot(self.folder, str(PurePosixPath(self.name).with_suffix(suffix)))


class Row(BaseModel):
    """One document: a delivery, or a PDF that somebody else put in an output folder."""

    number: int | None = None  # its key, which the word index uses too
    id: str
    time: float  # when it was delivered, or else first seen
    sha256: str  # at that time

    # How it was delivered, by the journal or else by its report
    entry: str = ""  # the id of its line in the journal, if it has one
    delivery: Delivery | None = None  # a correction changes this too
    names_by_pattern: tuple[str, ...] = ()  # once it has been corrected; see `given_names`
    status: Status | None = None
    source_name: str | None = None  # a copy of a delivery has this too
    sources: tuple[str, ...] = ()  # the checksums of its source, and then of its backs
    pages: str = ""  # as `Report.page_list` gives them
    edit: Edited | None = None  # then its sources are earlier versions of it
    text_sha256: str = ""
    is_restricted: bool = False  # its source's folder was closed to some of the inbox's readers
    was_put_back: bool = False  # its own bytes have been delivered again since

    # What only its report says
    has_read_report: bool = False
    originals: dict[str, str] = {}  # the checksum for each name below originals/
    fields: Fields | None = None  # removed with its words once the document has gone

    # The file as it is now
    spot: Spot | None = None  # None if it is not in the output folders
    file_id: FileId | None = None
    current_sha256: str = ""  # differs from `sha256` once somebody has edited it
    signature: str = ""  # changes when the file, its permissions or its folders' do
    restrictions: tuple[Permissions, ...] = ()  # that keep some readers of its output folder out
    report_spot: Spot | None = None
    needs_care: bool = False  # its other files may have to be moved, restricted or removed
    is_searched: bool = False

    @property
    def is_edited(self) -> bool:
        """Whether its file no longer has the bytes that were delivered."""
        return self.current_sha256 not in ("", self.sha256)

    @property
    def given_names(self) -> tuple[str, ...]:
        """The paths that scanfold chose for it, oldest first: at delivery, and at corrections."""
        return self.names_by_pattern or ((self.delivery.name,) if self.delivery else ())

    @property
    def has_moved_folder(self) -> bool:
        """Whether it lies in another sub-folder than the one that scanfold last chose for it."""
        if self.spot is None or not self.given_names:
            return False
        return PurePosixPath(self.spot.name).parent != PurePosixPath(self.given_names[-1]).parent

    @property
    def scans(self) -> tuple[str, ...]:
        """The checksums of the inbox files that it was made from, through any edits."""
        return self.edit.scans if self.edit else self.sources

    @property
    def scan_pages(self) -> tuple[ScanPage, ...]:
        """The pages of those files that it holds."""
        listed = (self.edit.scan_pages if self.edit else self.pages).split()
        pages = (map(int, page.split(":")) for page in listed)
        return tuple((self.scans[at], number) for at, number in pages if at < len(self.scans))

    def confirms(self, report: Report) -> bool:
        """Whether the journal agrees with a report on what its document was made of."""
        claimed = report.output.sha256, [source.sha256 for source in report.sources_of_pages]
        is_same = claimed == (self.sha256, list(self.sources)) and report.page_list == self.pages
        return bool(self.entry) and is_same
