"""`scanfold correct`, and what is learnt from it."""

import errno
import os

import pytest

from scanfold.cli.retry import put_back
from scanfold.corrections import corrected, parse_values
from scanfold.disk import staging
from scanfold.errors import TroubleError, UsageError
from scanfold.field_values import Fields
from tests.find.commands import forgotten, found, history, traces, update
from tests.invoices.paper import correct, field, invoice
from tests.support.faults import faults, in_child
from tests.support.making import merged, text_pdf
from tests.support.office import LINGER, delivered
from tests.support.program import eventually, scanfold

NAMED = {"name": "{sender}/{date} {number}", "text_file": True}


def sender_of(office, data, name):
    return field(office.process(data, name), "sender")


def test_it_sets_the_fields_and_renames_the_document_with_its_other_files(make_office):
    office = make_office(output=NAMED)
    before = office.process(invoice(), "post/a.pdf")
    path = correct(office, before.path, sender="Kai 紙店", date="3.1.2027")
    assert office.holds("text") == [
        f"post/Kai 紙店/2027-01-03 QP-1.{e}" for e in ("json", "pdf", "txt")
    ]
    assert not before.path.parent.exists()
    after = delivered(path)
    assert (field(after, "date"), after.report["id"]) == (
        ("2027-01-03", "person"),
        before.report["id"],
    )
    assert field(after, "total") == field(before, "total")
    update(office)
    assert found(office, sender="kai") == [str(path.relative_to(office.root))]
    assert [line["event"] for line in history(office)][-1] == "corrected"
    assert correct(office, path, total="1") == path


def test_it_never_overwrites_and_leaves_a_document_in_the_folder_that_a_person_chose(make_office):
    office = make_office(output=NAMED)
    (chosen := office.root / "text/paid").mkdir()
    (chosen / "2026-12-21 X.pdf").write_bytes(b"a colleague's")
    path = office.process(invoice()).path.rename(chosen / "mine.pdf")
    assert correct(office, path, number="X") == chosen / "2026-12-21 X-2.pdf"
    assert (chosen / "2026-12-21 X.pdf").read_bytes() == b"a colleague's"
    assert correct(office, chosen / "2026-12-21 X-2.pdf", number="Y") == chosen / "2026-12-21 Y.pdf"


@pytest.mark.parametrize(("code", "waiting"), [(errno.EACCES, 0), (errno.EROFS, 1)])
def test_a_correction_that_cannot_be_made_holds_up_no_other(office, monkeypatch, code, waiting):
    stuck, other = (office.process(invoice(name), f"{name}.pdf").path for name in "ab")
    publish = staging.publish_file

    def refusing(folder, name, *arguments, **options):
        if name == "a.json":
            raise OSError(code, os.strerror(code))
        return publish(folder, name, *arguments, **options)

    monkeypatch.setattr(staging, "publish_file", refusing)
    with pytest.raises((UsageError, TroubleError), match=r"may not write|Read-only"):
        correct(office, stuck, number="1")
    assert field(delivered(correct(office, other, number="2")), "number") == ("2", "person")
    assert len(list(office.config.folder("state").glob("correct-*"))) == waiting


def test_the_report_of_a_deleted_namesake_is_not_taken_for_a_documents_own(office, capsys):
    office.process(invoice(), "first.pdf")
    bad = office.process(invoice(more="askew"), "a.pdf").path
    office.process(invoice("QP-2"), "b.pdf").path.replace(bad)
    assert put_back(office.config, [], review=True) == 1
    assert "belongs to another document" in "".join(capsys.readouterr())
    with pytest.raises(UsageError, match=r"a\.json is in the way"):
        correct(office, bad, number="1")


def test_a_private_documents_words_stay_out_of_its_name(make_office):
    office = make_office(output={"name": "{sender}"})
    office.root.joinpath("text").chmod(0o755)
    path = office.process(text_pdf("Results"), "a.pdf").path
    path.chmod(0o600)
    assert correct(office, path, sender="Clinic") == path
    assert path.with_suffix(".json").stat().st_mode & 0o077 == 0


def test_a_correction_that_a_crash_cut_short_is_finished(make_office):
    office = make_office(output=NAMED)
    for step in range(0, 30, 3):
        path = office.process(invoice(f"QP-{step}"), f"{step}.pdf").path

        def play(path=path, step=step):
            with faults(crash_at=step):
                correct(office, path, number=f"N{step}")

        in_child(office, play)
        office.restart()
        office.follow("correcting", "catalogue")
        names = [path.stem, f"2026-12-21 N{step}"]
        (now,) = (file for file in office.root.glob("text/*/*.pdf") if file.stem in names)
        assert field(delivered(now), "number")[0] == now.stem.split()[1]
        assert now.with_suffix(".txt").exists()


def test_it_works_while_the_daemon_runs(start_daemon):
    daemon = start_daemon(output={"name": "{sender}"}, intake={"settle_seconds": 0.2})
    (daemon.root / "inbox/a.pdf").write_bytes(invoice())
    path = daemon.root / "text/Quayside Paper Ltd.pdf"
    eventually(path.exists)
    done = scanfold("correct", path.name, "--sender", "Quay", "--config", daemon.config)
    assert done.stdout == f"{path.with_stem('Quay')}\n"


def test_the_sender_is_known_from_then_on_and_nobody_else_gets_its_name(office):
    correct(office, office.process(invoice(), "a.pdf").path, sender="Paper shop")
    (office.config.folder("state") / "catalogue.sqlite").unlink()
    assert sender_of(office, invoice("QP-2"), "b.pdf") == ("Paper shop", "learned")
    assert sender_of(office, invoice(by="alder"), "c.pdf") == ("Alder Tools Ltd", "page")


def test_a_later_correction_overrules_an_earlier_one(office):
    for name in ("First", "Second"):
        office.now += 1
        correct(office, office.process(invoice(name), f"{name}.pdf").path, sender=name)
    assert sender_of(office, invoice("QP-3"), "c.pdf") == ("Second", "learned")


def test_what_two_senders_share_is_not_learnt(office):
    def letter(head):
        return text_pdf(f"{head}\nVAT no: GB555555558\n\nInvoice number: {len(head)}")

    for head, name in (("Birch Bakery Ltd", "Bread"), ("Olive Motors Limited", "Cars")):
        correct(office, office.process(letter(head), f"{name}.pdf").path, sender=name)
    assert sender_of(office, letter(""), "c.pdf") is None


def test_the_order_of_day_and_month_is_remembered(office):
    first = office.process(invoice(date="03/04/2026"), "a.pdf")
    correct(office, first.path, date="2026-03-04")
    second = office.process(invoice("QP-2", date="05/06/2026"), "b.pdf")
    assert field(second, "date")[0] == "2026-05-06"


@pytest.mark.parametrize("is_restricted_later", [False, True])
def test_what_was_learnt_in_a_restricted_folder_stays_there(office, is_restricted_later):
    office.root.joinpath("text").chmod(0o755)
    (board := office.inbox / "board").mkdir(0o755 if is_restricted_later else 0o700)
    correct(office, office.process(invoice(), "board/a.pdf").path, sender="Project X")
    board.chmod(0o700)
    office.wait(1)
    office.follow()
    assert sender_of(office, invoice("QP-2"), "b.pdf") == ("Quayside Paper Ltd", "page")
    assert sender_of(office, invoice("QP-3"), "board/c.pdf") == ("Project X", "learned")


def test_forget_takes_away_what_was_learnt(office):
    path = correct(office, office.process(invoice(), "a.pdf").path, sender="Zanzibar")
    forgotten(office, path)
    assert traces(office, "Zanzibar") + traces(office, "123456782") == []


def test_a_forgotten_name_does_not_live_on_through_the_documents_that_learnt_it(office):
    path = correct(office, office.process(invoice(), "a.pdf").path, sender="Zanzibar")
    assert sender_of(office, invoice("QP-2"), "b.pdf") == ("Zanzibar", "learned")
    forgotten(office, path)
    assert sender_of(office, invoice("QP-3"), "c.pdf") == ("Quayside Paper Ltd", "page")


def test_forget_removes_the_folders_of_a_documents_earlier_names(make_office):
    office = make_office(output=NAMED)
    office.process(invoice(), "first.pdf")
    path = office.process(invoice(more="again"), "a.pdf").path
    for sender in ("Zanzibar", "Other"):
        path = correct(office, path, sender=sender)
        office.follow("catalogue", "to_check")
    forgotten(office, path)
    assert traces(office, "Zanzibar") == []


def test_corrections_survive_a_retry(office):
    office.process(invoice(), "first.pdf")
    duplicate = office.process(invoice(more="again"), "a.pdf")
    office.wait(LINGER)
    correct(office, duplicate.path, date="2026-01-02")
    assert put_back(office.config, [], review=True) == 0
    office.drain()
    again = delivered(duplicate.path)
    assert again.report["id"] != duplicate.report["id"]
    assert (field(again, "date"), again.concerns) == (("2026-01-02", "person"), duplicate.concerns)


def test_corrections_survive_a_continued_scan_which_is_no_duplicate(make_office):
    office = make_office(output={"name": "{date}"})
    correct(office, office.process(invoice(), "a.pdf").path, date="2026-01-02")
    longer = office.process(merged(invoice(), text_pdf("Terms")), "a.pdf")
    assert (field(longer, "date"), longer.concerns) == (("2026-01-02", "person"), [])
    assert office.holds("text") == ["2026-01-02.json", "2026-01-02.pdf"]


def test_a_name_that_fits_two_documents_and_a_file_with_no_report_are_refused(office):
    for folder in ("x", "y"):
        office.process(text_pdf(folder), f"{folder}/a.pdf")
    (office.root / "text/own.pdf").write_bytes(invoice())
    for name, why in (("a.pdf", "Give its path"), ("own.pdf", "has no report")):
        with pytest.raises(UsageError, match=why):
            correct(office, name, sender="Somebody")


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        *(("total", text, "1234.50") for text in ("1234.5", "1,234.50", "1.234,50", "1'234.50")),
        *(("total", text, "110000") for text in ("110000", "110,000", "１１００００", "1,10,000")),
        ("date", "2026年3月4日", "2026-03-04"),
        ("type", "Credit note", "credit_note"),
        ("iban", "de89 3704 0044 0532 0130 00", "DE89370400440532013000"),
        *(("total", text, None) for text in ("1.234", "12 EUR", "1,2,3", "NaN")),
        *(("date", text, None) for text in ("03/04/2026", "2026-02-30")),
        ("iban", "DE88370400440532013000", None),
    ],
)
def test_typed_values_are_understood_or_refused(name, typed, value):
    if value:
        assert parse_values({name: typed}) == {name: value}
    else:
        with pytest.raises(UsageError, match="Give it as"):
            parse_values({name: typed})


@pytest.mark.parametrize(
    ("corrections", "amounts"),
    [
        ({"total": "240.00"}, ["240.00", None, None]),
        ({"tax": "19.00"}, ["120.00", "101.00", "19.00"]),
        ({"net": "50.00", "tax": "10.00"}, ["60.00", "50.00", "10.00"]),
        ({"type": "credit_note"}, ["-120.00", "-100.00", "-20.00"]),
        ({"total": ""}, [None, None, None]),
    ],
)
def test_the_amounts_still_add_up_after_a_correction(corrections, amounts):
    values = {"total": "120.00", "net": "100.00", "tax": "20.00"}
    fields = Fields(**{name: {"value": value, "from": "page"} for name, value in values.items()})
    after, _ = corrected(fields, Fields(), corrections)
    assert [value and value.value for value in (after.total, after.net, after.tax)] == amounts
