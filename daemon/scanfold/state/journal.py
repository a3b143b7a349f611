"""The journal: one line for each thing that happened to an arrival or a document, for good."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from enum import StrEnum
from itertools import islice
from pathlib import Path

import structlog
from pydantic import ValidationError, field_serializer

from scanfold import threads
from scanfold.disk import durable
from scanfold.report import Report
from scanfold.state.arrival import Delivery
from scanfold.state.record import Record
from scanfold.types import Status

FILE = "journal.jsonl"
BATCH = 500  # entries that a follower holds in memory
SOURCE_CHECKSUM = re.compile(rb'"sha256":"([0-9a-f]{64})"')  # the first in a line
log = structlog.get_logger()


class Event(StrEnum):
    """What a line tells of."""

    ARRIVED = "arrived"  # an inbox file was copied
    DELIVERED = "delivered"  # a document reached text/ or processed/
    FAILED = "failed"  # a file reached failed/
    DROPPED = "dropped"  # an unfinished upload was cancelled, or went on in a later version
    KEPT = "kept"  # a source was put in originals/
    PRUNED = "pruned"  # and deleted from there, for its age
    FORGOTTEN = "forgotten"  # all that told of some document was taken out
    UPGRADED = "upgraded"  # all before this line was done by a release that had no journal


class Entry(Record):
    """One line. Names are spelt as in reports."""

    id: str  # the same for the same event, so that a repeat can be told
    time: datetime
    event: Event
    name: str = ""  # of the source, below the inbox
    sha256: str = ""  # of the source
    source_bytes: int = 0
    related: tuple[str, ...] = ()  # the checksums of its backs, and of its earlier or later version
    is_restricted: bool = False  # the source's folder is closed to some of the inbox's readers
    delivery: Delivery | None = None
    delivery_bytes: int = 0
    pages: str = ""  # as `page_list` gives them
    text_sha256: str = ""  # of the delivery's text file
    text_bytes: int = 0
    status: Status | None = None
    why: str = ""
    report_bytes: int = 0  # tells the delivery's report from a later one under its name
    original: str = ""  # below originals/
    for_good: bool = False  # the original is signed, or may hold a page that is in no delivery

    @field_serializer("time")
    def _as_text(self, moment: datetime) -> str:
        return moment.isoformat()


def page_list(report: Report) -> str:
    """Say which pages of its sources a delivery holds; nothing, if the report does not tell."""
    origins = (page.origin for page in report.pages if page.origin)
    return " ".join(f"{origin.source}:{origin.page}" for origin in origins)


class Journal:
    """Appends to the journal and reads it. Methods block, and suit any thread."""

    def __init__(self, state: Path, calendar: Callable[[], float] = time.time) -> None:
        self._path = state / FILE
        self._calendar = calendar
        self._lock = threading.Lock()
        self._told: set[int] = set()  # where the damaged lines are that have been logged

    def now(self) -> datetime:
        """Return the time for a new entry."""
        return datetime.fromtimestamp(self._calendar(), UTC)

    def end(self) -> int:
        """Return where the next entry will stand. All before that is safe on the disk."""
        with self._lock, suppress(FileNotFoundError):
            return self._path.stat().st_size
        return 0

    def append(self, entry: Entry, unless_since: int | None = None) -> None:
        """Add an entry, unless an earlier attempt has put it somewhere after `unless_since`."""
        if unless_since is not None and any(self.entries(unless_since, holding=entry.id)):
            return
        line = entry.model_dump_json(exclude_defaults=True).encode()
        with self._lock:
            durable.append(self._path, b'{"format":%d,%s' % (entry.format, line[1:]))

    def entries(self, start: int = 0, holding: str = "") -> Iterator[tuple[Entry, int]]:
        """Yield each entry from an offset on, with the offset after it.

        `holding` is a value that the wanted lines have, which saves parsing the rest.
        """
        needle, end = f'"{holding}"'.encode() if holding else b"", self.end()
        if start >= end:
            return
        with self._path.open("rb") as file:
            offset = file.seek(start)
            for line in file:
                offset += len(line)
                threads.progress()
                if offset > end:
                    return
                if needle not in line or not line.strip():
                    continue
                try:
                    yield Entry.model_validate_json(line), offset
                except ValidationError:
                    self._tell_of_damage(offset - len(line))

    def checksums(self, start: int, event: Event) -> Iterator[tuple[int, str]]:
        """Yield where each entry of one kind begins, with its source's checksum, without parsing.

        The last pair is the journal's end, with no checksum.
        """
        needle, end, offset = f'"event":"{event}"'.encode(), self.end(), start
        if start < end:
            with self._path.open("rb") as file:
                file.seek(start)
                while offset < end and (line := file.readline()):
                    if needle in line and (found := SOURCE_CHECKSUM.search(line)):
                        yield offset, found[1].decode()
                    offset += len(line)
        yield offset, ""

    def erase(self, is_meant: Callable[[Entry], bool]) -> None:
        """Overwrite entries with spaces, so that every other one keeps its offset."""
        with suppress(FileNotFoundError), self._path.open("r+b") as file:
            end = self.end()
            while file.tell() < end and (line := file.readline()):
                threads.progress()
                with suppress(ValidationError):
                    if is_meant(Entry.model_validate_json(line)):
                        file.seek(-len(line), os.SEEK_CUR)
                        file.write(b" " * (len(line) - 1) + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def _tell_of_damage(self, offset: int) -> None:
        if offset not in self._told:
            self._told.add(offset)
            log.warning("damaged line skipped", file=str(self._path), at_byte=offset)


class Cursor:
    """How far one follower has read the journal. Each has its own, and so can miss nothing."""

    def __init__(self, state: Path, journal: Journal, name: str, from_now: bool = False) -> None:
        self._path = state / f"cursor-{name}"
        self._journal = journal
        try:
            self.offset = int(self._path.read_bytes())
        except FileNotFoundError:
            self.offset = journal.end() if from_now else 0
            if from_now:
                with suppress(OSError):  # the next `advance` saves it
                    durable.write(self._path, b"%d" % self.offset)
        except ValueError:  # it reads everything again
            self.offset = 0
        if self.offset > journal.end():
            self.offset = 0

    @staticmethod
    def names(state: Path) -> list[str]:
        """Return the name of each cursor that has been saved."""
        return [path.name.removeprefix("cursor-") for path in state.glob("cursor-*")]

    @staticmethod
    def drop(state: Path, name: str) -> None:
        """Remove the cursor of a follower that is switched off."""
        with suppress(OSError):
            (state / f"cursor-{name}").unlink()

    def batch(self) -> list[tuple[Entry | None, int]]:
        """Return the next few entries. None stands for lines that were erased or are damaged."""
        end = self._journal.end()
        entries: list[tuple[Entry | None, int]] = list(islice(self.unread(), BATCH))
        if not entries and end > self.offset:
            return [(None, end)]
        return entries

    def unread(self) -> Iterator[tuple[Entry, int]]:
        """Yield the entries that are new to this follower."""
        return self._journal.entries(self.offset)

    def advance(self, offset: int) -> None:
        """Say that all before an offset has been dealt with."""
        if offset != self.offset:
            durable.write(self._path, b"%d" % offset)
            self.offset = offset
