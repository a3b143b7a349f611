"""The step "read": OCR of the pages that need it. Each is saved at once, so none is read twice."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from scanfold import __version__, languages
from scanfold.config import Config
from scanfold.content.results import Layer, PageResult, Verdict
from scanfold.errors import DocumentError
from scanfold.report import Concern, Origin, Page, ReviewCode, with_page_number
from scanfold.steps.examine import Examined
from scanfold.workers import tasks


async def read(examined: Examined, cut_from: Sequence[Examined] = ()) -> dict[int, PageResult]:
    """Read the pages that need OCR, and return the results by page.

    `cut_from` are the sources of a part. A page that was read there is not read again.
    """
    work, progress = examined.work, examined.work.progress
    wanted = [
        verdict
        for verdict in examined.verdicts
        if verdict.page.needs_ocr and verdict.page.number not in examined.already_read
    ]
    progress.step = "reading"
    progress.pages_to_read += len(wanted)
    progress.on_page()

    async def read_page(verdict: Verdict) -> PageResult:
        try:
            if verdict.page.number in work.given_up:
                return unread(verdict.page, work.given_up[verdict.page.number])
            result = (await _layer_of(examined, verdict, cut_from, len(wanted))).result
            # A saved page may have been read as a page of another file, or by release 0.1.0.
            page = result.page.model_copy(update={"origin": verdict.page.origin})
            return result.model_copy(update={"page": page})
        except DocumentError as error:
            work.given_up[verdict.page.number] = error.message
            return unread(verdict.page, error.message)
        finally:
            progress.pages_read += 1
            progress.on_page()

    return {result.page.number: result for result in await work.for_each(wanted, read_page)}


def unread(page: Page, why: str) -> PageResult:
    """Return the result for a page that gets no new text."""
    message = f"Page {page.number} was not read. {why}"
    concern = Concern(code=ReviewCode.PAGE_FAILED, page=page.number, message=message)
    return PageResult(page=page, concern=concern)


def as_in_source(verdict: Verdict, number: int) -> Verdict:
    """Return a verdict as it is for this page of a source that is delivered whole."""
    place = {"number": number, "origin": Origin(source=0, page=number)}
    return replace(verdict, page=verdict.page.model_copy(update=place))


async def _layer_of(
    examined: Examined, verdict: Verdict, cut_from: Sequence[Examined], pages_to_read: int
) -> Layer:
    """Return a page's text layer: from the saved pages if it is there, or else from a worker."""
    work, found, number = examined.work, examined.found, verdict.page.number
    saved, settings = work.files.saved_pages(found.encrypted), _settings(work.config, verdict)
    layer = await work.use_file(saved.find, number, settings)
    if layer:
        return layer
    if work.read_before:
        pages = replace(work.read_before, label=work.files.label).saved_pages(found.encrypted)
        layer = await work.use_file(pages.find, number, settings)
    if not layer and cut_from and (origin := verdict.page.origin):
        layer = await _layer_in_source(cut_from[origin.source], origin.page, verdict)
    if not layer:
        page = await work.run(tasks.CopyPage(work.config, found.pdf, number), pages_to_read)
        task = tasks.Read(work.config, page, verdict, may_travel=not found.encrypted)
        layer = await work.run(task, pages_to_read)
    await work.use_file(saved.save, layer, settings)
    return layer


async def _layer_in_source(source: Examined, number: int, verdict: Verdict) -> Layer | None:
    """Return a page that was read for the plan, or in a shorter version that was not split."""
    work = source.work
    settings = _settings(work.config, as_in_source(verdict, number))
    for files in filter(None, (work.files, work.read_before)):
        pages = files.saved_pages(source.found.encrypted)
        if layer := await work.use_file(pages.find, number, settings):
            return replace(layer, result=_renumbered(layer.result, verdict.page.number))
    return None


def _renumbered(result: PageResult, number: int) -> PageResult:
    """Give a page's result another page number, also in its messages."""

    def reworded(text: str) -> str:
        return with_page_number(text, result.page.number, number)

    concern = result.concern and result.concern.model_copy(
        update={"page": number, "message": reworded(result.concern.message)}
    )
    return PageResult(
        page=result.page.model_copy(update={"number": number}),
        concern=concern,
        numbers=tuple(doubted.model_copy(update={"page": number}) for doubted in result.numbers),
        note=result.note and reworded(result.note),
    )


def _settings(config: Config, verdict: Verdict) -> str:
    """Return a digest of all that a page's reading depends on, besides the page."""
    depends_on = __version__, languages.installed(), config.ocr, verdict
    return hashlib.sha256(repr(depends_on).encode()).hexdigest()[:16]
