"""Recognising the bars of a Patch T sheet: narrow, wide, narrow, wide, from the edge inwards."""

import cv2
import numpy as np

from scanfold.content.ocr.lines import Gray
from scanfold.content.separators.codes import Mask

# Inches. By the standard, narrow bars and gaps are 0.08 wide and wide bars 0.2; copies shrink.
BAND = 0.15  # the page is cut into bands of this height, and each is searched for the pattern
LEAST_LENGTH = 1.5  # Patch bars are longer, and large letters are not
NARROWEST, WIDEST = 0.045, 0.12  # a narrow bar and a gap, on average
DRIFT = 0.75  # within this, skewed bars count as the same
# Widths of a narrow bar.
PATTERN = np.array([1, 1, 2.5, 1, 1, 1, 2.5])  # bars and gaps
TOLERANCE = 0.5  # toner spreads
QUIET = 1.8  # of paper before the first bar, which the bars inside a barcode lack


def has_patch_t_bars(image: Gray, dpi: float) -> bool:
    """Whether the pattern lies along any of the four edges."""
    for raster in (image, image.T):
        height, width = raster.shape
        size = width, max(1, round(height / dpi / BAND))
        bands = cv2.resize(np.ascontiguousarray(raster[::4]), size, interpolation=cv2.INTER_AREA)
        for half in (bands[:, : width // 2], bands[:, : width // 2 : -1]):
            starts = np.array([start for band in half < 128 for start in _starts(band, dpi)])
            in_line = (np.abs(starts[:, None] - starts) < DRIFT * dpi).sum(axis=0)
            if in_line.max(initial=0) * BAND >= LEAST_LENGTH:
                return True
    return False


def _starts(is_dark: Mask, dpi: float) -> list[int]:
    """Return the columns at which the pattern begins in one band."""
    edges = np.flatnonzero(np.diff(is_dark, prepend=False, append=False))  # of each bar
    # Each row has the widths of the paper before a bar, and of the bars and gaps from there on.
    widths = np.diff(edges, prepend=-np.inf)
    firsts = np.arange(0, len(edges) - len(PATTERN), 2)
    rows = widths[firsts[:, None] + np.arange(len(PATTERN) + 1)]
    unit = rows[:, 1:].sum(axis=1) / PATTERN.sum()
    fits = (np.abs(rows[:, 1:] / unit[:, None] - PATTERN) < TOLERANCE).all(axis=1)
    fits &= (rows[:, 0] > QUIET * unit) & (unit > NARROWEST * dpi) & (unit < WIDEST * dpi)
    return list(edges[firsts[fits]])
