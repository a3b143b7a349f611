"""Born-digital files that look like something else, or hide something."""

import unicodedata

import pymupdf

from tests.support.making import encoded, encrypted, opened, photograph, scan, text_pdf
from tests.support.texts import ENGLISH


def test_slides_on_one_background_picture_are_text(office):
    slides, background = pymupdf.open(), encoded(photograph((2000, 1125)))
    for title in ("Agenda", "Results", "Questions"):
        page = slides.new_page(width=960, height=540)
        page.insert_image(page.rect, stream=background)
        page.insert_text((80, 120), title, fontsize=40)
    assert office.process(source := slides.tobytes()).data == source


def test_words_under_an_opaque_box_stay_out_of_the_text_file(make_office):
    page = opened(text_pdf("The salary is 91500 a year"))[0]
    page.draw_rect(page.search_for("91500")[0] + (-1, -1, 1, 1), fill=0)
    delivery = make_office(output={"text_file": True}).process(page.parent.tobytes())
    text = delivery.path.with_suffix(".txt").read_text()
    assert "salary" in text
    assert "91500" not in text


def test_a_portfolio_of_scans_gets_review(office):
    cover = opened(text_pdf("Open this portfolio in a reader that can show it."))
    cover.embfile_add("letter.pdf", scan(ENGLISH))
    cover.xref_set_key(cover.pdf_catalog(), "Collection", "<</Type/Collection>>")
    report = office.process(cover.tobytes()).report
    assert [concern["code"] for concern in report["review"]] == ["portfolio"]


def test_a_password_that_was_typed_decomposed_opens_its_file(make_office, tmp_path):
    (tmp_path / "passwords").write_text(unicodedata.normalize("NFD", "Grüße\n"))
    office = make_office(passwords_file=str(tmp_path / "passwords"))
    assert office.process(encrypted(text_pdf(ENGLISH), user="Grüße")).report["status"] == "ok"
