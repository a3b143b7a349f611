"""`output.keep_originals_days`."""

import os

import pytest

from tests.stack.paper import stack
from tests.support.making import opened, scan, signed
from tests.support.office import LINGER, SETTLE

DAY = 86400
SCAN = scan("A letter")


@pytest.fixture
def office(make_office):
    office = make_office(output={"keep_originals_days": 30})
    office.follow("retention")  # as a daemon does when it starts
    return office


def left_after(office, days):
    office.wait(days * DAY)
    office.follow("retention")
    return office.holds("originals")


def test_it_counts_the_time_spent_there_and_not_the_files_date(office):
    office.process(SCAN, "team/a.pdf")
    assert (office.root / "originals/team/a.pdf").stat().st_mtime < office.now - 999 * DAY
    assert left_after(office, 29) == ["team/a.pdf"]
    assert left_after(office, 2) == []


def test_nothing_is_pruned_unless_asked(make_office):
    office = make_office()
    office.process(SCAN)
    assert left_after(office, 9999) == ["scan.pdf"]


def test_the_same_bytes_coming_again_start_the_count_again(office):
    office.process(SCAN)
    office.wait(LINGER)
    office.wait(20 * DAY)
    office.process(SCAN)
    assert left_after(office, 20) == ["scan.pdf"]


def test_a_signed_original_stays(office):
    office.process(signed(SCAN))
    assert left_after(office, 99) == ["scan.pdf"]


def test_what_people_put_there_or_changed_stays(office):
    office.process(SCAN)
    for name in ("scan.pdf", "deed.pdf"):
        (office.root / "originals" / name).write_bytes(b"never delivered")
        os.utime(office.root / "originals" / name, (0, 0))
    assert left_after(office, 99) == left_after(office, 99) == ["deed.pdf", "scan.pdf"]


def test_the_only_copy_of_a_split_files_attachment_stays(make_office):
    office = make_office(output={"keep_originals_days": 30})
    office.follow("retention")
    document = opened(stack("Anna | Ben"))
    office.drop("plain.pdf", document.tobytes())
    document.embfile_add("invoice.xml", b"<invoice/>")
    office.drop("attached.pdf", document.tobytes())
    office.wait(SETTLE)
    office.follow("to_check")
    for page in office.config.folder("to_check").glob("*.html"):
        page.unlink()
    assert left_after(office, 99) == ["attached.pdf"]


def test_an_original_stays_while_its_document_is_to_be_checked(make_office):
    office = make_office(output={"keep_originals_days": 30}, pages={"collate": True})
    office.follow("retention")
    office.drop("a.pdf", stack("Anna | Ben"))  # its backs never come
    office.drain()
    office.drain()
    office.follow("to_check")
    assert left_after(office, 99) == ["a.pdf"]
    for page in office.config.folder("to_check").glob("*.html"):
        page.unlink()
    assert left_after(office, 1) == []


@pytest.mark.parametrize("years", [5, -5])
def test_a_clock_that_is_wrong_for_a_while_prunes_nothing(office, years):
    office.process(SCAN)
    office.calendar_shift = years * 365 * DAY
    assert left_after(office, 1) == ["scan.pdf"]
    office.process(scan("Another"), "b.pdf")
    office.calendar_shift = 0
    assert left_after(office, 1) == left_after(office, 27) == ["b.pdf", "scan.pdf"]
    assert left_after(office, 4) == []


def test_what_the_first_release_kept_is_pruned_too_unless_it_is_signed(make_office):
    office = make_office(output={"keep_originals_days": 30})
    (office.root / ".scanfold/jobs").mkdir()
    (office.root / "originals/a.pdf").write_bytes(SCAN)
    (office.root / "originals/b.pdf").write_bytes(signed(SCAN))
    office.now = (office.root / "originals/b.pdf").stat().st_ctime + 1
    office.restart()
    office.follow("retention")
    assert left_after(office, 29) == ["a.pdf", "b.pdf"]
    assert left_after(office, 2) == ["b.pdf"]
