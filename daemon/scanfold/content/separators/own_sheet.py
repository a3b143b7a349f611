"""Recognising our own sheet by its layout, and finding what somebody has added to it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.ocr import blank
from scanfold.content.ocr.blobs import MM
from scanfold.content.ocr.lines import Gray
from scanfold.content.separators import overwriting, sheet
from scanfold.content.separators.codes import (
    SHOW_THROUGH,
    Points,
    corners_of,
    paper_tone,
    streaks_erased,
)

Placement = npt.NDArray[np.float32]  # the affine map from the sheet's millimetres to a raster

CELL_MM = 7  # of the grid on which a page is compared with the layout
LIKENESS = 0.7  # the correlation from which it looks like our sheet; letters stay under 0.4
CODES_PERCENT = 18  # of the sheet; half of that is ink
MARGIN_MM = 5  # around our print, for the paper's stretch and for show-through
OVERLAP_MM = 3  # by which both searches cover the margin's edge, so that no mark is cut in two


def looks_like_ours(image: Gray) -> bool:
    """Whether a page has six dark squares where our sheet does."""
    upright = image.T if image.shape[1] > image.shape[0] else image
    return _has_our_layout(upright)


def is_firmly_printed(image: Gray) -> bool:
    """Whether a page that looks like our sheet is one, and does not only show one through."""
    return bool(np.percentile(image, CODES_PERCENT / 4) < (1 - SHOW_THROUGH) * paper_tone(image))


def placement(image: Gray, codes: Sequence[Points]) -> Placement | None:
    """Tell how our sheet lies on a raster. None if these codes are on another kind of page."""
    to_image = _fitted_to_codes(image, codes)
    return to_image if _has_our_layout(_upright(image, to_image, 1)) else None


def has_content(image: Gray, dpi: float, to_image: Placement) -> bool:
    """Whether somebody has added to our sheet: on its bare paper, or among its print."""
    image = streaks_erased(image)
    is_printed = _printed_bands(image.shape, to_image, MARGIN_MM)
    if not blank.is_blank(np.where(is_printed, np.uint8(paper_tone(image)), image), dpi):
        return True
    upright = _upright(image, to_image, MM)
    to_upright = np.eye(2, 3, dtype=np.float32) * MM
    is_searched = _printed_bands(upright.shape, to_upright, MARGIN_MM + OVERLAP_MM)
    return overwriting.has_writing(upright, is_searched)


def _upright(image: Gray, to_image: Placement, pixels_a_mm: float) -> Gray:
    size = math.ceil(sheet.WIDTH * pixels_a_mm), math.ceil(sheet.HEIGHT * pixels_a_mm)
    scaled = to_image / (pixels_a_mm, pixels_a_mm, 1)
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    warped = cv2.warpAffine(image, scaled, size, None, flags, borderValue=paper_tone(image))
    return np.asarray(warped, np.uint8)


def _printed_bands(
    shape: tuple[int, ...], to_image: Placement, margin: float
) -> npt.NDArray[np.bool_]:
    """Tell the pixels of the two rows of codes and of the words, with a margin."""
    inside = np.zeros(shape, np.uint8)
    left, _, right, _ = sheet.WORDS
    for _, top, _, bottom in (*sheet.CODES, sheet.WORDS):
        box = left - margin, top - margin, right + margin, bottom + margin
        outline = cv2.transform(corners_of(box)[None], to_image).round().astype(np.int32)
        cv2.fillConvexPoly(inside, outline[0], 1)
    return inside > 0


def _has_our_layout(image: npt.NDArray[np.generic]) -> bool:
    layout = np.ones((sheet.HEIGHT, sheet.WIDTH), np.float32)
    for left, top, right, bottom in sheet.CODES:
        layout[int(top) : int(bottom), int(left) : int(right)] = 0
    grid = sheet.WIDTH // CELL_MM, sheet.HEIGHT // CELL_MM
    ours, theirs = (
        cv2.resize(np.ascontiguousarray(one), grid, interpolation=cv2.INTER_AREA).ravel()
        for one in (layout, image)
    )
    return bool(np.ptp(theirs) > 0 and np.corrcoef(ours, theirs)[0, 1] > LIKENESS)


def _fitted_to_codes(image: Gray, codes: Sequence[Points]) -> Placement:
    """The six codes are alike, so the first is taken for the one that centres the sheet."""
    slots = [corners_of(box) for box in sheet.CODES]
    middle = np.array([sheet.WIDTH / 2, sheet.HEIGHT / 2, 1])

    def off_centre(to_image: Placement) -> float:
        return float(np.linalg.norm(to_image @ middle - np.array(image.shape[::-1]) / 2))

    rough = min((_fitted(slot, codes[0]) for slot in slots), key=off_centre)

    def slot_of(code: Points) -> Points:
        return min(slots, key=lambda one: np.abs(cv2.transform(one[None], rough) - code).sum())

    return _fitted(np.concatenate([slot_of(code) for code in codes]), np.concatenate(codes))


def _fitted(source: Points, target: Points) -> Placement:
    """Return the turn, scale and shift that best take some points to others."""
    old, new = (points[:, 0] + 1j * points[:, 1] for points in (source, target))
    turn, shift = np.polyfit(old, new, 1)
    rows = [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
    return np.array(rows, np.float32)
