"""Noticing accents that Tesseract drops without losing confidence, as its language has none."""

import re
import unicodedata

import numpy as np

from scanfold.content.ocr import crops, ink
from scanfold.content.ocr.lines import Gray, Word

DOTTED = "ij:;!?%="  # plain characters with a part that floats above the rest
MISREAD = re.compile(r"[a-z]B|[A-Za-z]ii")  # what English makes of ß and ü

# Sizes in line heights.
MARK_HEIGHT, MARK_WIDTH = 0.2, 0.4  # an accent or a dot is smaller; a letter or a rule is not
SPECK_SIZE = 0.05  # a mark is larger, one way or the other
MARK_ZONE = 0.45  # a mark ends within this of the top of the line
MARK_GAP = 0.2  # a mark floats less than this above its letter
LETTER_HEIGHT = 0.22  # a letter is taller; the lower dot of a colon is not


def find_marks(crop: Gray) -> list[float]:
    """Return the column of each small mark that floats just above a letter."""
    left, top, width, height, _ = ink.blobs(crops.inked(crop))[1].T
    size = crop.shape[0]
    small = (height < MARK_HEIGHT * size) & (width < MARK_WIDTH * size)
    no_speck = np.maximum(width, height) > SPECK_SIZE * size
    high = (top > 0) & (top + height < MARK_ZONE * size)
    marks = np.flatnonzero(small & no_speck & high)
    middles = left[marks, None] + width[marks, None] / 2
    gaps = top - (top + height)[marks, None]
    centred = (left - 1 <= middles) & (middles <= left + width + 1)
    just_above = (gaps >= 0) & (gaps < MARK_GAP * size)
    is_letter = height > LETTER_HEIGHT * size
    return [float(x) for x in middles[(centred & just_above & is_letter).any(axis=1), 0]]


def may_be_lost(word: Word, marks: list[float]) -> bool:
    """Whether a word has more marks above it than its text explains, or a typical misreading."""
    explained = sum(letter in DOTTED for letter in word.text) + 2 * len(accented(word.text))
    seen = sum(word.start <= x <= word.end for x in marks)
    return seen > explained or bool(MISREAD.search(word.text))


def accented(text: str) -> list[str]:
    """Return the Latin letters of a text that are not ASCII, such as é, ß and ł."""
    if text.isascii():
        return []
    return [
        letter
        for letter in text
        if not letter.isascii() and unicodedata.name(letter, "").startswith("LATIN")
    ]
