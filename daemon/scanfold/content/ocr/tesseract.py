"""Reading one line with a Tesseract language. The faster reader; for most scripts the only one."""

import re
from bisect import bisect
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from scanfold.content.ocr import bidi, crops, lstm, spelling, traineddata
from scanfold.content.ocr.lines import Gray, Word, backward, is_rtl, mirrored
from scanfold.content.ocr.spelling import Letter
from scanfold.languages import data_file

SYLLABLE = re.compile("[가-힣]")
# The network marks a syllable early. In line heights from that mark:
SYLLABLE_START = 0.2  # it has begun by here
SYLLABLE_END = 0.35  # and does not end before here
MARGIN = 0.1  # line heights of paper at either end

# The scale of confidence is near Tesseract's own: a word starts below 1, and loses by its doubts.
LEAST_DOUBT = 0.085
KNOWN_LOSS, UNKNOWN_LOSS = 0.3, 0.6  # for each unit of doubt, in and outside the dictionary

# What a language's network puts out, and the characters that people type when they search.
AS_TYPED = {
    "ell": {"\u00b5": "μ", "ϐ": "β", "ϕ": "φ", "ϱ": "ρ"},
    "fas": {"\u064a": "\u06cc", "\u0643": "\u06a9", "\u0669": "\u06f9"},  # ye, kaf and nine
    "tha": {"\u0e4d\u0e32": "\u0e33"},  # sara am
}
TELLING_LENGTH = 4  # letters; a shorter word is in most dictionaries of its script


class _Group(NamedTuple):
    """The letters of one word."""

    letters: list[Letter]
    spaces: list[Letter]  # those on either side; a doubt about one is a doubt about the word
    spaced: bool


@cache
def _loaded(language: str) -> tuple[lstm.NetworkRunner, traineddata.Language]:
    network, spelt = traineddata.load(data_file(language))
    return lstm.NetworkRunner(network), spelt


def read(crop: Gray, language: str, stretch: float = 1.0) -> list[Word]:
    """Read a level crop, widened by a factor. Each Hangul syllable is a word of its own.

    Words come in reading order, so from the right in Arabic and Hebrew.
    """
    runner, spelt = _loaded(language)
    start, end = crops.ink_span(crop, MARGIN)  # the network sees letters in bare paper
    crop = crop[:, start:end]
    scores = runner.scores(crop, stretch)
    letters = spelling.letters(scores, spelt)
    groups = _grouped(letters)
    if not groups:
        return []
    borders = _borders(groups, crop, pitch=crop.shape[1] / len(scores))
    has_rtl = any(is_rtl(letter.text) for letter in letters)
    words = []
    for group, (left, right) in zip(groups, borders, strict=True):
        text = "".join(letter.text for letter in group.letters)
        sureness = _confidence(group, spelling.is_known(text, spelt))
        if has_rtl:
            text = backward(text)  # the signs around a number too
        for seen, typed in AS_TYPED.get(language, {}).items():
            text = text.replace(seen, typed)
        words.append(Word(text, start + left, start + right, sureness, group.spaced))
    return bidi.in_reading_order(words)


def known_share(words: Iterable[Word], language: str) -> float:
    """Return the share of the longer words that is in a language's dictionary. Latin is skipped."""
    spelt = _loaded(language)[1]
    texts = [mirrored(word.text) for word in words if is_telling(word)]
    return sum(spelling.is_known(text, spelt) for text in texts) / max(1, len(texts))


def is_telling(word: Word) -> bool:
    """Whether a word has enough letters beyond ASCII to tell the languages of its script apart."""
    return sum(letter.isalpha() and not letter.isascii() for letter in word.text) >= TELLING_LENGTH


def _grouped(letters: list[Letter]) -> list[_Group]:
    groups: list[_Group] = []
    space = None
    for letter in letters:
        if letter.text == " ":
            space = letter
        elif not groups:
            groups.append(_Group([letter], [], spaced=True))
            space = None
        elif space:
            groups[-1].spaces.append(space)
            groups.append(_Group([letter], [space], spaced=True))
            space = None
        elif SYLLABLE.search(groups[-1].letters[-1].text + letter.text):
            groups.append(_Group([letter], [], spaced=False))
        else:
            groups[-1].letters.append(letter)
    return groups


def _confidence(group: _Group, is_known: bool) -> float:
    doubt = LEAST_DOUBT + sum(letter.doubt for letter in group.letters + group.spaces)
    loss = KNOWN_LOSS if is_known else UNKNOWN_LOSS
    return max(0.0, 1 - loss * doubt)


def _borders(groups: list[_Group], crop: Gray, pitch: float) -> list[tuple[float, float]]:
    """Return where each word starts and ends. `pitch` is the pixels of a step.

    The network marks only a point in each letter, so two words part at the widest gap in the ink.
    """
    gaps = crops.runs_of(~crops.inked_core(crop))
    edges, gap_ends = [0.0], [end for _, end in gaps]
    for earlier, other in pairwise(groups):
        last, first = earlier.letters[-1], other.letters[0]
        left, right = (last.step + 0.5) * pitch, (first.step + 1) * pitch
        if SYLLABLE.match(last.text):
            left += SYLLABLE_END * len(crop)
        if SYLLABLE.match(first.text):
            right += SYLLABLE_START * len(crop)
        start = end = (left + right) / 2
        widest = 0.0
        for gap_start, gap_end in gaps[bisect(gap_ends, left) : bisect(gap_ends, right) + 1]:
            shared = min(gap_end, right) - max(gap_start, left)
            if shared > widest:
                widest, start, end = shared, gap_start, gap_end
        start = max(start, edges[-1] + 1)
        edges += [start, max(start, end)]
    edges.append(max(crop.shape[1], edges[-1] + 1))
    return list(zip(edges[::2], edges[1::2], strict=True))
