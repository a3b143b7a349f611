"""Cutting lines out of the raster."""

import math
from dataclasses import replace

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.ocr.lines import Gray, Line, Strip, Word

SAMPLE_ASPECT = 8  # line heights of a line that are enough to tell its script
INVERTED_SHARE = 0.58  # a crop with more dark pixels has light letters on a dark ground
PAPER_QUANTILE = 0.8  # of a crop's greys; one this light is paper, even in bold print
BARE_ROW = 0.004  # a row of pixels with no more than this share of ink lies between lines

# Shares of a crop's height.
CORE_TOP, CORE_BOTTOM = 0.33, 0.67  # a bare row between these is in the line
USUAL_TOP, USUAL_BOTTOM = 0.1, 0.9  # of the line's ink, where no bare row parts it from others
OWN_TOP, OWN_BOTTOM = 0.25, 0.8  # a blob that reaches between these belongs to the line
LOWEST_INK = 0.55  # lower ink is small letters only, which must not be enlarged to capitals
MARGIN_PARTS = 5  # one part in so many, at the top and the bottom, may hold the neighbours' ink
GAP_PARTS = 6  # and a gap between two letters is about one part in so many


def cut(image: Gray, strip: Strip) -> Gray:
    """Return a strip's pixels, level and dark on light."""
    cos, sin = math.cos(strip.angle), math.sin(strip.angle)
    x, y = strip.point(0.5, 0.5 - strip.height / 2)
    matrix = np.array([[cos, -sin, x - 0.5], [sin, cos, y - 0.5]])
    size = max(1, round(strip.length)), max(1, round(strip.height))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = np.asarray(
        cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE), np.uint8
    )
    return dark_on_light(crop)


def middle(crop: Gray) -> Gray:
    """Return as much of a line as it takes to tell its script, cut between letters."""
    height, width = crop.shape
    spare = (width - SAMPLE_ASPECT * height) // 2
    if spare < height:
        return crop
    darkness = cv2.blur(
        inked(crop).sum(axis=0, dtype=np.float32)[None], (height // GAP_PARTS + 1, 1)
    )[0]
    start, end = (
        at + int(darkness[at : at + height].argmin()) for at in (spare - height // 2, width - spare)
    )
    return crop[:, start:end]


def dark_on_light(crop: Gray) -> Gray:
    """Invert a crop if its letters are lighter than their ground."""
    return 255 - crop if np.count_nonzero(inked(crop)) > INVERTED_SHARE * crop.size else crop


def inked(crop: Gray) -> Gray:
    """Return 1 for ink and 0 for paper."""
    return np.asarray(
        cv2.threshold(crop, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1], np.uint8
    )


def inked_core(crop: Gray) -> npt.NDArray[np.bool_]:
    """Say of each column whether it has ink of the line itself, and not just of its neighbours."""
    margin = len(crop) // MARGIN_PARTS
    return np.asarray(inked(crop)[margin : len(crop) - margin].any(axis=0))


def ink_span(crop: Gray, margin: float = 0) -> tuple[int, int]:
    """Return the range of columns with the line's own ink, widened by `margin` line heights."""
    height, width = crop.shape
    columns = np.flatnonzero(inked_core(crop))
    if not len(columns):
        return 0, width
    spare = round(margin * height)
    return max(0, int(columns[0]) - spare), min(width, int(columns[-1]) + 1 + spare)


def ink_rows(crop: Gray, margin: float) -> tuple[int, int]:
    """Return the range of rows with the line's own ink, widened by `margin` times its height."""
    top, bottom = _ink_band(inked(crop))
    spare = max(0, LOWEST_INK * len(crop) - (bottom - top)) / 2 + margin * (bottom - top)
    return max(0, round(top - spare)), round(bottom + spare)


def runs_of(flags: npt.ArrayLike) -> list[tuple[int, int]]:
    """Return the start and the end of each run of true values."""
    framed = np.concatenate([[False], np.asarray(flags), [False]])
    edges = np.flatnonzero(framed[1:] != framed[:-1]).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def paper(crop: Gray) -> int:
    """Return the grey of the paper behind a line."""
    return grey_at(crop, PAPER_QUANTILE)


def grey_at(pixels: Gray, quantile: float) -> int:
    """Return the grey that so large a share of some pixels does not exceed."""
    counts = cv2.calcHist([pixels.ravel()], [0], None, [256], [0, 256]).cumsum(dtype=np.int64)
    return int(counts.searchsorted(quantile * pixels.size))


def padding(crop: Gray) -> int:
    """Return how many columns `padded` adds at each end."""
    return len(crop) // MARGIN_PARTS


def padded(crop: Gray) -> Gray:
    """Add paper to both ends of a piece cut from a line."""
    return np.pad(crop, [(0, 0), (padding(crop),) * 2], constant_values=paper(crop))


def alone(crop: Gray, margin: float) -> Gray:
    """Return a line without its neighbours' ink, between margins of so many times its height."""
    top, bottom = _ink_band(inked(crop))
    rows = max(1, round(margin * (bottom - top)))
    own = crop[max(0, top - 1) : bottom + 1]
    return np.pad(own, [(rows, rows), (0, 0)], constant_values=paper(crop))


def fitted(line: Line, crop: Gray) -> Line:
    """Shrink a line and its words to the ink, so that a highlight lies on the word itself."""
    mask = inked(crop)
    top, bottom = _ink_band(mask)
    columns = np.asarray(mask[top:bottom].any(axis=0))
    x, y = line.strip.point(line.strip.length / 2, (top + bottom - len(mask)) / 2)
    strip = replace(line.strip, x=x, y=y, height=bottom - top)
    return replace(
        line, strip=strip, words=tuple(_fitted_word(word, columns) for word in line.words)
    )


def _ink_band(mask: Gray) -> tuple[int, int]:
    """Return the rows of the line itself, without what its neighbours leave at the crop's edges."""
    height = len(mask)
    inked_pixels = cv2.reduce(mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
    empty = np.flatnonzero(inked_pixels <= BARE_ROW * mask.shape[1]).tolist()
    top = max(
        (row + 1 for row in empty if row < CORE_TOP * height), default=round(USUAL_TOP * height)
    )
    bottom = min(
        (row for row in empty if row > CORE_BOTTOM * height), default=round(USUAL_BOTTOM * height)
    )
    return int(top), max(int(bottom), int(top) + 1)


def _fitted_word(word: Word, columns: npt.NDArray[np.bool_]) -> Word:
    start = max(0, round(word.start))
    found = np.flatnonzero(columns[start : round(word.end)])
    if not len(found):
        return word
    return replace(word, start=start + int(found[0]), end=start + int(found[-1]) + 1)
