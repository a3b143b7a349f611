"""Recognising our own sheet by its layout, and finding what somebody has added to it."""

from collections.abc import Sequence

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.read.lines import Gray
from scanfold.stack import sheet
from scanfold.types import Box

Points = npt.NDArray[np.float32]

CELL_MM = 7  # of the grid on which a page is compared with the layout
LIKENESS = 0.7  # the correlation from which it looks like our sheet; letters stay under 0.4
MARGIN_MM = 5  # around our print, for the paper's stretch and for show-through
STRETCH_MM = 2.5  # around our words, for the stretch alone
SHOW_THROUGH = 0.6  # of the paper's brightness; what is darker beside our print is somebody's ink


def looks_like_ours(image: Gray) -> bool:
    """Whether a page has six dark squares where our sheet does."""
    upright = image.T if image.shape[1] > image.shape[0] else image
    return _has_our_layout(upright)


def without_our_print(image: Gray, codes: Sequence[Points]) -> Gray | None:
    """Paint over all that we printed. Return None if the codes are on another kind of page."""
    to_image = _placement(image, codes)
    size = sheet.WIDTH, sheet.HEIGHT
    paper = int(np.percentile(image[::8, ::8], 75))
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    if not _has_our_layout(cv2.warpAffine(image, to_image, size, None, flags, borderValue=paper)):
        return None
    left, _, right, _ = sheet.WORDS
    bands = [(left, top, right, bottom) for _, top, _, bottom in (*sheet.CODES, sheet.WORDS)]
    is_ours = _within(image, to_image, sheet.CODES, MARGIN_MM)
    is_ours |= _within(image, to_image, sheet.LINES, STRETCH_MM)
    is_ours |= _within(image, to_image, bands, MARGIN_MM) & (image > SHOW_THROUGH * paper)
    return np.where(is_ours, np.uint8(paper), image)


def _within(
    image: Gray, to_image: Points, boxes: Sequence[Box], margin: float
) -> npt.NDArray[np.bool_]:
    """Tell the pixels that lie in some boxes of the sheet, or within a margin of them."""
    inside = np.zeros(image.shape, np.uint8)
    for left, top, right, bottom in boxes:
        box = left - margin, top - margin, right + margin, bottom + margin
        outline = cv2.transform(_corners(box)[None], to_image).round().astype(np.int32)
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


def _placement(image: Gray, codes: Sequence[Points]) -> Points:
    """Return the map from the sheet's millimetres to the image's pixels."""
    slots = [_corners(box) for box in sheet.CODES]
    middle = np.array([sheet.WIDTH / 2, sheet.HEIGHT / 2, 1])

    def off_centre(to_image: Points) -> float:
        return float(np.linalg.norm(to_image @ middle - np.array(image.shape[::-1]) / 2))

    rough = min((_fitted(slot, codes[0]) for slot in slots), key=off_centre)

    def slot_of(code: Points) -> Points:
        return min(slots, key=lambda one: np.abs(cv2.transform(one[None], rough) - code).sum())

    return _fitted(np.concatenate([slot_of(code) for code in codes]), np.concatenate(codes))


def _fitted(source: Points, target: Points) -> Points:
    """Return the turn, scale and shift that best take some points to others."""
    old, new = (points[:, 0] + 1j * points[:, 1] for points in (source, target))
    turn, shift = np.polyfit(old, new, 1)
    rows = [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
    return np.array(rows, np.float32)


def _corners(box: Box) -> Points:
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)
