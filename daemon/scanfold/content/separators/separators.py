"""Is a page a separator sheet? A code's exact value decides that, and never printed words.

What is printed besides decides only whether the page is left out, or kept as content.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import pymupdf

from scanfold.content.ocr import blank, blobs
from scanfold.content.ocr.lines import Gray
from scanfold.content.ocr.raster import pixels, reading_dpi
from scanfold.content.pdf.render import capped
from scanfold.content.separators import codes, other_sheets, own_sheet
from scanfold.content.separators.blanks import has_annotations
from scanfold.content.separators.codes import WHOLE_PAGE, Area, Code, Points
from scanfold.content.separators.facts import Sheet
from scanfold.content.separators.patch import patch_t_bars
from scanfold.types import OUR_SEPARATOR, PATCH_T

MOST_ROUGH_PIXELS = 0.5e6  # A3; a larger page's size is probably a guess
MOST_PIXELS = 16e6  # bounds the memory for a page of any size
LIGHT_PAPER, DARKEST_PAPER = 220, 60  # grey levels; paper between these is taken to be coloured
DARKER = 1.3  # times the contrast of a code that shows through; what has more is on this side
DRAWN = ("fill-path", "stroke-path", "fill-text")  # in MuPDF's log of what a page paints


@dataclass(frozen=True)
class _Look:
    """A page at one resolution, with coloured paper made white."""

    page: pymupdf.Page
    dpi: float
    gain: float

    def whole(self) -> Gray:
        return _brightened(pixels(self.page, self.dpi), self.gain)

    def at(self, areas: Sequence[Area]) -> Gray:
        """Render the band that holds some areas, and leave the rest white.

        Dense ink is often only a letterhead, and a picture is decoded no further than needed.
        """
        if areas == [WHOLE_PAGE]:
            return self.whole()
        size = (self.page.rect * (self.dpi / 72)).irect
        top = int(min(area[1] for area in areas) * size.height)
        bottom = max(area[3] for area in areas) * size.height
        clip = pymupdf.Rect(0, top, size.width, bottom) * (72 / self.dpi)
        band = pixels(self.page, self.dpi, clip)[: size.height - top, : size.width]
        image = np.full((size.height, size.width), 255, np.uint8)
        image[top : top + band.shape[0], : band.shape[1]] = _brightened(band, self.gain)
        return image


def sheet_of(page: pymupdf.Page, separators: Collection[str]) -> Sheet:
    """Look for the listed codes on a page: roughly, and then sharply where one may be."""
    is_only_ours = set(separators) == {OUR_SEPARATOR}
    rough = pixels(page, capped(codes.ROUGH_DPI, page.rect, MOST_ROUGH_PIXELS))
    tone = codes.paper_tone(rough)
    gain = LIGHT_PAPER / tone if DARKEST_PAPER < tone < LIGHT_PAPER else 1
    rough = _brightened(rough, gain)
    is_like_ours = OUR_SEPARATOR in separators and own_sheet.looks_like_ours(rough)
    areas = [WHOLE_PAGE] if is_like_ours else _areas_to_read(rough, is_only_ours)
    if not areas:
        return Sheet.NONE

    dpi = blobs.DPI if is_only_ours or is_like_ours else _finest_dpi(page)
    look = _Look(page, capped(dpi, page.rect, MOST_PIXELS), gain)
    image = look.at(areas)
    found = codes.read_codes(image, areas, only_qr=is_only_ours)
    listed = [code for code in found if code.value in separators]
    bars = patch_t_bars(image, look.dpi) if PATCH_T in separators else []
    if listed or bars:
        return _with_code(look, image if areas == [WHOLE_PAGE] else look.whole(), listed, bars)
    if is_like_ours:
        is_spoilt = own_sheet.is_firmly_printed(rough) and not any(code.value for code in found)
    else:
        spoilt = [] if is_only_ours else _spoilt_codes(image, areas, found)
        is_spoilt = bool(spoilt) and _has_only(look, spoilt)
    return Sheet.UNDECODED if is_spoilt else Sheet.NONE


def _brightened(image: Gray, gain: float) -> Gray:
    return image if gain == 1 else np.asarray(cv2.convertScaleAbs(image, alpha=gain), np.uint8)


def _areas_to_read(rough: Gray, is_only_ours: bool) -> list[Area]:
    if not is_only_ours:
        return codes.dense_areas(rough)
    found = codes.read_codes(rough, [WHOLE_PAGE], only_qr=True)  # ours is large enough for that
    return [WHOLE_PAGE] if any(code.value == OUR_SEPARATOR for code in found) else []


def _finest_dpi(page: pymupdf.Page) -> float:
    """Thin bars survive only at a scan's own resolution."""
    return reading_dpi(page, drawn=any(what in DRAWN for what, _ in page.get_bboxlog()))


def _with_code(look: _Look, image: Gray, listed: Sequence[Code], bars: Sequence[Points]) -> Sheet:
    is_annotated, dpi = has_annotations(look.page), look.dpi
    placement = _placement(image, listed)  # None for our sheet in a mirror, too
    if placement is not None:
        is_kept = is_annotated or own_sheet.has_content(image, dpi, placement)
        return Sheet.WRITTEN_ON if is_kept else Sheet.SEPARATOR
    if not bars and all(code.is_faint for code in listed):
        is_bare = not is_annotated and _is_bare_back(image, dpi, listed)
        return Sheet.SEPARATOR if is_bare else Sheet.NONE
    is_kept = is_annotated or other_sheets.has_content(image, dpi, listed, bars)
    return Sheet.MARKED if is_kept else Sheet.SEPARATOR


def _placement(image: Gray, listed: Sequence[Code]) -> own_sheet.Placement | None:
    ours = [code.corners for code in listed if code.value == OUR_SEPARATOR]
    return own_sheet.placement(image, ours) if ours else None


def _is_bare_back(image: Gray, dpi: float, shown: Sequence[Code]) -> bool:
    """Whether a page has nothing but a sheet's show-through. With more, it is used paper."""
    paper = codes.paper_tone(image)
    deepest = DARKER * max(code.contrast for code in shown) * paper
    if not blank.is_blank(np.where(image > paper - deepest, np.uint8(paper), image), dpi):
        return False
    front = np.ascontiguousarray(image[:, ::-1])
    placement = _placement(front, codes.read_codes(front, [WHOLE_PAGE], only_qr=True))
    return placement is None or not own_sheet.has_content(front, dpi, placement)  # such as pencil


def _spoilt_codes(image: Gray, areas: Sequence[Area], found: Sequence[Code]) -> list[Points]:
    if not found:
        return codes.unread_bars(image, areas)
    return [code.corners for code in found if code.value is None]


def _has_only(look: _Look, places: Sequence[Points]) -> bool:
    """Whether a page is empty but for these codes, or has only a sheet's instructions."""
    spoilt = [Code(None, corners, contrast=1) for corners in places]
    return not other_sheets.has_content(look.whole(), look.dpi, spoilt, [])
