"""A document's fields, each from the most exact source that has it."""

import datetime
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

import pymupdf

from scanfold.content.fields.cells import sheet_of
from scanfold.content.fields.evidence import Choice
from scanfold.content.fields.invoice_xml import xml_fields
from scanfold.content.fields.known import recognised, ruled_sender
from scanfold.content.fields.layout import Sheet
from scanfold.content.fields.page import DocumentPages
from scanfold.content.fields.qr import code_fields
from scanfold.content.fields.spelling import count_phrases, squeezed
from scanfold.content.pdf import MUPDF_ERRORS
from scanfold.field_values import Extraction, Fields, FieldValue, KnownSender, Total
from scanfold.report import DoubtfulNumber, Page

PAGES_AT_EACH_END = 2  # the pages between them are not looked at
SOURCE_NAMES = {"xml": "The embedded XML", "qr": "The payment code"}
# What has to agree with the page. A code's page is often a scan, whose numbers OCR may misread.
COMPARED = {"xml": ("total", "iban", "number", "date", "type"), "qr": ("total", "iban")}

Stated = dict[str, FieldValue]


def extract(
    document: pymupdf.Document,
    doubtful: Sequence[DoubtfulNumber],
    senders: Mapping[str, Sequence[str]],
    own_names: Sequence[str],
    today: datetime.date,
    known: Sequence[KnownSender] = (),
    read: Sequence[Page] = (),
) -> Extraction:
    """Return a searchable PDF's fields, its guesses, and what identifies its sender.

    `doubtful` and `read` are the report's numbers and pages, which say what OCR was unsure of.
    """
    xml = xml_fields(document)
    sheets, codes = read_pages(document, doubtful, read)
    stated = codes | xml
    pages = DocumentPages(sheets, own_names, today) if sheets else None
    seller = stated["sender"].value if "sender" in stated else ""
    is_ours = count_phrases(seller, own_names)  # then any other name on it is the addressee's
    identifiers = [] if is_ours else _identifiers(pages, stated, own_names)
    regular = recognised(identifiers, pages, known) if pages else None

    printed = pages.choices(regular.day_first if regular else None) if pages else {}
    chosen = printed | {name: Choice(value, True) for name, value in stated.items()}
    text = "\n".join(pages.lines_for_rules()) if pages and senders else ""
    ruled = ruled_sender(f"{seller}\n{text}" if "sender" in xml else text, senders, own_names)
    sender = _sender(chosen.get("sender", Choice()), ruled, regular)
    chosen["sender"] = Choice() if is_ours else sender
    _settle_amounts(chosen, pages)

    sure = {name: choice.found for name, choice in chosen.items() if choice.is_sure}
    guessed = {name: choice.found for name, choice in chosen.items() if not choice.is_sure}
    return Extraction(
        fields=Fields.model_validate(sure),
        guesses=Fields.model_validate(guessed),
        dispute=_dispute(xml, printed) or _dispute(codes, printed),
        identifiers=tuple(identifiers),
        numeric_dates=tuple(dict.fromkeys(pages.numeric_dates())) if pages else (),
    )


def read_pages(
    document: pymupdf.Document, doubtful: Sequence[DoubtfulNumber], read: Sequence[Page] = ()
) -> tuple[list[Sheet], Stated]:
    """Return the pages' text, and what their codes agree on. Those of instalments differ."""
    sheets, codes = [], []
    unsure = {page.number: page.ocr.doubtful_words for page in read if page.ocr}
    indexes = range(document.page_count)
    for index in sorted({*indexes[:PAGES_AT_EACH_END], *indexes[-PAGES_AT_EACH_END:]}):
        with suppress(*MUPDF_ERRORS):
            sheet = sheet_of(document[index], doubtful)
            if sheet:
                sheet.doubtful_words = unsure.get(index + 1, ())
                sheets.append(sheet)
            codes += code_fields(document[index], sheet.text if sheet else "")
    agreed = {
        name: field
        for code in reversed(codes)
        for name, field in code.items()
        if all(other.get(name, field).value == field.value for other in codes)
    }
    return sheets, agreed


def _identifiers(
    pages: DocumentPages | None, stated: Stated, own_names: Sequence[str]
) -> list[str]:
    found = list(pages.identifiers()) if pages else []
    found += [f"iban:{stated['iban'].value}"] if "iban" in stated else []
    own = [squeezed(name) for name in own_names if squeezed(name)]
    values = {identifier: squeezed(identifier.partition(":")[2]) for identifier in found}
    return [
        it
        for it, value in values.items()
        if not any(name in value or value in name for name in own)
    ]


def _sender(found: Choice, ruled: str | None, regular: KnownSender | None) -> Choice:
    if ruled:
        return Choice(FieldValue(value=ruled, from_="rule"), True)
    if regular and regular.by_person:
        return Choice(FieldValue(value=regular.name, from_="learned"), True)
    if regular and found.found:
        return Choice(found.found.model_copy(update={"value": regular.name}), found.is_sure)
    return found


def _settle_amounts(chosen: dict[str, Choice], pages: DocumentPages | None) -> None:
    """Give the type and the amounts one sign, and a net amount and a tax that add up."""
    kind, total = chosen.get("type", Choice()), chosen.get("total", Choice())
    stated_tax = chosen.pop("tax", None)
    if kind.value == "other_kind":
        del chosen["type"]
    if not isinstance(total.found, Total):
        return
    amount, is_sure, currency = Decimal(total.found.value), total.is_sure, total.found.currency
    may_be_credit = any(it.value == "credit_note" and "title" in it.evidence for it in kind.ranked)
    if amount > 0 and (kind.value == "credit_note" or may_be_credit):
        amount = -amount if kind.value == "credit_note" else amount
        is_sure = is_sure and kind.is_sure
    elif kind.found and kind.value == "invoice" and amount < 0:
        credit_note = kind.found.model_copy(update={"value": "credit_note"})
        chosen["type"] = Choice(credit_note, kind.is_sure and is_sure)
    chosen["total"] = Choice(total.found.model_copy(update={"value": f"{amount:f}"}), is_sure)
    tax = stated_tax or (pages.sums.tax(abs(amount)) if pages else Choice())
    if tax.found:
        share = Decimal(tax.found.value).copy_sign(amount) + 0  # adding 0 takes the sign off a zero
        found = Total.model_validate(dict(tax.found, value=f"{share:f}", currency=currency))
        net = Total(value=f"{amount - share:f}", from_=found.from_, currency=currency)
        chosen["tax"] = Choice(found, is_sure and tax.is_sure)
        # A total may hold more than net and tax, such as a balance that is carried forward.
        if not tax.ranked or {*tax.ranked[0].evidence} - {"labelled", "of_one_item"}:
            chosen["net"] = Choice(net, is_sure and tax.is_sure)


def _dispute(stated: Stated, printed: Mapping[str, Choice]) -> str | None:
    """Return a message if the page is sure of one value, and a machine states one that it lacks."""
    for name, field in stated.items():
        page = printed.get(name, Choice())
        if name not in COMPARED[field.from_] or not page.found or not page.is_sure:
            continue
        if name == "total":  # a page may have two, such as one before and one after a deposit
            amount, best = abs(Decimal(field.value)), Decimal(page.ranked[0].value)
            same = [it for it in page.ranked if Decimal(it.value) == amount]
            agrees = any(amount >= best or "total_label" in it.evidence for it in same)
        elif name == "type":  # XML knows only invoices and credit notes
            is_negative = stated.get("total", field).value.startswith("-")
            agrees = page.value != "credit_note" or field.value == "credit_note" or is_negative
        else:
            agrees = any(squeezed(field.value) == squeezed(it.value) for it in page.ranked)
        if not agrees:
            return (
                f"{SOURCE_NAMES[field.from_]} gives the {name.replace('iban', 'IBAN')} as "
                f"{field.value}, but page {page.found.page} says {page.value}. Check before paying."
            )
    return None
