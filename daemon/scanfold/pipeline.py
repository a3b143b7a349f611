"""One document's way through the workers: inspect, classify, read pages, add the layers, verify."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from scanfold.classify.verdict import Verdict
from scanfold.config import Config
from scanfold.errors import DocumentError, ErrorCode
from scanfold.layer.result import PageResult
from scanfold.report import (
    Classification,
    Concern,
    DoubtfulNumber,
    Kind,
    Page,
    ReviewCode,
    classification_of,
)
from scanfold.troubles import Troubles
from scanfold.workers import tasks
from scanfold.workers.tasks import Executor, Inspection, LostError, R, Task

T = TypeVar("T")
DEATHS = 3  # of workers on one page or step, and it is given up
PAGES_A_TASK = 16  # in classification; reading goes page by page


async def _nothing() -> None:
    pass


@dataclass
class Case:
    """A document in work, and the places where its work files go."""

    name: str  # orders cases of equal size
    source: Path
    folder: Path
    scratch: Path  # for what holds an encrypted file's words
    deaths: dict[str, int] = field(default_factory=dict)
    on_death: Callable[[], Awaitable[None]] = _nothing
    on_page: Callable[[int, int], None] = lambda done, total: None
    on_trouble: Callable[[], None] = lambda: None
    inherited: Path | None = None
    given_up: dict[int, str] = field(default_factory=dict)  # why, by page


@dataclass(frozen=True)
class Outcome:
    pdf: Path  # the source itself, if nothing had to change
    classification: Classification
    pages: tuple[Page, ...]
    concerns: tuple[Concern, ...]
    numbers: tuple[DoubtfulNumber, ...]
    notes: tuple[str, ...]
    pdfa: bool = False


class PageGivenUpError(DocumentError):
    page: int


class Pipeline:
    def __init__(self, config: Config, executor: Executor, troubles: Troubles) -> None:
        self._config = config
        self._executor = executor
        self._troubles = troubles

    async def inspect(self, case: Case) -> Inspection:
        return await self.step(case, tasks.Inspect(case.source, case.folder / "converted.pdf"), 1)

    async def classify(self, case: Case, found: Inspection) -> list[Verdict]:
        numbers = range(1, found.pages + 1)
        size = (
            found.pages
            if self._config.classify.method in ("text-area", "ocr-ratio")
            else PAGES_A_TASK
        )
        parts = [numbers[start : start + size] for start in range(0, found.pages, size)]
        results = await self._in_lanes(
            parts, lambda part: self._classify_part(case, found, part, len(parts))
        )
        return [verdict for part in results for verdict in part]

    async def make_searchable(
        self, case: Case, found: Inspection, verdicts: Sequence[Verdict]
    ) -> Outcome:
        progress = (case.scratch if found.encrypted else case.folder) / "pages"
        wanted = [verdict for verdict in verdicts if verdict.page.needs_ocr]
        results = {
            result.page.number: result for result in await self._read(case, found, wanted, progress)
        }
        concerns = [result.concern for result in results.values() if result.concern]
        placements = tuple(
            tasks.Placement(verdict.page.number, result.page.ocr.turned, verdict.replace_layer)
            for verdict, result in zip(wanted, results.values(), strict=True)
            if result.page.ocr and result.page.ocr.words
        )
        pdf = found.pdf
        if placements:
            pdf = case.folder / "searchable.pdf"
            concerns += map(
                _old_layer_kept,
                await self.step(case, tasks.Assemble(found.pdf, pdf, placements, progress)),
            )
        numbers = [number for result in results.values() for number in result.numbers]
        return Outcome(
            pdf,
            classification_of(verdict.page for verdict in verdicts),
            tuple(
                results[v.page.number].page if v.page.number in results else v.page
                for v in verdicts
            ),
            tuple(concerns),
            tuple(number.model_copy(update={"readings": ()}) for number in numbers)
            if found.encrypted
            else tuple(numbers),
            tuple(_notes(verdicts)),
        )

    async def step(self, case: Case, task: Task[R], rank: int = 0) -> R:
        """Run a task until it succeeds, or has cost three workers. A lower rank goes first."""
        while True:
            try:
                attempt = partial(self._executor.run, task, (rank, case.name))
                return await self._troubles.persist("run a worker", attempt, case.on_trouble)
            except LostError as lost:
                page = task.verdict.page.number if isinstance(task, tasks.Read) else lost.page
                key = f"{type(task).__name__} {page or 'all'}"
                case.deaths[key] = case.deaths.get(key, 0) + 1
                await case.on_death()
                if case.deaths[key] >= DEATHS:
                    raise self._given_up(lost.code, page) from None

    async def _classify_part(
        self, case: Case, found: Inspection, numbers: Sequence[int], rank: int
    ) -> list[Verdict]:
        while True:
            try:
                left = tuple(number for number in numbers if number not in case.given_up)
                verdicts = {
                    v.page.number: v
                    for v in await self.step(case, tasks.Classify(found.pdf, left), rank)
                }
                return [verdicts.get(number) or _unexamined(number) for number in numbers]
            except PageGivenUpError as error:
                case.given_up[error.page] = error.message

    async def _read(
        self, case: Case, found: Inspection, wanted: list[Verdict], progress: Path
    ) -> list[PageResult]:
        done = 0

        async def read(verdict: Verdict) -> PageResult:
            nonlocal done
            try:
                if why := case.given_up.get(verdict.page.number):
                    return _unread(verdict.page, why)
                # Short documents rank first, so that a letter does not wait for a book.
                return await self.step(
                    case, tasks.Read(found.pdf, verdict, progress, case.inherited), len(wanted)
                )
            except DocumentError as error:
                return _unread(verdict.page, error.message)
            finally:
                done += 1
                case.on_page(done, len(wanted))

        case.on_page(0, len(wanted))
        return await self._in_lanes(wanted, read)

    async def _in_lanes(self, items: Sequence[T], work: Callable[[T], Awaitable[R]]) -> list[R]:
        """Keep every worker busy and one task waiting, without a task in memory for each of 5,000 pages."""
        results: dict[int, R] = {}
        pending = enumerate(items)

        async def lane() -> None:
            for index, item in pending:
                results[index] = await work(item)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(len(items), self._executor.size + 1)):
                    group.create_task(lane())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [results[index] for index in range(len(items))]

    def _given_up(self, code: ErrorCode, page: int | None) -> DocumentError:
        limits = self._config.limits
        cause, remedy = {
            ErrorCode.TIME_LIMIT: (
                f"It took more than {limits.page_seconds:g} s",
                "Raise limits.page_seconds",
            ),
            ErrorCode.MEMORY_LIMIT: (
                f"It needed over {limits.worker_memory_mb} MB",
                "Raise limits.worker_memory_mb",
            ),
        }.get(code, ("A worker died on it", "Check the machine's memory"))
        message = f"{cause}, {DEATHS} times. {remedy}, then run `scanfold retry{' --review' if page else ''}`."
        if page is None:
            return DocumentError(code, message)
        error = PageGivenUpError(code, message)
        error.page = page
        return error


def _unexamined(number: int) -> Verdict:
    return Verdict(
        Page(number=number, kind=Kind.SCAN, needs_ocr=True, reason="It could not be examined.")
    )


def _unread(page: Page, why: str) -> PageResult:
    concern = Concern(
        code=ReviewCode.PAGE_FAILED,
        page=page.number,
        message=f"Page {page.number} was not read. {why}",
    )
    return PageResult(page=page, concern=concern)


def _old_layer_kept(page: int) -> Concern:
    message = f"Page {page} keeps its old hidden text beside ours, as removing it would change how the page looks."
    return Concern(code=ReviewCode.OLD_LAYER_KEPT, page=page, message=message)


def _notes(verdicts: Iterable[Verdict]) -> Iterable[str]:
    if pages := [str(verdict.page.number) for verdict in verdicts if verdict.unread_picture]:
        yield f"Pictures with few words or none were left unread on page{'s' * (len(pages) > 1)} {', '.join(pages)}."
