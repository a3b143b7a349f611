"""Examining a file: what it is, and which of its pages need OCR."""

from collections.abc import Sequence

from scanfold.classify.verdict import Verdict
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
    numbers = range(1, found.pages + 1)
    size = found.pages if work.config.classify.method in WHOLE_DOCUMENT_METHODS else PAGES_A_TASK
    batches = [numbers[start : start + size] for start in range(0, found.pages, size)]

    async def classify_batch(batch: Sequence[int]) -> list[Verdict]:
        while True:
            left = tuple(number for number in batch if number not in work.given_up)
            try:
                verdicts = await work.run(
                    tasks.Classify(work.config, found.pdf, left), len(batches)
                )
            except PageGivenUpError as error:
                work.given_up[error.page] = error.message
            else:
                by_number = {verdict.page.number: verdict for verdict in verdicts}
                return [by_number.get(number) or _unexamined(number) for number in batch]

    return [verdict for batch in await work.for_each(batches, classify_batch) for verdict in batch]


def _unexamined(number: int) -> Verdict:
    reason = "It could not be examined."
    return Verdict(Page(number=number, kind=Kind.SCAN, needs_ocr=True, reason=reason))
