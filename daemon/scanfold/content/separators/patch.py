"""Patch T bars: narrow, wide, narrow, wide, from the paper's edge inwards."""

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.ocr.lines import Gray
from scanfold.content.separators.codes import Points

# Inches. By the standard, narrow bars and gaps are 0.08 wide and wide bars 0.2; copies shrink.
BAND = 0.15  # the page is crossed once for each such band along the bars
LEAST_LENGTH = 1.5  # Patch bars are longer, and large letters are not
NARROWEST, WIDEST = 0.045, 0.12  # a narrow bar and a gap, on average
DRIFT = 0.75  # within this, skewed bars count as the same
PATTERN = np.array([1, 1, 2.5, 1, 1, 1, 2.5])  # bars and gaps, in narrow widths
TOLERANCE = 0.5  # narrow widths; toner spreads
QUIET = 1.8  # narrow widths of paper before the first bar, which a barcode's own bars lack
SOLID_BAR = 128  # grey level; a band is darker where a bar crosses it, and lighter over text
LINES_A_BAND = 4  # so many of a band's lines of pixels tell that as well as all do


def patch_t_bars(image: Gray, dpi: float) -> list[Points]:
    """Return one point on each set of Patch T bars, along whichever edges they lie."""
    upright = _along_sides(image, dpi)
    level = [(y, x) for x, y in _along_sides(image.T, dpi)]
    return [np.array([point], np.float32) for point in upright + level]


def _along_sides(image: Gray, dpi: float) -> list[tuple[float, float]]:
    """Return a point on the bars in the left half, and on those in the right half."""
    height, width = image.shape
    count = max(1, round(height / dpi / BAND))
    lines = np.ascontiguousarray(image[:: max(1, int(BAND * dpi / LINES_A_BAND))])
    bands = cv2.resize(lines, (width, count), interpolation=cv2.INTER_AREA) < SOLID_BAR
    points = []
    for half in (slice(width // 2), slice(None, width // 2, -1)):
        found = _first_bar(bands[:, half], dpi)
        if found:
            column, band = found
            points.append((float(range(width)[half][column]), (band + 0.5) * height / count))
    return points


def _first_bar(bands: npt.NDArray[np.bool_], dpi: float) -> tuple[int, int] | None:
    """Return a column and a band on the first bar, if the pattern recurs in enough bands."""
    is_crossed = np.count_nonzero(np.diff(bands), axis=1) >= len(PATTERN)
    crossed = np.flatnonzero(is_crossed).tolist()
    hits = [(column, band) for band in crossed for column in _starts(bands[band], dpi)]
    for column, band in hits:
        in_line = sum(abs(other - column) < DRIFT * dpi for other, _ in hits)
        if in_line * BAND >= LEAST_LENGTH:
            return column, band
    return None


def _starts(row: npt.NDArray[np.bool_], dpi: float) -> list[int]:
    """Return the middle of the first bar wherever a band shows the pattern."""
    edges = np.flatnonzero(np.diff(row, prepend=False, append=False))  # where bars begin and end
    starts = []
    for first in range(0, len(edges) - len(PATTERN), 2):
        unit = (edges[first + len(PATTERN)] - edges[first]) / PATTERN.sum()
        is_quiet = first == 0 or edges[first] - edges[first - 1] > QUIET * unit
        if not is_quiet or not NARROWEST < unit / dpi < WIDEST:
            continue
        widths = np.diff(edges[first : first + len(PATTERN) + 1])
        if np.abs(widths / unit - PATTERN).max() < TOLERANCE:
            starts.append(int(edges[first] + widths[0] // 2))
    return starts
