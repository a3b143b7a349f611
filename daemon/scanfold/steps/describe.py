"""The step "describe": the fields, the text file and PDF/A. None of these can fail a document."""

from dataclasses import replace

from scanfold.content.text.tidy import as_text
from scanfold.errors import DocumentError
from scanfold.report import ReviewCode
from scanfold.steps.assemble import Draft
from scanfold.steps.work import Work
from scanfold.workers import tasks


async def describe(work: Work, draft: Draft) -> Draft:
    """Add the document's fields, and what the settings under `output` ask for."""
    draft = await _with_fields(work, draft)
    if work.config.output.text_file:
        draft = await _with_text(work, draft)
    if work.config.output.pdfa and draft.route == "processed":
        draft = await _as_pdfa(work, draft)
    return draft


async def _with_fields(work: Work, draft: Draft) -> Draft:
    """Add the date, sender and other fields, unless it takes a password to read them."""
    if draft.found.needs_password:
        return draft
    ask = work.known_senders
    known = await work.persist("keep records", lambda: ask(draft.route)) if ask else ()
    try:
        found = await work.run(tasks.FindFields(work.config, draft.pdf, draft.numbers, known))
    except DocumentError as error:
        return draft.with_note(f"Its fields were left open. {error.message}")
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
