"""Is a sheet blank? Any mark that somebody may have made keeps it, and so does doubt.

Specks, edges, folds, a feeder's streaks and punch holes are told by their shapes. What is left
keeps a clean sheet. Among dirt or the front's show-through, a small mark keeps it if it is a
stroke, is darker than those, or reads as a character.
"""

from collections.abc import Sequence

import numpy as np

from scanfold.read import crops, detect, ink, ppocr, show_through
from scanfold.read.blobs import BLACK, DPI, MM, PENCIL, SHORTEST_STROKE
from scanfold.read.dotted import has_dotted_writing
from scanfold.read.lines import Gray, Strip, confidence, joined
from scanfold.read.surface import LARGE, Mark, Surface, surface_of

LARGEST_PAPER = 200  # square inches, a little over A3; a larger page's size is probably a guess
A4_PIXELS = 11.7 * DPI  # such a page is judged as if it were A4
DARKEST_PAPER = 150  # grey level; a darker sheet may be a picture
STROKE = 3.8 * MM  # a longer mark that is solid is no dirt
MOST_READ = 40  # marks; a sheet with more is in doubt
LEAST_ALIKE = 4  # marks; fewer do not tell how deep creases or mirrored print are
FEW_DRAWN = 0.1  # of the marks are whole strokes, if a threshold has broken up show-through
DARKER = 1.25  # times their usual depth; a darker mark is not one of them
STANDS_OUT = 1.6  # times the depth of dirt or show-through; neither varies so much
LEGIBLE = 0.6  # the confidence from which a mark is a character
HARDLY_LEGIBLE = 0.35  # the same for a black one, which the specks around it may spoil
PLAINLY_LEGIBLE = 0.9  # the same among mirrored print, much of which reads as something


def is_blank(image: Gray, dpi: float | None = None) -> bool:
    """Judge a raster. Models are loaded only for a sheet that is nearly blank."""
    scale = A4_PIXELS / max(image.shape)
    if dpi and image.size < LARGEST_PAPER * dpi**2:
        scale = DPI / dpi
    sheet = ink.shrunk(image, scale)
    if np.median(sheet[::4, ::4]) < DARKEST_PAPER:
        return False
    surface = surface_of(sheet)
    if surface is None or any(_is_plainly_ink(mark, surface) for mark in surface.marks):
        return False
    is_clean = not surface.marks and not surface.is_dirty
    if is_clean and not ink.find_rows(sheet):  # small print is a row of specks
        return not has_dotted_writing(surface.unexplained)
    strips = detect.find_lines(sheet, detect.size_up(sheet))
    if show_through.is_on_the_back(sheet, strips):
        return _is_all_show_through(sheet, surface, strips)
    return _is_all_dirt(sheet, surface, strips)


def _is_plainly_ink(mark: Mark, surface: Surface) -> bool:
    if mark.is_staple_hole:
        return False
    if not surface.is_dirty:
        return mark.is_solid
    is_long = mark.is_solid and mark.size > STROKE and not mark.is_debris
    return is_long or mark.firm_depth > STANDS_OUT * surface.dirt_depth


def _is_all_dirt(sheet: Gray, surface: Surface, strips: Sequence[Strip]) -> bool:
    if len(surface.marks) > MOST_READ or has_dotted_writing(surface.unexplained):
        return False
    if not all(_may_be_dirt(mark, surface) for mark in surface.marks):
        return False
    if not all(_is_like_creases(mark, surface) for mark in surface.marks if mark.stroke_depth):
        return False
    if any(map(_is_broken_letter, surface.marks)):
        return False
    if any(_legibility(crops.cut(sheet, strip)) > LEGIBLE for strip in strips):
        return False
    return not any(_is_character(sheet, mark) for mark in surface.marks)


def _is_like_creases(stroke: Mark, surface: Surface) -> bool:
    """On crumpled paper, one of the many creases may happen to be unbroken."""
    if stroke.is_debris:
        return True
    broken = [mark for mark in surface.marks if not mark.stroke_depth]
    return stroke.blob.is_straight and stroke.blob.darkness <= _deepest_like(broken, or_else=0)


def _is_broken_letter(mark: Mark) -> bool:
    """A till prints in dots, which make no stroke. Dirt of that size is straight or frayed."""
    is_dirt = mark.blob.is_straight or mark.is_frayed or mark.is_staple_hole
    return mark.size > SHORTEST_STROKE and not is_dirt


def _is_character(sheet: Gray, mark: Mark) -> bool:
    """What looks like a crease or a tear has to read plainly. Black ink hardly has to."""
    needed, is_black = LEGIBLE, mark.blob.darkness >= BLACK
    if mark.is_debris or mark.is_staple_hole or (mark.blob.is_straight and not is_black):
        needed = PLAINLY_LEGIBLE
    elif is_black:
        needed = HARDLY_LEGIBLE
    return _legibility(crops.cut(sheet, _with_margin(mark.box))) > needed


def _may_be_dirt(mark: Mark, surface: Surface) -> bool:
    return mark.is_staple_hole or (surface.is_dirty and mark.size <= LARGE)


def _is_all_show_through(sheet: Gray, surface: Surface, strips: Sequence[Strip]) -> bool:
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
    return any(_is_on_the_front(crops.cut(sheet, _with_margin(box)), True) for box in apart)


def _is_whole_among_beads(sheet: Gray, surface: Surface) -> bool:
    """Black and white turns show-through into beads, as deep as ink. Whole strokes stand out."""
    if sum(mark.blob.is_drawn for mark in surface.marks) > FEW_DRAWN * len(surface.marks):
        return False
    apart = [mark for mark in surface.marks if mark.stroke_depth > PENCIL and not mark.is_debris]
    return any(
        mark.blob.is_drawn or _is_on_the_front(crops.cut(sheet, _with_margin(mark.box)), True)
        for mark in apart
    )


def _unmirrored(sheet: Gray, surface: Surface, strips: Sequence[Strip]) -> list[Mark]:
    """Return the marks that are too large or deep for scraps, and are in no mirrored line."""
    lines = [strip for strip in strips if strip.aspect > show_through.LEAST_ASPECT]
    in_lines = [one for one in surface.marks if any(_lies_in(one.box, line) for line in lines)]
    deepest = _deepest_like(in_lines, or_else=PENCIL)
    marks = [
        mark
        for mark in surface.marks
        if _is_ink_deeper_than(deepest, mark) or not _may_be_dirt(mark, surface)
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
    deepest = _deepest_like(marks, or_else=usually_deepest)
    return [mark for mark in marks if not _is_ink_deeper_than(deepest, mark)]


def _is_ink_deeper_than(depth: float, mark: Mark) -> bool:
    """A speck that lies on a pale letter is deep too, but is no stroke at that depth."""
    if mark.is_staple_hole:
        return False
    is_firm = mark.is_solid or (mark.stroke_depth > 0 and mark.blob.darkness >= BLACK)
    is_deep_stroke = mark.stroke_depth > depth or mark.firm_depth > STANDS_OUT * depth
    return is_deep_stroke or (is_firm and mark.blob.darkness > depth)


def _deepest_like(marks: Sequence[Mark], or_else: float) -> float:
    """Return how deep one more of their kind may be, if there are enough to tell."""
    if len(marks) < LEAST_ALIKE:
        return or_else
    return min(DARKER * float(np.median([mark.blob.darkness for mark in marks])), BLACK)


def _is_on_the_front(crop: Gray, has_solid_mark: bool) -> bool:
    """A scrap of mirrored print often passes for one character, but it is pale or in pieces."""
    words = ppocr.read(crop)
    characters = sum(map(str.isalnum, joined(words)))
    if not characters or confidence(words) <= PLAINLY_LEGIBLE:
        return False
    if characters == 1:
        return has_solid_mark  # a mirror tells nothing of 8 or 三
    return confidence(words) > _legibility(crop[:, ::-1])


def _is_mirrored(crop: Gray) -> bool:
    """Whether a line reads plainly, and best, in a mirror either way up."""
    mirrored = max(_legibility(crop[:, ::-1]), _legibility(crop[::-1]))
    return mirrored > max(PLAINLY_LEGIBLE, _legibility(crop))


def _lies_in(box: Strip, line: Strip) -> bool:
    thickness = box.length if line.is_steep else box.height
    return line.holds(box.x, box.y) and thickness <= line.height


def _with_margin(box: Strip) -> Strip:
    """Add the paper that the reader expects around a character."""
    height = max(box.height, min(box.length, STROKE))
    return Strip(box.x, box.y, box.length + 1.5 * height, 1.7 * height, 0.0)


def _legibility(crop: Gray) -> float:
    words = ppocr.read(np.ascontiguousarray(crop))
    return confidence(words) if any(map(str.isalnum, joined(words))) else 0.0
