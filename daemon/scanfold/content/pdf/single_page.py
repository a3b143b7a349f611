"""One page as a PDF of its own, so that whoever reads it needs no access to the file."""

from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

from scanfold.content.pdf import MUPDF_ERRORS

# All that decides how a page looks. The first four may be inherited from the tree of pages.
PAGE_KEYS = ("MediaBox", "CropBox", "Rotate", "Resources", "Contents", "UserUnit", "Group")
DOCUMENT_KEYS = ("OCProperties", "OutputIntents")
FORM_KEYS = ("DA", "DR", "Q", "NeedAppearances")
FIELD_KEYS = ("FT", "Ff", "DA", "Q", "MaxLen", "Opt", "V")  # a widget inherits these from its field
# These lead from an annotation to other pages, or to data that is not painted.
NOT_PAINTED = {"P", "Parent", "Kids", "Popup", "IRT", "A", "AA", "Dest", "FS", "Sound", "Data", "V"}


def single_page(document: pymupdf.Document, number: int) -> bytes:
    """Return a page, counted from 1, unencrypted and with its pictures as they are stored."""
    try:
        return _copy_of(document, number)
    except MUPDF_ERRORS:  # a sloppy file refers to objects that it lacks; saving it drops those
        with pymupdf.open(stream=document.tobytes(garbage=2)) as mended:
            return _copy_of(mended, number)


def _copy_of(document: pymupdf.Document, number: int) -> bytes:
    source = mupdf.pdf_specifics(document.this)
    page = mupdf.pdf_page_from_fz_page(document[number - 1].this).obj()
    with pymupdf.open() as single:
        single.new_page()
        target = mupdf.pdf_specifics(single.this)
        graft = mupdf.pdf_new_graft_map(target)
        copy = mupdf.pdf_lookup_page_obj(target, 0)
        for key in PAGE_KEYS:
            value = mupdf.pdf_dict_gets_inheritable(page, key)
            if key == "Resources":
                value = _used_resources(value, document[number - 1].read_contents())
            _put(graft, copy, key, value)
        annotations = mupdf.pdf_dict_put_array(copy, mupdf.pdf_new_name("Annots"), 1)
        for annotation in _painted_annotations(page):
            grafted = mupdf.pdf_graft_mapped_object(graft, annotation)
            mupdf.pdf_array_push(annotations, mupdf.pdf_add_object(target, grafted))
        _copy_document_keys(graft, source, target)
        return bytes(single.tobytes(no_new_id=True))


def _copy_document_keys(
    graft: mupdf.PdfGraftMap, source: mupdf.PdfDocument, target: mupdf.PdfDocument
) -> None:
    root = mupdf.pdf_dict_gets(mupdf.pdf_trailer(source), "Root")
    new_root = mupdf.pdf_dict_gets(mupdf.pdf_trailer(target), "Root")
    for key in DOCUMENT_KEYS:
        _put(graft, new_root, key, mupdf.pdf_dict_gets(root, key))
    form = mupdf.pdf_dict_gets(root, "AcroForm")
    if mupdf.pdf_is_dict(form):
        new_form = mupdf.pdf_new_dict(target, len(FORM_KEYS))
        for key in FORM_KEYS:
            _put(graft, new_form, key, mupdf.pdf_dict_gets(form, key))
        mupdf.pdf_dict_puts(new_root, "AcroForm", new_form)


def _put(graft: mupdf.PdfGraftMap, target: mupdf.PdfObj, key: str, value: mupdf.PdfObj) -> None:
    if mupdf.pdf_is_null(value):
        mupdf.pdf_dict_dels(target, key)
    else:
        mupdf.pdf_dict_puts(target, key, mupdf.pdf_graft_mapped_object(graft, value))


def _used_resources(resources: mupdf.PdfObj, contents: bytes) -> mupdf.PdfObj:
    """Leave out the pictures of other pages, which some scanners list in one shared dictionary."""
    pictures = mupdf.pdf_dict_gets(resources, "XObject")
    if not mupdf.pdf_is_dict(pictures) or b"#" in contents:  # that may spell a name another way
        return resources
    used = mupdf.pdf_copy_dict(pictures)
    for index in range(mupdf.pdf_dict_len(pictures)):
        key = mupdf.pdf_dict_get_key(pictures, index)
        value = mupdf.pdf_dict_get_val(pictures, index)
        is_form = mupdf.pdf_to_name(mupdf.pdf_dict_gets(value, "Subtype")) == "Form"
        if b"/" + mupdf.pdf_to_name(key).encode(errors="surrogateescape") not in contents:
            mupdf.pdf_dict_del(used, key)
        elif is_form and mupdf.pdf_is_null(mupdf.pdf_dict_gets(value, "Resources")):
            return resources  # such a form draws on the page's own
    pruned = mupdf.pdf_copy_dict(resources)
    mupdf.pdf_dict_puts(pruned, "XObject", used)
    return pruned


def _painted_annotations(page: mupdf.PdfObj) -> Iterator[mupdf.PdfObj]:
    annotations = mupdf.pdf_dict_gets(page, "Annots")
    for index in range(mupdf.pdf_array_len(annotations)):
        annotation = mupdf.pdf_array_get(annotations, index)
        if not mupdf.pdf_is_dict(annotation):
            continue
        copy = mupdf.pdf_copy_dict(annotation)
        for key in NOT_PAINTED:
            mupdf.pdf_dict_dels(copy, key)
        for key in FIELD_KEYS:
            value = mupdf.pdf_dict_gets_inheritable(annotation, key)
            if key == "V" and mupdf.pdf_is_dict(value):  # a signature refers to the whole file
                value = mupdf.pdf_new_dict(mupdf.pdf_get_bound_document(page), 0)
            if not mupdf.pdf_is_null(value):
                mupdf.pdf_dict_puts(copy, key, value)
        yield copy
