"""Telling whether a changed file is the same scan with more pages, or another document."""

from collections.abc import Callable

import pymupdf

from scanfold.content.pdf.render import appearance, forget_decoded

DPI = 150  # fine enough that one altered digit shows


def continues(
    earlier: pymupdf.Document, later: pymupdf.Document, tick: Callable[[], None], least_added: int
) -> bool:
    """Whether `later` is `earlier` with at least `least_added` pages added at its end."""
    if later.page_count < earlier.page_count + least_added:
        return False
    for name in earlier.embfile_names():
        if name not in later.embfile_names():
            return False
        if earlier.embfile_get(name) != later.embfile_get(name):
            return False
    for old, new in zip(earlier.pages(), later.pages(), strict=False):
        tick()
        if _fingerprint(old) != _fingerprint(new):
            return False
        forget_decoded()
    return True


def _fingerprint(page: pymupdf.Page) -> object:
    notes = [annotation.info["content"] for annotation in page.annots()]
    return tuple(page.rect), page.get_text(), notes, appearance(page, DPI)
