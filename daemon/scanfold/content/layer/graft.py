"""Laying a text layer on a page of the original, and changing nothing else."""

import pymupdf
from pymupdf import mupdf

from scanfold.content.classify.signals import OUR_LAYER


def add_layer(page: pymupdf.Page, layer_pdf: bytes) -> None:
    """Stretch the layer over the page as shown, whatever its /Rotate, /CropBox and /UserUnit."""
    pdf, target = mupdf.pdf_specifics(page.parent.this), mupdf.pdf_page_from_fz_page(page.this)
    to_shown = mupdf.FzMatrix()
    mupdf.pdf_page_transform(target, mupdf.FzRect(), to_shown)
    from_shown = ~pymupdf.Matrix(
        to_shown.a, to_shown.b, to_shown.c, to_shown.d, to_shown.e, to_shown.f
    )
    with pymupdf.open(stream=layer_pdf) as layer:
        sheet = layer[0]
        flip = pymupdf.Matrix(
            page.rect.width / sheet.rect.width,
            0,
            0,
            -page.rect.height / sheet.rect.height,
            0,
            page.rect.height,
        )
        resources = mupdf.pdf_graft_object(
            pdf, mupdf.pdf_page_resources(mupdf.pdf_page_from_fz_page(sheet.this))
        )
        content = mupdf.fz_new_buffer_from_copied_data(sheet.read_contents())
        form = mupdf.pdf_new_xobject(
            pdf, mupdf.FzRect(*sheet.rect), mupdf.FzMatrix(*flip * from_shown), resources, content
        )
    mupdf.pdf_dict_puts(_own_xobjects(pdf, target.obj()), OUR_LAYER, form)
    paint = f"q /{OUR_LAYER} Do Q"
    if page.parent.xref_get_key(page.parent.pdf_catalog(), "StructTreeRoot")[0] != "null":
        paint = f"/Artifact BMC {paint} EMC"  # PDF/UA allows no content without a tag
    _paint_first(pdf, target.obj(), f"{paint}\n".encode())


def _own_xobjects(pdf: mupdf.PdfDocument, page: mupdf.PdfObj) -> mupdf.PdfObj:
    """Give the page its own copy of its resources, and return their XObjects.

    It may inherit them, or share them with pages that get another layer.
    """
    resources = _copy(pdf, mupdf.pdf_dict_gets_inheritable(page, "Resources"))
    xobjects = _copy(pdf, mupdf.pdf_dict_gets(resources, "XObject"))
    mupdf.pdf_dict_puts(resources, "XObject", xobjects)
    mupdf.pdf_dict_puts(page, "Resources", resources)
    return xobjects


def _copy(pdf: mupdf.PdfDocument, dictionary: mupdf.PdfObj) -> mupdf.PdfObj:
    if mupdf.pdf_is_dict(dictionary):
        return mupdf.pdf_copy_dict(dictionary)
    return mupdf.pdf_new_dict(pdf, 1)


def _paint_first(pdf: mupdf.PdfDocument, page: mupdf.PdfObj, operators: bytes) -> None:
    """Paint before the page's own streams, so that no state that they leave can move the layer."""
    old, new = mupdf.pdf_dict_gets(page, "Contents"), mupdf.pdf_new_array(pdf, 2)
    buffer = mupdf.fz_new_buffer_from_copied_data(operators)
    mupdf.pdf_array_push(new, mupdf.pdf_add_stream(pdf, buffer, mupdf.PdfObj(), 0))
    if mupdf.pdf_is_array(old):
        for index in range(mupdf.pdf_array_len(old)):
            mupdf.pdf_array_push(new, mupdf.pdf_array_get(old, index))
    elif mupdf.pdf_is_stream(old):
        mupdf.pdf_array_push(new, old)
    mupdf.pdf_dict_puts(page, "Contents", new)
