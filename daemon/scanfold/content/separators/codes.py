"""Finding barcodes on a raster, at little cost where there are none."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import numpy.typing as npt
import zxingcpp

from scanfold.content.ocr.lines import Gray

Points = npt.NDArray[np.float32]  # x and y of each
Area = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the page
WHOLE_PAGE: Area = (0, 0, 1, 1)

ROUGH_DPI = 50  # shows where a code may be, and MuPDF decodes a JPEG far faster at such a size
BARS = (32, 10)  # rough pixels of the smallest codes: 16 by 5 mm
SQUARE = 16  # and 8 by 8 mm
DENSE = 0.25  # of the paper's brightness; a code takes half of it away, and plain text less
BAR_LENGTH = 7  # rough pixels, for which a skewed bar stays in one column
UNBROKEN = 0.2  # as DENSE, but counting only the ink in such bars, of which bold text has less
SQUARE_ROW, SQUARE_ROWS = (14, 2), 12  # rough pixels; a square code has no gaps between lines
RIM = 8  # rough pixels along the edge, where shadows lie and no printer reaches
SURROUNDINGS = 24  # rough pixels around a dense spot, which hold its code's ends and quiet zone
SHOW_THROUGH = 0.27  # of the paper's brightness; print on the other side takes less away
DARK = 170  # grey level; ink is darker, and paper lighter
STREAK = 0.9  # of a column's pixels are dark, if a feeder drew a line down the page
FEWEST_BARS = 15  # a barcode has more, and a letter or a logo fewer
ONE_WAY = 3  # bars change so many times more across than along, and print about equally


@dataclass(frozen=True)
class Code:
    """A barcode on a raster."""

    value: str | None  # None if it is damaged
    corners: Points  # clockwise, from its own top left
    contrast: float  # the share of the paper's brightness that its ink takes away

    @property
    def is_faint(self) -> bool:
        """Whether it is no darker than print that shows through from the other side."""
        return self.contrast < SHOW_THROUGH


def dense_areas(rough: Gray) -> list[Area]:
    """Return the parts of a page whose ink is dense and even enough for a code or Patch bars."""
    paper = paper_tone(rough)
    rough = _without_rim(rough, paper)
    darkest = np.min([cv2.blur(rough, size) for size in (BARS, BARS[::-1], (SQUARE,) * 2)], axis=0)
    is_dense = darkest < (1 - DENSE) * paper
    if not is_dense.any():
        return []
    across, down = _evenness(rough), _evenness(np.ascontiguousarray(rough.T)).transpose(0, 2, 1)
    has_bars = np.minimum(across[0], down[0]) < (1 - UNBROKEN) * paper
    is_square = np.maximum(across[1], down[1]) < (1 - DENSE) * paper
    patches = np.asarray(cv2.connectedComponents(is_dense.view(np.uint8))[1])
    is_dense = np.isin(patches, patches[is_dense & (has_bars | is_square)])
    grown = cv2.dilate(is_dense.view(np.uint8), np.ones((2 * SURROUNDINGS + 1,) * 2, np.uint8))
    outlines, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    rows, columns = rough.shape
    return [
        (left / columns, top / rows, (left + width) / columns, (top + height) / rows)
        for left, top, width, height in map(cv2.boundingRect, outlines)
    ]


def _without_rim(rough: Gray, paper: float) -> Gray:
    inner = np.full_like(rough, paper)
    inner[RIM:-RIM, RIM:-RIM] = rough[RIM:-RIM, RIM:-RIM]
    return inner


def _evenness(rough: Gray) -> Gray:
    """Return two greys for each place: of its upright bars alone, and of its lightest row."""
    bars = cv2.blur(cv2.dilate(rough, np.ones((BAR_LENGTH, 1), np.uint8)), (BARS[0], 1))
    lightest_row = cv2.dilate(cv2.blur(rough, SQUARE_ROW), np.ones((SQUARE_ROWS, 1), np.uint8))
    return np.array([bars, lightest_row], np.uint8)


def read_codes(image: Gray, areas: Sequence[Area], only_qr: bool) -> list[Code]:
    """Return the codes in some areas, with those that are found but cannot be decoded."""
    formats = zxingcpp.barcode_formats_from_str("QRCode" if only_qr else "All")
    codes = []
    for area in areas:
        piece, offset = _piece(image, area)
        piece = _streaks_filled(piece)
        for found in zxingcpp.read_barcodes(piece, formats, try_invert=False, return_errors=True):
            at = found.position
            corners = at.top_left, at.top_right, at.bottom_right, at.bottom_left
            points = np.array([(corner.x, corner.y) for corner in corners], np.float32)
            value = found.text if found.valid else None
            codes.append(Code(value, points + offset, _contrast(piece, points)))
    return codes


def _contrast(image: Gray, corners: Points) -> float:
    left, top, width, height = cv2.boundingRect(corners.clip(0))
    inside = image[top : top + height, left : left + width]
    ink, paper = np.percentile(inside, [10, 90]) if inside.size else (0, 1)
    return float(1 - ink / max(paper, 1))


def unread_bars(image: Gray, areas: Sequence[Area]) -> list[Points]:
    """Return the corners of each area that holds parallel bars, as a spoilt barcode does."""
    places = []
    for area in areas:
        piece, offset = _piece(image, area)
        is_dark = piece < DARK
        across, down = (np.diff(is_dark, axis=axis).sum(axis=axis) for axis in (1, 0))
        along_bars, over_bars = sorted((across, down), key=np.sum)
        if over_bars.max() > 2 * FEWEST_BARS and over_bars.sum() > ONE_WAY * along_bars.sum():
            places.append(corners_of((0, 0, piece.shape[1], piece.shape[0])) + offset)
    return places


def _piece(image: Gray, area: Area) -> tuple[Gray, Points]:
    rows, columns = image.shape
    left, top, right, bottom = np.multiply(area, (columns, rows, columns, rows)).round().astype(int)
    return np.ascontiguousarray(image[top:bottom, left:right]), np.array([left, top], np.float32)


def _streaks_filled(image: Gray) -> Gray:
    """Fill each streak from its left, which mends the codes that it crosses."""
    is_streak = _streaks(image)
    if not is_streak.any():
        return image
    columns = np.where(is_streak, 0, np.arange(image.shape[1]))
    return np.ascontiguousarray(image[:, np.maximum.accumulate(columns)])


def streaks_erased(image: Gray) -> Gray:
    """Paint each streak over with paper, which adds no ink."""
    return np.where(_streaks(image), np.uint8(paper_tone(image)), image)


def _streaks(image: Gray) -> npt.NDArray[np.bool_]:
    """Tell the columns that are dark from top to bottom, and their blurred edges."""
    is_dark = (image[::4] < DARK).mean(axis=0) > STREAK
    return np.convolve(is_dark, np.ones(3), "same") > 0


def paper_tone(image: Gray) -> int:
    """Return the grey level of bare paper."""
    return int(np.percentile(image[::8, ::8], 75))


def corners_of(box: tuple[float, float, float, float]) -> Points:
    """Return a box's corners clockwise, from the top left."""
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)
