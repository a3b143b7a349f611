"""Cutting, joining, turning, removing and restoring: what the new documents hold."""

import json

import pymupdf
import pytest

from scanfold.catalogue import database
from scanfold.errors import DocumentError, ErrorCode
from scanfold.report import Origin
from scanfold.tools import edit
from scanfold.tools.retry import retry
from scanfold.workers import tasks
from tests.edit.clerk import ask, having, make, outcome, refusal, restore, row_at, row_of
from tests.invoices.paper import correct, field
from tests.stack.paper import documents, feed, stack
from tests.support.making import scan, text_pdf
from tests.support.office import LINGER, SETTLE, delivered, sha256


@pytest.fixture
def office(make_office):
    return make_office(output={"text_file": True}, pages={"drop_blank": True})


def annotate(path, page, note):
    with pymupdf.open(path) as document:
        document[page - 1].add_text_annot((50, 50), note)
        document.saveIncr()


def notes(path):
    with pymupdf.open(path) as document:
        return [[note.info["content"] for note in page.annots()] for page in document]


def test_a_cut_gives_two_documents_and_keeps_the_earlier_version(office):
    feed(office, "team/a.pdf", "one two three")
    before = having(office, "one two three").data
    ids = make(office, edit.cut, "one two three", 2)
    first, second = having(office, "one"), having(office, "two three")
    assert ids == (first.report["id"], second.report["id"])
    assert (first.path.name, len(office.holds("text"))) == ("a.pdf", 6)
    assert [page["origin"]["page"] for page in second.report["pages"]] == [2, 3]
    assert office.contents("originals") == {second.report["source"]["original"]: before}
    assert "one" not in second.path.with_suffix(".txt").read_text()
    assert first.report["notes"] == second.report["notes"] == []
    office.wait(LINGER)
    assert office.debris() == office.holds("inbox") == []


def test_a_join_replaces_both_and_keeps_their_annotations(office):
    feed(office, "a.pdf", "one two")
    feed(office, "b.pdf", "three")
    first, second = having(office, "one two").path, having(office, "three").path
    annotate(first, 2, "Paid")
    annotate(second, 1, "Ask Kim")
    earlier = {first.read_bytes(), second.read_bytes()}
    identifier = edit.join(office.config, row_at(office, first), row_at(office, second))
    assert outcome(office, identifier).state == "done"
    assert office.holds("text") == ["a.json", "a.pdf", "a.txt"]
    assert (documents(office), notes(first)) == (["one two three"], [[], ["Paid"], ["Ask Kim"]])
    assert set(office.contents("originals").values()) == earlier


@pytest.mark.parametrize(("degrees", "rotation"), [(90, 90), (-90, 270), (180, 180)])
def test_a_turn_changes_one_page(office, degrees, rotation):
    feed(office, "a.pdf", "one two")
    make(office, edit.turn, "one two", 2, degrees)
    assert [page.rotation for page in pymupdf.open(having(office, "one two").path)] == [0, rotation]


def test_removed_pages_stay_listed_through_edits_and_come_back_in_their_places(office):
    feed(office, "a.pdf", "one _ two three _ four")
    annotate(having(office, "one two three four").path, 3, "Keep")
    make(office, edit.remove_page, office.root / "text/a.pdf", 3)
    make(office, edit.cut, "one two four", 2)
    report = having(office, "two four").report
    assert [(page["why"], page["page"], page["after"]) for page in report["removed"]] == [
        ("person", 3, 1),
        ("blank", 5, 1),
    ]
    restore(office, "two four", 1)
    restore(office, "two _ four")
    restore(office, "one")
    assert documents(office) == ["one _", "two three _ four"]
    assert notes(having(office, "two three _ four").path) == [[], ["Keep"], [], []]
    assert having(office, "two three _ four").report["edit"]["scan_pages"] == "0:3 0:4 0:5 0:6"
    kept = [sha256(data) for data in office.contents("originals").values()]
    assert len(kept) == len(set(kept)) == 6


def test_a_blank_back_returns_behind_its_front(make_office):
    office = make_office(pages={"drop_blank": True, "collate": True})
    feed(office, "fronts.pdf", "one three five")
    feed(office, "backs.pdf", "six _ two")
    restore(office, "one two three five six")
    assert documents(office) == ["one two three _ five six"]


def test_a_scanned_page_is_not_read_again_and_keeps_what_its_report_said(office):
    old = office.process(scan("Harbour Paper sends its greetings"))
    report = old.report | {
        "status": "review",
        "review": [{"code": "low_confidence", "page": 1, "message": "Page 1 is faint."}],
        "doubtful_numbers": [
            {"page": 1, "box": [10, 20, 30, 25], "readings": ["7"], "confidence": 0.5}
        ],
    }
    report["pages"][0]["needs_ocr"] = True
    old.path.with_suffix(".json").write_text(json.dumps(report))
    height, done = pymupdf.open(old.path)[0].rect.height, []
    office.workers.before = done.append
    make(office, edit.turn, old.path, 1, 90)
    new = delivered(old.path)
    assert "Harbour Paper" in pymupdf.open(new.path)[0].get_text()
    assert new.report["pages"][0]["ocr"]["words"] == old.report["pages"][0]["ocr"]["words"]
    box = new.report["doubtful_numbers"][0]["box"]
    assert box == pytest.approx([height - 25, 10, height - 20, 30], abs=0.1)

    feed(office, "cover.pdf", "cover")
    make(office, edit.join, "cover", "Harbour Paper sends its greetings")
    (concern,) = delivered(office.root / "text/cover.pdf").report["review"]
    assert (concern["page"], concern["message"]) == (2, "Page 2 is faint.")
    assert not any(isinstance(task, tasks.Read) for task in done)


def test_the_parts_get_their_own_fields_and_names(make_office):
    office = make_office(output={"name": "{date:%Y}/{date}"})
    old = office.process(text_pdf("Date: 21 December 2025", "Date: 3 February 2026"), "team/a.pdf")
    make(office, edit.cut, old.path, 2)
    assert list(office.contents("text")) == ["team/2025/2025-12-21.pdf", "team/2026/2026-02-03.pdf"]


def test_corrections_survive_an_edit_of_annotated_documents(office):
    feed(office, "a.pdf", "one two")
    feed(office, "b.pdf", "three")
    first = correct(office, having(office, "one two").path, sender="Kim", number="A-1")
    correct(office, having(office, "three").path, sender="Lee", date="2026-12-21")
    annotate(first, 1, "Seen")
    make(office, edit.turn, first, 1, 90)
    make(office, edit.join, "one two", "three")
    fields = [field(delivered(first), name) for name in ("sender", "number", "date")]
    assert fields == [("Kim", "person"), ("A-1", "person"), ("2026-12-21", "person")]
    make(office, edit.cut, "one two three", 3)
    assert field(having(office, "one two"), "sender") == ("Kim", "person")
    assert field(having(office, "three"), "number") is None


def test_a_document_that_was_filed_stays_in_its_folder_under_its_name(office):
    feed(office, "a.pdf", "one two")
    (office.root / "processed/Kim").mkdir()
    having(office, "one two").path.rename(office.root / "processed/Kim/Lease.pdf")
    make(office, edit.turn, office.root / "processed/Kim/Lease.pdf", 1, 90)
    assert (office.holds("text"), list(office.contents("processed"))) == (
        [],
        ["Kim/Lease.pdf", "Kim/Lease.txt"],
    )


def test_an_edit_does_not_wait_for_a_collating_folder_or_disturb_it(make_office):
    office = make_office(pages={"collate": True})
    feed(office, "a.pdf", "one")
    feed(office, "b.pdf", "two")
    feed(office, "c.pdf", "three")
    make(office, edit.cut, "one two", 2)
    feed(office, "d.pdf", "four")
    assert documents(office) == ["one", "three four", "two"]


@pytest.mark.parametrize(
    ("function", "arguments", "code"),
    [
        (edit.cut, [1], "no_such_page"),
        (edit.cut, [2], "no_such_page"),
        (edit.turn, [0, 90], "no_such_page"),
        (edit.turn, [1, 45], "bad_angle"),
        (edit.remove_page, [1], "only_page"),
        (edit.restore_page, [Origin(source=0, page=1)], "no_such_page"),
        (edit.join, ["one"], "same_document"),
        (edit.hand_over, ["nobody"], "no_such_folder"),
        (edit.hand_over, ["../text"], "no_such_folder"),
        (edit.hand_over, ["team"], "same_folder"),
    ],
)
def test_an_impossible_edit_is_refused_at_once(office, function, arguments, code):
    feed(office, "team/a.pdf", "one")
    assert refusal(office, function, "one", *arguments) == code


def test_a_page_is_not_restored_once_its_original_has_gone(office):
    feed(office, "a.pdf", "one _")
    (office.root / "originals/a.pdf").unlink()
    assert refusal(office, edit.restore_page, "one", Origin(source=0, page=2)) == "original_gone"


def test_the_second_of_two_edits_is_refused(office):
    feed(office, "a.pdf", "one two three")
    seen = row_of(office, "one two three")
    first = edit.cut(office.config, seen, 2)
    assert edit.progress(office.config, first).state == "waiting"
    assert refusal(office, edit.remove_page, "one two three", 1) == "being_edited"
    assert outcome(office, first).state == "done"
    with pytest.raises(edit.EditRefusedError, match="changed"):
        edit.remove_page(office.config, seen, 1)
    assert documents(office) == ["one", "two three"]
    assert edit.progress(office.config, "../journal").code == "unknown"


@pytest.mark.parametrize("is_in_work", [False, True])
def test_a_note_that_is_added_after_the_request_stops_the_edit(office, is_in_work):
    feed(office, "a.pdf", "one two")
    path, identifier = office.root / "text/a.pdf", ask(office, edit.cut, "one two", 2)
    office.workers.before = lambda task: any(notes(path)) or annotate(path, 1, "Late")
    if not is_in_work:
        office.workers.before(None)
    assert outcome(office, identifier).code == "changed"
    assert (notes(path), list(office.contents("text"))) == ([["Late"], []], ["a.pdf", "a.txt"])


def test_an_edited_text_file_is_never_lost(office):
    feed(office, "a.pdf", "one two")
    text = office.root / "text/a.txt"
    office.core.deliverer.on_delivery.append(lambda report: text.write_text("Typed by hand"))
    progress = outcome(office, ask(office, edit.cut, "one two", 2))
    assert (progress.state, progress.is_old_kept) == ("done", True)
    assert (documents(office), text.read_text()) == (["one", "one two", "two"], "Typed by hand")
    assert refusal(office, edit.remove_page, "one two", 2) == "text_edited"


def test_an_edit_that_cannot_be_made_changes_nothing(office):
    def fail(task):
        if isinstance(task, tasks.Cut):
            raise DocumentError(ErrorCode.VERIFICATION_FAILED, "It looks different.")

    feed(office, "a.pdf", "one two")
    office.wait(LINGER)
    office.workers.before = fail
    assert outcome(office, ask(office, edit.cut, "one two", 2)).code == "failed"
    assert documents(office) == ["one two"]
    assert office.holds("failed") == office.holds("originals") == office.debris() == []


def test_an_edit_waits_while_originals_is_away_and_status_shows_it(office):
    feed(office, "a.pdf", "one two")
    identifier = ask(office, edit.cut, "one two", 2)
    office.wait(LINGER)
    with office.outage("originals"):
        office.follow("editing", in_full=False)
        office.wait(0)
        assert [file.name for file in office.state().working] == ["a.pdf"]
        assert (documents(office), len(office.troubles_now())) == (["one two"], 1)
    office.wait(LINGER)
    assert outcome(office, identifier).state == "done"


def test_a_restored_scan_is_the_only_page_that_is_read(office):
    office.drop("a.pdf", scan("First letter", "Second letter"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks.FindBlanks, "perform", lambda task, bench: [2])
        office.wait(SETTLE)
    done = []
    office.workers.before = done.append
    restore(office, "First letter")
    assert documents(office) == ["First letter Second letter"]
    assert sum(isinstance(task, tasks.Read) for task in done) == 1


def test_an_encrypted_document_stays_so_when_it_is_cut_and_is_not_joined(office):
    locked = pymupdf.open(stream=stack("one two"))
    office.process(locked.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="x"), "a.pdf")
    feed(office, "b.pdf", "three")
    make(office, edit.cut, "one two", 2)
    assert pymupdf.open(having(office, "two").path).metadata["encryption"]
    assert refusal(office, edit.join, "three", "two") == "encrypted"


def test_a_retry_does_not_undo_an_edit(make_office):
    office = make_office()
    feed(office, "a.pdf", "one _")
    make(office, edit.cut, "one _", 2)
    (result,) = retry(office.config, [], review=True)
    assert "edited" in result.why_not


def test_neighbours_are_those_in_the_scan_and_else_those_in_the_folder(make_office):
    office = make_office(pages={"split_every": 2})
    for name, words in [("a.pdf", "zero"), ("b.pdf", "one two three"), ("team/c.pdf", "other")]:
        feed(office, name, words)
    office.drop("d.pdf", stack("four"))
    office.wait(SETTLE)
    make(office, edit.cut, "one two", 2)
    make(office, edit.turn, "zero", 1, 90)
    rows = [row_of(office, words) for words in ("zero", "one", "two", "three", "four")]
    with database.opened(office.config.folder("state")) as catalogue:
        found = [tuple(edit.neighbours(catalogue, row)) for row in rows]
    assert found == list(zip([None, *rows[:-1]], [*rows[1:], None], strict=True))
