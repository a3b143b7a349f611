"""Turning text into the terms under which it is found, whatever its case, accents or grouping.

A page has one main reading, which is its terms in order. A word that is broken at a line's end and
a number that is printed in groups can be read in a second way too. These other readings are
indexed after the main one, each as a short phrase.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from scanfold.catalogue.numbers import GROUPED, Respelling, ungrouped_numbers

# Scripts in which a word's end cannot be seen: each character is a term, and a word is a phrase.
UNSPACED = (
    "\u0e00-\u0eff"  # Thai and Lao
    "\u3041-\u30fa\u30fc-\u30ff"  # kana
    "\u3005-\u3007\u3400-\u9fff\U00020000-\U0003ffff"  # Han
    "\uac00-\ud7a3"  # Hangul
)
BREAK = "\xad"  # a soft hyphen; in stored text it stands where a line's end broke a word
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963{BREAK}])"
ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
HYPHEN = "[-\xad\u2010\u05be\u058a\u2e17¬]"  # also Hebrew's, Armenian's, Fraktur's, and OCR's ¬
# A lone digit amid letters is mostly a misread letter, so it does not end the word.
TERM = re.compile(rf"[{UNSPACED}]|{LETTER}{{2,}}\d{LETTER}{{2,}}|{LETTER}+|{GROUPED}|\d+")
NOT_IN_TERMS = re.compile(f"[{BREAK},.'’]")  # a term is matched with these, and indexed without
LINE_END_IN_WORD = re.compile(
    rf"(?<={LETTER}|{ACCENT.pattern})(?P<line_end>{HYPHEN}[^\S\n]*\n\s*(?={LETTER}))|{BREAK}"
)
WIDE_GAP = re.compile(r"\s{2,}|[^\S ]")
STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# This term stands between readings, so that no phrase runs from one into the next. No text has it.
GAP = "§"
SHORTEST_WORD = 4  # letters; a shorter word is found only as it is, and not in a compound


class _Folded(dict[int, str]):
    """A table for `str.translate` that removes case and accents. It fills itself on demand."""

    def __missing__(self, code: int) -> str:
        bare = ACCENT.sub("", unicodedata.normalize("NFKD", chr(code)).casefold())
        self[code] = unicodedata.normalize("NFC", bare).translate(STROKED)
        return self[code]


_FOLDED = _Folded()


class PlacedTerm(NamedTuple):
    """A term, and where it stands in its text."""

    term: str
    start: int
    end: int


def readable(text: str) -> str:
    """Return a page's text as it is stored.

    It is in one Unicode form. `BREAK` replaces a hyphen and line end inside a word, and one newline
    replaces any other line end or wide gap, since that may separate two numbers.
    """
    text = unicodedata.normalize("NFKC", text)
    text = LINE_END_IN_WORD.sub(lambda match: BREAK if match["line_end"] else "", text)
    return WIDE_GAP.sub("\n", text.strip())


def folded(text: str) -> str:
    """Return a text without case and accents."""
    return text.translate(_FOLDED)


def terms(text: str) -> list[str]:
    """Return the main reading of a readable text."""
    return NOT_IN_TERMS.sub("", " ".join(TERM.findall(folded(text)))).split()


def indexed_terms(stored: str) -> list[str]:
    """Return all that is indexed for a page: its main reading, and then each other one once."""
    found = terms(stored)
    others = (tuple(term.term for term in reading) for reading in _other_readings(folded(stored)))
    for phrase in dict.fromkeys(others):
        found += [GAP, *phrase]
    return found


def placed_readings(stored: str) -> Iterator[list[PlacedTerm]]:
    """Yield each reading of a page, with the place of each term in the stored text."""
    places = [at for at, character in enumerate(stored) for _ in _FOLDED[ord(character)]]
    text = folded(stored)
    for reading in (_placed(text), *_other_readings(text)):
        yield [PlacedTerm(term, places[start], places[end - 1] + 1) for term, start, end in reading]


def _placed(text: str) -> list[PlacedTerm]:
    return [
        PlacedTerm(NOT_IN_TERMS.sub("", match[0]), *match.span()) for match in TERM.finditer(text)
    ]


def _other_readings(text: str) -> Iterator[list[PlacedTerm]]:
    """Yield each respelling of a folded text, between the term before it and the one after it.

    With those, "DE 123 456 789" is found as DE123456789, and "12 480,75" as 12480.75.
    """
    respellings = [*_terms_in_pieces(text), *ungrouped_numbers(text)]
    main = _placed(text) if respellings else []
    starts = [term.start for term in main]
    for start, end, spelling in respellings:
        first, after = bisect_left(starts, start), bisect_left(starts, end)
        own = [PlacedTerm(term, start, end) for term in terms(spelling)]
        yield [*main[max(0, first - 1) : first], *own, *main[after : after + 1]]


def _terms_in_pieces(text: str) -> Iterator[Respelling]:
    """Yield the terms that may be several: "third-party" at a line's end, or the list "100,200"."""
    for match in TERM.finditer(text):
        if NOT_IN_TERMS.search(match[0]) and not _has_decimals(match):
            yield Respelling(*match.span(), NOT_IN_TERMS.sub(" ", match[0]))


def _has_decimals(match: re.Match[str]) -> bool:
    following = match.string[match.end() : match.end() + 2]
    return match[0][-1].isdigit() and bool(re.fullmatch(r"[.,]\d", following))
