"""The ways in which real scanners write, on default settings."""

import os
import unicodedata

import pytest

from scanfold.workers.tasks import ClassifyPages
from tests.support.making import opened, scan, text_pdf
from tests.support.office import GIVE_UP, LINGER, SETTLE, delivered, sha256

ONE, TWO, THREE = (
    text_pdf(*(f"Contract, page {n}" for n in range(1, last + 1))) for last in (1, 2, 3)
)
OTHER = text_pdf("An invoice", "from another firm", "with more", "pages")


def test_a_file_is_delivered_after_settling_and_removed_after_lingering(office):
    office.drop("a.pdf", ONE)
    office.wait(SETTLE - 0.1)
    assert office.holds("text") == []
    office.wait(0.1)
    assert delivered(office.root / "text/a.pdf").data == ONE
    office.wait(LINGER - SETTLE - 1)
    assert office.holds("inbox") == ["a.pdf"]
    office.wait(1)
    assert office.holds("inbox") == office.holds("originals") == office.debris() == []


@pytest.mark.parametrize("server_time", [0, 4 * 10**18])
def test_the_file_servers_clock_does_not_matter(office, server_time):
    os.utime(office.drop("a.pdf", ONE), ns=(server_time, server_time))
    office.wait(1)
    assert office.holds("text") == []
    office.wait(SETTLE)
    assert office.contents("text") == {"a.pdf": ONE}


def test_an_empty_placeholder_waits_for_ever_and_is_then_filled(office):
    office.drop("a.pdf", b"")
    office.wait(100 * GIVE_UP)
    assert (office.holds("inbox"), office.holds("failed")) == (["a.pdf"], [])
    assert office.waiting() == {"a.pdf": "empty so far"}
    assert office.process(ONE, "a.pdf").data == ONE


def test_a_cancelled_upload_is_no_failure(office):
    path = office.drop("a.pdf", ONE[:300])
    office.wait(SETTLE)
    path.unlink()
    office.wait(GIVE_UP)
    assert office.announced == office.debris() == []


def test_an_upload_has_no_deadline_while_it_grows(office):
    for start in range(0, len(THREE), 200):
        assert office.announced == []
        office.drop("a.pdf", THREE[start : start + 200], "ab")
        office.wait(GIVE_UP - 1)
    assert (office.contents("text"), office.holds("failed")) == ({"a.pdf": THREE}, [])


def test_a_cut_scan_is_set_aside_when_another_document_takes_its_name(office):
    office.drop("a.pdf", cut := scan("One sheet", "Another sheet")[:-2000])
    office.wait(SETTLE)
    office.drop("a.pdf", ONE)
    office.wait(LINGER)
    office.wait(LINGER)
    assert (office.contents("text"), office.contents("failed")) == ({"a.pdf": ONE}, {"a.pdf": cut})
    assert office.holds("inbox") == office.debris() == []


def test_a_cut_scan_is_set_aside_although_most_of_it_is_in_its_successor(office):
    cut = scan("A shared cover", "A shared index", "The lease")[:-2000]
    for data in (cut, scan("A shared cover", "A shared index", "Another contract")):
        office.drop("a.pdf", data)
        office.wait(LINGER)
    assert office.contents("failed") == {"a.pdf": cut}


def test_a_cut_scan_is_set_aside_although_its_successor_is_cancelled(office):
    for data in (cut := scan()[:-2000], ONE[:300]):
        path = office.drop("a.pdf", data)
        office.wait(SETTLE)
    path.unlink()
    for _ in range(3):
        office.wait(LINGER)
    assert (office.contents("failed"), office.debris()) == ({"a.pdf": cut}, [])


def test_an_upload_that_starts_again_is_no_failure(office):
    for data in (OTHER[:-200], OTHER[:300], OTHER):
        office.drop("a.pdf", data)
        office.wait(LINGER)
    assert (office.contents("text"), office.holds("failed"), office.debris()) == (
        {"a.pdf": OTHER},
        [],
        [],
    )


def test_a_preallocated_file_is_delivered_only_when_it_is_filled(office):
    for filled in (0, len(THREE) // 2, len(THREE) - 60):
        office.drop("a.pdf", THREE[:filled].ljust(len(THREE), b"\0"))
        office.wait(SETTLE)
        assert office.announced == []
    assert office.process(THREE, "a.pdf").data == THREE


def test_a_file_that_stays_truncated_is_set_aside_byte_for_byte(office):
    office.drop("a.pdf", THREE[:-200])
    office.wait(GIVE_UP - 1)
    assert office.waiting() == {"a.pdf": "incomplete; waiting for the rest"}
    office.wait(1)
    failure = delivered(office.root / "failed/a.pdf")
    assert (failure.data, failure.report["error"]["code"]) == (THREE[:-200], "incomplete")
    assert office.holds("inbox") == []


@pytest.mark.parametrize("first_part", [ONE, ONE[:300]], ids=["valid", "truncated"])
def test_a_file_that_is_held_open_is_neither_removed_nor_given_up(office, first_part):
    with (office.inbox / "a.pdf").open("wb", buffering=0) as file:
        file.write(first_part)
        office.wait(2 * GIVE_UP)
        assert (office.holds("inbox"), office.holds("failed")) == (["a.pdf"], [])
        assert office.state().waiting[0].why == "held open for writing"
        file.seek(0)
        file.write(TWO)
    office.wait(LINGER)
    assert (office.contents("text"), office.holds("inbox")) == ({"a.pdf": TWO}, [])


def test_a_scan_that_gains_pages_takes_the_place_of_its_earlier_delivery(office):
    for version in (ONE, TWO, THREE):
        report = office.process(version, "a.pdf").report
        office.wait(LINGER - 10)
    assert office.holds("text") == ["a.json", "a.pdf"]
    assert report["supersedes"]["sha256"] == sha256(TWO)
    assert office.contents("originals")[report["supersedes"]["original"]] == TWO
    assert sorted(office.contents("originals").values()) == sorted([ONE, TWO])


def test_a_continued_scan_has_only_its_new_pages_read(office, monkeypatch):
    from scanfold.content.layer import page

    office.process(scan("The first sheet of the contract"))
    read, real = [], page.read_page
    monkeypatch.setattr(
        page,
        "read_page",
        lambda sheet, verdict, config: (
            read.append(verdict.page.number) or real(sheet, verdict, config)
        ),
    )
    both = office.process(scan("The first sheet of the contract", "The second sheet"))
    assert read == [2]
    assert [sheet.get_text().split()[1] for sheet in opened(both.data)] == ["first", "second"]
    assert office.holds("processed") == ["scan.json", "scan.pdf"]


def test_an_earlier_delivery_that_somebody_edited_is_not_replaced(office):
    office.process(ONE, "a.pdf").path.write_bytes(b"my notes")
    office.process(TWO, "a.pdf")
    assert office.contents("text") == {"a.pdf": b"my notes", "a-2.pdf": TWO}


def with_note(pdf):
    document = opened(pdf)
    document[0].add_text_annot((50, 50), "Do not sign")
    return document.tobytes()


@pytest.mark.parametrize(
    ("first", "second"),
    [(ONE, OTHER), (TWO, ONE), (ONE, text_pdf("Contract, page 7")), (with_note(ONE), TWO)],
    ids=["longer", "shorter", "one digit apart", "without the note"],
)
def test_another_document_under_the_same_name_is_delivered_too(office, first, second):
    office.process(first, "a.pdf")
    assert office.process(second, "a.pdf").report["supersedes"] is None
    assert office.contents("text") == {"a.pdf": first, "a-2.pdf": second}


def test_a_name_is_reused_once_the_inbox_is_empty(office):
    for version in (ONE, TWO):
        office.drop("SCN_0001.pdf", version)
        office.wait(LINGER)
    assert office.contents("text") == {"SCN_0001.pdf": ONE, "SCN_0001-2.pdf": TWO}


def test_a_change_that_the_stamp_hides_is_found_before_removal(office, monkeypatch):
    from scanfold.disk.stamps import Stamp

    monkeypatch.setattr(Stamp, "of", classmethod(lambda cls, info: cls(1, info.st_size, 0, 0)))
    twin = text_pdf("Contract, page 7")
    assert len(twin) == len(ONE)
    office.process(ONE, "a.pdf")
    office.drop("a.pdf", twin)
    office.wait(LINGER)
    office.wait(LINGER)
    assert (office.contents("text"), office.holds("inbox")) == ({"a.pdf": ONE, "a-2.pdf": twin}, [])


def test_new_attributes_or_a_new_name_make_no_new_document(office):
    office.process(ONE, "a.pdf")
    (office.inbox / "a.pdf").chmod(0o600)
    os.utime(office.inbox / "a.pdf")
    office.wait(SETTLE)
    (office.inbox / "a.pdf").rename(office.inbox / "b.pdf")
    office.wait(SETTLE)
    office.wait(LINGER)
    assert (len(office.announced), office.holds("inbox"), office.debris()) == (1, [], [])


@pytest.mark.parametrize("reused", [True, False], ids=["its name is reused", "the daemon stops"])
def test_a_renamed_file_is_not_delivered_again(office, reused):
    office.process(ONE, "a.pdf")
    (office.inbox / "a.pdf").rename(office.inbox / "0001.pdf")
    if reused:
        office.drop("a.pdf", OTHER)
    else:
        office.wait(1)
        office.now += 2 * LINGER
        office.restart()
    office.wait(SETTLE)
    office.wait(LINGER)
    assert list(office.contents("text").values()).count(ONE) == 1
    assert office.holds("inbox") == []


def test_a_scan_that_is_touched_after_its_delivery_was_collected_is_not_delivered_again(office):
    office.process(scan("A letter")).path.unlink()
    os.utime(office.inbox / "scan.pdf")
    office.wait(LINGER)
    assert (len(office.announced), office.holds("inbox")) == (1, [])


def test_a_continued_scan_is_delivered_although_its_beginning_is_forgotten_meanwhile(office):
    office.process(ONE, "a.pdf")
    (source,) = office.root.glob(".scanfold/arrivals/*/source")
    office.workers.before = lambda task: isinstance(task, ClassifyPages) and source.unlink()
    office.process(TWO, "a.pdf")
    assert office.contents("text") == {"a.pdf": ONE, "a-2.pdf": TWO}


@pytest.mark.parametrize("temporary", ["a.pdf.part", "a.tmp", ".a.pdf", "~$a.pdf"])
def test_a_file_is_taken_only_under_its_final_name(office, temporary):
    path = office.drop(temporary, ONE)
    office.wait(GIVE_UP)
    path.rename(office.inbox / "a.pdf")
    office.wait(SETTLE)
    assert office.contents("text") == {"a.pdf": ONE}


def test_a_tree_that_is_moved_in_is_mirrored(office, tmp_path):
    (tmp_path / "tree/2026").mkdir(parents=True)
    (tmp_path / "tree/2026/a.pdf").write_bytes(ONE)
    (tmp_path / "tree").rename(office.inbox / "tree")
    office.wait(SETTLE)
    assert (
        delivered(office.root / "text/tree/2026/a.pdf").report["source"]["name"]
        == "tree/2026/a.pdf"
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SCAN.PDF", "SCAN.pdf"),
        ("合同 2026.pdf", "合同 2026.pdf"),
        (unicodedata.normalize("NFD", "계약.pdf"), unicodedata.normalize("NFD", "계약.pdf")),
        ("-rf $(x)\n.pdf", "-rf $(x)\n.pdf"),
        ("v1.2.final.pdf", "v1.2.final.pdf"),
        (os.fsdecode(b"caf\xe9.pdf"), "caf%E9.pdf"),
        ("字" * 83 + "ab.pdf", "字" * 83 + "a.pdf"),
    ],
)
def test_any_name_is_delivered(office, name, expected):
    assert office.process(ONE, name).path.name == expected
    office.wait(LINGER)
    assert office.holds("inbox") == []


@pytest.mark.parametrize("taken", ["a.pdf", "A.PDF", "a.json", "A.Json"])
def test_both_files_get_a_suffix_if_either_name_is_taken(office, taken):
    (office.root / "text" / taken).write_bytes(b"not ours")
    office.process(ONE, "a.pdf")
    assert office.holds("text") == sorted([taken, "a-2.json", "a-2.pdf"])
    assert (office.root / "text" / taken).read_bytes() == b"not ours"


def test_litter_links_and_special_files_are_left_alone_and_logged_once(office, tmp_path, log):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/private.pdf").write_bytes(ONE)
    for name in ("Thumbs.db", "notes.docx", "._a.pdf", ".hidden/a.pdf"):
        office.drop(name, ONE)
    (office.inbox / "link.pdf").symlink_to(tmp_path / "elsewhere/private.pdf")
    (office.inbox / "folder").symlink_to(tmp_path / "elsewhere")
    os.mkfifo(office.inbox / "pipe.pdf")
    before = sorted(os.listdir(office.inbox))
    for _ in range(3):
        office.wait(GIVE_UP)
    assert sorted(os.listdir(office.inbox)) == sorted(entry["name"] for entry in log) == before
    assert office.announced == []


def test_a_bad_file_strands_no_other(office):
    office.drop("a.pdf", b"<html>Please log in</html>")
    office.drop("b.pdf", ONE)
    office.wait(SETTLE)
    assert delivered(office.root / "failed/a.pdf").report["error"]["code"] == "not_a_document"
    assert office.contents("text") == {"b.pdf": ONE}


def test_a_delivery_that_was_moved_away_is_not_made_again(office):
    office.process(ONE, "a.pdf").path.unlink()
    office.restart()
    office.wait(LINGER)
    assert office.contents("text") == {}
    assert office.holds("inbox") == []


def test_a_delivery_that_is_moved_back_into_the_inbox_is_not_lost(office):
    office.process(ONE, "a.pdf").path.replace(office.inbox / "a.pdf")
    office.wait(LINGER)
    assert list(office.contents("text").values()) == [ONE]
