"""Reading one line with PP-OCR: Latin, Chinese and Japanese. The surer reader, and the slower."""

import re
from dataclasses import replace
from functools import cache
from itertools import pairwise
from statistics import median

import numpy as np
import numpy.typing as npt

from scanfold.content.ocr import crops, ink, models
from scanfold.content.ocr.lines import Gray, Word, is_wide

QUICK, CAREFUL = 32, 48  # heights of input; the second costs half as much again, and helps only Han
SIDE_MARGIN = 0.25  # of the ink's height, that the model sees above and below it
END_MARGIN = 0.3  # line heights that it sees before and after it
STEP = 8  # columns of input for each symbol that it puts out
PITCH = 15  # columns of input that a Latin letter needs
REPEAT_PITCH = 24  # and one that stands twice in a row, or the model takes the two for one
NARROWEST, WIDEST = 32, 64  # columns of input for a square of the crop; past these, words are lost
USUAL = 42  # the same, where nothing is known about the line
CONCEIVABLE = 0.002  # a score from which a character is a second choice, and not noise
LONGEST = 3200  # columns; bounds the memory that one line takes
FLIP_INPUT = 192, 48  # the size that the classifier of upside-down lines takes
GREEK = re.compile("[\u0370-\u03ff]")
BLANK = 0  # the model's code for no character


@cache
def _alphabet() -> list[str]:
    letters = models.session(models.RECOGNISER).get_modelmeta().custom_metadata_map["character"]
    return ["", *letters.removesuffix("\n").split("\n"), " "]


def read(crop: Gray, columns: float = USUAL, height: int = QUICK, trims: bool = True) -> list[Word]:
    """Read a level crop, stretched to so many `columns` for each square of it.

    Each Chinese or Japanese character is a word of its own. With `trims`, the model does not see
    the crop's bare margins, which would cost as much as letters.
    """
    scores, left, pitch = _scores(crop, columns, height, trims)
    best = scores.argmax(axis=1)
    edges = [0, *(np.flatnonzero(np.diff(best)) + 1).tolist(), len(best)]
    runs = [(start, end) for start, end in pairwise(edges) if best[start] != BLANK]
    symbols = [
        _symbol(scores[start:end], best[start], left + start * pitch, left + end * pitch)
        for start, end in runs
    ]
    for index, ((start, _), (following, end)) in enumerate(pairwise(runs)):
        if symbols[index].text.isdigit() and symbols[index + 1].text.isdigit():
            skipped = _nearly_seen(scores[start:end], [BLANK, best[start], best[following]])
            sureness = min(symbols[index].confidence, 1 - skipped)
            symbols[index] = replace(symbols[index], confidence=sureness)
    return [_doubted_if_greek(word) for word in _words(symbols, *crop.shape)]


def _scores(
    crop: Gray, columns: float, height: int, trims: bool = True
) -> tuple[npt.NDArray[np.float32], int, float]:
    """Run the model on a crop.

    Return a row of scores for each step, the column at which the first begins, and their width.
    """
    left, right = crops.ink_span(crop, END_MARGIN) if trims else (0, crop.shape[1])
    top, bottom = crops.ink_rows(crop, SIDE_MARGIN) if trims else (0, len(crop))
    width = min(max(round((right - left) * columns / len(crop)), 2 * STEP), LONGEST)
    scores = models.infer(
        models.RECOGNISER, ink.resized(crop[top:bottom, left:right], width, height)
    )
    return scores, left, STEP * (right - left) / width


def _doubted_if_greek(word: Word) -> Word:
    """Halve the confidence of a Greek word: the model lacks half the alphabet, and stays sure."""
    is_greek = len(GREEK.findall(word.text)) > 1  # a single letter is a symbol
    return replace(word, confidence=word.confidence / 2) if is_greek else word


def character_scores(crop: Gray) -> npt.NDArray[np.float32]:
    """Return how much of each of its characters the model sees in a line, however unsure."""
    scores, *_ = _scores(crop, USUAL, QUICK)
    return np.asarray(scores[:, 1:-1].sum(axis=0), np.float32)  # without the blank and the space


def _symbol(scores: npt.NDArray[np.float32], code: int, start: float, end: float) -> Word:
    text, row = _alphabet()[code], scores[scores[:, code].argmax()]
    symbol = Word(text, start, end, float(row[code]))
    if is_wide(text) and row[code] < 1 - CONCEIVABLE:
        others = [
            other for other in np.flatnonzero(row > CONCEIVABLE) if other not in (BLANK, code)
        ]
        if others:
            return replace(symbol, runner_up=_alphabet()[max(others, key=row.__getitem__)])
    return symbol


def _nearly_seen(scores: npt.NDArray[np.float32], chosen: list[int]) -> float:
    """Return the best score of any other character: two sure digits may have lost a point."""
    highest = scores.max(axis=0)
    highest[chosen] = 0
    return float(highest.max())


def columns_for(crop: Gray, text: str, pitch: float = PITCH) -> float:
    """Return the `columns` for `read` that give each letter of `text` the room that it needs.

    Cramped print reads better when widened, and airy print reads faster when narrowed.
    """
    letters = len(text) + sum(map(is_wide, text)) / 2 + 2
    widest = WIDEST * pitch / PITCH
    return min(max(pitch * letters * crop.shape[0] / crop.shape[1], NARROWEST), widest)


REACH = 0.6  # line heights from its centre, beyond which a character takes no room
LEAST_STEPS = 3  # between square characters; fewer do not tell the size of their cell
CELL_STEPS, USUAL_CELL = 1.1, 1.2  # a cell's width in such steps, or else in line heights
SQUARE_GAP = 1.3  # cells; a smaller gap between square characters is loose setting, not a space
DIGIT_GAP = 0.3  # the same between a square character and a digit


def _words(symbols: list[Word], height: int, width: int) -> list[Word]:
    """Group symbols into words.

    The model marks only a point in each letter, so each is given its share of the line.
    """
    centres = [float(symbol.start + symbol.end) / 2 for symbol in symbols]
    steps = [
        b - a
        for symbol, a, b in zip(symbols, centres, centres[1:], strict=False)
        if is_wide(symbol.text)
    ]
    cell = CELL_STEPS * median(steps) if len(steps) >= LEAST_STEPS else USUAL_CELL * height
    words: list[Word] = []
    spaced = True
    for index, symbol in enumerate(symbols):
        if symbol.text.isspace():
            spaced = True
            continue
        reach = min(cell / 2, REACH * height) if is_wide(symbol.text) else REACH * height
        start = max(0, centres[index] - reach, _border(symbols, centres, index, index - 1, 0))
        end = min(width, centres[index] + reach, _border(symbols, centres, index, index + 1, width))
        if (
            spaced
            and words
            and _belong_together(words[-1], symbol.text, start - words[-1].end, cell)
        ):
            words.append(replace(symbol, start=start, end=end, spaced=False))
        elif spaced or is_wide(symbol.text) or is_wide(words[-1].text[-1]):
            words.append(replace(symbol, start=start, end=end, spaced=spaced))
        else:
            last = words.pop()
            sureness = min(last.confidence, symbol.confidence)
            words.append(Word(last.text + symbol.text, last.start, end, sureness, last.spaced))
        spaced = False
    return words


def _belong_together(last: Word, letter: str, gap: float, cell: float) -> bool:
    """Whether a space that the model saw is none.

    Chinese and Japanese have no spaces, however loosely they are set, and none around their digits.
    """
    square = is_wide(last.text[-1]), is_wide(letter)
    if all(square):
        return gap < SQUARE_GAP * cell
    return any(square) and (letter.isdigit() or last.text[-1].isdigit()) and gap < DIGIT_GAP * cell


def _border(
    symbols: list[Word], centres: list[float], index: int, other: int, edge: float
) -> float:
    """Where a symbol's share ends: halfway to the next letter, across a space if there is one."""
    if 0 <= other < len(symbols) and symbols[other].text.isspace():
        other += other - index
    return (centres[index] + centres[other]) / 2 if 0 <= other < len(symbols) else edge


def upside_down(crop: Gray) -> float:
    """Estimate, from 0 to 1, whether a line is upside down. It knows only Latin and Chinese."""
    width, height = FLIP_INPUT
    piece = crop[:, : width // height * len(crop)]
    return float(models.infer(models.FLIP_CLASSIFIER, ink.resized(piece, width, height))[1])
