"""The ZUGFeRD or Factur-X invoice inside a PDF. It is known by its root element, not its name."""

from collections.abc import Iterator
from contextlib import suppress

import pymupdf
from pymupdf import mupdf

from scanfold.content.fields.stated import Statement
from scanfold.content.pdf import MUPDF_ERRORS
from scanfold.field_values import FieldValue

ROOTS = ("CrossIndustryInvoice", "CrossIndustryDocument")  # the second is ZUGFeRD 1
HEADERS = ("ExchangedDocument", "HeaderExchangedDocument")
CREDIT_NOTES = ("81", "83", "261", "262", "296", "308", "381", "396", "532")  # of UNTDID 1001
MOST_ATTACHMENTS = 8  # an invoice brings a few enclosures at most
LARGEST = 2**22  # bytes, unpacked; enough for some thousand items
CHUNK = 2**16  # bytes unpacked at a time


def xml_fields(document: pymupdf.Document) -> dict[str, FieldValue]:
    """Return the fields of the embedded invoice; none if several invoices differ."""
    statements = {_statement(data) for data in _attachments(document)} - {Statement()}
    return statements.pop().fields("xml") if len(statements) == 1 else {}


def _attachments(document: pymupdf.Document) -> Iterator[bytes]:
    with suppress(*MUPDF_ERRORS):
        pdf = mupdf.pdf_specifics(document.this)
        files = mupdf.pdf_load_name_tree(pdf, mupdf.pdf_new_name("EmbeddedFiles"))
        for index in range(min(mupdf.pdf_dict_len(files), MOST_ATTACHMENTS)):
            stream = mupdf.pdf_dict_getp(mupdf.pdf_dict_get_val(files, index), "EF/F")
            with suppress(*MUPDF_ERRORS):
                yield _unpacked(mupdf.pdf_open_stream(stream))


def _unpacked(stream: mupdf.FzStream) -> bytes:
    """Return nothing for a large file. The size that a PDF declares is not to be trusted."""
    data = bytearray()
    chunk = bytearray(CHUNK)
    while len(data) <= LARGEST:
        count = mupdf.fz_read(stream, mupdf.python_mutable_buffer_data(chunk), CHUNK)
        if not count:
            return bytes(data)
        data += chunk[:count]
    return b""


def _statement(data: bytes) -> Statement:
    if b"CrossIndustry" not in data.replace(b"\0", b""):  # the zeros are those of UTF-16
        return Statement()
    from lxml import etree  # type: ignore[import-untyped, unused-ignore]

    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.LxmlError:
        return Statement()
    if root.tag.rpartition("}")[2] not in ROOTS or root.getroottree().docinfo.doctype:
        return Statement()

    def text(*paths: str) -> str:
        found = (root.findtext("{*}" + path.replace("/", "/{*}")) for path in paths)
        return next((value.strip() for value in found if value), "")

    code = text(*(f"{header}/TypeCode" for header in HEADERS))
    currency = text("*/*/InvoiceCurrencyCode")
    # The tax may be given a second time, in the currency of the seller's accounts.
    taxes = root.iterfind("{*}*/{*}*/{*}*/{*}TaxTotalAmount")
    return Statement(
        date=text(*(f"{header}/IssueDateTime/DateTimeString" for header in HEADERS)),
        number=text(*(f"{header}/ID" for header in HEADERS)),
        sender=text("*/*/SellerTradeParty/Name"),
        total=text("*/*/*/GrandTotalAmount"),
        type="credit_note" if code in CREDIT_NOTES else "invoice",
        tax=next((it.text or "" for it in taxes if it.get("currencyID", currency) == currency), ""),
        due=text("*/*/SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString"),
        iban=text("*/*/*/PayeePartyCreditorFinancialAccount/IBANID"),
        currency=currency,
    )
