"""A document on its way: each step takes a draft, and returns a new one."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from scanfold.field_values import Fields
from scanfold.report import Classification, Concern, DoubtfulNumber, Page, Removed, ReviewCode
from scanfold.types import Route
from scanfold.workers.tasks import Inspection


@dataclass(frozen=True)
class Draft:
    """A document's PDF so far, and what its report is to say."""

    found: Inspection
    pdf: Path  # the source itself, as long as nothing had to change
    classification: Classification
    pages: tuple[Page, ...]
    concerns: tuple[Concern, ...] = ()
    numbers: tuple[DoubtfulNumber, ...] = ()
    notes: tuple[str, ...] = ()
    removed: tuple[Removed, ...] = ()
    fields: Fields = field(default_factory=Fields)
    text: str | None = None  # for the text file
    pdfa: bool = False

    @property
    def route(self) -> Route:
        """The output folder that it goes to."""
        born_digital = self.classification == "text" and self.found.format == "pdf"
        return "text" if born_digital else "processed"

    def with_note(self, note: str) -> "Draft":
        """Add a remark that needs no action."""
        return replace(self, notes=(*self.notes, note))

    def with_concern(self, code: ReviewCode, message: str, page: int | None = None) -> "Draft":
        """Add a reason for a person to look."""
        concern = Concern(code=code, message=message, page=page)
        return replace(self, concerns=(*self.concerns, concern))
