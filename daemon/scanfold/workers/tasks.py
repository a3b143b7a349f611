"""The units of work and their results: plain data, so that any executor can carry them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from scanfold.config import Config
from scanfold.content.classify.verdict import Verdict
from scanfold.content.layer.result import Assembly, Layer, Placement
from scanfold.content.layer.saved import SavedPages
from scanfold.content.separators.facts import Sheet
from scanfold.errors import ErrorCode
from scanfold.field_values import Fields
from scanfold.report import DoubtfulNumber, Origin, Report
from scanfold.types import Format

R = TypeVar("R")


class Priority(NamedTuple):
    """The lowest goes first: live files before a backlog, and a letter before a book."""

    is_backlog: bool = False
    size: int = 0  # how many tasks like this one its file has
    name: str = ""


@dataclass(frozen=True)
class Task(Generic[R]):
    """Something for a worker to do, whose result is an R. Workers keep no settings of their own."""

    config: Config


class Executor(Protocol):
    """Whatever runs tasks."""

    @property
    def size(self) -> int:
        """How many tasks it runs at once."""

    async def run(self, task: Task[R], priority: Priority) -> R:
        """Raises DocumentError, TroubleError, DamageError or LostError."""


class LostError(Exception):
    """A worker died, or was killed for passing a limit, in the middle of a task."""

    def __init__(self, code: ErrorCode, page: int | None) -> None:
        super().__init__(code, page)
        self.code = code
        self.page = page


@dataclass(frozen=True)
class Inspection:
    """What a file is."""

    pdf: Path  # the source, or the PDF that was made of an image
    format: Format
    pages: int
    encrypted: bool
    signed: bool
    unread_attachments: int = 0
    portfolio: bool = False
    attachments: int = 0


@dataclass(frozen=True)
class Inspect(Task[Inspection]):
    """Is the file whole, and within the limits? An image is converted."""

    source: Path
    converted: Path


@dataclass(frozen=True)
class Continues(Task[bool]):
    """Is `later` the same scan as `earlier`, with more pages?"""

    earlier: Path
    later: Path
    least_added: int = 1


@dataclass(frozen=True)
class Classify(Task[list[tuple[Verdict, Sheet]]]):
    """Which of these pages need OCR, and which have one of these separators' codes?"""

    pdf: Path
    numbers: tuple[int, ...]
    separators: tuple[str, ...]


@dataclass(frozen=True)
class FindBlanks(Task[list[int]]):
    """Which of these pages are blank?"""

    pdf: Path
    numbers: tuple[int, ...]


@dataclass(frozen=True)
class Cut(Task[None]):
    """Make a PDF of some of the sources' pages, and verify it."""

    sources: tuple[Path, ...]
    pages: tuple[Origin, ...]
    output: Path
    is_only_part: bool


@dataclass(frozen=True)
class CopyPage(Task[bytes]):
    """Make one page a PDF of its own."""

    pdf: Path
    number: int


@dataclass(frozen=True)
class Read(Task[Layer]):
    """Read one page. The task holds the page and the result its layer: no shared disk is needed."""

    page: bytes
    verdict: Verdict
    may_travel: bool = True  # to another machine; an encrypted file's pages stay here


@dataclass(frozen=True)
class Assemble(Task[Assembly]):
    """Lay the saved layers on a copy of the file, and verify it."""

    pdf: Path
    output: Path
    placements: tuple[Placement, ...]
    saved: SavedPages


@dataclass(frozen=True)
class MakePdfa(Task[bool]):
    """Results in False if the file is PDF/A-2 already, and nothing was written."""

    pdf: Path
    output: Path


@dataclass(frozen=True)
class ExtractText(Task[list[str | None]]):
    """Results in each page's text, or None for a page on which that failed."""

    pdf: Path


@dataclass(frozen=True)
class FindFields(Task[tuple[Fields, str | None]]):
    """Results in the fields, and in a message if their sources disagree on the total."""

    pdf: Path
    doubtful: tuple[DoubtfulNumber, ...]


@dataclass(frozen=True)
class ToDoPage(Task[str]):
    """Results in a file's page for to-check/."""

    pdf: Path | None  # if pages of it may be shown
    name: str
    link: str
    sha256: str
    report: Report | None
    remark: str  # why a file in the inbox is left alone


@dataclass(frozen=True)
class CheckEngine(Task[None]):
    """Load the configured engine, and have it read a line."""
