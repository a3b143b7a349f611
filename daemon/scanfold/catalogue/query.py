"""Answering a query. Its words are text, and never FTS5's syntax."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scanfold.catalogue.forms import Phrase, Wanted, quoted
from scanfold.catalogue.index import NAME_PAGE, PAGES_A_DOCUMENT, Index

COMMON = 10_000  # pages; a word that is on more says too little of relevance to be worth scoring


class Hit(NamedTuple):
    """A document that holds all the words."""

    document: int
    row: int  # of its best page
    exact: bool

    @property
    def page(self) -> int:
        """The number of its best page; 1 if only its name holds the words."""
        return max(1, self.row % PAGES_A_DOCUMENT)


def search(index: Index, words: Sequence[Wanted], among: set[int]) -> list[Hit]:
    """Return the documents `among` some that hold all the words: the exact and best first."""
    scores: dict[int, float] = defaultdict(float)  # by page
    documents = set(among)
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
    for row in scores:
        if row % PAGES_A_DOCUMENT == NAME_PAGE:
            scores[row] /= 2  # a page that holds the words is a better hit than the name
    best: dict[int, int] = {}
    for row in sorted(scores, key=scores.__getitem__, reverse=True):
        if row // PAGES_A_DOCUMENT in documents:
            best.setdefault(row // PAGES_A_DOCUMENT, row)
    hits = [Hit(document, row, document in exact) for document, row in best.items()]
    return sorted(hits, key=lambda hit: not hit.exact)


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
