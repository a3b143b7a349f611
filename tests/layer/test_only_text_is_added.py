import io

import pikepdf
import pymupdf
import pytest

from tests.support.making import (
    merged,
    opened,
    picture_of,
    scan,
    scan_of,
    signed,
    text_pdf,
    typeset,
)
from tests.support.seeing import looks, mupdf_text, recall
from tests.support.texts import CHINESE, ENGLISH, JAPANESE, OTHER_ENGLISH

WORDS = {
    "Harbour": (30, 45),
    "warehouse": (270, 45),
    "20417": (150, 110),
    "inspection": (30, 190),
    "Street": (340, 190),
}


def placed_words():
    page = pymupdf.open().new_page(width=420, height=220)
    for word, point in WORDS.items():
        page.insert_text(point, word, fontsize=16)
    return page


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize(
    "boxes", [{}, {"MediaBox": "[-40 -70 480 480]", "CropBox": "[5 8 %d %d]"}], ids=["", "cropped"]
)
def test_each_words_box_lies_on_that_word(office, rotation, boxes):
    image = picture_of(placed_words().parent.tobytes(), 300).rotate(rotation, expand=True)
    source = opened(scan_of(image, dpi=300))
    size = source[0].rect
    for key, value in boxes.items():
        source.xref_set_key(
            source[0].xref,
            key,
            value % (size.width - 6, size.height - 4) if "%" in value else value,
        )
    source[0].set_rotation(rotation)
    page = opened(office.process(source.tobytes()).data)[0]
    found = {
        word[4]: pymupdf.Rect(word[:4]) * page.rotation_matrix for word in page.get_text("words")
    }
    assert set(found) == set(WORDS)
    shown = picture_of(page.parent.tobytes(), 72).point(lambda grey: 255 * (grey < 160))
    for box in found.values():
        around = (box + (-10, -10, 10, 10)).round()
        ink = pymupdf.Rect(shown.crop(tuple(around)).getbbox()) + (*around.tl, *around.tl)
        assert tuple(box) == pytest.approx(tuple(ink), abs=3)


def test_everything_else_in_the_file_survives(office):
    document = opened(merged(text_pdf(OTHER_ENGLISH), scan()))
    document.set_toc([[1, "Minutes", 1], [2, "Lease", 2]])
    document.set_metadata({"title": "Papers for March"})
    document.embfile_add("figures.csv", b"1,2,3")
    sheet = document[1]
    sheet.insert_link({"kind": pymupdf.LINK_GOTO, "page": 0, "from": pymupdf.Rect(10, 10, 60, 25)})
    sheet.add_text_annot((380, 190), "Check this")
    field = pymupdf.Widget()
    field.field_type, field.field_name, field.field_value = (
        pymupdf.PDF_WIDGET_TYPE_TEXT,
        "initials",
        "AB",
    )
    field.rect = pymupdf.Rect(200, 195, 260, 215)
    sheet.add_widget(field)
    document.xref_set_key(
        document.pdf_catalog(),
        "StructTreeRoot",
        "<< /Type /StructTreeRoot /K << /S /Document >> >>",
    )
    source = document.tobytes()

    delivery = office.process(source)
    after = opened(delivery.data)
    assert delivery.data.startswith(source)
    assert office.contents("originals") == {delivery.report["source"]["original"]: source}
    assert after[0].get_text() == opened(source)[0].get_text()
    assert recall(ENGLISH, after[1].get_text()) > 0.95
    assert (after.get_toc(), after.metadata["title"]) == (document.get_toc(), "Papers for March")
    assert after.embfile_get("figures.csv") == b"1,2,3"
    assert [link["page"] for link in after[1].get_links()] == [0]
    assert [widget.field_value for widget in after[1].widgets()] == ["AB"]
    assert [note.info["content"] for note in after[1].annots()] == ["Check this"]
    assert after.xref_get_key(after.pdf_catalog(), "StructTreeRoot/K/S")[1] == "/Document"
    assert looks(after) == looks(opened(source))
    assert pikepdf.open(delivery.path).check_pdf_syntax() == []


def test_a_dense_page_grows_by_under_30_kb(office):
    source = scan_of(picture_of(typeset(f"<p>{CHINESE}{JAPANESE}</p>" * 8, (595, 842), 11)))
    delivery = office.process(source)
    assert delivery.report["pages"][0]["ocr"]["words"] > 1400
    assert len(delivery.data) - len(source) < 30_000


def test_pages_that_share_their_resources_get_their_own_text(office):
    pdf = pikepdf.open(io.BytesIO(scan("The first sheet", "The second sheet")))
    images = {f"/Im{n}": page.Resources.XObject.Im0 for n, page in enumerate(pdf.pages)}
    pdf.Root.Pages.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(images))
    for n, page in enumerate(pdf.pages):
        # The page never restores its state.
        page.Contents = pdf.make_stream(f"q 420 0 0 220 0 0 cm /Im{n} Do".encode())
        del page.Resources
    pdf.save(source := io.BytesIO())
    after = opened(office.process(source.getvalue()).data)
    assert [page.get_text().strip() for page in after] == ["The first sheet", "The second sheet"]


def test_a_scan_with_a_broken_index_is_made_searchable_too(office):
    source = scan().replace(b"startxref\n", b"startxref\n1")
    delivery = office.process(source)
    assert recall(ENGLISH, mupdf_text(delivery.path)) > 0.95
    assert looks(opened(delivery.data)) == looks(opened(source))


def test_the_same_bytes_are_kept_once(office):
    for _ in range(2):
        office.drop("a.pdf", scan())
        office.wait(300)
    assert (len(office.contents("processed")), office.holds("originals")) == (2, ["a.pdf"])


def test_a_signed_file_that_needs_no_ocr_passes_untouched(office):
    delivery = office.process(source := signed(text_pdf(ENGLISH)))
    assert (delivery.data, delivery.report["status"], delivery.report["source"]["signed"]) == (
        source,
        "ok",
        True,
    )


def test_a_signed_scan_gets_a_copy_that_points_to_the_original(office):
    delivery = office.process(source := signed(scan()))
    assert delivery.concerns == [("signed", None)]
    assert office.contents("originals") == {delivery.report["source"]["original"]: source}
    assert recall(ENGLISH, mupdf_text(delivery.path)) > 0.95
