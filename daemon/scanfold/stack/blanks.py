"""May a page be dropped as blank? Real text, an annotation or any mark on the paper keeps it."""

import pymupdf

from scanfold.classify.signals import INVISIBLE
from scanfold.pdf.render import capped
from scanfold.read import blank, wear
from scanfold.read.raster import pixels

MOST_PIXELS = 8e6  # bounds the memory; a page that is so large is judged as A4 anyway


def is_blank(page: pymupdf.Page) -> bool:
    """Judge a page without OCR."""
    if has_annotations(page) or _has_real_text(page):
        return False
    dpi = capped(wear.DPI, page.rect, MOST_PIXELS)
    return blank.is_blank(pixels(page, dpi), dpi)


def _has_real_text(page: pymupdf.Page) -> bool:
    printed = (span for span in page.get_texttrace() if span["type"] != INVISIBLE)
    characters = (chr(code_point) for span in printed for code_point, *_ in span["chars"])
    return any(not character.isspace() for character in characters)


def has_annotations(page: pymupdf.Page) -> bool:
    """Whether a page has a note, a link or a form's field."""
    return bool(page.annot_xrefs())
