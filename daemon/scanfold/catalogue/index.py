"""The word index: the text of each page, and the terms under which it is found."""

import sqlite3
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from scanfold.catalogue.terms import SHORTEST_WORD, indexed_terms, readable

# A page's row id is its document's key times this, plus its number. With a power of two, the ids
# would collide in Python's sets.
PAGES_A_DOCUMENT = 1_000_003
NAME_PAGE = 0  # the file's name is indexed as if it were a page with this number


class PageWords(NamedTuple):
    """A page as the index stores it. Workers make these, since that takes some milliseconds."""

    packed_text: bytes
    terms: str  # with spaces between them

    @classmethod
    def of(cls, text: str) -> "PageWords":
        """Prepare a page's text."""
        stored = readable(text.encode(errors="replace").decode())
        return cls(zlib.compress(stored.encode()), " ".join(indexed_terms(stored)))


class Index:
    """The tables of words, in an open catalogue."""

    SCHEMA = """
    CREATE TABLE pages (id INTEGER PRIMARY KEY, text BLOB);
    CREATE TABLE words (word TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE unwiped (document INTEGER PRIMARY KEY);
    CREATE VIRTUAL TABLE terms USING fts5 (text, content='', tokenize='ascii');
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (terms, row);
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.sql = connection.execute
        self._many = connection.executemany

    def text(self, row: int) -> str:
        """Return a page's text."""
        packed = self.sql("SELECT text FROM pages WHERE id = ?", [row]).fetchone()[0]
        return zlib.decompress(packed).decode()

    def set_pages(self, document: int, pages: Iterable[PageWords]) -> None:
        """Replace the text of all of a document's pages."""
        self._remove(document, 1, PAGES_A_DOCUMENT - 1)
        for number, page in enumerate(pages, 1):
            self._add(document, number, page)

    def set_name(self, document: int, name: str) -> None:
        """Replace the name under which a document is found."""
        self._remove(document, NAME_PAGE, NAME_PAGE)
        self._add(document, NAME_PAGE, PageWords.of(name))

    def remove(self, document: int) -> None:
        """Take a document out of the search. Its words stay in the file until the next `wipe`."""
        self._remove(document, NAME_PAGE, PAGES_A_DOCUMENT - 1)

    def wipe(self) -> None:
        """Rewrite the index, if anything was removed, so that none of those words is left in it."""
        if self.sql("SELECT 1 FROM unwiped").fetchone():
            self.sql("INSERT INTO terms (terms) VALUES ('optimize')")
            self.sql("DELETE FROM words WHERE word NOT IN (SELECT term FROM vocabulary)")
            self.sql("DELETE FROM unwiped")

    def _add(self, document: int, number: int, page: PageWords) -> None:
        row = document * PAGES_A_DOCUMENT + number
        if page.terms:
            self.sql("INSERT INTO pages VALUES (?, ?)", [row, page.packed_text])
            self.sql("INSERT INTO terms (rowid, text) VALUES (?, ?)", [row, page.terms])
            long_terms = (term for term in set(page.terms.split()) if len(term) >= SHORTEST_WORD)
            words = (term for term in long_terms if not term.isdigit())
            self._many("INSERT OR IGNORE INTO words VALUES (?)", zip(words))

    def _remove(self, document: int, first_page: int, last_page: int) -> None:
        span = [document * PAGES_A_DOCUMENT + number for number in (first_page, last_page)]
        for (row,) in self.sql("SELECT id FROM pages WHERE id BETWEEN ? AND ?", span).fetchall():
            # A table without content of its own has to be told the terms that it is to delete.
            delete = "INSERT INTO terms (terms, rowid, text) VALUES ('delete', ?, ?)"
            self.sql(delete, [row, " ".join(indexed_terms(self.text(row)))])
            self.sql("INSERT OR IGNORE INTO unwiped VALUES (?)", [document])
        self.sql("DELETE FROM pages WHERE id BETWEEN ? AND ?", span)
