"""Taking a useless hidden layer off a page, so that its words are not found beside ours."""

from typing import Any

import pymupdf
from pymupdf import mupdf

from scanfold.classify.signals import measure
from scanfold.pdf.render import appearance, unrotated

INVISIBLE = 3  # a text render mode
CHECK_DPI = 72


class _HiddenGlyphs(mupdf.PdfSanitizeFilterOptions2):  # type: ignore[misc]
    """Tells MuPDF's content filter which glyphs to drop: invisible ones, and those at the given origins."""

    def __init__(self, origins: set[tuple[int, int]], to_page: pymupdf.Matrix) -> None:
        super().__init__()
        self._origins = origins
        self._to_page = to_page
        self.use_virtual_text_filter()

    def text_filter(
        self, _: Any, __: Any, ___: Any, trm: Any, ctm: Any, box: Any, mode: int, *alphas: float
    ) -> int:
        placed = mupdf.ll_fz_concat(trm, ctm)
        x, y = pymupdf.Point(placed.e, placed.f) * self._to_page
        near = ((round(x) + dx, round(y) + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1))
        return int(mode == INVISIBLE or not self._origins.isdisjoint(near))


def strip_hidden_text(page: pymupdf.Page) -> None:
    with unrotated(page):
        hidden = measure(page).hidden
        origins = {
            (round(x), round(y))
            for span in hidden
            if span["type"] != INVISIBLE
            for _, _, (x, y), _ in span["chars"]
        }
        to_page = page.transformation_matrix
    if hidden:
        glyphs = _HiddenGlyphs(origins, to_page)
        options = pymupdf._make_PdfFilterOptions(
            recurse=1, instance_forms=1, sanitize=1, sopts=glyphs
        )
        target = mupdf.pdf_page_from_fz_page(page.this)
        mupdf.pdf_filter_page_contents(target.doc(), target, options)


def strips_cleanly(page: pymupdf.Page) -> bool:
    """Try it, on a page that will not be saved: the page must look the same, and keep all its visible text."""
    before = appearance(page, CHECK_DPI), _count(page)[0], 0
    strip_hidden_text(page)
    return (appearance(page, CHECK_DPI), *_count(page)) == before


def _count(page: pymupdf.Page) -> tuple[int, int]:
    with unrotated(page):
        structure = measure(page)
    return structure.visible_chars, structure.hidden_chars
