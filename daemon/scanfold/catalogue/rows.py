"""The catalogue's table of documents, and the links between their sources."""

import datetime
import json
import math
import os
import re
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from scanfold.catalogue.row import Row, Spot
from scanfold.disk.stamps import FileId
from scanfold.field_values import Fields, comparable, invoice_key

FolderTest = Callable[[str, str], bool]
"""Tells by an output folder's key and a path below it whether the files there are wanted."""


@dataclass(frozen=True)
class Filter:
    """What a search asks of a document besides its words."""

    since: datetime.datetime | None = None  # of its delivery
    first_day: datetime.date | None = None  # of its own date
    last_day: datetime.date | None = None
    type: str = ""
    sender: str = ""  # or a part of the name


@dataclass
class Family:
    """Documents and sources that have to do with one another, directly or not."""

    rows: list[Row] = field(default_factory=list)
    links: set[tuple[str, str]] = field(default_factory=set)
    sizes: dict[str, int] = field(default_factory=dict)  # by checksum


class Rows:
    """The table of documents. A row is stored as JSON, beside the columns that it is found by."""

    SCHEMA = """
    CREATE TABLE documents (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, entry TEXT, time REAL,
        sha256 TEXT, current_sha256 TEXT, source TEXT, file_id TEXT,
        spot BLOB UNIQUE, report_spot BLOB, signature TEXT, needs_care INTEGER,
        wanted_words TEXT, indexed_words TEXT DEFAULT '',
        date TEXT, type TEXT, sender TEXT, invoice TEXT,
        has_failed INTEGER, is_restricted INTEGER, row TEXT
    );
    CREATE INDEX by_id ON documents (id);
    CREATE INDEX by_entry ON documents (entry);
    CREATE INDEX by_sha256 ON documents (sha256, has_failed);
    CREATE INDEX by_current_sha256 ON documents (current_sha256);
    CREATE INDEX by_source ON documents (source);
    CREATE INDEX by_file_id ON documents (file_id);
    CREATE INDEX by_date ON documents (date, time, spot, wanted_words, type, sender);
    CREATE INDEX by_invoice ON documents (invoice);
    CREATE INDEX in_need_of_care ON documents (number) WHERE needs_care;
    CREATE INDEX with_outdated_words ON documents (number) WHERE wanted_words != indexed_words;
    CREATE INDEX by_time ON documents (time, spot);
    CREATE TABLE edited (
        source TEXT, number INTEGER, PRIMARY KEY (source, number)
    ) WITHOUT ROWID;
    CREATE TABLE links (first TEXT, second TEXT, PRIMARY KEY (first, second)) WITHOUT ROWID;
    CREATE TABLE sizes (sha256 TEXT PRIMARY KEY, size INTEGER) WITHOUT ROWID;
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute

    def save(self, row: Row) -> None:
        """Add or change a row. Any other row that claims the same spot loses it."""
        other = self.at(row.spot) if row.spot else None
        if other and other.number != row.number:
            other.spot = None
            self.save(other)
        if row.number is None:
            row.number = self._sql("INSERT INTO documents DEFAULT VALUES").lastrowid
        fields = row.fields or Fields()
        columns = {
            "id": row.id,
            "entry": row.entry,
            "time": row.time,
            "sha256": row.sha256,
            "current_sha256": row.current_sha256,
            "source": row.sources[0] if row.sources else None,
            "file_id": str(tuple(row.file_id)) if row.file_id else None,
            "spot": _key(row.spot),
            "report_spot": _key(row.report_spot),
            "signature": row.signature,
            "needs_care": row.needs_care,
            "wanted_words": row.current_sha256 if row.spot and row.is_searched else "",
            "date": fields.date.value if fields.date else None,
            "type": fields.type.value if fields.type else None,
            "sender": comparable(fields.sender.value) if fields.sender else None,
            "invoice": invoice_key(fields),
            "has_failed": row.status == "failed",
            "is_restricted": bool(row.restrictions),
            "row": json.dumps(row.model_dump(by_alias=True, exclude_defaults=True)),
        }
        settings = ", ".join(f"{name} = ?" for name in columns)
        update = f"UPDATE documents SET {settings} WHERE number = ?"
        self._sql(update, [*columns.values(), row.number])
        if row.edit:
            for source in (*row.edit.scans, *(old.sha256 for old in row.edit.versions)):
                self._sql("INSERT OR IGNORE INTO edited VALUES (?, ?)", [source, row.number])

    def delete(self, row: Row) -> None:
        """Remove a row. The caller removes its words first."""
        self._sql("DELETE FROM documents WHERE number = ?", [row.number])
        self._sql("DELETE FROM edited WHERE number = ?", [row.number])

    def numbered(self, number: int | None) -> Row | None:
        """Return the row with this key."""
        return next(self._where("number = ?", number), None)

    def with_id(self, identifier: str) -> Row | None:
        """Return the row of the document with this id."""
        return next(self._where("id = ?", identifier), None)

    def of_entry(self, entry: str) -> Row | None:
        """Return the row of the delivery that a line of the journal tells of."""
        return next(self._where("entry = ?", entry), None)

    def at(self, spot: Spot) -> Row | None:
        """Return the row of the document that was last seen at a spot."""
        return next(self._where("spot = ?", _key(spot)), None)

    def with_report_at(self, spot: Spot) -> Row | None:
        """Return the newest row whose report was last seen at a spot."""
        return next(self._where("report_spot = ?", _key(spot)), None)

    def with_file_id(self, file_id: FileId) -> list[Row]:
        """Return the rows whose file had this inode, size and date, newest first."""
        return list(self._where("file_id = ?", str(tuple(file_id))))

    def with_inode(self, inode: int) -> list[Row]:
        """Return the rows whose file had this inode, newest first."""
        return list(self._where("file_id > ? AND file_id < ?", f"({inode},", f"({inode},~"))

    def with_bytes(self, sha256: str) -> list[Row]:
        """Return the rows whose file has or had these bytes, newest first."""
        return list(self._where("sha256 = ?1 OR current_sha256 = ?1", sha256))

    def made_from(self, source: str) -> list[Row]:
        """Return the deliveries whose first source had this checksum, newest first.

        Edited documents count for each of their scans and earlier versions.
        """
        edited = "SELECT number FROM edited WHERE source = ?1"
        return list(self._where(f"source = ?1 OR number IN ({edited})", source))

    def nearest_in_time(self, row: Row, count: int) -> list[Row]:
        """Return some documents in a row's own folder that were delivered just before or after."""
        folder = (_key(row.spot) or b"").rpartition(b"/")[0] + b"/"
        inside = "substr(spot, 1, length(?2)) = ?2 AND NOT instr(substr(spot, length(?2) + 1), ?3)"
        found: list[Row] = []
        for side in ("time <= ?1 ORDER BY time DESC", "time >= ?1 ORDER BY time"):
            nearest = f"SELECT number FROM documents WHERE {inside} AND {side} LIMIT {count}"
            found += self._where(f"number IN ({nearest})", row.time, folder, b"/")
        return found

    def first_made_from(self, source: str) -> Row | None:
        """Return the journal's oldest delivery of a source, other than a failure."""
        condition = "source = ? AND entry != '' AND NOT has_failed"
        return next(self._where(condition, source, limit=1, order="ASC"), None)

    def restricted_made_from(self, source: str) -> list[Row]:
        """Return the deliveries of a source that have restrictions."""
        return list(self._where("source = ? AND is_restricted", source))

    def failed_with_bytes(self, sha256: str) -> list[Row]:
        """Return the files that went to failed/ with these bytes."""
        return list(self._where("sha256 = ? AND has_failed = 1", sha256))

    def mentioning(self, file_name: str) -> list[Row]:
        """Return the present documents whose own or whose source's name may be this one."""
        # Only its longest ASCII piece is the same in every Unicode form and in JSON.
        piece = max(re.findall(r"[a-zA-Z0-9 ._-]*(?![^ -~])", file_name), key=len)
        return list(self._where("spot IS NOT NULL AND instr(row, ?)", piece))

    def with_invoice(self, key: str) -> list[Row]:
        """Return the rows whose fields have this `invoice_key`."""
        return list(self._where("invoice = ?", key))

    def for_invoice_list(self, first: datetime.date, last: datetime.date) -> list[Row]:
        """Return the present documents that are dated within some days.

        Those with no sure date or type are also returned if they were delivered within those days.
        """
        condition = """spot IS NOT NULL AND (
            date BETWEEN ? AND ? OR ((date IS NULL OR type IS NULL) AND time BETWEEN ? AND ?))"""
        start = datetime.datetime.combine(first, datetime.time.min).timestamp()
        end = datetime.datetime.combine(last, datetime.time.max).timestamp()
        return list(self._where(condition, first.isoformat(), last.isoformat(), start, end))

    def needing_care(self) -> list[Row]:
        """Return the rows whose other files have yet to follow their document."""
        return list(self._where("needs_care"))

    def with_unread_words(self, limit: int) -> list[Row]:
        """Return some documents whose present words are not in the index, newest first."""
        condition = "wanted_words != indexed_words AND wanted_words != ''"
        return list(self._where(condition, limit=limit))

    def with_unwanted_words(self) -> list[Row]:
        """Return the documents that are still in the index, but have gone or are not searched."""
        return list(self._where("wanted_words != indexed_words AND wanted_words = ''"))

    def set_indexed(self, row: Row, sha256: str) -> None:
        """Record of which bytes the index has a document's words; "" for none."""
        self._sql("UPDATE documents SET indexed_words = ? WHERE number = ?", [sha256, row.number])

    def searched(self, wanted: Filter, is_open: FolderTest) -> list[int]:
        """Return the keys of the documents that a search may find, the latest date first."""
        conditions = {
            "time >= ?": wanted.since and wanted.since.timestamp(),
            "date >= ?": wanted.first_day and wanted.first_day.isoformat(),
            "date <= ?": wanted.last_day and wanted.last_day.isoformat(),
            "type = ?": wanted.type,
            "instr(sender, ?)": comparable(wanted.sender),
        }
        given = {condition: value for condition, value in conditions.items() if value}
        where = " AND ".join(["wanted_words != ''", *given])
        query = f"SELECT number, spot FROM documents WHERE {where} ORDER BY date DESC, time DESC"
        return list(_in_folders(self._sql(query, list(given.values())), is_open))

    def newest_first(self, is_open: FolderTest, before: Row | None = None) -> Iterator[int]:
        """Yield the keys of the present documents by their delivery, beginning `before` one."""
        query = """SELECT number, spot FROM documents WHERE spot IS NOT NULL
            AND (time, number) < (?, ?) ORDER BY time DESC, number DESC"""
        start = (before.time, before.number) if before else (math.inf, 0)
        return _in_folders(self._sql(query, start).fetchall(), is_open)

    def signatures(self) -> dict[int, int]:
        """Return the key of each present document, under the `listing_key` of its file."""
        query = "SELECT spot, signature, number FROM documents WHERE spot IS NOT NULL"
        return {hash((spot, signature)): number for spot, signature, number in self._sql(query)}

    def report_keys(self) -> set[int]:
        """Return the `listing_key` of each known report, with no signature."""
        query = "SELECT report_spot FROM documents WHERE report_spot IS NOT NULL"
        return {hash((spot, "")) for (spot,) in self._sql(query)}

    def link(self, source: str, others: Iterable[str]) -> None:
        """Record that sources belong together: as fronts and backs, or as versions of one scan."""
        for other in others:
            for pair in ([source, other], [other, source]):
                self._sql("INSERT OR IGNORE INTO links VALUES (?, ?)", pair)

    def set_size(self, sha256: str, size: int) -> None:
        """Record the size of some bytes, by which their copies are found without reading all."""
        if sha256 and size:
            self._sql("INSERT OR IGNORE INTO sizes VALUES (?, ?)", [sha256, size])

    def linked_to(self, source: str) -> set[str]:
        """Return a source's checksum with those of its other half and its other versions."""
        found, waiting = {source}, [source]
        while waiting:
            for (other,) in self._sql("SELECT second FROM links WHERE first = ?", [waiting.pop()]):
                if other not in found:
                    found.add(other)
                    waiting.append(other)
        return found

    def family_of(self, checksums: Iterable[str]) -> Family:
        """Return all that was made from these bytes, or that they were made from, and so on."""
        family, seen, waiting = Family(), {""}, list(checksums)
        rows: dict[int | None, Row] = {}
        while waiting:
            sha256 = waiting.pop()
            if sha256 in seen:
                continue
            seen.add(sha256)
            for (other,) in self._sql("SELECT second FROM links WHERE first = ?", [sha256]):
                family.links.add((sha256, other))
                waiting.append(other)
            for row in (*self.with_bytes(sha256), *self.made_from(sha256)):
                rows[row.number] = row
                waiting += [row.sha256, row.current_sha256, *row.sources, *row.scans]
                waiting += [old.sha256 for old in row.edit.versions] if row.edit else []
        family.rows = list(rows.values())
        for sha256 in {*seen, *(row.text_sha256 for row in family.rows)}:
            for (size,) in self._sql("SELECT size FROM sizes WHERE sha256 = ?", [sha256]):
                family.sizes[sha256] = size
        return family

    def forget_checksums(self, checksums: Collection[str]) -> None:
        """Remove the links and sizes of some bytes."""
        for sha256 in checksums:
            self._sql("DELETE FROM links WHERE first = ?1 OR second = ?1", [sha256])
            self._sql("DELETE FROM sizes WHERE sha256 = ?", [sha256])

    def _where(
        self, condition: str, *values: object, limit: int = -1, order: str = "DESC"
    ) -> Iterator[Row]:
        query = f"SELECT row FROM documents WHERE {condition} ORDER BY number {order} LIMIT {limit}"
        for (row,) in self._sql(query, values).fetchall():
            yield Row.model_validate(json.loads(row))


def listing_key(spot: Spot, signature: str = "") -> int:
    """Return a small value by which a listing recognises a file that has not changed."""
    return hash((_key(spot), signature))


def _in_folders(found: Iterable[tuple[int, bytes]], is_open: FolderTest) -> Iterator[int]:
    """Filter keys by their spots. Each folder is asked about once, and no row is parsed."""
    answers: dict[bytes, bool] = {}
    for number, spot in found:
        folder = spot.rpartition(b"/")[0]
        if folder not in answers:
            top, _, below = os.fsdecode(folder).partition("/")
            answers[folder] = is_open(top, below)
        if answers[folder]:
            yield number


def _key(spot: Spot | None) -> bytes | None:
    return os.fsencode(f"{spot.folder}/{spot.name}") if spot else None
