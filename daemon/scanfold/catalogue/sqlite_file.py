"""Opening one of our SQLite files in the state folder.

SQLite's own locks and its WAL fail on network mounts, so we hold one lock of our own instead.
"""

import fcntl
import math
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from scanfold import threads
from scanfold.errors import TroubleError
from scanfold.messages import Trouble

LOCK_POLL_SECONDS = 0.005
DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")  # any other error leaves the file as it is


@dataclass(frozen=True)
class SqliteFile:
    """One kind of file: its name, its tables, and what becomes of one that cannot be used."""

    stem: str
    title: str  # for messages
    schema: str
    version: int
    discard: Callable[[Path], None]  # takes away a file that is damaged or of another version

    def path(self, state: Path) -> Path:
        """Return where it lies."""
        return state / f"{self.stem}.sqlite"

    def exists(self, state: Path) -> bool:
        """Whether there is such a file. An empty one does not count."""
        with suppress(FileNotFoundError):
            return self.path(state).stat().st_size > 0
        return False

    @contextmanager
    def opened(self, state: Path, wait_seconds: float = math.inf) -> Iterator[sqlite3.Connection]:
        """Lock the file and open it for one transaction, making it if need be. This blocks.

        Raises TimeoutError if it stays locked for `wait_seconds`, and TroubleError for an error of
        SQLite. A damaged file is discarded first, so that the next try makes a new one.
        """
        path = self.path(state)
        with _owned_by_daemon(state / f"{self.stem}.lock") as lock:
            _lock(lock, wait_seconds)
            try:
                with closing(self._connected(path)) as connection, connection:
                    yield connection
            except (sqlite3.Error, zlib.error) as error:
                name = getattr(error, "sqlite_errorname", "")
                if isinstance(error, zlib.error) or name.startswith(DAMAGED):
                    self._discard(path)
                doing = f"use {self.title}"
                trouble = Trouble.CANNOT_USE(doing=doing, path=path, reason=str(error))
                raise TroubleError(trouble) from None

    def _connected(self, path: Path) -> sqlite3.Connection:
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
        if version != self.version and path.stat().st_size:
            connection.close()
            self._discard(path)
            return self._connected(path)
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.set_progress_handler(threads.progress, 100_000)
        if version != self.version:
            connection.executescript(
                f"BEGIN; {self.schema} PRAGMA user_version = {self.version}; COMMIT;"
            )
        return connection

    def _discard(self, path: Path) -> None:
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
        self.discard(path)


def _lock(descriptor: int, wait_seconds: float) -> None:
    deadline = time.monotonic() + wait_seconds
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if time.monotonic() > deadline:
            raise TimeoutError
        threads.progress()
        time.sleep(LOCK_POLL_SECONDS)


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
