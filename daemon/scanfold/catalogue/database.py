"""The catalogue's file: its tables, and opening it. It can be deleted, and is then rebuilt."""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from scanfold.catalogue.index import Index
from scanfold.catalogue.originals import KeptOriginals
from scanfold.catalogue.row import Row
from scanfold.catalogue.rows import Rows
from scanfold.catalogue.sqlite_file import SqliteFile

OLD_INDEX = "search.*"  # an earlier release's, which holds words too
SCHEMA = f"""
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
{Rows.SCHEMA}
{KeptOriginals.SCHEMA}
{Index.SCHEMA}
"""
FILE = SqliteFile("catalogue", "the catalogue", SCHEMA, version=4, discard=Path.unlink)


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
        found = self._own_originals(row)
        for version in row.edit.versions if row.edit else ():
            if earlier := self.rows.with_id(version.id):
                found |= self._own_originals(earlier)
        return found

    def _own_originals(self, row: Row) -> dict[str, str]:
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
    """Whether there is a catalogue."""
    return FILE.exists(state)


@contextmanager
def opened(state: Path, wait_seconds: float = math.inf) -> Iterator[Catalogue]:
    """Lock the catalogue and open it, as `SqliteFile.opened` does. This blocks."""
    if not exists(state):
        for old in state.glob(OLD_INDEX):
            old.unlink(missing_ok=True)
    with FILE.opened(state, wait_seconds) as connection:
        yield Catalogue(connection)
