"""Fits a highlight to its word. The box from OCR is rough, and often reaches into the next word."""

import numpy as np
from PIL import Image

from scanfold.types import Box

WORD_GAP = 0.2  # of a line's height; letters stand closer than this, and words further apart
MOST_TRIMMED = 0.8  # of a line's height; an end of a box is never moved by more
REACH = 2  # in line heights; the rest of a word is looked for so far beyond a box
FRINGE = 1 / 6  # of a line's height; its top and bottom may hold other lines' ink, and are ignored
CONTRAST = 0.4  # of the way from the paper to the darkest ink; what is darker is ink


def fitted(box: Box, picture: Image.Image) -> Box:
    """Trim the ends of a box, in pixels, to the words that lie mostly inside it."""
    left, top, right, bottom = box
    height = bottom - top
    start = max(0, round(left - REACH * height))
    end = min(picture.width, round(right + REACH * height))
    upper, lower = round(top + FRINGE * height), round(bottom - FRINGE * height)
    if start >= end or upper >= lower:
        return box
    line = picture.crop((start, upper, end, lower))
    words_inside = []
    for first, last in _words(line, WORD_GAP * height):
        inside = min(right, start + last) - max(left, start + first)
        if 2 * inside > last - first:
            words_inside.append((start + first, start + last))
    if not words_inside:
        return box
    (ink_starts, _), (_, ink_ends) = words_inside[0], words_inside[-1]
    if 0 < ink_starts - left < MOST_TRIMMED * height:
        left = ink_starts
    if 0 < right - ink_ends < MOST_TRIMMED * height:
        right = ink_ends
    return left, top, right, bottom


def _words(line: Image.Image, gap: float) -> list[tuple[int, int]]:
    """Return the columns at which each run of ink starts and ends."""
    grey = np.asarray(line.convert("L"), dtype=float)
    paper = np.median(grey)
    is_ink = grey < paper - CONTRAST * (paper - grey.min())
    columns = np.flatnonzero(is_ink.any(axis=0))
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > gap + 1) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]
