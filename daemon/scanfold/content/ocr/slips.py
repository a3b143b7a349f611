"""Mending PP-OCR's known slips with signs and accents, from Tesseract's reading of the same ink."""

import re
import unicodedata
from dataclasses import replace

from scanfold.content.ocr import accents
from scanfold.content.ocr.lines import Word, joined, overlap

NATIVE_ACCENTS = 0.5  # above this, a language's own reader is right about its accents
FOREIGN_ACCENTS = 0.9  # the same, if PP-OCR saw one that the language does not have

# Tesseract knows no fractions, and reads one as a sign or a digit. PP-OCR often spells it out.
NUMBER_AND_SIGN = re.compile(r"(\d+)[^\w/.,:-]")
NUMBER_AND_DIGIT = re.compile(r"(\d+)\d(?![\d/])")
SPELT_FRACTION = re.compile(r"(?:[13]/[24]|1[½¼]|3¾)(?!\d)")
PART_OF_FRACTION = re.compile(r"[13]?[/%]?[24](?!\d)")
FRACTIONS = {"2": "½", "4": "¼"}
LIKE_SECTION = re.compile(r"[§$S8]{1,2}")
SECTION_NUMBER = re.compile(r"§[$S]?(\d+)")
DOTLESS_I = re.compile(r"(?<=[^\W\d_])[1₁](?=[a-zçğöşü]{2})")  # PP-OCR has no such letter
DOTTED_ZERO = "日"  # what PP-OCR makes of each in a row of zeros that have a dot or a slash


def reconciled(chosen: list[Word], first: list[Word], native: str) -> list[Word]:
    """Mend PP-OCR's words by Tesseract's `first`. `native` holds its language's accents."""
    if DOTTED_ZERO * 2 in joined(chosen) and "00" in joined(first):
        chosen = _with_zeros(chosen)
    mended = []
    for word in chosen:
        other = next((earlier for earlier in first if overlap(word, earlier)), None)
        text = word.text
        if other and "/" not in joined(first):  # it may have read 21/4 as 21 and /4
            text = _with_fraction(text, other.text)
        if other:
            text = _reconciled(text, other, native)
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
    text = _with_signs(text, other.text)
    if not re.search(r"\d", other.text.replace("1", "")):
        text = DOTLESS_I.sub("ı", text)
    is_capital = other.text[:1].isupper() or other.text[:1] in "$§"
    if is_capital and accents.accented(text[:1]) and text[1:].islower():
        text = text[0].upper() + text[1:]  # PP-OCR takes a capital with an accent for a small one
    return other.text if _has_better_accents(other, text, native) else text


def _with_fraction(text: str, other: str) -> str:
    """Write a fraction as one sign, if Tesseract has seen only one character in its place."""
    text = text.replace("½2", "½").replace("¼4", "¼").replace("½4", "¼")
    with_sign, with_digit = NUMBER_AND_SIGN.match(other), NUMBER_AND_DIGIT.match(other)
    whole = with_sign or with_digit
    if whole and text.startswith(whole[1]):
        fraction = SPELT_FRACTION.match(text, whole.end(1))
        if with_sign and not fraction:
            fraction = PART_OF_FRACTION.match(text, whole.end(1))
        if fraction:
            last = fraction[0][-1]
            sign = "¾" if fraction[0] in ("34", "3/4") else FRACTIONS.get(last, last)
            text = whole[1] + sign + text[fraction.end() :]
    return text


def _with_signs(text: str, other: str) -> str:
    if "§" in text + other and LIKE_SECTION.fullmatch(text) and LIKE_SECTION.fullmatch(other):
        return "§" * len(text)
    section = SECTION_NUMBER.match(other)
    if section and text.startswith(f"S{section[1]}"):
        return f"§{text[1:]}"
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
