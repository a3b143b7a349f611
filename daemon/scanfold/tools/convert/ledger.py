"""The ledger: which files a conversion has done. It lies in the user's own state folder."""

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
# folders: the folders under --out that have yet to get their source's attributes.
# outputs: each version of a file that we have written under --out.
SCHEMA = """
CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, stamp TEXT, why TEXT);
CREATE TABLE IF NOT EXISTS folders (name BLOB PRIMARY KEY);
CREATE TABLE IF NOT EXISTS outputs (name BLOB, stamp TEXT, PRIMARY KEY (name, stamp));
"""


def state_folder(source: Path, out: Path | None) -> Path:
    """Return the ledger's folder for one pair of source and target."""
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    key = hashlib.sha256(os.fsencode(f"{source}\0{out}")).hexdigest()[:16]
    return home.resolve() / "scanfold/convert" / key


def stamp_of(info: os.stat_result) -> str:
    """Return a file's size and date as one string, which identifies a version of the file."""
    return f"{info.st_size} {info.st_mtime_ns}"


class Ledger:
    """Records each file that is done, with its size and date. Any thread may use it.

    Losing the ledger harms no file. Each is then examined again, and a file under `--out` that
    cannot be recognised as our output is left alone.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for path in (*reversed(folder.parents), folder):
            if not path.is_dir():
                durable.make_own_folder(path)  # durably, since old bytes will be kept in it
        self._lock_file = (folder / "lock").open("w")
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock_file.close()
            raise UsageError("Another `scanfold convert` is working on this already.") from None
        self._lock = threading.Lock()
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
        """Note that we wrote this version of a file under `--out`."""
        self._execute("REPLACE INTO outputs VALUES (?, ?)", name, stamp_of(info))

    def is_output(self, name: str, info: os.stat_result) -> bool:
        """Whether we wrote this file under `--out`, and nobody has changed it since."""
        query = "SELECT 1 FROM outputs WHERE name = ? AND stamp = ?"
        return bool(self._execute(query, name, stamp_of(info)))

    def note_unfinished_folder(self, name: str) -> None:
        """Note that a folder under `--out` is to get its source's attributes at the end."""
        self._execute("REPLACE INTO folders VALUES (?)", name)

    def note_finished_folder(self, name: str) -> None:
        """Note that a folder has got its source's attributes. Later runs do not set them again."""
        self._execute("DELETE FROM folders WHERE name = ?", name)

    def is_unfinished_folder(self, name: str) -> bool:
        """Whether a folder under `--out` has yet to get its source's attributes."""
        return bool(self._execute("SELECT 1 FROM folders WHERE name = ?", name))

    def forget_failures(self) -> None:
        """Remove the failures of earlier runs, since a new run tries those files again."""
        self._database.execute("DELETE FROM files WHERE stamp = ''")

    def to_check(self) -> Iterator[tuple[str, str, bool]]:
        """Yield each file to check: its name, the reason, and whether it failed."""
        query = "SELECT name, why, stamp FROM files WHERE why != '' ORDER BY name"
        for name, why, stamp in self._database.execute(query):
            yield os.fsdecode(name), why, not stamp

    def close(self) -> None:
        """Close the database, and let another run have it."""
        with self._lock:
            self._database.close()
        self._lock_file.close()

    def _execute(self, query: str, name: str, *values: str) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(query, [os.fsencode(name), *values]).fetchall()
        except sqlite3.OperationalError as error:
            raise self._trouble(error) from None

    def _trouble(self, error: sqlite3.OperationalError) -> TroubleError:
        return TroubleError(
            Trouble.CANNOT_USE(doing="keep the progress in", path=self.folder, reason=str(error))
        )

    def _opened(self) -> sqlite3.Connection:
        """Open or make the database. Raises sqlite3.DatabaseError if it is damaged."""
        path = self.folder / DATABASE
        database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        try:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("PRAGMA locking_mode = EXCLUSIVE")  # saves a lock for each query
            database.executescript(SCHEMA)
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError  # it is never synced, so a power cut may damage it
        except sqlite3.DatabaseError:
            database.close()
            raise
        return database
