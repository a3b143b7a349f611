"""What a conversion has done so far. It lies outside the tree, in the user's own state folder."""

import fcntl
import hashlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from scanfold.errors import UsageError

SCHEMA = """
CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, stamp TEXT, why TEXT);
CREATE TABLE IF NOT EXISTS folders (name BLOB PRIMARY KEY);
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
    """The files that are done, each as it was then. Losing it costs time, and nothing else."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self._lock = (folder / "lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise UsageError("Another scanfold is converting this already.") from None
        try:
            self._database = self._opened()
        except sqlite3.DatabaseError:
            (folder / "ledger.sqlite").unlink()
            self._database = self._opened()

    def stamp(self, name: str) -> str | None:
        """Return a file's stamp when it was done."""
        query = "SELECT stamp FROM files WHERE name = ?"
        row = self._database.execute(query, [os.fsencode(name)]).fetchone()
        return row[0] if row else None

    def note(self, name: str, stamp: str, why: str) -> None:
        """Note an outcome. `why` says what to check. A file with no stamp is tried again."""
        self._database.execute(
            "REPLACE INTO files VALUES (?, ?, ?)", [os.fsencode(name), stamp, why]
        )

    def note_folder(self, name: str) -> None:
        """Note that a folder under `--out` is of our making."""
        self._database.execute("REPLACE INTO folders VALUES (?)", [os.fsencode(name)])

    def has_made(self, name: str) -> bool:
        """Whether a folder under `--out` is."""
        query = "SELECT 1 FROM folders WHERE name = ?"
        return bool(self._database.execute(query, [os.fsencode(name)]).fetchone())

    def forget_failures(self) -> None:
        """Start a new run, which tries those again."""
        self._database.execute("DELETE FROM files WHERE stamp = ''")

    def to_check(self) -> Iterator[tuple[str, str]]:
        """Yield each file that somebody should look at, with why."""
        query = "SELECT name, why FROM files WHERE why != '' ORDER BY name"
        return ((os.fsdecode(name), why) for name, why in self._database.execute(query))

    def close(self) -> None:
        """Let go of it."""
        self._database.close()
        self._lock.close()

    def _opened(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.folder / "ledger.sqlite", isolation_level=None)
        database.execute("PRAGMA synchronous = OFF")
        database.executescript(SCHEMA)
        return database
