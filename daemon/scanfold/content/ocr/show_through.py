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
    faint = [strip for strip in _longest(strips) if _contrast(image, strip) < FAINT][:SAMPLES]
    if not is_on_the_back(image, faint):
        return None
    contrast, paper = np.median([_contrast(image, strip) for strip in faint]), ink.paper_of(image)
    return np.where(cv2.subtract(paper, image) < DARKEST_PART * contrast, paper, image)


def is_on_the_back(image: Gray, strips: Sequence[Strip]) -> bool:
    """Whether the longest of these lines read better in a mirror, or are too faint to read."""
    longest = _longest(strips)[:SAMPLES]
    if not longest:
        return False
    samples = [_stretched(crops.middle(crops.cut(image, strip))) for strip in longest]
    straight = _best_way_up(samples)
    if straight > 1 - MIRROR_MARGIN:
        return False
    mirrored = _best_way_up([sample[:, ::-1] for sample in samples])
    is_faintest = all(_contrast(image, strip) <= FAINTEST for strip in longest)
    return mirrored > max(LEGIBLE, straight + MIRROR_MARGIN) or (is_faintest and straight < LEGIBLE)


def _longest(strips: Sequence[Strip]) -> list[Strip]:
    return sorted((one for one in strips if one.aspect > LEAST_ASPECT), key=lambda one: -one.aspect)


def _contrast(image: Gray, strip: Strip) -> float:
    left, top, right, bottom = (max(0, round(edge)) for edge in strip.box())
    pixels = image[top : bottom + 1 : 2, left : right + 1 : 2]
    return float(np.ptp(np.quantile(pixels, [OUTLIERS, 1 - OUTLIERS]))) if pixels.size else 0.0


def _stretched(crop: Gray) -> Gray:
    return np.asarray(cv2.normalize(crop, crop.copy(), 0, 255, cv2.NORM_MINMAX), np.uint8)


def _best_way_up(samples: Sequence[Gray]) -> float:
    best = 0.0
    for way in (1, -1):
        pieces = [np.ascontiguousarray(sample[::way, ::way]) for sample in samples]
        best = max(best, float(np.mean([merit(ppocr.read(piece), piece) for piece in pieces])))
        if best > 1 - MIRROR_MARGIN:
            break
    return best
