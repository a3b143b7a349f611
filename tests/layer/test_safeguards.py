"""What stands between a fault in assembly and a spoilt delivery."""

import pymupdf
import pytest

from scanfold.content.classify import auto
from scanfold.content.layer import assemble, strip
from scanfold.content.layer.verify import check_whole
from scanfold.content.pdf.render import render_gray
from scanfold.content.pdf.single_page import single_page
from scanfold.content.text import extract
from scanfold.errors import DocumentError, ErrorCode
from scanfold.workers import tasks
from scanfold.workers.executor import LostError
from tests.support.making import encrypted, merged, opened, scan, text_pdf
from tests.support.office import SETTLE
from tests.support.seeing import holds_word, looks

TWO_PAGES = scan("The first sheet", "The second sheet")


def texts(delivery):
    return [page.get_text().strip() for page in opened(delivery.data)]


def on_first_page(real, instead):
    return lambda page, *rest: real(page, *rest) if page.number else instead()


@pytest.mark.parametrize("fault", [lambda: None, lambda: {}["key"]], ids=["no words", "an error"])
def test_a_layer_that_cannot_be_added_costs_that_page_only(office, monkeypatch, fault):
    monkeypatch.setattr(assemble, "add_layer", on_first_page(assemble.add_layer, fault))
    delivery = office.process(TWO_PAGES)
    assert (delivery.concerns, texts(delivery)) == ([("page_failed", 1)], ["", "The second sheet"])


def test_a_page_that_kills_the_worker_in_assembly_costs_that_page_only(office):
    def die(task):
        if isinstance(task, tasks.Assemble) and task.placements[0].number == 1:
            raise LostError(ErrorCode.WORKER_DIED, 1)

    office.workers.before = die
    delivery = office.process(TWO_PAGES)
    assert (delivery.concerns, texts(delivery)) == ([("page_failed", 1)], ["", "The second sheet"])


def test_a_page_that_cannot_be_classified_goes_to_ocr(office, monkeypatch):
    monkeypatch.setattr(auto, "classify_page", on_first_page(auto.classify_page, lambda: [][0]))
    assert texts(office.process(TWO_PAGES)) == ["The first sheet", "The second sheet"]


def test_a_page_whose_text_cannot_be_extracted_is_named(make_office, monkeypatch):
    monkeypatch.setattr(extract, "page_text", on_first_page(extract.page_text, lambda: [][0]))
    delivery = make_office(output={"text_file": True}).process(text_pdf("One", "Two"))
    assert "Two" in delivery.path.with_suffix(".txt").read_text()
    assert "lacks page 1" in delivery.report["notes"][0]


def test_an_output_with_another_page_count_is_not_delivered(office, monkeypatch):
    real = assemble.add_layer
    monkeypatch.setattr(
        assemble, "add_layer", lambda page, pdf: (real(page, pdf), page.parent.new_page())
    )
    delivery = office.process(scan("A letter"))
    assert (delivery.report["error"]["code"], delivery.data) == (
        "verification_failed",
        scan("A letter"),
    )


def test_an_output_that_lost_its_encryption_is_not_delivered(office, monkeypatch):
    monkeypatch.setattr(assemble, "PDF_ENCRYPT_KEEP", pymupdf.PDF_ENCRYPT_NONE)
    delivery = office.process(source := encrypted(scan("A letter")))
    assert (delivery.report["error"]["code"], delivery.data) == ("verification_failed", source)


def test_an_old_layer_stays_if_removing_it_would_change_the_page(office, monkeypatch):
    def strip_and_spoil(page):
        real(page)
        page.draw_rect((0, 0, 50, 50), fill=0)

    document, real = opened(scan()), strip.strip_hidden_text
    document[0].insert_textbox((30, 30, 390, 200), "xq zzv wkk jjp " * 20, render_mode=3)
    monkeypatch.setattr(strip, "strip_hidden_text", strip_and_spoil)
    monkeypatch.setattr(assemble, "strip_hidden_text", strip_and_spoil)
    delivery = office.process(source := document.tobytes())
    assert delivery.concerns == [("old_layer_kept", 1)]
    assert looks(opened(delivery.data)) == looks(opened(source))


def test_saved_pages_are_used_only_under_the_same_settings(office):
    reads = []
    office.workers.before = lambda task: isinstance(task, tasks.Read) and reads.append(task)
    with office.outage("processed"):
        office.drop("a.pdf", scan("A letter"))
        for settings, expected in (({}, 1), ({}, 1), ({"ocr": {"turn_pages": False}}, 2)):
            office.restart(**settings)
            office.wait(SETTLE)
            assert len(reads) == expected


def test_a_page_travels_with_all_that_it_shows_and_nothing_of_the_others():
    document = opened(merged(text_pdf("Zanzibar"), scan()))
    page, hidden = document[1], document.add_ocg("Draft", on=False)
    page.insert_text((40, 200), "Not shown", oc=hidden)
    page.insert_link({"kind": pymupdf.LINK_GOTO, "page": 0, "from": pymupdf.Rect(10, 10, 60, 25)})
    page.add_freetext_annot((200, 180, 300, 210), "Paid")
    page.set_rotation(90)
    document = opened(document.tobytes())
    single = single_page(document, 2)
    assert render_gray(opened(single)[0], 60).samples == render_gray(document[1], 60).samples
    assert not holds_word(single, "Zanzibar")


def test_an_output_with_a_broken_index_is_refused():
    whole = text_pdf("A letter")
    broken = opened(whole.replace(b"startxref", b"startxrex"))
    with pytest.raises(DocumentError, match="broken index"):
        check_whole(opened(whole), broken, 1)


def test_scans_wait_while_the_engine_cannot_start(office):
    def die(task):
        if isinstance(task, (tasks.Read, tasks.CheckEngine)):
            raise LostError(ErrorCode.WORKER_DIED, None)

    office.workers.before = die
    office.drop("a.pdf", TWO_PAGES)
    office.drain()
    assert (office.announced, office.holds("inbox")) == ([], ["a.pdf"])
    assert "cannot read a test line" in office.troubles_now()[0]
    office.workers.before = lambda task: None
    office.drain()
    assert ([report.status for report in office.announced], office.troubles_now()) == (["ok"], [])
