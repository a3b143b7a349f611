"""Is all that a sheet shows the print on its other side, or has something been added?"""

from collections.abc import Sequence

from scanfold.content.ocr import crops, ppocr, show_through
from scanfold.content.ocr.blobs import BLACK, PENCIL
from scanfold.content.ocr.lines import Gray, Strip, confidence, joined
from scanfold.content.ocr.mark_measures import (
    PLAINLY_LEGIBLE,
    STANDS_OUT,
    deepest_like,
    legibility,
    may_be_dirt,
    with_margin,
)
from scanfold.content.ocr.surface import Mark, Surface

FEW_DRAWN = 0.1  # of the marks are whole strokes, if a threshold has broken up show-through


def is_all_show_through(sheet: Gray, surface: Surface, strips: Sequence[Strip]) -> bool:
    """Judge a sheet whose longest lines read in a mirror."""
    if _reads_on_the_front(sheet, surface, strips) or _is_whole_among_beads(sheet, surface):
        return False
    return not _unmirrored(sheet, surface, strips)


def _reads_on_the_front(sheet: Gray, surface: Surface, strips: Sequence[Strip]) -> bool:
    """Whether any line, or any solid mark apart from the lines, reads the right way round."""
    solid = [mark.box for mark in surface.marks if mark.is_solid]
    for strip in strips:
        has_solid_mark = any(strip.holds(box.x, box.y) for box in solid)
        if _is_on_the_front(crops.cut(sheet, strip), has_solid_mark):
            return True
    apart = (box for box in solid if not any(strip.holds(box.x, box.y) for strip in strips))
    return any(_is_on_the_front(crops.cut(sheet, with_margin(box)), True) for box in apart)


def _is_whole_among_beads(sheet: Gray, surface: Surface) -> bool:
    """Black and white turns show-through into beads, as deep as ink. Whole strokes stand out."""
    if sum(mark.blob.is_drawn for mark in surface.marks) > FEW_DRAWN * len(surface.marks):
        return False
    apart = [mark for mark in surface.marks if mark.stroke_depth > PENCIL and not mark.is_debris]
    return any(
        mark.blob.is_drawn or _is_on_the_front(crops.cut(sheet, with_margin(mark.box)), True)
        for mark in apart
    )


def _unmirrored(sheet: Gray, surface: Surface, strips: Sequence[Strip]) -> list[Mark]:
    """Return the marks that are too large or deep for scraps, and are in no mirrored line."""
    lines = [strip for strip in strips if strip.aspect > show_through.LEAST_ASPECT]
    in_lines = [one for one in surface.marks if any(_lies_in(one.box, line) for line in lines)]
    deepest = deepest_like(in_lines, or_else=PENCIL)
    marks = [
        mark
        for mark in surface.marks
        if _is_ink_deeper_than(deepest, mark) or not may_be_dirt(mark, surface)
    ]
    for strip in strips:
        letters = _letters_of(strip, surface, deepest)
        others = [mark for mark in marks if mark not in letters]
        if len(others) < len(marks) and _is_mirrored(crops.cut(sheet, strip)):
            marks = others
    return marks


def _letters_of(line: Strip, surface: Surface, usually_deepest: float) -> list[Mark]:
    """Return the marks in a line, but for those that somebody may have written across it."""
    marks = [mark for mark in surface.marks if _lies_in(mark.box, line)]
    deepest = deepest_like(marks, or_else=usually_deepest)
    return [mark for mark in marks if not _is_ink_deeper_than(deepest, mark)]


def _is_ink_deeper_than(depth: float, mark: Mark) -> bool:
    """A speck that lies on a pale letter is deep too, but is no stroke at that depth."""
    if mark.is_staple_hole:
        return False
    is_firm = mark.is_solid or (mark.stroke_depth > 0 and mark.blob.darkness >= BLACK)
    is_deep_stroke = mark.stroke_depth > depth or mark.firm_depth > STANDS_OUT * depth
    return is_deep_stroke or (is_firm and mark.blob.darkness > depth)


def _is_on_the_front(crop: Gray, has_solid_mark: bool) -> bool:
    """A scrap of mirrored print often passes for one character, but it is pale or in pieces."""
    words = ppocr.read(crop)
    characters = sum(map(str.isalnum, joined(words)))
    if not characters or confidence(words) <= PLAINLY_LEGIBLE:
        return False
    if characters == 1:
        return has_solid_mark  # a mirror tells nothing of 8 or 三
    return confidence(words) > legibility(crop[:, ::-1])


def _is_mirrored(crop: Gray) -> bool:
    """Whether a line reads plainly, and best, in a mirror either way up."""
    mirrored = max(legibility(crop[:, ::-1]), legibility(crop[::-1]))
    return mirrored > max(PLAINLY_LEGIBLE, legibility(crop))


def _lies_in(box: Strip, line: Strip) -> bool:
    thickness = box.length if line.is_steep else box.height
    return line.holds(box.x, box.y) and thickness <= line.height
