"""One page for each case that the classifier has to tell apart."""

import re

import pymupdf
from PIL import Image, ImageChops

from scanfold.report import Kind
from tests.support.making import (
    A4,
    black_and_white,
    encoded,
    opened,
    photograph,
    picture_of,
    scan_of,
    text_pdf,
    typeset,
    worn,
)
from tests.support.texts import CHINESE, ENGLISH, GERMAN, JAPANESE, KOREAN, OTHER_ENGLISH, RUSSIAN

CASES = {}
BODY, LOWER_HALF = pymupdf.Rect(72, 72, 523, 400), pymupdf.Rect(72, 420, 523, 770)


def case(kind):
    def register(build):
        CASES[build.__name__] = build, kind
        return build

    return register


def sheet(size=A4):
    return pymupdf.open().new_page(width=size[0], height=size[1])


def saved(page):
    return page.parent.tobytes()


def letter_image():
    return worn(picture_of(text_pdf(ENGLISH), 150))


def scanned_letter():
    return opened(scan_of(letter_image(), dpi=150))[0]


def append(page, operators):
    stream = page.parent.get_new_xref()
    page.parent.update_object(stream, "<<>>")
    page.parent.update_stream(stream, operators.encode())
    streams = " ".join(f"{xref} 0 R" for xref in [*page.get_contents(), stream])
    page.parent.xref_set_key(page.xref, "Contents", f"[{streams}]")


def write_mapped(page, area, text, mapping, font="tiro"):
    """Write text in an embedded font whose letters extract as `mapping` says.

    With None, the font does not say.
    """
    face, writer, document = pymupdf.Font(font), pymupdf.TextWriter(page.rect), page.parent
    known = {entry[0] for entry in page.get_fonts()}
    writer.fill_textbox(area, text, font=face, fontsize=12, lineheight=1.4)
    writer.write_text(page)
    (xref,) = {entry[0] for entry in page.get_fonts()} - known
    if mapping is None:
        document.xref_set_key(xref, "ToUnicode", "null")
        return
    pairs = [
        f"<{face.has_glyph(ord(c)):04x}> <{mapping(c).encode('utf-16-be').hex()}>"
        for c in sorted(set(text))
    ]
    table = (
        "1 begincodespacerange <0000> <ffff> endcodespacerange "
        f"{len(pairs)} beginbfchar {' '.join(pairs)} endbfchar"
    )
    stream = int(document.xref_get_key(xref, "ToUnicode")[1].split()[0])
    document.update_stream(stream, f"begincmap {table} endcmap".encode())


def write_type3(page, lines, drawing, top=100):
    """Write in a Type 3 font that numbers its glyphs in order of use, and names none of them."""
    document, letters = page.parent, list(dict.fromkeys("".join(lines)))
    procedures, widths = [], []
    for code, letter in enumerate(letters, 1):
        width, operators = drawing(letter)
        document.update_object(xref := document.get_new_xref(), "<<>>")
        document.update_stream(xref, f"{width} 0 0 -12 {width} 48 d1 {operators}".encode())
        procedures.append(f"/x{code}y {xref} 0 R")
        widths.append(str(width))
    names = "".join(entry.split()[0] for entry in procedures)
    font = (
        f"<< /Type/Font /Subtype/Type3 /FontBBox [0 -12 48 48] /FontMatrix [.025 0 0 .025 0 0] "
        f"/FirstChar 1 /LastChar {len(letters)} /Widths [{' '.join(widths)}] "
        f"/CharProcs << {' '.join(procedures)} >> "
        f"/Encoding << /Differences [1 {names}] >> >>"
    )
    resources = document.xref_get_key(page.xref, "Resources")
    document.xref_set_key(int(resources[1].split()[0]), "Font/T3", font)
    shown = " ".join(f"<{bytes(letters.index(c) + 1 for c in line).hex()}> '" for line in lines)
    append(page, f"BT /T3 12 Tf 18 TL 72 {page.rect.height - top} Td {shown} ET")


def bitmap_letter(letter):
    width = round(pymupdf.get_text_length(letter, fontsize=40))
    page = sheet((width, 52))
    page.insert_text((0, 40), letter, fontsize=40)
    bits = black_and_white(picture_of(saved(page), 72)).tobytes().hex()
    return width, f"{width} 0 0 52 0 -12 cm BI /IM true /W {width} /H 52 /F /AHx ID {bits}> EI"


def bars(letter):
    return 32, " ".join(
        f"{4 * bit} 0 {1 + 2 * (ord(letter) >> bit & 1)} 48 re" for bit in range(8)
    ) + " f"


def as_outlines(pdf):
    return pymupdf.open(
        stream=opened(pdf)[0].get_svg_image().encode(), filetype="svg"
    ).convert_to_pdf()


def shifted(letter):
    return chr(ord(letter) + 3) if letter != " " else letter


@case(Kind.SCAN)
def plain_scan():
    return saved(scanned_letter())


@case(Kind.SCAN)
def scan_under_a_watermark():
    page = scanned_letter()
    slant = pymupdf.Point(120, 500), pymupdf.Matrix(45)
    page.insert_text(slant[0], "CONFIDENTIAL", fontsize=70, morph=slant, fill_opacity=0.25)
    return saved(page)


@case(Kind.SCAN)
def scan_under_a_court_header():
    page = scanned_letter()
    page.insert_text(
        (70, 25),
        "Case 2:26-cv-01844-KLM   Document 17-2   Filed 03/04/26   Page 1 of 9   PageID 311",
    )
    return saved(page)


@case(Kind.SCAN)
def fax_with_a_bates_number():
    page = opened(scan_of(black_and_white(picture_of(text_pdf(ENGLISH)))))[0]
    page.insert_text((480, 820), "HPS-000417")
    return saved(page)


@case(Kind.SCAN)
def scan_with_an_apps_footer():
    page = sheet()
    page.insert_image((20, 10, 575, 795), stream=encoded(letter_image()))
    page.insert_text((400, 825), "Scanned with PocketScan")
    return saved(page)


@case(Kind.SCAN)
def scan_under_an_approval_stamp():
    page = scanned_letter()
    stamp = (
        "Approved for payment by the finance department\n"
        "Signed electronically on 4 March 2026\n"
        "Cost centre 4711"
    )
    page.insert_text((300, 700), stamp, color=(0.8, 0, 0))
    return saved(page)


def in_pieces(across, down):
    page, image = sheet(), letter_image()
    for x in range(across):
        for y in range(down):
            share = pymupdf.Rect(x / across, y / down, (x + 1) / across, (y + 1) / down)
            piece = image.crop(tuple((share * pymupdf.Matrix(*image.size)).round()))
            page.insert_image(
                share * pymupdf.Matrix(*A4), stream=encoded(piece), keep_proportion=False
            )
    return saved(page)


@case(Kind.SCAN)
def scan_in_strips():
    return in_pieces(1, 40)


@case(Kind.SCAN)
def scan_in_tiles():
    return in_pieces(6, 8)


@case(Kind.SCAN)
def scan_in_mrc_layers():
    page, letters = (
        sheet(),
        ImageChops.invert(black_and_white(picture_of(text_pdf(ENGLISH))).convert("L")),
    )
    page.insert_image(page.rect, stream=encoded(Image.new("L", (300, 424), 238)))
    page.insert_image(
        page.rect, stream=encoded(Image.new("L", letters.size, 20)), mask=encoded(letters, "PNG")
    )
    return saved(page)


@case(Kind.SCAN)
def scan_on_part_of_the_page():
    page = sheet()
    page.insert_image((60, 60, 400, 240), stream=encoded(worn(picture_of(typeset(ENGLISH)))))
    return saved(page)


def receipt():
    return worn(
        picture_of(
            typeset(
                "Harbour Cafe<br>Receipt 20417<br>Two lunches 38.50<br>Total 45.70<br>Paid by card",
                (220, 290),
                16,
            ),
            220,
        )
    )


@case(Kind.SCAN)
def photographed_receipt_with_an_apps_footer():
    page, desk = sheet(), Image.new("L", (1000, 1400), 70)
    desk.paste(receipt(), (170, 250))
    page.insert_image((20, 15, 575, 792), stream=encoded(desk))
    page.insert_text((400, 825), "Scanned with PocketScan")
    return saved(page)


@case(Kind.HYBRID)
def receipt_under_a_title():
    page = opened(text_pdf("Expense claim, March"))[0]
    page.insert_image((72, 100, 372, 495), stream=encoded(receipt()))
    return saved(page)


@case(Kind.SCAN)
def receipt_under_a_tiled_watermark():
    page = opened(scan_of(receipt()))[0]
    for spot in range(24):
        at = pymupdf.Point(10 + 70 * (spot % 3), 50 + 35 * (spot // 3))
        page.insert_text(
            at,
            "m.lindqvist 2026-03-04",
            fontsize=7,
            morph=(at, pymupdf.Matrix(30)),
            fill_opacity=0.2,
        )
    return saved(page)


@case(Kind.TEXT)
def plain_text():
    return text_pdf(ENGLISH * 4)


@case(Kind.TEXT)
def sparse_cover():
    return text_pdf("Budget")


@case(Kind.TEXT)
def slide_over_a_picture():
    page = sheet((720, 540))
    page.insert_image(page.rect, stream=encoded(photograph()))
    page.insert_text((80, 200), "Our plans for spring", fontsize=44, color=(1, 1, 1))
    return saved(page)


@case(Kind.TEXT)
def photo_with_a_caption():
    page = sheet()
    page.insert_image((40, 60, 555, 720), stream=encoded(photograph((900, 1200))))
    page.insert_text((72, 750), "The harbour at dawn")
    return saved(page)


@case(Kind.TEXT)
def letter_with_a_logo():
    page = opened(text_pdf(ENGLISH))[0]
    logo = picture_of(typeset("<b>Harbour Paper<br>Supplies</b>", (260, 130), 26))
    page.insert_image((380, 600, 560, 690), stream=encoded(logo, "PNG"))
    return saved(page)


@case(Kind.TEXT)
def pasted_chart():
    chart = sheet((450, 340))
    for month in range(12):
        chart.draw_rect(
            (45 + 32 * month, 280 - 19 * month, 68 + 32 * month, 300), fill=(0.3, 0.4, 0.7)
        )
        chart.insert_text((50 + 32 * month, 318), str(month + 1))
        chart.insert_text((10, 300 - 24 * month), str(10 * month))
    page = opened(text_pdf(ENGLISH))[0]
    page.insert_image(LOWER_HALF, stream=encoded(picture_of(saved(chart)), "PNG"))
    return saved(page)


@case(Kind.TEXT)
def form():
    page = sheet()
    for row, label in enumerate(("Name", "Street", "Town", "Date")):
        page.insert_text((72, 115 + 40 * row), label)
        for box in range(20):
            page.draw_rect((150 + 18 * box, 100 + 40 * row, 166 + 18 * box, 120 + 40 * row))
    field = pymupdf.Widget()
    field.field_type, field.field_name, field.rect = (
        pymupdf.PDF_WIDGET_TYPE_TEXT,
        "remarks",
        LOWER_HALF,
    )
    page.add_widget(field)
    return saved(page)


@case(Kind.BLANK)
def blank():
    return saved(sheet())


@case(Kind.PICTURE)
def small_photo_alone():
    page = sheet()
    page.insert_image(BODY, stream=encoded(photograph()))
    return saved(page)


@case(Kind.OUTLINED)
def outlines():
    return as_outlines(text_pdf(ENGLISH))


@case(Kind.OUTLINED)
def outlines_under_a_real_heading():
    page = opened(outlines())[0]
    page.insert_text((72, 50), "Appendix B: correspondence")
    return saved(page)


def with_pasted(html):
    page = opened(text_pdf(OTHER_ENGLISH))[0]
    page.insert_image(LOWER_HALF, stream=encoded(picture_of(typeset(html, (450, 350)), 130), "PNG"))
    return saved(page)


@case(Kind.HYBRID)
def pasted_screenshot():
    return with_pasted(ENGLISH)


@case(Kind.HYBRID)
def pasted_chinese_screenshot():
    return with_pasted(CHINESE)


@case(Kind.HYBRID)
def pasted_table():
    words = re.findall(r"\w{4,}", ENGLISH)
    rows = "".join(
        f"<tr><td>{a} {b}</td><td>{c} {a}</td><td>{1187 * len(b)}.50</td></tr>"
        for a, b, c in _threes(words)
    )
    return with_pasted(f'<table border="1" style="width: 100%">{rows}</table>')


@case(Kind.HYBRID)
def pasted_table_of_two_character_cells():
    cells = [f"<td>{pair}</td>" for pair in re.findall(r"\w\w", CHINESE)] * 2
    rows = "".join(f"<tr>{''.join(cells[start : start + 6])}</tr>" for start in range(0, 54, 6))
    return with_pasted(f"<style>td {{ padding: 4px 16px }}</style><table>{rows}</table>")


def _threes(words):
    return list(zip(words[::3], words[1::3], words[2::3], strict=False))[:12]


def mapped(text, mapping, font="tiro"):
    write_mapped(page := sheet(), BODY, text, mapping, font)
    page.parent.subset_fonts()
    return saved(page)


@case(Kind.GARBLED)
def no_to_unicode():
    return mapped(ENGLISH, None)


@case(Kind.GARBLED)
def shifted_alphabet():
    return mapped(ENGLISH, shifted)


@case(Kind.GARBLED)
def scrambled_alphabet():
    return mapped(
        ENGLISH,
        lambda c: c.translate(
            str.maketrans("abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm")
        ),
    )


@case(Kind.GARBLED)
def legacy_cyrillic_font():
    return mapped(RUSSIAN, lambda letter: letter.encode("cp1251").decode("latin-1"))


@case(Kind.GARBLED)
def chinese_as_other_characters():
    return mapped(
        re.sub("(.{20})", r"\1 ", CHINESE),
        lambda c: chr(ord(c) + 1500) if c.isalpha() else c,
        "cjk",
    )


@case(Kind.GARBLED)
def type_3():
    write_type3(page := sheet(), re.findall(r"\S.{0,64}\S(?= |$)", ENGLISH), bitmap_letter)
    return saved(page)


@case(Kind.GARBLED)
def one_bad_font():
    page = opened(text_pdf(OTHER_ENGLISH * 2))[0]
    write_mapped(page, LOWER_HALF, ENGLISH, shifted)
    return saved(page)


@case(Kind.TEXT)
def unmapped_dot_leaders():
    page = opened(text_pdf("Contents\n\nThe lease\nRepairs\nInsurance"))[0]
    write_mapped(page, (160, 95, 500, 400), "\n".join(["." * 90] * 3), lambda letter: "\ufffd")
    return saved(page)


@case(Kind.TEXT)
def unmapped_maths():
    page = opened(text_pdf(ENGLISH))[0]
    write_mapped(
        page, LOWER_HALF, "∑∫(α+β)≤∞±√π∂×θ≠∇", lambda sign: chr(0xF000 + ord(sign) % 256), "symb"
    )
    return saved(page)


@case(Kind.TEXT)
def barcode_font():
    write_type3(page := opened(text_pdf(ENGLISH))[0], ["*20417-0093-8865*"], bars, top=500)
    return saved(page)


@case(Kind.TEXT)
def ligatures():
    text = (
        "The oﬃce staﬀ ﬁled ﬁve diﬃcult ﬂoor plans, "
        "and the ﬁrm conﬁrmed the ﬁnal ﬁgures to the oﬃcials."
    )
    return mapped(text, str)


@case(Kind.TEXT)
def cjk_with_predefined_cmaps():
    page = sheet()
    for row, (font, text) in enumerate(
        (("china-s", CHINESE), ("japan", JAPANESE), ("korea", KOREAN))
    ):
        page.insert_text((72, 100 + 200 * row), re.findall(".{1,30}", text), fontname=font)
    return saved(page)


@case(Kind.TEXT)
def other_languages():
    return typeset("".join(f"<p>{text}</p>" for text in (GERMAN, RUSSIAN, JAPANESE)), A4)


def with_old_layer(text, under=False):
    page = opened(text_pdf(text))[0] if under else sheet()
    page.insert_image(page.rect, stream=encoded(letter_image()))
    if not under:
        page.insert_textbox((72, 72, 523, 770), text, render_mode=3)
    return saved(page)


@case(Kind.SEARCHABLE_SCAN)
def usable_invisible_layer():
    return with_old_layer(ENGLISH)


@case(Kind.SEARCHABLE_SCAN)
def usable_layer_under_the_image():
    return with_old_layer(ENGLISH, under=True)


JUNK = "Thank you " + " ".join(
    word[::-1].replace("e", "c~").replace("a", "ii") for word in OTHER_ENGLISH.split()
)


@case(Kind.SCAN)
def useless_invisible_layer():
    return with_old_layer(JUNK)


@case(Kind.SCAN)
def useless_layer_under_the_image():
    return with_old_layer(JUNK, under=True)


@case(Kind.SCAN)
def layer_of_another_page():
    return with_old_layer(OTHER_ENGLISH)


@case(Kind.SCAN)
def layer_on_half_of_the_page():
    page = opened(with_old_layer(ENGLISH))[0]
    page.insert_image(LOWER_HALF, stream=encoded(worn(picture_of(typeset(OTHER_ENGLISH)))))
    return saved(page)


def with_chinese_layer(parting):
    seen, lines = sheet((420, 220)), re.findall(".{1,24}", CHINESE)
    seen.insert_text((30, 40), lines, fontname="china-s", fontsize=14, lineheight=2)
    page = opened(scan_of(picture_of(saved(seen))))[0]
    for row, line in enumerate(lines):
        at = pymupdf.Point(30, 40 + 28 * row)
        narrower = at, pymupdf.Matrix(1 / (1 + len(parting)), 1)
        page.insert_text(
            at, parting.join(line), fontname="china-s", fontsize=14, render_mode=3, morph=narrower
        )
    return saved(page)


@case(Kind.SEARCHABLE_SCAN)
def usable_chinese_layer():
    return with_chinese_layer("")


@case(Kind.SCAN)
def chinese_layer_with_a_space_after_each_character():
    return with_chinese_layer(" ")
