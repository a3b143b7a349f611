"""What a conversion has done so far. It lies outside the tree, in the user's own state folder."""

import fcntl
import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scanfold.disk import durable
from scanfold.disk.names import spelt
from scanfold.errors import TroubleError, UsageError
from scanfold.messages import Trouble

DATABASE = "ledger.sqlite"
# files: each source file as it was when done, and what to check in it. A failed one has no stamp.
# folders: those under --out that have yet to get their source's attributes.
# outputs: each version of a file that we have written under --out.
SCHEMA = """
CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, stamp TEXT, why TEXT);
CREATE TABLE IF NOT EXISTS folders (name BLOB PRIMARY KEY);
CREATE TABLE IF NOT EXISTS outputs (name BLOB, stamp TEXT, PRIMARY KEY (name, stamp));
"""


def state_folder(source: Path, out: Path | None) -> Path:
    """Return the folder for one source and its target."""
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    key = hashlib.sha256(os.fsencode(f"{source}\0{out}")).hexdigest()[:16]
    return home.resolve() / "scanfold/convert" / key


def stamp_of(info: os.stat_result) -> str:
    """Return what changes when a file's contents do."""
    return f"{info.st_size} {info.st_mtime_ns}"


class Ledger:
    """The files that are done, each as it was then. Any thread may use it.

    Losing it harms no file: each is examined again, and what cannot be told to be ours stays.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for path in (*reversed(folder.parents), folder):
            if not path.is_dir():
                durable.make_own_folder(path)  # durably, since old bytes will be kept in it
        self._claim = (folder / "lock").open("w")
        try:
            fcntl.flock(self._claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._claim.close()
            raise UsageError("Another scanfold is converting this already.") from None
        self._turn = threading.Lock()
        try:
            self._database = self._opened()
        except sqlite3.OperationalError as error:  # such as a full disk; the file may be sound
            raise self._trouble(error) from None
        except sqlite3.DatabaseError:
            (folder / DATABASE).unlink()
            self._database = self._opened()

    def is_done(self, name: str, info: os.stat_result) -> bool:
        """Whether a source file was done, and has not changed since."""
        query = "SELECT 1 FROM files WHERE name = ? AND stamp = ?"
        return bool(self._execute(query, name, stamp_of(info)))

    def note_done(self, name: str, info: os.stat_result, why: str) -> None:
        """Note that a source file is done. `why` says what to check in it, if anything."""
        self._execute("REPLACE INTO files VALUES (?, ?, ?)", name, stamp_of(info), spelt(why))

    def note_failure(self, name: str, why: str) -> None:
        """Note a file or folder that the next run is to try again."""
        self._execute("REPLACE INTO files VALUES (?, '', ?)", name, spelt(why))

    def note_output(self, name: str, info: os.stat_result) -> None:
        """Note that a file under `--out` is of our making, as long as it stays like this."""
        self._execute("REPLACE INTO outputs VALUES (?, ?)", name, stamp_of(info))

    def is_output(self, name: str, info: os.stat_result, source_name: str) -> bool:
        """Whether a file under `--out` is of our making, and nobody has changed it."""
        versions = self._execute("SELECT stamp FROM outputs WHERE name = ?", name)
        if versions:
            return (stamp_of(info),) in versions
        # An older ledger has no outputs. Each got the date that its source was done with.
        query = "SELECT 1 FROM files WHERE name = ? AND stamp LIKE ?"
        return bool(self._execute(query, source_name, f"% {info.st_mtime_ns}"))

    def note_unfinished_folder(self, name: str) -> None:
        """Note that a folder under `--out` is to get its source's attributes at the end."""
        self._execute("REPLACE INTO folders VALUES (?)", name)

    def note_finished_folder(self, name: str) -> None:
        """Note that it has got them. From now on they are the user's to change."""
        self._execute("DELETE FROM folders WHERE name = ?", name)

    def is_unfinished_folder(self, name: str) -> bool:
        """Whether a folder under `--out` has yet to get its source's attributes."""
        return bool(self._execute("SELECT 1 FROM folders WHERE name = ?", name))

    def forget_failures(self) -> None:
        """Start a new run, which tries the failed files again."""
        self._database.execute("DELETE FROM files WHERE stamp = ''")

    def to_check(self) -> Iterator[tuple[str, str, bool]]:
        """Once the work is over, yield each name to look at, why, and whether it has failed."""
        query = "SELECT name, why, stamp FROM files WHERE why != '' ORDER BY name"
        for name, why, stamp in self._database.execute(query):
            yield os.fsdecode(name), why, not stamp

    def close(self) -> None:
        """Close the database, and let another run have it."""
        with self._turn:
            self._database.close()
        self._claim.close()

    def _execute(self, query: str, name: str, *values: str) -> list[Any]:
        try:
            with self._turn:
                return self._database.execute(query, [os.fsencode(name), *values]).fetchall()
        except sqlite3.OperationalError as error:
            raise self._trouble(error) from None

    def _trouble(self, error: sqlite3.OperationalError) -> TroubleError:
        return TroubleError(
            Trouble.CANNOT_USE(doing="keep the progress in", path=self.folder, reason=str(error))
        )

    def _opened(self) -> sqlite3.Connection:
        path = self.folder / DATABASE
        database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        try:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("PRAGMA locking_mode = EXCLUSIVE")  # saves a lock for each query
            database.executescript(SCHEMA)
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError  # a power cut may tear it anywhere
        except sqlite3.DatabaseError:
            database.close()
            raise
        return database
