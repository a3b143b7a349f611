"""Pages as scanners and faxes make them: turned, skewed, dark, coarse, huge, or handwritten."""

import math
import random

import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from scanfold.content.ocr import detect
from scanfold.content.ocr.lines import Strip
from tests.support.making import black_and_white, opened, picture_of, scan, scan_of, typeset, worn
from tests.support.seeing import looks, mupdf_text, recall
from tests.support.texts import CHINESE, ENGLISH, KOREAN, OTHER_ENGLISH

LETTER = typeset(f"<p>{ENGLISH}</p>")


def read(office, pdf):
    return mupdf_text(office.process(pdf).path)


@pytest.mark.parametrize(
    "text", [ENGLISH, CHINESE, pytest.param(KOREAN, marks=pytest.mark.languages("kor"))], ids=len
)
@pytest.mark.parametrize(("lying", "rotate"), [(90, 0), (180, 0), (270, 0), (90, 90), (0, 270)])
def test_a_turned_page_is_read_and_set_upright_through_rotate_alone(office, text, lying, rotate):
    source = opened(scan_of(worn(picture_of(typeset(text))).rotate(lying, expand=True)))
    source[0].set_rotation(rotate)
    delivery = office.process(source.tobytes())
    assert opened(delivery.data)[0].rotation == lying
    assert delivery.report["pages"][0]["ocr"]["turned"] == (lying - rotate) % 360
    assert recall(text, mupdf_text(delivery.path)) > 0.88
    assert looks(opened(delivery.data)) == looks(source)


def test_a_chart_with_sideways_labels_is_not_turned(office):
    page = opened(typeset("<b>Monthly sales</b>", points=20))[0]
    for index, month in enumerate(
        ("January", "February", "August", "September", "October", "November", "December")
    ):
        page.insert_text((60 + 45 * index, 190), month, fontsize=12, rotate=90)
    delivery = office.process(scan_of(worn(picture_of(page.parent.tobytes()))))
    assert opened(delivery.data)[0].rotation == 0
    assert recall("Monthly sales February September", mupdf_text(delivery.path)) == 1


def test_a_sticky_notes_icon_is_not_read(office):
    page = opened(scan("Please pay within thirty days"))[0]
    page.add_text_annot((200, 120), "Check this")
    assert read(office, page.parent.tobytes()).strip() == "Please pay within thirty days"


def test_turning_can_be_switched_off(make_office):
    delivery = make_office(ocr={"turn_pages": False}).process(
        scan_of(picture_of(LETTER).rotate(180))
    )
    assert opened(delivery.data)[0].rotation == 0
    assert recall(ENGLISH, mupdf_text(delivery.path)) > 0.95


@pytest.mark.parametrize("degrees", [-6, 1, 3])
def test_skew_is_handled_in_the_layer(office, degrees):
    source = scan_of(worn(picture_of(LETTER), degrees))
    delivery = office.process(source)
    page = opened(delivery.data)[0]
    assert delivery.data.startswith(source)
    assert "lease of the warehouse" in page.get_text()
    assert recall(ENGLISH, page.get_text()) > 0.95
    x, y = page.get_text("dict", flags=0)["blocks"][0]["lines"][0]["dir"]
    assert math.degrees(math.atan2(-y, x)) == pytest.approx(degrees, abs=0.5)


def test_light_text_on_dark(office):
    assert recall(ENGLISH, read(office, scan_of(ImageOps.invert(worn(picture_of(LETTER)))))) > 0.95


def test_a_fax_in_standard_resolution(office):
    fine = picture_of(LETTER, 204)
    fax = black_and_white(fine.resize((fine.width, fine.height * 98 // 204), Image.Resampling.BOX))
    assert recall(ENGLISH, read(office, scan_of(fax, dpi=(204, 98)))) > 0.93


def test_small_print_on_a_large_sheet(office):
    page = opened(typeset("<b>Site plan</b>", (1191, 1684), 40))[0]
    page.insert_textbox((60, 900, 330, 1000), ENGLISH, fontsize=6)
    page.insert_textbox((860, 1500, 1130, 1600), OTHER_ENGLISH, fontsize=6)
    source = scan_of(black_and_white(picture_of(page.parent.tobytes(), 300)), dpi=300)
    assert recall(f"Site plan {ENGLISH} {OTHER_ENGLISH}", read(office, source)) > 0.95


def test_a_huge_page_is_read_at_a_capped_resolution(office):
    document = opened(scan())
    document.xref_set_key(document[0].xref, "UserUnit", "30")
    assert recall(ENGLISH, read(office, document.tobytes())) > 0.95


def test_columns_are_read_one_after_the_other(office):
    page = opened(
        typeset("<b>Two letters side by side, under a heading that spans them both</b>", (460, 300))
    )[0]
    page.insert_textbox((30, 70, 220, 290), ENGLISH, fontsize=10, align=3)
    page.insert_textbox((240, 70, 430, 290), OTHER_ENGLISH, fontsize=10, align=3)
    words = read(office, scan_of(worn(picture_of(page.parent.tobytes(), 300)), dpi=300)).split()
    places = [
        words.index(word)
        for word in ("heading", "Thank", "insurer", "returned", "Members", "painting")
    ]
    assert places == sorted(places)


def test_a_receipts_rows_stay_together(office):
    rows = [
        ("Coffee", "2", "7.80"),
        ("Apple cake", "1", "4.25"),
        ("Mineral water", "3", "8.70"),
        ("Soup", "1", "6.15"),
    ]
    rows += [("Bread basket", "2", "3.60"), ("Total", "9", "30.50")]
    cells = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    text = read(
        office, scan_of(worn(picture_of(typeset(f'<table style="width: 100%">{cells}</table>')), 1))
    )
    assert text.split() == " ".join(cell for row in rows for cell in row).split()


def handwriting(seed):
    """Lines of loops and humps, joined as a pen joins them."""
    chance, image = random.Random(seed), Image.new("L", (1200, 600), 255)
    for base in range(100, 560, 75):
        x = 60.0
        while x < 1000:
            points = []
            for _ in range(chance.randint(3, 8)):
                height, loop = chance.choice([16, 16, 18, 38, -26]), chance.uniform(-2, 9)
                turns = [step * math.tau / 16 for step in range(16)]
                rises = [height * (1 - math.cos(turn)) / 2 for turn in turns]
                points += [
                    (x + 2.8 * t + loop * math.sin(t) + 0.3 * r, base - r)
                    for t, r in zip(turns, rises, strict=True)
                ]
                x += 2.8 * math.tau
            ImageDraw.Draw(image).line(points, fill=40, width=3, joint="curve")
            x += 28
    return image


@pytest.mark.parametrize("seed", range(3))
def test_handwriting_gives_review(office, seed):
    assert office.process(scan_of(worn(handwriting(seed)))).report["status"] == "review"


def test_a_page_that_is_too_blurred_gives_review(office):
    source = scan_of(picture_of(LETTER).filter(ImageFilter.GaussianBlur(6)))
    assert office.process(source).report["status"] == "review"


def test_a_smudged_amount_is_listed_with_its_box_and_clean_ones_are_not(office):
    pdf = typeset(
        "<p>Paper 186.00<br>Boxes 73.75<br>Toner 158.90<br>Total due this month 418.65</p>",
        points=14,
    )
    (amount,), image = opened(pdf)[0].search_for("418.65"), picture_of(pdf)
    left, top, right, bottom = (edge * 200 / 72 for edge in amount)
    digit = tuple(
        map(round, (left + 0.33 * (right - left), top, left + 0.56 * (right - left), bottom))
    )
    image.paste(image.crop(digit).filter(ImageFilter.GaussianBlur(5)), digit)
    numbers = office.process(scan_of(worn(image))).report["doubtful_numbers"]
    assert numbers[0]["readings"][0].startswith("41")
    assert all(
        number["page"] == 1 and (amount + (-4, -4, 4, 4)).contains(number["box"])
        for number in numbers
    )


def test_bare_digits_in_a_column_of_amounts_are_listed(office):
    column = "".join(
        f'<div style="text-align: right">{amount}</div>' for amount in ("186.00", "7375", "158.90")
    )
    numbers = office.process(scan_of(worn(picture_of(typeset(f"Order 20417{column}"))))).report[
        "doubtful_numbers"
    ]
    assert [number["readings"][0] for number in numbers] == ["7375"]


def test_a_number_stamped_sideways_is_read(office):
    page = opened(LETTER)[0]
    page.insert_text((398, 60), "82094117", fontsize=16, fontname="cour", rotate=270)
    delivery = office.process(scan_of(worn(picture_of(page.parent.tobytes()))))
    assert "82094117" in mupdf_text(delivery.path)
    assert opened(delivery.data)[0].rotation == 0


def test_writing_of_which_the_detector_finds_only_a_scrap_gives_review(office, monkeypatch):
    monkeypatch.setattr(detect, "find_lines", lambda image, size: [Strip(20, 20, 14, 12, 0)])
    assert office.process(scan_of(picture_of(LETTER))).concerns == [("unreadable", 1)]
