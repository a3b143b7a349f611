"""Patch T bars: narrow, wide, narrow, wide, from the paper's edge inwards."""

from collections import Counter

import cv2
import numpy as np

from scanfold.read.lines import Gray

# Inches. By the standard, narrow bars and gaps are 0.08 wide and wide bars 0.2; copies shrink.
BAND = 0.15  # the page is crossed once for each such band along the bars
LEAST_LENGTH = 1.5
NARROWEST, WIDEST = 0.045, 0.12  # a narrow bar and a gap, on average
DRIFT = 0.75  # within this, skewed bars count as the same
PATTERN = np.array([1, 1, 2.5, 1, 1, 1, 2.5])  # bars and gaps, in narrow widths
TOLERANCE = 0.5  # narrow widths; toner spreads
QUIET = 1.8  # narrow widths of paper before the first bar, which a barcode's own bars lack
DARK = 128


def patch_t_bars(image: Gray, dpi: float) -> list[tuple[int, int]]:
    """Return a point on each set of Patch T bars."""
    height, width = image.shape
    points = []
    for is_transposed, view in ((False, image), (True, np.ascontiguousarray(image.T))):
        count = max(1, round(len(view) / dpi / BAND))
        bands = cv2.resize(view, (view.shape[1], count), interpolation=cv2.INTER_AREA) < DARK
        for is_mirrored in (False, True):
            half = (bands[:, ::-1] if is_mirrored else bands)[:, : view.shape[1] // 2]
            found = _bars(half, dpi)
            if found:
                across = view.shape[1] - 1 - found[0] if is_mirrored else found[0]
                along = round((found[1] + 0.5) * len(view) / count)
                x, y = (along, across) if is_transposed else (across, along)
                points.append((min(x, width - 1), min(y, height - 1)))
    return points


def _bars(bands: np.ndarray, dpi: float) -> tuple[int, int] | None:
    """Return the column and the band of a point on the first bar."""
    hits = [(column, band) for band, row in enumerate(bands) for column in _starts(row, dpi)]
    near = Counter({hit: sum(abs(x - hit[0]) < DRIFT * dpi for x, _ in hits) for hit in hits})
    return next((hit for hit, count in near.most_common(1) if count * BAND >= LEAST_LENGTH), None)


def _starts(row: np.ndarray, dpi: float) -> list[int]:
    edges = np.flatnonzero(np.diff(row, prepend=False, append=False))  # where bars begin and end
    starts = []
    for first in range(0, len(edges) - len(PATTERN), 2):
        widths = np.diff(edges[first : first + len(PATTERN) + 1])
        unit = widths.sum() / PATTERN.sum()
        is_quiet = first == 0 or edges[first] - edges[first - 1] > QUIET * unit
        has_size = NARROWEST < unit / dpi < WIDEST
        if is_quiet and has_size and np.abs(widths / unit - PATTERN).max() < TOLERANCE:
            starts.append(int(edges[first] + widths[0] // 2))
    return starts
