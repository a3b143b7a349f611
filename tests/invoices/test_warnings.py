"""`duplicate` and `new_iban`."""

import pytest

from tests.invoices.paper import NEW_IBAN, correct, invoice
from tests.support.office import SETTLE, delivered


def codes(office, data, name):
    return [code for code, _ in office.process(data, name).concerns]


def pages(office):
    office.follow("catalogue", "to_check")
    return office.holds("to_check")


def test_a_second_scan_of_an_invoice_is_a_duplicate_even_after_the_first_was_filed(office):
    office.process(invoice(), "a.pdf").path.unlink()
    second = office.process(invoice(more="stamped"), "b.pdf")
    assert second.concerns == [("duplicate", None)]
    assert "a.pdf" in second.report["review"][0]["message"]


@pytest.mark.parametrize(
    "other", [{"number": "QP-2"}, {"total": "9.00"}, {"by": "alder"}, {"title": "Reminder"}]
)
def test_another_number_total_or_sender_or_a_reminder_is_none(office, other):
    office.process(invoice(), "a.pdf")
    assert codes(office, invoice(**other), "b.pdf") == []


def test_of_two_that_come_together_one_is_the_duplicate(office):
    for name in "ab":
        office.drop(f"{name}.pdf", invoice(more=name))
    office.wait(SETTLE)
    assert sorted(report.status for report in office.announced) == ["ok", "review"]


def test_no_warning_tells_of_a_restricted_document(office):
    office.root.joinpath("text").chmod(0o755)
    (office.inbox / "board").mkdir(0o700)
    office.process(invoice(), "board/a.pdf")
    assert codes(office, invoice(iban=NEW_IBAN), "b.pdf") == []


@pytest.mark.parametrize("has_noticed", [True, False])
def test_a_new_iban_is_known_only_once_its_document_is_marked_done(office, has_noticed):
    office.process(invoice(), "a.pdf")
    assert codes(office, invoice("QP-2", iban=NEW_IBAN), "b.pdf") == ["new_iban"]
    assert codes(office, invoice("QP-3", iban=NEW_IBAN), "c.pdf") == ["new_iban"]
    assert pages(office) == ["b.html", "c.html"]
    (office.root / "to-check/b.html").unlink()
    if has_noticed:
        pages(office)
        (office.root / "text/b.pdf").unlink()
    assert codes(office, invoice("QP-4", iban=NEW_IBAN), "d.pdf") == []
    assert codes(office, invoice("QP-5"), "e.pdf") == []


def test_deleting_the_forged_invoice_does_not_make_its_iban_known(office):
    office.process(invoice(), "a.pdf")
    forged = office.process(invoice("QP-2", iban=NEW_IBAN), "b.pdf")
    pages(office)
    forged.path.unlink()
    assert pages(office) == []
    assert codes(office, invoice("QP-3", iban=NEW_IBAN), "c.pdf") == ["new_iban"]


def test_correct_dismisses_neither(make_office):
    office = make_office(output={"name": "{sender}"})
    office.process(invoice(), "a.pdf")
    second = office.process(invoice(iban=NEW_IBAN), "b.pdf")
    pages(office)
    path = correct(office, second.path, sender="Quay")
    assert delivered(path).concerns == [("new_iban", None), ("duplicate", None)]
    assert pages(office) == ["Quay.html"]
    assert codes(office, invoice("QP-3", iban=NEW_IBAN), "c.pdf") == ["new_iban"]


def test_a_correction_that_shows_the_sender_can_bring_a_warning(office):
    office.process(invoice(), "a.pdf")
    forged = office.process(invoice("QP-2", by="alder", iban=NEW_IBAN), "b.pdf")
    path = correct(office, forged.path, sender="Quayside Paper Ltd")
    assert (delivered(path).concerns, pages(office)) == ([("new_iban", None)], ["b.html"])
