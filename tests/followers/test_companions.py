"""People rename, move, annotate and restrict deliveries, and the other files follow."""

import shutil
import stat

import pytest

from scanfold.followers.catalogue import REST_SECONDS
from tests.find.commands import found, hits, update
from tests.stack.paper import stack
from tests.support.making import opened, text_pdf
from tests.support.office import LINGER, delivered

LETTER = text_pdf("A letter about the lighthouse")


@pytest.fixture
def office(make_office):
    return make_office(output={"text_file": True})


@pytest.fixture
def letter(office):
    path = office.process(LETTER, "a.pdf").path
    office.wait(LINGER)
    update(office)
    return path


def is_private(path):
    return stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


@pytest.mark.parametrize("move", [shutil.move, lambda a, b: (shutil.copy(a, b), a.unlink())])
@pytest.mark.parametrize("new", ["text/Lease.pdf", "processed/2026/契約書.pdf"])
def test_the_report_and_the_text_file_follow(office, letter, new, move):
    before = delivered(letter).report
    path = office.root / new
    path.parent.mkdir(exist_ok=True)
    move(letter, path)
    update(office)
    report = delivered(path).report
    assert (report["id"], report["output"]["name"]) == (before["id"], new.partition("/")[2])
    assert "lighthouse" in path.with_suffix(".txt").read_text()
    assert not list(letter.parent.glob("a.*"))
    assert found(office, "lighthouse") == found(office, path.stem) == [new]


def test_they_wait_for_a_consumer_that_moves_them_itself(office, letter):
    letter.rename(letter.with_name("b.pdf"))
    office.now += 3600
    office.follow("catalogue", in_full=False)
    assert office.holds("text") == ["a.json", "a.txt", "b.pdf"]
    office.now += REST_SECONDS
    office.follow("catalogue", in_full=False)
    assert office.holds("text") == ["b.json", "b.pdf", "b.txt"]


@pytest.mark.parametrize("taken", ["b.json", "b.txt"])
def test_no_file_is_overwritten(office, letter, taken):
    letter.with_name(taken).write_text("A colleague's notes")
    letter.rename(letter.with_name("b.pdf"))
    update(office)
    assert letter.with_name(taken).read_text() == "A colleague's notes"
    assert office.holds("text") == sorted(["a.json", "a.txt", "b.pdf", taken])
    assert (found(office, "lighthouse"), office.troubles_now()) == (["text/b.pdf"], [])


def test_a_document_that_is_taken_away_leaves_its_report_for_the_consumer(office, letter, tmp_path):
    letter.rename(tmp_path / "a.pdf")
    update(office)
    assert (office.holds("text"), found(office, "lighthouse")) == (["a.json", "a.txt"], [])


def test_a_copy_does_not_take_the_report(office, letter):
    shutil.copy(letter, letter.with_name("copy.pdf"))
    update(office)
    assert office.holds("text") == ["a.json", "a.pdf", "a.txt", "copy.pdf"]
    assert found(office, "lighthouse") == ["text/a.pdf", "text/copy.pdf"]


def test_an_annotated_document_is_still_found_under_its_id(office, letter):
    identifier = delivered(letter).report["id"]
    document = opened(LETTER)
    document[0].add_text_annot((50, 50), "Paid")
    document.save(letter.with_name("saved"))
    letter.with_name("saved").replace(letter)
    update(office)
    assert [hit["id"] for hit in hits(office, "lighthouse")] == [identifier]


def test_a_pdf_that_somebody_puts_there_is_taken_in(office, letter):
    (office.root / "processed/old.PDF").write_bytes(text_pdf("From the archive"))
    update(office)
    assert found(office, "archive") == ["processed/old.PDF"]


@pytest.mark.parametrize("by", ["its mode", "a restricted folder"])
def test_a_restriction_reaches_every_file_that_holds_its_words(make_office, by):
    office = make_office(output={"text_file": True}, pages={"collate": True, "drop_blank": True})
    office.drop("a.pdf", stack("Salaries _"))  # it is changed, and gets `review`
    office.drain()
    office.drain()
    office.follow()
    path = office.root / "text/a.pdf"
    original, page = office.root / "originals/a.pdf", office.root / "to-check/a.html"
    assert not any(map(is_private, (path, original, page)))
    if by == "its mode":
        path.chmod(0o600)
    else:
        (office.root / "text/board").mkdir(0o700)
        path = path.rename(office.root / "text/board/a.pdf")
    office.follow()
    office.follow()
    readable = [path.with_suffix(".json"), path.with_suffix(".txt"), original]
    readable = [file for file in readable if not (is_private(file) or is_private(file.parent))]
    assert readable == []
    assert not page.exists() or is_private(page)


def test_the_catalogue_can_be_deleted_and_gives_the_same_ids(office, letter):
    letter.rename(letter.with_name("b.pdf"))
    (office.root / "text/other.pdf").write_bytes(text_pdf("Another lighthouse"))
    update(office)
    before = hits(office, "lighthouse")
    for path in office.config.folder("state").glob("catalogue.sqlite*"):
        path.unlink()
    update(office)
    assert len(before) == 2
    assert {hit["file"]: hit["id"] for hit in hits(office, "lighthouse")} == {
        hit["file"]: hit["id"] for hit in before
    }
