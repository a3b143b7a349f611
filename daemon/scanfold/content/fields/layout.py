"""A page as cells of text, which know their neighbours and their labels."""

import re
import statistics
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scanfold.content.fields import labels
from scanfold.content.fields.labels import STRAY_LETTERS, Label, Meaning, read_label
from scanfold.content.fields.spelling import count_letters, digits_of
from scanfold.report import DoubtfulNumber
from scanfold.types import Box

SAME_LINE = 0.4  # font sizes by which two pieces of one cell may differ in height
SAME_ROW = 0.7  # font sizes by which a value may stand higher or lower than its label
NEXT_ROW = 2.6  # font sizes within which a cell is directly above or below another
WIDEST_SLIP = 36  # font sizes; a till prints narrower lines than this, and a letter has wider ones
STRIP = 1.6  # times its width; a longer page is no sheet of office paper
LARGE = 1.3  # times the usual font size; larger print stands out
HEAD = 0.15  # the share of the text's height, from its top, that a letterhead takes
HEAD_OF_SLIP = 6  # lines that are a receipt's head, however long it is
FOOT = 0.85  # the share of the page's height below which a footer stands
LONGEST_LABEL = 45  # letters; a longer text is a sentence
ROWS_TO_HEADER = 4  # so far above a value, the head of its column is looked for
PRICE = re.compile(r"(?<![0-9.])[0-9,]*[0-9][.,][0-9]{2}(?![0-9.])")
TIME = re.compile(r"(?<![0-9])[0-2]?[0-9] ?: ?[0-5][0-9]|[0-9][時시]")
MIXED_ALPHABETS = re.compile(
    "[A-Za-z][\u0370-\u0e7f]|[\u0370-\u0e7f][A-Za-z]|[0-9][\u0600-\u0e7f]"
    "|[\u1100-\u11ff][0-9]"  # a part of a Korean syllable, read for a capital
)
# A label begins after the code before it, but not after a price or a percentage.
EARLIER_VALUE = re.compile(r".*[0-9][^\s%]*(?<![.,][0-9]{2})\s(?!%)")
IN_WORDS = re.compile(  # an amount that is spelt out between its label and its figures
    r"(?:일?금 ?)?[일이삼사오육칠팔구십백천만억][일이삼사오육칠팔구십백천만억 ]+원 ?정?"
    r"|[零壹贰貳叁參肆伍陆陸柒捌玖拾佰仟万萬亿億圆圓元角分整]{3,}"
)


@dataclass(frozen=True, eq=False)
class Cell:
    """A run of text. Left, right and middle are measured with the page's skew taken out."""

    text: str
    page: int
    box: Box
    left: float
    right: float
    middle: float
    size: float
    languages: labels.Languages = frozenset()  # of its page

    @cached_property
    def phrases(self) -> tuple[labels.Phrase, ...]:
        """The phrases of the vocabulary that stand in it."""
        return labels.phrases_in(self.text, self.languages)

    def has(self, *meanings: Meaning) -> bool:
        """Whether one of its phrases has any of these meanings."""
        return any(not phrase.meanings.isdisjoint(meanings) for phrase in self.phrases)

    def part(self, start: int, end: int) -> "Cell":
        """Return a slice of the cell, placed as if all its characters were equally wide."""
        first, last = start / len(self.text), min(1, end / len(self.text))
        x0, y0, x1, y1 = self.box
        box = x0 + first * (x1 - x0), y0, x0 + last * (x1 - x0), y1
        left, right = (self.left + share * (self.right - self.left) for share in (first, last))
        return replace(self, text=self.text[start:end], box=box, left=left, right=right)


class Sheet:
    """The cells of one page, from top to bottom."""

    def __init__(
        self, cells: Sequence[Cell], width: float, height: float, doubtful: Sequence[DoubtfulNumber]
    ) -> None:
        self.cells, self.number, self.height = cells, cells[0].page, height
        self.text = "\n".join(cell.text for cell in cells)
        self.usual_size = statistics.median(cell.size for cell in cells)
        self._meanings = {it for cell in cells for phrase in cell.phrases for it in phrase.meanings}
        self.doubtful = [number for number in doubtful if number.page == self.number]
        self.doubtful_words: Sequence[Box] = ()  # that OCR read with low confidence
        self._by_height = sorted(cells, key=lambda cell: cell.middle)
        self._middles = [cell.middle for cell in self._by_height]
        text_width = max(cell.right for cell in cells) - min(cell.left for cell in cells)
        is_narrow = text_width < WIDEST_SLIP * self.usual_size and not self.has("salutation")
        is_from_till = bool(TIME.search(self.text)) or self.has("change") or height > STRIP * width
        self.is_slip = is_narrow and is_from_till
        top, bottom = self._middles[0], self._middles[-1]
        head = [it for it in cells if it.middle <= top + HEAD * max(bottom - top, height / 2)]
        worded = [cell for cell in cells if count_letters(cell.text) >= STRAY_LETTERS]
        self.head = set(worded[:HEAD_OF_SLIP] if self.is_slip else head)
        self.foot = {cell for cell in cells if cell.middle > FOOT * height}

    def has(self, *meanings: Meaning) -> bool:
        """Whether a phrase on the page has any of these meanings."""
        return not self._meanings.isdisjoint(meanings)

    def is_large(self, cell: Cell) -> bool:
        """Whether a cell's print is clearly larger than is usual on the page."""
        return cell.size > LARGE * self.usual_size

    def has_doubtful_word(self, place: Cell) -> bool:
        """Whether OCR was unsure of a word in a place."""
        left, top, right, bottom = place.box
        return any(
            top <= (y0 + y1) / 2 <= bottom and left <= (x0 + x1) / 2 <= right
            for x0, y0, x1, y1 in self.doubtful_words
        )

    def is_doubted(self, place: Cell, disputed: bool = False) -> bool:
        """Whether OCR doubted the number in a place, or the same digits in its row.

        With `disputed`, that counts only if it was read in two ways.
        """
        left, top, right, bottom = place.box
        for number in self.doubtful:
            if disputed and len({digits_of(text) for text in number.readings} - {""}) < 2:
                continue
            x0, y0, x1, y1 = number.box
            if top <= (y0 + y1) / 2 <= bottom or y0 <= (top + bottom) / 2 <= y1:
                is_same = digits_of(place.text) in map(digits_of, number.readings[:1])
                if is_same or (x0 < right and left < x1):
                    return True
        return False

    def label(self, cell: Cell, start: int, *wanted: Meaning) -> Label:
        """Return the label of the value at `start`: before it, to its left, or else above it.

        Words with none of the wanted meanings are no label, but hide those further to the left.
        """
        before, passed = IN_WORDS.sub("", cell.text[:start]), ""
        left = [IN_WORDS.sub("", other.text) for other in reversed(self.row(cell)[0])]
        for at, text in enumerate([EARLIER_VALUE.sub("", before), before, *left]):
            if (found := _label(text, cell)).has(*wanted):
                return found._replace(side="further" if digits_of(passed) else "beside")
            if count_letters(text) > STRAY_LETTERS and at:
                break
            passed += text if at > 1 else ""
        if count_letters(before) > STRAY_LETTERS:
            return Label()
        is_listed = any(map(_is_figures, self.column(cell, 1)))
        for other in self.column(cell, -ROWS_TO_HEADER):
            if not _is_figures(other):
                found = _label(other.text, cell)
                has_value = re.search("[0-9]{2}(?! ?%)", other.text)
                if found.has(*wanted) and found.is_whole and not has_value:
                    return found._replace(side="column" if is_listed else "above")
                break
            is_listed = True
        return Label()

    def row(self, cell: Cell) -> tuple[list[Cell], list[Cell]]:
        """Return the cells to the left and to the right. Of two above each other, the level one."""
        row = [cell]
        near = self._between(cell, -SAME_ROW * cell.size, SAME_ROW * cell.size)
        for other in sorted(near, key=lambda other: abs(other.middle - cell.middle)):
            allowed = min(other.size, (other.right - other.left) / 2)
            if all(_overlap(other, kept) < allowed for kept in row):
                row.append(other)
        row.sort(key=lambda other: other.left)
        return row[: row.index(cell)], row[row.index(cell) + 1 :]

    def column(self, cell: Cell, count: int, gap: float = NEXT_ROW) -> list[Cell]:
        """Return the cells that follow one another directly below, or above if `count` < 0."""
        size = max(cell.size, self.usual_size) * (1 if count > 0 else -1)
        near = self._between(cell, *sorted((SAME_LINE * size, gap * size)))
        aligned = [other for other in near if _overlap(cell, other) > 0]
        if not count or not aligned:
            return []
        nearest, rest = (aligned[0], count - 1) if count > 0 else (aligned[-1], count + 1)
        return [nearest, *self.column(nearest, rest, gap)] if rest else [nearest]

    def _between(self, cell: Cell, top: float, bottom: float) -> list[Cell]:
        first, last = (bisect(self._middles, cell.middle + edge) for edge in (top, bottom))
        return [other for other in self._by_height[first:last] if other is not cell]


def _label(text: str, cell: Cell) -> Label:
    return read_label(text, cell.languages) if count_letters(text) <= LONGEST_LABEL else Label()


def _is_figures(cell: Cell) -> bool:
    return len(digits_of(cell.text)) > count_letters(cell.text)


def _overlap(first: Cell, second: Cell) -> float:
    return min(first.right, second.right) - max(first.left, second.left)
