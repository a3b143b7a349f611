"""Noticing accents that Tesseract drops without losing confidence, because its language has none."""

import re
import unicodedata

import cv2
import numpy as np

from scanfold.read import crops
from scanfold.read.lines import Gray, Word

DOTTED = "ij:;!?%="  # plain characters with a part that floats above the rest
MISREAD = re.compile(r"[a-z](B|ii)")  # what English makes of ß and ü


def find_marks(crop: Gray) -> list[float]:
    """Return the column of each small mark that floats just above a letter."""
    stats = np.asarray(cv2.connectedComponentsWithStats(crops.inked(crop))[2][1:, :4], np.int32)
    left, top, width, height = stats.T
    size = crop.shape[0]
    small = (height < 0.2 * size) & (np.maximum(width, height) > 0.05 * size) & (width < 0.4 * size)
    marks = np.flatnonzero(small & (top > 0) & (top + height < 0.45 * size))
    middles = left[marks, None] + width[marks, None] / 2
    gaps = top - (top + height)[marks, None]
    above = (
        (left - 1 <= middles) & (middles <= left + width + 1) & (gaps >= 0) & (gaps < 0.2 * size)
    )
    return [float(x) for x in middles[(above & (height > 0.22 * size)).any(axis=1), 0]]


def may_be_lost(word: Word, marks: list[float]) -> bool:
    explained = sum(letter in DOTTED for letter in word.text) + 2 * len(accented(word.text))
    return sum(word.start <= x <= word.end for x in marks) > explained or bool(
        MISREAD.search(word.text)
    )


def accented(text: str) -> list[str]:
    return [
        letter
        for letter in text
        if not letter.isascii() and unicodedata.name(letter, "").startswith("LATIN")
    ]
