"""Is all of a PDF there? That it opens proves little: MuPDF opens a tenth of a file, with its full page count."""

import mmap
import os
import re
import zlib
from collections.abc import Callable
from pathlib import Path

import pymupdf

from scanfold.errors import DocumentError, ErrorCode
from scanfold.pdf import MUPDF_ERRORS

HOLE = bytes(4096)  # what a block of a preallocated file holds until it is written
MORE_OBJECTS = re.compile(rb"\d+\s+\d+\s+obj|^xref\s|\A\s*\d+\s+\d*\s*o?b?\Z", re.MULTILINE)
LAST_POINTER = re.compile(rb"startxref\s+\d+\s[\s%EO]*\Z")
LINEARIZED_LENGTH = re.compile(rb"/Linearized\b[^>]*?/L\s+(\d+)")


def incomplete(why: str) -> DocumentError:
    return DocumentError(ErrorCode.INCOMPLETE, f"The file is not whole: {why}. Scan or copy it again.")


def check_ending(path: Path) -> None:
    """Junk may follow the trailer; the beginning of a further revision may not."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if LAST_POINTER.search(data[-64:]):
            return  # only the marker itself is missing
        end = data.rfind(b"%%EOF")
        if end < 0 or MORE_OBJECTS.search(data[end + 5 : end + 2**20]):
            raise incomplete("it stops before its trailer")
        promised = LINEARIZED_LENGTH.search(data[:1024])
        if promised and end < 0.9 * int(promised[1]) and data[:end].count(b"%%EOF") == 0 and end < 2**16:
            raise incomplete("it stops after its first index")


def check_contents(document: pymupdf.Document, path: Path, tick: Callable[[], None]) -> None:
    """Look for missing parts where there is cause to: a broken index, or a block of zeros."""
    try:
        if not document.page_count:
            raise incomplete("it has no pages")
        holed = _has_zeros(path)
        if holed or document.is_repaired:
            for number in range(document.page_count):
                tick()
                if not _page_is_there(document, number, holed):
                    raise incomplete(f"a part of page {number + 1} is missing")
    except MUPDF_ERRORS:
        raise incomplete("its list of pages is broken") from None


def _has_zeros(path: Path) -> bool:
    """Read piece by piece: mapped, all of a large file would count as our memory."""
    with path.open("rb") as file:
        while len(piece := file.read(2**20)) >= len(HOLE):
            if HOLE in piece:
                return True
            file.seek(1 - len(HOLE), os.SEEK_CUR)
    return False


def _page_is_there(document: pymupdf.Document, number: int, holed: bool) -> bool:
    page = document[number]
    if not page.xref or not document.xref_get_keys(page.xref):
        return False
    named = [int(xref) for xref in re.findall(r"(\d+) \d+ R", _pictures(document, page))]
    streams = [xref for xref in page.get_contents() + named if xref]
    return all(
        xref < document.xref_length() and document.xref_is_stream(xref) and not (holed and _is_holed(document, xref))
        for xref in streams
    )


def _pictures(document: pymupdf.Document, page: pymupdf.Page) -> str:
    kind, value = document.xref_get_key(page.xref, "Resources/XObject")
    return str(document.xref_object(int(value.split()[0])) if kind == "xref" else value)


def _is_holed(document: pymupdf.Document, xref: int) -> bool:
    """Blank paper compresses to zeros too, so only a stream that they break counts."""
    raw = document.xref_stream_raw(xref)
    if HOLE not in raw:
        return False
    codec = document.xref_get_key(xref, "Filter")[1].strip("[] ")
    if codec == "/DCTDecode":
        return not raw.startswith(b"\xff\xd8") or b"\xff\xd9" not in raw[-4096:] or _zeros_amid_detail(raw)
    if codec.startswith("/FlateDecode"):
        return not _inflates(raw)
    return bool(codec == "/CCITTFaxDecode")  # no run of its codes is zero


def _zeros_amid_detail(jpeg: bytes) -> bool:
    """With the standard Huffman tables, which most scanners use, plain paper never codes as zeros."""
    return bytes.fromhex("0002010303020403050504040000017d") in jpeg[:4096]


def _inflates(raw: bytes) -> bool:
    inflater = zlib.decompressobj()
    try:
        for start in range(0, len(raw), 2**14):
            inflater.decompress(raw[start : start + 2**14])
    except zlib.error:
        return False
    return inflater.eof
