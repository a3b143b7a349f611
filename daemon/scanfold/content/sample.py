"""A made-up scan, for a newcomer who has none at hand and for `scanfold doctor`."""

import io

import img2pdf
import pymupdf
from PIL import Image, ImageFilter

DPI = 200
PHRASES = ("Thank you for your order", "感谢您的订购", "ご注文ありがとうございます")
LETTER = f"""
<h1>Harbour Paper Supplies</h1>
<p>14 Quay Street, Port Example</p>
<h2>Invoice 20417</h2>
<p>{PHRASES[0]}. The goods below left our warehouse today and should reach you \
within three working days.
Please pay within thirty days, and quote the invoice number.</p>
<table style="width: 100%">
<tr><td>Copy paper, A4</td><td>40 reams</td><td>186.00</td></tr>
<tr><td>Archive boxes</td><td>25 pieces</td><td>73.75</td></tr>
<tr><td>Toner, black</td><td>2 pieces</td><td>158.90</td></tr>
<tr><td><b>Total</b></td><td></td><td><b>418.65</b></td></tr>
</table>
<p>{PHRASES[1]}，货物将在三个工作日内送达。</p>
<p>{PHRASES[2]}。商品は三営業日以内にお届けします。</p>
"""


def sample_scan() -> bytes:
    """Return a one-page PDF that holds nothing but a slightly skewed picture of a letter."""
    with pymupdf.open() as document:
        page = document.new_page()
        page.insert_htmlbox(
            pymupdf.Rect(70, 70, 525, 770), LETTER, css="p, td { font-size: 12px; padding: 3px }"
        )
        pixmap = page.get_pixmap(dpi=DPI, colorspace=pymupdf.csGRAY)
    image = Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)
    image = image.rotate(0.4, Image.Resampling.BICUBIC, fillcolor=255)
    image = image.filter(ImageFilter.GaussianBlur(0.6))
    image = image.point(lambda grey: 25 + grey * 0.86)
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=70, dpi=(DPI, DPI))
    return bytes(img2pdf.convert(jpeg.getvalue(), nodate=True))
