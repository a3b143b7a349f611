"""Which numbers a person should check against the paper."""

import math
import re
from collections.abc import Iterator

from scanfold.read.lines import Line, Reading, Word

DOUBTFUL_DIGITS = 0.92  # a number is listed below this confidence, or if two readings of it differ
NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")
TAIL = re.compile(r"[.,]\d")  # what is left of an amount after a digit that could not be read
AMOUNT = re.compile(r"\d[.,]\d\d$")
NEAR_ROWS = 8  # line heights within which amounts above and below count as a number's column


def doubtful(reading: Reading) -> Iterator[tuple[Line, Word]]:
    words = [(line, word) for line in reading.lines for word in line.words]
    amounts = [line.strip.point(word.end) for line, word in words if AMOUNT.search(word.text)]
    for (line, word), (_, following) in zip(words, [*words[1:], *words[:1]], strict=True):
        broken = TAIL.match(word.text) or (word.text[-1].isdigit() and TAIL.match(following.text))
        if is_unsure(word) or broken or _lacks_its_point(line, word, amounts):
            yield line, word


def is_unsure(word: Word) -> bool:
    own, other = NUMBER.findall(word.text), NUMBER.findall(word.rival or "")
    if not own:
        return len("".join(other)) > 1 and word.confidence < DOUBTFUL_DIGITS
    return word.confidence < DOUBTFUL_DIGITS or (word.rival is not None and own != other)


def _lacks_its_point(line: Line, word: Word, amounts: list[tuple[float, float]]) -> bool:
    """A faint decimal point escapes both readers, and leaves bare digits in a column of amounts."""
    if not (word.text.isdecimal() and 3 <= len(word.text) <= 7):
        return False
    offsets = (line.strip.locate(*end) for end in amounts)
    height = line.strip.height
    aligned = (math.isclose(x, word.end, abs_tol=height / 2) and abs(y) < NEAR_ROWS * height for x, y in offsets)
    return sum(aligned) >= 2
