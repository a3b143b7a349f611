"""Reading one line with a Tesseract language. The faster reader; for most scripts the only one."""

import re
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from scanfold.languages import data_file
from scanfold.read import crops, lstm, spelling, traineddata
from scanfold.read.lines import Gray, Word, is_rtl, mirrored
from scanfold.read.spelling import Letter

SYLLABLE = re.compile("[가-힣]")
MARGIN = 0.1  # line heights of paper at either end

# The scale of confidence is near Tesseract's own: a word starts below 1, and loses by its doubts.
LEAST_DOUBT = 0.085
KNOWN_LOSS, UNKNOWN_LOSS = 0.3, 0.6  # for each unit of doubt, in and outside the dictionary


class _Group(NamedTuple):
    """The letters of one word."""

    letters: list[Letter]
    spaces: list[Letter]  # those on either side; a doubt about one is a doubt about the word
    spaced: bool


@cache
def _loaded(language: str) -> tuple[lstm.Runner, traineddata.Language]:
    network, spelt = traineddata.load(data_file(language))
    return lstm.Runner(network), spelt


def read(crop: Gray, language: str, stretch: float = 1.0) -> list[Word]:
    """Read a level crop, widened by a factor. Each Hangul syllable is a word of its own.

    Words come in reading order, so from the right in Arabic and Hebrew.
    """
    runner, spelt = _loaded(language)
    start, end = crops.ink_span(crop, MARGIN)  # the network sees letters in bare paper
    crop = crop[:, start:end]
    scores = runner.scores(crop, stretch)
    groups = _grouped(spelling.letters(scores, spelt))
    if not groups:
        return []
    borders = _borders(groups, crop, pitch=crop.shape[1] / len(scores))
    words = []
    for group, (left, right) in zip(groups, borders, strict=True):
        text = "".join(letter.text for letter in group.letters)
        sureness = _confidence(group, spelling.is_known(text, spelt))
        words.append(Word(mirrored(text), start + left, start + right, sureness, group.spaced))
    return _in_reading_order(words)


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
    edges = [0.0]
    for one, other in pairwise(groups):
        left = (one.letters[-1].step + 0.5) * pitch
        right = (other.letters[0].step + 1) * pitch
        start = end = (left + right) / 2
        widest = 0.0
        for gap_start, gap_end in gaps:
            shared = min(gap_end, right) - max(gap_start, left)
            if shared > widest:
                widest, start, end = shared, gap_start, gap_end
        start = max(start, edges[-1] + 1)
        edges += [start, max(start, end)]
    edges.append(max(crop.shape[1], edges[-1] + 1))
    return list(zip(edges[::2], edges[1::2], strict=True))


def _in_reading_order(words: list[Word]) -> list[Word]:
    """Go the way of most words, and the other way through each run of the others."""
    leftward = [word for word in words if is_rtl(word.text)]
    if not leftward:
        return words
    rightward = [
        word for word in words if word not in leftward and any(map(str.isalpha, word.text))
    ]
    against = leftward
    if len(leftward) >= len(rightward):
        words, against = words[::-1], rightward
    ordered: list[Word] = []
    for is_against, run in groupby(words, key=against.__contains__):
        step = -1 if is_against else 1
        ordered += list(run)[::step]
    return ordered
