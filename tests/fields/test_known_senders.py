import datetime

import pytest

from scanfold.field_values import KnownSender, puts_day_first
from tests.fields.papers import paper, read, value

IBAN = "IBAN DE89 3704 0044 0532 0130 00"
CUSTOMER = ["", "", "Bill to:", "Birch Joinery Ltd", "VAT no GB 999 888 777", "ann@birch.example"]


def bill(name="Alder Tools Ltd", tax="GB 123 456 789", web="www.alder.example", iban=IBAN):
    return [name, f"VAT no {tax}" if tax else "", web, *CUSTOMER, "", "Date: 03/04/2024", iban]


def learnt(lines, name="Supplier A", **more):
    return KnownSender(name, read(paper(lines)).identifiers, **{"by_person": True} | more)


def test_the_identifiers_are_the_senders_alone():
    lines = ["Alder Tools Ltd", "Tel. +44 (0)113 496 0000", *bill()[1:]]
    assert set(read(paper(lines)).identifiers) == {
        "letterhead:aldertoolsltd",
        "phone:34960000",
        "tax:123456789",
        "domain:alder.example",
        "iban:DE89370400440532013000",
    }


def test_the_offices_own_numbers_are_no_identifiers():
    own_names = ["GB123456789", "alder.example", IBAN.removeprefix("IBAN ")]
    found = read(paper(bill()), own_names=own_names).identifiers
    assert all(identifier.startswith("letterhead:") for identifier in found)


@pytest.mark.parametrize(
    "later",
    [
        bill(),
        bill(name="A1der Too1s Ltd"),
        bill(name=""),
        bill(tax=""),
        bill(iban="IBAN GB82 WEST 1234 5698 7654 32"),
    ],
)
def test_a_corrected_sender_is_recognised(later):
    sender = read(paper(later), known=[learnt(bill())]).fields.sender
    assert (sender.value, sender.from_) == ("Supplier A", "learned")


@pytest.mark.parametrize(
    "stranger",
    [
        bill("Rowan Paints Ltd", "GB 555 444 333", "www.rowan.example"),  # with the same factor
        bill("Rowan Paints Ltd"),  # whose paper shows the office's number and domain too
        bill("Alder Tools Ltd", "GB 555 444 333"),  # a namesake
        bill("Alder Tools Ltd", "", "www.rowan.example", ""),
        bill("", "", ""),  # with nothing but the factor's account
    ],
)
def test_a_stranger_is_not_mistaken_for_it(stranger):
    assert value("sender", *stranger, known=[learnt(bill())]) != "Supplier A"


def test_a_paper_with_a_logo_for_a_name_is_known_by_its_domain():
    lines = bill("", "", iban="")
    assert value("sender", *lines, known=[learnt(lines)]) == "Supplier A"


def test_the_buyers_tax_number_on_two_receipts_does_not_make_their_shops_one():
    rest = "VAT no 999 888 777", "05.03.2024 10:15", "Total 4.50"
    known = [learnt(["Alder Grill", "VAT no 123 456 789", *rest])]
    assert value("sender", "Rowan Cafe", "VAT no 555 444 333", *rest, known=known) == "Rowan Cafe"


def test_of_two_known_senders_that_fit_neither_is_taken():
    known = [learnt(bill()), learnt(bill(), "Supplier B")]
    assert value("sender", *bill(), known=known) == "Alder Tools Ltd"


def test_a_rule_comes_before_what_was_learnt():
    assert value("sender", *bill(), known=[learnt(bill())], senders={"A": ["alder"]}) == "A"


def test_a_sure_sender_is_spelt_as_it_was_before():
    known = [learnt(bill(), "Alder Tools Ltd", by_person=False)]
    sender = read(paper(bill("ALDER TOOLS LTD")), known=known).fields.sender
    assert (sender.value, sender.from_) == ("Alder Tools Ltd", "page")
    assert value("sender", *bill(""), known=known) is None


@pytest.mark.parametrize("corrected", ["2024-03-04", "2024-04-03"])
def test_a_corrected_date_teaches_the_order_of_day_and_month(corrected):
    first = read(paper(bill()))
    assert first.fields.date is None
    day_first = puts_day_first(first.numeric_dates, datetime.date.fromisoformat(corrected))
    assert value("date", *bill(), known=[learnt(bill(), day_first=day_first)]) == corrected


@pytest.mark.parametrize("corrected", [datetime.date(2024, 5, 5), datetime.date(2024, 6, 1)])
def test_a_date_that_reads_both_ways_or_is_not_printed_teaches_nothing(corrected):
    assert puts_day_first(["05/05/2024", "03/04/2024"], corrected) is None
