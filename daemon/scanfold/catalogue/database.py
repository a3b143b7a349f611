"""The catalogue's file: its tables, and opening it.

SQLite's own locks and its WAL fail on network mounts, so we hold one lock of our own instead.
"""

import fcntl
import math
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from scanfold import threads
from scanfold.catalogue.index import Index
from scanfold.catalogue.originals import KeptOriginals
from scanfold.catalogue.rows import Row, Rows
from scanfold.errors import TroubleError
from scanfold.messages import Trouble

FILE, LOCK = "catalogue.sqlite", "catalogue.lock"
OLD_INDEX = "search.*"  # an earlier release's, which holds words too
VERSION = 1  # a catalogue of another version is deleted and built again
LOCK_POLL_SECONDS = 0.005
DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")  # any other error leaves the file as it is
SCHEMA = f"""
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
{Rows.SCHEMA}
{KeptOriginals.SCHEMA}
{Index.SCHEMA}
PRAGMA user_version = {VERSION};
"""


class Catalogue:
    """The open catalogue, in one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute
        self.rows = Rows(connection)
        self.originals = KeptOriginals(connection)
        self.index = Index(connection)

    def originals_of(self, row: Row) -> dict[str, str]:
        """Return the checksum of each original that holds pages of a document, by its name.

        Those of the same bytes that came through another inbox folder belong to other documents.
        """
        found, folder = dict(row.originals), PurePosixPath(row.source_name or "").parent
        for source in self.rows.linked_to(row.sources[0]) if row.sources else ():
            for kept in self.originals.with_bytes(source):
                if PurePosixPath(kept.source_name).parent == folder:
                    found[kept.name] = kept.sha256
        return found

    def fact(self, name: str, default: Any = None) -> Any:
        """Return a single value that was saved with `set_fact`."""
        row = self._sql("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row[0] if row else default

    def set_fact(self, name: str, value: str | float) -> None:
        """Save a single value. Nothing is written if it is unchanged."""
        if self.fact(name) != value:
            self._sql("REPLACE INTO facts VALUES (?, ?)", [name, value])


def exists(state: Path) -> bool:
    """Whether there is a catalogue. An empty file is none."""
    with suppress(FileNotFoundError):
        return (state / FILE).stat().st_size > 0
    return False


@contextmanager
def opened(state: Path, wait_seconds: float = math.inf) -> Iterator[Catalogue]:
    """Lock the catalogue and open it, making it if need be. This blocks.

    Raises TimeoutError if it stays locked for `wait_seconds`, and TroubleError for an error of
    SQLite. A damaged catalogue is deleted first, so that the next try builds a new one.
    """
    path = state / FILE
    with _owned_by_daemon(state / LOCK) as lock:
        _lock(lock, wait_seconds)
        try:
            with closing(_connected(path)) as connection, connection:
                yield Catalogue(connection)
        except (sqlite3.Error, zlib.error) as error:
            name = getattr(error, "sqlite_errorname", "")
            if isinstance(error, zlib.error) or name.startswith(DAMAGED):
                _delete(path)
            trouble = Trouble.CANNOT_USE(doing="use the catalogue", path=path, reason=str(error))
            raise TroubleError(trouble) from None


def _lock(descriptor: int, wait_seconds: float) -> None:
    deadline = time.monotonic() + wait_seconds
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if time.monotonic() > deadline:
            raise TimeoutError
        threads.progress()
        time.sleep(LOCK_POLL_SECONDS)


def _connected(path: Path) -> sqlite3.Connection:
    with _owned_by_daemon(path):
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?nolock=1", uri=True)
    version = 0
    try:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
    except sqlite3.OperationalError:
        connection.close()
        raise
    except sqlite3.DatabaseError:
        pass  # it is no database, and is made anew below
    if version != VERSION and path.stat().st_size:
        connection.close()
        _delete(path)
        return _connected(path)
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.set_progress_handler(threads.progress, 100_000)
    if version != VERSION:
        for old in path.parent.glob(OLD_INDEX):
            old.unlink()
        connection.executescript(f"BEGIN; {SCHEMA} COMMIT;")
    return connection


@contextmanager
def _owned_by_daemon(path: Path) -> Iterator[int]:
    """Open or make a private file for the state folder's owner, even if root runs this."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        owner = path.parent.stat()
        if os.geteuid() == 0 and os.fstat(descriptor).st_uid != owner.st_uid:
            os.fchown(descriptor, owner.st_uid, owner.st_gid)
        yield descriptor
    finally:
        os.close(descriptor)


def _delete(path: Path) -> None:
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
    path.unlink(missing_ok=True)
