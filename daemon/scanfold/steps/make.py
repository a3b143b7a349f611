"""Making one planned document: read, assemble, text, PDF/A, describe."""

import time
from dataclasses import replace

from scanfold.content.classify.verdict import Verdict
from scanfold.content.layer.saved import SavedPages
from scanfold.deliver.parcel import Parcel
from scanfold.errors import DocumentError
from scanfold.report import Removed, classification_of
from scanfold.state.plan import Part
from scanfold.steps.assemble import assemble
from scanfold.steps.describe import as_failure, describe, describe_failure
from scanfold.steps.draft import Draft
from scanfold.steps.extras import as_pdfa, with_fields, with_text
from scanfold.steps.plan import Stack, cut_out
from scanfold.steps.read import read_pages
from scanfold.steps.work import Work, WorkFiles


async def make(stack: Stack, part: Part, earlier: WorkFiles | None, began: float) -> Parcel:
    """Make a document searchable and describe it, or describe why that failed.

    `earlier` holds the work files of a shorter version of the same scan.
    """
    first = stack.first
    work, found, output = first.work, first.found, first.work.config.output
    verdicts = _verdicts(stack, part)
    sources = [(source.arrival, source.found) for source in stack.sources]
    try:
        if not stack.is_whole(part):
            assert first.arrival.plan
            await cut_out(stack, len(first.arrival.plan.parts) == 1, part)
            work = _work_on(stack, part)
            found = replace(found, pdf=work.files.part(part.id), pages=len(part.pages))
            found = replace(found, unread_attachments=0)
        saved = _saved_before(earlier, work, found.encrypted)
        results = await read_pages(work, found, verdicts, saved)
        draft = _with_remarks(await assemble(work, found, verdicts, results), stack, part)
        draft = await with_fields(work, draft)
        if output.text_file:
            draft = await with_text(work, draft)
        if output.pdfa and draft.route == "processed":
            draft = await as_pdfa(work, draft)
        return await describe(work, sources, draft, time.monotonic() - began)
    except DocumentError as error:
        seconds = time.monotonic() - began
        if found is first.found:
            return describe_failure(work, first.arrival, found, error, seconds)
        pages = tuple(verdict.page for verdict in verdicts)
        draft = Draft(found, found.pdf, classification_of(pages), pages)
        parcel = await describe(work, sources, _with_remarks(draft, stack, part), seconds)
        return as_failure(parcel, error)  # the part alone, so that a retry redoes no other


def _verdicts(stack: Stack, part: Part) -> list[Verdict]:
    """Return the verdicts on a part's pages, under the numbers that they have in it."""
    verdicts = []
    for number, origin in enumerate(map(stack.origin, part.pages or stack.first.pages), 1):
        verdict = stack.sources[origin.source].verdicts[origin.page - 1]
        page = verdict.page.model_copy(update={"number": number, "origin": origin})
        verdicts.append(replace(verdict, page=page))
    return verdicts


def _work_on(stack: Stack, part: Part) -> Work:
    origins = list(map(stack.origin, part.pages))
    given_up = {
        number: stack.sources[origin.source].work.given_up[origin.page]
        for number, origin in enumerate(origins, 1)
        if origin.page in stack.sources[origin.source].work.given_up
    }
    # Named by its first page, so that a part that grows finds the pages that were read.
    label = f"from-{origins[0].source}-{origins[0].page}"
    if len(stack.sources) > 1:
        label += f"-with-{stack.sources[1].arrival.id}"
    work = stack.first.work
    return replace(work, files=replace(work.files, label=label), given_up=given_up)


def _saved_before(earlier: WorkFiles | None, work: Work, encrypted: bool) -> list[SavedPages]:
    if earlier is None:
        return []
    labels = dict.fromkeys([work.files.label, ""])  # it may have been whole then
    return [replace(earlier, label=label).saved_pages(encrypted) for label in labels]


def _with_remarks(draft: Draft, stack: Stack, part: Part) -> Draft:
    removed = (Removed(**dict(stack.origin(one.page)), why=one.why) for one in part.removed)
    codes = {concern.code for concern in part.concerns if concern.page is None}
    others = (concern for concern in draft.concerns if concern.code not in codes)
    return replace(
        draft,
        removed=tuple(removed),
        concerns=(*part.concerns, *others),
        notes=(*part.notes, *draft.notes),
    )
