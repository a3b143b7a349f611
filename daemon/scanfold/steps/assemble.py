"""The step "assemble": laying the text layers on the pages, which gives a searchable PDF."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from scanfold.content.results import Assembly, PageResult, Placement, Verdict
from scanfold.field_values import Extraction
from scanfold.report import (
    Classification,
    Concern,
    DoubtfulNumber,
    Kind,
    Page,
    ReviewCode,
    classification_of,
)
from scanfold.steps.examine import Examined
from scanfold.steps.read import unread
from scanfold.steps.work import PageGivenUpError
from scanfold.types import Route
from scanfold.workers import tasks
from scanfold.workers.tasks import Inspection

ALL_BLANK = "Every page is blank. If the paper was fed the wrong way up, scan it again."
ATTACHMENT_REMEDY = "Save each attachment as a file, and put that in the inbox."
NOT_PLACED = "Its words could not be added to it. Print it to a new PDF, and try that."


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
    extraction: Extraction = field(default_factory=Extraction)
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
        """Add a reason for a person to look at it."""
        concern = Concern(code=code, message=message, page=page)
        return replace(self, concerns=(*self.concerns, concern))


async def assemble(examined: Examined, read: Mapping[int, PageResult]) -> Draft:
    """Lay each layer on its page. A file that gains no text stays as it is."""
    work, found, verdicts = examined.work, examined.found, examined.verdicts
    results, output = dict(read), work.files.made("searchable")
    saved, assembly = work.files.saved_pages(found.encrypted), None
    by_number = {verdict.page.number: verdict for verdict in verdicts}
    while assembly is None:
        placements = _placements(by_number, results)
        try:
            task = tasks.Assemble(work.config, found.pdf, output, placements, saved)
            assembly = await work.run(task) if placements else Assembly()
        except PageGivenUpError as error:
            results[error.page] = unread(by_number[error.page].page, error.message)
    for number in assembly.failed:
        results[number] = unread(by_number[number].page, NOT_PLACED)

    draft = _draft(found, verdicts, results)
    draft = replace(draft, numbers=(*examined.doubtful_numbers, *draft.numbers))
    if _placements(by_number, results):
        draft = replace(draft, pdf=output)
    for number in assembly.old_layer_kept:
        message = (
            f"Page {number} keeps its old hidden text beside ours, "
            "as removing it would change how the page looks."
        )
        draft = draft.with_concern(ReviewCode.OLD_LAYER_KEPT, message, number)
    return draft


def _placements(
    verdicts: Mapping[int, Verdict], results: Mapping[int, PageResult]
) -> tuple[Placement, ...]:
    return tuple(
        Placement(number, result.page.ocr.turned, verdicts[number].replace_layer)
        for number, result in results.items()
        if result.page.ocr and result.page.ocr.words
    )


def _draft(
    found: Inspection, verdicts: Sequence[Verdict], results: Mapping[int, PageResult]
) -> Draft:
    pages = {verdict.page.number: verdict.page for verdict in verdicts}
    classification = classification_of(pages.values())
    pages |= {number: result.page for number, result in results.items()}
    numbers = [number for result in results.values() for number in result.numbers]
    if found.encrypted:  # the report is not encrypted, so it must not quote the pages
        numbers = [number.model_copy(update={"readings": ()}) for number in numbers]
    concerns = tuple(result.concern for result in results.values() if result.concern)
    draft = Draft(found, found.pdf, classification, tuple(pages.values()), concerns, tuple(numbers))

    with_pictures = [str(verdict.page.number) for verdict in verdicts if verdict.unread_picture]
    if with_pictures:
        where = f"{'pages' if len(with_pictures) > 1 else 'page'} {', '.join(with_pictures)}"
        draft = draft.with_note(f"Pictures with few words or none were left unread on {where}.")
    for verdict in verdicts:
        if verdict.unmapped_words:
            draft = draft.with_note(
                f"On page {verdict.page.number}, a search misses {verdict.unmapped_words} of the "
                "words: their font gives no letters for a ligature such as fi."
            )
    for note in dict.fromkeys(result.note for result in results.values() if result.note):
        draft = draft.with_note(note)
    if all(page.kind is Kind.BLANK for page in draft.pages):
        draft = draft.with_concern(ReviewCode.ALL_BLANK, ALL_BLANK)
    if found.unread_attachments:
        message = f"Scans inside it were not read ({found.unread_attachments}). {ATTACHMENT_REMEDY}"
        if found.portfolio:
            draft = draft.with_concern(ReviewCode.PORTFOLIO, f"It is a PDF portfolio. {message}")
        else:
            draft = draft.with_note(message)
    if any(page.ocr and page.ocr.words and page.ocr.confidence is None for page in draft.pages):
        note = "The engine gives no confidence, so its words and numbers are unchecked."
        draft = draft.with_note(note)
    return draft
