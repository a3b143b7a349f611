"""Making documents: born-digital ones, pictures of them, and scans."""

import io
from functools import cache

import img2pdf
import numpy as np
import pymupdf
from PIL import Image, ImageFilter

from tests.support.texts import ENGLISH

A4, SLIP = (595, 842), (420, 220)  # points; a slip is read in a fraction of the time


def opened(data):
    return pymupdf.open(stream=data)


@cache
def text_pdf(*pages):
    """A born-digital file, with one page for each text."""
    document = pymupdf.open()
    for text in pages:
        document.new_page().insert_textbox((72, 72, 523, 770), text)
    return document.tobytes(no_new_id=True)


@cache
def typeset(html, size=SLIP, points=12, css=""):
    document = pymupdf.open()
    page = document.new_page(width=size[0], height=size[1])
    spare, _ = page.insert_htmlbox(
        page.rect + (30, 30, -30, -20),
        html,
        css=f"* {{ font-size: {points}px }} p, div {{ line-height: 1.5 }} {css}",
        scale_low=1,
    )
    assert spare >= 0, "the text does not fit"
    return document.tobytes(garbage=3, no_new_id=True)


def picture_of(pdf, dpi=200):
    pixmap = opened(pdf)[0].get_pixmap(dpi=dpi, colorspace=pymupdf.csGRAY)
    return Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)


def worn(image, skew=0.0, noise=4, blur=0.5, seed=0):
    """What a scanner makes of a page."""
    image = image.rotate(skew, Image.Resampling.BICUBIC, fillcolor=255).filter(
        ImageFilter.GaussianBlur(blur)
    )
    grain = np.random.default_rng(seed).normal(0, noise, image.size[::-1])
    return Image.fromarray(np.clip(20 + np.asarray(image) * 0.88 + grain, 0, 255).astype(np.uint8))


def encoded(image, kind="JPEG", dpi=200, **options):
    image.save(
        buffer := io.BytesIO(), kind, dpi=dpi if isinstance(dpi, tuple) else (dpi, dpi), **options
    )
    return buffer.getvalue()


def scan_of(*images, dpi=200):
    """Wrap pictures as a scanner does: JPEG, or the fax code for black and white."""
    pages = [
        encoded(image, "TIFF", dpi, compression="group4")
        if image.mode == "1"
        else encoded(image, dpi=dpi)
        for image in images
    ]
    return img2pdf.convert(pages, nodate=True, engine=img2pdf.Engine.internal)


@cache
def scan(*texts):
    """A scanned file, with one small page for each text."""
    return scan_of(*(worn(picture_of(typeset(f"<p>{text}</p>"))) for text in texts or [ENGLISH]))


def black_and_white(image):
    return image.point(lambda grey: 255 * (grey > 150), "1")


def photograph(size=(1200, 900), seed=0):
    """Soft shapes in many tones, and no writing."""
    blobs = np.random.default_rng(seed).integers(20, 235, (9, 12, 3), dtype=np.uint8)
    return Image.fromarray(blobs).resize(size, Image.Resampling.BICUBIC)


def merged(*pdfs):
    document = pymupdf.open()
    for pdf in pdfs:
        document.insert_pdf(opened(pdf))
    return document.tobytes(no_new_id=True)


def encrypted(pdf, user="", owner="owner secret", method=pymupdf.PDF_ENCRYPT_AES_256):
    return opened(pdf).tobytes(
        encryption=method, user_pw=user, owner_pw=owner, permissions=pymupdf.PDF_PERM_PRINT
    )


def signed(pdf):
    """Add a signature field with a value. It has no cryptography, since nothing checks that."""
    document = opened(pdf)
    field = document.get_new_xref()
    value = "<< /Type /Sig /Filter /Adobe.PPKLite /ByteRange [0 10 20 30] /Contents <00> >>"
    document.update_object(field, f"<< /FT /Sig /T (Signature) /V {value} >>")
    document.xref_set_key(
        document.pdf_catalog(), "AcroForm", f"<< /Fields [{field} 0 R] /SigFlags 3 >>"
    )
    return document.tobytes()
