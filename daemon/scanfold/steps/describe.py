"""The step "describe": the fields, the text file and PDF/A. None of these can fail a document."""

from dataclasses import replace

from scanfold.content.text.tidy import as_text
from scanfold.errors import DocumentError
from scanfold.report import ReviewCode
from scanfold.steps.assemble import Draft
from scanfold.steps.examine import Examined
from scanfold.steps.work import Work
from scanfold.workers import tasks

SEVERAL = (
    "Another document seems to begin on page {}, and the fields are those of the first. Scan them "
    "apart or with separator sheets, or set pages.split_by_content."
)
FIELDS_END = "Its fields were looked for only up to page {}, since another document may follow."


async def describe(examined: Examined, draft: Draft) -> Draft:
    """Add the document's fields, and what the settings under `output` ask for."""
    work, last_page = examined.work, None
    if len(draft.pages) > 1 and not examined.is_one_document:
        draft, last_page = await _with_warning_of_others(work, draft)
    draft = await _with_fields(work, draft, last_page)
    if work.config.output.text_file:
        draft = await _with_text(work, draft)
    if work.config.output.pdfa and draft.route == "processed":
        draft = await _as_pdfa(work, draft)
    return draft


async def _with_warning_of_others(work: Work, draft: Draft) -> tuple[Draft, int | None]:
    """Warn if the file holds several documents. Also return the page on which the first ends."""
    try:
        first = await work.run(tasks.FindFirstDocument(work.config, draft.pdf))
    except DocumentError as error:
        return draft.with_note(f"It was not searched for other documents. {error.message}"), None
    if page := first.another_begins:
        draft = draft.with_concern(ReviewCode.SEVERAL_DOCUMENTS, SEVERAL.format(page), page)
    elif first.last_page:
        draft = draft.with_note(FIELDS_END.format(first.last_page))
    return draft, first.last_page


async def _with_fields(work: Work, draft: Draft, last_page: int | None) -> Draft:
    """Add the date, sender and other fields, unless it takes a password to read them."""
    if draft.found.needs_password:
        return draft
    ask = work.known_senders
    known = await work.persist("keep records", lambda: ask(draft.route)) if ask else ()
    task = tasks.FindFields(
        work.config, draft.pdf, draft.numbers, known, last_page, draft.pages[:1]
    )
    try:
        found = await work.run(task)
    except DocumentError as error:
        return draft.with_note(f"Its fields could not be found. {error.message}")
    draft = replace(draft, extraction=found)
    return draft.with_concern(ReviewCode.TOTALS_DISAGREE, found.dispute) if found.dispute else draft


async def _with_text(work: Work, draft: Draft) -> Draft:
    if draft.found.encrypted:
        return draft.with_note("No text file was written, because the file is encrypted.")
    try:
        pages = await work.run(tasks.ExtractText(work.config, draft.pdf))
    except DocumentError as error:
        return draft.with_note(f"No text file was written. {error.message}")
    for number, text in enumerate(pages, 1):
        if text is None:
            draft = draft.with_note(f"The text file lacks page {number}, which raised an error.")
    return replace(draft, text=as_text([text or "" for text in pages]))


async def _as_pdfa(work: Work, draft: Draft) -> Draft:
    """Convert to PDF/A-2b, or say why it stays a plain PDF."""
    if draft.found.encrypted or draft.found.signed:
        why = "encrypted" if draft.found.encrypted else "signed"
        return draft.with_note(f"It is not PDF/A, because the file is {why}.")
    converted = work.files.made("pdfa")
    try:
        written = await work.run(tasks.MakePdfa(work.config, draft.pdf, converted))
    except DocumentError as error:
        message = f"This is a plain PDF, not PDF/A. {error.message}"
        return draft.with_concern(ReviewCode.PDFA_FAILED, message)
    return replace(draft, pdf=converted if written else draft.pdf, pdfa=True)
