"""The catalogue's list of what we put in originals/, and how long each has been there.

Ages are counted on a steady time: the calendar, less every jump that the journal records.
"""

import sqlite3
from typing import NamedTuple


class Kept(NamedTuple):
    """One file in originals/."""

    name: str  # below originals/
    sha256: str
    since: float  # in steady time
    for_good: bool
    source_name: str  # below the inbox


class KeptOriginals:
    """The table of originals."""

    SCHEMA = """
    CREATE TABLE originals (
        name TEXT PRIMARY KEY, sha256 TEXT, since REAL, for_good INTEGER, source_name TEXT
    );
    CREATE INDEX originals_by_sha256 ON originals (sha256);
    CREATE TABLE steady_time (jumps REAL, latest REAL);
    INSERT INTO steady_time VALUES (0, 0);
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute

    def steady(self, calendar_time: float) -> float:
        """Return the steady time for a time on the calendar as it is set now."""
        return float(calendar_time - self._sql("SELECT jumps FROM steady_time").fetchone()[0])

    def note_time(self, calendar_time: float) -> float:
        """Return the latest steady time so far, now that the calendar has shown this time.

        An original is dated by that, so that a clock which is set back cannot make it look old.
        """
        self._sql("UPDATE steady_time SET latest = max(latest, ?)", [self.steady(calendar_time)])
        return float(self._sql("SELECT latest FROM steady_time").fetchone()[0])

    def note_jump(self, calendar_time: float, seconds: float) -> None:
        """Record that the calendar has jumped. What was dated after the jump is dated anew."""
        self._sql("UPDATE steady_time SET jumps = jumps + ?", [seconds])
        now = self.steady(calendar_time)
        self._sql("UPDATE steady_time SET latest = ?", [now])
        self._sql("UPDATE originals SET since = ?1 WHERE since > ?1", [now])

    def add(self, kept: Kept) -> None:
        """Record an original. If the same bytes were kept for good before, they still are."""
        before = self.named(kept.name)
        if before and before.for_good and before.sha256 == kept.sha256:
            kept = kept._replace(for_good=True)
        self._sql("REPLACE INTO originals VALUES (?, ?, ?, ?, ?)", kept)

    def remove(self, name: str) -> None:
        """Record that an original has gone."""
        self._sql("DELETE FROM originals WHERE name = ?", [name])

    def named(self, name: str) -> Kept | None:
        """Return the original with this name."""
        return next(iter(self._where("name = ?", name)), None)

    def with_bytes(self, sha256: str) -> list[Kept]:
        """Return the originals with this checksum."""
        return self._where("sha256 = ?", sha256)

    def prunable_before(self, steady_time: float) -> list[Kept]:
        """Return the originals that were there before a time, and are not kept for good."""
        return self._where("NOT for_good AND since < ?", steady_time)

    def _where(self, condition: str, value: object) -> list[Kept]:
        rows = self._sql(f"SELECT * FROM originals WHERE {condition}", [value])
        return [Kept(*row) for row in rows]
