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

SMALL_KANA = dict(zip("あいうえおつやゆよアイウエオツヤユヨ", "ぁぃぅぇぉっゃゅょァィゥェォッャュョ", strict=True))
PUNCTUATION_SIZE = 0.42  # of a cell; a larger mark is a kana


def are_columns(samples: Sequence[Gray]) -> bool:
    """PP-OCR reads columns and rows alike. Only in a column do the characters still read when each is turned."""
    for crop in samples:
        cells = [word for word in ppocr.read(crop) if is_wide(word.text[0]) and word.text.isalpha()]
        if len(cells) >= 3:
            turned = ppocr.read(np.hstack([_upright(crop, cell.start, cell.end) for cell in cells]))
            letters = {cell.text for cell in cells}
            return len(letters & set(joined(turned))) > 0.6 * len(letters) and confidence(turned) > 0.85
    return False


def with_small_marks(words: list[Word], crop: Gray) -> list[Word]:
    """Fill the cells that have ink and no character: commas, full stops and small kana sit in a cell's corner."""
    centres = [(word.start + word.end) / 2 for word in words]
    if len(centres) < 4:
        return words
    pitch, mask = median(right - left for left, right in pairwise(centres)), crops.inked(crop)
    result = []
    for word, centre, following in zip(words, centres, [*centres[1:], centres[-1] + 2 * pitch], strict=True):
        result.append(word)
        skipped = following - centre > 1.45 * pitch and word.text.isalpha() and is_wide(word.text[0])
        if skipped and (mark := _mark_between(crop, mask, centre, following, pitch)):
            result[-1:] = [replace(word, end=min(word.end, mark.start)), mark]
    return result


def _mark_between(crop: Gray, mask: Gray, before: float, after: float, pitch: float) -> Word | None:
    margin = max(0, round((len(mask) - 1.15 * pitch) / 2))
    band = mask[margin : len(mask) - margin]
    edges = np.flatnonzero(np.diff(band.any(axis=0), prepend=False, append=False)).reshape(-1, 2).tolist()
    start, end = before + 0.2 * pitch, after - 0.6 * pitch
    runs = [(a, b) for a, b in edges if start <= a and b <= end and band[: len(band) // 2, a:b].any()]
    if not runs:
        return None
    left, right = runs[0][0], runs[-1][1]
    rows = np.flatnonzero(band[:, left:right].any(axis=1))
    size = max(right - left, rows[-1] - rows[0] + 1) / pitch
    if 0.12 < size < PUNCTUATION_SIZE:
        outlines, _ = cv2.findContours(band[:, left:right].copy(), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        return Word("。" if len(outlines) > 1 else "、", left, right, 0.9, spaced=False)
    # Alone, a small kana is any squiggle. Upright, between its neighbours, it reads.
    cells = (max(0, left - 1.15 * pitch), left - 1), (left - 2, right + 2), (right + 1, right + 1.15 * pitch)
    seen = ppocr.read(crops.padded(np.hstack([_upright(crop, *cell) for cell in cells])))
    kana = [SMALL_KANA.get(word.text, word.text) for word in seen[1:2]]
    return (
        Word(kana[0], left, right, seen[1].confidence, spaced=False) if set(kana) & set(SMALL_KANA.values()) else None
    )


def _upright(crop: Gray, start: float, end: float) -> Gray:
    height = len(crop)
    left = min(max(0, round(start)), crop.shape[1] - 1)
    cell = crop[height // 8 : height - height // 8, left : max(round(end), left + 1)]
    turned = np.rot90(cell, -1)[:height]
    spare = height - len(turned)
    return np.pad(turned, [(spare // 2, spare - spare // 2), (0, 0)], constant_values=crops.paper(crop))
