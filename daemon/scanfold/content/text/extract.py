"""Extracting a searchable page's text: our layer and its real text, without garbled fonts."""

import heapq
from collections.abc import Callable, Iterable
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pymupdf

from scanfold.content.classify.signals import OUR_FONT, has_our_layer, measure, runs
from scanfold.content.pdf.render import unrotated
from scanfold.content.text.covered import cover_test
from scanfold.types import Box

FLAGS = (
    pymupdf.TEXT_PRESERVE_WHITESPACE
    | pymupdf.TEXT_MEDIABOX_CLIP
    | pymupdf.TEXT_CID_FOR_UNKNOWN_UNICODE
)
PARAGRAPH_GAP = 1.1  # line heights of space between two lines
SAME_ROW = 0.5  # line heights; a line that starts closer to another's baseline continues its row
PARALLEL = 0.95  # the cosine above which two lines run the same way
FIRST_CJK = 0x2E80  # from this code point on, each character is a word


class TextLine(NamedTuple):
    """A line of a page's text, in the frame of the page as it is shown."""

    text: str
    box: pymupdf.Rect
    start: complex  # of its baseline, as x + iy
    direction: complex  # likewise, of length 1
    size: float


def page_text(page: pymupdf.Page) -> str:
    """Return the page's text, with a table's row on one line."""
    return _laid_out(page_lines(page))


def page_lines(page: pymupdf.Page) -> list[TextLine]:
    """Return our layer's lines and the page's own, each in their order, merged by height."""
    is_covered = cover_test(page)
    # Each character's box is needed only to find covered words, and takes most of the time.
    blocks = page.get_text("rawdict" if is_covered else "dict", flags=FLAGS)["blocks"]
    all_lines = [line for block in blocks for line in block["lines"]]
    has_own_text = any(span["font"] != OUR_FONT for line in all_lines for span in line["spans"])
    garbled = _garbled_places(page) if has_own_text and has_our_layer(page) else []
    turn = page.rotation_matrix if page.rotation else None
    found: dict[bool, list[TextLine]] = {True: [], False: []}
    for line in all_lines:
        for is_ours, lines in found.items():
            spans = [span for span in line["spans"] if (span["font"] == OUR_FONT) is is_ours]
            if garbled and not is_ours:
                spans = [span for span in spans if not _lies_in(span["bbox"], garbled)]
            text = _visible_text(spans, is_ours, is_covered)
            if text:
                lines.append(_line(turn, line, spans, text))
    return list(heapq.merge(*found.values(), key=lambda line: line.box.y0))


def _line(
    turn: pymupdf.Matrix | None, line: dict[str, Any], spans: list[dict[str, Any]], text: str
) -> TextLine:
    size = max(span["size"] for span in spans)
    if turn is None:
        origin, direction = complex(*spans[0]["origin"]), complex(*line["dir"])
        return TextLine(text, pymupdf.Rect(line["bbox"]), origin, direction, size)
    start = pymupdf.Point(spans[0]["origin"])
    ahead, start = (start + line["dir"]) * turn, start * turn
    box = pymupdf.Rect(line["bbox"]) * turn
    return TextLine(text, box, complex(*start), complex(*(ahead - start)), size)


def _visible_text(
    spans: Iterable[dict[str, Any]], is_ours: bool, is_covered: Callable[[Box, bool], bool] | None
) -> str:
    """Return a line's text without the words that are covered."""
    if is_covered is None:
        return "".join(span["text"] for span in spans).strip()
    chars = [char for span in spans for char in span["chars"]]
    text = ""
    for is_letters, group in groupby(chars, lambda char: " " < char["c"] < chr(FIRST_CJK)):
        for word in [list(group)] if is_letters else [[char] for char in group]:
            lefts, tops, rights, bottoms = zip(*(char["bbox"] for char in word), strict=True)
            letters = "".join(char["c"] for char in word)
            box = min(lefts), min(tops), max(rights), max(bottoms)
            if not any(map(str.isalnum, letters)) or not is_covered(box, is_ours):
                text += letters
    return text.strip()


def _garbled_places(page: pymupdf.Page) -> list[pymupdf.Rect]:
    """Return where OCR has read real text again: the garbled fonts, and the hidden text."""
    with unrotated(page):
        structure = measure(page)
        if not structure.suspect_fonts:
            return []
        from scanfold.content.classify.sample import garbled_fonts

        fonts = garbled_fonts(page, structure)
        if not fonts:
            return []
    found = [
        *(run for run in runs(structure.visible) if run.font in fonts),
        *runs(structure.hidden),
    ]
    return [pymupdf.Rect(run.box) for run in found]


def _lies_in(box: tuple[float, ...], places: list[pymupdf.Rect]) -> bool:
    middle = pymupdf.Point(box[0] + box[2], box[1] + box[3]) / 2
    return any(middle in place for place in places)


def _laid_out(lines: list[TextLine]) -> str:
    rest = (_separator(before, line) + line.text for before, line in pairwise(lines))
    return "".join([lines[0].text, *rest]) if lines else ""


def _separator(before: TextLine, line: TextLine) -> str:
    """Return a space within a table's row, an empty line between paragraphs, or a line break."""
    longer = max(before, line, key=lambda either: len(either.text))  # its slant is more exact
    below = ((line.start - before.start) / (longer.direction or 1)).imag
    size = min(before.size, line.size)
    is_parallel = (line.direction * before.direction.conjugate()).real > PARALLEL
    if is_parallel and abs(below) < SAME_ROW * max(before.size, line.size):
        return " "
    return "\n\n" if below - line.size > PARAGRAPH_GAP * size else "\n"
