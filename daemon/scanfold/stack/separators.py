"""Is a page a separator sheet? A code's exact value decides that, and never printed words.

What is printed besides decides only whether the page is left out, or kept as content.
"""

import re
from collections.abc import Collection, Sequence

import cv2
import numpy as np
import pymupdf
import zxingcpp

from scanfold.pdf.render import capped
from scanfold.read import blank
from scanfold.read.lines import Gray
from scanfold.read.raster import pixels
from scanfold.stack import own_sheet
from scanfold.stack.blanks import has_annotations
from scanfold.stack.facts import Sheet
from scanfold.stack.own_sheet import Points
from scanfold.stack.patch import patch_t_bars
from scanfold.types import OUR_SEPARATOR

PATCH_T = "PATCHT"
OWN_DPI = 50  # our codes are large, and MuPDF decodes a JPEG far faster at such a size
CODE_DPI = 200  # for other people's codes
MOST_PIXELS = 16e6
STREAK = 0.9  # of a column's pixels are dark, if a feeder drew a line down the page
DARK = 170
CAPTION_INCHES = 0.25  # ink that is so near to a code belongs to it
MOST_WORDS, MOST_WORDS_WITH_BARS = 80, 300  # of instructions on a sheet
SPEAKS_OF_ITSELF = re.compile(
    r"s[eé]parat|separad|intercalaire|trennblatt|trennseite|patch|barcode|qr.?code"
    r"|分隔|仕切り|区切り|구분지",
    re.IGNORECASE,
)
AMOUNT = re.compile(r"\d[.,]\d\d\b")


def sheet_of(page: pymupdf.Page, separators: Collection[str]) -> Sheet:
    """Look for the listed codes on a page."""
    is_only_ours = set(separators) == {OUR_SEPARATOR}
    dpi = capped(OWN_DPI if is_only_ours else CODE_DPI, page.rect, MOST_PIXELS)
    image = pixels(page, dpi)
    is_like_ours = OUR_SEPARATOR in separators and own_sheet.looks_like_ours(image)
    codes = _codes(image, is_only_ours)
    if is_only_ours and (is_like_ours or any(code.text == OUR_SEPARATOR for code in codes)):
        dpi = capped(CODE_DPI, page.rect, MOST_PIXELS)
        image = pixels(page, dpi)
        codes = _codes(image, is_only_ours)
    if is_like_ours or any(not code.valid for code in codes):
        image = _without_streaks(image)
        codes = _codes(image, is_only_ours)

    listed = [code for code in codes if code.valid and code.text in separators]
    bars = patch_t_bars(image, dpi) if PATCH_T in separators else []
    if not listed and not bars:
        broken = [] if is_only_ours else [_corners(code) for code in codes if not code.valid]
        is_bare = bool(broken) and blank.is_blank(_without_ink_at(image, broken, dpi), dpi)
        return Sheet.UNDECODED if is_like_ours or is_bare else Sheet.NONE
    has_content = has_annotations(page) or _has_content(image, dpi, listed, bars)
    return Sheet.MARKED if has_content else Sheet.SEPARATOR


def _codes(image: Gray, is_only_ours: bool) -> list[zxingcpp.Barcode]:
    formats = zxingcpp.barcode_formats_from_str("QRCode" if is_only_ours else "All")
    return zxingcpp.read_barcodes(image, formats, try_invert=False, return_errors=True)


def _has_content(
    image: Gray, dpi: float, codes: Sequence[zxingcpp.Barcode], bars: Sequence[tuple[int, int]]
) -> bool:
    ours = [_corners(code) for code in codes if code.text == OUR_SEPARATOR]
    cleared = own_sheet.without_our_print(_without_streaks(image), ours) if ours else None
    if cleared is not None:
        return not blank.is_blank(cleared, dpi)
    places = [*map(_corners, codes), *(np.array([point], np.float32) for point in bars)]
    rest = _without_ink_at(image, places, dpi)
    if blank.is_blank(rest, dpi):
        return False

    from scanfold.read.engine import read_page

    # Beside bars, a sheet's words may stand so near that they were painted over with them.
    reading = read_page(image if bars else rest)
    text = "\n".join(line.text for line in reading.lines)
    is_brief = len(reading.words) <= (MOST_WORDS_WITH_BARS if bars else MOST_WORDS)
    has_amounts = not bars and AMOUNT.search(text)  # a sheet with bars states their sizes
    return not (is_brief and SPEAKS_OF_ITSELF.search(text) and not has_amounts)


def _corners(code: zxingcpp.Barcode) -> Points:
    at = code.position
    corners = at.top_left, at.top_right, at.bottom_right, at.bottom_left
    return np.array([(corner.x, corner.y) for corner in corners], np.float32)


def _without_streaks(image: Gray) -> Gray:
    """Fill each column that is dark from top to bottom, and its blurred edges, from its left."""
    is_streak = (image[::4] < DARK).mean(axis=0) > STREAK
    is_streak = np.convolve(is_streak, np.ones(3), "same") > 0
    columns = np.where(is_streak, 0, np.arange(image.shape[1]))
    return np.ascontiguousarray(image[:, np.maximum.accumulate(columns)])


def _without_ink_at(image: Gray, places: Sequence[Points], dpi: float) -> Gray:
    """Paint over some codes, and over their captions."""
    reach = np.ones((round(CAPTION_INCHES * dpi) | 1,) * 2, np.uint8)
    _, clumps = cv2.connectedComponents(cv2.dilate((image < DARK).astype(np.uint8), reach))
    touched = np.zeros(image.shape, np.uint8)
    for corners in places:
        cv2.fillConvexPoly(touched, corners.round().astype(np.int32), 1)
    own = np.setdiff1d(np.asarray(clumps)[touched > 0], [0])
    return np.where(np.isin(np.asarray(clumps), own), np.uint8(np.median(image[::8, ::8])), image)
