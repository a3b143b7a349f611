"""Reading the pages that need it. Each is saved as it comes back, so that none is read twice."""

import hashlib
from collections.abc import Sequence
from functools import partial

from scanfold import __version__, languages
from scanfold.config import Config
from scanfold.content.classify.verdict import Verdict
from scanfold.content.layer.result import Layer, PageResult
from scanfold.content.layer.saved import SavedPages
from scanfold.errors import DocumentError
from scanfold.report import Concern, Page, ReviewCode
from scanfold.steps.work import Work
from scanfold.workers import tasks
from scanfold.workers.tasks import Inspection


async def read_pages(
    work: Work, found: Inspection, verdicts: Sequence[Verdict], earlier: Sequence[SavedPages] = ()
) -> dict[int, PageResult]:
    """Return the results by page. `earlier` holds the pages of a shorter version of this scan."""
    wanted = [verdict for verdict in verdicts if verdict.page.needs_ocr]
    saved, progress = work.files.saved_pages(found.encrypted), work.progress
    progress.step = "reading"
    progress.pages_to_read += len(wanted)
    progress.on_page()

    async def layer_of(verdict: Verdict) -> Layer:
        number, settings = verdict.page.number, _settings(work.config, verdict)
        layer = await work.on_disk("read a work file", partial(saved.find, number, settings))
        if layer:
            return layer
        for pages in earlier:
            find = partial(pages.find, number, settings)
            layer = layer or await work.on_disk("read a work file", find)
        if not layer:
            page = await work.run(tasks.CopyPage(work.config, found.pdf, number), len(wanted))
            task = tasks.Read(work.config, page, verdict, may_travel=not found.encrypted)
            layer = await work.run(task, len(wanted))
        await work.on_disk("write a work file", partial(saved.save, layer, settings))
        return layer

    async def read(verdict: Verdict) -> PageResult:
        try:
            if verdict.page.number in work.given_up:
                return unread(verdict.page, work.given_up[verdict.page.number])
            result = (await layer_of(verdict)).result
            page = result.page.model_copy(
                update={"origin": verdict.page.origin}
            )  # 0.1.0 saved none
            return result.model_copy(update={"page": page})
        except DocumentError as error:
            return unread(verdict.page, error.message)
        finally:
            progress.pages_read += 1
            progress.on_page()

    return {result.page.number: result for result in await work.for_each(wanted, read)}


def unread(page: Page, why: str) -> PageResult:
    """Return the result for a page that gets no new text."""
    message = f"Page {page.number} was not read. {why}"
    concern = Concern(code=ReviewCode.PAGE_FAILED, page=page.number, message=message)
    return PageResult(page=page, concern=concern)


def _settings(config: Config, verdict: Verdict) -> str:
    """Return a digest of all that a page's reading depends on, besides the page."""
    depends_on = __version__, languages.installed(), config.ocr, verdict
    return hashlib.sha256(repr(depends_on).encode()).hexdigest()[:16]
