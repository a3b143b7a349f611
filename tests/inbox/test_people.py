"""People who copy, move and link files between the folders, and writers that stall."""

import os
import shutil

import pytest

from tests.support.making import (
    black_and_white,
    encoded,
    encrypted,
    opened,
    picture_of,
    scan,
    text_pdf,
    typeset,
)
from tests.support.office import GIVE_UP, LINGER, SETTLE, delivered

LETTER, JUNK = text_pdf("A letter"), b"This is no document."


def kept_in(office, data):
    folders = ("text", "processed", "failed", "originals")
    return [name for name in folders if data in office.contents(name).values()]


@pytest.mark.parametrize("copy", [shutil.copyfile, shutil.copy2], ids=["cp", "cp -p"])
@pytest.mark.parametrize("tidied_after", [0, SETTLE], ids=["at once", "later"])
@pytest.mark.parametrize(
    ("data", "folder"),
    [(LETTER, "text"), (JUNK, "failed"), (scan("A letter"), "originals")],
    ids=["text", "failed", "originals"],
)
def test_a_copy_back_and_a_tidy_up_leave_a_copy(office, copy, tidied_after, data, folder):
    office.process(data, "a.pdf")
    copy(office.root / folder / "a.pdf", office.inbox / "a.pdf")
    office.wait(tidied_after)
    for path in (office.root / folder).iterdir():
        path.unlink()
    office.drain()
    assert (len(kept_in(office, data)), office.holds("inbox"), office.debris()) == (1, [], [])


def test_a_delivery_that_is_copied_back_and_stays_is_not_doubled(office):
    shutil.copyfile(office.process(LETTER, "a.pdf").path, office.inbox / "a.pdf")
    office.drain()
    assert (len(office.announced), kept_in(office, LETTER)) == (1, ["text"])


@pytest.mark.parametrize("to", ["a.pdf", "team/again.pdf"])
@pytest.mark.parametrize("opens", [True, False])
def test_a_file_that_is_dragged_back_from_failed_leaves_no_report(make_office, tmp_path, to, opens):
    (tmp_path / "passwords").touch()
    office = make_office(passwords_file=tmp_path / "passwords")
    failed = office.process(encrypted(LETTER, "sesame"), "a.pdf").path
    office.process(JUNK, "collected.pdf").path.unlink()
    office.wait(LINGER)
    (tmp_path / "passwords").write_text("sesame" if opens else "wrong")
    (office.inbox / "team").mkdir()
    failed.rename(office.inbox / to)
    office.drain()
    office.follow("catalogue")
    again = [] if opens else [to.replace(".pdf", ".json"), to]
    assert office.holds("failed") == sorted(["collected.json", *again])


@pytest.mark.parametrize("linked_after", [0, SETTLE], ids=["before its delivery", "after it"])
def test_a_hard_link_is_no_second_document(office, linked_after):
    path = office.drop("a.pdf", LETTER)
    office.wait(linked_after)
    (office.inbox / "team").mkdir()
    os.link(path, office.inbox / "team/b.pdf")
    office.drain()
    assert (len(office.announced), office.holds("inbox"), office.debris()) == (1, [], [])


def test_a_link_from_outside_the_inbox_changes_nothing(office, tmp_path):
    os.link(office.drop("a.pdf", LETTER), tmp_path / "mine.pdf")
    office.wait(LINGER)
    assert (len(office.announced), office.holds("inbox"), office.debris()) == (1, [], [])


@pytest.mark.parametrize("restart", [False, True])
def test_a_lingering_file_that_is_dragged_to_another_folder_is_delivered_once(office, restart):
    office.process(LETTER, "post/a.pdf")
    (office.inbox / "sales").mkdir()
    (office.inbox / "post/a.pdf").rename(office.inbox / "sales/a.pdf")
    if restart:
        office.restart()
    office.drain()
    assert (len(office.announced), office.holds("inbox"), office.holds("originals")) == (1, [], [])


def test_two_files_that_swap_names_are_each_delivered_once(office):
    office.process(LETTER, "a.pdf")
    office.process(text_pdf("Another"), "b.pdf")
    for old, new in (("a", "c"), ("b", "a"), ("c", "b")):
        (office.inbox / f"{old}.pdf").rename(office.inbox / f"{new}.pdf")
    office.drain()
    assert (len(office.announced), office.holds("inbox"), office.debris()) == (2, [], [])


def test_a_waiting_file_that_is_copied_to_another_folder_and_deleted_is_delivered_there(office):
    with office.outage("text"):
        path = office.drop("a.pdf", LETTER)
        office.wait(SETTLE)
        office.drop("sales/a.pdf", LETTER)
        path.unlink()
        office.wait(SETTLE)
    office.drain()
    assert office.contents("text") == {"sales/a.pdf": LETTER}


def from_template(customer):
    document = opened(LETTER)
    document.update_object(logo := document.get_new_xref(), "<<>>")
    document.update_stream(logo, bytes(range(1, 256)) * 2000, compress=False)
    document.set_metadata({"title": customer})
    return document.tobytes(no_new_id=True)


@pytest.mark.parametrize(
    ("first", "second", "folder"),
    [("Alpha", "Omega", "failed"), ("No. 1001", "No. 1002", "originals")],
)
def test_a_cut_file_is_kept_when_one_from_its_template_takes_its_name(
    office, first, second, folder
):
    cut = from_template(first)[:-30]
    for data in (cut, from_template(second)):
        office.drop("a.pdf", data)
        office.wait(SETTLE)
    office.drain()
    assert (kept_in(office, cut), office.debris()) == ([folder], [])


def test_a_stalled_upload_that_completes_and_is_overwritten_before_its_turn(make_office, tmp_path):
    office = make_office(passwords_file=tmp_path / "absent")
    first, second = encrypted(LETTER, "sesame"), text_pdf("Another")
    with office.outage("text"):
        for data in (first[:500], first, second):
            office.drop("a.pdf", data)
            office.wait(SETTLE)
    (tmp_path / "absent").write_text("sesame")
    office.drain()
    assert (sorted(office.contents("text").values()), office.holds("failed")) == (
        sorted([first, second]),
        [],
    )


FAX = encoded(black_and_white(picture_of(typeset("<p>The first line</p><p>The last</p>"))), "TIFF")


@pytest.fixture
def half_a_fax(office):
    with (office.inbox / "fax.tif").open("wb", buffering=0) as file:
        file.truncate(len(FAX))
        file.write(FAX[: len(FAX) // 2])
        yield file


def test_nothing_is_delivered_while_its_writer_holds_it_open(office, half_a_fax):
    office.wait(GIVE_UP - 1)
    assert (office.announced, office.waiting()) == ([], {"fax.tif": "held open for writing"})
    half_a_fax.write(FAX[len(FAX) // 2 :])
    half_a_fax.close()
    office.drain()
    assert (len(office.announced), office.contents("originals")) == (1, {"fax.tif": FAX})


def test_a_writer_that_never_closes_gives_review_and_is_superseded_if_it_goes_on(
    office, half_a_fax
):
    office.drain()
    assert ("never_closed", None) in delivered(office.root / "processed/fax.pdf").concerns
    half_a_fax.write(FAX[len(FAX) // 2 :])
    half_a_fax.close()
    office.drain()
    assert office.holds("processed") == ["fax.json", "fax.pdf"]
    assert delivered(office.root / "processed/fax.pdf").concerns == []


def test_a_whole_file_that_is_overwritten_through_its_open_handle_is_delivered(office):
    with (office.inbox / "a.pdf").open("wb", buffering=0) as file:
        for data in (LETTER, text_pdf("Another", "document")):
            file.seek(0)
            file.write(data)
            office.wait(SETTLE)
    office.drain()
    assert len(office.contents("text")) == 2
