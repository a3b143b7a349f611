"""The text of a searchable page: its layer and its real text together, without what is garbled."""

import heapq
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
    junk = _garbled_places(page) if has_our_layer(page) else []
    ours: list[Line] = []
    real: list[Line] = []
    for block in page.get_text("dict", flags=FLAGS)["blocks"]:
        for line in block["lines"]:
            for lines, spans in ((ours, _in_layer(line, True)), (real, _in_layer(line, False))):
                kept = [span for span in spans if lines is ours or not _lies_in(span["bbox"], junk)]
                if text := "".join(span["text"] for span in kept).strip():
                    lines.append((pymupdf.Rect(line["bbox"]) * page.rotation_matrix, text))
    return _laid_out(list(heapq.merge(ours, real, key=lambda line: line[0].y0)))


def _in_layer(line: dict[str, Any], wanted: bool) -> list[dict[str, Any]]:
    return [span for span in line["spans"] if (span["font"] == OUR_FONT) is wanted]


def _garbled_places(page: pymupdf.Page) -> list[pymupdf.Rect]:
    """Return where OCR has read real text again: the garbled fonts, and what stood in their lines."""
    with unrotated(page):
        structure = measure(page)
        if not structure.suspect_fonts:
            return []
        from scanfold.classify.sample import garbled_fonts

        if not (fonts := garbled_fonts(page, structure)):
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
    """Keep a table's row on one line, and part paragraphs by an empty one."""
    parts = []
    for (before, _), (box, text) in zip([(None, ""), *lines], lines, strict=False):
        if before is None:
            parts.append(text)
            continue
        size = min(box.height, box.width, before.height, before.width)
        level = (
            box.width > box.height / 2
            and abs(box.y0 + box.y1 - before.y0 - before.y1) < size
            and box.height < 3 * size
        )
        apart = box.y0 - before.y1 > PARAGRAPH_GAP * size
        parts.append((" " if level else "\n\n" if apart else "\n") + text)
    return "".join(parts)
