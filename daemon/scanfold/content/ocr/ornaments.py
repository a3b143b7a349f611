"""Rows of one repeated sign, such as the asterisks on a receipt. Readers take them for Han."""

import re

import numpy as np

from scanfold.content.ocr import crops, ink, ppocr
from scanfold.content.ocr.lines import Gray, joined

HEIGHT, MARGIN = 24, 3  # pixels, at which a line is compared with itself; less its neighbours' ink
LONGEST_PERIOD = 36  # pixels at that height; one sign and a space take less
LEAST_REPEATS = 5  # fewer may be a word
ALIKE = 0.5  # the correlation of a row with itself, one sign further on; print seldom reaches it
PART = 3 * HEIGHT  # pixels; a word among the signs fills so much
ALIKE_IN_PART = 0.3  # the same correlation, for the worst such part of a faded row
CONTENT = re.compile(r"(?:[0-9A-Za-z][-. ]?){3}")  # zeros repeat too, and so do masked card numbers


def is_ornament(crop: Gray) -> bool:
    """Whether a line's crop holds one sign, over and over, that is no digit or letter."""
    return _repeats(crop) and not CONTENT.search(joined(ppocr.read(crop)))


def _repeats(crop: Gray) -> bool:
    start, end = crops.ink_span(crop)
    width = round((end - start) * HEIGHT / len(crop))
    if width < PART:
        return False
    line = ink.resized(crop[:, start:end], width, HEIGHT)[MARGIN:-MARGIN].astype(np.float32)
    line -= line.mean(axis=1, keepdims=True)
    power = np.square(np.abs(np.fft.rfft(line, 1 << (width + LONGEST_PERIOD).bit_length())))
    likeness = np.fft.irfft(power.sum(axis=0))[: min(LONGEST_PERIOD, width // LEAST_REPEATS)]
    unlike = int(np.argmax(likeness < 0))  # any line is like itself a pixel further on
    period = unlike + int(likeness[unlike:].argmax())
    if not unlike or likeness[period] < ALIKE * likeness[0]:
        return False
    parts = np.array_split(np.stack([line[:, :-period], line[:, period:]]), width // PART, axis=2)
    return all(
        np.sum(left * right) >= ALIKE_IN_PART * np.sum(left**2 + right**2) / 2
        for left, right in parts
    )
