"""Reading one line with Tesseract, in process. The faster reader, and the only one for most scripts."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import tesserocr

from scanfold.languages import LATIN, SCRIPT_OF, data_folder
from scanfold.read import crops, ink
from scanfold.read.lines import Gray, Word, is_rtl, mirrored

HEIGHT = 36  # what its networks work at; scaling first spares it work on the larger image
SQUEEZE, SHARP = (
    0.75,
    36,
)  # a line of at least SHARP pixels reads as well, and sooner, when narrowed
MARGIN = 0.1  # line heights of paper at either end
LONGEST = 8000


@cache
def _engine(language: str) -> tesserocr.PyTessBaseAPI:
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
    start, end = crops.ink_span(
        crop, MARGIN
    )  # it sees letters in bare paper, and then doubts the word beside them
    return [word.moved(start) for word in _read_all(crop[:, start:end], language)]


def _read_all(crop: Gray, language: str) -> list[Word]:
    engine, level = _engine(language), tesserocr.RIL.WORD
    squeeze = (
        SQUEEZE if crop.shape[0] >= SHARP and SCRIPT_OF[language] in (LATIN, "cyrillic") else 1
    )
    width = min(max(round(crop.shape[1] * HEIGHT * squeeze / crop.shape[0]), 4), LONGEST)
    engine.SetImageBytes(ink.resized(crop, width, HEIGHT).tobytes(), width, HEIGHT, 1, width)
    engine.Recognize()
    scale, words = crop.shape[1] / width, []
    for item in tesserocr.iterate_level(engine.GetIterator(), level):
        if not item.Empty(level) and (box := item.BoundingBox(level)) and (text := _text(item)):
            sureness, spaced = item.Confidence(level) / 100, item.BlanksBeforeWord() > 0
            words.append(
                Word(
                    mirrored(text), box[0] * scale, box[2] * scale, sureness, spaced or is_rtl(text)
                )
            )
    return _parted(words, crop)


def _parted(words: list[Word], crop: Gray) -> list[Word]:
    """Move each border between words to the gap in the ink. Tesseract's boxes may be a letter off, or far too long."""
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
        elif start - end > height / 8 and end < one.end < start:
            end = one.end  # a full stop lies below the band that was searched
        words[left], words[right] = (
            replace(one, end=max(end, one.start + 1)),
            replace(other, start=start),
        )
    return words


def _text(item: tesserocr.PyResultIterator) -> str:
    try:
        return str(item.GetUTF8Text(tesserocr.RIL.WORD)).strip().strip("\u200e\u200f")
    except RuntimeError:  # how tesserocr reports an empty word
        return ""
