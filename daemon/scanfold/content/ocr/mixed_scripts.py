"""Words in another script than their line's, such as a Korean name in an English letter.

PP-OCR skips the scripts that it does not know and stays sure of the rest, so they show only as
ink that no word covers.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from scanfold.content.ocr import crops
from scanfold.content.ocr.lines import Gray, Word, confidence, is_wide, joined
from scanfold.content.ocr.variants import HAN

TRUSTED = 0.9  # the confidence from which a word is left alone, if it is no wider than its letters
TRUSTED_HAN = 0.97  # the same for a Han character, which may be misread Hangul
CLAIMS = 0.8  # the confidence that another script needs to replace a reading
UNOPPOSED = 0.5  # the same, where nothing was read
LEAST_EVIDENCE = 2  # letters of another script; a single one may be a misreading
CONVINCING_LETTERS, CONVINCING_SHARE = 4, 0.6  # noise yields fewer sure letters, and a lower share

# Sizes in line heights.
LEAST_WIDTH = 0.55  # of a stretch: one square character
WIDEST_SQUARE, WIDEST_LETTER, WIDEST_SIGN = 1.3, 0.7, 0.45  # what a character can take of a line
WIDTH_SLACK = 0.5  # a word that is wider than its characters by more covers skipped ones
STROKE_PARTS = 6  # one part in so many is thicker than a rule, and narrower than a space
BOX_ERROR_IN, BOX_ERROR_OUT = 0.5, 0.25  # how far into and beyond its box a word may really end
LEAST_INK = 0.2  # of inked columns, that one character has
SPACE_PARTS = 3  # a space lies within one part in so many of the border between two readings
# Letters that neither Latin nor Han has a twin for. Loose Hangul jamo are what noise reads as.
TELLING = re.compile(
    "[가-힣\u0590-\u06ff\u0900-\u097f\u0e00-\u0e7f]"
    "|(?![АВСЕНКМОРТХУасеорхуΑΒΕΗΙΚΜΝΟΡΤΧΥΖο])[\u0370-\u04ff]"
)


class Stretch(NamedTuple):
    """A range of columns in a line's crop."""

    start: int
    end: int


def stretches(words: Sequence[Word], crop: Gray) -> Iterator[Stretch]:
    """Yield the parts of a line that have letters' ink and no trusted word."""
    height, width = crop.shape
    trusted = sorted(_trusted(words, height), key=lambda word: word.start)
    if len(trusted) == len(words) and sum(word.end - word.start for word in words) > width - height:
        return
    mask = crops.inked(crop)[height // STROKE_PARTS : height - height // STROKE_PARTS]
    tall = (
        np.count_nonzero(mask, axis=0) > height / STROKE_PARTS
    )  # unlike rules, leaders and specks
    gaps = crops.runs_of(~mask.any(axis=0))
    lefts = [0, *(word.end for word in trusted)]
    rights = [*(word.start for word in trusted), width]
    for left, right in zip(lefts, rights, strict=True):
        if right - left > LEAST_WIDTH * height / 2:
            # The box of a word beside skipped letters reaches into them, so cut at the widest
            # gap near its edge.
            inward, outward = BOX_ERROR_IN * height, BOX_ERROR_OUT * height
            start = _widest(gaps, left - inward, left + outward) if left else 0
            end = _widest(gaps, right - outward, right + inward) if right < width else width
            if _could_be_letters(np.flatnonzero(tall[start:end]), height):
                yield Stretch(start, end)


def _could_be_letters(inked_columns: npt.NDArray[np.intp], height: int) -> bool:
    """Whether there is enough ink for a character, and it is spread as wide as one."""
    return bool(
        len(inked_columns) > LEAST_INK * height
        and inked_columns[-1] - inked_columns[0] > LEAST_WIDTH * height
    )


def _widest(gaps: list[tuple[int, int]], start: float, end: float) -> int:
    """Return the middle of the widest gap that touches a range, or else of the range."""
    near = ((left, right) for left, right in gaps if right >= start and left <= end)
    widest = max(near, key=lambda gap: gap[1] - gap[0], default=(start, end))
    return max(0, round(sum(widest) / 2))


def _trusted(words: Sequence[Word], height: int) -> Iterator[Word]:
    for index, word in enumerate(words):
        room = sum(map(_most_width, word.text)) + WIDTH_SLACK
        if HAN.match(word.text):
            # PP-OCR takes some Hangul for Han, as 김 for 召, and is fairly sure.
            around = words[max(0, index - 1) : index + 2]
            alone = sum(is_wide(other.text[0]) for other in around) == 1
            needed = 1.0 if alone else TRUSTED_HAN
        else:
            needed = CLAIMS if word.rival is None else TRUSTED
        if word.confidence >= needed and word.end - word.start <= room * height:
            yield word


def _most_width(character: str) -> float:
    if is_wide(character):
        return WIDEST_SQUARE
    return WIDEST_LETTER if character.isalnum() else WIDEST_SIGN


def within(words: Sequence[Word], stretch: Stretch) -> list[Word]:
    """Return the words whose middle lies in the stretch."""
    return [word for word in words if stretch.start <= (word.start + word.end) / 2 < stretch.end]


def evidence(words: Sequence[Word], sure: float = CLAIMS) -> int:
    """Count the sure letters that only another script has. A Hangul syllable is worth two."""
    letters = TELLING.findall(joined(word for word in words if word.confidence >= sure))
    return len(letters) + sum(map(is_wide, letters))


def is_convincing(words: Sequence[Word]) -> bool:
    """Whether a reading shows that its reader's script is on the page.

    Any reader finds a few sure letters in noise. One that belongs on the page is sure of most.
    """
    letters = [(letter, word) for word in words for letter in word.text if letter.isalpha()]
    sure = sum(word.confidence >= CLAIMS and not letter.isascii() for letter, word in letters)
    return evidence(words) >= CONVINCING_LETTERS and sure >= CONVINCING_SHARE * len(letters)


def mended(words: Sequence[Word], crop: Gray, read: Callable[[Gray], list[Word]]) -> list[Word]:
    """Give each stretch to a reader of another script, and take its words where it is surer."""
    result = list(words)
    for stretch in stretches(words, crop):
        old = within(result, stretch)
        piece = crops.padded(crop[:, stretch.start : stretch.end])
        new = [word.moved(stretch.start - crops.padding(crop)) for word in read(piece)]
        if evidence(old, UNOPPOSED):
            continue  # a third script has read it
        shows_script = evidence(new, CLAIMS if old else UNOPPOSED) >= LEAST_EVIDENCE
        if shows_script and confidence(new) >= min(confidence(old), CLAIMS):
            before = [word for word in result if word.start + word.end < 2 * stretch.start]
            after = result[len(before) + len(old) :]
            result = [*before, *_set_after(before, new, crop), *_set_after(new, after, crop)]
    return result


def _set_after(before: list[Word], words: list[Word], crop: Gray) -> list[Word]:
    """Put a space between two readers' words if the ink has one."""
    if not before or not words:
        return words
    border = round((max(word.end for word in before) + min(word.start for word in words)) / 2)
    return [replace(words[0], spaced=_has_space_near(border, crop)), *words[1:]]


def _has_space_near(column: int, crop: Gray) -> bool:
    height = len(crop)
    reach = height // SPACE_PARTS
    bare = ~crops.inked(crop)[:, max(0, column - reach) : column + reach].any(axis=0)
    return any(end - start > height / STROKE_PARTS for start, end in crops.runs_of(bare))
