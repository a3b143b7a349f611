"""From the pages that were read to a searchable PDF."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from scanfold.content.classify.verdict import Verdict
from scanfold.content.layer.result import Assembly, PageResult, Placement
from scanfold.report import Kind, ReviewCode, classification_of
from scanfold.steps.draft import Draft
from scanfold.steps.read import unread
from scanfold.steps.work import PageGivenUpError, Work
from scanfold.workers import tasks
from scanfold.workers.tasks import Inspection

ALL_BLANK = "Every page is blank. If the paper was fed the wrong way up, scan it again."
ATTACHMENT_REMEDY = "Save each as a file of its own, and drop that in."
NOT_PLACED = "Its words could not be added to it. Print it to a new PDF and drop that in."


async def assemble(
    work: Work, found: Inspection, verdicts: Sequence[Verdict], read: Mapping[int, PageResult]
) -> Draft:
    """Lay each layer on its page. A file that gains no text stays as it is."""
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
    if found.encrypted:  # its words go into no report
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
