"""The step "examine": what a file is, and which of its pages need OCR."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from scanfold.content.results import SheetKind, Verdict
from scanfold.errors import DocumentError
from scanfold.report import DoubtfulNumber, Kind, Page
from scanfold.steps.work import PageGivenUpError, Work
from scanfold.workers import tasks
from scanfold.workers.tasks import Inspection

PAGES_A_TASK = 16
WHOLE_DOCUMENT_METHODS = ("text-area", "ocr-ratio")  # these judge all pages together


@dataclass(frozen=True)
class Examined:
    """A file that opens, and what is known of its pages before any is read."""

    work: Work
    found: Inspection
    verdicts: Sequence[Verdict]
    sheets: dict[int, SheetKind] = field(default_factory=dict)  # by page: is it a separator?
    already_read: Collection[int] = ()  # pages whose verdicts hold the results of an earlier job
    doubtful_numbers: Sequence[DoubtfulNumber] = ()  # on those pages
    is_one_document: bool = False  # a person has settled that, so no other is looked for in it


async def inspect(work: Work) -> Inspection:
    """Have a worker open the file, once.

    Raises DocumentError if it is incomplete, locked, too large or no document.
    """
    if work.inspection is None:
        work.progress.step = "classifying"
        try:
            task = tasks.Inspect(work.config, work.files.source, work.files.converted)
            work.inspection = await work.run(task, 1)
        except DocumentError as error:
            work.inspection = error
    if isinstance(work.inspection, DocumentError):
        raise work.inspection
    return work.inspection


async def examine(work: Work, separators: tuple[str, ...] = ()) -> Examined:
    """Classify each page of a file, and look for these separators' codes on it."""
    found = await inspect(work)
    numbers = range(1, found.pages + 1)
    size = found.pages if work.config.classify.method in WHOLE_DOCUMENT_METHODS else PAGES_A_TASK
    batches = [numbers[start : start + size] for start in range(0, found.pages, size)]
    verdicts = {number: Verdict(unexamined(number)) for number in numbers}
    sheets = dict.fromkeys(numbers, SheetKind.NONE)

    async def classify(batch: Sequence[int]) -> None:
        while True:
            left = tuple(number for number in batch if number not in work.given_up)
            task = tasks.ClassifyPages(work.config, found.pdf, left, separators)
            try:
                for verdict, sheet in await work.run(task, len(batches)):
                    verdicts[verdict.page.number], sheets[verdict.page.number] = verdict, sheet
                return
            except PageGivenUpError as error:
                work.given_up[error.page] = error.message

    await work.for_each(batches, classify)
    return Examined(work, found, list(verdicts.values()), sheets)


def unexamined(number: int) -> Page:
    """Return the report's entry for a page of which nothing is known."""
    return Page(number=number, kind=Kind.SCAN, needs_ocr=True, reason="It could not be examined.")
