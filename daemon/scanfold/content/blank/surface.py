"""Finding the marks on a nearly empty sheet: the blobs that are neither specks nor wear."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.blank import folds, wear
from scanfold.content.blank.blobs import FAINTEST_MARK, MM, Blob, Mask
from scanfold.content.ocr import ink
from scanfold.content.ocr.lines import Gray, Strip

DARK_MARK = 100  # grey levels from the paper; ink differs by more, and show-through by less
SHADE = 48  # an area that differs more from the rest of the paper is a picture or a hole
SPECK_HEIGHT, SPECK_WIDTH = 1.5 * MM, 2.2 * MM  # a digit of 7 points is higher, and 一 wider
LARGE = 6.5 * MM  # a larger mark is no dirt, however faint
MANY_MARKS = 600  # so many are writing
DIRTY_SPECKS = 1.0  # a square centimetre; with more, the paper is crumpled or the scan noisy
SOLID = 0.6  # of a pen stroke's pixels are dark, and fewer of a crease's
AROUND = 2.5 * MM  # specks so near to a mark may belong to it


@dataclass(frozen=True, eq=False)
class Mark:
    """A blob that nothing explains by its shape. What is costly is measured only on demand."""

    blob: Blob
    neighbours: folds.Centres
    is_staple_hole: bool  # by its shape; it may still read as a character

    @cached_property
    def box(self) -> Strip:
        """The level rectangle around it."""
        height, width = self.blob.depth.shape
        return Strip(self.blob.left + width / 2, self.blob.top + height / 2, width, height, 0.0)

    @property
    def size(self) -> float:
        """Its longer side."""
        return max(self.box.length, self.box.height)

    @cached_property
    def is_solid(self) -> bool:
        """Whether it is mostly as dark as ink."""
        return bool(np.count_nonzero(self.blob.depth > DARK_MARK) > SOLID * len(self.blob.points))

    @cached_property
    def firm_depth(self) -> int:
        """The depth of its darkest part that is more than a speck."""
        return self.blob.depth_over(SPECK_HEIGHT)

    @cached_property
    def specks_around(self) -> int:
        """How many other blobs crowd around it, as they do where paper is broken or dusty."""
        points, centres = self.blob.points, self.neighbours
        low, high = points.min(axis=0) - AROUND, points.max(axis=0) + AROUND
        near = centres[((low < centres) & (centres < high)).all(axis=1)]
        distances = np.linalg.norm(near[:, None] - points, axis=2).min(axis=1)
        return int(np.count_nonzero(distances < AROUND)) - 1

    @property
    def stroke_depth(self) -> int:
        """The depth of its stroke. 0 if it has none, or one that a staple left."""
        return 0 if self.is_staple_hole else self.blob.stroke_depth


@dataclass(frozen=True)
class Surface:
    """What lies on a nearly empty sheet."""

    marks: list[Mark]
    is_dirty: bool  # it has so many specks that a small mark may be one more
    dirt_depth: float  # that of the darker dirt, if it is dirty
    unexplained: Mask  # the pixels of its marks and specks


def surface_of(sheet: Gray, most_marks: int = MANY_MARKS) -> Surface | None:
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
    if np.count_nonzero(~is_speck) > most_marks:
        return None
    square_centimetres = sheet.size / (10 * MM) ** 2
    is_dirty = bool(np.count_nonzero(is_speck) > DIRTY_SPECKS * square_centimetres)
    dirt_depth = float(np.percentile(depth[is_ink], 90)) if is_dirty else np.inf
    blobs = [_blob(depth, labels, stats, int(label)) for label in np.flatnonzero(~is_speck) + 1]
    centres = middles[1:]
    unexplained = wear.without_wear(blobs, centres, sheet)
    staple_holes = wear.staple_holes(unexplained)
    marks = [Mark(blob, centres, blob in staple_holes) for blob in unexplained]
    for blob in set(blobs) - set(unexplained):
        is_ink[blob.points[:, 1], blob.points[:, 0]] = False
    return Surface(marks, is_dirty, dirt_depth, is_ink)


def _blob(
    depth: Gray, labels: npt.NDArray[np.int32], stats: npt.NDArray[np.int32], label: int
) -> Blob:
    left, top, width, height, _ = stats[label].tolist()
    box = np.s_[top : top + height, left : left + width]
    return Blob(left, top, depth[box] * (labels[box] == label))
