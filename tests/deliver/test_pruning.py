"""`output.keep_originals_days`."""

import os

import pytest

from tests.support.making import scan, signed
from tests.support.office import LINGER

DAY = 86400
SCAN = scan("A letter")


@pytest.fixture
def office(make_office):
    return make_office(output={"keep_originals_days": 30})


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


def test_what_the_first_release_kept_is_pruned_too_unless_it_is_signed(office):
    (office.root / ".scanfold/jobs").mkdir()
    (office.root / "originals/a.pdf").write_bytes(SCAN)
    (office.root / "originals/b.pdf").write_bytes(signed(SCAN))
    office.now = (office.root / "originals/b.pdf").stat().st_ctime + 1
    office.restart()
    assert left_after(office, 29) == ["a.pdf", "b.pdf"]
    assert left_after(office, 2) == ["b.pdf"]
