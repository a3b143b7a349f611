"""A page's text as rows of cells, got as cheaply as possible.

The fields look at four pages with care. This looks at many pages and quotes none of them, so it
skips the search for covered words and garbled fonts, which takes most of that time.
"""

import statistics
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

import pymupdf

from scanfold.content.fields.cells import LEVEL, LONGEST_CELL, MOST_CELLS, PIECE
from scanfold.content.fields.layout import SAME_ROW, Cell
from scanfold.content.text.extract import FLAGS


class PageRows(NamedTuple):
    """A page's rows from top to bottom, with the page turned so that its text is level."""

    rows: list[list[Cell]]
    width: float
    height: float


def rows_of(page: pymupdf.Page) -> PageRows:
    """Return a page's rows. Each cell counts as standing on a first page."""
    blocks = page.get_text("dict", flags=FLAGS)["blocks"]
    lines = [line for block in blocks for line in block["lines"]]
    slant = _slant(lines)
    paper = page.rect * page.derotation_matrix
    size = complex(paper.width, paper.height)
    upright = abs(slant.real) > abs(slant.imag)
    width, height = (size.real, size.imag) if upright else (size.imag, size.real)
    shift = complex(width, height) / 2 - size / 2 / slant
    cells = sorted(
        (cell for line in lines for cell in _cells(line, slant, shift)), key=lambda it: it.middle
    )
    if len(cells) > MOST_CELLS:
        cells = cells[: MOST_CELLS // 2] + cells[-MOST_CELLS // 2 :]
    rows: list[list[Cell]] = []
    for cell in cells:
        if not rows or cell.middle - rows[-1][0].middle > SAME_ROW * cell.size:
            rows.append([])
        rows[-1].append(cell)
    return PageRows([sorted(row, key=lambda cell: cell.left) for row in rows], width, height)


def _slant(lines: list[dict[str, Any]]) -> complex:
    """Return the direction in which most lines run."""
    directions = [line["dir"] for line in lines] or [(1, 0)]
    slant = complex(*map(statistics.median, zip(*directions, strict=True)))
    return slant / abs(slant) if slant else 1


def _cells(line: dict[str, Any], slant: complex, shift: complex) -> Iterator[Cell]:
    text = "".join(span["text"] for span in line["spans"])[:LONGEST_CELL]
    text = unicodedata.normalize("NFKC", text).strip()[:LONGEST_CELL]
    size = max((span["size"] for span in line["spans"]), default=0)
    if not size or (complex(*line["dir"]) / slant).real < LEVEL:
        return
    x0, y0, x1, y1 = box = line["bbox"]
    centre = complex(x0 + x1, y0 + y1) / 2 / slant + shift
    half = (x1 - x0 if abs(slant.real) > abs(slant.imag) else y1 - y0) / 2
    whole = Cell(text, 1, box, centre.real - half, centre.real + half, centre.imag, size)
    for piece in PIECE.finditer(text) if "   " in text else ():
        yield whole.part(*piece.span())
    if text and "   " not in text:
        yield whole
