"""The types that tasks and executors share. The tasks themselves are in tasks.py."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeVar

from scanfold.config import Config
from scanfold.errors import ErrorCode, is_pages_fault

if TYPE_CHECKING:
    import pymupdf

R = TypeVar("R")


class Priority(NamedTuple):
    """A task's place in the queue: new scans go before a backlog, and short files before long."""

    is_backlog: bool = False
    size: int = 0  # how many tasks like this one its file has
    name: str = ""


class Tick(Protocol):
    """The function by which a task tells the supervisor that it is making progress."""

    def __call__(self, page: int | None = None, pages_allowed: int = 1) -> None:
        """Name the page in work, and restart the time limit, with time for so many pages."""


class Bench:
    """What a worker gives each task: the `tick` function, and a cache of one open document."""

    def __init__(self, tick: Tick) -> None:
        self.tick = tick
        self.when_idle: set[Callable[[], None]] = set()  # these close what else a task left open
        self._path: Path | None = None
        self._document: pymupdf.Document | None = None

    def perform(self, task: "Task[R]") -> R:
        """Do a task, and free the pictures that it decoded."""
        from scanfold.content.pdf.render import forget_decoded

        try:
            return task.perform(self)
        finally:
            forget_decoded()

    def document(self, path: Path, config: Config) -> "pymupdf.Document":
        """Return a PDF, opened with the configured passwords. It stays open for the next task."""
        from scanfold.content.pdf.opening import open_pdf

        if self._document is None or self._path != path:
            self.close()
            self._document, self._path = open_pdf(path, config.passwords_file), path
        return self._document

    def close(self) -> None:
        """Close the document that was kept open."""
        if self._document is not None:
            self._document.close()
        self._path = self._document = None

    def rest(self) -> None:
        """Close everything, since no task has come for a while."""
        self.close()
        while self.when_idle:
            self.when_idle.pop()()


@dataclass(frozen=True)
class Task(Generic[R]):
    """Something for a worker to do. It is plain data, and carries its own settings."""

    config: Config

    def perform(self, bench: Bench) -> R:
        """Do the work. This runs in a worker, and imports the heavy libraries only there."""
        raise NotImplementedError


class Executor(Protocol):
    """Runs tasks: in local workers (`Pool`), or partly on a cluster (`ClusterExecutor`)."""

    @property
    def size(self) -> int:
        """How many tasks it runs at once."""

    async def run(self, task: Task[R], priority: Priority) -> R:
        """Return a task's result. Raises DocumentError, TroubleError, DamageError or LostError."""


class LostError(Exception):
    """Raised when a worker dies during a task, or is killed for exceeding a limit."""

    def __init__(self, code: ErrorCode, page: int | None) -> None:
        super().__init__(code, page)
        self.code = code
        self.page = page


def unless_page_is_bad(step: Callable[..., R], *arguments: object) -> R | None:
    """Call `step`, and return None if it raises an error that the page's contents have caused."""
    try:
        return step(*arguments)
    except Exception as error:
        if not is_pages_fault(error):
            raise
        return None
