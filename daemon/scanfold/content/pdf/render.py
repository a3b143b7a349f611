"""Rendering a page, or a part of it, with or without its text."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pymupdf
from pymupdf import mupdf

from scanfold.content.pdf.sole_jpeg import SoleJpeg
from scanfold.types import Box

EVERYWHERE = (-1e6, -1e6, 1e6, 1e6)
INVISIBLE = 3  # a span's type, which is its text render mode
# Annotations that show as icons, which OCR takes for letters.
ICONS = (mupdf.PDF_ANNOT_TEXT, mupdf.PDF_ANNOT_FILE_ATTACHMENT, mupdf.PDF_ANNOT_SOUND)
MOST_PIXELS = 36e6  # A2 at 300 dpi; a larger page gets a lower resolution
LONGEST_SIDE = 30000  # OpenCV and Tesseract count pixels in 16 bits

# Nothing here needs exact colours, and setting up a colour profile takes 3 ms for every file.
pymupdf.TOOLS.set_icc(False)


@contextmanager
def unrotated(page: pymupdf.Page) -> Iterator[int]:
    """Take /Rotate off for a while, so that pixels, text and paths share a frame. Yield it."""
    rotation = page.rotation
    if rotation:
        page.set_rotation(0)
    try:
        yield rotation
    finally:
        if rotation:
            page.set_rotation(rotation)


def capped(dpi: float, area: pymupdf.Rect, most_pixels: float = MOST_PIXELS) -> float:
    """Lower a resolution until the area fits within `most_pixels` and LONGEST_SIDE."""
    by_area = math.sqrt(most_pixels / max(area.get_area(), 1))
    return float(min(dpi, 72 * by_area, 72 * LONGEST_SIDE / max(area.width, area.height, 1)))


def render_gray(
    page: pymupdf.Page,
    dpi: float,
    clip: pymupdf.Rect | None = None,
    without_text: Sequence[Box] = (),
    to_compare: bool = False,
) -> pymupdf.Pixmap:
    """Render with the glyphs in `without_text` left out, so that what lies under a stamp shows.

    A page that is one JPEG takes a quicker way, which gives slightly other greys. Set `to_compare`
    if the pixels are to be compared with those of another rendering.
    """
    bounds = page.rect if clip is None else clip
    zoom = mupdf.fz_scale(dpi / 72, dpi / 72)
    area = mupdf.fz_round_rect(
        mupdf.fz_transform_rect(mupdf.FzRect(bounds.x0, bounds.y0, bounds.x1, bounds.y1), zoom)
    )
    gray = mupdf.FzColorspace(mupdf.FzColorspace.Fixed_GRAY)
    pixmap = mupdf.fz_new_pixmap_with_bbox(gray, area, mupdf.FzSeparations(), 0)
    mupdf.fz_clear_pixmap_with_value(pixmap, 255)
    painter = mupdf.fz_new_draw_device(zoom, pixmap)
    jpeg = SoleJpeg(page.rect)
    if not to_compare:
        _run(page, jpeg, without_text, jpeg.cookie)
    if not jpeg.paint(painter, dpi):
        _run(page, painter, without_text, mupdf.FzCookie())
    mupdf.fz_close_device(painter)
    return pymupdf.Pixmap("raw", pixmap)


def _run(
    page: pymupdf.Page, device: mupdf.FzDevice, without_text: Sequence[Box], cookie: mupdf.FzCookie
) -> None:
    """Send all that a page shows to a device, and close that."""
    if without_text:
        device = mupdf.fz_new_culling_device_with_rects2(
            device, [mupdf.ll_fz_make_rect(*box) for box in without_text]
        )
    how = device, mupdf.FzMatrix(), cookie
    mupdf.fz_run_page_contents(page.this, *how)
    for annotation in page.annots():
        if annotation.type[0] not in ICONS:
            mupdf.pdf_run_annot(annotation.this, *how)
    mupdf.fz_run_page_widgets(page.this, *how)
    mupdf.fz_close_device(device)


def appearance(page: pymupdf.Page, dpi: float) -> bytes:
    """Return a digest of how a page looks, annotations included."""
    zoom = capped(dpi, page.rect, 8e6) / 72
    return bytes(page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom)).digest)


def forget_decoded() -> None:
    """Empty MuPDF's cache of decoded images, which would otherwise grow with the page count."""
    pymupdf.TOOLS.store_shrink(100)
    pymupdf.TOOLS.reset_mupdf_warnings()
