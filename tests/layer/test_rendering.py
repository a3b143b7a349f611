"""A page that is one JPEG is decoded directly, and looks as MuPDF would have rendered it."""

import io

import numpy as np
import pymupdf
import pytest
from PIL import Image

from scanfold.content.ocr.raster import pixels
from scanfold.content.pdf import sole_jpeg

PAINT = "q 200 0 0 100 0 0 cm /Scan Do Q"


def page_with(contents=PAINT, mode="RGB", length=None, **keys):
    image = Image.linear_gradient("L").resize((400, 200)).convert(mode)
    image.paste("black", (20, 20, 120, 60))
    image.save(jpeg := io.BytesIO(), "JPEG")
    document = pymupdf.open()
    page = document.new_page(width=200, height=100)
    xref = page.insert_image(page.rect, stream=jpeg.getvalue())
    document.update_stream(xref, jpeg.getvalue()[:length], compress=False)
    for key, value in {"Filter": "/DCTDecode", **keys}.items():
        document.xref_set_key(xref, key, value)
    states = "/Half << /ca 0.5 >> /Inverse << /BM /Difference >>"
    resources = f"<< /XObject << /Scan {xref} 0 R >> /ExtGState << {states} >> >>"
    document.xref_set_key(page.xref, "Resources", resources)
    document.update_stream(page.get_contents()[0], contents.encode())
    return pymupdf.open(stream=document.tobytes())[0]


@pytest.mark.parametrize(
    ("options", "is_direct"),
    [
        ({}, True),
        ({"mode": "L"}, True),
        ({"contents": "q 0 100 -150 0 180 0 cm /Scan Do Q"}, True),
        ({"contents": f"0 0 200 100 re W n {PAINT}"}, True),
        ({"contents": f"0 0 90 100 re W n {PAINT}"}, False),
        ({"contents": f"{PAINT} 0 g 50 10 90 50 re f"}, False),
        ({"contents": f"{PAINT} q 90 0 0 50 0 0 cm /Scan Do Q"}, False),
        ({"contents": f"/Half gs {PAINT}"}, False),
        ({"contents": f"/Inverse gs {PAINT}"}, False),
        ({"Decode": "[1 0 1 0 1 0]"}, False),
        ({"Mask": "[0 99 0 99 0 99]"}, False),
        ({"mode": "CMYK"}, False),
        ({"length": 1500}, False),
    ],
)
@pytest.mark.parametrize("dpi", [144, 36])
def test_only_a_plain_jpeg_is_decoded_directly(options, is_direct, dpi, monkeypatch):
    decoded, decode = [], sole_jpeg._greys
    monkeypatch.setattr(
        sole_jpeg, "_greys", lambda *how: decoded.append(decode(*how)) or decoded[0]
    )
    page = page_with(**options)
    ours = pixels(page, dpi)
    rendered = np.asarray(page.get_pixmap(dpi=dpi, colorspace=pymupdf.csGRAY).pil_image())
    assert np.abs(ours.astype(int) - rendered).mean() < 2
    assert any(pixmap is not None for pixmap in decoded) == is_direct
