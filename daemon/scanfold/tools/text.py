"""`scanfold text`: the text of a loose file, with OCR where it is needed."""

from collections.abc import Callable
from pathlib import Path

from scanfold.pipeline import make_searchable
from scanfold.report import ReviewCode
from scanfold.steps.assemble import Draft
from scanfold.steps.examine import examine
from scanfold.steps.work import Progress
from scanfold.tools.local_runner import LocalRunner
from scanfold.workers import tasks


async def read_file(
    runner: LocalRunner, file: Path, on_page: Callable[[Progress], None] = lambda progress: None
) -> tuple[list[str], Draft]:
    """Return each page's text, by way of a searchable copy in scratch space."""
    with runner.work_on(file) as work:
        work.progress.on_page = lambda: on_page(work.progress)
        draft = await make_searchable(await examine(work))
        pages = await work.run(tasks.ExtractText(work.config, draft.pdf))
    for number, text in enumerate(pages, 1):
        if text is None:
            message = f"The text of page {number} could not be extracted."
            draft = draft.with_concern(ReviewCode.PAGE_FAILED, message, number)
    return [text or "" for text in pages], draft
