"""Checking an output before it is delivered."""

import unicodedata
from collections import Counter

import pymupdf

from scanfold.content.pdf.opening import is_encrypted
from scanfold.content.pdf.render import forget_decoded
from scanfold.errors import DocumentError, ErrorCode

EXTRACTED = 0.97  # of the letters; MuPDF folds some, and drops one that lies on another like it


def check_whole(source: pymupdf.Document, output: pymupdf.Document, page_count: int) -> None:
    """Raise DocumentError unless the output has its pages, and its source's encryption."""
    if output.page_count != page_count:
        raise _failure(f"has {output.page_count} pages instead of {page_count}")
    if is_encrypted(source) != is_encrypted(output):
        raise _failure("is not encrypted as the original is")
    if output.is_repaired:
        raise _failure("has a broken index")


def holds_text(page: pymupdf.Page, text: str) -> bool:
    """Whether the letters of a text can be extracted from a page."""
    wanted = _letters(text)
    found = _letters(page.get_text(flags=0, clip=pymupdf.INFINITE_RECT()))
    forget_decoded()
    needed = max(int(EXTRACTED * wanted.total()), min(wanted.total(), 1))
    return (wanted & found).total() >= needed


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKD", text)))


def _failure(fault: str) -> DocumentError:
    return DocumentError(
        ErrorCode.VERIFICATION_FAILED,
        f"The searchable copy {fault}, so it was not delivered. "
        "Print the file to a new PDF, and try that.",
    )
