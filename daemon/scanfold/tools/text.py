"""`scanfold text`: gets the text of any PDF or image, with OCR where it is needed."""

from collections.abc import Callable, Sequence
from pathlib import Path

from scanfold.config import Config
from scanfold.pipeline import make_searchable
from scanfold.report import Concern, ReviewCode
from scanfold.steps.examine import examine
from scanfold.tools.local_runner import LocalRunner, run_locally
from scanfold.workers import tasks

OnPage = Callable[[int, int], None]  # gets the number of pages read, and of all pages to read


def text_of(config: Config, file: Path, on_page: OnPage) -> tuple[list[str], Sequence[Concern]]:
    """Start the workers, and return what `read_file` finds."""
    return run_locally(config, lambda runner: read_file(runner, file, on_page))


async def read_file(
    runner: LocalRunner, file: Path, on_page: OnPage = lambda pages_read, total: None
) -> tuple[list[str], Sequence[Concern]]:
    """Return each page's text, and the reasons to doubt it. This makes a temporary copy."""
    with runner.work_on(file) as work:
        progress = work.progress
        progress.on_page = lambda: on_page(progress.pages_read, progress.pages_to_read)
        draft = await make_searchable(await examine(work))
        pages = await work.run(tasks.ExtractText(work.config, draft.pdf))
    for number, text in enumerate(pages, 1):
        if text is None:
            message = f"The text of page {number} could not be extracted."
            draft = draft.with_concern(ReviewCode.PAGE_FAILED, message, number)
    return [text or "" for text in pages], draft.concerns
