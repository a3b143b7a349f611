"""Crashes during an edit, and the other commands on edited documents."""

import shutil
from itertools import count

import pymupdf
import pytest

from scanfold.tools import edit
from tests.edit.clerk import ask, having, make, outcome, restore
from tests.find.commands import forgotten, found, history, update
from tests.stack.paper import documents, feed
from tests.support.faults import faults, in_child
from tests.support.office import LINGER, Office

DAY = 86400
VISIBLE = ("rename", "replace")  # each record and each delivery takes effect by one of these


def pages_in(path):
    return " ".join(page.get_text().strip() or "_" for page in pymupdf.open(path))


def originals(office):
    """The pages of each original, and whether it is closed."""
    paths = office.config.folder("originals").rglob("*.pdf")
    return {pages_in(path): not path.stat().st_mode & 0o077 for path in paths}


@pytest.mark.parametrize(
    ("function", "argument", "new"),
    [
        (edit.cut, 2, ["one", "three", "two"]),
        (edit.join, "three", ["one two three"]),
        (edit.hand_over, "team", ["one two", "three"]),
    ],
    ids=["cut", "join", "hand_over"],
)
def test_a_crash_leaves_every_page_and_a_restart_completes_the_edit(
    tmp_path, function, argument, new
):
    model = Office(tmp_path / "model/scans")
    (model.inbox / "team").mkdir()
    feed(model, "a.pdf", "one two")
    feed(model, "b.pdf", "three")
    model.wait(LINGER)
    identifier = ask(model, function, "one two", argument)
    model.close()
    for step in count():
        office = Office(shutil.copytree(model.root, tmp_path / str(step) / "scans"))

        def play(office=office, step=step):
            office.wait(0)
            with faults(crash_at=step, kinds=VISIBLE):
                office.follow("editing")

        was_killed = in_child(office, play)
        there = set(map(pages_in, office.root.glob("text/**/*.pdf")))
        assert there >= {"one two", "three"} or there >= set(new), step
        office.restart()
        progress = outcome(office, identifier)
        assert (progress.state, progress.is_old_kept) == ("done", False), step
        assert len(progress.documents) == (2 if function is edit.cut else 1)
        assert (documents(office), office.debris()) == (new, []), step
        assert len(office.holds("text")) == 2 * len(new)
        office.close()
        if not was_killed:
            assert step > 8
            return


@pytest.fixture
def office(make_office):
    return make_office(pages={"drop_blank": True}, output={"keep_originals_days": 30})


@pytest.mark.parametrize("words", ["one two", "one _ two"])
def test_forgetting_one_part_closes_the_earlier_versions_and_the_other_removes_them(office, words):
    feed(office, "a.pdf", words)
    with pymupdf.open(office.root / "text/a.pdf") as document:
        document[0].add_text_annot((50, 50), "Seen")
        document.saveIncr()
    make(office, edit.cut, office.root / "text/a.pdf", 2)
    office.wait(LINGER)
    forgotten(office, having(office, "one").path)
    assert (documents(office), originals(office)) == (["two"], {"one two": True, words: True})
    (office.config.folder("state") / "catalogue.sqlite").unlink()
    forgotten(office, having(office, "two").path)
    assert office.holds("text") == office.holds("originals") == history(office, "a.pdf") == []


def test_forgetting_removes_all_versions_and_spares_the_rest_of_the_stack(office):
    office.restart(pages={"drop_blank": True, "split_every": 3})
    feed(office, "a.pdf", "one _ two other")
    feed(office, "b.pdf", "three")
    make(office, edit.join, "one two", "three")
    make(office, edit.remove_page, "one two three", 3)
    restore(office, "one two")
    office.wait(LINGER)
    forgotten(office, having(office, "one _ two").path)
    assert (documents(office), originals(office)) == (["other"], {"one _ two other": True})


def test_forgetting_what_was_joined_and_cut_off_again_spares_the_other_document(office):
    feed(office, "a.pdf", "one")
    feed(office, "b.pdf", "two")
    make(office, edit.join, "one", "two")
    make(office, edit.cut, "one two", 2)
    office.wait(LINGER)
    forgotten(office, having(office, "two").path)
    assert (documents(office), originals(office)) == (["one"], {"one": False, "one two": True})


def test_forgetting_a_document_that_was_handed_over(office):
    (office.inbox / "team").mkdir()
    feed(office, "a.pdf", "one _")
    make(office, edit.hand_over, "one", "team")
    office.wait(0)
    forgotten(office, having(office, "one").path)
    assert office.holds("text") == office.holds("originals") == office.holds("inbox") == []


def test_forgetting_cancels_an_edit_that_is_waiting(office):
    feed(office, "a.pdf", "one")
    feed(office, "b.pdf", "two")
    identifier = ask(office, edit.join, "one", "two")
    forgotten(office, having(office, "two").path)
    assert office.holds("state").count(f"edits/{identifier}.request.json") == 0
    assert (outcome(office, identifier).code, documents(office)) == ("changed", ["one"])


def test_earlier_versions_are_pruned_like_other_originals(office):
    feed(office, "a.pdf", "one _ two")
    make(office, edit.cut, "one two", 2)
    office.follow("retention")
    assert len(originals(office)) == 2
    office.wait(31 * DAY)
    office.follow("retention")
    assert (originals(office), documents(office)) == ({}, ["one", "two"])


def test_find_and_log_lead_to_the_new_documents(office):
    feed(office, "a.pdf", "apple pear")
    make(office, edit.cut, "apple pear", 2)
    update(office)
    pear = having(office, "pear").path
    assert found(office, "pear") == [f"text/{pear.name}"]
    files = [line["file"] for line in history(office, "a.pdf") if line["event"] == "delivered"]
    assert files == [None, str(pear), str(having(office, "apple").path)]


def test_a_continued_scan_undoes_no_edit(office):
    office.restart(pages={"split_every": 2})
    feed(office, "a.pdf", "one two three")
    make(office, edit.remove_page, "one two", 2)
    make(office, edit.turn, "three", 1, 90)
    feed(office, "a.pdf", "one two three four")
    assert documents(office) == ["one", "three", "three four"]
