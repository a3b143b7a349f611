"""Finding barcodes and QR codes on a raster."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import numpy.typing as npt
import zxingcpp

from scanfold.content.ocr.lines import Gray

Points = npt.NDArray[np.float32]  # x and y of each
Mask = npt.NDArray[np.bool_]

ROUGH_DPI = 50  # shows whether a page may have a code, and a JPEG decodes far faster at this size
SMALLEST_CODES = ((32, 10), (10, 32), (16, 16))  # pixels at ROUGH_DPI: 16 by 5 mm, and 8 by 8 mm
DENSE = 0.25  # of the paper's brightness; a code takes half of it away, and plain text less
RIM = 8  # pixels at ROUGH_DPI along the edge, where shadows lie and no printer reaches
SHOW_THROUGH = 0.27  # of the paper's brightness; print on the other side takes less away
DARK = 170  # grey level; ink is darker, and paper lighter
STREAK = 0.9  # of a column's pixels are dark, if a feeder drew a line down the page


@dataclass(frozen=True)
class Barcode:
    """A barcode or QR code on a raster."""

    value: str | None  # None if it is damaged
    corners: Points  # clockwise, from its own top left
    is_faint: bool  # it is no darker than print that shows through from the other side


def has_dense_ink(rough: Gray) -> bool:
    """Whether a page at ROUGH_DPI has a place that is dark enough for a code or for Patch bars."""
    inner, limit = rough[RIM:-RIM, RIM:-RIM], (1 - DENSE) * paper_tone(rough)
    return inner.size > 0 and any(cv2.blur(inner, size).min() < limit for size in SMALLEST_CODES)


def read_codes(image: Gray, only_qr: bool) -> list[Barcode]:
    """Return the codes on a raster, including those that are found but cannot be decoded."""
    # Filling each streak with the column on its left mends the codes that it crosses.
    if (is_streak := streaks(image)).any():
        image = image[:, np.maximum.accumulate(np.where(is_streak, 0, np.arange(image.shape[1])))]
    image, codes = np.ascontiguousarray(image), []
    formats = zxingcpp.barcode_formats_from_str("QRCode" if only_qr else "All")
    for found in zxingcpp.read_barcodes(image, formats, try_invert=False, return_errors=True):
        at = found.position
        corners = at.top_left, at.top_right, at.bottom_right, at.bottom_left
        points = np.array([(corner.x, corner.y) for corner in corners], np.float32)
        left, top, width, height = cv2.boundingRect(points.clip(0))
        patch = image[top : top + height, left : left + width]
        ink, paper = np.percentile(patch, [10, 90]) if patch.size else (0, 1)
        is_faint = bool(ink > (1 - SHOW_THROUGH) * paper)
        codes.append(Barcode(found.text if found.valid else None, points, is_faint))
    return codes


def streaks(image: Gray) -> Mask:
    """Tell which columns are dark from top to bottom, as dirt in a feeder makes them."""
    is_dark = (image[::4] < DARK).mean(axis=0) > STREAK
    return np.convolve(is_dark, np.ones(3), "same") > 0  # with their blurred edges


def paper_tone(image: Gray) -> int:
    """Return the grey level of bare paper."""
    return int(np.percentile(image[::8, ::8], 75))


def inside(polygons: Sequence[Points], image: Gray) -> Mask:
    """Tell which pixels of a raster lie in some polygons."""
    mask = np.zeros(image.shape, np.uint8)
    for corners in polygons:
        cv2.fillConvexPoly(mask, corners.round().astype(np.int32), 1)
    return mask > 0


def painted_over(image: Gray, is_covered: Mask) -> Gray:
    """Return a raster with bare paper in some places."""
    return np.where(is_covered, np.uint8(paper_tone(image)), image)
