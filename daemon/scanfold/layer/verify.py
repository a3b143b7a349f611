"""Checking an output before it is delivered."""

import unicodedata
from collections import Counter
from collections.abc import Callable

import pymupdf

from scanfold.errors import DocumentError, ErrorCode
from scanfold.pdf.opening import is_encrypted
from scanfold.pdf.render import forget_decoded

EXTRACTED = 0.97  # MuPDF folds some characters, and drops one that lies on another like it


def verify(
    source: pymupdf.Document,
    output: pymupdf.Document,
    read: dict[int, Callable[[], str]],
    tick: Callable[[], None],
) -> None:
    """`read` gives the text that was read, by page number."""
    if output.page_count != source.page_count:
        raise _failure(f"has {output.page_count} pages instead of {source.page_count}")
    if is_encrypted(source) != is_encrypted(output):
        raise _failure("is not encrypted as the original is")
    for number, text in read.items():
        tick()
        if not holds_text(output[number - 1], text()):
            raise _failure(f"lacks words that were read on page {number}")


def holds_text(page: pymupdf.Page, text: str) -> bool:
    wanted = _letters(text)
    found = _letters(page.get_text(flags=0, clip=pymupdf.INFINITE_RECT()))
    forget_decoded()
    return (wanted & found).total() >= int(EXTRACTED * wanted.total()) + (wanted.total() == 1)


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKD", text)))


def _failure(fault: str) -> DocumentError:
    message = f"The searchable copy {fault}, so it was not delivered. Print the file to a new PDF and drop that in."
    return DocumentError(ErrorCode.VERIFICATION_FAILED, message)
