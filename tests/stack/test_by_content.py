"""Stacks with no separator sheets: the warning, `pages.split_by_content`, and collating."""

import pytest

from scanfold.cli.retry import put_back
from scanfold.content.boundaries.gap import Gap
from scanfold.errors import DocumentError, ErrorCode
from scanfold.report import Concern, ReviewCode
from scanfold.tools import edit
from scanfold.workers import tasks
from tests.boundaries.post import ENGLISH, pdf_of
from tests.edit.clerk import outcome, row_at
from tests.stack.paper import accounted, all_pages, deliveries, our_sheet
from tests.support.making import encrypted, merged, opened, scan, signed
from tests.support.office import SETTLE

LETTER, ITS_END, BILL, TERMS = ENGLISH.letter, ENGLISH.letter_end, ENGLISH.bill(), ENGLISH.terms
SPLIT = {"split_by_content": True}
SCANNED_LETTER = "Rowan Insurance Ltd<br>Date: 14 April 2023<br>Dear Ms Rowan,<br>Yours sincerely"
SCANNED_BILL = "Alder Tools Ltd<br>Invoice<br>Invoice no: 4711<br>Invoice date: 27 June 2023"


def parts(office):
    """The source pages of each delivery, with its reasons for review."""
    return {
        tuple(page["origin"]["page"] for page in part.report["pages"]): part.concerns
        for part in deliveries(office)
    }


def parts_of(office, data, name="scan.pdf"):
    office.drop(name, data)
    office.drain()
    return parts(office)


def believing(monkeypatch, *beliefs):
    """Have the pages' gaps judged so, from the second page on."""
    gaps = [Gap(), *map(Gap, beliefs)]
    monkeypatch.setattr(tasks.JudgeGaps, "perform", lambda task, _: gaps[: len(task.runs[0])])


def tasks_of(office, kind):
    seen = []
    office.workers.before = lambda task: isinstance(task, kind) and seen.append(task)
    return seen


def test_by_default_a_stack_gets_a_warning_and_its_first_documents_fields(
    make_office,
):
    office = make_office(output={"text_file": True})
    source = pdf_of(LETTER, ITS_END, BILL)
    assert parts_of(office, source) == {(1, 2, 3): [("several_documents", 3)]}
    (result,) = deliveries(office)
    fields = {name: found["value"] for name, found in result.report["fields"].items() if found}
    assert fields == {"type": "letter", "sender": "Rowan Insurance Ltd", "date": "2023-04-14"}
    assert result.data == source
    assert "Chisels" in result.path.with_suffix(".txt").read_text()


def test_a_single_page_is_not_searched_for_another_document(office):
    searches = tasks_of(office, tasks.FindFirstDocument)
    assert (parts_of(office, pdf_of(BILL)), searches) == ({(1,): []}, [])


def test_a_profile_splits_by_content_and_blank_backs_stay_with_their_fronts(make_office):
    office = make_office(profiles={"post": {"pages": SPLIT}})
    found = parts_of(office, pdf_of(LETTER, [], ITS_END, [], BILL, TERMS), "post/scan.pdf")
    assert found == {(1, 2, 3, 4): [], (5, 6): []}


def test_sheets_always_cut_and_a_dropped_back_is_listed_with_its_front(make_office):
    office = make_office(pages=SPLIT | {"drop_blank": True})
    source = merged(pdf_of(LETTER, ITS_END, [], BILL, []), our_sheet(), pdf_of(TERMS))
    assert parts_of(office, source) == {(1, 2): [], (4,): [], (7,): []}
    removed = [[gone["page"] for gone in part.report["removed"]] for part in deliveries(office)]
    assert sorted(removed) == [[3], [5], [6]]


def test_only_the_documents_beside_a_doubtful_gap_are_doubted(make_office, monkeypatch):
    believing(monkeypatch, 0.99, 0.01, 0.6, 0.99, 0.2, 0.99)
    assert parts_of(make_office(pages=SPLIT), pdf_of(*[TERMS] * 7)) == {
        (1,): [],
        (2, 3): [("doubtful_split", 2)],
        (4,): [("doubtful_split", 1)],
        (5, 6): [("doubtful_split", 2)],
        (7,): [],
    }


def test_a_retry_keeps_the_doubt(make_office, monkeypatch):
    believing(monkeypatch, 0.6)
    office = make_office(pages=SPLIT)
    before = parts_of(office, pdf_of(TERMS, TERMS))
    put_back(office.config, [str(deliveries(office)[0].path)], review=True)
    office.drain()
    assert (parts(office), len(office.announced)) == (before, 3)


@pytest.mark.parametrize("wrap", [bytes, encrypted])
def test_each_scanned_page_is_read_once(make_office, wrap):
    office = make_office(pages=SPLIT)
    reads = tasks_of(office, tasks.Read)
    assert parts_of(office, wrap(scan(SCANNED_LETTER, SCANNED_BILL))) == {(1,): [], (2,): []}
    bill = next(it for it in deliveries(office) if "4711" in opened(it.data)[0].get_text())
    assert (len(reads), bill.report["pages"][0]["number"]) == (2, 1)


def test_a_remark_on_a_page_that_was_read_for_the_plan_names_its_page_in_the_part(
    make_office, monkeypatch
):
    def doubt(reading, number):
        return Concern(code=ReviewCode.LOW_CONFIDENCE, page=number, message=f"See page {number}.")

    monkeypatch.setattr("scanfold.content.ocr.assess.concern", doubt)
    office = make_office(pages=SPLIT)
    parts_of(office, merged(pdf_of(LETTER, ITS_END), scan(SCANNED_BILL)))
    (concern,) = (concern for part in deliveries(office) for concern in part.report["review"])
    assert (concern["page"], concern["message"]) == (1, "See page 1.")


def test_what_a_person_joins_gets_no_warning(make_office):
    office = make_office(pages=SPLIT)
    parts_of(office, pdf_of(LETTER, ITS_END, BILL))
    bill, letter = (row_at(office, part.path) for part in deliveries(office))
    outcome(office, edit.join(office.config, letter, bill))
    (joined,) = deliveries(office)
    assert (len(joined.report["pages"]), joined.concerns) == (3, [])


def test_a_growing_stack_reads_and_delivers_only_what_is_new(make_office):
    office = make_office(pages=SPLIT)
    reads = tasks_of(office, tasks.Read)
    batches = [scan(SCANNED_LETTER, SCANNED_BILL), pdf_of(TERMS), pdf_of(LETTER, ITS_END)]
    for count in (1, 2, 3):
        office.drop("scan.pdf", merged(*batches[:count]))
        office.wait(SETTLE)
    office.drain()
    assert parts(office) == {(1,): [], (2, 3): [], (4, 5): []}
    assert (len(reads), len(office.announced), accounted(office)) == (2, 4, all_pages(5))


def test_a_cut_that_was_delivered_stays_when_the_stack_grows(make_office, monkeypatch):
    office = make_office(pages=SPLIT)
    believing(monkeypatch, 0.99)
    office.drop("scan.pdf", pdf_of(TERMS, TERMS))
    office.wait(SETTLE)
    believing(monkeypatch, 0.01, 0.01)
    found = parts_of(office, pdf_of(TERMS, TERMS, TERMS))
    assert found == {(1,): [], (2, 3): [("doubtful_split", 1)]}


def test_a_stack_whose_gaps_cannot_be_judged_is_delivered_for_review(make_office):
    def spoil(task):
        if isinstance(task, tasks.JudgeGaps):
            raise DocumentError(ErrorCode.PROCESSING_FAILED, "It broke.")

    office = make_office(pages=SPLIT)
    office.workers.before = spoil
    assert parts_of(office, pdf_of(BILL, TERMS)) == {(1, 2): [("not_split", None)]}


def test_a_signed_stack_is_left_whole_with_the_warning(make_office):
    found = parts_of(make_office(pages=SPLIT), signed(pdf_of(LETTER, ITS_END, BILL)))
    assert found == {(1, 2, 3): [("several_documents", 3)]}


@pytest.mark.parametrize("splits", [False, True])
@pytest.mark.parametrize(("back", "is_doubted"), [(TERMS, False), (LETTER, True)])
def test_a_merge_is_doubted_if_its_backs_begin_documents(make_office, splits, back, is_doubted):
    office = make_office(pages={"collate": True, "split_by_content": splits})
    office.drop("a.pdf", pdf_of(BILL))
    office.drop("b.pdf", pdf_of(back))
    office.drain()
    doubts = [("collated_in_doubt", None) in part.concerns for part in deliveries(office)]
    assert doubts == [is_doubted] * (2 if splits and is_doubted else 1)
    assert accounted(office) == all_pages(1, 1)


def test_collated_scans_are_read_once(make_office):
    office = make_office(pages={"collate": True})
    reads = tasks_of(office, tasks.Read)
    office.drop("a.pdf", scan("Dear Anna"))
    office.drop("b.pdf", scan("Yours, Ben"))
    office.drain()
    (result,) = deliveries(office)
    assert [page.get_text().split()[-1] for page in opened(result.data)] == ["Anna", "Ben"]
    assert len(reads) == 2
