"""Has somebody written over our sheet's print, or right beside it?

The scan is compared with the sheet as we print it. Rasters here are of the sheet alone, upright,
at `blobs.DPI`.
"""

from functools import cache
from itertools import product

import cv2
import numpy as np
import pymupdf

from scanfold.content.ocr import folds, ink
from scanfold.content.ocr.blobs import DPI, FAINTEST_MARK, MM, Mask, Points
from scanfold.content.ocr.lines import Gray
from scanfold.content.ocr.raster import pixels
from scanfold.content.separators import sheet

TILE = round(30 * MM)  # within so much paper, a feeder's stretch does not show
TILE_STEP = round(22 * MM)  # tiles overlap, so that each bit of print lies well inside one
SHIFT = round(3 * MM)  # stretch moves a tile no further than this
PAPER_REACH_MM = 51  # a code is narrower, so that there is always bare paper within it
PRINTED = 40  # grey levels from white; the faintest edge of a letter that still may show
SPREAD = round(0.5 * MM)  # toner and blur carry print no further beyond its edge
STRONGEST_SHOW_THROUGH = 100  # grey levels; what is darker is ink on this side
GAP = round(3 * MM)  # our print hides no more of a stroke that crosses it
FOLD_SHARE = 0.85  # of the sheet's width; a fold or a streak is longer, and a pen stroke is not
FOLD_GAP = 50 * MM  # a code hides no more of one
FOLD_WIDTH = round(1.3 * MM)  # of the band in which one stays
FOLD_ANGLE_STEP = np.pi / 1800  # fine enough to follow one from edge to edge
GRAIN = 0.2 * MM**2  # a speck has no more ink
GRAINY = 300  # specks; a stroke that our print cuts up leaves far fewer
LEAST_INK = 1.2 * MM**2  # a written character has more, and dust less
LEAST_SIZE = 2.5 * MM  # likewise, for its longer side


def has_writing(scan: Gray, is_searched: Mask) -> bool:
    """Whether there is ink in an area that our print and its show-through do not explain."""
    depth = np.asarray(cv2.subtract(_paper_of(scan), scan), np.uint8)
    is_bare = ~_our_print(depth)
    is_ink = depth > _show_through(depth, is_bare) + FAINTEST_MARK
    is_foreign = is_ink & is_bare
    if np.count_nonzero(is_foreign & is_searched) <= LEAST_INK:
        return False
    is_foreign = _without_grain(_without_folds(is_foreign)) & is_searched
    joined = cv2.dilate(is_foreign.view(np.uint8), np.ones((GAP, GAP), np.uint8))
    rows, columns = np.nonzero(is_foreign)
    groups = np.asarray(cv2.connectedComponents(joined)[1])[rows, columns]
    points = np.column_stack([columns, rows])
    heavy = np.flatnonzero(np.bincount(groups) > LEAST_INK)
    return any(_is_writing(points[groups == group]) for group in heavy)


def _is_writing(points: Points) -> bool:
    return np.ptp(points, axis=0).max() > LEAST_SIZE and not folds.is_line(points)


def _without_grain(is_ink: Mask) -> Mask:
    """Coloured paper comes out speckled in black and white, and near specks would pass for one."""
    _, labels, stats, _ = map(np.asarray, cv2.connectedComponentsWithStats(is_ink.view(np.uint8)))
    is_grain = stats[:, cv2.CC_STAT_AREA] <= GRAIN
    return is_ink & ~is_grain[labels] if np.count_nonzero(is_grain) > GRAINY else is_ink


def _without_folds(is_ink: Mask) -> Mask:
    """Take out the straight lines that cross the whole sheet, which our print cuts into pieces."""
    rest = is_ink.astype(np.uint8)
    length = FOLD_SHARE * rest.shape[1]
    lines = cv2.HoughLinesP(rest, 1, FOLD_ANGLE_STEP, round(length / 3), None, length, FOLD_GAP)
    if lines is not None:
        for start, end in np.asarray(lines, int).reshape(-1, 2, 2).tolist():
            cv2.line(rest, start, end, 0, FOLD_WIDTH)
    return rest > 0


def _paper_of(scan: Gray) -> Gray:
    """Follow uneven light, but not the codes, whose dark patches are wider than letters."""
    reach = np.ones((PAPER_REACH_MM, PAPER_REACH_MM), np.uint8)
    closed = cv2.morphologyEx(ink.shrunk(scan, 1 / MM), cv2.MORPH_CLOSE, reach)
    return np.asarray(cv2.resize(closed, scan.shape[::-1]), np.uint8)


def _our_print(depth: Gray) -> Mask:
    """Tell where our print lies on a scan, by fitting it tile by tile."""
    printed = _printed()
    padded = np.pad(depth, SHIFT)
    found = np.zeros(padded.shape, np.uint8)
    for top, left in product(*(range(0, side - TILE, TILE_STEP) for side in printed.shape)):
        tile = printed[top : top + TILE, left : left + TILE]
        if tile.max() <= PRINTED:
            continue
        window = padded[top : top + TILE + 2 * SHIFT, left : left + TILE + 2 * SHIFT]
        *_, (right, down) = cv2.minMaxLoc(cv2.matchTemplate(window, tile, cv2.TM_CCOEFF_NORMED))
        found[top + down :, left + right :][:TILE, :TILE] |= tile > PRINTED
    spread = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * SPREAD + 1,) * 2)
    return np.asarray(cv2.dilate(found, spread)[SHIFT:-SHIFT, SHIFT:-SHIFT] > 0)


def _show_through(depth: Gray, is_bare: Mask) -> float:
    """Measure the back's print in the white of the codes. Writing spoils only some of the six."""
    levels = []
    for box in sheet.CODES:
        left, top, right, bottom = (round(edge * MM) for edge in box)
        white = depth[top:bottom, left:right][is_bare[top:bottom, left:right]]
        levels.append(np.percentile(white, 90) if white.size else 0)
    return min(float(np.median(levels)), STRONGEST_SHOW_THROUGH)


@cache
def _printed() -> Gray:
    """Return how dark each pixel of the sheet is printed."""
    with pymupdf.open() as document:
        return np.invert(pixels(sheet.add_side(document), DPI))
