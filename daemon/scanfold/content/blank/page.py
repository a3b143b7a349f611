"""Deciding whether a page may be dropped as blank. Real text, an annotation or a mark keeps it."""

import numpy as np
import pymupdf

from scanfold.content.blank import blobs
from scanfold.content.blank.paper import is_blank as is_blank_paper
from scanfold.content.ocr.lines import Gray
from scanfold.content.ocr.raster import pixels
from scanfold.content.pdf.render import INVISIBLE, capped

MOST_PIXELS = 8e6  # bounds the memory; a page that is so large is judged as A4 anyway
TINT_WEIGHT = 0.5  # of a difference in colour; at full weight, a logo's show-through would count


def is_blank(page: pymupdf.Page) -> bool:
    """Whether a page is blank, judged without OCR: first by its greys, then by its colours."""
    if has_annotations(page) or _has_real_text(page):
        return False
    dpi = capped(blobs.DPI, page.rect, MOST_PIXELS)
    if not is_blank_paper(pixels(page, dpi), dpi):
        return False
    tints = _tints(page, dpi)
    return 255 - tints.min() <= blobs.FAINTEST_MARK or is_blank_paper(tints, dpi)


def _tints(page: pymupdf.Page, dpi: float) -> Gray:
    """Render differences in colour as grey, since yellow ink is nearly as light as paper."""
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(dpi / 72, dpi / 72))
    colours = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, -1)
    planes = np.moveaxis(colours, 2, 0).astype(np.int16, order="C")
    paper = np.median(planes[:, ::8, ::8], axis=(1, 2), keepdims=True).astype(np.int16)
    tint = TINT_WEIGHT * np.ptp(planes - paper, axis=0)
    return np.asarray(255 - tint.clip(max=255), np.uint8)


def _has_real_text(page: pymupdf.Page) -> bool:
    printed = (span for span in page.get_texttrace() if span["type"] != INVISIBLE)
    characters = (chr(code_point) for span in printed for code_point, *_ in span["chars"])
    return any(not character.isspace() for character in characters)


def has_annotations(page: pymupdf.Page) -> bool:
    """Whether a page has a note, a link or a form's field."""
    return bool(page.annot_xrefs())
