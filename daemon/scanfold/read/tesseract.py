"""Reading one line with Tesseract, in process. The faster reader; for most scripts the only one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

import tesserocr

from scanfold.languages import LATIN, SCRIPT_OF, data_folder
from scanfold.read import crops, ink
from scanfold.read.lines import Gray, Word, is_rtl, mirrored
from scanfold.types import Box

HEIGHT = 36  # what its networks work at; scaling first spares it work on the larger image
SHARP = 36  # pixels; a line at least this high reads as well, and faster, when narrowed
SQUEEZE = 0.75  # the share of its width that such a line keeps
MARGIN = 0.1  # line heights of paper at either end
SHORTEST, LONGEST = 4, 8000  # columns of input
SPACE_WIDTH = 0.125  # line heights; a wider gap in the ink may hold a full stop


_idle: defaultdict[str, list[tesserocr.PyTessBaseAPI]] = defaultdict(list)  # by language


@contextmanager
def _engine(language: str) -> Iterator[tesserocr.PyTessBaseAPI]:
    """Borrow an engine. They are slow to load, and each serves one thread at a time."""
    try:
        engine = _idle[language].pop()
    except IndexError:
        engine = _new_engine(language)
    try:
        yield engine
    finally:
        _idle[language].append(engine)


def _new_engine(language: str) -> tesserocr.PyTessBaseAPI:
    settings = {
        "tessedit_do_invert": "0",  # crops arrive dark on light
        "preserve_interword_spaces": "1",  # else Korean gets a space after each syllable
        "tessedit_load_sublangs": "",
        "debug_file": "/dev/null",
    }
    return tesserocr.PyTessBaseAPI(
        str(data_folder()),
        language,
        tesserocr.PSM.RAW_LINE,
        oem=tesserocr.OEM.LSTM_ONLY,
        variables=settings,
    )


def read(crop: Gray, language: str) -> list[Word]:
    """Read a level crop. Words come in reading order, so from the right in Arabic and Hebrew."""
    # Tesseract sees letters in bare paper, and then doubts the word beside them.
    start, end = crops.ink_span(crop, MARGIN)
    with _engine(language) as engine:
        return [word.moved(start) for word in _read_all(engine, crop[:, start:end], language)]


def find_lines(block: Gray, language: str) -> list[Box]:
    """Return the lines of a level block of print, by Tesseract's own analysis of layout."""
    height, width = block.shape
    with _engine(language) as engine:
        engine.SetPageSegMode(tesserocr.PSM.SINGLE_BLOCK)
        try:
            engine.SetImageBytes(block.tobytes(), width, height, 1, width)
            found = engine.GetComponentImages(tesserocr.RIL.TEXTLINE, True)
        finally:
            engine.SetPageSegMode(tesserocr.PSM.RAW_LINE)
    boxes = (box for _, box, *_ in found or ())
    return [(b["x"], b["y"], b["x"] + b["w"], b["y"] + b["h"]) for b in boxes]


def _read_all(engine: tesserocr.PyTessBaseAPI, crop: Gray, language: str) -> list[Word]:
    level = tesserocr.RIL.WORD
    squeeze = (
        SQUEEZE if crop.shape[0] >= SHARP and SCRIPT_OF[language] in (LATIN, "cyrillic") else 1
    )
    width = min(max(round(crop.shape[1] * HEIGHT * squeeze / crop.shape[0]), SHORTEST), LONGEST)
    engine.SetImageBytes(ink.resized(crop, width, HEIGHT).tobytes(), width, HEIGHT, 1, width)
    engine.Recognize()
    scale = crop.shape[1] / width
    words = []
    for item in tesserocr.iterate_level(engine.GetIterator(), level):
        if item.Empty(level):
            continue
        box, text = item.BoundingBox(level), _text(item)
        if box and text:
            left, _, right, _ = box
            sureness = item.Confidence(level) / 100
            spaced = item.BlanksBeforeWord() > 0 or is_rtl(text)
            words.append(Word(mirrored(text), left * scale, right * scale, sureness, spaced))
    return _parted(words, crop)


def _parted(words: list[Word], crop: Gray) -> list[Word]:
    """Move each border between words to the gap in the ink.

    Tesseract's boxes may be a letter off, or far too long.
    """
    height = len(crop)
    bare = ~crops.inked(crop)[height // 4 : height - height // 4].any(axis=0)
    gaps = crops.runs_of(bare)
    for left, right in pairwise(sorted(range(len(words)), key=lambda index: words[index].start)):
        one, other = words[left], words[right]
        near = [
            (a, b)
            for a, b in gaps
            if one.start < a and b < other.end and abs(b - other.start) < height
        ]
        end: float
        start: float
        end, start = max(
            near, key=lambda gap: gap[1] - gap[0] - abs(gap[1] - other.start) / 5, default=(0, 0)
        )
        if not (near and words[max(left, right)].spaced and end < start):
            end, start = min(one.end, other.start), other.start
        elif start - end > SPACE_WIDTH * height and end < one.end < start:
            end = one.end  # a full stop lies below the band that was searched
        words[left] = replace(one, end=max(end, one.start + 1))
        words[right] = replace(other, start=start)
    return words


def _text(item: tesserocr.PyResultIterator) -> str:
    try:
        return str(item.GetUTF8Text(tesserocr.RIL.WORD)).strip().strip("\u200e\u200f")
    except RuntimeError:  # how tesserocr reports an empty word
        return ""
