"""The greys of a page that paints nothing but one JPEG, as most scans do.

A JPEG stores its greys apart from its colours. Decoding only those takes a tenth of the time that
MuPDF needs to decode the colours and convert them.
"""

import io
import math
from typing import Any

import pymupdf
from pymupdf import mupdf

OTHER_OPERATIONS = (
    "fill_path stroke_path fill_text stroke_text fill_shade fill_image_mask "
    "clip_stroke_path clip_text clip_stroke_text clip_image_mask begin_mask begin_tile"
)
CLIP_SLACK = 1  # points; a clip that cuts no more off the page hides nothing


class SoleJpeg(mupdf.FzDevice2):  # type: ignore[misc]
    """A device that notes a page's one picture, and stops the run at anything else."""

    def __init__(self, page: pymupdf.Rect) -> None:
        super().__init__()
        self.cookie = mupdf.FzCookie()  # pass it to the run, which it stops
        self._page = page + (CLIP_SLACK, CLIP_SLACK, -CLIP_SLACK, -CLIP_SLACK)
        self._picture: tuple[mupdf.FzImage, mupdf.FzMatrix] | None = None
        for name in (*OTHER_OPERATIONS.split(), "fill_image", "clip_path", "begin_group"):
            getattr(self, f"use_virtual_{name}")()

    def _stop(self, *_: Any) -> int:
        self.cookie.m_internal.abort = 1
        return 0

    def _stop_unwanted(self, *_: Any) -> None:
        self._stop()

    fill_path = stroke_path = fill_text = stroke_text = _stop_unwanted
    fill_shade = fill_image_mask = begin_mask = _stop_unwanted
    clip_stroke_path = clip_text = clip_stroke_text = clip_image_mask = _stop_unwanted
    begin_tile = _stop

    def fill_image(self, _: Any, image: Any, matrix: Any, alpha: float, __: Any) -> None:
        """Note the first picture, if it is opaque."""
        if self._picture or alpha != 1:
            self._stop()
        place = mupdf.FzMatrix(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)
        self._picture = mupdf.FzImage(mupdf.ll_fz_keep_image(image)), place

    def clip_path(self, _: Any, path: Any, __: int, matrix: Any, ___: Any) -> None:
        """Allow a rectangle around the whole page."""
        box = mupdf.ll_fz_bound_path(path, None, matrix)
        is_around = pymupdf.Rect(box.x0, box.y0, box.x1, box.y1).contains(self._page)
        if not is_around or not mupdf.ll_fz_path_is_rect(path, matrix):
            self._stop()

    def begin_group(self, *arguments: Any) -> None:
        """Allow a group that changes nothing of what it holds."""
        *_, blend_mode, alpha = arguments
        if blend_mode != mupdf.FZ_BLEND_NORMAL or alpha != 1:
            self._stop()

    def paint(self, painter: mupdf.FzDevice, dpi: float) -> bool:
        """Paint the picture's greys after the run. Return False if the page must be rendered."""
        if self.cookie.m_internal.abort or not self._picture:
            return False
        image, place = self._picture
        size = (dpi / 72 * math.hypot(*side) for side in ((place.a, place.b), (place.c, place.d)))
        greys = _greys(image, *map(math.ceil, size)) if _is_plain_jpeg(image) else None
        if greys:
            decoded = mupdf.fz_new_image_from_pixmap(greys.this, mupdf.FzImage())
            mupdf.fz_fill_image(painter, decoded, place, 1, mupdf.FzColorParams())
        return greys is not None


def _is_plain_jpeg(image: mupdf.FzImage) -> bool:
    fields = image.m_internal
    if fields.mask or fields.use_colorkey or fields.use_decode or not fields.colorspace:
        return False
    space = image.colorspace()
    is_jpeg = mupdf.fz_compressed_image_type(image) == mupdf.FZ_IMAGE_JPEG
    return is_jpeg and bool(mupdf.fz_colorspace_is_gray(space) or mupdf.fz_colorspace_is_rgb(space))


def _greys(image: mupdf.FzImage, width: int, height: int) -> pymupdf.Pixmap | None:
    """Decode a JPEG at no less than a size. Return None for a damaged one, which MuPDF may mend."""
    from PIL.JpegImagePlugin import JpegImageFile

    stored = mupdf.ll_fz_compressed_image_buffer(image.m_internal).buffer
    data = mupdf.FzBuffer(mupdf.ll_fz_keep_buffer(stored)).fz_buffer_extract_copy()
    try:
        with JpegImageFile(io.BytesIO(data)) as jpeg:
            if jpeg.size != (image.w(), image.h()):
                return None
            jpeg.draft("L", (max(1, width), max(1, height)))
            if jpeg.mode != "L":
                return None
            return pymupdf.Pixmap(pymupdf.csGRAY, *jpeg.size, jpeg.tobytes(), 0)
    except (OSError, SyntaxError):
        return None
