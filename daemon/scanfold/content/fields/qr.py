"""Finding payment codes on a page. Rendering is slow, so only likely places are rendered."""

import re
from collections.abc import Iterator

import pymupdf

from scanfold.content.fields.payment_codes import statement_of
from scanfold.content.pdf.render import capped, render_gray
from scanfold.field_values import FieldValue
from scanfold.types import Box

PICTURE_DPI = 200  # for a square picture, which is small and so cheap to render
PAGE_DPI = 170  # gives three pixels to the module of a usual code
MOST_PIXELS = 4e6  # an A4 page at PAGE_DPI has fewer; a larger page gets a lower resolution
SIDES = (35, 300)  # points; a smaller square is an icon, a larger one a picture
SQUARE = 1.2  # the longer side of a code's picture is less than so many times the shorter
MOST_SQUARES = 4  # on a page; the last ones are tried, since a payment part comes last
MARGIN = 8  # points around a square, for the quiet zone
LARGEST_MODULE = 5  # points; the height of a code's smallest drawn parts
FEWEST_MODULES = 100  # so many small filled paths may be a code
SCAN_SHARE = 0.25  # of a page; so large a picture may have a code anywhere in it
PAYABLE = re.compile(
    r"\bQR\b|girocode|\bIBAN\b|\b(?-i:[A-Z]{2})[0-9]{2}(?: ?[0-9]{4}){3}|发票(?:号|代)码|电子发票"
    r"|zahlteil|section paiement|sezione pagamento|payment part",
    re.IGNORECASE,
)


def code_fields(page: pymupdf.Page, text: str) -> list[dict[str, FieldValue]]:
    """Return what each payment code on a page says, given the page's text."""
    found = {}
    for area, dpi in _likely_areas(page, text):
        for content, box in _codes(page, area, capped(dpi, area, MOST_PIXELS)):
            statement = statement_of(content)
            if statement:
                found[statement] = statement.fields("qr", page.number + 1, box)
    return list(found.values())


def _likely_areas(page: pymupdf.Page, text: str) -> list[tuple[pymupdf.Rect, float]]:
    squares, modules = [], []
    is_scan = False
    least_scan = SCAN_SHARE * page.rect.get_area()
    for what, box in page.get_bboxlog():
        if what not in ("fill-image", "fill-imgmask", "fill-path", "stroke-path"):
            continue
        short, long = sorted((box[2] - box[0], box[3] - box[1]))
        if SIDES[0] < short and long < min(SIDES[1], SQUARE * short):
            squares.append(box)
        elif what == "fill-path" and short < LARGEST_MODULE and long < SIDES[0]:
            modules.append(box)
        elif not what.endswith("path") and short * long > least_scan:
            is_scan = True
    if is_scan and PAYABLE.search(text):
        return [(page.rect, PAGE_DPI)]
    squares = list(dict.fromkeys(squares))[-MOST_SQUARES:]
    if len(modules) >= FEWEST_MODULES:
        lefts, tops, rights, bottoms = zip(*modules, strict=True)
        squares.append((min(lefts), min(tops), max(rights), max(bottoms)))
    margins = (-MARGIN, -MARGIN, MARGIN, MARGIN)
    areas = [((pymupdf.Rect(box) + margins) * page.rotation_matrix) & page.rect for box in squares]
    return [(area, PICTURE_DPI) for area in areas if not area.is_empty]


def _codes(page: pymupdf.Page, area: pymupdf.Rect, dpi: float) -> Iterator[tuple[bytes, Box]]:
    import zxingcpp

    pixmap = render_gray(page, dpi, area)
    if not pixmap.w or not pixmap.h:
        return
    image = memoryview(pixmap.samples).cast("B", (pixmap.h, pixmap.w))
    formats = zxingcpp.barcode_formats_from_str("QRCode")
    for code in zxingcpp.read_barcodes(image, formats, try_invert=False):
        at = code.position
        corners = at.top_left, at.top_right, at.bottom_left, at.bottom_right
        xs = [round((pixmap.x + corner.x) * 72 / dpi, 1) for corner in corners]
        ys = [round((pixmap.y + corner.y) * 72 / dpi, 1) for corner in corners]
        yield code.bytes, (min(xs), min(ys), max(xs), max(ys))
