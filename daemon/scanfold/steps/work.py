"""One file in work: its settings, its work files, and how its tasks reach the workers."""

import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, ParamSpec, TypeVar

from scanfold import concurrency
from scanfold.config import Config
from scanfold.content.layer.saved import SavedPages
from scanfold.errors import DocumentError, ErrorCode, InstallationError
from scanfold.field_values import KnownSender
from scanfold.threads import in_thread
from scanfold.troubles import Troubles
from scanfold.types import Route
from scanfold.workers import tasks
from scanfold.workers.executor import Executor, LostError, Priority, R, Task
from scanfold.workers.tasks import Inspection

T = TypeVar("T")
P = ParamSpec("P")
MOST_DEATHS = 3  # of workers on one page or task; then it is given up
# These errors also come when the engine cannot start, which is no fault of the document.
MAY_BE_THE_ENGINE = (ErrorCode.WORKER_DIED, ErrorCode.PROCESSING_FAILED, ErrorCode.MEMORY_LIMIT)
CONVERTED, PAGES = "converted.pdf", "pages"


@dataclass(frozen=True)
class WorkFiles:
    """Where the work files of one source go."""

    source: Path
    folder: Path
    scratch: Path  # on the local disk, for the files that hold an encrypted document's words
    label: str = ""  # tells the parts of a stack apart

    @property
    def converted(self) -> Path:
        """The PDF that is made of an image."""
        return self.folder / CONVERTED

    def part(self, identifier: str) -> Path:
        """Return where a part lies once it is cut out of its stack."""
        return self.folder / f"part-{identifier}.pdf"

    def made(self, what: str) -> Path:
        """Return the path for a PDF that a step makes."""
        return self.folder / f"{what}{self.label}.pdf"

    def saved_pages(self, encrypted: bool) -> SavedPages:
        """Return the folder for the pages that have been read."""
        return SavedPages((self.scratch if encrypted else self.folder) / PAGES / self.label)


@dataclass
class Progress:
    """How far the work on a file has come, and whom to tell."""

    step: Literal["queued", "classifying", "reading", "delivering"] = "queued"
    pages_read: int = 0
    pages_to_read: int = 0
    is_backlog: bool = False  # its tasks then go after all others
    on_page: Callable[[], None] = lambda: None
    on_waiting: Callable[[], None] = lambda: None  # for a trouble to end, or for another file


class PageGivenUpError(DocumentError):
    """Too many workers have died on one page."""

    def __init__(self, code: ErrorCode, message: str, page: int) -> None:
        super().__init__(code, message)
        self.page = page


@dataclass
class Work:
    """A file on its way through the workers."""

    name: str  # in the daemon, its arrival's id; it orders files of equal priority
    config: Config
    files: WorkFiles
    executor: Executor
    troubles: Troubles
    progress: Progress = field(default_factory=Progress)
    deaths: dict[str, int] = field(default_factory=dict)  # of workers, by task and page
    on_death: Callable[[], Awaitable[None]] | None = None
    given_up: dict[int, str] = field(default_factory=dict)  # why, by page
    inspection: Inspection | DocumentError | None = None  # once a worker has opened the file
    read_before: WorkFiles | None = None  # of another file that begins with the same pages
    known_senders: Callable[[Route], Awaitable[tuple[KnownSender, ...]]] | None = None
    began: float = field(default_factory=time.monotonic)

    def at_once(self) -> int:
        """Return how many tasks keep every worker busy, with one task waiting."""
        return self.executor.size + 1

    async def run(self, task: Task[R], size: int = 0) -> R:
        """Run a task until it succeeds, or has cost three workers. `size` is as in `Priority`."""
        while True:
            try:
                return await self.persist("run a worker", lambda: self._attempt(task, size))
            except LostError as lost:
                page = task.verdict.page.number if isinstance(task, tasks.Read) else lost.page
                key = f"{type(task).__name__} {page or 'all'} {self.files.label}".strip()
                self.deaths[key] = self.deaths.get(key, 0) + 1
                if self.on_death:
                    await self.on_death()
                if self.deaths[key] >= MOST_DEATHS:
                    raise self._given_up(lost.code, page) from None

    async def for_each(self, items: Iterable[T], step: Callable[[T], Awaitable[R]]) -> list[R]:
        """Take a step for each item, with as many at once as keep the workers busy."""
        return await concurrency.for_each(items, step, self.at_once)

    async def persist(self, doing: str, attempt: Callable[[], Awaitable[T]]) -> T:
        """Repeat an attempt until no trouble stops it."""
        return await self.troubles.persist(doing, attempt, self.progress.on_waiting)

    async def record(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a function that reads or changes records, in a thread, and wait out any trouble."""
        return await self.persist("keep records", lambda: in_thread(function, *args, **kwargs))

    async def use_file(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a function that uses work files, in a thread, and wait out any trouble."""
        doing = "read or write a work file"
        return await self.persist(doing, lambda: in_thread(function, *args, **kwargs))

    async def _attempt(self, task: Task[R], size: int) -> R:
        priority = Priority(self.progress.is_backlog, size, self.name)
        try:
            return await self.executor.run(task, priority)
        except (LostError, DocumentError) as error:
            if error.code in MAY_BE_THE_ENGINE:
                await check_engine(self.config, self.executor)
            raise

    def _given_up(self, code: ErrorCode, page: int | None) -> DocumentError:
        limits = self.config.limits
        if code is ErrorCode.TIME_LIMIT:
            cause = f"It took more than {limits.page_seconds:g} s"
            remedy = "Raise limits.page_seconds"
        elif code is ErrorCode.MEMORY_LIMIT:
            cause = f"It needed over {limits.worker_memory_mb} MB"
            remedy = "Raise limits.worker_memory_mb"
        else:
            cause, remedy = "A worker died on it", "Check the machine's memory"
        message = f"{cause}, {MOST_DEATHS} times. {remedy}, then try the file again."
        if page is None:
            return DocumentError(code, message)
        return PageGivenUpError(code, message, page)


async def check_engine(config: Config, executor: Executor) -> None:
    """Raise InstallationError, which makes scans wait, unless the OCR engine can read a line."""
    try:
        await executor.run(tasks.CheckEngine(config), Priority())
    except LostError as lost:
        raise InstallationError(
            f"The OCR engine cannot read a test line ({lost.code}). Check the settings under "
            "`limits` and the machine's memory, or install scanfold again."
        ) from None
    except DocumentError as error:
        raise InstallationError(f"The OCR engine cannot read a test line. {error}") from None
