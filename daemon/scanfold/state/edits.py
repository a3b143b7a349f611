"""The requests for people's edits. Each is a file under `edits/`, and so is its outcome."""

import fcntl
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path

from scanfold.disk import durable
from scanfold.disk.records import Record
from scanfold.errors import DamageError
from scanfold.job_inputs import Edit
from scanfold.state import damaged

FOLDER = "edits"
REQUEST, OUTCOME = ".request.json", ".outcome.json"
ID = re.compile("[0-9a-f]{16}")


class Refusal(StrEnum):
    """Why an edit is not made. The document then stays as it is."""

    CHANGED = "changed"  # it was changed, renamed, moved or deleted since the caller saw it
    BEING_EDITED = "being_edited"  # another edit of it, or a retry, is under way
    NOT_EDITABLE = "not_editable"  # it failed, has no report beside it, or is a portfolio
    TEXT_EDITED = "text_edited"  # somebody has edited its text file, which would be lost
    SIGNED = "signed"
    ENCRYPTED = "encrypted"  # a joined file could keep only one file's encryption
    NO_SUCH_PAGE = "no_such_page"
    ONLY_PAGE = "only_page"
    BAD_ANGLE = "bad_angle"
    SAME_DOCUMENT = "same_document"
    OTHER_READERS = "other_readers"  # the two documents do not have the same readers
    ORIGINAL_GONE = "original_gone"
    ORIGINAL_CLOSED = "original_closed"  # some of the document's readers may not read it
    NO_SUCH_FOLDER = "no_such_folder"
    SAME_FOLDER = "same_folder"
    FAILED = "failed"  # the new PDF could not be made
    UNKNOWN = "unknown"  # there is no record of the edit


class EditRefusedError(Exception):
    """An edit is not made."""

    def __init__(self, code: Refusal) -> None:
        super().__init__(code)
        self.code = code


class Request(Record):
    """An edit that has not ended."""

    format: int = 1
    edit: Edit
    is_taken: bool = False  # its arrivals have been made


class Outcome(Record):
    """How an edit has ended. It names no file, so `forget` need not look at it."""

    format: int = 1
    refusal: Refusal | None = None
    documents: tuple[str, ...] = ()  # the ids of the new documents, in the order of their pages
    is_old_kept: bool = False  # somebody changed an old document meanwhile, so it has stayed too


class EditRequests:
    """The folder of requests, which the daemon shares with those who ask. Its methods block."""

    def __init__(self, state: Path) -> None:
        self._state = state
        self._top = state / FOLDER

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep others from adding a request meanwhile."""
        durable.make_own_folder(self._top)
        with (self._top / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def save(self, request: Request) -> None:
        """Add or change a request."""
        request.write_for_daemon(self._top / (request.edit.id + REQUEST))

    def unfinished(self) -> list[Request]:
        """Return the requests that have not been removed, and set aside any that is damaged."""
        requests = []
        for path in sorted(self._top.glob(f"*{REQUEST}")):
            try:
                requests.append(Request.read(path))
            except FileNotFoundError:
                continue
            except DamageError as error:
                damaged.set_aside(self._state, path, str(error))
        return requests

    def end(self, identifier: str, outcome: Outcome) -> None:
        """Replace a request by its outcome. The first outcome stands."""
        path = self._top / (identifier + OUTCOME)
        if not path.exists():
            durable.make_own_folder(self._top)
            outcome.write(path)
        (self._top / (identifier + REQUEST)).unlink(missing_ok=True)

    def outcome_of(self, identifier: str) -> Outcome | None:
        """Return how an edit has ended, or None if it is still waiting."""
        if ID.fullmatch(identifier):
            is_waiting = (self._top / (identifier + REQUEST)).exists()  # first: it goes last
            with suppress(FileNotFoundError, DamageError):
                return Outcome.read(self._top / (identifier + OUTCOME))
            if is_waiting:
                return None
        return Outcome(refusal=Refusal.UNKNOWN)

    def cancel(self, checksums: Collection[str]) -> None:
        """Refuse the edits of the documents with these checksums."""
        for request in self.unfinished():
            if request.edit.is_about(checksums):
                self.end(request.edit.id, Outcome(refusal=Refusal.CHANGED))

    def remove_old_outcomes(self, keep: int) -> None:
        """Delete all but the newest outcomes."""
        paths = sorted(self._top.glob(f"*{OUTCOME}"), key=lambda path: path.stat().st_mtime_ns)
        for path in paths[:-keep]:
            path.unlink()
