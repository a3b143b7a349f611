"""Vertical Japanese and Chinese: telling columns from rows, and restoring what PP-OCR skips.

A column's crop is level like any other, so its characters lie on their left sides and its right
edge is on top. A cell is the square that one character takes.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from scanfold.content.ocr import crops, ppocr
from scanfold.content.ocr.lines import Gray, Word, confidence, is_wide, joined
from scanfold.content.ocr.variants import KANA

SMALL_KANA = dict(
    zip("あいうえおつやゆよアイウエオツヤユヨ", "ぁぃぅぇぉっゃゅょァィゥェォッャュョ", strict=True)
)
INFERRED_CONFIDENCE = 0.9  # of a mark that is known by its shape, and was not read

LEAST_CELLS = 3  # a sample with fewer square characters does not tell a column from a row
TURNED_SHARE = 0.6  # in a column, more of the characters than this read the same when turned
TURNED_CONFIDENCE = 0.85  # and with more confidence than this


def are_columns(samples: Sequence[Gray]) -> bool:
    """Whether the sample lines are written downward.

    PP-OCR reads columns and rows alike. Only in a column do the characters still read when each
    is turned.
    """
    for crop in samples:
        cells = [word for word in ppocr.read(crop) if is_wide(word.text[0]) and word.text.isalpha()]
        if len(cells) >= LEAST_CELLS:
            turned = ppocr.read(np.hstack([_upright(crop, cell.start, cell.end) for cell in cells]))
            letters = {cell.text for cell in cells}
            return (
                len(letters & set(joined(turned))) > TURNED_SHARE * len(letters)
                and confidence(turned) > TURNED_CONFIDENCE
            )
    return False


LEAST_FOR_PITCH = 4  # fewer characters do not tell the distance from one cell to the next
SKIPPED_STEP = 1.45  # cells; two characters that are further apart have a skipped one between them


def with_small_marks(words: list[Word], crop: Gray) -> list[Word]:
    """Fill the cells that have ink and no character.

    Commas, full stops and small kana sit in the corner of a cell, where PP-OCR overlooks them.
    """
    if len(words) < 2:
        return words
    mask = crops.inked(crop)
    words = _with_long_vowels(words, mask)
    centres = [(word.start + word.end) / 2 for word in words]
    if len(centres) < LEAST_FOR_PITCH:
        return words
    pitch = median(right - left for left, right in pairwise(centres))
    next_centres = [*centres[1:], centres[-1] + 2 * pitch]
    result = []
    for word, centre, following in zip(words, centres, next_centres, strict=True):
        skipped = following - centre > SKIPPED_STEP * pitch
        mark = None
        if skipped and word.text.isalpha() and is_wide(word.text[0]):
            mark = _mark_between(crop, mask, centre, following, pitch)
        if mark:
            result += [replace(word, end=min(word.end, mark.start)), mark]
        else:
            result.append(word)
    return result


STROKE_LENGTH, STROKE_WIDTH = 0.55, 0.3  # of a cell; ー is longer and thinner than other characters
BAND_PARTS = 10  # one part in so many, on either side of a column, may hold its neighbours' ink
STROKE_SLACK = 0.2  # of a cell; a word whose middle is under half of this into ー lies beside it


def _with_long_vowels(words: list[Word], mask: Gray) -> list[Word]:
    """Restore ー, a stroke down the middle that PP-OCR skips, or takes for a 1 or a dash."""
    margin = len(mask) // BAND_PARTS
    band = mask[margin : len(mask) - margin]
    rows = np.flatnonzero(band.any(axis=1))
    for start, end in crops.runs_of(band.any(axis=0)):
        own_rows = np.flatnonzero(band[:, start:end].any(axis=1))
        cell = rows[-1] - rows[0]
        if end - start > STROKE_LENGTH * cell and np.ptp(own_rows) < STROKE_WIDTH * cell:
            words = _with_long_vowel_at(words, start, end, cell)
    return words


def _with_long_vowel_at(words: list[Word], start: int, end: int, cell: float) -> list[Word]:
    """Put ー in the place of a stroke, if it follows a kana."""
    before = [word for word in words if word.start + word.end < 2 * start + STROKE_SLACK * cell]
    after = [word for word in words if word.start + word.end > 2 * end - STROKE_SLACK * cell]
    if not before or not KANA.match(before[-1].text):
        return words
    on_stroke = words[len(before) : len(words) - len(after)]
    kana = [word for word in on_stroke if KANA.match(word.text)]
    if kana:  # PP-OCR placed the next character early
        after.insert(0, replace(kana[-1], start=end, end=end + cell))
    if after:
        after[0] = replace(after[0], spaced=False)
    before[-1] = replace(before[-1], end=min(before[-1].end, start))
    return [*before, Word("ー", start, end, INFERRED_CONFIDENCE, spaced=False), *after]


# Sizes in cells.
CLEAR_BEFORE, CLEAR_AFTER = 0.2, 0.6  # ink nearer to a neighbour's centre belongs to the neighbour
SPECK_SIZE = 0.12  # a larger mark is punctuation
PUNCTUATION_SIZE = 0.42  # a larger mark is a kana
SMALL_SIZE = 0.72  # a larger kana is of full size
ROOMY_CELL = 1.15  # holds a whole character, and nothing of the next column


def _mark_between(crop: Gray, mask: Gray, before: float, after: float, pitch: float) -> Word | None:
    """Return the comma, full stop or kana that lies between two characters' centres, if any."""
    margin = max(0, round((len(mask) - ROOMY_CELL * pitch) / 2))
    band = mask[margin : len(mask) - margin]
    start, end = before + CLEAR_BEFORE * pitch, after - CLEAR_AFTER * pitch
    runs = [
        (a, b)
        for a, b in crops.runs_of(band.any(axis=0))
        if start <= a and b <= end and band[: len(band) // 2, a:b].any()
    ]
    if not runs:
        return None
    left, right = runs[0][0], runs[-1][1]
    rows = np.flatnonzero(band[:, left:right].any(axis=1))
    size = max(right - left, rows[-1] - rows[0] + 1) / pitch
    if SPECK_SIZE < size < PUNCTUATION_SIZE:
        outlines, _ = cv2.findContours(
            band[:, left:right].copy(), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        is_ring = len(outlines) > 1
        return Word("。" if is_ring else "、", left, right, INFERRED_CONFIDENCE, spaced=False)
    # PP-OCR cannot read a small kana alone. It can when that is upright, between its neighbours.
    cells = (
        (max(0, left - ROOMY_CELL * pitch), left - 1),
        (left - 2, right + 2),
        (right + 1, right + ROOMY_CELL * pitch),
    )
    seen = ppocr.read(crops.padded(np.hstack([_upright(crop, *cell) for cell in cells])))
    if len(seen) < 2 or not KANA.match(seen[1].text):
        return None
    kana = seen[1].text
    if size < SMALL_SIZE:
        kana = SMALL_KANA.get(kana, kana)
    return Word(kana, left, right, seen[1].confidence, spaced=False)


MARGIN_PARTS = 8  # one part in so many, on either side of a column, is no part of a cell


def _upright(crop: Gray, start: float, end: float) -> Gray:
    height = len(crop)
    left = min(max(0, round(start)), crop.shape[1] - 1)
    margin = height // MARGIN_PARTS
    cell = crop[margin : height - margin, left : max(round(end), left + 1)]
    turned = np.rot90(cell, -1)[:height]
    spare = height - len(turned)
    return np.pad(
        turned, [(spare // 2, spare - spare // 2), (0, 0)], constant_values=crops.paper(crop)
    )
