"""What is printed is what is found: every digit, sign and accent, and nothing that is not there."""

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

from scanfold.content.ocr import choose, engine, numbers, ppocr, readers, slips
from scanfold.content.ocr.engine import read_page
from scanfold.content.ocr.lines import Line, Reading, Scored, Strip, Word
from tests.support.making import A4, opened, picture_of, scan_of, typeset, worn
from tests.support.seeing import mupdf_text, pdfium_text, recall
from tests.support.texts import ENGLISH, OTHER_ENGLISH, SWEDISH, TURKISH

NO_INK = np.full((40, 200), 255, np.uint8)


def printed(html, **options):
    return worn(picture_of(typeset(html, **options), 300))


def text_of(image):
    return "\n".join(line.text for line in read_page(np.asarray(image)).lines)


def test_repeated_digits_and_letters_survive_reading_and_both_extractors(office):
    items = ["11111118", "DE89370400440532013000", "100,000.00", "INV-000777", "bookkeeper"]
    html = "".join(f"<p>Our records show {item} for this order.</p>" for item in items)
    path = office.process(scan_of(printed(html), dpi=300)).path
    for text in (mupdf_text(path), pdfium_text(path)):
        assert [item for item in items if item not in text.split()] == []


def test_check_digits_outvote_a_surer_reading():
    right, wrong = "DE89370400440532013000", "DE89370400440532018000"
    first, second = [Word(right, 0, 200, 0.5)], [Word(wrong, 0, 200, 0.99)]
    assert choose.better(first, second, NO_INK, lambda: second) == first


@pytest.mark.parametrize(
    ("by_tesseract", "by_ppocr", "printed_as"),
    [
        ("807", "801/2", "80½"),
        ("49¥", "491½2", "49½"),
        ("12%", "123/4", "12¾"),
        ("11/2", "11/2", "11/2"),
        ("1172", "11/2", "11/2"),
        ("807", "802", "802"),
        ("§21", "S21", "§21"),
        ("§21", "$21", "$21"),
        ("92m?", "92m²", "92m²"),
    ],
)
def test_a_sign_that_one_reader_lacks_is_taken_from_both(by_tesseract, by_ppocr, printed_as):
    first = [Word(by_tesseract, 0, 80, 0.55)]
    second = slips.reconciled([Word(by_ppocr, 0, 80, 0.5)], first, "")
    assert [word.text for word in second] == [printed_as]
    if not printed_as.isascii():
        assert choose.better(first, second, NO_INK, lambda: second)[0].text == printed_as


def test_a_date_that_tesseract_has_parted_at_its_slash_is_no_fraction():
    first = [Word("21", 0, 40, 0.9), Word("/4", 45, 80, 0.9)]
    assert slips.reconciled([Word("21/4", 0, 80, 0.9)], first, "")[0].text == "21/4"


def test_signs_and_foreign_names_in_english_are_read_as_printed():
    html = "<p>Under § 12 the hall of 40 m² is let to Ms Müller for €950 a month.</p>"
    words = text_of(printed(f"<p>{ENGLISH}</p>{html}", size=A4)).split()
    assert {"§", "m²", "Müller", "€950"} <= set(words)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(TURKISH, marks=pytest.mark.languages("tur", "deu", "fra"), id="tur"),
        pytest.param(SWEDISH, marks=pytest.mark.languages("swe", "deu", "dan"), id="swe"),
    ],
)
def test_a_language_is_read_with_its_own_data_although_others_half_fit(text):
    accented = " ".join(word for word in text.split() if not word.isascii())
    assert recall(accented, text_of(printed(f"<p>{text}</p>"))) > 0.85


@pytest.mark.languages("eng", "deu")
def test_a_language_without_data_is_the_only_one_named(monkeypatch):
    monkeypatch.setattr("scanfold.content.ocr.language_choice.installed", lambda: ("eng", "deu"))
    reading = read_page(np.asarray(printed(f"<p>{TURKISH}</p>")), ["eng", "deu"])
    assert reading.missing_language == "tur"


def test_show_through_adds_no_words():
    front = picture_of(typeset("<p>Please sign and return this page.</p>", A4), 200)
    back = picture_of(typeset(f"<p>{OTHER_ENGLISH}</p>" * 8, A4), 200)
    ghost = ImageOps.mirror(back).filter(ImageFilter.GaussianBlur(1)).point(lambda g: 215 + g // 7)
    assert text_of(worn(ImageChops.darker(front, ghost))) == "Please sign and return this page."


def test_dot_leaders_are_no_unread_writing():
    rows = ["Introduction", "Payment terms", "Warranty", "Signatures"]
    html = "".join(f"<p>{row} {'.' * 90} {page}</p>" for page, row in enumerate(rows, 3))
    reading = read_page(np.asarray(printed(html, size=A4)))
    assert reading.unread < 0.05
    assert recall(" ".join(rows), " ".join(line.text for line in reading.lines)) == 1


def test_a_fax_that_lies_upside_down_under_its_header_is_read():
    page = picture_of(typeset(f"<p>{ENGLISH}</p>" * 2, A4), 200).rotate(180)
    header = picture_of(typeset("<p>Received from Harbour Paper, page 1 of 1</p>", A4), 200)
    text = text_of(worn(ImageChops.darker(page, header)))
    assert recall(f"{ENGLISH} Received from Harbour Paper", text) > 0.95


def test_a_page_number_does_not_interleave_two_columns():
    page = opened(typeset("", A4))[0]
    page.insert_textbox((50, 60, 280, 400), ENGLISH, fontsize=11)
    page.insert_textbox((315, 60, 545, 400), OTHER_ENGLISH, fontsize=11)
    page.insert_text((292, 260), "17", fontsize=11)
    text = text_of(worn(picture_of(page.parent.tobytes(), 300)))
    assert text.index("returned") < text.index("Members")


def test_a_scan_of_nothing_but_punched_blanks_gets_review(office):
    sheet = Image.new("L", (1654, 2339), 250)
    for top in (830, 1460):
        ImageDraw.Draw(sheet).ellipse((70, top, 117, top + 47), fill=20)
    report = office.process(scan_of(worn(sheet), worn(sheet))).report
    assert [page["kind"] for page in report["pages"]] == ["blank", "blank"]
    assert [concern["code"] for concern in report["review"]] == ["all_blank"]


def test_a_row_of_dotted_zeros_is_not_taken_for_chinese():
    seen = [
        Word(letter, 20 * at, 20 * at + 20, 0.9, at == 0) for at, letter in enumerate("日日日2")
    ]
    assert [word.text for word in slips.reconciled(seen, [Word("0002", 0, 80, 0.7)], "")] == [
        "0002"
    ]


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("Total 1, 000", ["1, 000"]),
        ("Total 8,979,38 or 3.164.90", ["8,979,38", "3.164.90"]),
        ("On May 12, 2026 or 12.05.26 we paid 8,979.38 to 192.168.100.10", []),
    ],
)
def test_an_amount_that_is_parted_or_grouped_wrongly_is_listed_as_doubtful(text, listed):
    words = tuple(Word(one, 50 * at, 50 * at + 40, 0.97) for at, one in enumerate(text.split()))
    reading = Reading((Line(Strip(150, 20, 300, 30, 0), words, "latin"),))
    assert [word.text for _, word in numbers.doubtful(reading)] == listed


def test_a_bar_between_two_numbers_does_not_become_a_digit():
    html = "<p>Register no. 16246 | VAT no. DE195033395 | Leipzig</p>" * 3
    words = text_of(printed(f"<p>{ENGLISH}</p>{html}", size=A4)).split()
    assert (words.count("16246"), words.count("DE195033395")) == (3, 3)


def test_a_number_on_which_both_readers_agreed_is_read_again_only_once(monkeypatch):
    read, pieces = ppocr.read, []
    monkeypatch.setattr(ppocr, "read", lambda crop, *how: pieces.append(crop) or read(crop, *how))
    words = text_of(printed("<p>The fee is 15% of the rent for the hall.</p>" * 5)).split()
    assert (words.count("15%"), len(pieces)) == (5, 1)


def test_a_strip_that_holds_only_paper_gives_no_line(monkeypatch):
    def with_bare_strip(scored, *_):
        strip = Strip(600, 400, 200, 40, 0)
        return [*scored, Scored(strip, Line(strip, (), "latin"), 1.0, NO_INK)]

    monkeypatch.setattr(engine, "_with_sideways", with_bare_strip)
    assert text_of(printed("<p>The rent is due in March.</p>")) == "The rent is due in March."


def test_digits_that_ppocr_parts_by_a_narrow_space_are_read_again():
    crop = np.full((40, 400), 255, np.uint8)
    words = [Word("¥3", 0, 60, 0.99), Word("30", 62, 120, 0.99), Word("12", 300, 360, 0.99)]
    assert readers._doubts(words, crop, readers.PPOCR) == [True, True, False]
