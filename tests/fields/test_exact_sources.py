import json

import pymupdf
import pytest

from scanfold.content.fields import invoice_xml
from scanfold.field_values import Fields
from tests.fields.papers import LETTERHEAD, SUMS, paper, read, with_code

XML = """{doctype}<r:CrossIndustryInvoice xmlns:r="urn:r" xmlns="urn:a">
<r:ExchangedDocument><ID>X-1</ID>
  <IssueDateTime><DateTimeString>20240305</DateTimeString></IssueDateTime></r:ExchangedDocument>
<r:SupplyChainTradeTransaction>
  <Agreement><SellerTradeParty><Name>{name}</Name></SellerTradeParty></Agreement>
  <Settlement><InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>
    <Summation><GrandTotalAmount>{total}</GrandTotalAmount></Summation></Settlement>
</r:SupplyChainTradeTransaction></r:CrossIndustryInvoice>"""
SWISS = "\r\n".join(
    [
        *["SPC", "0200", "1", "CH9300762011623852957", "S", "Erle AG"],
        *[""] * 12,
        *["238.00", "CHF"],
        *[""] * 10,
        *["EPD", r"//S1/10/24\/17/11/240305"],
    ]
)


def epc(total="238.00", iban="DE89370400440532013000"):
    return f"BCD\n002\n2\nSCT\n\nErle Müller\n{iban}\nEUR{total}".encode("latin-1")


def with_xml(document, total="238.00", name="Erle GmbH", doctype=""):
    document.embfile_add("any.name", XML.format(total=total, name=name, doctype=doctype).encode())
    return document


def values(fields):
    return [field and field.value for _, field in fields][:4]


def test_xml_comes_before_codes_rules_and_the_page():
    document = with_xml(with_code(paper([*LETTERHEAD, "Invoice no: 9", *SUMS]), epc()))
    fields, message = read(document, senders={"Alder": ["Mill Lane"]})
    assert values(fields) == ["2024-03-05", "Erle GmbH", "X-1", "238.00"]
    assert (fields.total.from_, fields.total.currency, message) == ("xml", "EUR", None)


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
    assert values(read(with_code(paper([]), content))[0]) == wanted


def test_a_code_is_found_when_drawn_and_on_a_turned_page():
    document = with_code(paper([]), epc(), drawn=True)
    document[0].set_rotation(90)
    total = read(document)[0].total
    assert (total.value, total.from_) == ("238.00", "qr")
    shown = pymupdf.Rect(380, 500, 510, 630) * document[0].rotation_matrix
    assert pymupdf.Rect(total.box) in shown


def test_a_scan_is_searched_for_a_code_if_it_names_an_account():
    picture = with_code(paper([]), epc())[0].get_pixmap(dpi=200, colorspace="gray")
    document = paper(["IBAN DE89 3704 0044 0532 0130 00"])
    document[0].insert_image(document[0].rect, pixmap=picture, overlay=False)
    assert read(document)[0].total.from_ == "qr"


@pytest.mark.parametrize("add", [with_xml, lambda document, total: with_code(document, epc(total))])
def test_a_source_that_disagrees_with_a_confirmed_total_is_reported(add):
    _, message = read(add(paper(SUMS), "938.00"))
    assert "938.00" in message
    assert "238.00" in message
    assert read(add(paper(SUMS[2:]), "938.00"))[1] is None
    assert read(add(paper([*SUMS, "Deposit 38.00", "Balance due 200.00"]), "200.00"))[1] is None


def test_an_own_name_in_the_xml_leaves_the_sender_open():
    assert read(with_xml(paper(LETTERHEAD)), own_names=["Erle"])[0].sender is None


def test_xml_with_entities_is_ignored(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    doctype = f'<!DOCTYPE r [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    assert read(with_xml(paper([]), name="&x;", doctype=doctype))[0] == Fields()


def test_broken_or_large_xml_is_ignored():
    for name in ("<", " " * invoice_xml.LARGEST):
        assert read(with_xml(paper([]), name=name))[0] == Fields()


@pytest.mark.parametrize("total", ["NaN", "1e999999", "9" * 5000, ""])
def test_an_absurd_total_is_dropped(total):
    assert read(with_xml(paper([]), total))[0].total is None


def test_fields_are_written_and_read_with_the_key_from():
    fields = read(with_xml(paper([])))[0]
    assert json.loads(fields.model_dump_json())["date"]["from"] == "xml"
    assert Fields.model_validate_json(fields.model_dump_json()) == fields
