"""Checking that a PDF is complete.

Opening it proves little: MuPDF opens the first tenth of a file, and reports its full page count.
"""

import mmap
import os
import re
import zlib
from collections.abc import Callable
from pathlib import Path

import pymupdf

from scanfold.content.pdf import MUPDF_ERRORS
from scanfold.errors import DocumentError, ErrorCode

ZERO_BLOCK = bytes(4096)  # what a block of a preallocated file holds until it is written
# How the JPEG standard's Huffman table for luminance begins.
STANDARD_TABLE = bytes.fromhex("0002010303020403050504040000017d")
START_OF_SCAN, HUFFMAN_TABLES = 0xDA, 0xC4  # JPEG markers
MORE_OBJECTS = re.compile(rb"\d\s{1,9}\d{1,5}\s{1,9}obj|^xref\s", re.MULTILINE)
LAST_POINTER = re.compile(rb"startxref\s+\d+\s[\s%EO]*\Z")
LINEARIZED_LENGTH = re.compile(rb"/Linearized\b[^>]*?/L\s+(\d+)")


def incomplete(why: str) -> DocumentError:
    """Make the error for a file that is not whole. `why` is a clause, with no full stop."""
    return DocumentError(
        ErrorCode.INCOMPLETE, f"The file is not whole: {why}. Scan or copy it again."
    )


def check_ending(path: Path) -> None:
    """Refuse a PDF that stops early. Junk may follow its end, but an unfinished update may not."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if LAST_POINTER.search(data[-64:]):
            return  # only the marker itself is missing
        end = data.rfind(b"%%EOF")
        if end < 0 or MORE_OBJECTS.search(data[end + 5 : end + 2**20]):
            raise incomplete("it stops before its trailer")
        promised = LINEARIZED_LENGTH.search(data[:1024])
        if (
            promised
            and end < 0.9 * int(promised[1])
            and data[:end].count(b"%%EOF") == 0
            and end < 2**16
        ):
            raise incomplete("it stops after its first index")


def check_contents(document: pymupdf.Document, path: Path, tick: Callable[[], None]) -> None:
    """Refuse a PDF with parts missing. Only a broken index or a block of zeros starts a search."""
    try:
        if not document.page_count:
            raise incomplete("it has no pages")
        has_zeros = _has_zeros(path)
        if has_zeros or document.is_repaired:
            for number in range(document.page_count):
                tick()
                if not _page_is_there(document, number):
                    raise incomplete(f"a part of page {number + 1} is missing")
        if has_zeros:
            for xref in range(1, document.xref_length()):
                if document.xref_is_stream(xref) and _is_broken_by_zeros(document, xref, tick):
                    raise incomplete("a part of it is still zeros")
    except MUPDF_ERRORS:
        raise incomplete("its list of pages is broken") from None


def _has_zeros(path: Path) -> bool:
    """Whether a file has a block of zeros. It is read in pieces, so that it takes little memory."""
    with path.open("rb") as file:
        while len(piece := file.read(2**20)) >= len(ZERO_BLOCK):
            if ZERO_BLOCK in piece:
                return True
            file.seek(1 - len(ZERO_BLOCK), os.SEEK_CUR)
    return False


def _page_is_there(document: pymupdf.Document, number: int) -> bool:
    page = document[number]
    if not page.xref or not document.xref_get_keys(page.xref):
        return False

    def is_there(xref: int) -> bool:
        return not xref or (xref < document.xref_length() and bool(document.xref_is_stream(xref)))

    if not all(map(is_there, page.get_contents())):
        return False
    absent = [
        name
        for name, xref in re.findall(r"(/\S+?)\s+(\d+) \d+ R", _pictures(document, page))
        if not is_there(int(xref))
    ]
    return not any(
        re.search(re.escape(name.encode()) + rb"\s+Do", page.read_contents()) for name in absent
    )


def _pictures(document: pymupdf.Document, page: pymupdf.Page) -> str:
    """Return a page's list of pictures and forms, in PDF's syntax."""
    kind, value = document.xref_get_key(page.xref, "Resources/XObject")
    return str(document.xref_object(int(value.split()[0])) if kind == "xref" else value)


def _is_broken_by_zeros(document: pymupdf.Document, xref: int, tick: Callable[[], None]) -> bool:
    """Whether zeros have broken a stream. Zeros alone prove nothing: blank paper may give them."""
    raw = document.xref_stream_raw(xref)
    if ZERO_BLOCK not in raw:
        return False
    tick()
    codec = document.xref_get_key(xref, "Filter")[1].strip("[] ")
    if codec == "/DCTDecode":
        return not jpeg_is_whole(raw)
    if codec.startswith("/FlateDecode"):
        return not _inflates(raw)
    # These two codecs never put out a long run of zeros.
    return codec in ("/CCITTFaxDecode", "/JPXDecode") and ZERO_BLOCK in raw.rstrip(b"\0")


def jpeg_is_whole(jpeg: bytes) -> bool:
    """Whether a JPEG reaches its end marker, with no unwritten block. Anything may follow that."""
    # Walk the header segment by segment, since a thumbnail in it has markers of its own.
    standard = False
    at = jpeg.find(b"\xff", 2)
    while 0 <= at < len(jpeg) - 4 and jpeg[at + 1] != START_OF_SCAN:
        end = at + (1 if jpeg[at + 1] == 0xFF else 2 + int.from_bytes(jpeg[at + 2 : at + 4]))
        if jpeg[at + 1] == HUFFMAN_TABLES and STANDARD_TABLE in jpeg[at:end]:
            standard = True
        at = jpeg.find(b"\xff", end)
    if not jpeg.startswith(b"\xff\xd8") or at < 0:
        return False
    end = jpeg.find(b"\xff\xd9", at)
    if end < 0:
        return False
    # With the standard tables, blank paper never codes as zeros. With others it may.
    return not standard or jpeg.find(ZERO_BLOCK, at, end) < 0


def _inflates(raw: bytes) -> bool:
    inflater = zlib.decompressobj()
    try:
        for start in range(0, len(raw), 2**14):
            inflater.decompress(raw[start : start + 2**14])
    except zlib.error:
        return False
    return inflater.eof
