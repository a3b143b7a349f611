"""A document's fields, each from the most exact source that has it."""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import TypeVar

import pymupdf

from scanfold.content.fields.cells import sheet_of
from scanfold.content.fields.date import page_date
from scanfold.content.fields.invoice_xml import xml_fields
from scanfold.content.fields.layout import Sheet
from scanfold.content.fields.number import page_number
from scanfold.content.fields.parties import OwnNames, named_addressees
from scanfold.content.fields.qr import code_fields
from scanfold.content.fields.sender import page_sender
from scanfold.content.fields.sender_rules import ruled_sender
from scanfold.content.fields.total import PrintedTotal, page_total
from scanfold.content.pdf import MUPDF_ERRORS
from scanfold.content.pdf.colours import without_colour_profiles
from scanfold.field_values import Fields, FieldValue, Total
from scanfold.report import DoubtfulNumber

PAGES_AT_EACH_END = 2  # the pages between them are not looked at
SOURCE_NAMES = {"xml": "The embedded XML", "qr": "The payment code"}

Value = TypeVar("Value", bound=FieldValue)


def fields_of(
    document: pymupdf.Document,
    doubtful: Sequence[DoubtfulNumber],
    senders: Mapping[str, Sequence[str]],
    own_names: Sequence[str],
    today: datetime.date,
) -> tuple[Fields, str | None]:
    """Return a searchable PDF's fields, and a message if its sources disagree on the total."""
    own = OwnNames(own_names)
    xml = xml_fields(document)
    with without_colour_profiles():
        sheets, codes = _read_pages(document)
    printed = page_total(sheets, doubtful)
    date = xml.date or _agreed(code.date for code in codes)
    sender = xml.sender or _agreed(code.sender for code in codes)
    number = xml.number or _agreed(code.number for code in codes)
    code_total = _agreed(code.total for code in codes)
    if sender is None:
        sender = _sender(sheets, senders, own)
    elif own.has(sender.value):  # the office issued it, so any other name is the addressee's
        sender = None
    fields = Fields(
        date=date or page_date(sheets, today),
        sender=sender,
        number=number or page_number(sheets, own, today),
        total=xml.total or code_total or (printed.total if printed else None),
    )
    return fields, _disagreement(xml.total, printed) or _disagreement(code_total, printed)


def _read_pages(document: pymupdf.Document) -> tuple[list[Sheet], list[Fields]]:
    sheets, codes = [], []
    indexes = range(document.page_count)
    for index in sorted({*indexes[:PAGES_AT_EACH_END], *indexes[-PAGES_AT_EACH_END:]}):
        with suppress(*MUPDF_ERRORS):
            page = document[index]
            sheet = sheet_of(page, index + 1)
            if sheet.cells:
                sheets.append(sheet)
            codes += code_fields(page, sheet)
    return sheets, codes


def _agreed(values: Iterable[Value | None]) -> Value | None:
    """Codes that differ, such as those of instalments, say nothing about the whole."""
    given = [value for value in values if value]
    return given[0] if len({value.value for value in given}) == 1 else None


def _sender(
    sheets: Sequence[Sheet], senders: Mapping[str, Sequence[str]], own: OwnNames
) -> FieldValue | None:
    if not sheets:
        return None
    addressee = named_addressees(sheets[0])
    return ruled_sender(sheets, senders, own, addressee) or page_sender(sheets[0], own, addressee)


def _disagreement(stated: Total | None, printed: PrintedTotal | None) -> str | None:
    """A page may have two totals, such as one before and one after a deposit. Either will do."""
    if stated is None or printed is None or not printed.is_confirmed:
        return None
    if abs(Decimal(stated.value)) in {abs(Decimal(printed.total.value)), *printed.all_totals}:
        return None
    return (
        f"{SOURCE_NAMES[stated.from_]} gives a total of {stated.value}, but page "
        f"{printed.total.page} says {printed.total.value}, which its sums confirm. "
        "Check the amount before paying."
    )
