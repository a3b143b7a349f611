"""Opening a PDF, with a password if it needs one."""

from pathlib import Path

import pymupdf

from scanfold.content.pdf import MUPDF_ERRORS
from scanfold.errors import DocumentError, ErrorCode
from scanfold.passwords import read_passwords

NOT_BY_PASSWORD = (
    "The file is encrypted for a certificate or by a rights system, and no password opens it. "
    "Have its addressee save a copy without that, and use that copy."
)


def open_pdf(path: Path, passwords_file: Path | None = None) -> pymupdf.Document:
    """Open a PDF, trying each password in the file if need be, or raise DocumentError."""
    document = _open(path)
    if not document.needs_pass:
        return document
    passwords = read_passwords(passwords_file)
    if any(map(document.authenticate, passwords)):
        return document
    document.close()
    remedy = (
        "No password in passwords_file opens it. Add the right one"
        if passwords_file
        else "Put its password in a file, name that as passwords_file in the config, "
        "restart scanfold if it is running"
    )
    message = f"The file is encrypted. {remedy}, then try the file again."
    raise DocumentError(ErrorCode.PASSWORD_REQUIRED, message)


def _open(path: Path) -> pymupdf.Document:
    with path.open("rb") as file:  # an error here is the machine's, not the document's
        # MuPDF takes only names that are valid UTF-8.
        utf8 = str(path).encode(errors="replace").decode() == str(path)
        try:
            document = pymupdf.Document(
                path if utf8 else f"/proc/self/fd/{file.fileno()}", filetype="pdf"
            )
            if document.is_pdf:
                return document
        except MUPDF_ERRORS as error:
            if "encryption" in f"{error} {error.__cause__}":
                raise DocumentError(ErrorCode.PASSWORD_REQUIRED, NOT_BY_PASSWORD) from None
    raise DocumentError(
        ErrorCode.INCOMPLETE,
        "The file starts like a PDF but has no pages that open. Scan it again.",
    )


def needs_password(path: Path) -> bool:
    """Whether a PDF takes a password to open. One with only an owner password does not."""
    with _open(path) as document:
        return bool(document.needs_pass)


def is_encrypted(document: pymupdf.Document) -> bool:
    """Whether a file is encrypted, even with only an owner password, which `needs_pass` misses."""
    return bool(document.xref_get_key(-1, "Encrypt")[0] != "null")


def is_signed(document: pymupdf.Document) -> bool:
    """Whether a signature field has a value.

    A /ByteRange outside the form's fields is no signature: it grants rights to Adobe Reader.
    """
    mupdf = pymupdf.mupdf
    trailer = mupdf.pdf_trailer(mupdf.pdf_specifics(document.this))
    waiting, seen = [mupdf.pdf_dict_getp(trailer, "Root/AcroForm/Fields")], set()
    while waiting:
        fields = waiting.pop()
        for index in range(mupdf.pdf_array_len(fields)):
            field = mupdf.pdf_array_get(fields, index)
            if mupdf.pdf_is_array(mupdf.pdf_dict_getp(field, "V/ByteRange")):
                return True
            number = mupdf.pdf_to_num(field)
            if not number or number not in seen:  # a direct field has no number, and no loop
                seen.add(number)
                waiting.append(mupdf.pdf_dict_gets(field, "Kids"))
    return False
