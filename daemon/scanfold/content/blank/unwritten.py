"""Is there nothing to read on a page: only show-through, dirt or the feeder's backing?

Such a page gets no words and no review. It is not dropped for that, so this asks for less
certainty than `paper.is_blank` does.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from scanfold.content.blank.blobs import MM, outline_length
from scanfold.content.blank.paper import at_usual_size
from scanfold.content.blank.surface import DARK_MARK, LARGE, SHADE, Mark, surface_of
from scanfold.content.blank.wear import WINDING
from scanfold.content.ocr import crops, detect, ink, show_through
from scanfold.content.ocr.lines import UNREAD_SHARE, Gray, Line, Reading, Strip, confidence
from scanfold.languages import HAN, LATIN

SURE_LINE = 0.9  # the confidence from which a line is print, on this side or the other
SURE_SCRAP = 0.95  # the same for a character or two, as which dirt often reads
SCRAP = 2  # letters or digits
PLAINLY_PRINTED = 3  # so many lines on a page that reads well need no closer look
ODD_DIRT = 0.25  # of the marks on dirty paper may look like small characters
LARGEST_SCALE = 0.7  # for finding lines; a closer look sees the pieces of letters as lines
LINES_TRIED = 4  # that are read in a mirror


def is_unwritten(image: Gray, dpi: float, reading: Reading) -> bool:
    """Judge a raster, given what was read on it."""
    reads_well = confidence(reading.words) > SURE_LINE and reading.unread < UNREAD_SHARE
    sure = [line for line in reading.lines if _is_sure(line)]
    long = [line for line in sure if _letters(line) > SCRAP]
    if reads_well and len(long) >= PLAINLY_PRINTED:
        return False
    if any(_is_on_the_front(image, line) for line in long[:LINES_TRIED]):
        return False
    sheet = _without_backing(at_usual_size(image, dpi))
    surface = None if sheet is None else surface_of(sheet, most_marks=MOST_MARKS)
    if sheet is None or surface is None or any(map(_is_picture, surface.marks)):
        return False
    size = detect.size_up(sheet).at_most(LARGEST_SCALE)
    lines = show_through.longest(detect.find_lines(sheet, size))[:LINES_TRIED]
    if lines:
        return _is_show_through(sheet, lines, surface.marks)
    is_mostly_sure = bool(long) or 2 * len(sure) > len(reading.lines)
    if is_mostly_sure or (size.has_writing and not surface.is_dirty):
        return False
    others = [mark for mark in surface.marks if not _is_dirt(mark)]
    are_few = len(others) <= ODD_DIRT * len(surface.marks)
    return are_few and all(mark.size < LARGE for mark in others)


def _letters(line: Line) -> int:
    return sum(map(str.isalnum, line.text))


def _is_sure(line: Line) -> bool:
    needed = SURE_LINE if _letters(line) > SCRAP else SURE_SCRAP
    return _letters(line) > 0 and confidence(line.words) >= needed


def _is_on_the_front(image: Gray, line: Line) -> bool:
    """Whether a line reads worse in a mirror. Some words do not: TOTAL is read as JATOT."""
    if line.script not in (LATIN, HAN):
        return True
    strip = line.strip
    with_margin = Strip(strip.x, strip.y, strip.length, 1.5 * strip.height, strip.angle)
    straight, mirrored = show_through.legibility([crops.middle(crops.cut(image, with_margin))])
    return straight > mirrored + show_through.MIRROR_MARGIN


MOST_MARKS = 5000  # a page of print that shows through in pieces has fewer
PLAINLY_MIRRORED = 0.8  # the merit in a mirror that handwriting and unknown scripts never reach
HARDLY_MIRRORED = 0.25  # and the merit that blurred print does not reach
LEAST_MARGIN = 0.05  # of merit, by which print in pieces reads better in a mirror
LOWEST_SCRAWL = 2.5 * MM  # a lower stroke may be a rule that shows through
WHOLE_LETTERS = 0.1  # of the marks are unbroken curves in writing, and fewer in show-through


def _is_show_through(sheet: Gray, lines: Sequence[Strip], marks: Sequence[Mark]) -> bool:
    """Whether a sheet's lines are those of its other side, and nobody has written beside them."""
    drawn = [mark for mark in marks if mark.blob.is_drawn]
    scrawls = (mark for mark in drawn if min(mark.box.length, mark.box.height) > LOWEST_SCRAWL)
    if any(mark.size > LARGE and not _is_dirt(mark) for mark in scrawls):
        return False
    straight, mirrored = show_through.legibility(show_through.samples(sheet, lines))
    if mirrored > max(PLAINLY_MIRRORED, straight + show_through.MIRROR_MARGIN):
        return True
    if sum(not mark.blob.is_straight for mark in drawn) > WHOLE_LETTERS * len(marks):
        return False
    is_faint = all(show_through.contrast(sheet, line) < show_through.FAINT for line in lines)
    is_illegible = is_faint and straight < HARDLY_MIRRORED
    return is_illegible or mirrored > max(HARDLY_MIRRORED, straight + LEAST_MARGIN)


THICKEST_PEN = 1.5 * MM  # a thicker mark is a stain or a blot
DUSTY = 3  # so many specks lie around a spot of dust or toner, and seldom around a character
LARGEST_STAIN = 30 * MM  # a larger patch is a picture


def _is_dirt(mark: Mark) -> bool:
    """Whether a mark is a stain, a crease, a crumb or a spot of dust, and nothing written."""
    blob = mark.blob
    if _thickness(mark) > THICKEST_PEN:
        return blob.darkness <= DARK_MARK + 1 or mark.size < LARGE
    if mark.size > LARGE:
        return not blob.is_drawn and outline_length(blob.core, MM / 2) < WINDING * blob.length
    return not blob.is_drawn or mark.is_staple_hole or mark.specks_around >= DUSTY


def _is_picture(mark: Mark) -> bool:
    return mark.size > LARGEST_STAIN and _thickness(mark) > LARGE


def _thickness(mark: Mark) -> float:
    core = np.pad(mark.blob.core, 1).view(np.uint8)
    return 2 * float(cv2.distanceTransform(core, cv2.DIST_L2, 3).max())


PAPER_QUANTILE = 0.97  # of a page's greys; even a small receipt on a backing is that light
DARKEST_PAPER = 130  # grey level; a darker page is a picture
RECTANGULAR = 0.75  # of the rectangle around it; a sheet with shadows and torn corners fills more
NARROWEST_SHEET = 25 * MM  # a narrower light patch is the lid beside a black scan
PLAIN_BACKING = 0.05  # of a backing's pixels may be edges; a picture has more
EDGE_REACH = round(4 * MM) | 1  # around the sheet's edge, where its shadow lies


def _without_backing(scan: Gray) -> Gray | None:
    """Paint paper over the backing and the shadows around a sheet. None if it is no sheet."""
    paper = ink.paper_of(scan)
    tone = crops.grey_at(paper[::4, ::4], PAPER_QUANTILE)
    reach = np.ones((EDGE_REACH, EDGE_REACH), np.uint8)
    is_light = cv2.morphologyEx((paper > tone - SHADE).view(np.uint8), cv2.MORPH_OPEN, reach)
    outlines, _ = cv2.findContours(is_light, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if tone < DARKEST_PAPER or not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)
    width, length = sorted(cv2.minAreaRect(outline)[1])
    if width < NARROWEST_SHEET or cv2.contourArea(outline) < RECTANGULAR * width * length:
        return None
    on_sheet = cv2.drawContours(np.zeros_like(scan), [outline], 0, (1,), cv2.FILLED)
    is_backing = cv2.dilate(on_sheet, reach) == 0
    edges = cv2.morphologyEx(scan, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > SHADE
    if np.count_nonzero(edges & is_backing) > PLAIN_BACKING * np.count_nonzero(is_backing):
        return None
    is_inside = cv2.erode(on_sheet, reach) > 0
    even = cv2.add(scan, cv2.subtract(np.full_like(scan, tone), paper).clip(max=SHADE))
    return np.where(is_inside, even, np.uint8(tone))
