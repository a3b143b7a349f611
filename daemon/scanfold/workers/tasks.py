"""The units of work and their results: plain data, so that any executor can carry them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, Protocol, TypeVar

from scanfold.classify.verdict import Verdict
from scanfold.errors import ErrorCode
from scanfold.layer.result import PageResult

R = TypeVar("R")
Priority = tuple[int, str]  # the lowest goes first


class Task(Generic[R]):
    """Something for a worker to do, whose result is an R."""


class Executor(Protocol):
    size: int

    async def run(self, task: Task[R], priority: Priority) -> R:
        """Raises DocumentError, TroubleError, or LostError."""


class LostError(Exception):
    """A worker died, or was killed for passing a limit, in the middle of a task."""

    def __init__(self, code: ErrorCode, page: int | None) -> None:
        super().__init__(code, page)
        self.code = code
        self.page = page


@dataclass(frozen=True)
class Inspection:
    pdf: Path
    format: Literal["pdf", "jpeg", "png", "tiff"]
    pages: int
    encrypted: bool
    signed: bool


@dataclass(frozen=True)
class Inspect(Task[Inspection]):
    source: Path
    converted: Path


@dataclass(frozen=True)
class Continues(Task[bool]):
    """Is `later` the same scan as `earlier`, with more pages?"""

    earlier: Path
    later: Path


@dataclass(frozen=True)
class Classify(Task[list[Verdict]]):
    pdf: Path
    numbers: tuple[int, ...]


@dataclass(frozen=True)
class Read(Task[PageResult]):
    pdf: Path
    verdict: Verdict
    progress: Path
    inherited: Path | None = None  # the progress of a shorter version of the same scan


@dataclass(frozen=True)
class Placement:
    number: int
    turn: int
    replace_layer: bool


@dataclass(frozen=True)
class Assemble(Task[list[int]]):
    """Results in the pages whose old layer had to stay."""

    pdf: Path
    output: Path
    placements: tuple[Placement, ...]
    progress: Path


@dataclass(frozen=True)
class MakePdfa(Task[bool]):
    """Results in False if the file is PDF/A-2 already, and nothing was written."""

    pdf: Path
    output: Path


@dataclass(frozen=True)
class ExtractText(Task[list[str]]):
    pdf: Path


@dataclass(frozen=True)
class CheckEngine(Task[None]):
    """Load the configured engine and run it on an empty page."""
