"""The text of a searchable page: its layer and its real text together, less what is garbled."""

import heapq
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import pymupdf

from scanfold.classify.signals import OUR_FONT, has_our_layer, measure, runs
from scanfold.pdf.render import unrotated

FLAGS = (
    pymupdf.TEXT_PRESERVE_WHITESPACE
    | pymupdf.TEXT_MEDIABOX_CLIP
    | pymupdf.TEXT_CID_FOR_UNKNOWN_UNICODE
)
PARAGRAPH_GAP = 1.1  # line heights of space between two lines

Line = tuple[pymupdf.Rect, str]


def page_text(page: pymupdf.Page) -> str:
    """Return our layer's lines and the page's own, each in their order, merged by height."""
    junk = _garbled_places(page) if has_our_layer(page) else []
    ours: list[Line] = []
    real: list[Line] = []
    for block in page.get_text("dict", flags=FLAGS)["blocks"]:
        for line in block["lines"]:
            box = pymupdf.Rect(line["bbox"]) * page.rotation_matrix
            our_text = _text(span for span in line["spans"] if span["font"] == OUR_FONT)
            real_text = _text(
                span
                for span in line["spans"]
                if span["font"] != OUR_FONT and not _lies_in(span["bbox"], junk)
            )
            if our_text:
                ours.append((box, our_text))
            if real_text:
                real.append((box, real_text))
    return _laid_out(list(heapq.merge(ours, real, key=lambda line: line[0].y0)))


def _text(spans: Iterable[dict[str, Any]]) -> str:
    return "".join(span["text"] for span in spans).strip()


def _garbled_places(page: pymupdf.Page) -> list[pymupdf.Rect]:
    """Return where OCR has read real text again: the garbled fonts, and the hidden text."""
    with unrotated(page):
        structure = measure(page)
        if not structure.suspect_fonts:
            return []
        from scanfold.classify.sample import garbled_fonts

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


def _laid_out(lines: list[Line]) -> str:
    if not lines:
        return ""
    _, first = lines[0]
    rest = (_separator(before, box) + text for (before, _), (box, text) in pairwise(lines))
    return first + "".join(rest)


def _separator(before: pymupdf.Rect, box: pymupdf.Rect) -> str:
    """Keep a table's row on one line, and part paragraphs by an empty one."""
    size = min(box.height, box.width, before.height, before.width)
    same_row = (
        box.width > box.height / 2
        and abs(box.y0 + box.y1 - before.y0 - before.y1) < size
        and box.height < 3 * size
    )
    if same_row:
        return " "
    return "\n\n" if box.y0 - before.y1 > PARAGRAPH_GAP * size else "\n"
