"""Words under an opaque box. They were covered on purpose, so no text that we export has them."""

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


def cover_test(page: pymupdf.Page) -> Callable[[Box, bool], bool]:
    """Return a test of whether the word in a box is covered. It is told if that is in our layer."""
    with unrotated(page):
        painted = page.get_bboxlog()
        # Whatever is painted before all text, or is the scan itself, covers nothing.
        shown = next((at for at, (what, _) in enumerate(painted) if what.endswith("-text")), None)
        later = painted[shown:] if shown is not None else []
        covers = [pymupdf.Rect(box) for what, box in later if what in COVERS]
        covers += [annotation.rect for annotation in page.annots()]
        covers = [box for box in covers if min(box.width, box.height) > THINNEST_COVER]
        covers = [box for box in covers if box.get_area() < 0.9 * page.rect.get_area()]
    rasters: dict[bool, np.ndarray] = {}
    dpi = capped(DPI, page.rect, MOST_PIXELS)

    def is_covered(box: Box, is_ours: bool) -> bool:
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        if not any(one.x0 <= x < one.x1 and one.y0 <= y < one.y1 for one in covers):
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
