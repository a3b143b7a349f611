"""Looking at a PDF as its readers do."""

import re
import subprocess
import unicodedata
import zlib
from collections import Counter
from contextlib import closing, suppress

import pymupdf
import pypdfium2

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"


def mupdf_text(path):
    return "\n".join(page.get_text() for page in pymupdf.open(path))


def pdfium_text(path):
    with closing(pypdfium2.PdfDocument(path)) as document:
        return "\n".join(page.get_textpage().get_text_range() for page in document)


def poppler_text(path):
    return subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout.decode()


def holds_word(data, word):
    """Whether a word can be got from these bytes without a password: as they are, or decoded."""
    forms = [data]
    for start in re.finditer(rb"(?<!end)stream\r?\n", data):
        with suppress(zlib.error):
            forms.append(zlib.decompressobj().decompress(data[start.end() :]))
    if data.startswith(b"%PDF-") and not (document := pymupdf.open(stream=data)).needs_pass:
        forms += [page.get_text().encode() for page in document]
    spellings = [word.encode(), word.encode("utf-16-be"), word.encode().hex().encode()]
    return any(spelling in form for spelling in spellings for form in forms)


def terms(text):
    """Words, and pairs of neighbouring CJK characters, so that a stray space counts as a miss."""
    text = unicodedata.normalize("NFKC", text).casefold()
    pairs = re.findall(f"(?=([{CJK}]{{2}}))", text)
    return Counter(re.sub(f"[{CJK}]", " ", text).translate(_NOT_IN_WORDS).split() + pairs)


def recall(truth, text):
    return (terms(truth) & terms(text)).total() / terms(truth).total()


def looks(document):
    """Each page's pixels, leaving aside which way up it is shown."""
    for page in document:
        page.set_rotation(0)
    return [page.get_pixmap(dpi=60).samples for page in document]


class _NotInWords(dict):
    def __missing__(self, code):
        return code if chr(code).isalnum() else " "


_NOT_IN_WORDS = _NotInWords()
