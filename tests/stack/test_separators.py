"""Which pages are separator sheets, as a scanner sees them."""

from functools import cache

import numpy as np
import pymupdf
import pytest
import zxingcpp
from PIL import Image, ImageDraw, ImageOps

from scanfold.stack import separators, sheet
from scanfold.stack.facts import Sheet
from tests.stack.paper import concerns, deliveries, our_sheet, stack
from tests.support.making import (
    black_and_white,
    merged,
    opened,
    picture_of,
    scan_of,
    text_pdf,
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


def showing_its_back(image):
    back = np.asarray(ImageOps.mirror(image).rotate(0, translate=(8, 6), fillcolor=255))
    return Image.fromarray((np.asarray(image) * (0.85 + 0.15 * back / 255)).astype(np.uint8))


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
        pytest.param(lambda image: worn(image, skew=4), id="skewed"),
        pytest.param(lambda image: worn(streaked(image)), id="streaked"),
        pytest.param(lambda image: worn(image.rotate(180), skew=-1), id="upside down"),
        pytest.param(lambda image: black_and_white(worn(image, skew=1)), id="black and white"),
        pytest.param(lambda image: worn(showing_its_back(image)), id="its back shows through"),
    ],
)
def test_our_sheet_survives_a_scanner(scanned):
    assert seen(scanned(printed(our_sheet()))) is Sheet.SEPARATOR


@pytest.mark.parametrize(("left", "top"), [(60, 12), (60, 82), (150, 166), (60, 203)])
def test_a_note_on_our_sheet_keeps_it(left, top):
    assert seen(worn(written_on(printed(our_sheet()), left, top), skew=1)) is Sheet.MARKED


def test_a_sheet_with_smeared_codes_is_sent_for_review(office):
    document = opened(our_sheet())
    for box in sheet.CODES:
        document[0].draw_rect(pymupdf.Rect(box) * sheet.POINTS_A_MM, fill=(0.3,), fill_opacity=1)
    smeared = document.tobytes()
    assert seen(worn(printed(smeared), skew=1)) is Sheet.UNDECODED
    delivery = office.process(merged(stack("Anna"), smeared, stack("Ben")))
    assert delivery.concerns == [("separator_unread", 2)]
    assert concerns(office) == {"Anna | Ben": ["separator_unread"]}


@pytest.mark.parametrize("turn", [0, 180])
def test_patch_t_is_known_by_its_bars_alone(turn):
    image = worn(with_bars(NARROW, WIDE, NARROW, WIDE).rotate(turn), skew=1)
    assert (seen(image, WITH_PATCH_T), seen(image)) == (Sheet.SEPARATOR, Sheet.NONE)


@pytest.mark.parametrize(
    "bars", [(WIDE, NARROW, NARROW, WIDE), (WIDE, NARROW, WIDE, NARROW)], ids=["2", "3"]
)
def test_other_patches_do_not_split(bars):
    assert seen(worn(with_bars(*bars)), WITH_PATCH_T) is Sheet.NONE


@pytest.mark.parametrize(
    ("value", "listed", "expected"),
    [
        ("PATCHT", WITH_PATCH_T, Sheet.SEPARATOR),
        ("PATCHT", OURS, Sheet.NONE),
        ("NEXT", ("NEXT",), Sheet.SEPARATOR),
        ("PATCHT1", WITH_PATCH_T, Sheet.NONE),
    ],
)
def test_a_barcode_counts_by_its_exact_value(value, listed, expected):
    assert seen(worn(with_code(printed(text_pdf("")), value)), listed) is expected


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [("SCANFOLD", "QRCode", Sheet.MARKED), ("INV-2041", "Code128", Sheet.NONE)],
)
def test_a_letter_with_a_code_is_never_left_out(value, kind, expected):
    letter = with_code(printed(text_pdf(ENGLISH)), value, kind)
    assert seen(worn(letter), WITH_PATCH_T) is expected


def test_no_plain_born_digital_page_is_rendered(make_office, monkeypatch):
    office, source = make_office(pages={"separators": WITH_PATCH_T}), stack("SCANFOLD PATCHT _")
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
    parts = sorted(deliveries(office), key=lambda one: one.report["pages"][0]["origin"]["page"])
    assert [opened(one.data)[0].get_text().split()[1] for one in parts] == ["Anna,", "Ben,"]
    assert [one["why"] for one in parts[1].report["removed"]] == ["separator", "blank"]
    assert office.contents("originals") == {"scan.pdf": source}
