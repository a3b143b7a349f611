"""Judging the gaps between the pages of searchable PDFs."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import pymupdf

from scanfold.content.boundaries.cues import Cues, cues_of
from scanfold.content.boundaries.gap import FirstDocument, Gap
from scanfold.content.boundaries.gaps import judge
from scanfold.content.boundaries.numbering import page_numbers
from scanfold.content.boundaries.rows import PageRows, rows_of
from scanfold.content.fields.invoice_xml import xml_fields
from scanfold.content.pdf import MUPDF_ERRORS

# Unless we are asked to split, only so many pages at the start and at the end are looked at.
FIRST_PAGES, LAST_PAGES = 24, 6

Tick = Callable[[], None]


def gaps_before(pages: Iterable[tuple[pymupdf.Document, int]], tick: Tick) -> list[Gap]:
    """Return the gap before each page, which is given by its file and its number."""
    return list(judge(_cues(_rows(document, number, tick)) for document, number in pages))


def first_document(document: pymupdf.Document, tick: Tick) -> FirstDocument:
    """Tell where the first document in a file ends, if another one follows it."""
    if is_e_invoice(document):
        return FirstDocument()
    every = range(1, document.page_count + 1)
    numbers = sorted({*every[:FIRST_PAGES], *every[-LAST_PAGES:]})
    pages = [_rows(document, number, tick) for number in numbers]
    last_page = None
    for at, gap in enumerate(judge(map(_cues, pages[: _worth_judging(numbers, pages)]))):
        if gap.is_likely_post:
            last_page = last_page or numbers[at - 1]
        if gap.is_surely_post:
            return FirstDocument(last_page, numbers[at])
    return FirstDocument(last_page)


def is_e_invoice(document: pymupdf.Document) -> bool:
    """Whether a file has an invoice's XML, and so is one document, whatever is appended to it."""
    return bool(xml_fields(document))


def _worth_judging(numbers: Sequence[int], pages: Sequence[PageRows]) -> int:
    """Return how many pages to judge. Those at the end whose page numbers count on are left out."""
    shifts = [
        {printed.number - number for printed in page_numbers(page.rows)}
        for number, page in zip(numbers, pages, strict=True)
    ]
    shifts[0].add(0)  # a first page often has no number
    breaks = [at for at in range(1, len(pages)) if not shifts[at] & shifts[at - 1]]
    return breaks[-1] + 2 if breaks else 0


def _rows(document: pymupdf.Document, number: int, tick: Tick) -> PageRows:
    tick()
    with suppress(*MUPDF_ERRORS):
        return rows_of(document[number - 1])
    return PageRows([], 0, 0)


def _cues(page: PageRows) -> Cues | None:
    return cues_of(page, datetime.date.today())
