"""The forms that a word of the query matches: itself, regrouped, in a compound, or misread."""

import re
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Protocol

from rapidfuzz.distance import Levenshtein

from scanfold.catalogue.numbers import Respelling, ungrouped_numbers
from scanfold.catalogue.terms import HYPHEN, LETTER, SHORTEST_WORD, folded, readable, terms

SHORTEST_FUZZY = 5  # letters; with one changed, a shorter word is just another word
LONGEST_FUZZY = 100  # letters; a longer term is no word, and SQLite refuses very long patterns
LONGEST_PHRASE = 200  # terms; the rest of a longer phrase is ignored
LONGEST_RESPELT = 500  # characters; a longer query is taken only as it is spelt
FUZZY_CHARACTERS = range(4, 17)  # of Chinese, Japanese or Korean; more than these are a sentence
MOST_FORMS = 200  # of one word: the compounds that hold it, and its misreadings
MOST_PAGES = 200  # that are read to find the misreadings of a Chinese, Japanese or Korean word
# A long word is looked up with a whole third left out at a time, which takes fewer queries.
PIECES, SHORTEST_IN_PIECES = 3, 9
FIRST_CJK = "\u3005"  # from here on, a term of one character is Chinese, Japanese or Korean
HYPHEN_IN_WORD = re.compile(rf"(?<={LETTER}){HYPHEN}(?={LETTER})")
NUMERAL = re.compile("[〇零一二三四五六七八九十百千万萬亿億壹贰貳叁參肆伍陆陸柒捌玖拾佰仟]")

Phrase = tuple[str, ...]


class Vocabulary(Protocol):
    """What this module needs of the search index, which has the tables `terms` and `words`."""

    def sql(self, query: str, values: Sequence[Any], /) -> sqlite3.Cursor:
        """Run a query."""

    def text(self, row: int, /) -> str:
        """Return a page's stored text."""


class Wanted(NamedTuple):
    """One word of the query. A page has the word if it has any of these forms."""

    exact: list[Phrase]
    near: list[Phrase]  # with one wrong letter
    near_pages: Sequence[int] = ()  # the rows that have those, if they are known already


def wanted(index: Vocabulary, query: Sequence[str]) -> list[Wanted]:
    """Return the forms of each word. Words that were quoted together are a phrase."""
    words = [folded(readable(word)) for word in query]
    respelt: dict[Phrase, list[Phrase]] = {_phrase(word): [] for word in words}
    for word, phrase in _respelt(words):
        respelt[_phrase(word)].append(phrase)
    found = []
    for phrase, others in respelt.items():
        if phrase:
            forms = _forms(index, phrase)
            found.append(forms._replace(exact=list(dict.fromkeys(forms.exact + others))))
    return found


def quoted(phrase: Phrase) -> str:
    """Return a phrase for FTS5. A term is only letters or digits, so quotes around it are safe."""
    return f'"{" ".join(phrase)}"'


def _phrase(text: str) -> Phrase:
    return tuple(terms(text)[:LONGEST_PHRASE])


def _respelt(words: Sequence[str]) -> Iterator[tuple[str, Phrase]]:
    """Yield words of the query, each with another phrase that counts for it.

    A number that is typed in groups with no quotes arrives as several words. The whole number then
    counts for each of them, and each is still found by itself.
    """
    text = " ".join(words)
    if len(text) > LONGEST_RESPELT:
        return
    starts = list(accumulate((len(word) + 1 for word in words), initial=0))
    # The index reads a word that is broken at its own hyphen as joined, so try that form too.
    joins = (Respelling(*hyphen.span(), "") for hyphen in HYPHEN_IN_WORD.finditer(text))
    for start, end, spelling in (*ungrouped_numbers(text), *joins):
        first, after = bisect_right(starts, start) - 1, bisect_right(starts, end - 1)
        phrase = _phrase(text[starts[first] : start] + spelling + text[end : starts[after]])
        for word in words[first:after]:
            yield word, phrase


def _forms(index: Vocabulary, phrase: Phrase) -> Wanted:
    if len(phrase) in FUZZY_CHARACTERS and all(map(_is_cjk, phrase)):
        return _cjk_forms(index, phrase)
    word = phrase[0]
    if len(phrase) > 1 or not SHORTEST_WORD <= len(word) <= LONGEST_FUZZY or not word.isalpha():
        return Wanted([phrase], [])
    # With one wrong letter, one half of the word is still right.
    half = len(word) // 2
    query = """SELECT word FROM words WHERE word GLOB ?1 UNION
        SELECT word FROM words WHERE instr(word, ?2) AND (word GLOB ?3 OR instr(word, ?4))"""
    compounds, misreadings = [], []
    for (found,) in index.sql(query, [f"{word[:half]}*", word[half:], f"*{word[half:]}", word]):
        if word in found:
            compounds.append(found)
        elif len(word) >= SHORTEST_FUZZY and Levenshtein.distance(found, word, score_cutoff=1) == 1:
            misreadings.append(found)
    return Wanted(_as_phrases(compounds), _as_phrases(misreadings))


def _as_phrases(words: Iterable[str]) -> list[Phrase]:
    return [(word,) for word in sorted(words, key=len)[:MOST_FORMS]]


def _cjk_forms(index: Vocabulary, phrase: Phrase) -> Wanted:
    """Find a Chinese, Japanese or Korean word's misreadings in the pages that have most of it.

    Those pages have to be read, because FTS5 has no wildcard for one term of a phrase.
    """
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
    """Yield what in a page differs from a phrase in one character that is no numeral."""
    for start in range(len(page) - len(phrase) + 1):
        if page[start] != phrase[0] and page[start + 1] != phrase[1]:
            continue
        read = tuple(page[start : start + len(phrase)])
        wrong = [(got, meant) for got, meant in zip(read, phrase, strict=True) if got != meant]
        if len(wrong) != 1:
            continue
        got, meant = wrong[0]
        if _is_cjk(got) and not NUMERAL.match(meant):
            yield read


def _is_cjk(term: str) -> bool:
    return len(term) == 1 and term >= FIRST_CJK
