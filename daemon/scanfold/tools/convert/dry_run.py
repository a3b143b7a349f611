"""`scanfold convert --dry-run`: counts the pages that need OCR, and estimates the time."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import median

from scanfold.concurrency import for_each
from scanfold.disk.walk import Unreadable
from scanfold.errors import DocumentError, TroubleError
from scanfold.steps.examine import examine
from scanfold.steps.read import read
from scanfold.steps.work import Work
from scanfold.tools.convert.tree import ArchiveEntry, Tree
from scanfold.tools.local_runner import LocalRunner

TIMED_PAGES = 5  # so many pages are really read, to measure the time for a page
TIMED_PAGES_A_FILE = 2  # at most so many of those come from one file


@dataclass
class Estimate:
    """What a conversion would have to do."""

    files: int = 0  # PDFs and images
    files_to_read: int = 0
    pages_to_read: int = 0
    signed: int = 0  # signed files with scanned pages, which would be left unchanged
    unreadable: int = 0  # files and folders
    workers: int = 0
    seconds: int = 0


class DryRun:
    """Classifies every document, and reads a few pages to see how long one takes."""

    def __init__(self, tree: Tree, on_file: Callable[[str], object]) -> None:
        self._tree = tree
        self._on_file = on_file
        self._estimate = Estimate()
        self._pages_to_time = TIMED_PAGES
        self._page_seconds: list[float] = []

    async def estimate(self, runner: LocalRunner) -> Estimate:
        """Examine every document. The estimate includes this time, as a real run needs it too."""
        estimate, began = self._estimate, time.monotonic()

        async def count(entry: ArchiveEntry) -> None:
            estimate.files += 1
            try:
                with runner.work_on(entry.path) as work:
                    await self._examine(work)
            except (DocumentError, TroubleError):
                estimate.unreadable += 1
            self._on_file(entry.name)

        await for_each(self._documents(), count, lambda: runner.executor.size + 1)
        estimate.workers = runner.executor.size
        pages_left = estimate.pages_to_read - len(self._page_seconds)
        reading = pages_left * median(self._page_seconds or [0]) / estimate.workers
        estimate.seconds = round(time.monotonic() - began + reading)
        return estimate

    def _documents(self) -> Iterator[ArchiveEntry]:
        """Yield the documents that a conversion would examine, and count what is unreadable."""
        for entry in self._tree.walk():
            if isinstance(entry, Unreadable):
                self._estimate.unreadable += 1
            elif entry.is_document and not (entry.is_image and entry.pdf_beside().exists):
                yield entry

    async def _examine(self, work: Work) -> None:
        """Add one document to the estimate, and time some of its pages if more are needed."""
        work.progress.is_backlog = True
        examined = await examine(work)
        wanted = [verdict for verdict in examined.verdicts if verdict.page.needs_ocr]
        if not wanted:
            return
        if examined.found.signed:
            self._estimate.signed += 1
            return
        self._estimate.files_to_read += 1
        self._estimate.pages_to_read += len(wanted)
        sample = wanted[: min(self._pages_to_time, TIMED_PAGES_A_FILE)]
        self._pages_to_time -= len(sample)
        for result in (await read(replace(examined, verdicts=sample))).values():
            if result.page.ocr:
                self._page_seconds.append(result.page.ocr.seconds)
