"""Answering a query. Its words are text, and never FTS5's syntax."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from operator import floordiv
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


def search(index: Index, words: Sequence[Wanted], among: set[int]) -> Iterator[Hit]:
    """Yield the documents `among` some that hold all the words: the exact and best first.

    A word may be on every page, so no loop in Python runs over all of a word's pages.
    """
    pages_of_words: list[Sequence[int]] = []
    relevance: dict[int, float] = defaultdict(float)  # by page
    documents = set(among)
    exact = set(documents)
    for word in words:
        pages, ranks = _pages(index, word.exact)
        holding = _documents_of(pages)
        exact &= holding
        near, near_ranks = (word.near_pages, {}) if word.near_pages else _pages(index, word.near)
        near = [row for row in near if row // PAGES_A_DOCUMENT not in holding]
        documents &= holding.union(_documents_of(near))
        pages_of_words.append([*pages, *near])
        for row, rank in (ranks | {row: near_ranks.get(row, 0) for row in near}).items():
            relevance[row] += rank / (1 + rank)
    for is_exact, left in ((True, documents & exact), (False, documents - exact)):
        for row in _best_first(pages_of_words, relevance) if left else ():
            if row // PAGES_A_DOCUMENT in left:
                left.remove(row // PAGES_A_DOCUMENT)
                yield Hit(row // PAGES_A_DOCUMENT, row, is_exact)
                if not left:
                    break


def _best_first(pages_of_words: list[Sequence[int]], relevance: dict[int, float]) -> Iterator[int]:
    """Yield the pages that hold all the words, and then, if more are wanted, all that hold any."""
    first, *others = pages_of_words
    with_all = sorted(set(first).intersection(*others))
    if relevance:
        with_all.sort(key=relevance.__getitem__, reverse=True)
    yield from (row for row in with_all if row % PAGES_A_DOCUMENT != NAME_PAGE)

    counts = Counter(chain(*pages_of_words))

    def score(row: int) -> float:
        """A page that holds some words is a better hit than a name that holds them."""
        return (counts[row] + relevance[row]) / (2 if row % PAGES_A_DOCUMENT == NAME_PAGE else 1)

    yield from sorted(counts, key=score, reverse=True)


def _documents_of(rows: Iterable[int]) -> set[int]:
    return set(map(floordiv, rows, repeat(PAGES_A_DOCUMENT)))


def _pages(index: Index, phrases: Sequence[Phrase]) -> tuple[Sequence[int], dict[int, float]]:
    """Return the pages that hold one of the phrases, and their ranks unless they are too many."""
    if not phrases:
        return [], {}
    match = " OR ".join(map(quoted, phrases))
    query = "SELECT group_concat(rowid) FROM terms WHERE terms MATCH ?"
    rows = json.loads(f"[{index.sql(query, [match]).fetchone()[0] or ''}]")
    if len(rows) > COMMON:
        return rows, {}
    query = "SELECT rowid, -bm25(terms) FROM terms WHERE terms MATCH ?"
    return rows, dict(index.sql(query, [match]))
