"""Choosing among readings of the same ink. Each character comes from one of the readers."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from scanfold.content.ocr import crops, ink
from scanfold.content.ocr.lines import Gray, Word, confidence, joined
from scanfold.content.ocr.numbers import PARTED, has_right_check_digits

SECOND_MARGIN = 0.1  # PP-OCR wins unless its confidence is lower by this much
SMUDGED = 0.3  # a confidence that Tesseract keeps over a smudge, and loses over noise
GUESSED = 0.6  # below this confidence, much of a reading is wrong
SPACE = 0.22  # line heights; a wider gap in the ink parts two words
SPECK = 0.06  # line heights; a smaller blob is no character

BEYOND_ASCII = re.compile("[§¼-¾À-ÖØ-öø-ɏ]|m[²³]")
REPEATS = re.compile(r"(\w)\1+")
CHANGE_OF_KIND = re.compile(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d")

Reading = list[Word]


def better(first: Reading, second: Reading, piece: Gray, third: Callable[[], Reading]) -> Reading:
    """Choose between Tesseract's reading and PP-OCR's. `third` reads once more, wider."""
    if not second:
        return first if confidence(first) >= SMUDGED else second
    if have_same_letters(first, second):
        return second if confidence(first) < SMUDGED else _spaced_as_printed(first, second, piece)
    if confidence(first) > SMUDGED and _has_gaps(joined(second), joined(first)):
        return first
    if _has_more_letters(second, first):
        return second
    if max(confidence(first), confidence(second)) < GUESSED:
        # PP-OCR leaves out what it cannot read, so the likely number of right letters decides.
        return max(second, first, key=lambda reading: confidence(reading) * len(_letters(reading)))
    if _letters(first).replace("O", "0") == _letters(second).replace("O", "0"):
        # O and 0 look alike, and each is likelier among its own kind: PO-1042, not P0-1O42.
        changes = [len(CHANGE_OF_KIND.findall(joined(reading))) for reading in (first, second)]
        if changes[0] != changes[1]:
            return first if changes[0] < changes[1] else second
    if _differ_in_numbers(first, second) or _squeezed(first) == _squeezed(second):
        return _by_evidence(first, second, third(), piece)
    return second if confidence(second) > confidence(first) - SECOND_MARGIN else first


def have_same_letters(first: Reading, other: Reading) -> bool:
    """Whether two readings differ in their spaces at most."""
    return _letters(first) == _letters(other)


def _spaced_as_printed(first: Reading, second: Reading, piece: Gray) -> Reading:
    """Of two readings with the same letters, take the one whose spaces the ink bears out."""
    columns = np.flatnonzero(crops.inked_core(piece))
    gaps = np.count_nonzero(np.diff(columns) > SPACE * len(piece))

    def faults(reading: Reading) -> tuple[bool, int]:
        text = joined(reading)  # a typewriter leaves as much room around a comma as for a space
        return bool(PARTED.search(text)), abs(text.count(" ") - int(gaps))

    return min(second, first, key=faults)


def _has_more_letters(second: Reading, first: Reading) -> bool:
    """Whether PP-OCR sees an accent or a fraction, which Tesseract's language may lack."""
    extra = [len(BEYOND_ASCII.findall(joined(reading))) for reading in (second, first)]
    return extra[0] > extra[1] and confidence(second) > SMUDGED


def _by_evidence(first: Reading, second: Reading, third: Reading, piece: Gray) -> Reading:
    """Check digits decide. Then the ink does, where readings differ only in their repeats."""
    readings = [third or second, first, second]
    for reading in readings:
        if any(has_right_check_digits(word.text) for word in reading):
            return reading
    alike = [version for version in readings if _squeezed(version) == _squeezed(readings[0])]
    if len({_letters(version) for version in alike}) > 1:
        glyphs = _glyph_count(piece, _letters(alike[0]))
        exact = [version for version in alike if len(_letters(version)) == glyphs]
        # CTC drops a repeat far more often than it adds one.
        return exact[0] if exact else max(alike, key=lambda version: len(_letters(version)))
    if _letters(third) in (_letters(first), _letters(second)):
        return third
    best = max(readings[0], second, key=confidence)
    return best if confidence(best) > confidence(first) - SECOND_MARGIN else first


def _glyph_count(piece: Gray, text: str) -> int:
    """Digits are all about as wide, so a blob of twice that width is two that touch."""
    widths = _glyph_widths(piece)
    if not widths or any(map(str.isalpha, text)):
        return len(widths)
    return sum(max(1, round(width / np.median(widths))) for width in widths)


def _glyph_widths(piece: Gray) -> list[int]:
    """Return the width of each character's ink, from the left. Blobs above each other are one."""
    height = len(piece)
    if not piece.size:
        return []
    _, stats = ink.blobs(crops.inked(piece))
    spans: list[list[int]] = []
    for left, top, width, tall, _ in sorted(stats.tolist()):
        is_inside = top + tall > crops.OWN_TOP * height and top < crops.OWN_BOTTOM * height
        if is_inside and max(width, tall) > SPECK * height:
            if spans and left + width / 2 < spans[-1][1]:
                spans[-1][1] = max(spans[-1][1], left + width)
            else:
                spans.append([left, left + width])
    return [right - left for left, right in spans]


def _letters(reading: Sequence[Word]) -> str:
    return joined(reading).replace(" ", "")


def _squeezed(reading: Sequence[Word]) -> str:
    return REPEATS.sub(r"\1", _letters(reading))


def _differ_in_numbers(first: Reading, other: Reading) -> bool:
    digits = [re.sub(r"\D", "", _letters(reading)) for reading in (first, other)]
    return digits[0] != digits[1] and min(map(len, digits)) > 2


def _has_gaps(second: str, first: str) -> bool:
    """Where a letter is smudged, PP-OCR puts a space and stays sure of the rest."""
    pattern = r"\w{1,3}".join(map(re.escape, second.split()))
    return " " in second and " " not in first and bool(re.fullmatch(pattern, first))
