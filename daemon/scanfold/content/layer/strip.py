"""Taking a useless hidden layer off a page, so that its words are not found beside ours."""

from typing import Any

import pymupdf
from pymupdf import mupdf

from scanfold.content.classify.signals import Structure, measure
from scanfold.content.pdf.render import INVISIBLE, appearance, unrotated

CHECK_DPI = 72


class _HiddenGlyphs(mupdf.PdfSanitizeFilterOptions2):  # type: ignore[misc]
    """Tells MuPDF's content filter to drop invisible glyphs, and those at the given origins."""

    def __init__(self, origins: set[tuple[int, int]], to_page: pymupdf.Matrix) -> None:
        super().__init__()
        self._origins = origins
        self._to_page = to_page
        self.use_virtual_text_filter()

    def text_filter(
        self, _: Any, __: Any, ___: Any, trm: Any, ctm: Any, box: Any, mode: int, *alphas: float
    ) -> int:
        """Return 1 to drop a glyph. MuPDF calls this for each."""
        placed = mupdf.ll_fz_concat(trm, ctm)
        x, y = pymupdf.Point(placed.e, placed.f) * self._to_page
        near = ((round(x) + dx, round(y) + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1))
        return int(mode == INVISIBLE or not self._origins.isdisjoint(near))


class _Filter(mupdf.PdfFilterFactory2):  # type: ignore[misc]
    """Makes MuPDF's sanitising filter for each stream of a page."""

    def __init__(self, glyphs: _HiddenGlyphs) -> None:
        super().__init__()
        self._glyphs = glyphs
        self.use_virtual_filter()

    def filter(self, _: Any, *stream: Any) -> Any:
        return mupdf.ll_pdf_new_sanitize_filter(*stream, self._glyphs.internal())


def strip_hidden_text(page: pymupdf.Page) -> None:
    """Remove the text that is invisible or lies under a picture. This changes the page."""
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
        factory = _Filter(_HiddenGlyphs(origins, to_page))
        options = mupdf.PdfFilterOptions()
        options.recurse = options.instance_forms = 1
        options.add_factory(factory.internal())
        target = mupdf.pdf_page_from_fz_page(page.this)
        mupdf.pdf_filter_page_contents(target.doc(), target, options)


def strips_cleanly(page: pymupdf.Page) -> bool:
    """Whether stripping removes all hidden text, and keeps the page's look and its visible text.

    This strips the page to find out, so pass one that will not be saved.
    """
    look = appearance(page, CHECK_DPI)
    before = _structure(page)
    strip_hidden_text(page)
    looks_the_same = appearance(page, CHECK_DPI) == look
    after = _structure(page)
    return looks_the_same and after.visible_chars == before.visible_chars and not after.hidden_chars


def _structure(page: pymupdf.Page) -> Structure:
    with unrotated(page):
        return measure(page)
