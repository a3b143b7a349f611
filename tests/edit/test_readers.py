"""Who can read an edited document, its other files and its earlier versions."""

import json
import os

import pytest

from scanfold.report import Origin
from scanfold.tools import edit
from tests.deliver.test_access import (  # noqa: F401 (`share` is a fixture)
    COLLEAGUE,
    PAYROLL,
    PAYROLL_CLERK,
    as_root,
    readers,
    share,
)
from tests.edit.clerk import ask, having, make, outcome, refusal, restore
from tests.stack.paper import documents, feed
from tests.support.making import signed, text_pdf

pytestmark = as_root
EVERYBODY = [COLLEAGUE, PAYROLL_CLERK]


@pytest.fixture
def office(share):  # noqa: F811
    share.restart(output={"text_file": True}, pages={"drop_blank": True, "split_every": 3})
    for folder in (share.root, *share.root.glob("[!.]*")):
        os.chown(folder, 0, -1)  # the daemon's made-up user is in no group that we could look up
    (share.inbox / "payroll").mkdir()
    for_payroll(share.inbox / "payroll", 0o2770)
    return share


def for_payroll(path, mode=0o660):
    os.chown(path, -1, PAYROLL)
    path.chmod(mode)


def read_by(office, user):
    files = (path for path in office.root.glob("[!.]*/**/*") if path.is_file())
    return sorted(str(path.relative_to(office.root)) for path in files if user in readers(path))


@pytest.mark.parametrize("when", ["before", "meanwhile"])
def test_both_parts_and_the_earlier_version_keep_a_restriction(office, when):
    feed(office, "a.pdf", "one two")
    if when == "before":
        for_payroll(office.root / "text/a.pdf")
    office.workers.before = lambda task: (
        len(office.announced) == 1 and for_payroll(office.root / "text/a.pdf")
    )
    make(office, edit.cut, "one two", 2)
    assert read_by(office, COLLEAGUE) == ["inbox/a.pdf"]
    assert len(read_by(office, PAYROLL_CLERK)) == 8


def test_only_documents_with_the_same_readers_are_joined(office):
    for name, words in [("a.pdf", "open"), ("payroll/b.pdf", "pay"), ("payroll/c.pdf", "slip")]:
        feed(office, name, words)
    assert refusal(office, edit.join, "open", "pay") == "other_readers"
    assert refusal(office, edit.join, "pay", "open") == "other_readers"
    make(office, edit.join, "pay", "slip")
    assert read_by(office, COLLEAGUE) == [
        "inbox/a.pdf",
        *("text/a.json", "text/a.pdf", "text/a.txt"),
    ]


def test_after_a_hand_over_only_the_department_reads_any_copy(office):
    office.restart(profiles={"payroll": {"output": {"name": "Pay {name}"}}})
    feed(office, "a.pdf", "pay _ slip other")
    make(office, edit.turn, "pay slip", 1, 90)
    old = having(office, "pay slip")
    concern = {"code": "low_confidence", "page": 1, "message": "Faint."}
    report = old.report | {"status": "review", "review": [concern]}
    old.path.with_suffix(".json").write_text(json.dumps(report))
    make(office, edit.turn, "pay slip", 1, 90)
    office.follow("to_check")
    assert office.holds("to_check")

    identifier = ask(office, edit.hand_over, "pay slip", "payroll")
    office.follow("editing")
    assert edit.progress(office.config, identifier).state == "done"
    assert not [name for name in read_by(office, COLLEAGUE) if name.startswith("originals")]
    office.wait(0)
    office.follow()
    other = having(office, "other").path.relative_to(office.root)
    assert read_by(office, COLLEAGUE) == [
        str(other.with_suffix(ending)) for ending in (".json", ".pdf", ".txt")
    ]
    assert having(office, "pay slip").path == office.root / "text/payroll/Pay a.pdf"
    assert len(read_by(office, PAYROLL_CLERK)) == 10  # two documents, a page and three originals
    restore(office, "pay slip")
    assert readers(having(office, "pay _ slip").path) == [PAYROLL_CLERK]


def test_a_hand_over_replaces_the_readers(office):
    (office.inbox / "sales").mkdir()
    feed(office, "payroll/a.pdf", "offer")
    make(office, edit.hand_over, "offer", "sales")
    assert readers(having(office, "offer").path) == EVERYBODY
    assert list(office.contents("text")) == ["sales/a.pdf", "sales/a.txt"]


def test_a_signed_document_is_only_handed_over(office):
    old = office.process(signed(text_pdf("one", "two")))
    data = old.data
    assert refusal(office, edit.cut, old.path, 2) == "signed"
    old.report["source"]["signed"] = False
    old.path.with_suffix(".json").write_text(json.dumps(old.report))
    assert outcome(office, ask(office, edit.turn, old.path, 1, 90)).code == "signed"
    make(office, edit.hand_over, old.path, "payroll")
    assert (office.root / "text/payroll/scan.pdf").read_bytes() == data


def test_no_page_comes_out_of_an_original_that_is_closed_to_the_documents_readers(office):
    feed(office, "a.pdf", "open _ letter secret")
    for_payroll(having(office, "secret").path)
    origin = Origin(source=0, page=2)
    assert refusal(office, edit.restore_page, "open letter", origin) == "original_closed"


def test_no_page_comes_out_of_an_original_that_only_the_report_names(office):
    feed(office, "a.pdf", "one _")
    feed(office, "b.pdf", "foreign _")
    mine = having(office, "one")
    report = mine.report | {"source": having(office, "foreign").report["source"]}
    mine.path.with_suffix(".json").write_text(json.dumps(report))
    identifier = ask(office, edit.restore_page, "one", Origin(source=0, page=2))
    assert outcome(office, identifier).code == "original_gone"
    assert documents(office) == ["foreign", "one"]


def test_a_continued_scan_gets_the_restriction_of_an_edited_part(office):
    feed(office, "a.pdf", "one two")
    make(office, edit.cut, "one two", 2)
    for_payroll(having(office, "two").path)
    feed(office, "a.pdf", "one two three")
    assert documents(office) == ["one", "one two three", "two"]
    assert readers(having(office, "one two three").path) == [PAYROLL_CLERK]


def test_a_hand_over_removes_the_longer_version_of_its_scan_from_the_inbox(office):
    feed(office, "a.pdf", "pay for May")
    feed(office, "a.pdf", "pay for May other")
    make(office, edit.hand_over, "pay for May", "payroll")
    office.wait(0)
    assert {name.partition("/")[0] for name in read_by(office, COLLEAGUE)} == {"text"}
