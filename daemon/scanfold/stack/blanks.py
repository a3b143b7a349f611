"""May a page be dropped as blank? Real text, an annotation or any mark on the paper keeps it."""

import pymupdf

from scanfold.classify.signals import INVISIBLE
from scanfold.pdf.render import capped
from scanfold.read import blank
from scanfold.read.raster import pixels

MOST_PIXELS = 8e6


def is_blank(page: pymupdf.Page) -> bool:
    """Judge a page without OCR."""
    printed = (span for span in page.get_texttrace() if span["type"] != INVISIBLE)
    if has_annotations(page) or any(chr(c[0]).strip() for span in printed for c in span["chars"]):
        return False
    dpi = capped(blank.DPI, page.rect, MOST_PIXELS)
    return blank.is_blank(pixels(page, dpi), dpi)


def has_annotations(page: pymupdf.Page) -> bool:
    """Whether a page has a note, a link or a form's field."""
    return bool(page.annot_xrefs())
