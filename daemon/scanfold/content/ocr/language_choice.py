"""Choosing the reader for a page, by what its first lines show of its language and its print."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from scanfold.content.ocr import accents, identify, tesseract
from scanfold.content.ocr.lines import Line, Scored, Strip, is_wide, joined
from scanfold.content.ocr.readers import PPOCR, Reader
from scanfold.languages import HAN, IDENTIFIED_SCRIPTS, LANGUAGES, LATIN, installed

SQUARE_LINES = 2  # so many lines of only square characters in a row mean Chinese or Japanese prose
HAN_LEAD = 2  # lines; if those in Han outnumber the others by more, the page is in Han

SURE_ACCENT = 0.6  # the confidence above which a word with an accent counts
LEAST_ACCENTED = 2  # words; one alone may be a name, however few were read
ENOUGH_TEXT = 120  # letters; fewer tell a language only if the page has no more
SETTLING_TEXT = 500  # letters; if so many tell no language, more will not

DICTIONARY_LINES = 6  # that each language of a script is tried on
# Shares of a reading's longer words that its language's dictionary has.
PLAINLY_KNOWN = 0.85  # no related language reaches this, so no other is tried
MOSTLY_KNOWN = 0.7  # below this, the page is misread, or in a language that has no data here
LEAST_WORDS = 8  # fewer may all be names

# Tesseract misreads print that it finds odd, such as a till's, also where it is sure. PP-OCR then
# does better alone.
DISPUTED_WORDS = 0.12  # the print is odd if PP-OCR has disputed a larger share of the words
FEW_DISPUTES = 2  # so many words are disputed in any print
DISPUTE_CHECKS = (4, 8)  # the numbers of lines read at which that is checked
SHARP = 28  # pixels; on lower lines PP-OCR alone is no better


class LanguageChoice(NamedTuple):
    """The reader for the whole page."""

    reader: Reader
    missing_language: str | None = None  # the page's own, if its data is not installed
    is_unknown: bool = False  # its language seems to have no data, and could not be named


def chosen(
    reader: Reader, readers: Sequence[Reader], strips: Sequence[Strip], scored: list[Scored]
) -> LanguageChoice | None:
    """Choose by the lines that `reader` has read of the strips. Return None if more are needed."""
    lines = [entry.line for entry in scored]
    if not reader.language and _is_square_prose(lines):
        return LanguageChoice(replace(PPOCR, squeezes=True))
    if reader.script == LATIN and _is_mostly_han(lines):
        return LanguageChoice(PPOCR)  # the first samples were a form's numbers and addresses
    if reader.script in (LATIN, HAN) and not _has_accents(lines):
        return (
            LanguageChoice(PPOCR)
            if reader.script == LATIN and _is_odd_print(strips, lines)
            else None
        )
    return by_language(reader, readers, scored, has_more=len(lines) < len(strips))


def by_language(
    reader: Reader, readers: Sequence[Reader], scored: list[Scored], has_more: bool
) -> LanguageChoice | None:
    """Choose the reader of the lines' language. Return None only if more lines would help."""
    text = " ".join(entry.line.text for entry in scored if entry.line.script != HAN)
    letters = sum(map(str.isalpha, text))
    if has_more and letters < ENOUGH_TEXT:
        return None
    if reader.script not in (LATIN, HAN):
        is_shared = reader.script in IDENTIFIED_SCRIPTS
        return _by_dictionary(reader, readers, scored) if is_shared else LanguageChoice(reader)
    language = identify.language_of(text, LATIN)
    if language is None and has_more and letters < SETTLING_TEXT:
        return None
    if language in (None, "eng"):
        return LanguageChoice(replace(reader, checks_names=reader.script == LATIN))
    for other in readers:
        if other.language == language:
            return LanguageChoice(other)
    return LanguageChoice(PPOCR, None if language in installed() else language)


def _by_dictionary(
    reader: Reader, readers: Sequence[Reader], scored: list[Scored]
) -> LanguageChoice:
    """Choose the language of a script whose reading has the most words of its own dictionary.

    One language's network lacks the letters of the others, so its reading cannot identify them.
    """
    samples = [entry.crop for entry in scored[:DICTIONARY_LINES]]
    readings, shares = {}, {}
    for other in dict.fromkeys([reader, *readers]):
        if other.script == reader.script and other.language:
            readings[other] = [word for crop in samples for word in other.glance(crop)]
            shares[other] = tesseract.known_share(readings[other], other.language)
            if shares[other] >= PLAINLY_KNOWN:
                return LanguageChoice(other)
    best = max(shares, key=shares.__getitem__)
    absent = set(LANGUAGES[reader.script].split()) - set(installed())
    if not absent or shares[best] >= MOSTLY_KNOWN:
        return LanguageChoice(best)
    language = identify.language_of(joined(readings[best]), reader.script)
    if language in absent:
        return LanguageChoice(best, language)
    return LanguageChoice(
        best, is_unknown=sum(map(tesseract.is_telling, readings[best])) >= LEAST_WORDS
    )


def _is_square_prose(lines: list[Line]) -> bool:
    """Whether the latest lines have no letters or digits but Chinese or Japanese ones."""
    latest = lines[-SQUARE_LINES:]
    square = all(is_wide(letter) for line in latest for letter in line.text if letter.isalnum())
    return len(lines) >= SQUARE_LINES and square and lines[-1].script == HAN


def _is_mostly_han(lines: list[Line]) -> bool:
    in_han = sum(line.script == HAN for line in lines)
    return in_han > len(lines) - in_han + HAN_LEAD


def _is_odd_print(strips: Sequence[Strip], lines: list[Line]) -> bool:
    if len(lines) not in DISPUTE_CHECKS or median(strip.height for strip in strips) < SHARP:
        return False
    words = [word for line in lines for word in line.words]
    disputed = sum(word.rival is not None and word.text.isascii() for word in words)
    return disputed > max(FEW_DISPUTES, DISPUTED_WORDS * len(words))


def _has_accents(lines: list[Line]) -> bool:
    words = (word for line in lines for word in line.words if not word.text.isascii())
    accented = (word for word in words if accents.accented(word.text))
    return sum(word.confidence > SURE_ACCENT for word in accented) >= LEAST_ACCENTED
