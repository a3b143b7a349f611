"""Finding words that were covered on purpose by an opaque box, so that we never export them."""

from collections.abc import Callable

import numpy as np
import pymupdf

from scanfold.content.pdf.render import EVERYWHERE, capped, render_gray, unrotated
from scanfold.types import Box

DPI = 110
MOST_PIXELS = 4e6
FLAT = 6  # grey levels; where a letter shows, however faintly, the pixels differ by more
COVERS = ("fill-path", "stroke-path", "fill-image", "fill-imgmask")
THINNEST_COVER = 3  # points; a thinner path is a rule
LARGEST_COVER = 0.9  # of the page; a larger picture or shape is the scan or a background


def cover_test(page: pymupdf.Page) -> Callable[[Box, bool], bool] | None:
    """Return a function that tells whether a word is covered, or None if nothing covers any.

    It takes the word's box, and whether the word is in our text layer.
    """
    with unrotated(page):
        painted = page.get_bboxlog()
        # Whatever is painted before all text, or is the scan itself, covers nothing.
        first_text = next(
            (at for at, (what, _) in enumerate(painted) if what.endswith("-text")), None
        )
        later = painted[first_text:] if first_text is not None else []
        covers = [pymupdf.Rect(box) for what, box in later if what in COVERS]
        covers += [annotation.rect for annotation in page.annots()]
        covers = [box for box in covers if min(box.width, box.height) > THINNEST_COVER]
        covers = [box for box in covers if box.get_area() < LARGEST_COVER * page.rect.get_area()]
    if not covers:
        return None
    rasters: dict[bool, np.ndarray] = {}
    dpi = capped(DPI, page.rect, MOST_PIXELS)

    def is_covered(box: Box, is_ours: bool) -> bool:
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        if not any(cover.x0 <= x < cover.x1 and cover.y0 <= y < cover.y1 for cover in covers):
            return False
        word = pymupdf.Rect(box)
        if is_ours not in rasters:  # for our layer, leave out a label that is printed on the box
            with unrotated(page):
                pixmap = render_gray(page, dpi, without_text=[EVERYWHERE] if is_ours else [])
            rasters[is_ours] = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.h, pixmap.w)
        across, down = word.width / 10, word.height / 5
        inner = word + (across, down, -across, -down)
        left, top, right, bottom = (max(0, round(edge * dpi / 72)) for edge in inner)
        pixels = rasters[is_ours][top : bottom + 1, left : right + 1]
        return bool(pixels.size and np.ptp(pixels) < FLAT)

    return is_covered
