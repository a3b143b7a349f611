import pytest

from scanfold.report import DoubtfulNumber
from tests.fields.papers import paper, read, value


@pytest.mark.parametrize(
    ("line", "number"),
    [
        ("Invoice number: AT-2024/17", "AT-2024/17"),
        ("Invoice #4711", "4711"),
        ("Rechnungs-Nr. 4711 vom 05.03.2024", "4711"),
        ("Rechnungsnumner: 4711", "4711"),
        ("Facture n° F4711", "F4711"),
        ([(72, "Invoice No."), (300, "4711")], "4711"),
        ("发票号码：04711000", "04711000"),
        ("青政发〔2024〕17号", "青政发〔2024〕17号"),
        ("請求書番号：A-4711", "A-4711"),
        ("영수증 번호: 4711", "4711"),
        ("Rechnungsnummer: 11 2233 44", "11 2233 44"),
        ("Invoice no: 2024 / 0173", "2024 / 0173"),
        ("Rechnungsnr./-datum: 4711 / 05.03.2024", "4711"),
        ("RECHNUNG AR 14/2024", "AR 14/2024"),
        ("Invoice ID 4711", "4711"),
        ("Original invoice no: 4711", None),
        ("Customer number: 4711", None),
        ("No. 1200 High Street", None),
        ("Invoice 05.03.2024", None),
        ("Invoice 238.00", None),
        ("청구번호: ㅜ2609-4711", None),
        ("청구서 2024년 9월분", None),
    ],
)
def test_a_number_needs_its_label(line, number):
    assert value("number", line) == number


def test_an_invoice_number_comes_before_other_numbers():
    assert value("number", "Our ref: 1234", "Invoice no: 4711") == "4711"


def test_the_number_of_an_invoice_that_is_referred_to_gives_way():
    assert value("number", "Gutschrift GS-19", "zur Rechnung Nr. 4711") == "GS-19"


def test_a_reminders_subject_gives_the_invoices_number_and_not_its_own():
    assert value("number", "Past due notice - invoice 4711") is None


def test_a_doubted_number_is_a_guess_unless_it_is_printed_twice():
    doubt = DoubtfulNumber(page=1, box=(72, 50, 200, 62), readings=("4711", "4771"), confidence=0.5)
    assert value("number", "Invoice no: 4711", doubtful=[doubt]) is None
    assert value("number", "Invoice no: 4711", "Please quote 4711", doubtful=[doubt]) == "4711"


def test_a_number_may_stand_below_its_label():
    assert value("number", "Customer number\tInvoice number", "10234\tA-4711") == "A-4711"


@pytest.mark.parametrize(("code", "sure"), [("481700", "481700"), ("RE23-7001", None)])
def test_in_a_layer_that_mixes_alphabets_only_plain_digits_are_sure(code, sure):
    assert value("number", "Inv\u03bfice copy", f"Invoice no. {code}") == sure


def test_in_such_a_layer_a_guess_has_latin_letters():
    document = paper(["Inv\u03bfice copy", "Invoice no. \u0397\u0391-7001"])
    assert read(document).guesses.number.value == "HA-7001"
