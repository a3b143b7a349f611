"""Deciding whether a page is a separator sheet.

Only a code's exact value, or Patch bars, make a page split a stack. Whatever else is on the page
decides whether it is left out or kept. In doubt it is kept.
"""

from collections.abc import Collection

import cv2
import numpy as np
import pymupdf

from scanfold.content.blank.page import has_annotations
from scanfold.content.ocr.lines import Gray
from scanfold.content.ocr.raster import pixels, reading_dpi
from scanfold.content.pdf.render import capped
from scanfold.content.results import SheetKind
from scanfold.content.separators import codes, other_sheets, own_sheet
from scanfold.content.separators.patch import has_patch_t_bars
from scanfold.types import OUR_SEPARATOR, PATCH_T

MOST_ROUGH_PIXELS = 0.5e6  # A3; a larger page's size is probably a guess
MOST_PIXELS = 16e6  # bounds the memory for a page of any size
LIGHT_PAPER, DARKEST_PAPER = 220, 60  # grey levels; paper between these is taken to be coloured
DOTTED = 10  # grey levels between most neighbouring pixels, if the paper was scanned as dots
DOT_BLUR_INCHES = 0.008  # merges such dots into an even grey
FEWEST_EDGES = 30  # a line across a barcode meets more edges, and one across a logo fewer
ONE_WAY = 3  # bars have so many times more edges across than along, and print about as many
CODES_SHARE = 0.25  # of a page's ink; a sheet's code has more, and a code on a letter less
DRAWN = ("fill-path", "stroke-path", "fill-text")  # in MuPDF's log of what a page paints


def sheet_of(page: pymupdf.Page, separators: Collection[str]) -> SheetKind:
    """Look for the listed codes: at a low resolution, and then sharply if the page may have one."""
    only_ours = set(separators) == {OUR_SEPARATOR}
    rough = _on_white(pixels(page, capped(codes.ROUGH_DPI, page.rect, MOST_ROUGH_PIXELS)))
    is_like_ours = OUR_SEPARATOR in separators and own_sheet.looks_like_ours(rough)
    if only_ours or is_like_ours:  # our codes are large enough to be read roughly
        values = (code.value for code in codes.read_codes(rough, only_qr=True))
        if not is_like_ours and OUR_SEPARATOR not in values:
            return SheetKind.NONE
        dpi: float = own_sheet.DPI
    elif codes.has_dense_ink(rough):  # thin bars survive only at the scan's own resolution
        dpi = reading_dpi(page, drawn=any(what in DRAWN for what, _ in page.get_bboxlog()))
    else:
        return SheetKind.NONE

    dpi = capped(dpi, page.rect, MOST_PIXELS)
    image = _on_white(_without_dots(pixels(page, dpi), dpi))
    found = codes.read_codes(image, only_ours)
    listed = [code for code in found if code.value in separators]
    has_bars = PATCH_T in separators and has_patch_t_bars(image, dpi)
    if listed or has_bars:
        return _sheet_with_code(page, image, dpi, listed, has_bars)
    if any(code.value for code in found):
        return SheetKind.NONE
    if is_like_ours:  # unless its codes only show through
        darkest = float(np.percentile(rough, 4))
        is_damaged = darkest < (1 - codes.SHOW_THROUGH) * codes.paper_tone(rough)
    else:
        is_damaged = _is_mostly_a_code(image, found)
    return SheetKind.UNDECODED if is_damaged else SheetKind.NONE


def _sheet_with_code(
    page: pymupdf.Page, image: Gray, dpi: float, listed: list[codes.Barcode], has_bars: bool
) -> SheetKind:
    """Tell a bare sheet from a page that also has content."""
    has_notes = has_annotations(page)
    if (placement := _placement_of_ours(image, listed)) is not None:
        is_kept = has_notes or own_sheet.has_writing(image, dpi, placement)
        return SheetKind.WRITTEN_ON if is_kept else SheetKind.SEPARATOR
    if has_bars or not all(code.is_faint for code in listed):
        is_kept = has_notes or other_sheets.has_content(image, dpi, listed, has_bars)
        return SheetKind.MARKED if is_kept else SheetKind.SEPARATOR
    # The codes show through from the other side. This is a sheet's back, or a letter on used paper.
    front = np.ascontiguousarray(image[:, ::-1])
    placement = _placement_of_ours(front, codes.read_codes(front, only_qr=True))
    is_kept = has_notes or placement is None or own_sheet.has_writing(front, dpi, placement)
    return SheetKind.NONE if is_kept else SheetKind.SEPARATOR


def _placement_of_ours(image: Gray, found: list[codes.Barcode]) -> own_sheet.Placement | None:
    ours = [code.corners for code in found if code.value == OUR_SEPARATOR]
    return own_sheet.placement(image, ours) if ours else None


def _on_white(image: Gray) -> Gray:
    """Brighten a scan of coloured paper."""
    tone = codes.paper_tone(image)
    if not DARKEST_PAPER < tone < LIGHT_PAPER:
        return image
    return np.asarray(cv2.convertScaleAbs(image, alpha=LIGHT_PAPER / tone), np.uint8)


def _without_dots(image: Gray, dpi: float) -> Gray:
    """Blur a scan in which black and white has turned coloured paper into dots."""
    if np.median(np.abs(np.diff(image[::8].astype(np.int16)))) < DOTTED:
        return image
    return np.asarray(cv2.GaussianBlur(image, (0, 0), DOT_BLUR_INCHES * dpi), np.uint8)


def _is_mostly_a_code(image: Gray, damaged: list[codes.Barcode]) -> bool:
    """Whether much of a page's ink is a code that cannot be decoded, or is parallel bars."""
    is_dark = image < codes.DARK
    in_codes = is_dark[codes.inside([code.corners for code in damaged], image)]
    is_code = in_codes.sum() > max(CODES_SHARE * is_dark.sum(), codes.DENSE * in_codes.size)
    edges = (np.diff(is_dark, axis=axis).sum(axis=axis) for axis in (0, 1))
    along, across = sorted(edges, key=np.sum)
    has_bars = across.max() > FEWEST_EDGES and across.sum() > ONE_WAY * along.sum()
    return bool(has_bars or is_code)
