"""From text to the terms under which it is found, whatever its case and accents."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

# Scripts in which a word's end cannot be seen: each character is a term, and a word is a phrase.
UNSPACED = (
    "\u0e00-\u0eff"  # Thai and Lao
    "\u3041-\u30fa\u30fc-\u30ff"  # kana
    "\u3005-\u3007\u3400-\u9fff\U00020000-\U0003ffff"  # Han
    "\uac00-\ud7a3"  # Hangul
)
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963])"
# A lone digit amid letters is mostly a misread letter.
TERM = re.compile(rf"[{UNSPACED}]|{LETTER}{{2,}}\d{LETTER}{{2,}}|{LETTER}+|\d+")
BROKEN_WORD = re.compile(r"(?<=[^\W\d_])[-\xad]\n(?=[a-zäöüß])|\xad")
ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


class _Folded(dict[int, str]):
    """A table for `str.translate` that fills itself."""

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
    """Return a page's text as it is stored: in one form, one line, and with its words whole."""
    return " ".join(BROKEN_WORD.sub("", unicodedata.normalize("NFKC", text)).split())


def terms(text: str) -> list[str]:
    """Return the terms of a readable text."""
    return TERM.findall(text.translate(_FOLDED))


def placed_terms(text: str) -> Iterator[PlacedTerm]:
    """Yield the same terms, each with its place."""
    places = [at for at, character in enumerate(text) for _ in _FOLDED[ord(character)]]
    for match in TERM.finditer(text.translate(_FOLDED)):
        yield PlacedTerm(match[0], places[match.start()], places[match.end() - 1] + 1)
