"""May a sheet be dropped as blank? Any mark that somebody may have made keeps it, as does doubt.

Specks, edges, folds, a feeder's streaks and holes are told by their shapes. What is left keeps a
clean sheet. Among dirt or the front's show-through, a small mark keeps it if it is a stroke, is
darker than those, or reads as a character.
"""

from collections.abc import Sequence

import numpy as np

from scanfold.content.blank.blobs import BLACK, DPI, MM, PENCIL, SHORTEST_STROKE
from scanfold.content.blank.dotted import has_dotted_writing
from scanfold.content.blank.surface import LARGE, Mark, Surface, surface_of
from scanfold.content.ocr import crops, detect, ink, ppocr, show_through
from scanfold.content.ocr.lines import Gray, Strip, confidence, joined

LARGEST_PAPER = 200  # square inches, a little over A3; a larger page's size is probably a guess
A4_PIXELS = 11.7 * DPI  # such a page is judged as if it were A4
DARKEST_PAPER = 150  # grey level; a darker sheet may be a picture
MOST_READ = 40  # marks; a sheet with more is in doubt
LEGIBLE = 0.6  # the confidence from which a mark is a character
HARDLY_LEGIBLE = 0.35  # the same for a black one, which the specks around it may spoil
PLAINLY_LEGIBLE = 0.9  # the same for a fibre or mirrored print, which often read as something
STROKE = 3.8 * MM  # a longer mark that is solid is no dirt
STANDS_OUT = 1.6  # times the depth of dirt or show-through; neither varies so much
DARKEST_SHOW_THROUGH = 90  # grey levels from the paper; a deeper stroke may be on this side
LEAST_LETTERS = 4  # fewer do not tell how deep mirrored print is
DARKER = 1.25  # times its usual depth; a darker stroke is no part of it


def is_blank(image: Gray, dpi: float | None = None) -> bool:
    """Judge a raster. Models are loaded only for a sheet that is nearly blank."""
    sheet = at_usual_size(image, dpi)
    if np.median(sheet[::4, ::4]) < DARKEST_PAPER:
        return False
    surface = surface_of(sheet)
    if surface is None or any(_is_plainly_ink(mark, surface) for mark in surface.marks):
        return False
    is_clean = not surface.marks and not surface.is_dirty
    if is_clean and not ink.find_rows(sheet):  # small print is a row of specks
        return not has_dotted_writing(surface.unexplained)
    strips = detect.find_lines(sheet, detect.size_up(sheet).at_most(1))
    if show_through.is_on_the_back(sheet, strips):
        return _is_all_show_through(sheet, surface, strips)
    return _is_all_dirt(sheet, surface, strips)


def at_usual_size(image: Gray, dpi: float | None) -> Gray:
    """Scale a raster to `DPI`. One whose resolution is unknown or unlikely is taken for A4."""
    if dpi and image.size < LARGEST_PAPER * dpi**2:
        return ink.shrunk(image, DPI / dpi)
    return ink.shrunk(image, A4_PIXELS / max(image.shape))


def _is_plainly_ink(mark: Mark, surface: Surface) -> bool:
    if mark.is_staple_hole:
        return False
    if not surface.is_dirty:
        return mark.is_solid
    is_long = mark.is_solid and mark.size > STROKE
    return is_long or mark.firm_depth > STANDS_OUT * surface.dirt_depth


def _may_be_dirt(mark: Mark, surface: Surface) -> bool:
    return mark.is_staple_hole or (surface.is_dirty and mark.size <= LARGE)


def _is_all_dirt(sheet: Gray, surface: Surface, strips: Sequence[Strip]) -> bool:
    if len(surface.marks) > MOST_READ or has_dotted_writing(surface.unexplained):
        return False
    if any(mark.stroke_depth or not _may_be_dirt(mark, surface) for mark in surface.marks):
        return False
    if any(_legibility(crops.cut(sheet, strip)) > LEGIBLE for strip in strips):
        return False
    return not any(_is_character(sheet, mark) for mark in surface.marks)


def _is_character(sheet: Gray, mark: Mark) -> bool:
    """Whether a mark reads as a character, or has the size of one that a till printed in dots."""
    is_black = mark.blob.darkness >= BLACK
    if mark.is_staple_hole or (mark.blob.is_straight and not is_black):
        needed = PLAINLY_LEGIBLE
    elif mark.size > SHORTEST_STROKE and not mark.blob.is_straight:
        return True
    else:
        needed = HARDLY_LEGIBLE if is_black else LEGIBLE
    height = max(mark.box.height, min(mark.box.length, STROKE))
    with_paper = Strip(mark.box.x, mark.box.y, mark.box.length + 1.5 * height, 1.7 * height, 0.0)
    return _legibility(crops.cut(sheet, with_paper)) > needed


def _is_all_show_through(sheet: Gray, surface: Surface, strips: Sequence[Strip]) -> bool:
    """Whether each mark is a pale letter of a mirrored line, or pale dirt.

    Black and white makes show-through as dark as ink, so such a sheet stays.
    """
    marks = [mark for mark in surface.marks if not mark.is_staple_hole]
    if any(mark.is_solid or mark.stroke_depth > DARKEST_SHOW_THROUGH for mark in marks):
        return False
    letters = [mark for mark in marks if any(_lies_in(mark.box, strip) for strip in strips)]
    deepest = float(PENCIL)
    if len(letters) >= LEAST_LETTERS:
        deepest = DARKER * float(np.median([mark.blob.darkness for mark in letters]))
    if any(mark.stroke_depth > deepest or mark.firm_depth > STANDS_OUT * deepest for mark in marks):
        return False
    unexplained = [mark for mark in marks if not _may_be_dirt(mark, surface)]
    for strip in strips:
        crop = crops.cut(sheet, strip)
        straight = _legibility(crop, least_characters=2)  # a mirror tells nothing of 8 or 三
        others = [mark for mark in unexplained if not _lies_in(mark.box, strip)]
        if straight <= PLAINLY_LEGIBLE and len(others) == len(unexplained):
            continue
        mirrored = max(_legibility(crop[:, ::-1]), _legibility(crop[::-1]))
        if straight > max(PLAINLY_LEGIBLE, mirrored):
            return False
        if mirrored > PLAINLY_LEGIBLE:
            unexplained = others
    return not unexplained


def _lies_in(box: Strip, line: Strip) -> bool:
    thickness = box.length if line.is_steep else box.height
    return line.holds(box.x, box.y) and thickness <= line.height


def _legibility(crop: Gray, least_characters: int = 1) -> float:
    """Return how surely a crop reads as letters or digits, from 0 to 1.

    It keeps its margins, since a speck that is enlarged to a line's height reads as a character.
    """
    words = ppocr.read(np.ascontiguousarray(crop), trims=False)
    return confidence(words) if sum(map(str.isalnum, joined(words))) >= least_characters else 0.0
