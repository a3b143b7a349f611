"""`learned.sqlite`: a memo of each document that has a sender, or that a person has corrected.

Unlike the catalogue, this cannot be rebuilt. A memo outlives its document, so that an invoice is
known again after it was filed elsewhere. Only `forget` removes one, or a new result in its place.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from scanfold.catalogue.sqlite_file import SqliteFile
from scanfold.disk.permissions import Permissions
from scanfold.disk.readers import Readers
from scanfold.field_values import comparable
from scanfold.model import Memo
from scanfold.places import Delivery
from scanfold.state import damaged

EXAMPLES_A_SENDER = 3  # uncorrected documents whose identifiers are kept; more add only misreadings
MOST_EXAMPLES = 600  # of those, the newest that are used; corrected documents are all used
RESTRICTIONS = TypeAdapter(tuple[Permissions, ...])
SCHEMA = """
CREATE TABLE memos (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, sha256 TEXT, restrictions TEXT,
    time REAL, sender TEXT, invoice TEXT, iban TEXT, is_iban_known INTEGER,
    is_example INTEGER, is_corrected INTEGER, memo TEXT
);
CREATE INDEX by_sha256 ON memos (sha256);
CREATE INDEX by_invoice ON memos (invoice, time);
CREATE INDEX by_sender ON memos (sender, iban, is_iban_known, restrictions);
CREATE INDEX examples ON memos (is_corrected, number, sender) WHERE is_example;
"""


def _set_aside(path: Path) -> None:
    damaged.set_aside(path.parent, path, "What was learnt cannot be read, and is learnt anew")


FILE = SqliteFile("learned", "what was learnt", SCHEMA, version=1, discard=_set_aside)


class Memos:
    """The open file, in one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute

    def save(self, memo: Memo) -> None:
        """Add a memo, or replace the one with its id."""
        restrictions = RESTRICTIONS.dump_json(memo.restrictions).decode()
        self.remove(memo.id)
        if not memo.corrections and self._has_enough_examples(memo.sender, restrictions):
            memo = memo.model_copy(update={"identifiers": ()})
        values = [memo.id, memo.delivery.sha256, restrictions, memo.time]
        values += [comparable(memo.sender), memo.invoice, memo.iban]
        flags = memo.is_iban_known, bool(memo.sender and memo.identifiers), bool(memo.corrections)
        self._sql(
            "INSERT INTO memos VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [*values, *flags, json.dumps(memo.model_dump(exclude_defaults=True))],
        )

    def remove(self, identifier: str) -> None:
        """Remove the memo of the document with this id, if there is one."""
        self._sql("DELETE FROM memos WHERE id = ?", [identifier])

    def with_id(self, identifier: str) -> Memo | None:
        """Return the memo of the document with this id."""
        return next(self._where("id = ?", identifier), None)

    def with_bytes(self, sha256: str) -> list[Memo]:
        """Return the memos of the documents that were delivered with these bytes, oldest first."""
        return sorted(self._where("sha256 = ?", sha256), key=lambda memo: memo.time)

    def of(self, delivery: Delivery) -> Memo | None:
        """Return a delivery's memo. If several have its bytes and none its name, the newest."""
        memos = self.with_bytes(delivery.sha256)
        named = [memo for memo in memos if memo.delivery.name == delivery.name]
        return next(reversed(named or memos), None)

    def with_invoice(self, invoice: str, readers: Readers) -> Iterator[Memo]:
        """Yield the memos with this number and total that some readers may know, oldest first."""
        query = "SELECT restrictions, memo FROM memos WHERE invoice = ? ORDER BY time"
        for restrictions, text in self._sql(query, [invoice]):
            if readers.may_read(_parsed(restrictions)):
                yield _memo(text)

    def ibans_of(self, senders: Collection[str], readers: Readers) -> dict[str, bool]:
        """Return each IBAN that these senders have used, and whether it counts as known."""
        query = "SELECT DISTINCT iban, is_iban_known, restrictions FROM memos WHERE sender = ?"
        used: dict[str, bool] = {}
        for sender in senders:
            for iban, is_known, restrictions in self._sql(query, [sender]).fetchall():
                if iban and readers.may_read(_parsed(restrictions)):
                    used[iban] = used.get(iban, False) or bool(is_known)
        return used

    def awaiting_approval(self, iban: str) -> list[Memo]:
        """Return the memos that got `new_iban` for this IBAN, and were not marked done yet."""
        return list(self._where("iban = ? AND NOT is_iban_known", iban))

    def approve_iban(self, sha256: str) -> None:
        """Let the IBAN of a document count as known, since a person has marked that done."""
        for memo in self.with_bytes(sha256):
            if not memo.is_iban_known:
                self.save(memo.model_copy(update={"is_iban_known": True}))

    def restrict(self, identifier: str, restrictions: Sequence[Permissions]) -> None:
        """Add restrictions to a memo, because a person has restricted its document."""
        memo = self.with_id(identifier)
        if memo and not set(restrictions) <= set(memo.restrictions):
            narrower = tuple(dict.fromkeys((*memo.restrictions, *restrictions)))
            self.save(memo.model_copy(update={"restrictions": narrower}))

    def examples(self) -> list[Memo]:
        """Return the memos by which senders are recognised."""
        corrected = self._where("is_example AND is_corrected = 1")
        others = self._where("is_example AND is_corrected = 0", limit=MOST_EXAMPLES)
        return [*corrected, *others]

    def examples_version(self) -> tuple[int, int]:
        """Return a value that changes whenever `examples` does."""
        query = "SELECT count(*), coalesce(max(number), 0) FROM memos WHERE is_example"
        count, newest = self._sql(query).fetchone()
        return count, newest

    def _has_enough_examples(self, sender: str, restrictions: str) -> bool:
        query = "SELECT count(*) FROM memos WHERE is_example AND sender = ? AND restrictions = ?"
        (count,) = self._sql(query, [comparable(sender), restrictions]).fetchone()
        return bool(count >= EXAMPLES_A_SENDER)

    def _where(self, condition: str, *values: object, limit: int = -1) -> Iterator[Memo]:
        query = f"SELECT memo FROM memos WHERE {condition} ORDER BY number DESC LIMIT {limit}"
        return (_memo(text) for (text,) in self._sql(query, values).fetchall())


@contextmanager
def opened(state: Path) -> Iterator[Memos]:
    """Lock the file and open it, making it if need be. This blocks."""
    with FILE.opened(state) as connection:
        yield Memos(connection)


def approve_iban(state: Path, sha256: str) -> None:
    """Do as `Memos.approve_iban` does, if there are any memos."""
    if FILE.exists(state):
        with opened(state) as memos:
            memos.approve_iban(sha256)


def _memo(text: str) -> Memo:
    return Memo.model_validate(json.loads(text))


@lru_cache(maxsize=64)
def _parsed(restrictions: str) -> tuple[Permissions, ...]:
    return RESTRICTIONS.validate_json(restrictions)
