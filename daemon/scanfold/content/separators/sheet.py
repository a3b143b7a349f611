"""Our separator sheet: its layout, and the PDF to print.

It has six codes, because a feeder's streak spoils those that it crosses. The layout is the same
when mirrored or turned, so that what shows through from the back lies on print of the front.
"""

import io

import numpy as np
import pymupdf
import zxingcpp
from PIL import Image

from scanfold.types import OUR_SEPARATOR, Box

POINTS_A_MM = 72 / 25.4
# Millimetres.
WIDTH, HEIGHT = 210, 297
CODE_SIDE = 44
CODES: tuple[Box, ...] = tuple(
    (left, top, left + CODE_SIDE, top + CODE_SIDE) for top in (24, 229) for left in (24, 83, 142)
)
WORDS: Box = (24, 95, 186, 202)
PIXELS_A_MODULE = 12  # so that a printer's smoothing leaves the squares sharp

STYLE = """
* { font-family: sans-serif; text-align: center }
h1 { font-size: 46px; margin: 0 0 10px }
p { font-size: 13px; margin: 0 0 9px }
"""
TEXT = """
<h1>Separator sheet</h1>
<p><b>Put this sheet between two documents, either way up, and scan the whole stack.
Each document becomes a file of its own, and this sheet is left out.</b></p>
<p>Trennblatt: zwischen zwei Dokumente legen.</p>
<p>Intercalaire : à placer entre deux documents.</p>
<p>Hoja separadora: colóquela entre dos documentos.</p>
<p>分隔页：请放在两份文件之间。</p>
<p>仕切り紙：書類と書類の間に挟んでください。</p>
<p>구분지: 문서와 문서 사이에 넣으세요.</p>
<p>Print on both sides. Use it again and again, but do not write on it. · scanfold</p>
"""


def separator_pdf() -> bytes:
    """Return the sheet as two equal pages, for its front and its back."""
    with pymupdf.open() as document:
        add_side(document)
        document.fullcopy_page(0)
        document.subset_fonts()
        document.set_metadata({"title": "scanfold separator sheet"})
        return bytes(document.tobytes(garbage=4, deflate=True))


def add_side(document: pymupdf.Document) -> pymupdf.Page:
    """Add one side of the sheet. Scans of old printouts are compared with it, so keep it as is."""
    code = zxingcpp.create_barcode(OUR_SEPARATOR, zxingcpp.BarcodeFormat.QRCode, ec_level="H")
    pixels = np.asarray(code.to_image(scale=PIXELS_A_MODULE, add_quiet_zones=False))
    png = io.BytesIO()
    Image.fromarray(pixels).convert("1").save(png, "PNG")
    page = document.new_page(width=WIDTH * POINTS_A_MM, height=HEIGHT * POINTS_A_MM)
    for box in CODES:
        page.insert_image(pymupdf.Rect(box) * POINTS_A_MM, stream=png.getvalue())
    page.insert_htmlbox(pymupdf.Rect(WORDS) * POINTS_A_MM, TEXT, css=STYLE)
    return page
