"""Cutting a page's lines into cells: runs of text without a wide gap."""

import re
import statistics
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pymupdf

from scanfold.content.fields.labels import count_languages, phrases_in
from scanfold.content.fields.layout import SAME_LINE, Cell, Sheet
from scanfold.content.fields.spelling import SQUARE_LETTER
from scanfold.content.text.extract import TextLine, page_lines
from scanfold.report import DoubtfulNumber

MOST_CHARACTERS = 30_000  # a page with more is no letter or invoice, and is not looked at
MOST_CELLS = 600  # of a fuller page, the top and the bottom are kept
LONGEST_CELL = 300  # characters; the rest is cut off
LEVEL = 0.9  # the cosine below which a line runs another way than the page's text
LONG_LINE = 12  # characters from which a line's slant is exact
WORD_GAP = 1.0  # font sizes; a wider gap parts two cells
SPREAD_GAP = 6.0  # font sizes by which the letters of a Chinese, Japanese or Korean label may part
UPRIGHT = "购買买方销售信息공급받는자"  # of the labels that run down the side of a box
MOST_LETTERS = 40  # of those, on a page
UPRIGHT_FIRST = re.compile(rf"^([{UPRIGHT}])(?: +|(?=名))")
PIECE = re.compile(r"\S+(?:\s{1,2}\S+|\s+:\S*)*")  # three spaces end it, but not before a colon
FALSE_ZERO = re.compile(r"(?<=[0-9][.,])[Oo]{2}|[Oo](?=[.,][0-9]{2}\b)")
FRACTION = re.compile("[¼-¾⅐-⅞]")
BOXED_DIGITS = re.compile(r"\b[0-9](?: [0-9]){0,2}(?: ,(?: [0-9]){3})+\b")  # 7 , 2 7 4


def sheet_of(page: pymupdf.Page, doubtful: Sequence[DoubtfulNumber]) -> Sheet | None:
    """Return the cells of a page, or None if it has no text or too much."""
    lines = page_lines(page)
    if sum(len(line.text) for line in lines) > MOST_CHARACTERS:
        return None
    slant = _slant(lines)
    # Of the lines that run another way, only the label of a party is kept.
    lines = [row for row in lines if (row.direction / slant).real > LEVEL or row.text[0] in UPRIGHT]
    pieces = [it for row in lines if row.size for it in _pieces(row, page.number + 1, slant)]
    pieces.sort(key=lambda piece: piece.middle)
    if len(pieces) > MOST_CELLS:
        pieces = pieces[: MOST_CELLS // 2] + pieces[-MOST_CELLS // 2 :]
    upright = _take_upright_labels(pieces)
    rows = [_joined(row) for row in _rows(pieces) if row] + [[label] for label in upright]
    cells = [cell for row in sorted(rows, key=lambda row: row[0].middle) for cell in row]
    languages = frozenset({"en", *count_languages(cell.text for cell in cells)})
    cells = [replace(cell, languages=languages) for cell in cells]
    return Sheet(cells, page.rect.width, page.rect.height, doubtful) if cells else None


def _slant(lines: Sequence[TextLine]) -> complex:
    """Return the direction in which the page's text runs. Dividing by it takes the skew out."""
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
    text = FRACTION.sub(" ", text[:LONGEST_CELL])  # or 196¼ would become 1961⁄4
    text = unicodedata.normalize("NFKC", text)[:LONGEST_CELL]
    if not text.isprintable():
        text = "".join(sign if sign.isprintable() else " " for sign in text)
    text = UPRIGHT_FIRST.sub(r"\1   ", text)
    text = FALSE_ZERO.sub(lambda zeros: "0" * len(zeros[0]), text)
    return BOXED_DIGITS.sub(lambda digits: digits[0].replace(" ", ""), text)


def _take_upright_labels(pieces: list[Cell]) -> list[Cell]:
    """Take out the letters that name a party down the side of its box, and return the labels."""
    labels = []
    letters = [piece for piece in pieces if piece.text in set(UPRIGHT)][:MOST_LETTERS]
    for at, first in enumerate(letters):
        column = [other for other in letters[at:] if abs(other.left - first.left) < first.size / 2]
        phrases = phrases_in("".join(letter.text for letter in column), None)
        if first in pieces and phrases and phrases[0].start == 0:
            column = column[: phrases[0].end]
            pieces[:] = [piece for piece in pieces if piece not in column]
            middle = statistics.mean(letter.middle for letter in column)
            labels.append(replace(first, text=phrases[0].key, middle=middle))
    return labels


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
    for piece in sorted(row, key=lambda piece: piece.left):
        if not cells or not _is_close(cells[-1], piece):
            cells.append(piece)
            continue
        last = cells[-1]
        top, bottom = min(last.box[1], piece.box[1]), max(last.box[3], piece.box[3])
        text = f"{last.text} {piece.text}"[:LONGEST_CELL]
        box = last.box[0], top, piece.box[2], bottom
        cells[-1] = replace(last, text=text, box=box, right=piece.right)
    return cells


def _is_close(before: Cell, after: Cell) -> bool:
    """Two numbers are never joined, lest a quantity become the thousands of a price."""
    if before.text[-1].isdigit() and after.text[0].isdigit():
        return False
    letters = before.text.split()[-1], after.text.split()[0].partition(":")[0]
    is_spread = all(map(SQUARE_LETTER.fullmatch, letters))
    reach = SPREAD_GAP if is_spread else WORD_GAP
    return abs(after.left - before.right) < reach * min(before.size, after.size)
