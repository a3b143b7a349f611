"""Finding the marks on a nearly empty sheet: the blobs that are neither specks nor wear."""

from dataclasses import dataclass

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.read import folds, ink, wear
from scanfold.read.blobs import FAINTEST_MARK, MM, Blob
from scanfold.read.lines import Gray, Strip

DARK_MARK = 100  # grey levels from the paper; ink differs by more, and show-through by less
SHADE = 48  # an area that differs more from the rest of the paper is a picture or a hole
SPECK_HEIGHT, SPECK_WIDTH = 1.5 * MM, 2.2 * MM  # a digit of 7 points is higher, and 一 wider
MANY_MARKS = 600  # so many are writing
DIRTY_SPECKS = 1.0  # a square centimetre; with more, the paper is crumpled or the scan noisy
SOLID = 0.6  # of a pen stroke's pixels are dark, and fewer of a crease's
STANDS_OUT = 1.6  # times the depth of the darker dirt; no dirt or show-through varies so much


@dataclass(frozen=True)
class Mark:
    """A blob that nothing explains by its shape."""

    box: Strip  # level
    darkness: float
    stroke_depth: int  # 0 if it holds no stroke
    is_straight: bool
    is_solid: bool  # mostly as dark as ink
    stands_out: bool  # more than a speck of it is far darker than the sheet's other blobs
    is_staple_hole: bool  # by its shape; it may still read as a character

    @property
    def size(self) -> float:
        """Its longer side."""
        return max(self.box.length, self.box.height)


@dataclass(frozen=True)
class Surface:
    """What lies on a nearly empty sheet."""

    marks: list[Mark]
    is_dirty: bool  # it has so many specks that a small mark may be one more


def surface_of(sheet: Gray) -> Surface | None:
    """Find the marks on a raster at `blobs.DPI`. None means that there are plainly many."""
    paper = ink.paper_of(sheet)
    depth = np.asarray(cv2.subtract(paper, sheet), np.uint8)
    is_shaded = np.abs(paper.astype(np.int16) - np.median(paper[::4, ::4])) > SHADE
    depth[is_shaded] = np.maximum(depth[is_shaded], DARK_MARK + 1)
    is_ink = depth > FAINTEST_MARK
    is_ink[:, wear.streaks(is_ink)] = False
    _, labels, stats, middles = map(
        np.asarray, cv2.connectedComponentsWithStats(is_ink.view(np.uint8))
    )
    widths, heights = stats[1:, cv2.CC_STAT_WIDTH], stats[1:, cv2.CC_STAT_HEIGHT]
    is_speck = (heights < SPECK_HEIGHT) & (widths < SPECK_WIDTH)
    if np.count_nonzero(~is_speck) > MANY_MARKS:
        return None
    square_centimetres = sheet.size / (10 * MM) ** 2
    is_dirty = bool(np.count_nonzero(is_speck) > DIRTY_SPECKS * square_centimetres)
    dirt_depth = float(np.percentile(depth[is_ink], 90)) if is_dirty else np.inf
    blobs = [_blob(depth, labels, stats, int(label)) for label in np.flatnonzero(~is_speck) + 1]
    depths = np.bincount(labels[is_ink], depth[is_ink])[1:] / stats[1:, cv2.CC_STAT_AREA]
    centres = np.column_stack([middles[1:], depths])
    unexplained = wear.without_wear(blobs, centres, sheet)
    staple_holes = wear.staple_holes(unexplained)

    def mark(blob: Blob) -> Mark:
        height, width = blob.depth.shape
        is_stroke = blob not in staple_holes and not folds.trails_off(blob, centres)
        return Mark(
            Strip(blob.left + width / 2, blob.top + height / 2, width, height, 0.0),
            blob.darkness,
            stroke_depth=blob.stroke_depth if is_stroke else 0,
            is_straight=blob.is_straight,
            is_solid=bool(np.count_nonzero(blob.depth > DARK_MARK) > SOLID * len(blob.points)),
            stands_out=blob.length_at(STANDS_OUT * dirt_depth) >= SPECK_HEIGHT,
            is_staple_hole=blob in staple_holes,
        )

    return Surface(list(map(mark, unexplained)), is_dirty)


def _blob(
    depth: Gray, labels: npt.NDArray[np.int32], stats: npt.NDArray[np.int32], label: int
) -> Blob:
    left, top, width, height, _ = stats[label].tolist()
    box = np.s_[top : top + height, left : left + width]
    return Blob(left, top, depth[box] * (labels[box] == label))
