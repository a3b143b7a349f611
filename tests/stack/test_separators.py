"""Which pages are separator sheets, as a scanner sees them."""

from functools import cache

import numpy as np
import pymupdf
import pytest
import zxingcpp
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

from scanfold.content.ocr.raster import pixels
from scanfold.content.results import SheetKind
from scanfold.content.separators import separators, sheet
from scanfold.content.separators.codes import ROUGH_DPI
from scanfold.content.separators.other_sheets import are_instructions
from tests.stack.paper import concerns, deliveries, our_sheet, stack
from tests.support.making import (
    A4,
    black_and_white,
    merged,
    opened,
    picture_of,
    scan_of,
    text_pdf,
    typeset,
    worn,
)
from tests.support.office import SETTLE
from tests.support.texts import ENGLISH

DPI = 150
MM = DPI / 25.4
OURS, WITH_PATCH_T = ("SCANFOLD",), ("SCANFOLD", "PATCHT")
NARROW, WIDE = 0.08, 0.2  # inches


@cache
def printed(pdf):
    return picture_of(pdf, DPI)


def seen(image, listed=OURS):
    return separators.sheet_of(opened(scan_of(image, dpi=DPI))[0], listed)


def streaked(image):
    image = image.copy()
    ImageDraw.Draw(image).line([(100 * MM, 0), (100 * MM, image.height)], 30, 4)
    return image


def folded(image):
    image = image.copy()
    for top in (42 * MM, 120 * MM):
        ImageDraw.Draw(image).line([(0, top), (image.width, top + 4)], 150, 2)
    return image


def stretched(image):
    return image.resize((image.width, round(1.015 * image.height)))


def showing_its_back(image):
    back = np.asarray(ImageOps.mirror(image).rotate(0, translate=(8, 6), fillcolor=255))
    return Image.fromarray((np.asarray(image) * (0.85 + 0.15 * back / 255)).astype(np.uint8))


def faint(image, share):
    return image.point(lambda grey: 255 - share * (255 - grey))


def speckled(image):
    is_speck = np.random.default_rng(0).random(image.size[::-1]) < 0.003
    return black_and_white(Image.fromarray(np.asarray(image) * ~is_speck))


def dithered(image):
    return image.point(lambda grey: 0.7 * grey).convert("1")


def shown_through(share):
    return faint(ImageOps.mirror(printed(our_sheet())), share).filter(ImageFilter.GaussianBlur(1))


def written_on(image, left, top):
    image = image.copy()
    scrawl = [((left + x) * MM, (top + 3 * np.sin(x * 1.3)) * MM) for x in np.arange(0, 40, 0.3)]
    ImageDraw.Draw(image).line(scrawl, 60, 3)
    return image


def with_code(image, value, kind="Code39"):
    code = zxingcpp.create_barcode(value, getattr(zxingcpp.BarcodeFormat, kind))
    image = image.copy()
    image.paste(Image.fromarray(np.asarray(code.to_image(scale=4))), (300, 900))
    return image


def with_bars(*widths):
    image, left = printed(text_pdf("")).copy(), 0.5
    for width in widths:
        box = left * DPI, DPI, (left + width) * DPI, 10 * DPI
        ImageDraw.Draw(image).rectangle(box, 0)
        left += width + NARROW
    return image


@pytest.mark.parametrize(
    "scanned",
    [
        pytest.param(lambda image: worn(stretched(image), skew=4), id="skewed and stretched"),
        pytest.param(lambda image: worn(streaked(image)), id="streaked"),
        pytest.param(lambda image: worn(image.rotate(180), skew=-1), id="upside down"),
        pytest.param(lambda image: black_and_white(worn(image, skew=1)), id="black and white"),
        pytest.param(lambda image: worn(showing_its_back(image)), id="its back shows through"),
        pytest.param(lambda image: worn(image.point(lambda grey: grey * 0.45)), id="on red paper"),
        pytest.param(speckled, id="on pink paper, in black and white"),
        pytest.param(dithered, id="on pink paper, as dots"),
        pytest.param(lambda image: worn(faint(image, 0.2)), id="with hardly any toner"),
    ],
)
def test_our_sheet_survives_a_scanner(scanned):
    assert seen(scanned(printed(our_sheet()))) is SheetKind.SEPARATOR


NOTES = {"in the margin": (60, 12), "on a code": (26, 45), "on the words": (80, 150)}


@pytest.mark.parametrize("where", NOTES)
def test_a_note_on_our_sheet_keeps_it(where):
    assert (
        seen(worn(written_on(printed(our_sheet()), *NOTES[where]), skew=1)) is SheetKind.WRITTEN_ON
    )


def test_a_note_on_paper_that_was_scanned_as_dots_keeps_it():
    assert seen(dithered(written_on(printed(our_sheet()), 80, 150))) is SheetKind.WRITTEN_ON


def test_a_fold_through_our_print_is_a_doubt_that_keeps_the_sheet():
    assert seen(worn(folded(printed(our_sheet())), skew=1)) is SheetKind.WRITTEN_ON


def test_pencil_between_two_codes_is_told_from_show_through():
    image = showing_its_back(printed(our_sheet()))
    ImageDraw.Draw(image).text((72 * MM, 40 * MM), "7", 160, font_size=40)
    assert seen(worn(image)) is SheetKind.WRITTEN_ON


@pytest.mark.parametrize("share", [0.02, 0.08, 0.2])
def test_the_back_of_a_sheet_that_is_printed_on_one_side_goes_with_it(office, share):
    scans = scan_of(worn(printed(our_sheet())), worn(shown_through(share), noise=2), dpi=DPI)
    office.drop("scan.pdf", merged(stack("Anna"), scans, stack("Ben")))
    office.wait(SETTLE)
    assert concerns(office) == {"Anna": [], "Ben": []}


def test_a_letter_on_the_back_of_an_old_sheet_does_not_split():
    letter = ImageChops.multiply(printed(text_pdf(ENGLISH)), shown_through(0.1))
    assert seen(worn(letter, noise=2)) is SheetKind.NONE


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["NEXT-DOC"], SheetKind.SEPARATOR),
        (["Separator sheet", "Put it between two letters."], SheetKind.SEPARATOR),
        (["Separator sheet", "Client: Miller"], SheetKind.MARKED),
        (["Separator sheet", "For Anna, urgent"], SheetKind.MARKED),
    ],
    ids=["its caption", "instructions", "a field", "a note"],
)
def test_somebody_elses_sheet_stays_for_what_was_added_to_it(lines, expected):
    words = printed(typeset("<br>".join(lines), A4, 16))
    assert seen(worn(with_code(words, "NEXT-DOC", "QRCode")), ("NEXT-DOC",)) is expected


def test_a_letter_right_under_a_code_is_no_caption():
    image = with_code(printed(text_pdf("")), "NEXT", "QRCode")
    ImageDraw.Draw(image).text((315, 1012), "Anna Miller\nLease 4711", 0, font_size=24)
    assert seen(worn(image), ("NEXT",)) is SheetKind.MARKED


def test_a_smudged_caption_is_no_content_but_a_signature_beside_instructions_is():
    image = with_code(printed(text_pdf("")), "NEXT", "QRCode")
    smudged, caption = image.copy(), (290, 1020, 430, 1070)
    ImageDraw.Draw(smudged).text((305, 1025), "NEXT", 0, font_size=36)
    smudged.paste(smudged.crop(caption).filter(ImageFilter.MinFilter(13)), caption)
    assert seen(worn(smudged), ("NEXT",)) is SheetKind.SEPARATOR
    ImageDraw.Draw(image).text((300, 300), "Separator sheet", 0, font_size=40)
    assert seen(worn(image), ("NEXT",)) is SheetKind.SEPARATOR
    ImageDraw.Draw(image).ellipse((500, 1200, 800, 1400), outline=60, width=3)
    assert seen(worn(image), ("NEXT",)) is SheetKind.MARKED


def test_print_on_a_code_that_shows_through_keeps_its_page():
    back = shown_through(0.12)
    ImageDraw.Draw(back).text((100 * MM, 250 * MM), "- 2 -", 0, font_size=20)
    assert seen(worn(back, noise=2)) is SheetKind.NONE


def test_a_sheet_with_hardly_any_toner_and_a_note_still_splits():
    assert seen(worn(written_on(faint(printed(our_sheet()), 0.25), 60, 12))) is SheetKind.WRITTEN_ON


def test_six_other_codes_in_the_places_of_ours_are_no_spoilt_sheet():
    code = zxingcpp.create_barcode("TICKET", zxingcpp.BarcodeFormat.QRCode)
    picture = Image.fromarray(np.asarray(code.to_image(scale=12, add_quiet_zones=False)))
    tickets = printed(text_pdf("")).copy()
    for left, top, _, _ in sheet.CODES:
        tickets.paste(picture, (round(left * MM), round(top * MM)))
    assert seen(worn(tickets)) is SheetKind.NONE


def test_a_smeared_barcode_alone_on_its_page_is_no_silent_miss():
    image = with_code(printed(text_pdf("")), "PATCHT")
    ImageDraw.Draw(image).rectangle((480, 900, 520, 1100), 255)
    assert seen(worn(image), WITH_PATCH_T) is SheetKind.UNDECODED


@pytest.mark.parametrize(
    ("text", "has_bars", "expected"),
    [
        ("Separator page. Put it between two documents.", False, True),
        ("Patch T. Narrow bars must be 0.08 in wide.", True, True),
        ("仕切り紙：書類の間に挟んでください。", False, True),
        ("Dispatch note for Anna", False, False),
        ("The contract follows under separate cover.", False, False),
        ("仕切り 1200円", False, False),
        ("Patch T\nName of the patient", True, False),
    ],
    ids=["English", "bars", "Japanese", "dispatch", "separate", "an amount", "a form"],
)
def test_only_a_sheets_own_instructions_are_no_content(text, has_bars, expected):
    assert are_instructions(text.splitlines(), has_bars) is expected


def with_shadow(image):
    image = image.copy()
    ImageDraw.Draw(image).rectangle((0, 0, 3.5 * MM, image.height), 0)
    return image


@pytest.mark.parametrize(
    "letter",
    [
        lambda: printed(text_pdf(ENGLISH)),
        lambda: with_shadow(printed(text_pdf(ENGLISH))),
    ],
    ids=["plain", "with a shadow at its edge"],
)
def test_a_page_of_print_gets_only_a_rough_look(letter, monkeypatch):
    asked = []
    monkeypatch.setattr(
        separators, "pixels", lambda page, dpi: asked.append(dpi) or pixels(page, dpi)
    )
    assert seen(worn(letter()), WITH_PATCH_T) is SheetKind.NONE
    assert asked == [ROUGH_DPI]


def test_a_code_is_found_on_a_page_that_is_stored_sideways():
    page = opened(scan_of(worn(with_code(printed(text_pdf("")), "NEXT")), dpi=DPI))[0]
    page.set_rotation(270)
    assert separators.sheet_of(page, ("NEXT",)) is SheetKind.SEPARATOR


def test_the_smallest_codes_are_found():
    for kind, size in (("QRCode", (8, 8)), ("Code128", (26, 5))):
        code = zxingcpp.create_barcode("NEXT", getattr(zxingcpp.BarcodeFormat, kind))
        picture = Image.fromarray(np.asarray(code.to_image(scale=8, add_quiet_zones=False)))
        image = printed(text_pdf("")).copy()
        image.paste(picture.resize([round(side * MM) for side in size]), (300, 900))
        assert seen(worn(image), ("NEXT",)) is SheetKind.SEPARATOR


def test_thin_bars_are_read_at_the_scans_own_resolution():
    code = zxingcpp.create_barcode("PATCHT", zxingcpp.BarcodeFormat.Code39)
    bars = Image.fromarray(np.asarray(code.to_image(scale=8, add_quiet_zones=False)))
    image = Image.new("L", (1200, 1200), 255)
    image.paste(bars.resize((240, 120), Image.Resampling.LANCZOS), (400, 500))  # 20 mm
    page = opened(scan_of(black_and_white(image), dpi=300))[0]
    assert separators.sheet_of(page, WITH_PATCH_T) is SheetKind.SEPARATOR


def test_a_sheet_with_smeared_codes_is_sent_for_review(office):
    document = opened(our_sheet())
    for box in sheet.CODES:
        document[0].draw_rect(pymupdf.Rect(box) * sheet.POINTS_A_MM, fill=(0.3,), fill_opacity=1)
    smeared = document.tobytes()
    assert seen(worn(printed(smeared), skew=1)) is SheetKind.UNDECODED
    delivery = office.process(merged(stack("Anna"), smeared, stack("Ben")))
    assert delivery.concerns == [("separator_unread", 2)]
    assert concerns(office) == {"Anna | Ben": ["separator_unread"]}


@pytest.mark.parametrize("turn", [0, 180])
def test_patch_t_is_known_by_its_bars_alone(turn):
    image = worn(with_bars(NARROW, WIDE, NARROW, WIDE).rotate(turn), skew=1)
    assert (seen(image, WITH_PATCH_T), seen(image)) == (SheetKind.SEPARATOR, SheetKind.NONE)


def test_a_signature_keeps_a_sheet_with_patch_bars():
    image = with_bars(NARROW, WIDE, NARROW, WIDE)
    ImageDraw.Draw(image).text((400, 200), "Patch T separator sheet", 0, font_size=40)
    assert seen(worn(image), WITH_PATCH_T) is SheetKind.SEPARATOR
    ImageDraw.Draw(image).ellipse((500, 1200, 800, 1400), outline=60, width=3)
    assert seen(worn(image), WITH_PATCH_T) is SheetKind.MARKED


def test_a_damaged_qr_code_is_sent_for_review_unless_it_is_on_a_letter():
    def damaged(text):
        image = with_code(printed(text_pdf(text)), "NEXT", "QRCode")
        ImageDraw.Draw(image).rectangle((355, 955, 400, 1000), 0)
        return seen(worn(image), ("NEXT",))

    assert (damaged(""), damaged(ENGLISH)) == (SheetKind.UNDECODED, SheetKind.NONE)


@pytest.mark.parametrize(
    "bars", [(WIDE, NARROW, NARROW, WIDE), (WIDE, NARROW, WIDE, NARROW)], ids=["2", "3"]
)
def test_other_patches_do_not_split(bars):
    assert seen(worn(with_bars(*bars)), WITH_PATCH_T) is SheetKind.NONE


@pytest.mark.parametrize(
    ("value", "listed", "expected"),
    [
        ("PATCHT", WITH_PATCH_T, SheetKind.SEPARATOR),
        ("PATCHT", OURS, SheetKind.NONE),
        ("NEXT", ("NEXT",), SheetKind.SEPARATOR),
        ("PATCHT1", WITH_PATCH_T, SheetKind.NONE),
    ],
)
def test_a_barcode_counts_by_its_exact_value(value, listed, expected):
    assert seen(worn(with_code(printed(text_pdf("")), value)), listed) is expected


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [("SCANFOLD", "QRCode", SheetKind.MARKED), ("INV-2041", "Code128", SheetKind.NONE)],
)
def test_a_letter_with_a_code_is_never_left_out(value, kind, expected):
    letter = with_code(printed(text_pdf(ENGLISH)), value, kind)
    assert seen(worn(letter), WITH_PATCH_T) is expected


def test_no_plain_born_digital_page_is_rendered(make_office, monkeypatch):
    office, document = (
        make_office(pages={"separators": WITH_PATCH_T}),
        opened(stack("SCANFOLD PATCHT _")),
    )
    document[0].draw_rect(document[0].rect, color=None, fill=1, overlay=False)  # a background
    source = document.tobytes()
    rendered = []
    monkeypatch.setattr(separators, "pixels", lambda page, dpi: rendered.append(page.number))
    assert office.process(source).data == source
    assert rendered == []


def test_a_scanned_stack_is_split_and_read(office):
    letters = [worn(printed(text_pdf(f"Dear {name}, {ENGLISH[:60]}"))) for name in ("Anna", "Ben")]
    back = worn(printed(text_pdf("")))
    source = scan_of(letters[0], worn(printed(our_sheet()), skew=2), back, letters[1], dpi=DPI)
    office.drop("scan.pdf", source)
    office.wait(SETTLE)
    parts = sorted(deliveries(office), key=lambda part: part.report["pages"][0]["origin"]["page"])
    assert [opened(part.data)[0].get_text().split()[1] for part in parts] == ["Anna,", "Ben,"]
    assert [entry["why"] for entry in parts[1].report["removed"]] == ["separator", "blank"]
    assert office.contents("originals") == {"scan.pdf": source}
