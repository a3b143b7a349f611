"""Recognising our own sheet, and finding writing on it by comparing it with what we print."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import cv2
import numpy as np
import numpy.typing as npt
import pymupdf

from scanfold.content.blank.paper import is_blank
from scanfold.content.ocr.lines import Gray
from scanfold.content.ocr.raster import pixels
from scanfold.content.separators import sheet
from scanfold.content.separators.codes import Mask, Points, painted_over, paper_tone, streaks
from scanfold.types import Box

Placement = npt.NDArray[np.float32]  # the affine map from the upright sheet to a scan, in pixels

DPI = 150  # at which a scan is compared with the sheet
MM = DPI / 25.4  # pixels
SIZE = round(sheet.WIDTH * MM), round(sheet.HEIGHT * MM)
LAYOUT_GRID = 30, 42  # cells of 7 mm, in which a page is compared with the six codes' places
LIKENESS = 0.7  # the correlation from which a page looks like our sheet; letters stay under 0.4
MARGIN = 5  # millimetres around our print, in which its show-through may lie
TILE = round(30 * MM)  # within so much paper, a feeder's stretch does not show
SHIFT = round(3 * MM)  # stretch moves a tile no further than this
SPREAD = round(0.5 * MM)  # toner and blur carry print no further beyond its edge
FAINTEST_PRINT = 40  # grey levels from white; a letter's edge that is paler does not show
OVER_TONER = 1.3  # times the darkness of the codes; what is darker is ink on top of faint print
FAINTEST_INK = 30  # grey levels from the paper; pencil differs by more, and paper's grain by less
STRONGEST_SHOW_THROUGH = 100  # grey levels from the paper; what differs more is on this side
GAP = round(3 * MM)  # our print hides no more of a pen stroke that crosses it
SPECK = 0.2 * MM**2  # a speck has no more ink
MOST_SPECKS = 300  # pencil in black and white leaves fewer, and coloured paper more
LEAST_INK = 1.2 * MM**2  # a written character has more, and dust less


def looks_like_ours(image: Gray) -> bool:
    """Whether a page has six dark squares where our sheet does."""
    upright = image.T if image.shape[1] > image.shape[0] else image
    ours, theirs = (
        cv2.resize(np.ascontiguousarray(raster), LAYOUT_GRID, interpolation=cv2.INTER_AREA).ravel()
        for raster in (
            np.where(_inside(sheet.CODES), np.uint8(0), np.uint8(255))[::6, ::6],
            upright,
        )
    )
    return bool(np.ptp(theirs) > 0 and np.corrcoef(ours, theirs)[0, 1] > LIKENESS)


def placement(image: Gray, codes: Sequence[Points]) -> Placement | None:
    """Tell how our sheet lies on a scan, from the corners of its codes. None for any other page."""
    # As complex numbers, a turn with a change of scale is a product, and a shift is a sum.
    found = np.array(codes) @ (1, 1j)
    places = MM * np.array([_corners(box) for box in sheet.CODES]) @ (1, 1j)
    # The six codes are alike, so take the first for the one that puts the sheet in the middle.
    fits = (np.polyfit(place, found[0], 1) for place in places)
    middle = complex(*image.shape[::-1]) / 2
    rough = min(fits, key=lambda fit: abs(np.polyval(fit, complex(*SIZE) / 2) - middle))
    nearest = [np.abs(np.polyval(rough, places) - code).sum(axis=1).argmin() for code in found]
    turn, shift = np.polyfit(places[nearest].ravel(), found.ravel(), 1)
    rows = [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
    to_scan = np.array(rows, np.float32)
    return to_scan if looks_like_ours(_upright(image, to_scan)) else None


def has_writing(image: Gray, dpi: float, to_scan: Placement) -> bool:
    """Whether somebody has added anything to our sheet, on its bare paper or among its print."""
    image = painted_over(image, streaks(image))
    bands = [
        (sheet.WORDS[0], top, sheet.WORDS[2], end) for _, top, _, end in (*sheet.CODES, sheet.WORDS)
    ]
    is_printed = cv2.warpAffine(_inside(bands, MARGIN).view(np.uint8), to_scan, image.shape[::-1])
    if not is_blank(painted_over(image, is_printed > 0), dpi):
        return True
    # The two searches overlap, so that a mark on their border is whole in one of them.
    is_ink = _added_ink(_upright(image, to_scan)) & _inside(bands, MARGIN + GAP / MM)
    _, blobs, stats, _ = map(np.asarray, cv2.connectedComponentsWithStats(is_ink.view(np.uint8)))
    is_speck = stats[:, cv2.CC_STAT_AREA] <= SPECK
    if is_speck.sum() > MOST_SPECKS:
        is_ink &= ~is_speck[blobs]
    joined = cv2.dilate(is_ink.view(np.uint8), np.ones((GAP, GAP), np.uint8))
    marks = np.asarray(cv2.connectedComponents(joined)[1])[is_ink]
    return bool(np.bincount(marks, minlength=1).max() > LEAST_INK)


def _added_ink(scan: Gray) -> Mask:
    """Tell the ink on an upright scan that neither our print nor its show-through explains."""
    # The paper's tone is the lightest within a code's width, which follows uneven light.
    coarse = cv2.resize(scan, (sheet.WIDTH, sheet.HEIGHT), interpolation=cv2.INTER_AREA)
    reach = np.ones((sheet.CODE_SIDE + 7,) * 2, np.uint8)
    paper = cv2.resize(cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, reach), SIZE)
    darkness = np.asarray(cv2.subtract(paper, scan), np.uint8)
    is_print = _our_print(darkness)
    # Measure in each code and take the median, since writing spoils only some of the six.
    codes = [_inside([box]) for box in sheet.CODES]
    toner = np.median([np.percentile(darkness[code], 90) for code in codes])
    show_through = np.median([np.percentile(darkness[code & ~is_print], 90) for code in codes])
    explained = np.where(is_print, OVER_TONER * toner, min(show_through, STRONGEST_SHOW_THROUGH))
    return np.asarray(darkness > explained + FAINTEST_INK)


def _our_print(darkness: Gray) -> Mask:
    """Tell where our print lies on an upright scan. Each tile is fitted by itself."""
    printed, padded = _printed_darkness(), np.pad(darkness, SHIFT)
    found = np.zeros(padded.shape, np.uint8)
    # Tiles overlap, so that each bit of print lies well inside one of them.
    for top, left in product(*(range(0, side - TILE, 3 * TILE // 4) for side in printed.shape)):
        tile = printed[top : top + TILE, left : left + TILE]
        if tile.max() > FAINTEST_PRINT:
            window = padded[top : top + TILE + 2 * SHIFT, left : left + TILE + 2 * SHIFT]
            *_, (right, down) = cv2.minMaxLoc(cv2.matchTemplate(window, tile, cv2.TM_CCOEFF_NORMED))
            found[top + down :, left + right :][:TILE, :TILE] |= tile > FAINTEST_PRINT
    spread = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * SPREAD + 1,) * 2)
    return np.asarray(cv2.dilate(found, spread)[SHIFT:-SHIFT, SHIFT:-SHIFT] > 0)


@cache
def _printed_darkness() -> Gray:
    with pymupdf.open() as document:
        return np.invert(pixels(sheet.add_side(document), DPI))


def _upright(image: Gray, to_scan: Placement) -> Gray:
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    warped = cv2.warpAffine(image, to_scan, SIZE, None, flags, borderValue=paper_tone(image))
    return np.asarray(warped, np.uint8)


def _inside(boxes: Sequence[Box], margin: float = 0) -> Mask:
    """Tell the pixels of the upright sheet that lie in some boxes, given in millimetres."""
    inside = np.zeros(SIZE[::-1], bool)
    for box in boxes:
        left, top, right, bottom = (MM * np.add(box, (-margin, -margin, margin, margin))).astype(
            int
        )
        inside[top:bottom, left:right] = True
    return inside


def _corners(box: Box) -> list[tuple[float, float]]:
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
