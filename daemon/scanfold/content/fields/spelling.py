"""Comparing words whatever their case, accents, spaces and punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

SQUARE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"  # kana, Chinese characters and Hangul
SQUARE_LETTER = re.compile(f"[{SQUARE}]")
WORD_OR_DIGITS = re.compile(rf"[{SQUARE}]|[^\W\d_{SQUARE}]+|\d+")


@lru_cache(maxsize=8192)
def count_letters(text: str) -> int:
    """Return the number of letters in a text. A Chinese, Japanese or Korean one counts twice."""
    return sum(map(str.isalpha, text)) + len(SQUARE_LETTER.findall(text))


def digits_of(text: str) -> str:
    """Return a text's digits, and nothing else."""
    return "".join(filter(str.isdecimal, text))


@lru_cache(maxsize=8192)
def plain(word: str) -> str:
    """Return a word in lower case and without accents."""
    if SQUARE_LETTER.search(word):
        return word
    letters = unicodedata.normalize("NFKD", word.casefold().replace("ı", "i"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=8192)
def squeezed(text: str) -> str:
    """Return a text's plain letters and digits, and nothing else."""
    return "".join(_words(text))


def count_phrases(text: str, phrases: Iterable[str]) -> int:
    """Return how many phrases stand in a text as whole words, however they are punctuated."""
    letters = squeezed(text)
    present = [phrase for phrase in map(squeezed, phrases) if phrase and phrase in letters]
    edges = {0, *accumulate(map(len, _words(text)))} if present else set()
    return sum(
        any(letters.startswith(phrase, edge) and edge + len(phrase) in edges for edge in edges)
        for phrase in present
    )


def _words(text: str) -> list[str]:
    return [plain(word) for word in WORD_OR_DIGITS.findall(unicodedata.normalize("NFKC", text))]
