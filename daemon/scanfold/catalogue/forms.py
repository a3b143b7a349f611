"""The forms in which a word of the query counts: itself, in a compound, or with a wrong letter."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from scanfold.catalogue.index import SHORTEST_WORD, Index
from scanfold.catalogue.terms import readable, terms

SHORTEST_FUZZY = 5  # letters; with one changed, a shorter word is just another word
FUZZY_CHARACTERS = range(4, 17)  # the same for Chinese, Japanese and Korean; more are a sentence
MOST_FORMS = 200  # of one word: the compounds that hold it, and its misreadings
MOST_PAGES = 200  # that are read to find the misreadings of a Chinese, Japanese or Korean word
PIECES, SHORTEST_IN_PIECES = 3, 9  # so long a word is rare without a third of it, which is quicker
FIRST_SQUARE = "\u3005"  # from here on, a term of one character is Chinese, Japanese or Korean
NUMERAL = re.compile("[〇零一二三四五六七八九十百千万萬亿億壹贰貳叁參肆伍陆陸柒捌玖拾佰仟]")

Phrase = tuple[str, ...]


class Wanted(NamedTuple):
    """One word of the query, in the forms that count."""

    exact: list[Phrase]
    near: list[Phrase]
    near_pages: Sequence[int] = ()  # their rows, if they were found along with those forms


def wanted(index: Index, query: Sequence[str]) -> list[Wanted]:
    """Return the forms of each word. Words that were quoted together are a phrase."""
    phrases = dict.fromkeys(tuple(terms(readable(word))) for word in query)
    return [_forms(index, phrase) for phrase in phrases if phrase]


def quoted(phrase: Phrase) -> str:
    """Return a phrase for FTS5. A term is only letters or digits, so quotes around it are safe."""
    return f'"{" ".join(phrase)}"'


def _forms(index: Index, phrase: Phrase) -> Wanted:
    if len(phrase) in FUZZY_CHARACTERS and all(map(_is_square, phrase)):
        return _square_forms(index, phrase)
    word = phrase[0]
    if len(phrase) > 1 or len(word) < SHORTEST_WORD or not word.isalpha():
        return Wanted([phrase], [])
    # With one wrong letter, one half of the word is still right.
    half = len(word) // 2
    query = "SELECT word FROM words WHERE word GLOB ? OR word GLOB ? OR instr(word, ?)"
    compounds, misreadings = [], []
    for (found,) in index.sql(query, [f"{word[:half]}*", f"*{word[half:]}", word]):
        if word in found:
            compounds.append(found)
        elif len(word) >= SHORTEST_FUZZY and Levenshtein.distance(found, word, score_cutoff=1) == 1:
            misreadings.append(found)
    return Wanted(_as_phrases(compounds), _as_phrases(misreadings))


def _as_phrases(words: Iterable[str]) -> list[Phrase]:
    return [(word,) for word in sorted(words, key=len)[:MOST_FORMS]]


def _square_forms(index: Index, phrase: Phrase) -> Wanted:
    """FTS5 has no wildcard, so it finds the pages that have most of a word, and those are read."""
    match = f"({' OR '.join(_most_of(phrase))}) NOT {quoted(phrase)}"
    query = "SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY rowid DESC LIMIT ?"
    near: set[Phrase] = set()
    pages = []
    for (row,) in index.sql(query, [match, MOST_PAGES]).fetchall():
        found = set(_misreadings_in(terms(index.text(row)), phrase))
        if found:
            near |= found
            pages.append(row)
    return Wanted([phrase], sorted(near), pages)


def _most_of(phrase: Phrase) -> Iterator[str]:
    """Yield queries of which one matches, whichever single character is wrong."""
    step = len(phrase) // PIECES if len(phrase) >= SHORTEST_IN_PIECES else 1
    for at in range(0, len(phrase), step):
        sides = [quoted(side) for side in (phrase[:at], phrase[at + step :]) if side]
        yield f"NEAR({' '.join(sides)}, {step})"


def _misreadings_in(page: Sequence[str], phrase: Phrase) -> Iterator[Phrase]:
    for start in range(len(page) - len(phrase) + 1):
        if page[start] != phrase[0] and page[start + 1] != phrase[1]:
            continue
        read = tuple(page[start : start + len(phrase)])
        wrong = [(got, meant) for got, meant in zip(read, phrase, strict=True) if got != meant]
        if len(wrong) != 1:
            continue
        got, meant = wrong[0]
        if _is_square(got) and not NUMERAL.match(meant):
            yield read


def _is_square(term: str) -> bool:
    return len(term) == 1 and term >= FIRST_SQUARE
