"""Is a page a separator sheet? A code's exact value decides that, and never printed words.

What is printed besides decides only whether the page is left out, or kept as content.
"""

from collections.abc import Collection, Sequence

import numpy as np
import pymupdf

from scanfold.pdf.render import capped
from scanfold.read import blank, blobs
from scanfold.read.lines import Gray
from scanfold.read.raster import pixels
from scanfold.stack import codes, other_sheets, own_sheet
from scanfold.stack.blanks import has_annotations
from scanfold.stack.codes import WHOLE_PAGE, Area, Code, Points
from scanfold.stack.facts import Sheet
from scanfold.stack.patch import patch_t_bars
from scanfold.types import OUR_SEPARATOR

PATCH_T = "PATCHT"
CODE_DPI = 200  # resolves other people's thinnest bars
MOST_ROUGH_PIXELS = 0.5e6  # A3; a larger page's size is probably a guess
MOST_PIXELS = 16e6  # bounds the memory for a page of any size


def sheet_of(page: pymupdf.Page, separators: Collection[str]) -> Sheet:
    """Look for the listed codes on a page: roughly, and then sharply where one may be."""
    is_only_ours = set(separators) == {OUR_SEPARATOR}
    rough = pixels(page, capped(codes.ROUGH_DPI, page.rect, MOST_ROUGH_PIXELS))
    is_like_ours = OUR_SEPARATOR in separators and own_sheet.looks_like_ours(rough)
    areas = [WHOLE_PAGE] if is_like_ours else _areas_to_read(rough, is_only_ours)
    if not areas:
        return Sheet.NONE

    dpi = capped(blobs.DPI if is_only_ours else CODE_DPI, page.rect, MOST_PIXELS)
    look = _sharp_look(page, dpi, areas)
    found = codes.read_codes(look, areas, only_qr=is_only_ours)
    listed = [code for code in found if code.value in separators]
    bars = patch_t_bars(look, dpi) if PATCH_T in separators else []
    if listed or bars:
        image = look if areas == [WHOLE_PAGE] else pixels(page, dpi)
        has_content = has_annotations(page) or _has_content(image, dpi, listed, bars)
        return Sheet.MARKED if has_content else Sheet.SEPARATOR
    if is_like_ours:
        return Sheet.UNDECODED
    spoilt = [] if is_only_ours else _spoilt_codes(look, areas, found)
    if spoilt and blank.is_blank(other_sheets.without_ink_at(pixels(page, dpi), spoilt, dpi), dpi):
        return Sheet.UNDECODED
    return Sheet.NONE


def _sharp_look(page: pymupdf.Page, dpi: float, areas: Sequence[Area]) -> Gray:
    """Render the band of a page that holds some areas, and leave the rest white.

    Dense ink is often only a letterhead, and a picture is decoded no further than needed.
    """
    if areas == [WHOLE_PAGE]:
        return pixels(page, dpi)
    size = (page.rect * (dpi / 72)).irect
    top = int(min(area[1] for area in areas) * size.height)
    bottom = max(area[3] for area in areas) * size.height
    clip = pymupdf.Rect(0, top, size.width, bottom) * (72 / dpi)
    band = pixels(page, dpi, clip)[: size.height - top, : size.width]
    look = np.full((size.height, size.width), 255, np.uint8)
    look[top : top + band.shape[0], : band.shape[1]] = band
    return look


def _areas_to_read(rough: Gray, is_only_ours: bool) -> list[Area]:
    if not is_only_ours:
        return codes.dense_areas(rough)
    found = codes.read_codes(rough, [WHOLE_PAGE], only_qr=True)  # ours is large enough for that
    return [WHOLE_PAGE] if any(code.value == OUR_SEPARATOR for code in found) else []


def _has_content(image: Gray, dpi: float, listed: Sequence[Code], bars: Sequence[Points]) -> bool:
    ours = [code.corners for code in listed if code.value == OUR_SEPARATOR]
    placement = own_sheet.placement(image, ours) if ours else None
    if placement is not None:
        return own_sheet.has_content(codes.streaks_erased(image), dpi, placement)
    return other_sheets.has_content(image, dpi, [code.corners for code in listed], bars)


def _spoilt_codes(look: Gray, areas: Sequence[Area], found: Sequence[Code]) -> list[Points]:
    if not found:
        return codes.unread_bars(look, areas)
    return [code.corners for code in found if code.value is None]
