"""Cutting a page's lines into cells: runs of text without a wide gap."""

import re
import statistics
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import pymupdf

from scanfold.content.fields.labels import PARTIES, Meaning, labels_in
from scanfold.content.fields.layout import NEXT_ROW, SAME_LINE, Cell, Sheet
from scanfold.content.fields.spelling import SQUARE_LETTER
from scanfold.content.text.extract import TextLine, page_lines

MOST_CHARACTERS = 30_000  # a page with more is no letter or invoice, and is not looked at
MOST_CELLS = 600  # of a fuller page, the top and the bottom are kept
LONGEST_CELL = 300  # characters; the rest is cut off
LEVEL = 0.9  # the cosine below which a line runs another way than the page's text
LONG_LINE = 12  # characters from which a line's slant is exact
WORD_GAP = 1.0  # font sizes; a wider gap parts two cells
MOST_LETTERS = 150  # single letters that are tried as parts of an upright label
PIECE = re.compile(r"\S+(?:\s{1,2}\S+|\s+:\S*)*")  # three spaces end it, but not before a colon
WORD_AND_SPACE = re.compile(r"(\S+)(\s*)")
# Other programs' OCR layers have signs of other scripts for zeros, capitals and points.
FALSE_ZERO = re.compile("(?<=[0-9])[٥๐]|[٥๐]+(?=[0-9])")
GREEK_TWINS = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEZHIKMNOPTYX")
FALSE_POINT = re.compile("(?<=[0-9])。(?=[0-9])")


def sheet_of(page: pymupdf.Page, number: int) -> Sheet:
    """Return the cells of a page."""
    lines = page_lines(page)
    if sum(len(line.text) for line in lines) > MOST_CHARACTERS:
        lines = []
    slant = _slant(lines)
    level = [line for line in lines if (line.direction / slant).real > LEVEL and line.size > 0]
    pieces = [piece for line in level for piece in _pieces(line, number, slant)]
    for line in lines:
        runs_downwards = (line.direction / slant).imag > LEVEL
        if runs_downwards and _names_party(line.text):
            pieces += _pieces(line, number, slant)
    pieces.sort(key=lambda piece: piece.middle)
    if len(pieces) > MOST_CELLS:
        pieces = pieces[: MOST_CELLS // 2] + pieces[-MOST_CELLS // 2 :]
    cells = [cell for row in _rows(_with_upright_labels(pieces)) for cell in _joined(row)]
    return Sheet(number, cells, page.rect.height)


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
        return text[0] + "   " + _closed_up(text[1:])
    return _closed_up(text)


def _closed_up(text: str) -> str:
    """Chinese, Japanese and Korean labels are often spread out, with a space after each letter."""
    words = WORD_AND_SPACE.findall(text)
    closed = text[: len(text) - len(text.lstrip())]
    for (word, space), (following, _) in pairwise([*words, ("", "")]):
        closed += word if _is_spread(word, following) else word + space
    return closed


def _is_spread(word: str, following: str) -> bool:
    is_one_letter = SQUARE_LETTER.fullmatch(word)
    one_follows = SQUARE_LETTER.match(following) and not SQUARE_LETTER.match(following, 1)
    return bool(is_one_letter and one_follows)


def _is_name_field(text: str) -> bool:
    return Meaning.NAME in _opening_meanings(text)


def _opening_meanings(text: str) -> frozenset[Meaning]:
    labels = labels_in(text[:LONG_LINE])
    return labels[0].meanings if labels and labels[0].start == 0 else frozenset()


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
            replaced |= dict.fromkeys(column)  # None drops a letter
            replaced[first] = replace(first, text=text[: len(column)])
    kept = (replaced.get(piece, piece) for piece in pieces)
    return [piece for piece in kept if piece]


def _names_party(text: str) -> bool:
    return bool(SQUARE_LETTER.match(text)) and not _opening_meanings(text).isdisjoint(PARTIES)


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
    last_word = ""
    for piece in sorted(row, key=lambda piece: piece.left):
        is_spread = _is_spread(last_word, piece.text)
        last_word = piece.text.split()[-1]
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
