"""A page as cells of text, which know their neighbours."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scanfold.content.fields.labels import Label, Meaning, labels_in
from scanfold.content.fields.spelling import has_letter
from scanfold.field_values import FieldValue
from scanfold.types import Box

SAME_LINE = 0.4  # font sizes by which two pieces of one cell may differ in height
SAME_ROW = 0.7  # font sizes by which a value may stand higher or lower than its label
NARROWEST_LETTER = 350  # points of text; a till's receipt is narrower, and has no addressee
LARGE = 1.35  # times the usual font size
NEXT_ROW = 2.6  # font sizes within which a cell is directly above or below another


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

    @cached_property
    def labels(self) -> list[Label]:
        """The label words in the text."""
        return labels_in(self.text)

    @cached_property
    def meanings(self) -> frozenset[Meaning]:
        """The meanings of all its labels."""
        return frozenset(meaning for label in self.labels for meaning in label.meanings)

    def starts_with(self, *meanings: Meaning) -> bool:
        """Whether its very first characters are a label with one of these meanings."""
        first = self.labels[0] if self.labels else None
        return first is not None and first.start == 0 and not first.meanings.isdisjoint(meanings)

    def part(self, start: int, end: int) -> "Cell":
        """Return a slice of the cell, placed as if all its characters were equally wide."""
        first, last = start / len(self.text), end / len(self.text)
        x0, y0, x1, y1 = self.box
        width = self.right - self.left
        return replace(
            self,
            text=self.text[start:end],
            box=(x0 + first * (x1 - x0), y0, x0 + last * (x1 - x0), y1),
            left=self.left + first * width,
            right=self.left + last * width,
        )

    def field(self, value: str) -> FieldValue:
        """Return a value that was read in this cell."""
        x0, y0, x1, y1 = (round(edge, 1) for edge in self.box)
        return FieldValue(value=value, from_="page", page=self.page, box=(x0, y0, x1, y1))


@dataclass(frozen=True)
class Sheet:
    """The cells of one page, from top to bottom."""

    number: int
    cells: Sequence[Cell]
    height: float

    @cached_property
    def text(self) -> str:
        """All its text, a cell to a line."""
        return "\n".join(cell.text for cell in self.cells)

    @cached_property
    def usual_size(self) -> float:
        """The median font size."""
        return statistics.median(cell.size for cell in self.cells)

    @cached_property
    def is_slip(self) -> bool:
        """Whether the text is as narrow as a till's receipt."""
        width = max(cell.right for cell in self.cells) - min(cell.left for cell in self.cells)
        return width < NARROWEST_LETTER

    def is_large(self, cell: Cell) -> bool:
        """Whether a cell's print is clearly larger than is usual on the page."""
        return cell.size > LARGE * self.usual_size

    def rightwards(self, cell: Cell) -> list[Cell]:
        """Return the rest of a cell's row, the nearest first."""
        row = [other for other in self._row(cell) if other.left > cell.right - cell.size]
        return sorted(row, key=lambda other: other.left)

    def left_of(self, cell: Cell) -> Cell | None:
        """Return the nearest cell with a letter in it, before this one in its row."""
        row = [other for other in self._row(cell) if other.right < cell.left + cell.size]
        worded = [other for other in row if has_letter(other.text)]
        return max(worded, key=lambda other: other.right, default=None)

    def below(self, cell: Cell) -> Cell | None:
        """Return the cell directly below."""
        return self._next_in_column(cell, 1)

    def above(self, cell: Cell) -> Cell | None:
        """Return the cell directly above."""
        return self._next_in_column(cell, -1)

    def downwards(self, cell: Cell, most: int) -> list[Cell]:
        """Return the cells that follow one another directly below."""
        found: list[Cell] = []
        following = self.below(cell)
        while following and len(found) < most:
            found.append(following)
            following = self.below(following)
        return found

    def _row(self, cell: Cell) -> list[Cell]:
        """Of cells that stand above each other, only the most level one is in the row."""
        near = [
            other
            for other in self.cells
            if abs(other.middle - cell.middle) < SAME_ROW * max(cell.size, other.size)
        ]
        row = [cell]
        for other in sorted(near, key=lambda other: abs(other.middle - cell.middle)):
            if all(_overlap(other, kept) < min(other.size, _width(other) / 2) for kept in row):
                row.append(other)
        return row[1:]

    def _next_in_column(self, cell: Cell, direction: int) -> Cell | None:
        nearest, farthest = SAME_LINE * cell.size, NEXT_ROW * cell.size
        near = [
            other
            for other in self.cells
            if nearest < direction * (other.middle - cell.middle) < farthest
            and _overlap(cell, other) > 0
        ]
        return min(near, key=lambda other: abs(other.middle - cell.middle), default=None)


def _overlap(one: Cell, other: Cell) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def _width(cell: Cell) -> float:
    return cell.right - cell.left
