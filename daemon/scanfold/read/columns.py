"""Vertical Japanese and Chinese: telling a column from a row, and restoring the small marks that PP-OCR skips there.

A column's crop is level like any other, so its characters lie on their left sides and its right edge is on top.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from scanfold.read import crops, ppocr
from scanfold.read.lines import Gray, Word, confidence, is_wide, joined
from scanfold.read.variants import KANA

SMALL_KANA = dict(
    zip("あいうえおつやゆよアイウエオツヤユヨ", "ぁぃぅぇぉっゃゅょァィゥェォッャュョ", strict=True)
)
PUNCTUATION_SIZE = 0.42  # of a cell; a larger mark is a kana
SMALL_SIZE = 0.72  # and a larger kana is of full size


def are_columns(samples: Sequence[Gray]) -> bool:
    """PP-OCR reads columns and rows alike. Only in a column do the characters still read when each is turned."""
    for crop in samples:
        cells = [word for word in ppocr.read(crop) if is_wide(word.text[0]) and word.text.isalpha()]
        if len(cells) >= 3:
            turned = ppocr.read(np.hstack([_upright(crop, cell.start, cell.end) for cell in cells]))
            letters = {cell.text for cell in cells}
            return (
                len(letters & set(joined(turned))) > 0.6 * len(letters)
                and confidence(turned) > 0.85
            )
    return False


def with_small_marks(words: list[Word], crop: Gray) -> list[Word]:
    """Fill the cells that have ink and no character: commas, full stops and small kana sit in a cell's corner."""
    if len(words) < 2:
        return words
    mask = crops.inked(crop)
    words = _with_long_vowels(words, mask)
    centres = [(word.start + word.end) / 2 for word in words]
    if len(centres) < 4:
        return words
    pitch = median(right - left for left, right in pairwise(centres))
    result = []
    for word, centre, following in zip(
        words, centres, [*centres[1:], centres[-1] + 2 * pitch], strict=True
    ):
        result.append(word)
        skipped = (
            following - centre > 1.45 * pitch and word.text.isalpha() and is_wide(word.text[0])
        )
        if skipped and (mark := _mark_between(crop, mask, centre, following, pitch)):
            result[-1:] = [replace(word, end=min(word.end, mark.start)), mark]
    return result


def _with_long_vowels(words: list[Word], mask: Gray) -> list[Word]:
    """In a column, ー is a stroke down the middle. PP-OCR skips it, or takes it for a 1 or a dash."""
    band = mask[len(mask) // 10 : len(mask) - len(mask) // 10]
    rows = np.flatnonzero(band.any(axis=1))
    for start, end in crops.runs_of(band.any(axis=0)):
        own, cell = np.flatnonzero(band[:, start:end].any(axis=1)), rows[-1] - rows[0]
        if end - start > 0.55 * cell and np.ptp(own) < 0.3 * cell:
            before = [word for word in words if word.start + word.end < 2 * start + 0.2 * cell]
            after = [word for word in words if word.start + word.end > 2 * end - 0.2 * cell]
            if before and KANA.match(before[-1].text):
                kept = [
                    word
                    for word in words[len(before) : len(words) - len(after)]
                    if KANA.match(word.text)
                ]
                if kept:  # PP-OCR placed the next character early
                    after = [replace(kept[-1], start=end, end=end + cell), *after]
                last = replace(before[-1], end=min(before[-1].end, start))
                after[:1] = [replace(word, spaced=False) for word in after[:1]]
                words = [*before[:-1], last, Word("ー", start, end, 0.9, spaced=False), *after]
    return words


def _mark_between(crop: Gray, mask: Gray, before: float, after: float, pitch: float) -> Word | None:
    margin = max(0, round((len(mask) - 1.15 * pitch) / 2))
    band = mask[margin : len(mask) - margin]
    start, end = before + 0.2 * pitch, after - 0.6 * pitch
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
    if 0.12 < size < PUNCTUATION_SIZE:
        outlines, _ = cv2.findContours(
            band[:, left:right].copy(), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        return Word("。" if len(outlines) > 1 else "、", left, right, 0.9, spaced=False)
    # Alone, a small kana is any squiggle. Upright, between its neighbours, it reads.
    cells = (
        (max(0, left - 1.15 * pitch), left - 1),
        (left - 2, right + 2),
        (right + 1, right + 1.15 * pitch),
    )
    seen = ppocr.read(crops.padded(np.hstack([_upright(crop, *cell) for cell in cells])))
    if len(seen) < 2 or not KANA.match(kana := seen[1].text):
        return None
    return Word(
        SMALL_KANA.get(kana, kana) if size < SMALL_SIZE else kana,
        left,
        right,
        seen[1].confidence,
        spaced=False,
    )


def _upright(crop: Gray, start: float, end: float) -> Gray:
    height = len(crop)
    left = min(max(0, round(start)), crop.shape[1] - 1)
    cell = crop[height // 8 : height - height // 8, left : max(round(end), left + 1)]
    turned = np.rot90(cell, -1)[:height]
    spare = height - len(turned)
    return np.pad(
        turned, [(spare // 2, spare - spare // 2), (0, 0)], constant_values=crops.paper(crop)
    )
