"""Connected patches of ink on a sheet, and the strokes in them.

A pen or a printer leaves an unbroken line of even depth. Dirt and creases are short or beaded.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.ocr.lines import Gray

Points = npt.NDArray[np.intp]  # x and y of each pixel
Mask = npt.NDArray[np.bool_]

DPI = 150  # at which a sheet is judged
MM = DPI / 25.4  # pixels, in which all sizes are

FAINTEST_MARK = 30  # grey levels from the paper around it; pencil differs by more, grain by less
PENCIL = 60  # a paler line may be a fold, however even it is
BLACK = 240  # ink in black and white; creases and show-through are too thin to be so deep
SHORTEST_STROKE = 2.3 * MM  # 一 in 9 points is longer, and most fibres in paper are shorter
SMALLEST_CURVE = 1.8 * MM  # likewise a digit in 8 points
FILLED = 0.8  # of its hull; a crumb fills more, and a curve less
EVEN = 0.33  # of its darker parts' depth; a stroke's palest part has more, and a crease's less
STRAIGHT_ASPECT = 3  # a straight blob is so many times as long as it is wide
WHOLE = 0.85  # of a blob's length; a stroke ends abruptly, and a crease fades out


@dataclass(frozen=True, eq=False)
class Blob:
    """Pixels that touch, and are darker than the paper."""

    left: int
    top: int
    depth: Gray  # of each pixel in its box: by how much it is darker, or 0 if it is not its own

    @cached_property
    def points(self) -> Points:
        """Where its pixels lie on the sheet."""
        return np.asarray(np.argwhere(self.depth)[:, ::-1] + (self.left, self.top))

    @cached_property
    def length(self) -> float:
        """The diameter of the circle around it."""
        return _length(self.depth > 0)

    @cached_property
    def is_straight(self) -> bool:
        """Whether it runs one way, as a dash does and a tick does not."""
        width, length = sorted(cv2.minAreaRect(self.points.astype(np.float32))[1])
        return length > STRAIGHT_ASPECT * width

    @cached_property
    def darkness(self) -> float:
        """The depth of its darker parts."""
        return _darkness(self.depth[self.depth > 0])

    @cached_property
    def core(self) -> Mask:
        """Which pixels of its box are left without the blur around it, and without paler dirt."""
        return self.depth > self.darkness / 2

    @cached_property
    def stroke_depth(self) -> int:
        """The greatest depth at which it holds an unbroken stroke, or 0 if it has no even one."""
        shortest = SHORTEST_STROKE if self.is_straight or _is_filled(self.core) else SMALLEST_CURVE
        level = self.depth_over(shortest)
        if not level or self.darkness >= BLACK:
            return level
        piece = _longest_piece(self.depth >= level)
        return level if level >= EVEN * _darkness(self.depth[piece]) else 0

    @cached_property
    def is_drawn(self) -> bool:
        """Whether it is one stroke from end to end, and no paler than a pencil's."""
        if self.stroke_depth <= PENCIL:
            return False
        return _length(_longest_piece(self.core)) > WHOLE * self.length

    def depth_over(self, length: float) -> int:
        """Return the greatest depth that it has, unbroken, for so long. 0 if it is shorter."""
        if self.length < length:
            return 0

        def is_broken(level: int) -> bool:
            return _length(_longest_piece(self.depth >= level)) < length

        return bisect_left(range(1, int(self.depth.max()) + 1), True, key=is_broken)


def outline_length(mask: Mask, roughness: float) -> float:
    """Measure all outlines of a shape, leaving out bumps of up to `roughness`."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    smooth = (cv2.approxPolyDP(outline, roughness, closed=True) for outline in outlines)
    return sum(cv2.arcLength(contour, closed=True) for contour in smooth)


def _darkness(depths: Gray) -> float:
    return float(np.percentile(depths, 90))


def _is_filled(mask: Mask) -> bool:
    hull = np.zeros(mask.shape, np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))), 1)
    return bool(np.count_nonzero(mask) > FILLED * np.count_nonzero(hull))


def _length(mask: Mask) -> float:
    return 2 * cv2.minEnclosingCircle(np.argwhere(mask).astype(np.float32))[1]


def _longest_piece(mask: Mask) -> Mask:
    _, labels, stats, _ = map(np.asarray, cv2.connectedComponentsWithStats(mask.view(np.uint8)))
    diagonals = np.hypot(stats[1:, cv2.CC_STAT_WIDTH], stats[1:, cv2.CC_STAT_HEIGHT])
    return np.asarray(labels == 1 + diagonals.argmax())
