"""Is a sheet blank? Any mark that somebody may have made keeps it, and so does doubt.

Specks, edges, folds, a feeder's streaks and punch holes are told by their shapes. What is left
keeps a clean sheet. Among dirt or the front's show-through, a small mark keeps it if it is a
stroke, is darker than those, or reads as a character.
"""

from collections.abc import Sequence

import numpy as np

from scanfold.content.ocr import crops, detect, ink, show_through
from scanfold.content.ocr.blank_back import is_all_show_through
from scanfold.content.ocr.blobs import BLACK, DPI, SHORTEST_STROKE
from scanfold.content.ocr.dotted import has_dotted_writing
from scanfold.content.ocr.lines import Gray, Strip
from scanfold.content.ocr.mark_measures import (
    PLAINLY_LEGIBLE,
    STANDS_OUT,
    STROKE,
    deepest_like,
    legibility,
    may_be_dirt,
    with_margin,
)
from scanfold.content.ocr.surface import Mark, Surface, surface_of

LARGEST_PAPER = 200  # square inches, a little over A3; a larger page's size is probably a guess
A4_PIXELS = 11.7 * DPI  # such a page is judged as if it were A4
DARKEST_PAPER = 150  # grey level; a darker sheet may be a picture
MOST_READ = 40  # marks; a sheet with more is in doubt
LEGIBLE = 0.6  # the confidence from which a mark is a character
HARDLY_LEGIBLE = 0.35  # the same for a black one, which the specks around it may spoil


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
        return is_all_show_through(sheet, surface, strips)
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
    if not all(may_be_dirt(mark, surface) for mark in surface.marks):
        return False
    if not all(_is_like_creases(mark, surface) for mark in surface.marks if mark.stroke_depth):
        return False
    if any(map(_is_broken_letter, surface.marks)):
        return False
    if any(legibility(crops.cut(sheet, strip)) > LEGIBLE for strip in strips):
        return False
    return not any(_is_character(sheet, mark) for mark in surface.marks)


def _is_like_creases(stroke: Mark, surface: Surface) -> bool:
    """On crumpled paper, one of the many creases may happen to be unbroken."""
    if stroke.is_debris:
        return True
    broken = [mark for mark in surface.marks if not mark.stroke_depth]
    return stroke.blob.is_straight and stroke.blob.darkness <= deepest_like(broken, or_else=0)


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
    return legibility(crops.cut(sheet, with_margin(mark.box))) > needed
