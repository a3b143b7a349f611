"""The journal: a permanent list of what happened to arrivals and documents, one line each."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import structlog
from pydantic import ValidationError

from scanfold import threads
from scanfold.disk import durable
from scanfold.events import Entry

FILE = "journal.jsonl"
CURSOR_PREFIX = "cursor-"
BATCH = 500  # entries that a follower holds in memory

log = structlog.get_logger()


class Journal:
    """Appends to the journal and reads it. Its methods block, and any thread may call them."""

    def __init__(self, state: Path, calendar: Callable[[], float] = time.time) -> None:
        self._path = state / FILE
        self._calendar = calendar
        self._lock = threading.Lock()
        self._logged_damage: set[int] = set()  # the offsets of damaged lines

    def now(self) -> datetime:
        """Return the time for a new entry."""
        return datetime.fromtimestamp(self._calendar(), UTC)

    def end(self) -> int:
        """Return the offset at which the next entry will start. All before it has been synced."""
        with self._lock, suppress(FileNotFoundError):
            return self._path.stat().st_size
        return 0

    def append(self, entry: Entry, unless_since: int | None = None) -> None:
        """Add an entry, unless an earlier attempt has added it after the offset `unless_since`."""
        if unless_since is not None and any(self.entries(unless_since, holding=entry.id)):
            return
        line = entry.model_dump_json(exclude_defaults=True).encode()
        with self._lock:
            durable.append(self._path, b'{"format":%d,%s' % (entry.format, line[1:]))

    def entries(self, start: int = 0, holding: str = "") -> Iterator[tuple[Entry, int]]:
        """Yield each entry from an offset on, with the offset after it.

        If `holding` is given, lines without that value are skipped, which saves parsing them.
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
                    self._log_damage(offset - len(line))

    def batch(self, start: int) -> tuple[list[tuple[Entry, int]], int]:
        """Return the next few entries as `entries` yields them, and the offset after them all.

        That offset also lies behind any last lines that were erased or are damaged.
        """
        end = self.end()
        entries = list(islice(self.entries(start), BATCH))
        last = entries[-1][1] if entries else start
        return entries, last if len(entries) == BATCH else max(last, end)

    def erase(self, should_erase: Callable[[Entry], bool]) -> None:
        """Overwrite the chosen entries with spaces, so that all others keep their offsets."""
        with suppress(FileNotFoundError), self._path.open("r+b") as file:
            end = self.end()
            while file.tell() < end and (line := file.readline()):
                threads.progress()
                with suppress(ValidationError):
                    if should_erase(Entry.model_validate_json(line)):
                        file.seek(-len(line), os.SEEK_CUR)
                        file.write(b" " * (len(line) - 1) + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def _log_damage(self, offset: int) -> None:
        if offset not in self._logged_damage:
            self._logged_damage.add(offset)
            log.warning("damaged line skipped", file=str(self._path), at_byte=offset)


class Cursor:
    """The saved offset up to which one follower has read the journal.

    A new cursor starts at the journal's beginning, or with `from_now` at its end.
    """

    def __init__(self, state: Path, journal: Journal, name: str, from_now: bool = False) -> None:
        self.path = state / (CURSOR_PREFIX + name)
        self._journal = journal
        try:
            self.offset = int(self.path.read_bytes())
        except FileNotFoundError:
            self.offset = journal.end() if from_now else 0
            if from_now:
                with suppress(OSError):  # the next `advance` saves it
                    durable.write(self.path, b"%d" % self.offset)
        except ValueError:  # a damaged cursor reads everything again
            self.offset = 0
        if self.offset > journal.end():
            self.offset = 0

    def batch(self) -> tuple[list[tuple[Entry, int]], int]:
        """Return the next few unread entries, as `Journal.batch` does."""
        return self._journal.batch(self.offset)

    def unread(self) -> Iterator[tuple[Entry, int]]:
        """Yield all the entries that are new to this follower."""
        return self._journal.entries(self.offset)

    def advance(self, offset: int) -> None:
        """Save that the follower has handled all entries before an offset."""
        if offset != self.offset:
            durable.write(self.path, b"%d" % offset)
            self.offset = offset
