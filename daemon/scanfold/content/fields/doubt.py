"""Whether OCR doubted the number that stands in a place."""

from collections.abc import Sequence

from scanfold.content.fields.layout import Cell
from scanfold.report import DoubtfulNumber


def is_doubted(place: Cell, doubtful: Sequence[DoubtfulNumber]) -> bool:
    """Whether a doubtful number lies in a place."""
    return any(_lies_in(number, place) for number in doubtful if number.page == place.page)


def _lies_in(number: DoubtfulNumber, place: Cell) -> bool:
    """A place within a line is only estimated, so the same digits anywhere in its row count too."""
    left, top, right, bottom = place.box
    x0, y0, x1, y1 = number.box
    if not (top <= (y0 + y1) / 2 <= bottom or y0 <= (top + bottom) / 2 <= y1):
        return False
    digits = _digits(place.text)
    is_same = any(_digits(reading) == digits for reading in number.readings[:1])
    return is_same or (x0 < right and left < x1)


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
