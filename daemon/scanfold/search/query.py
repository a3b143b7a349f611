"""Answering a query. Its words are text, and never FTS5's syntax."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.search.index import PAGES_A_DOCUMENT, SHORTEST_WORD, Index, Seen
from scanfold.search.terms import placed_terms, readable, terms

SHORTEST_FUZZY = 5  # letters; with one changed, a shorter word is just another word
MOST_FORMS = 200  # of one word: the compounds that hold it, and its misreadings
COMMON = 10_000  # pages; a word that is on more says too little of relevance to be worth scoring
BEFORE, AFTER = 40, 70  # characters of a snippet around its match

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Wanted:
    """One word of the query, in the forms that count."""

    exact: list[Phrase]
    near: list[Phrase]

    @cached_property
    def by_first_term(self) -> dict[str, list[Phrase]]:
        """All its forms."""
        return {phrase[0]: [phrase] for phrase in (*self.near, *self.exact)}


class Hit(NamedTuple):
    """A document that holds all the words."""

    document: int
    row: int  # of its best page
    exact: bool

    @property
    def page(self) -> int:
        """The number of its best page."""
        return self.row % PAGES_A_DOCUMENT


def wanted(index: Index, query: Sequence[str]) -> list[Wanted]:
    """Return the forms of each word. Words that were quoted together are a phrase."""
    phrases = dict.fromkeys(tuple(terms(readable(word))) for word in query)
    return [_forms(index, phrase) for phrase in phrases if phrase]


def search(index: Index, words: Sequence[Wanted], since: float = 0) -> list[Hit]:
    """Return the documents that hold all the words: exact ones first, then by relevance."""
    scores: dict[int, float] = {}  # by page
    documents = {one for (one,) in index.sql("SELECT id FROM documents WHERE time >= ?", [since])}
    exact = set(documents)
    for word in words:
        sure, near = _pages(index, word.exact), _pages(index, word.near)
        holding = {row // PAGES_A_DOCUMENT for row in sure}
        exact &= holding
        near = {row: one for row, one in near.items() if row // PAGES_A_DOCUMENT not in holding}
        documents &= holding | {row // PAGES_A_DOCUMENT for row in near}
        for row, score in (sure | near).items():
            scores[row] = scores.get(row, 0) + 1 + score / (1 + score)  # more words come first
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


def snippet(text: str, words: Sequence[Wanted]) -> str:
    """Return the text around the first match, with each match in «marks»."""
    placed = list(placed_terms(text))
    found, spans = [term for term, _, _ in placed], []
    for at, term in enumerate(found):
        for phrase in (one for word in words for one in word.by_first_term.get(term, ())):
            if tuple(found[at : at + len(phrase)]) == phrase:
                spans.append((placed[at][1], placed[at + len(phrase) - 1][2]))
    first = min(spans, default=(0, 0))
    at, end = max(0, first[0] - BEFORE), first[1] + AFTER
    marked = "…" if at else ""
    for start, stop in sorted(spans):
        if at <= start and stop <= end:
            marked += f"{text[at:start]}«{text[start:stop]}»"
            at = stop
    return marked + text[at:end] + ("…" if end < len(text) else "")


def _forms(index: Index, phrase: Phrase) -> Wanted:
    word = phrase[0]
    if len(phrase) > 1 or len(word) < SHORTEST_WORD or not word.isalpha():
        return Wanted([phrase], [])
    # With one wrong letter, one half of the word is still right.
    half = len(word) // 2
    query = "SELECT word FROM words WHERE word GLOB ? OR word GLOB ? OR instr(word, ?)"
    rows = [one for (one,) in index.sql(query, [f"{word[:half]}*", f"*{word[half:]}", word])]
    compounds = sorted((one for one in rows if word in one), key=len)
    near = [one for one in rows if Levenshtein.distance(one, word, score_cutoff=1) == 1]
    near = [one for one in near if word not in one and len(word) >= SHORTEST_FUZZY]
    return Wanted(_as_phrases(compounds), _as_phrases(near))


def _as_phrases(words: list[str]) -> list[Phrase]:
    return [(word,) for word in words[:MOST_FORMS]]


def _pages(index: Index, phrases: Sequence[Phrase]) -> dict[int, float]:
    """A term is only letters or digits, so quotes around it are safe."""
    if not phrases:
        return {}
    match = " OR ".join(f'"{" ".join(phrase)}"' for phrase in phrases)
    rows = dict(index.sql("SELECT rowid, 0 FROM terms WHERE terms MATCH ?", [match]))
    if len(rows) > COMMON:
        return rows
    return dict(index.sql("SELECT rowid, -bm25(terms) FROM terms WHERE terms MATCH ?", [match]))
