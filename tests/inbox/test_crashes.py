"""kill -9 before each step that changes the disk, from a file's arrival until it leaves inbox/."""

from itertools import count

import pytest

from scanfold.content.layer import page
from tests.support.faults import faults, in_child
from tests.support.making import opened, scan, text_pdf
from tests.support.office import GIVE_UP, SETTLE, Office, delivered, sha256

ONE, TWO, OTHER = (
    text_pdf("First page"),
    text_pdf("First page", "Second page"),
    text_pdf("Another letter"),
)


@pytest.fixture(autouse=True)
def ocr_once(monkeypatch):
    """OCR is not the subject here, and each test needs the same page read a hundred times."""
    real, layers = page.read_page, []
    monkeypatch.setattr(
        page, "read_page", lambda *a: (layers or layers.append(real(*a)) or layers)[0]
    )


def crashed_roots(folder, data, before=lambda office: None, **settings):
    """Yield an office restarted after a crash, once for each step; the last one ran to its end."""
    for step in count():
        office = Office(folder / str(step) / "scans", **settings)
        before(office)
        office.drop("team/a.pdf", data)

        def play(office=office, step=step):
            with faults(crash_at=step):
                office.wait(GIVE_UP)

        was_killed = in_child(office, play)
        for document in office.root.glob("*/team/*.pdf"):
            if document.parts[-3] not in ("inbox", "originals"):
                assert document.with_suffix(".json").exists()
        yield office
        office.close()
        if not was_killed:
            assert step > 10
            return


def recover(office):
    office.restart()
    for _ in range(3):
        office.wait(GIVE_UP)
    assert office.holds("inbox") == office.debris() == []


@pytest.mark.parametrize(
    ("data", "folder"), [(ONE, "text"), (ONE[:-99], "failed")], ids=["text", "failed"]
)
def test_an_unchanged_file_is_delivered_exactly_once(tmp_path, data, folder):
    for office in crashed_roots(tmp_path, data):
        recover(office)
        assert office.holds(folder) == ["team/a.json", "team/a.pdf"]
        assert delivered(office.root / folder / "team/a.pdf").data == data
        assert len([entry for entry in office.journal() if entry.delivery]) == 1


def test_a_scan_is_delivered_exactly_once_with_its_text_file_and_original(tmp_path, office):
    office.process(scan("A scanned letter"))
    office.close()
    for crashed in crashed_roots(tmp_path, scan("A scanned letter"), output={"text_file": True}):
        recover(crashed)
        assert crashed.holds("processed") == ["team/a.json", "team/a.pdf", "team/a.txt"]
        assert (
            "A scanned letter"
            in opened(delivered(crashed.root / "processed/team/a.pdf").data)[0].get_text()
        )
        assert crashed.contents("originals") == {"team/a.pdf": scan("A scanned letter")}


def test_a_continued_scan_replaces_its_beginning_exactly_once(tmp_path):
    for office in crashed_roots(
        tmp_path, TWO, before=lambda office: office.process(ONE, "team/a.pdf")
    ):
        recover(office)
        assert office.holds("text") == ["team/a.json", "team/a.pdf"]
        assert delivered(office.root / "text/team/a.pdf").report["supersedes"]["sha256"] == sha256(
            ONE
        )
        assert office.contents("originals") == {"team/a.pdf": ONE}


def test_a_delivery_that_is_moved_away_before_the_restart_is_not_made_again(tmp_path):
    for office in crashed_roots(tmp_path, ONE):
        taken = list(office.root.glob("text/team/*.pdf"))
        for document in taken:
            document.unlink()
            document.with_suffix(".json").unlink()
        recover(office)
        assert office.holds("text") == ([] if taken else ["team/a.json", "team/a.pdf"])


def test_a_snapshot_is_delivered_although_the_scanner_overwrote_its_file_meanwhile(tmp_path):
    for office in crashed_roots(tmp_path, ONE):
        was_taken = any(office.root.glob(".scanfold/arrivals/*/arrival.json")) or any(
            office.root.glob("text/team/*.pdf")
        )
        office.drop("team/a.pdf", OTHER)
        office.now += SETTLE
        recover(office)
        assert sorted(office.contents("text").values()) == sorted([OTHER, *[ONE] * was_taken])
