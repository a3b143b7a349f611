"""Answering a query. Its words are text, and never FTS5's syntax."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from scanfold.catalogue.forms import Phrase, Wanted, quoted
from scanfold.catalogue.index import PAGES_A_DOCUMENT, Index, Seen
from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts

COMMON = 10_000  # pages; a word that is on more says too little of relevance to be worth scoring


class Hit(NamedTuple):
    """A document that holds all the words."""

    document: int
    row: int  # of its best page
    exact: bool

    @property
    def page(self) -> int:
        """The number of its best page."""
        return self.row % PAGES_A_DOCUMENT


def search(index: Index, words: Sequence[Wanted], since: float = 0) -> list[Hit]:
    """Return the documents that hold all the words: exact ones first, then by relevance."""
    scores: dict[int, float] = defaultdict(float)  # by page
    documents = {one for (one,) in index.sql("SELECT id FROM documents WHERE time >= ?", [since])}
    exact = set(documents)
    for word in words:
        pages = _pages(index, word.exact)
        holding = _documents_of(pages)
        exact &= holding
        near = dict.fromkeys(word.near_pages, 0.0) or _pages(index, word.near)
        for row, score in near.items():
            if row // PAGES_A_DOCUMENT not in holding:
                pages[row] = score
        documents &= _documents_of(pages)
        for row, score in pages.items():
            scores[row] += 1 + score / (1 + score)  # a page with more of the words comes first
    best: dict[int, int] = {}
    for row in sorted(scores, key=scores.__getitem__, reverse=True):
        if row // PAGES_A_DOCUMENT in documents:
            best.setdefault(row // PAGES_A_DOCUMENT, row)
    hits = [Hit(document, row, document in exact) for document, row in best.items()]
    return sorted(hits, key=lambda hit: not hit.exact)


def paths_of(config: Config, index: Index, document: int, files: Whereabouts) -> list[Path]:
    """Return where a document lies now. If it is not where it was last seen, look in `files`."""
    query = "SELECT folder, name, inode, size, modified FROM places WHERE document = ?"
    places = {
        config.folder(folder) / os.fsdecode(name): Seen(*seen)
        for folder, name, *seen in index.sql(query, [document])
    }
    if places and all(seen.fits(path) for path, seen in places.items()):
        return list(places)
    query = "SELECT sha256, size FROM documents WHERE id = ?"
    sha256, size = index.sql(query, [document]).fetchone()
    return files.copies(sha256, size)


def _documents_of(rows: Iterable[int]) -> set[int]:
    return {row // PAGES_A_DOCUMENT for row in rows}


def _pages(index: Index, phrases: Sequence[Phrase]) -> dict[int, float]:
    """Return the score of each page that holds one of the phrases."""
    if not phrases:
        return {}
    match = " OR ".join(map(quoted, phrases))
    rows = dict(index.sql("SELECT rowid, 0 FROM terms WHERE terms MATCH ?", [match]))
    if len(rows) > COMMON:
        return rows
    return dict(index.sql("SELECT rowid, -bm25(terms) FROM terms WHERE terms MATCH ?", [match]))
