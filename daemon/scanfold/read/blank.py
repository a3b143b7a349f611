"""Is a sheet blank? Any mark that somebody may have made keeps it, and so does doubt.

Specks, edges, folds, a feeder's streaks and punch holes are told by their shapes. What is left
keeps a clean sheet. Among dirt or the front's show-through, it is weighed and read first.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.read import crops, detect, ink, ppocr, show_through
from scanfold.read.lines import Gray, Strip, confidence, joined
from scanfold.read.wear import DPI, MM, Points, is_line, is_wear, streaks

A4_PIXELS = 11.7 * DPI  # a longer page is judged as if it were A4: its size may be a guess


@dataclass(frozen=True)
class Mark:
    """A blob that nothing explains by its shape."""

    box: Strip  # level
    is_solid: bool  # mostly as dark as ink
    stands_out: bool  # far darker than the sheet's other blobs

    @property
    def size(self) -> float:
        """Its longer side."""
        return max(self.box.length, self.box.height)


@dataclass(frozen=True)
class Surface:
    """What lies on a nearly empty sheet."""

    marks: list[Mark]
    is_dirty: bool  # it has so many specks that a small mark may be one more


DARKEST_PAPER = 150  # grey level; a darker sheet may be a picture
STROKE = 3.8 * MM  # a longer mark that is solid is no dirt
LARGE = 6.5 * MM  # nor is a larger one, however faint
MOST_READ = 40  # marks; a sheet with more is in doubt
LEGIBLE = 0.6  # the confidence from which a mark is a character
PLAINLY_LEGIBLE = 0.9  # the same among mirrored print, much of which reads as something


def is_blank(image: Gray, dpi: float | None = None) -> bool:
    """Judge a raster. Models are loaded only for a sheet that is nearly blank."""
    scale = min(DPI / dpi if dpi else np.inf, A4_PIXELS / max(image.shape))
    sheet = ink.shrunk(image, scale)
    if np.median(sheet[::4, ::4]) < DARKEST_PAPER:
        return False
    surface = _surface(sheet)
    if surface is None or any(_is_plainly_ink(mark, surface) for mark in surface.marks):
        return False
    is_clean = not surface.marks and not surface.is_dirty
    if is_clean and not ink.find_rows(sheet):  # small print is a row of specks
        return True
    strips = detect.find_lines(sheet, detect.size_up(sheet))
    if show_through.is_on_the_back(sheet, strips):
        return _is_all_show_through(sheet, surface, strips)
    return _is_all_dirt(sheet, surface, strips)


def _is_plainly_ink(mark: Mark, surface: Surface) -> bool:
    if not surface.is_dirty:
        return mark.is_solid
    return mark.stands_out or (mark.is_solid and mark.size > STROKE)


def _is_all_dirt(sheet: Gray, surface: Surface, strips: Sequence[Strip]) -> bool:
    if len(surface.marks) > MOST_READ:
        return False
    if not all(_may_be_dirt(mark, surface) for mark in surface.marks):
        return False
    if any(_legibility(crops.cut(sheet, strip)) > LEGIBLE for strip in strips):
        return False
    return not any(_is_character(sheet, mark) for mark in surface.marks)


def _is_character(sheet: Gray, mark: Mark) -> bool:
    """A pale dash is what creases leave, so it has to read plainly to count."""
    is_pale_dash = mark.box.height < SPECK_HEIGHT and not mark.is_solid
    needed = PLAINLY_LEGIBLE if is_pale_dash else LEGIBLE
    return _legibility(crops.cut(sheet, _with_margin(mark.box))) > needed


def _may_be_dirt(mark: Mark, surface: Surface) -> bool:
    return surface.is_dirty and mark.size <= LARGE


def _is_all_show_through(sheet: Gray, surface: Surface, strips: Sequence[Strip]) -> bool:
    solid = [mark.box for mark in surface.marks if mark.is_solid]
    for strip in strips:
        has_solid_mark = any(strip.holds(box.x, box.y) for box in solid)
        if _is_on_the_front(crops.cut(sheet, strip), has_solid_mark):
            return False
    for box in solid:
        is_apart = not any(strip.holds(box.x, box.y) for strip in strips)
        if is_apart and _is_on_the_front(crops.cut(sheet, _with_margin(box)), True):
            return False
    unexplained = [mark for mark in surface.marks if not _may_be_dirt(mark, surface)]
    for strip in strips:
        beyond = [mark for mark in unexplained if not _lies_in(mark.box, strip)]
        if len(beyond) < len(unexplained) and _is_mirrored(crops.cut(sheet, strip)):
            unexplained = beyond
    return not unexplained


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


FAINTEST_MARK = 30  # grey levels from the paper around it; pencil differs by more, grain by less
DARK_MARK = 100  # ink differs by more, and show-through by less
SHADE = 48  # an area that differs more from the rest of the paper is a picture or a hole
SPECK_HEIGHT, SPECK_WIDTH = 1.5 * MM, 2.2 * MM  # a digit of 7 points is higher, and 一 wider
MANY_MARKS = 600  # so many are writing
DIRTY_SPECKS = 1.0  # a square centimetre; with more, the paper is crumpled or the scan noisy
SOLID = 0.6  # of a pen stroke's pixels are dark, and fewer of a crease's
STANDS_OUT = 1.6  # times the depth of the darker dirt; no dirt or show-through varies so much


def _surface(sheet: Gray) -> Surface | None:
    """Find the marks. None means that there are plainly many."""
    paper = ink.paper_of(sheet)
    depth = cv2.subtract(paper, sheet)
    is_shaded = np.abs(paper.astype(np.int16) - np.median(paper[::4, ::4])) > SHADE
    is_ink = (depth > FAINTEST_MARK) | is_shaded
    is_ink[:, streaks(is_ink)] = False
    _, labels, stats, centres = map(
        np.asarray, cv2.connectedComponentsWithStats(is_ink.view(np.uint8))
    )
    widths, heights = stats[1:, cv2.CC_STAT_WIDTH], stats[1:, cv2.CC_STAT_HEIGHT]
    is_speck = (heights < SPECK_HEIGHT) & (widths < SPECK_WIDTH)
    if np.count_nonzero(~is_speck) > MANY_MARKS:
        return None
    square_centimetres = sheet.size / (10 * MM) ** 2
    is_dirty = bool(np.count_nonzero(is_speck) > DIRTY_SPECKS * square_centimetres)
    dirt_depth = np.percentile(depth[is_ink], 90) if is_dirty else np.inf

    blobs = [_points(labels, stats, int(label)) for label in np.flatnonzero(~is_speck) + 1]
    lines = [blob for blob in blobs if is_line(blob)]
    marks = []
    for blob in blobs:
        if is_wear(blob, lines, centres[1:], sheet):
            continue
        at = blob[:, 1], blob[:, 0]
        is_solid = np.mean((depth[at] > DARK_MARK) | is_shaded[at]) > SOLID
        stands_out = depth[at].max() > STANDS_OUT * dirt_depth
        marks.append(Mark(_box(blob), bool(is_solid), bool(stands_out)))
    return Surface(marks, is_dirty)


def _points(labels: npt.NDArray[np.int32], stats: npt.NDArray[np.int32], label: int) -> Points:
    left, top, width, height, _ = stats[label].tolist()
    is_own = labels[top : top + height, left : left + width] == label
    return np.asarray(np.argwhere(is_own)[:, ::-1] + (left, top))


def _box(blob: Points) -> Strip:
    left, top, width, height = cv2.boundingRect(blob.astype(np.int32))
    return Strip(left + width / 2, top + height / 2, width, height, 0.0)
