"""Is a sheet blank? Any mark that somebody may have made keeps it, and so does doubt.

Specks, edges, folds, a feeder's streaks, punch holes and the front's show-through are no marks.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.read import crops, detect, ink, ppocr, show_through
from scanfold.read.lines import Gray, Strip, confidence, joined

DPI = 150  # at which a sheet is judged
A4_PIXELS = 11.7 * DPI  # a longer page is judged as if it were A4: its size may be a guess
MM = DPI / 25.4

# Grey levels.
DARKEST_PAPER = 150
FAINTEST_MARK = 30  # from the paper around it; pencil differs by more, and grain by less
DARK_MARK = 100  # ink differs by more, and show-through by less
SHADE = 48  # an area that differs more from the rest of the paper is a picture or a hole

# Sizes in pixels.
SPECK, FLAT_SPECK = 1.5 * MM, 2.2 * MM  # the height and the width under which a blob is a speck
LARGE = 6.5 * MM  # a larger mark is no dirt, however dirty the paper
STROKE = 3.8 * MM  # nor is a longer one that is solid
EDGE = 12 * MM  # a shadow along the paper's edge is narrower
HOLE, HOLE_ZONE = (4 * MM, 9 * MM), 25 * MM  # a punch hole's size, and its distance from an edge
LINE_LENGTH, LINE_WIDTH = 5 * MM, 1.6 * MM  # a fold or a streak is longer, and thinner
LINE_WOBBLE = 0.03  # of its length; a fold may stray so far from the straight
BULGE = 2 * MM  # no fold is so thick anywhere
LINE_DEGREES = 8  # a line that slants more was drawn
FOLD_SHARE = 0.2  # of the sheet; lines in one row that add up to so much are a fold
FOLD_REACH = 1.6 * MM  # a piece of a fold stays so near to it, and a letter on it does not
HAIRLINE = 0.65 * MM  # a printed 1 is wider, and a scratch is not

DIRTY_SPECKS = 1.0  # a square centimetre; with more, the paper is crumpled or the scan noisy
SOLID = 0.6  # of a pen stroke's pixels are dark, and fewer of a crease's
MANY_MARKS = 600  # so many are writing
LEGIBLE = 0.6  # the confidence from which a mark is a character
PLAINLY_LEGIBLE = 0.9  # the same among mirrored print, much of which reads as something
MOST_READ = 40  # marks; a sheet with more is in doubt


@dataclass(frozen=True)
class Mark:
    """A blob that nothing explains by its shape."""

    strip: Strip  # a level box around it
    dark_share: float

    @property
    def size(self) -> float:
        """Its longer side."""
        return max(self.strip.length, self.strip.height)

    @property
    def is_scratch(self) -> bool:
        """Whether it is too narrow to be a character."""
        return self.strip.length <= HAIRLINE


def is_blank(image: Gray, dpi: float | None = None) -> bool:
    """Judge a raster. Models are loaded only for a sheet that is nearly blank."""
    scale = min(DPI / dpi if dpi else np.inf, A4_PIXELS / max(image.shape))
    sheet = ink.shrunk(image, scale)
    if np.median(sheet[::4, ::4]) < DARKEST_PAPER:
        return False
    found = _marks(sheet)
    if found is None:
        return False
    marks, is_dirty = found
    dark = [mark for mark in marks if mark.dark_share > SOLID]
    if any(not is_dirty or (mark.size > STROKE and not mark.is_scratch) for mark in dark):
        return False
    if not marks and not is_dirty:
        return True
    strips = detect.find_lines(sheet, detect.size_up(sheet))
    if show_through.is_on_the_back(sheet, strips):
        if any(_is_on_the_front(sheet, strip) for strip in strips):
            return False
        marks = [m for m in marks if not any(s.holds(m.strip.x, m.strip.y) for s in strips)]
        return not any(mark.size > LARGE or not is_dirty for mark in marks)
    if not is_dirty or len(marks) > MOST_READ or any(mark.size > LARGE for mark in marks):
        return False
    places = strips + [_around(mark.strip) for mark in marks if not mark.is_scratch]
    return not any(_legibility(crops.cut(sheet, strip)) > LEGIBLE for strip in places)


def _marks(sheet: Gray) -> tuple[list[Mark], bool] | None:
    """Return the marks, and whether the paper is dirty. None means that there are plainly many."""
    paper = ink.paper_of(sheet)
    depth = cv2.subtract(paper, sheet)
    is_shaded = np.abs(paper.astype(np.int16) - np.median(paper[::4, ::4])) > SHADE
    mask = ((depth > FAINTEST_MARK) | is_shaded).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    stats = np.asarray(stats[1:], np.int32)
    is_speck = (stats[:, 3] < SPECK) & (stats[:, 2] < FLAT_SPECK)
    if np.count_nonzero(~is_speck) > MANY_MARKS:
        return None
    blobs, lines = [], []
    for index in np.flatnonzero(~is_speck):
        left, top, width, height, area = stats[index].tolist()
        window = slice(top, top + height), slice(left, left + width)
        own = np.asarray(labels)[window] == index + 1
        points = np.argwhere(own)[:, ::-1] + (left, top)
        if _is_line(points):
            lines.append(points)
        elif not (_is_edge(points, sheet) or _is_hole(points, sheet)):
            dark = np.count_nonzero(own & ((depth[window] > DARK_MARK) | is_shaded[window]))
            strip = Strip(left + width / 2, top + height / 2, width, height, 0.0)
            blobs.append((points, Mark(strip, dark / area)))
    marks = [mark for points, mark in blobs if not _is_piece_of_fold(points, lines, sheet)]
    return marks, bool(np.count_nonzero(is_speck) > DIRTY_SPECKS * sheet.size / (10 * MM) ** 2)


def _to_edge(points: npt.NDArray[np.intp], sheet: Gray) -> npt.NDArray[np.intp]:
    far = np.array(sheet.shape[::-1]) - 1 - points
    return np.asarray(np.minimum(points, far).min(axis=1))


def _is_edge(points: npt.NDArray[np.intp], sheet: Gray) -> bool:
    distance = _to_edge(points, sheet)
    return bool(distance.min() < MM and distance.max() < EDGE)


def _is_hole(points: npt.NDArray[np.intp], sheet: Gray) -> bool:
    """A hole is a disc, or the shadow of a disc's rim, near an edge."""
    centre, radius = cv2.minEnclosingCircle(points.astype(np.float32))
    if not HOLE[0] < 2 * radius < HOLE[1] or _to_edge(points, sheet).max() > HOLE_ZONE:
        return False
    on_rim = np.hypot(*(points - centre).T) > 0.75 * radius
    is_disc = len(points) > 0.8 * np.pi * radius**2
    return bool(is_disc or on_rim.mean() > 0.95)


def _is_line(points: npt.NDArray[np.intp]) -> bool:
    _, sides, degrees = cv2.minAreaRect(points.astype(np.float32))
    width, length = sorted(sides)
    is_level = abs((degrees + 45) % 90 - 45) < LINE_DEGREES
    is_thin = width < LINE_WIDTH + LINE_WOBBLE * length and len(points) < 0.75 * MM * length
    is_sliver = width < HAIRLINE and np.ptp(points[:, 1]) < SPECK
    is_line = is_level and is_thin and length > LINE_LENGTH
    return bool(is_sliver or (is_line and not _bulges(points)))


def _bulges(line: npt.NDArray[np.intp]) -> bool:
    """Whether something hangs on a line, as a word does that a fold runs through."""
    along, across = line.T if np.ptp(line[:, 0]) > np.ptp(line[:, 1]) else line.T[::-1]
    steps = ((along - along.min()) / MM).astype(int)
    return any(np.ptp(across[steps == step]) > BULGE for step in np.unique(steps))


def _is_piece_of_fold(
    points: npt.NDArray[np.intp], lines: list[npt.NDArray[np.intp]], sheet: Gray
) -> bool:
    """A fold breaks up into pieces, some of which are too short or too thick to pass for lines."""
    axis = int(np.ptp(points[:, 1]) > np.ptp(points[:, 0]))  # along which it runs
    level = points[:, 1 - axis].mean()
    row = [one for one in lines if np.abs(one[:, 1 - axis] - level).max() < 4 * FOLD_REACH]
    if sum(np.ptp(one[:, axis]) for one in row) < FOLD_SHARE * sheet.shape[1 - axis]:
        return False
    fold = np.concatenate(row)
    course = np.polyfit(fold[:, axis], fold[:, 1 - axis], 1)
    is_near = np.abs(np.polyval(course, points[:, axis]) - points[:, 1 - axis]) < FOLD_REACH
    is_flat = np.ptp(points[:, axis]) > 2 * np.ptp(points[:, 1 - axis])
    return bool(is_flat and is_near.all())


def _around(box: Strip) -> Strip:
    return Strip(box.x, box.y, box.length + 1.5 * box.height, 1.7 * box.height, 0.0)


def _legibility(crop: Gray) -> float:
    words = ppocr.read(crop)
    return confidence(words) if any(map(str.isalnum, joined(words))) else 0.0


def _is_on_the_front(sheet: Gray, strip: Strip) -> bool:
    """Whether a line reads clearly better as it stands than in a mirror."""
    crop = crops.cut(sheet, strip)
    letters = "".join(filter(str.isalnum, joined(ppocr.read(crop))))
    if len(letters) == 1 and letters.isalpha():
        return False  # most scraps of mirrored print pass for some letter
    straight = _legibility(crop)
    return straight > max(PLAINLY_LEGIBLE, _legibility(np.ascontiguousarray(crop[:, ::-1])))
