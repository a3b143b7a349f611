"""A page's pixels, as the readers take them."""

from collections.abc import Sequence

import numpy as np
import pymupdf

from scanfold.content.ocr.lines import Gray
from scanfold.content.pdf.render import capped, render_gray
from scanfold.types import Box

FINEST_DPI = 300  # more adds cost and no words
COARSEST_DPI = 70  # a coarser scan is enlarged to this
DRAWN_DPI = 220  # for outlines and garbled text, which are sharp at any size
SMALLEST_PAPER = 210.5  # points of the longer side, a quarter of A4's
SHADOW = 0.2  # of a line's height, that is painted over around it
TINY_PICTURES = 2000  # a picture so small that this many fit on the page does not set the dpi


def pixels(
    page: pymupdf.Page,
    dpi: float,
    clip: pymupdf.Rect | None = None,
    without_text: Sequence[Box] = (),
) -> Gray:
    """Render a page or a part of it, leaving out the text in `without_text`. Read-only."""
    pixmap = render_gray(page, dpi, clip, without_text)
    return np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width)


def blank_out(image: Gray, area: pymupdf.Rect, dpi: float, tone: int) -> None:
    """Paint over a line of text, and over the shadow or the picture of it that may lie beneath."""
    margin = SHADOW * min(area.width, area.height)
    left, top, right, bottom = (
        max(0, round(edge * dpi / 72)) for edge in area + (-margin, -margin, margin, margin)
    )
    image[top:bottom, left:right] = tone


def reading_dpi(page: pymupdf.Page, drawn: bool) -> float:
    """Follow the scan's own resolution, so that its pixels are neither blurred nor invented."""
    found = [DRAWN_DPI] if drawn else []
    for image in page.get_image_info():
        matrix = pymupdf.Matrix(image["transform"])
        across = abs(pymupdf.Point(matrix.a, matrix.b))
        down = abs(pymupdf.Point(matrix.c, matrix.d))
        if across * down > page.rect.get_area() / TINY_PICTURES:
            found.append(72 * max(image["width"] / across, image["height"] / down))
    # A page may be far smaller than the paper was, if whoever made it guessed the resolution.
    finest = FINEST_DPI * max(1, SMALLEST_PAPER / max(page.rect.width, page.rect.height))
    wanted = max(*found, COARSEST_DPI) if found else DRAWN_DPI
    return capped(min(wanted, finest), page.rect)
