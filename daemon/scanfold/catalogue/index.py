"""The index's tables, and every change to them.

SQLite's own locks and its WAL fail on network mounts, so we hold one lock of our own instead.
"""

import fcntl
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from scanfold.catalogue.terms import SHORTEST_WORD, indexed_terms, readable

FILE, LOCK = "search.sqlite", "search.lock"
READING = "search.reading"  # holds the checksum of the file that an update is parsing
FOLDERS = ("text", "processed")  # those that are searched
VERSION = 2  # an index of another is rebuilt
PAGES_A_DOCUMENT = 2**20  # a page's row id is its document's times this, plus its number
DAMAGE = (sqlite3.DatabaseError, zlib.error)
SCHEMA = f"""
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
CREATE TABLE documents (id INTEGER PRIMARY KEY, sha256 TEXT UNIQUE, size INTEGER, time REAL);
CREATE TABLE places (
    folder TEXT, name BLOB, document INTEGER, inode TEXT, size INTEGER, modified TEXT,
    PRIMARY KEY (folder, name)
);
CREATE INDEX places_by_document ON places (document);
CREATE TABLE pages (id INTEGER PRIMARY KEY, text BLOB);
CREATE TABLE words (word TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE VIRTUAL TABLE terms USING fts5 (text, content='', tokenize='ascii');
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (terms, row);
PRAGMA user_version = {VERSION};
"""


class Seen(NamedTuple):
    """What changes when a file does. Text, since SQLite's integers have only 63 bits."""

    inode: str
    size: int
    modified: str

    @classmethod
    def of(cls, info: os.stat_result) -> "Seen":
        """Take it from the result of `stat`."""
        return cls(str(info.st_ino), info.st_size, str(info.st_mtime_ns))

    def fits(self, path: Path) -> bool:
        """Whether a file is still as it was seen."""
        with suppress(OSError):
            return Seen.of(path.lstat()) == self
        return False


class Index:
    """An open index, in one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.sql = connection.execute
        self._many = connection.executemany

    def fact(self, name: str) -> object:
        """Return something that was noted, or None."""
        row = self.sql("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def note(self, name: str, value: object) -> None:
        """Note something for later."""
        self.sql("REPLACE INTO facts VALUES (?, ?)", [name, value])

    def document(self, sha256: str) -> int | None:
        """Return the id of the document with these bytes."""
        row = self.sql("SELECT id FROM documents WHERE sha256 = ?", [sha256]).fetchone()
        return row[0] if row else None

    def documents(self) -> dict[str, int]:
        """Return the id of each document, by its checksum."""
        return dict(self.sql("SELECT sha256, id FROM documents"))

    def set_time(self, document: int, time: float) -> None:
        """Note when a document was last delivered."""
        self.sql("UPDATE documents SET time = ? WHERE id = ?", [time, document])

    def add(self, sha256: str, size: int, time: float, texts: Iterable[str]) -> int:
        """Take in a document's pages, and return its id."""
        insert = "INSERT INTO documents VALUES (NULL, ?, ?, ?) RETURNING id"
        document: int = self.sql(insert, [sha256, size, time]).fetchall()[0][0]
        for number, text in enumerate(map(readable, texts), 1):
            row, found = document * PAGES_A_DOCUMENT + number, indexed_terms(text)
            if found:
                self.sql("INSERT INTO pages VALUES (?, ?)", [row, zlib.compress(text.encode())])
                self.sql("INSERT INTO terms (rowid, text) VALUES (?, ?)", [row, " ".join(found)])
                words = {one for one in found if len(one) >= SHORTEST_WORD and not one.isdigit()}
                self._many("INSERT OR IGNORE INTO words VALUES (?)", zip(words))
        return document

    def text(self, row: int) -> str:
        """Return a page's text."""
        packed = self.sql("SELECT text FROM pages WHERE id = ?", [row]).fetchone()[0]
        return zlib.decompress(packed).decode()

    def places(self, folder: str) -> dict[str, Seen]:
        """Return the files that are known in an output folder."""
        rows = self.sql("SELECT name, inode, size, modified FROM places WHERE folder = ?", [folder])
        return {os.fsdecode(name): Seen(*seen) for name, *seen in rows}

    def place(self, folder: str, name: str, document: int, seen: Seen) -> None:
        """Note where a document lies."""
        row = [folder, os.fsencode(name), document, *seen]
        self.sql("REPLACE INTO places VALUES (?, ?, ?, ?, ?, ?)", row)

    def unplace(self, folder: str, name: str) -> None:
        """Note that a file has gone."""
        self.sql("DELETE FROM places WHERE folder = ? AND name = ?", [folder, os.fsencode(name)])

    def unplace_all(self) -> None:
        """Drop all that is known of where documents lie."""
        self.sql("DELETE FROM places")

    def unplaced(self) -> list[int]:
        """Return the documents that lie nowhere."""
        query = "SELECT id FROM documents WHERE id NOT IN (SELECT document FROM places)"
        return [document for (document,) in self.sql(query)]

    def wipe(self, documents: Iterable[int]) -> None:
        """Remove documents, so that none of their words is left anywhere in the file."""
        words: set[str] = set()
        for document in documents:
            span = [document * PAGES_A_DOCUMENT, (document + 1) * PAGES_A_DOCUMENT - 1]
            rows = self.sql("SELECT id FROM pages WHERE id BETWEEN ? AND ?", span).fetchall()
            for (row,) in rows:
                found = indexed_terms(self.text(row))
                delete = "INSERT INTO terms (terms, rowid, text) VALUES ('delete', ?, ?)"
                self.sql(delete, [row, " ".join(found)])
                words.update(found)
            self.sql("DELETE FROM pages WHERE id BETWEEN ? AND ?", span)
            self.sql("DELETE FROM places WHERE document = ?", [document])
            self.sql("DELETE FROM documents WHERE id = ?", [document])
        if words:
            self.sql("INSERT INTO terms (terms) VALUES ('optimize')")  # until then they are marked
            unused = "NOT EXISTS (SELECT 1 FROM vocabulary WHERE term = ?1)"
            self._many(f"DELETE FROM words WHERE word = ?1 AND {unused}", zip(words))


def exists(state: Path) -> bool:
    """Whether there is an index. An empty file is none."""
    with suppress(FileNotFoundError):
        return (state / FILE).stat().st_size > 0
    return False


@contextmanager
def opened(state: Path) -> Iterator[Index]:
    """Lock the index and open it. One that is damaged is deleted, and the error raised."""
    path = state / FILE
    with _private(state / LOCK) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            with closing(_connected(path)) as connection, connection:
                yield Index(connection)
        except DAMAGE as error:
            if not _is_the_disks_fault(error):
                _delete(path)
            raise


def _connected(path: Path) -> sqlite3.Connection:
    with _private(path):
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?nolock=1", uri=True)
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version != VERSION and path.stat().st_size:
        connection.close()
        _delete(path)
        return _connected(path)
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA temp_store = MEMORY")
    if version != VERSION:
        connection.executescript(f"BEGIN; {SCHEMA} COMMIT;")
    return connection


@contextmanager
def _private(path: Path) -> Iterator[int]:
    """Open or make a file for the state folder's owner, even if root runs this."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        owner = path.parent.stat()
        if os.geteuid() == 0 and os.fstat(descriptor).st_uid != owner.st_uid:
            os.fchown(descriptor, owner.st_uid, owner.st_gid)
        yield descriptor
    finally:
        os.close(descriptor)


def _is_the_disks_fault(error: Exception) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    return name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY"))


def _delete(path: Path) -> None:
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
    path.unlink(missing_ok=True)
