"""Print on the back of the sheet, which shows faintly and in mirror image."""

from collections.abc import Sequence

import cv2
import numpy as np

from scanfold.content.ocr import crops, ink, ppocr
from scanfold.content.ocr.lines import Gray, Strip
from scanfold.content.ocr.readers import merit

FAINT = 75  # grey levels between ink and paper; print on the front has more
FAINTEST = 30  # what has less, and reads no way round, is taken to be on the back
LEAST_ASPECT = 4  # a shorter line may read the same in a mirror
OUTLIERS = 0.02  # of a line's pixels, at either end of its greys, say nothing of its contrast
SAMPLES = 3  # faint lines that are read both ways
MIRROR_MARGIN = 0.1  # how much better the samples must read in a mirror
LEGIBLE = 0.6  # the merit from which a line is print
DARKEST_PART = 1.5  # the darkest parts of show-through have so many times its usual contrast


def without_show_through(image: Gray, strips: Sequence[Strip]) -> Gray | None:
    """Return the raster with the back's print taken out, or None if there is none."""
    faint = [strip for strip in longest(strips) if contrast(image, strip) < FAINT][:SAMPLES]
    if not is_on_the_back(image, faint):
        return None
    usual, paper = np.median([contrast(image, strip) for strip in faint]), ink.paper_of(image)
    return np.where(cv2.subtract(paper, image) < DARKEST_PART * usual, paper, image)


def is_on_the_back(image: Gray, strips: Sequence[Strip]) -> bool:
    """Whether the longest of these lines read better in a mirror, or are too faint to read."""
    lines = longest(strips)[:SAMPLES]
    if not lines:
        return False
    pieces = samples(image, lines)
    straight = _best_way_up(pieces)
    if straight > 1 - MIRROR_MARGIN:
        return False
    mirrored = _best_way_up([piece[:, ::-1] for piece in pieces])
    is_faintest = all(contrast(image, strip) <= FAINTEST for strip in lines)
    return mirrored > max(LEGIBLE, straight + MIRROR_MARGIN) or (is_faintest and straight < LEGIBLE)


def longest(strips: Sequence[Strip]) -> list[Strip]:
    """Return the strips that are long enough to read differently in a mirror, longest first."""
    long = (strip for strip in strips if strip.aspect > LEAST_ASPECT)
    return sorted(long, key=lambda strip: -strip.aspect)


def contrast(image: Gray, strip: Strip) -> int:
    """Return the grey levels between a line's ink and its paper."""
    left, top, right, bottom = (max(0, round(edge)) for edge in strip.box())
    pixels = image[top : bottom + 1 : 2, left : right + 1 : 2]
    return crops.grey_at(pixels, 1 - OUTLIERS) - crops.grey_at(pixels, OUTLIERS)


def samples(image: Gray, lines: Sequence[Strip]) -> list[Gray]:
    """Cut out the middle of each line, and stretch its greys from black to white."""
    pieces = (crops.middle(crops.cut(image, strip)) for strip in lines)
    return [np.asarray(cv2.normalize(p, p.copy(), 0, 255, cv2.NORM_MINMAX)) for p in pieces]


def legibility(pieces: Sequence[Gray]) -> tuple[float, float]:
    """Return the merit of some pieces of lines as they are, and in a mirror."""
    return _best_way_up(pieces), _best_way_up([piece[:, ::-1] for piece in pieces])


def _best_way_up(upright: Sequence[Gray]) -> float:
    best = 0.0
    for way in (1, -1):
        pieces = [np.ascontiguousarray(sample[::way, ::way]) for sample in upright]
        best = max(best, float(np.mean([merit(ppocr.read(piece), piece) for piece in pieces])))
        if best > 1 - MIRROR_MARGIN:
            break
    return best
