"""One file in work: its settings, its work files, and how its tasks reach the workers."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

from scanfold.config import Config
from scanfold.content.layer.saved import SavedPages
from scanfold.errors import DocumentError, ErrorCode, InstallationError
from scanfold.threads import in_thread
from scanfold.troubles import Troubles
from scanfold.workers import tasks
from scanfold.workers.tasks import Executor, LostError, Priority, R, Task

T = TypeVar("T")
DEATHS = 3  # of workers on one page or step, and it is given up
UNEXPLAINED = (ErrorCode.WORKER_DIED, ErrorCode.PROCESSING_FAILED)
CONVERTED, PAGES = "converted.pdf", "pages"


@dataclass(frozen=True)
class WorkFiles:
    """Where a file's work files go."""

    source: Path
    folder: Path
    scratch: Path  # on the local disk, for what holds an encrypted file's words
    label: str = ""  # tells the parts of a stack apart

    @property
    def converted(self) -> Path:
        """The PDF that is made of an image."""
        return self.folder / CONVERTED

    def part(self, identifier: str) -> Path:
        """Return where a part lies once it is cut out of its stack."""
        return self.folder / f"part-{identifier}.pdf"

    def made(self, what: str) -> Path:
        """Return the place for a PDF that a step makes."""
        return self.folder / f"{what}{self.label}.pdf"

    def saved_pages(self, encrypted: bool) -> SavedPages:
        """Return the place for the pages that have been read."""
        return SavedPages((self.scratch if encrypted else self.folder) / PAGES / self.label)


@dataclass
class Progress:
    """What others may know of a file in work, and be told."""

    step: Literal["queued", "classifying", "reading", "delivering"] = "queued"
    pages_read: int = 0
    pages_to_read: int = 0
    is_backlog: bool = False  # its tasks then go after all others
    on_page: Callable[[], None] = lambda: None
    on_waiting: Callable[[], None] = lambda: None  # for a trouble to end, or for another file


class PageGivenUpError(DocumentError):
    """One page has cost too many workers."""

    def __init__(self, code: ErrorCode, message: str, page: int) -> None:
        super().__init__(code, message)
        self.page = page


async def _nothing() -> None:
    pass


@dataclass
class Work:
    """A file on its way through the workers."""

    name: str  # orders files of equal priority
    config: Config
    files: WorkFiles
    executor: Executor
    troubles: Troubles
    progress: Progress = field(default_factory=Progress)
    deaths: dict[str, int] = field(default_factory=dict)  # of workers, by task and page
    on_death: Callable[[], Awaitable[None]] = _nothing
    given_up: dict[int, str] = field(default_factory=dict)  # why, by page

    async def run(self, task: Task[R], size: int = 0) -> R:
        """Run a task until it succeeds, or has cost three workers. `size` is as in `Priority`."""
        while True:
            try:
                attempt = partial(self._attempt, task, size)
                return await self.troubles.persist(
                    "run a worker", attempt, self.progress.on_waiting
                )
            except LostError as lost:
                page = task.verdict.page.number if isinstance(task, tasks.Read) else lost.page
                key = f"{type(task).__name__} {page or 'all'} {self.files.label}".strip()
                self.deaths[key] = self.deaths.get(key, 0) + 1
                await self.on_death()
                if self.deaths[key] >= DEATHS:
                    raise self._given_up(lost.code, page) from None

    async def on_disk(self, doing: str, function: Callable[[], T]) -> T:
        """Run a step that blocks on the state folder, and wait out any trouble with it."""
        attempt = partial(in_thread, function)
        return await self.troubles.persist(doing, attempt, self.progress.on_waiting)

    async def for_each(self, items: Sequence[T], step: Callable[[T], Awaitable[R]]) -> list[R]:
        """Keep every worker busy and one task waiting, without a task for each of 5,000 pages."""
        results: dict[int, R] = {}
        pending = enumerate(items)

        async def take_turns() -> None:
            for index, item in pending:
                results[index] = await step(item)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(len(items), self.executor.size + 1)):
                    group.create_task(take_turns())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [results[index] for index in range(len(items))]

    async def _attempt(self, task: Task[R], size: int) -> R:
        try:
            return await self.executor.run(
                task, Priority(self.progress.is_backlog, size, self.name)
            )
        except (LostError, DocumentError) as error:
            if isinstance(task, tasks.Read | tasks.Classify) and error.code in UNEXPLAINED:
                await check_engine(self.config, self.executor)  # before the page is blamed
            raise

    def _given_up(self, code: ErrorCode, page: int | None) -> DocumentError:
        limits = self.config.limits
        if code is ErrorCode.TIME_LIMIT:
            cause, remedy = (
                f"It took more than {limits.page_seconds:g} s",
                "Raise limits.page_seconds",
            )
        elif code is ErrorCode.MEMORY_LIMIT:
            cause = f"It needed over {limits.worker_memory_mb} MB"
            remedy = "Raise limits.worker_memory_mb"
        else:
            cause, remedy = "A worker died on it", "Check the machine's memory"
        message = f"{cause}, {DEATHS} times. {remedy}, then run "
        if page is None:
            return DocumentError(code, message + "`scanfold retry`.")
        return PageGivenUpError(code, message + "`scanfold retry --review`.", page)


async def check_engine(config: Config, executor: Executor) -> None:
    """Raise TroubleError unless the OCR engine can read a line."""
    try:
        await executor.run(tasks.CheckEngine(config), Priority())
    except LostError as lost:
        raise InstallationError(
            f"The OCR engine cannot read a test line ({lost.code}). Check the settings under "
            "`limits` and the machine's memory, or install scanfold again."
        ) from None
    except DocumentError as error:
        raise InstallationError(f"The OCR engine cannot read a test line. {error}") from None
