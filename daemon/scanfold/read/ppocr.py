"""Reading one line with PP-OCR: Latin, Chinese and Japanese. The surer reader, and the slower."""

from functools import cache
from statistics import median

import numpy as np

from scanfold.read import ink, models
from scanfold.read.lines import Gray, Word, is_wide

HEIGHT = 48  # the only one that the model takes
STEP = 8  # columns of input for each symbol that it puts out
PITCH = 16  # columns of input for a Latin letter
NARROWEST, WIDEST = 0.8, 1.3  # past these, stretching costs words
LONGEST = 3200  # columns; bounds the memory that one line takes


@cache
def _alphabet() -> list[str]:
    letters = models.session(models.RECOGNISER).get_modelmeta().custom_metadata_map["character"]
    return ["", *letters.removesuffix("\n").split("\n"), " "]


def read(crop: Gray, stretch: float = 1.0) -> list[Word]:
    """Read a level crop. Each Chinese or Japanese character comes as a word of its own."""
    width = min(max(round(crop.shape[1] * HEIGHT * stretch / crop.shape[0]), 2 * STEP), LONGEST)
    scores = models.infer(models.RECOGNISER, ink.resized(crop, width, HEIGHT))
    best = scores.argmax(axis=1)
    sureness = scores[np.arange(len(best)), best]
    pitch = STEP * crop.shape[1] / width
    runs = np.split(np.arange(len(best)), np.flatnonzero(np.diff(best)) + 1)
    symbols = [
        Word(_alphabet()[best[run[0]]], run[0] * pitch, (run[-1] + 1) * pitch, float(sureness[run].max()))
        for run in runs
        if best[run[0]]
    ]
    return _words(symbols, *crop.shape)


def stretch_for(crop: Gray, letters: int) -> float:
    """Give each letter the columns that it needs: cramped print reads better wider, and airy print sooner narrower."""
    return min(max(PITCH * letters / (crop.shape[1] * HEIGHT / crop.shape[0]), NARROWEST), WIDEST)


def _words(symbols: list[Word], height: int, width: int) -> list[Word]:
    """Group symbols into words. The model marks only a point in each letter, so each is given its share of the line."""
    centres = [float(symbol.start + symbol.end) / 2 for symbol in symbols]
    steps = [b - a for symbol, a, b in zip(symbols, centres, centres[1:], strict=False) if is_wide(symbol.text)]
    cell = 1.1 * median(steps) if len(steps) > 2 else 1.2 * height
    words: list[Word] = []
    spaced = True
    for index, symbol in enumerate(symbols):
        if symbol.text.isspace():
            spaced = True
            continue
        reach = min(cell / 2, 0.6 * height) if is_wide(symbol.text) else 0.6 * height
        start = max(0, centres[index] - reach, _border(symbols, centres, index, index - 1, 0))
        end = min(width, centres[index] + reach, _border(symbols, centres, index, index + 1, width))
        if spaced and words and _belong_together(words[-1], symbol.text, start - words[-1].end, cell):
            words.append(Word(symbol.text, start, end, symbol.confidence, spaced=False))
        elif spaced or is_wide(symbol.text) or is_wide(words[-1].text[-1]):
            words.append(Word(symbol.text, start, end, symbol.confidence, spaced))
        else:
            last = words.pop()
            sureness = min(last.confidence, symbol.confidence)
            words.append(Word(last.text + symbol.text, last.start, end, sureness, last.spaced))
        spaced = False
    return words


def _belong_together(last: Word, letter: str, gap: float, cell: float) -> bool:
    """Chinese and Japanese have no spaces, however loosely they are set, and none around the digits in them."""
    square = is_wide(last.text[-1]), is_wide(letter)
    if all(square):
        return gap < 1.3 * cell
    return any(square) and (letter.isdigit() or last.text[-1].isdigit()) and gap < 0.3 * cell


def _border(symbols: list[Word], centres: list[float], index: int, other: int, edge: float) -> float:
    """Where a symbol's share ends: halfway to the next letter, across a space if there is one."""
    if 0 <= other < len(symbols) and symbols[other].text.isspace():
        other += other - index
    return (centres[index] + centres[other]) / 2 if 0 <= other < len(symbols) else edge


def upside_down(crop: Gray) -> float:
    """Estimate, from 0 to 1, whether a line stands on its head. A hint: it knows only Latin and Chinese."""
    piece = crop[:, : 4 * crop.shape[0]]
    return float(models.infer(models.FLIP_CLASSIFIER, ink.resized(piece, 4 * HEIGHT, HEIGHT))[1])
