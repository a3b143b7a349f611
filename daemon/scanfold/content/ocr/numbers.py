"""Which numbers a person should check against the paper."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from scanfold.content.ocr.lines import Line, Reading, Word, joined

DOUBTFUL_DIGITS = 0.92  # a number is listed below this confidence, or if two readings of it differ
NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")
WITH_CHECK_DIGITS = re.compile(r"[A-Z]{2}\d\d[A-Z\d]{8,30}")
IBAN = re.compile(r"[A-Z]{2}\d\d(?:[A-Z]{4})?\d{12,26}")  # a tax number is shorter
TAIL = re.compile(r"(?<!\S)[.,]\d")  # an amount's end, without its beginning
PARTED = re.compile(r"\d[.,] \d{3}(?!\d)|\d [.,]\d")  # as in 1, 000 and 12 .50
MISGROUPED = re.compile(r"(?<![\d.,])\d{1,3}([.,])\d{3}\1\d\d(?![.,]?\d)")  # as in 8,979,38
AMOUNT = re.compile(r"\d[.,]\d\d$")
PERSIAN_DIGITS = re.compile("[\u06f0-\u06f9]+")
SURE_PERSIAN = 0.8  # the confidence from which a number in those digits is right
NEAR_ROWS = 8  # line heights within which amounts above and below count as a number's column
COLUMN_AMOUNTS = 2  # so many amounts in line with a number make a column
FEWEST_DIGITS, MOST_DIGITS = 3, 7  # of an amount without its point; others are counts or codes


def doubtful(reading: Reading) -> Iterator[tuple[Line, Word]]:
    """Yield each number that is unsure, is in pieces, or seems to lack its point."""
    amounts = [
        line.strip.point(w.end)
        for line in reading.lines
        for w in line.words
        if AMOUNT.search(w.text)
    ]
    for line in reading.lines:
        for word in _rejoined(line.words):
            is_broken = TAIL.search(word.text) or " " in word.text
            if is_broken or is_unsure(word) or _lacks_its_point(line, word, amounts):
                yield line, word


def _rejoined(words: Sequence[Word]) -> list[Word]:
    """Put together the pieces of a number that a space or an unread digit has parted."""
    whole: list[Word] = []
    for word in words:
        if whole and _continues(whole[-1], word):
            last = whole[-1]
            sureness = min(last.confidence, word.confidence)
            whole[-1] = replace(last, text=joined([last, word]), end=word.end, confidence=sureness)
        else:
            whole.append(word)
    return whole


def _continues(last: Word, word: Word) -> bool:
    meet_in_digits = last.text[-1].isdigit() and word.text[0].isdigit()
    return is_parted(last, word) or bool(meet_in_digits and word.rival and word.rival == last.rival)


def is_parted(last: Word, word: Word) -> bool:
    """Whether two neighbours look like one number with a space beside its comma or its point."""
    return bool(PARTED.search(f"{last.text[-2:]} {word.text[:4]}"))


def has_right_check_digits(text: str) -> bool:
    """Whether a word is an IBAN or a creditor's reference whose check digits fit.

    Shorter checks are left out: one wrong reading in ten would pass them.
    """
    text = text.strip(".,;:()")
    if not WITH_CHECK_DIGITS.fullmatch(text):
        return False
    from stdnum import iban, iso11649

    return bool(iban.is_valid(text, check_country=False) or iso11649.is_valid(text))


def is_unsure(word: Word) -> bool:
    """Whether a word has digits that are unsure, disputed, or grouped as no number is."""
    if has_right_check_digits(word.text):
        return False
    if IBAN.fullmatch(word.text.strip(".,;:()")) or MISGROUPED.search(word.text):
        return True
    own, other = NUMBER.findall(word.text), NUMBER.findall(word.rival or "")
    if not own:
        return len("".join(other)) > 1 and word.confidence < DOUBTFUL_DIGITS
    return word.confidence < DOUBTFUL_DIGITS or (word.rival is not None and own != other)


def has_unread_arabic_digits(line: Line) -> bool:
    """Whether a line in Arabic script has a number that no reader is to be trusted with.

    No network knows the Arabic-Indic digits. Each takes them for other digits, but unsurely, or
    differently from the other reader. Persian and Urdu have digits of their own, which are read.
    """
    if line.script != "arabic":
        return False
    for word in line.words:
        digits = "".join(filter(str.isdigit, word.text))
        if PERSIAN_DIGITS.fullmatch(digits):
            if word.confidence < SURE_PERSIAN:
                return True
        elif digits and (not digits.isascii() or is_unsure(word)):
            return True
    return False


def _lacks_its_point(line: Line, word: Word, amounts: list[tuple[float, float]]) -> bool:
    """A faint decimal point escapes both readers, and leaves bare digits in a column of amounts."""
    if not (word.text.isdecimal() and FEWEST_DIGITS <= len(word.text) <= MOST_DIGITS):
        return False
    offsets = (line.strip.locate(*end) for end in amounts)
    height = line.strip.height
    aligned = (
        math.isclose(x, word.end, abs_tol=height / 2) and abs(y) < NEAR_ROWS * height
        for x, y in offsets
    )
    return sum(aligned) >= COLUMN_AMOUNTS
