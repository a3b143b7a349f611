"""`scanfold convert --dry-run`."""

import json
import time
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

from scanfold.cli.terminal import counted, duration, printable, progress_bar
from scanfold.errors import DocumentError, TroubleError
from scanfold.steps.examine import classify, inspect
from scanfold.steps.read import read_pages
from scanfold.steps.work import Work
from scanfold.tools.convert import tree
from scanfold.tools.convert.lanes import in_lanes, with_pauses
from scanfold.tools.convert.tree import Entry, Unreadable
from scanfold.tools.local_runner import LocalRunner

TIMED_PAGES = 5  # that are really read, for the estimate
TIMED_PAGES_A_FILE = 2


@dataclass
class Estimate:
    """What a conversion would have to do."""

    files: int = 0  # PDFs and images
    files_to_read: int = 0
    pages_to_read: int = 0
    signed: int = 0  # with scanned pages
    unreadable: int = 0  # files and folders
    workers: int = 0
    seconds: int = 0

    def as_text(self) -> str:
        """Say it in two sentences."""
        return (
            f"{self.files_to_read:,} of {counted(self.files, 'file')} need OCR, on "
            f"{counted(self.pages_to_read, 'page')}: about {duration(self.seconds)} with "
            f"{counted(self.workers, 'worker')}. {self.signed:,} signed would stay as they are, "
            f"and {self.unreadable:,} do not open."
        )

    def as_json(self) -> str:
        """Say it for a script."""
        return json.dumps(asdict(self))


class DryRun:
    """Classifies every document, and reads a few pages to see how long one takes."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._estimate = Estimate()
        self._pages_to_time = TIMED_PAGES
        self._page_seconds: list[float] = []

    async def estimate(self, runner: LocalRunner) -> Estimate:
        """Go through the source. A real run examines the files too, so that time is added."""
        estimate, began = self._estimate, time.monotonic()
        with progress_bar() as bar:
            task = bar.add_task("", total=None)

            async def examine(entry: Entry) -> None:
                estimate.files += 1
                try:
                    with runner.work_on(entry.path) as work:
                        await self._examine(work)
                except (DocumentError, TroubleError):
                    estimate.unreadable += 1
                bar.update(task, advance=1, description=printable(entry.name))

            await in_lanes(runner.executor, self._documents(), examine)
        estimate.workers = runner.executor.size
        pages_left = estimate.pages_to_read - len(self._page_seconds)
        reading = pages_left * median(self._page_seconds or [0]) / estimate.workers
        estimate.seconds = round(time.monotonic() - began + reading)
        return estimate

    async def _documents(self) -> AsyncIterator[Entry]:
        async for entry in with_pauses(tree.walk(self._source)):
            if isinstance(entry, Unreadable):
                self._estimate.unreadable += 1
            elif entry.is_document and not (entry.is_image and entry.pdf_beside().exists):
                yield entry

    async def _examine(self, work: Work) -> None:
        work.progress.is_backlog = True
        found = await inspect(work)
        wanted = [verdict for verdict in await classify(work, found) if verdict.page.needs_ocr]
        if not wanted:
            return
        if found.signed:
            self._estimate.signed += 1
            return
        self._estimate.files_to_read += 1
        self._estimate.pages_to_read += len(wanted)
        sample = wanted[: min(self._pages_to_time, TIMED_PAGES_A_FILE)]
        self._pages_to_time -= len(sample)
        for result in (await read_pages(work, found, sample)).values():
            if result.page.ocr:
                self._page_seconds.append(result.page.ocr.seconds)
