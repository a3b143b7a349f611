import pytest

from tests.fields.papers import value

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
