"""Recognising a picture that lies behind several pages, such as a slide's backdrop, as no scan."""

import hashlib
import re

import pymupdf

NEIGHBOURS = (-1, 1, -2, 2)  # the pages that are compared with a page


def has_template(page: pymupdf.Page) -> bool:
    """Whether the largest picture that a page paints is also painted on a page near it."""
    own, document = _largest_painted(page), page.parent
    near = (page.number + step for step in NEIGHBOURS)
    for other in (
        _largest_painted(document[index]) for index in near if 0 <= index < len(document)
    ):
        if own and other and (own == other or _are_copies(document, own, other)):
            return True
    return False


def _largest_painted(page: pymupdf.Page) -> int | None:
    """Return the xref of the largest picture that a page paints.

    This reads the page's contents, since its resources may list the pictures of all pages.
    """
    painted = set(re.findall(rb"/([^\s/]+)\s+Do\b", page.read_contents()))
    sizes = {
        xref: width * height
        for xref, _, width, height, _, _, _, name, _, form in page.get_images(full=True)
        if name.encode(errors="replace") in painted or (form and _is_painted(page, form, painted))
    }
    return max(sizes, key=sizes.__getitem__, default=None)


def _is_painted(page: pymupdf.Page, form: int, painted: set[bytes]) -> bool:
    return any(
        xref == form and name.encode(errors="replace") in painted
        for xref, name, *_ in page.get_xobjects()
    )


def _are_copies(document: pymupdf.Document, *xrefs: int) -> bool:
    if len({document.xref_get_key(xref, "Length") for xref in xrefs}) > 1:
        return False
    return len({hashlib.sha256(document.xref_stream_raw(xref)).digest() for xref in xrefs}) == 1
