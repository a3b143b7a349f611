"""Mending PP-OCR's known slips with signs and accents, from Tesseract's reading of the same ink."""

import re
import unicodedata
from dataclasses import replace

from scanfold.content.ocr import accents
from scanfold.content.ocr.lines import Word, joined, overlap

NATIVE_ACCENTS = 0.5  # above this, a language's own reader is right about its accents
FOREIGN_ACCENTS = 0.9  # the same, if PP-OCR saw one that the language does not have

PERCENT = re.compile(r"(\d+)[%'’°*]")  # what Tesseract makes of a number with a fraction
SPELT_FRACTION = re.compile(r"([13½¼¾]?)[/%½¼]?([24])(?!\d)")  # and PP-OCR, of the fraction
FRACTIONS = {"2": "½", "4": "¼", "34": "¾"}
LIKE_SECTION = re.compile(r"[§$S8]{1,2}")
DOTLESS_I = re.compile(r"(?<=[^\W\d_])[1₁](?=[a-zçğöşü]{2})")  # PP-OCR has no such letter
DOTTED_ZERO = "日"  # what PP-OCR makes of each in a row of zeros that have a dot or a slash


def reconciled(chosen: list[Word], first: list[Word], native: str) -> list[Word]:
    """Mend PP-OCR's words by Tesseract's `first`. `native` holds its language's accents."""
    if DOTTED_ZERO * 2 in joined(chosen) and "00" in joined(first):
        chosen = _with_zeros(chosen)
    mended = []
    for word in chosen:
        other = next((earlier for earlier in first if overlap(word, earlier)), None)
        text = word.text if other is None else _reconciled(word.text, other, native)
        mended.append(replace(word, text=text))
    return mended


def _with_zeros(words: list[Word]) -> list[Word]:
    whole: list[Word] = []
    for word in words:
        word = replace(word, text=word.text.replace(DOTTED_ZERO, "0"))
        if whole and not word.spaced:
            last = whole.pop()
            sureness = min(last.confidence, word.confidence)
            word = Word(last.text + word.text, last.start, word.end, sureness, last.spaced)
        whole.append(word)
    return whole


def _reconciled(text: str, other: Word, native: str) -> str:
    text = _with_signs(_with_fraction(text, other.text), other.text)
    if not re.search(r"\d", other.text.replace("1", "")):
        text = DOTLESS_I.sub("ı", text)
    is_capital = other.text[:1].isupper() or other.text[:1] in "$§"
    if is_capital and accents.accented(text[:1]) and text[1:].islower():
        text = text[0].upper() + text[1:]  # PP-OCR takes a capital with an accent for a small one
    return other.text if _has_better_accents(other, text, native) else text


def _with_fraction(text: str, other: str) -> str:
    whole = PERCENT.match(other)
    fraction = whole and text.startswith(whole[1]) and SPELT_FRACTION.match(text, whole.end(1))
    if whole and fraction:
        sign = FRACTIONS["34" if fraction[0] in ("34", "3/4") else fraction[2]]
        text = whole[1] + sign + text[fraction.end() :]
    return text.replace("½2", "½").replace("½4", "¼")


def _with_signs(text: str, other: str) -> str:
    if "§" in text + other and LIKE_SECTION.fullmatch(text) and LIKE_SECTION.fullmatch(other):
        return "§" * len(text)
    return text.replace("℃", "°C")


def _has_better_accents(other: Word, text: str, native: str) -> bool:
    """Whether Tesseract, in the page's own language, has read the same word with its accents."""
    ours, theirs = accents.accented(text), accents.accented(other.text)
    if not native or not theirs or len(theirs) < len(ours):
        return False
    is_native = set(ours) <= set(native + native.upper())
    needed = NATIVE_ACCENTS if is_native else FOREIGN_ACCENTS
    return other.confidence > needed and _is_alike(text, other.text)


def _is_alike(text: str, other: str) -> bool:
    """Whether `text` is `other` with its accented letters misread or left out."""
    pattern = "".join(
        ".?" if accents.accented(letter) else re.escape(_bare(letter)) for letter in other
    )
    return bool(re.fullmatch(pattern, _bare(text), re.IGNORECASE))


def _bare(text: str) -> str:
    return "".join(unicodedata.normalize("NFD", letter)[0] for letter in text)
