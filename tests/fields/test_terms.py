import pytest

from tests.fields.papers import paper, read, value

GERMAN, BRITISH = "DE89 3704 0044 0532 0130 00", "GB82 WEST 1234 5698 7654 32"


@pytest.mark.parametrize(
    ("lines", "iban"),
    [
        ([f"IBAN: {GERMAN} BIC: COBADEFFXXX"], GERMAN),
        ([f"IBAN {GERMAN.replace('0044', 'OO44')}"], GERMAN),
        ([f"IBAN {BRITISH}", f"IBAN {GERMAN}"], BRITISH),
        ([f"IBAN {GERMAN.replace('89', '88')}"], None),
        ([f"Wir buchen den Betrag per Lastschrift von {GERMAN} ab."], None),
        (["Kontoauszug", f"IBAN {GERMAN}"], None),
    ],
)
def test_the_iban_is_the_payees_and_has_the_right_check_digits(lines, iban):
    assert value("iban", *lines) == (iban and iban.replace(" ", ""))


@pytest.mark.parametrize(
    ("lines", "due"),
    [
        (["Due date: 4 April 2024"], "2024-04-04"),
        (["Zahlbar bis 15.03.2024 mit 2 % Skonto", "Zahlbar bis 04.04.2024"], "2024-04-04"),
        (["Delivery date: 4 April 2024"], None),
        (["Due date: 4 January 2024"], None),
    ],
)
def test_the_due_date_is_the_last_day_to_pay(lines, due):
    assert value("due", "Invoice date: 5 March 2024", *lines) == due


@pytest.mark.parametrize(
    "lines",
    [
        ["Rechnung", "Zahlbar innert 30 Tagen, bis 04.04.2024"],
        ["Rechnung", "Zahlbar bis 15.03.2024 mit 2 % Skonto, bis 04.04.2024 ohne Abzug"],
        ["Rechnung", "Der Betrag ist am 04.04.2024 fällig."],
        ["督促状", "2024年4月4日までに下記口座へお振込みください。"],
        ["催款函", "请贵司于2024年4月4日前将上述款项汇入我司账户。"],
        ["독촉장", "2024년 4월 4일까지 입금하여 주시기 바랍니다."],
    ],
)
def test_a_deadline_in_a_sentence_is_offered_as_the_due_date(lines):
    assert read(paper(lines)).guesses.due.value == "2024-04-04"


def test_a_reminder_has_neither_the_date_nor_the_due_date_of_the_invoice_in_its_table():
    table = ["Rechnung\tBelegdatum\tFällig am", "RE-4711\t16.03.2024\t15.04.2024"]
    found = read(paper(["Hamburg, den 12.05.2024", "", "Mahnung", "", *table]))
    assert (found.fields.date or found.guesses.date).value == "2024-05-12"
    assert found.fields.due is found.guesses.due is None
