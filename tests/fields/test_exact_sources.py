import json

import pymupdf
import pytest

from scanfold.content.fields import invoice_xml
from scanfold.field_values import Fields
from tests.fields.papers import LETTERHEAD, SUMS, paper, read, with_code

XML = """{doctype}<r:CrossIndustryInvoice xmlns:r="urn:r" xmlns="urn:a">
<r:ExchangedDocument><ID>X-1</ID><TypeCode>{code}</TypeCode>
  <IssueDateTime><DateTimeString>20240305</DateTimeString></IssueDateTime></r:ExchangedDocument>
<r:SupplyChainTradeTransaction>
  <Agreement><SellerTradeParty><Name>{name}</Name></SellerTradeParty></Agreement>
  <Settlement><InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>
    <Means><PayeePartyCreditorFinancialAccount><IBANID>DE89 3704 0044 0532 0130 00</IBANID>
    </PayeePartyCreditorFinancialAccount></Means>
    <SpecifiedTradePaymentTerms><DueDateDateTime><DateTimeString>20240404</DateTimeString>
    </DueDateDateTime></SpecifiedTradePaymentTerms>
    <Summation><TaxTotalAmount currencyID="GBP">32.00</TaxTotalAmount>
    <TaxTotalAmount currencyID="EUR">38.00</TaxTotalAmount>
    <GrandTotalAmount>{total}</GrandTotalAmount></Summation></Settlement>
</r:SupplyChainTradeTransaction></r:CrossIndustryInvoice>"""
SWISS = "\r\n".join(
    [
        *["SPC", "0200", "1", "CH9300762011623852957", "S", "Erle AG"],
        *[""] * 12,
        *["238.00", "CHF"],
        *[""] * 10,
        *["EPD", r"//S1/10/24\/17/11/240305/40/2:10;0:30"],
    ]
)


def epc(total="238.00", iban="DE89370400440532013000"):
    return f"BCD\n002\n2\nSCT\n\nErle Müller\n{iban}\nEUR{total}".encode("latin-1")


def with_xml(document, total="238.00", name="Erle GmbH", doctype="", code=380):
    xml = XML.format(total=total, name=name, doctype=doctype, code=code)
    document.embfile_add("any.name", xml.encode())
    return document


def values(fields):
    return [field and field.value for _, field in fields][:4]


def test_xml_comes_before_codes_and_the_page():
    document = with_xml(with_code(paper([*LETTERHEAD, *SUMS]), epc()))
    fields = read(document).fields
    assert values(fields) == ["2024-03-05", "Erle GmbH", "X-1", "238.00"]
    assert (fields.total.from_, fields.total.currency) == ("xml", "EUR")


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (epc(), [None, "Erle Müller", None, "238.00"]),
        (epc(iban="DE00370400440532013000"), [None] * 4),
        (SWISS, ["2024-03-05", "Erle AG", "24/17", "238.00"]),
        ("01,04,0110,04711000,100.00,20240305,1,", ["2024-03-05", None, "04711000", None]),
        ("01,32,,04711000,113.00,20240305,,", ["2024-03-05", None, "04711000", "113.00"]),
        ("SPC\nshort", [None] * 4),
    ],
)
def test_a_payment_code_is_read(content, wanted):
    assert values(read(with_code(paper([]), content)).fields) == wanted


def test_a_code_is_found_when_drawn_and_on_a_turned_page():
    document = with_code(paper([]), epc(), drawn=True)
    document[0].set_rotation(90)
    total = read(document).fields.total
    assert (total.value, total.from_) == ("238.00", "qr")
    shown = pymupdf.Rect(380, 500, 510, 630) * document[0].rotation_matrix
    assert pymupdf.Rect(total.box) in shown


def test_a_scan_is_searched_for_a_code_if_it_names_an_account():
    picture = with_code(paper([]), epc())[0].get_pixmap(dpi=200, colorspace="gray")
    document = paper(["IBAN DE89 3704 0044 0532 0130 00"])
    document[0].insert_image(document[0].rect, pixmap=picture, overlay=False)
    assert read(document).fields.total.from_ == "qr"


@pytest.mark.parametrize("add", [with_xml, lambda document, total: with_code(document, epc(total))])
def test_a_source_that_disagrees_with_the_pages_total_is_reported(add):
    message = read(add(paper(SUMS), "938.00")).dispute
    assert "938.00" in message
    assert "238.00" in message
    assert read(add(paper(SUMS), "200.00")).dispute
    assert read(add(paper(SUMS), "238.00")).dispute is None
    assert (
        read(add(paper([*SUMS, "Deposit 38.00", "Balance due 200.00"]), "200.00")).dispute is None
    )


def test_an_own_name_in_the_xml_leaves_the_sender_open():
    assert read(with_xml(paper(LETTERHEAD)), own_names=["Erle"]).fields.sender is None


def test_xml_with_entities_is_ignored(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    doctype = f'<!DOCTYPE r [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    assert read(with_xml(paper([]), name="&x;", doctype=doctype)).fields == Fields()


def test_broken_or_large_xml_is_ignored():
    for name in ("<", " " * invoice_xml.LARGEST):
        assert read(with_xml(paper([]), name=name)).fields == Fields()


@pytest.mark.parametrize("total", ["NaN", "1e999999", "9" * 5000, ""])
def test_an_absurd_total_is_dropped(total):
    assert read(with_xml(paper([]), total)).fields.total is None


def test_fields_are_written_and_read_with_the_key_from():
    fields = read(with_xml(paper([]))).fields
    assert json.loads(fields.model_dump_json())["date"]["from"] == "xml"
    assert Fields.model_validate_json(fields.model_dump_json()) == fields


@pytest.mark.parametrize(
    ("code", "kind", "sign"), [(380, "invoice", ""), (381, "credit_note", "-")]
)
def test_xml_gives_the_type_the_sums_and_the_terms(code, kind, sign):
    fields = read(with_xml(paper([]), code=code)).fields
    sums = [amount.value for amount in (fields.net, fields.tax, fields.total)]
    assert sums == [f"{sign}200.00", f"{sign}38.00", f"{sign}238.00"]
    assert (fields.type.value, fields.due.value) == (kind, "2024-04-04")
    assert fields.iban.value == "DE89370400440532013000"


def test_a_swiss_code_gives_the_account_and_the_term():
    fields = read(with_code(paper([]), SWISS)).fields
    assert (fields.iban.value, fields.due.value) == ("CH9300762011623852957", "2024-04-04")


def test_a_red_fapiao_is_a_credit_note():
    fields = read(with_code(paper([]), "01,32,,04711000,-113.00,20240305,,")).fields
    assert (fields.type.value, fields.total.value) == ("credit_note", "-113.00")


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("Invoice no: X-2", "X-2"),
        ("Invoice date: 6 March 2024", "2024-03-06"),
        ("IBAN GB82 WEST 1234 5698 7654 32", "GB82WEST12345698765432"),
        ("Credit note", "credit_note"),
    ],
)
def test_xml_that_disagrees_with_its_page_is_reported(line, printed):
    assert printed in read(with_xml(paper([*LETTERHEAD, line, *SUMS]))).dispute


def test_xml_that_agrees_with_its_page_is_not_reported():
    lines = "Invoice no: X-1", "Invoice date: 5 March 2024", "IBAN GB82 WEST 1234 5698 7654 32"
    assert read(with_xml(paper([*lines, "IBAN DE89 3704 0044 0532 0130 00"]))).dispute is None


@pytest.mark.parametrize("add", [with_xml, lambda document: with_code(document, epc())])
def test_a_rule_comes_before_xml_and_codes(add):
    sender = read(add(paper(LETTERHEAD)), senders={"Alder": ["Mill Lane"]}).fields.sender
    assert (sender.value, sender.from_) == ("Alder", "rule")
