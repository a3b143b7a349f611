"""Counting the scans that are attached to a PDF. We do not read them, so the report says so."""

from contextlib import suppress
from pathlib import PurePath

import pymupdf

from scanfold.content.pdf import MUPDF_ERRORS
from scanfold.disk.names import is_document

PAGES_TRIED = 20  # of each attached PDF
LARGEST = 2**27  # bytes; a larger attachment is not opened, and counts as unread


def is_portfolio(document: pymupdf.Document) -> bool:
    """Whether the attachments are the content, and the pages only a cover."""
    return bool(document.xref_get_key(document.pdf_catalog(), "Collection")[0] != "null")


def count_unread(document: pymupdf.Document) -> int:
    """Return how many attachments are images, or PDFs with a page that has pictures and no text."""
    count = 0
    with suppress(*MUPDF_ERRORS):
        for index in range(document.embfile_count()):
            info = document.embfile_info(index)
            name = PurePath(info["ufilename"] or info["filename"] or info["name"]).name
            if is_document(name):
                is_pdf = name.lower().endswith(".pdf") and info["size"] < LARGEST
                count += not is_pdf or _lacks_text(document.embfile_get(index))
    return count


def _lacks_text(data: bytes) -> bool:
    with suppress(*MUPDF_ERRORS), pymupdf.open(stream=data) as attached:
        pages = attached.pages(stop=min(PAGES_TRIED, attached.page_count))
        return any(page.get_images() and not page.get_text().strip() for page in pages)
    return True
