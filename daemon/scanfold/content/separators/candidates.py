"""Choosing the pages to search for a separator's code, so that plain text is never rendered."""

from collections.abc import Collection

import pymupdf

from scanfold.report import Kind, Page

MOST_CHARACTERS = 2000  # of real text; a page with more is content, whatever code it has
LEAST_PATHS = 20  # a drawn code has more bars or squares, or else they are all one path
SMALLEST_CODE = 40  # points, of the longer side of such a path; a bullet or a tick is smaller
BACKGROUND = 0.9  # of the page; a larger shape is its background or its frame
THINNEST_CODE = 10  # points, of its shorter side; a rule is thinner


def may_show_code(page: pymupdf.Page, entry: Page, separators: Collection[str]) -> bool:
    """Whether a page may show a code, judged without rendering it."""
    if entry.kind is not Kind.TEXT:
        return entry.kind is not Kind.BLANK
    if int(entry.signals.get("visible_chars", 0)) > MOST_CHARACTERS:
        return False
    painted = page.get_bboxlog()
    if any(what in ("fill-image", "fill-imgmask") for what, _ in painted):
        return True
    paths = (pymupdf.Rect(box) for what, box in painted if what.endswith("-path"))
    shapes = [path for path in paths if path.get_area() < BACKGROUND * page.rect.get_area()]
    if len(shapes) >= LEAST_PATHS or any(map(_has_size_of_code, shapes)):
        return True
    text = page.get_text()
    return any(f"*{value}*" in text for value in separators)  # as a Code 39 font spells it


def _has_size_of_code(shape: pymupdf.Rect) -> bool:
    shorter, longer = sorted((shape.width, shape.height))
    return bool(shorter > THINNEST_CODE and longer > SMALLEST_CODE)
