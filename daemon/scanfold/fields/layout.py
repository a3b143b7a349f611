"""A page as cells: runs of text without a wide gap, which know their neighbours."""

import re
import statistics
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pymupdf

from scanfold.field_values import FieldValue
from scanfold.fields.labels import Label, Meaning, labels_in
from scanfold.fields.spelling import SQUARE, SQUARE_LETTER
from scanfold.text.extract import TextLine, page_lines
from scanfold.types import Box

MOST_CHARACTERS = 30_000  # a page with more is no letter or invoice, and is not looked at
MOST_CELLS = 600  # of a fuller page, the top and the bottom are kept
LONGEST_CELL = 300  # characters; the rest is cut off
LEVEL = 0.9  # the cosine below which a line runs another way than the page's text
LONG_LINE = 12  # characters from which a line's slant is exact
WORD_GAP = 1.0  # font sizes; a wider gap parts two cells
SAME_LINE = 0.4  # font sizes by which two pieces of one cell may differ in height
SAME_ROW = 0.7  # font sizes by which a value may stand higher or lower than its label
NEXT_ROW = 2.6  # font sizes within which a cell is directly above or below another
MOST_LETTERS = 150  # single letters that are tried as parts of an upright label
PARTIES = {Meaning.SENDER, Meaning.ADDRESSEE}
PIECE = re.compile(r"\S+(?:\s{1,2}\S+|\s+:\S*)*")
SPREAD_LETTER = re.compile(rf"(?<!\S)([{SQUARE}])\s+(?=[{SQUARE}](?![{SQUARE}]))")
SPREAD_END = re.compile(rf"(?:^|\s)[{SQUARE}]$")
SPREAD_START = re.compile(rf"[{SQUARE}](?![{SQUARE}])")
# Other programs' OCR layers have signs of other scripts for zeros, capitals and points.
FALSE_ZERO = re.compile("(?<=[0-9])[٥๐]|[٥๐]+(?=[0-9])")
GREEK_TWINS = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEZHIKMNOPTYX")
FALSE_POINT = re.compile("(?<=[0-9])。(?=[0-9])")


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

    def rightwards(self, cell: Cell) -> list[Cell]:
        """Return the rest of a cell's row, the nearest first."""
        row = [other for other in self._row(cell) if other.left > cell.right - cell.size]
        return sorted(row, key=lambda other: other.left)

    def left_of(self, cell: Cell) -> Cell | None:
        """Return the nearest cell with a letter in it, before this one in its row."""
        row = [other for other in self._row(cell) if other.right < cell.left + cell.size]
        worded = [other for other in row if any(map(str.isalpha, other.text))]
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


def sheet_of(page: pymupdf.Page, number: int) -> Sheet:
    """Return the cells of a page."""
    lines = page_lines(page)
    if sum(len(line.text) for line in lines) > MOST_CHARACTERS:
        lines = []
    slant = _slant(lines)
    level = [line for line in lines if (line.direction / slant).real > LEVEL and line.size > 0]
    pieces = [piece for line in level for piece in _pieces(line, number, slant)]
    upright = (line for line in lines if (line.direction / slant).imag > LEVEL)
    pieces += [
        piece
        for line in upright
        if _names_party(line.text)
        for piece in _pieces(line, number, slant)
    ]
    pieces.sort(key=lambda piece: piece.middle)
    if len(pieces) > MOST_CELLS:
        pieces = pieces[: MOST_CELLS // 2] + pieces[-MOST_CELLS // 2 :]
    cells = [cell for row in _rows(_with_upright_labels(pieces)) for cell in _joined(row)]
    return Sheet(number, cells, page.rect.height)


def _slant(lines: Sequence[TextLine]) -> complex:
    long = [line.direction for line in lines if len(line.text) >= LONG_LINE] or [1 + 0j]
    across = statistics.median(direction.real for direction in long)
    down = statistics.median(direction.imag for direction in long)
    slant = complex(across, down)
    return slant / abs(slant) if slant else 1


def _pieces(line: TextLine, page: int, slant: complex) -> Iterator[Cell]:
    text = _tidied(line.text)
    x0, y0, x1, y1 = line.box.x0, line.box.y0, line.box.x1, line.box.y1
    centre = complex(x0 + x1, y0 + y1) / 2 / slant
    half = (x1 - x0 if abs(slant.real) > abs(slant.imag) else y1 - y0) / 2
    left, right = centre.real - half, centre.real + half
    whole = Cell(text, page, (x0, y0, x1, y1), left, right, centre.imag, line.size)
    for piece in PIECE.finditer(text):
        yield whole if piece[0] == text else whole.part(*piece.span())


def _tidied(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:LONGEST_CELL])[:LONGEST_CELL]
    if not text.isprintable():
        text = "".join(sign if sign.isprintable() else " " for sign in text)
    if text.isascii():
        return text
    latin = text.translate(GREEK_TWINS)
    if latin.isascii() and any(map(str.islower, text)):
        text = latin
    text = FALSE_ZERO.sub(lambda zeros: "0" * len(zeros[0]), FALSE_POINT.sub(".", text))
    if SQUARE_LETTER.match(text) and ":" in text and _is_name_field(text[1:].lstrip()):
        # The first letter belongs to an upright label. Three spaces part two cells.
        return text[0] + "   " + SPREAD_LETTER.sub(r"\1", text[1:])
    return SPREAD_LETTER.sub(r"\1", text)


def _is_name_field(text: str) -> bool:
    labels = labels_in(text[:LONG_LINE])
    return bool(labels and labels[0].start == 0 and Meaning.NAME in labels[0].meanings)


def _with_upright_labels(pieces: list[Cell]) -> list[Cell]:
    """Chinese and Korean forms name each party down the side of its box, a letter to a line."""
    letters = [piece for piece in pieces if SQUARE_LETTER.fullmatch(piece.text)][:MOST_LETTERS]
    replaced: dict[Cell, Cell | None] = {}
    for at, first in enumerate(letters):
        column = [first]
        for letter in letters[at + 1 :]:
            is_next = 0 < letter.middle - column[-1].middle < NEXT_ROW * first.size
            if is_next and abs(letter.left - first.left) < SAME_LINE * first.size:
                column.append(letter)
        text = "".join(letter.text for letter in column)
        if first not in replaced and _names_party(text):
            column = column[: labels_in(text)[0].end]
            replaced |= dict.fromkeys(column)
            replaced[first] = replace(first, text=text[: len(column)])
    kept = (replaced.get(piece, piece) for piece in pieces)
    return [piece for piece in kept if piece]


def _names_party(text: str) -> bool:
    if not SQUARE_LETTER.match(text):
        return False
    labels = labels_in(text[:LONG_LINE])
    return bool(labels and labels[0].start == 0 and labels[0].meanings & PARTIES)


def _rows(pieces: Sequence[Cell]) -> Iterator[list[Cell]]:
    row: list[Cell] = []
    for piece in pieces:
        if row and piece.middle - row[0].middle > SAME_LINE * min(piece.size, row[0].size):
            yield row
            row = []
        row.append(piece)
    yield row


def _joined(row: Sequence[Cell]) -> list[Cell]:
    cells: list[Cell] = []
    last_text = ""
    for piece in sorted(row, key=lambda piece: piece.left):
        is_spread = SPREAD_END.search(last_text) and SPREAD_START.match(piece.text)
        last_text = piece.text
        if not cells or not (is_spread or _is_close(cells[-1], piece)):
            cells.append(piece)
            continue
        last = cells[-1]
        text = (last.text + ("" if is_spread else " ") + piece.text)[:LONGEST_CELL]
        box = (
            last.box[0],
            min(last.box[1], piece.box[1]),
            piece.box[2],
            max(last.box[3], piece.box[3]),
        )
        cells[-1] = replace(last, text=text, box=box, right=piece.right)
    return cells


def _is_close(before: Cell, after: Cell) -> bool:
    """Two numbers are never joined, lest a quantity become the thousands of a price."""
    if SQUARE_LETTER.match(before.text) and _is_name_field(after.text):
        return False
    if before.text[-1].isdigit() and after.text[0].isdigit():
        return False
    return abs(after.left - before.right) < WORD_GAP * min(before.size, after.size)


def _overlap(one: Cell, other: Cell) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def _width(cell: Cell) -> float:
    return cell.right - cell.left
