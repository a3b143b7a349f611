"""Examining a file: what it is, and which of its pages need OCR."""

from collections.abc import Sequence

from scanfold.content.classify.verdict import Verdict
from scanfold.content.separators.facts import Sheet
from scanfold.report import Kind, Page
from scanfold.steps.work import PageGivenUpError, Work
from scanfold.workers import tasks
from scanfold.workers.tasks import Inspection

PAGES_A_TASK = 16
WHOLE_DOCUMENT_METHODS = ("text-area", "ocr-ratio")


async def inspect(work: Work) -> Inspection:
    """Open the file. Raises DocumentError if it is incomplete, locked, too large or no document."""
    work.progress.step = "classifying"
    return await work.run(tasks.Inspect(work.config, work.files.source, work.files.converted), 1)


async def classify(work: Work, found: Inspection) -> list[Verdict]:
    """Return a verdict for each page."""
    return [verdict for verdict, _ in await _classified(work, found, ())]


async def classify_stack(work: Work, found: Inspection) -> tuple[list[Verdict], dict[int, Sheet]]:
    """Return a verdict for each page, and what each has to do with separators."""
    pairs = await _classified(work, found, work.config.pages.separators)
    sheets = {verdict.page.number: sheet for verdict, sheet in pairs}
    return [verdict for verdict, _ in pairs], sheets


async def _classified(
    work: Work, found: Inspection, separators: tuple[str, ...]
) -> list[tuple[Verdict, Sheet]]:
    numbers = range(1, found.pages + 1)
    size = found.pages if work.config.classify.method in WHOLE_DOCUMENT_METHODS else PAGES_A_TASK
    batches = [numbers[start : start + size] for start in range(0, found.pages, size)]

    async def classify_batch(batch: Sequence[int]) -> list[tuple[Verdict, Sheet]]:
        while True:
            left = tuple(number for number in batch if number not in work.given_up)
            try:
                pairs = await work.run(
                    tasks.Classify(work.config, found.pdf, left, separators), len(batches)
                )
            except PageGivenUpError as error:
                work.given_up[error.page] = error.message
            else:
                by_number = {pair[0].page.number: pair for pair in pairs}
                return [
                    by_number.get(one) or (Verdict(unexamined(one)), Sheet.NONE) for one in batch
                ]

    return [pair for batch in await work.for_each(batches, classify_batch) for pair in batch]


def unexamined(number: int) -> Page:
    """Return what a report says of a page of which nothing is known."""
    return Page(number=number, kind=Kind.SCAN, needs_ocr=True, reason="It could not be examined.")
