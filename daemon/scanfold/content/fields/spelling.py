"""Comparing words whatever their case, accents, spaces and look-alike letters."""

import re
import unicodedata
from functools import lru_cache

SQUARE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"  # kana, Chinese characters and Hangul
SQUARE_LETTER = re.compile(f"[{SQUARE}]")
# A character of those scripts counts as a word. OCR gives an exclamation mark for a thin letter.
WORD = re.compile(rf"\([株有주]\)|[{SQUARE}#]|[^\W\d_{SQUARE}](?:[^\W\d_{SQUARE}]|[!°])*")
WORD_OR_DIGITS = re.compile(rf"[{SQUARE}]|[^\W\d_{SQUARE}]+|\d+")
LOOK_ALIKES = str.maketrans("l!ıłø°", "iiiioo")


def has_letter(text: str) -> bool:
    """Whether a text has a letter of any script."""
    return any(map(str.isalpha, text))


def has_digit(text: str) -> bool:
    """Whether a text has a digit."""
    return any(map(str.isdigit, text))


def has_word(text: str) -> bool:
    """Whether a text has more than spaces and punctuation."""
    return any(map(str.isalnum, text))


def count_letters(text: str) -> int:
    """Return the number of letters in a text."""
    return sum(map(str.isalpha, text))


@lru_cache(maxsize=4096)
def plain(word: str) -> str:
    """Return a word in lower case and without accents."""
    if SQUARE_LETTER.search(word):
        return word
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=4096)
def outline(word: str) -> str:
    """Return a plain word in which letters that OCR confuses are the same."""
    return plain(word).translate(LOOK_ALIKES)


def words_of(text: str) -> list[str]:
    """Return the plain words and the runs of digits in a text."""
    return [plain(word) for word in WORD_OR_DIGITS.findall(unicodedata.normalize("NFKC", text))]


def squeezed(text: str) -> str:
    """Return a text's plain letters and digits, and nothing else."""
    return "".join(words_of(text))


class Phrases:
    """A text in which to look for whole words, however they are spaced or punctuated."""

    def __init__(self, text: str) -> None:
        words = words_of(text)
        self._letters = "".join(words)
        self._edges = {0}
        length = 0
        for word in words:
            length += len(word)
            self._edges.add(length)

    def has(self, letters: str) -> bool:
        """Whether a squeezed phrase stands in the text."""
        at = self._letters.find(letters) if letters else -1
        while at >= 0:
            if at in self._edges and at + len(letters) in self._edges:
                return True
            at = self._letters.find(letters, at + 1)
        return False
