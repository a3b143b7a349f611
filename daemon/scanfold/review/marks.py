"""Where to draw a highlight. A reader's box is rough, and often reaches into the next word."""

import numpy as np
from PIL import Image

from scanfold.types import Box

WORD_GAP = 0.2  # of a line's height; letters stand closer than this, and words further apart
MOST_TRIMMED = 0.8  # of a line's height; a box is not out by more
CONTRAST = 0.4  # of the way from the paper to the darkest ink; what is darker is ink


def fitted(box: Box, picture: Image.Image) -> Box:
    """Trim the ends of a box, in pixels, to the words that lie mostly inside it."""
    left, top, right, bottom = box
    height = bottom - top
    around = (left - 2 * height, top + height / 6, right + 2 * height, bottom - height / 6)
    start, end = max(0, round(around[0])), min(picture.width, round(around[2]))
    if start >= end or round(around[1]) >= round(around[3]):
        return box
    line = picture.crop((start, round(around[1]), end, round(around[3])))
    own = []
    for first, last in _words(line, WORD_GAP * height):
        inside = min(right, start + last) - max(left, start + first)
        if 2 * inside > last - first:
            own.append((start + first, start + last))
    if not own:
        return box
    if 0 < own[0][0] - left < MOST_TRIMMED * height:
        left = own[0][0]
    if 0 < right - own[-1][1] < MOST_TRIMMED * height:
        right = own[-1][1]
    return left, top, right, bottom


def _words(line: Image.Image, gap: float) -> list[tuple[int, int]]:
    """Return the columns at which each run of ink starts and ends."""
    grey = np.asarray(line.convert("L"), dtype=float)
    paper = np.median(grey)
    is_ink = grey < paper - CONTRAST * (paper - grey.min())
    columns = np.flatnonzero(is_ink.any(axis=0))
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > gap + 1) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]
