"""Words in another script than their line's: a Korean name in an English letter, or the labels of a form.

PP-OCR skips the scripts that it does not know and stays sure of the rest, so they show only as ink that no word covers.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scanfold.read import crops
from scanfold.read.lines import Gray, Word, confidence, is_wide, joined
from scanfold.read.variants import HAN

TRUSTED = (
    0.9  # the confidence from which a word is left alone, if it is as wide as its letters should be
)
TRUSTED_HAN = 0.97  # the same for a Han character, which may be misread Hangul
CLAIMS, UNOPPOSED = (
    0.8,
    0.5,
)  # the confidence that another script needs: against a reading, and against none
LEAST_WIDTH = 0.55  # of a stretch, in line heights: one square character
# Letters that neither Latin nor Han has a twin for. Loose Hangul jamo are what noise reads as.
TELLING = re.compile(
    "[가-힣\u0590-\u06ff\u0900-\u097f\u0e00-\u0e7f]|(?![АВСЕНКМОРТХУасеорхуΑΒΕΗΙΚΜΝΟΡΤΧΥΖο])[\u0370-\u04ff]"
)


class Stretch(NamedTuple):
    start: int
    end: int


def stretches(words: Sequence[Word], crop: Gray) -> Iterator[Stretch]:
    """Yield the parts of a line that have letters' ink and no trusted word."""
    height, width = crop.shape
    trusted = sorted(_trusted(words, height), key=lambda word: word.start)
    if len(trusted) == len(words) and sum(word.end - word.start for word in words) > width - height:
        return
    mask = crops.inked(crop)[height // 6 : height - height // 6]
    tall = np.count_nonzero(mask, axis=0) > height / 6  # unlike rules, leaders and specks
    gaps = crops.runs_of(~mask.any(axis=0))
    for left, right in zip(
        [0, *(w.end for w in trusted)], [*(w.start for w in trusted), width], strict=True
    ):
        if right - left > LEAST_WIDTH * height / 2:
            # The box of a word beside skipped letters reaches into them, so cut at the widest gap near its edge.
            start = _widest(gaps, left - height / 2, left + height / 4) if left else 0
            end = _widest(gaps, right - height / 4, right + height / 2) if right < width else width
            columns = np.flatnonzero(tall[start:end])
            if len(columns) > height / 5 and columns[-1] - columns[0] > LEAST_WIDTH * height:
                yield Stretch(start, end)


def _widest(gaps: list[tuple[int, int]], start: float, end: float) -> int:
    near = (gap for gap in gaps if gap[1] >= start and gap[0] <= end)
    return max(0, round(sum(max(near, key=lambda gap: gap[1] - gap[0], default=(start, end))) / 2))


def _trusted(words: Sequence[Word], height: int) -> Iterator[Word]:
    for index, word in enumerate(words):
        room = (
            sum(
                1.3 if is_wide(letter) else 0.7 if letter.isalnum() else 0.45
                for letter in word.text
            )
            + 0.5
        )
        if HAN.match(
            word.text
        ):  # PP-OCR takes some Hangul for Han, as 김 for 召, and is fairly sure
            alone = (
                sum(is_wide(other.text[0]) for other in words[max(0, index - 1) : index + 2]) == 1
            )
            needed = 1.0 if alone else TRUSTED_HAN
        else:
            needed = CLAIMS if word.rival is None else TRUSTED
        if word.confidence >= needed and word.end - word.start <= room * height:
            yield word


def within(words: Sequence[Word], stretch: Stretch) -> list[Word]:
    return [word for word in words if stretch.start <= (word.start + word.end) / 2 < stretch.end]


def evidence(words: Sequence[Word], sure: float = CLAIMS) -> int:
    """Count the sure letters that only another script has. A Hangul syllable is worth two."""
    letters = TELLING.findall(joined(word for word in words if word.confidence >= sure))
    return len(letters) + sum(map(is_wide, letters))


def is_convincing(words: Sequence[Word]) -> bool:
    """Any reader finds a few sure letters in noise. One that belongs on the page is sure of most."""
    return evidence(words) >= max(4, 0.6 * sum(len(word.text) for word in words))


def mended(words: Sequence[Word], crop: Gray, read: Callable[[Gray], list[Word]]) -> list[Word]:
    """Give each stretch to a reader of another script, and take its words where it is surer."""
    result = list(words)
    for stretch in stretches(words, crop):
        old, piece = within(result, stretch), crops.padded(crop[:, stretch.start : stretch.end])
        new = [word.moved(stretch.start - crops.padding(crop)) for word in read(piece)]
        if evidence(old, UNOPPOSED):
            continue  # a third script has read it
        if evidence(new, CLAIMS if old else UNOPPOSED) >= 2 and confidence(new) >= min(
            confidence(old), CLAIMS
        ):
            before = [word for word in result if word.start + word.end < 2 * stretch.start]
            after = result[len(before) + len(old) :]
            result = [*before, *_set_after(before, new, crop), *_set_after(new, after, crop)]
    return result


def _set_after(before: list[Word], words: list[Word], crop: Gray) -> list[Word]:
    """Put a space between two readers' words if the ink has one."""
    if not before or not words:
        return words
    height, border = (
        len(crop),
        round((max(word.end for word in before) + min(word.start for word in words)) / 2),
    )
    bare = ~crops.inked(crop)[:, max(0, border - height // 3) : border + height // 3].any(axis=0)
    return [
        replace(
            words[0], spaced=any(end - start > height / 6 for start, end in crops.runs_of(bare))
        ),
        *words[1:],
    ]
