"""What paper and scanners leave on a sheet: edges, streaks, folds and holes, by their shapes."""

from collections.abc import Sequence

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.blank import folds
from scanfold.content.blank.blobs import MM, Blob, Mask, Points, outline_length
from scanfold.content.ocr.lines import Gray


def without_wear(blobs: Sequence[Blob], centres: folds.Centres, sheet: Gray) -> list[Blob]:
    """Leave out the blobs that the paper or the scanner made."""
    creases = folds.creases(blobs, centres, sheet)
    holes = [blob for blob in blobs if _has_shape_of_hole(blob.points, sheet)]

    def is_wear(blob: Blob) -> bool:
        if blob in holes:  # a ring by itself is somebody's ○
            has_twin = any(_are_twins(blob, other) for other in holes if other is not blob)
            return has_twin or _is_disc(blob.points) or not blob.is_drawn
        return blob in creases or _is_edge(blob, sheet)

    return [blob for blob in blobs if not is_wear(blob)]


STREAK_SHARE = 0.9  # of a column's pixels are ink, if a feeder drew a line down the sheet
WIDEST_STREAK = round(MM)  # a wider band may be print, or hide a page number


def streaks(is_ink: Mask) -> Mask:
    """Tell the columns of streaks and their ragged edges, which would join the folds they cross."""
    is_full = (is_ink[::4].mean(axis=0) > STREAK_SHARE).astype(np.uint8)[None]
    narrow = cv2.morphologyEx(is_full, cv2.MORPH_TOPHAT, np.ones((1, WIDEST_STREAK | 1), np.uint8))
    return np.asarray(cv2.dilate(narrow, np.ones((1, 3), np.uint8))[0] > 0)


EDGE = 12 * MM  # a shadow along the paper's edge is narrower
UNPRINTED = 3 * MM  # a straight line that stays so near to the scan's edge is the paper's edge
LONGEST_INITIALS = 60 * MM  # a winding line along the edge that is longer is the paper's outline
WINDING = 3.6  # times its length; the outline of handwriting is longer, and a dog-ear's is not


def _is_edge(blob: Blob, sheet: Gray) -> bool:
    distance = _to_edge(blob.points, sheet)
    if distance.max() < UNPRINTED and blob.is_straight:
        return True
    return bool(distance.min() < MM and distance.max() < EDGE and not _is_scrawl(blob))


def _to_edge(blob: Points, sheet: Gray) -> npt.NDArray[np.intp]:
    to_far_edges = np.array(sheet.shape[::-1]) - 1 - blob
    return np.asarray(np.minimum(blob, to_far_edges).min(axis=1))


def _is_scrawl(blob: Blob) -> bool:
    if blob.length > LONGEST_INITIALS or not blob.is_drawn:
        return False
    return outline_length(blob.core, MM / 4) > WINDING * blob.length


SMALLEST_HOLE, LARGEST_HOLE = 4 * MM, 9 * MM  # punches make 5 to 8
HOLE_ZONE = 25 * MM  # no punch reaches further from the edge
DISC_FILL = 0.8  # of its circle; a hole fills more, and no character does
RIM = 0.75  # of the radius; a hole's shadow lies further out, and an oval 0 does not
PUNCH_SKEW = 0.07  # of the distance between two holes
SAME_SIZE = 0.5 * MM
ON_RIM = 0.95  # of a shadow's pixels lie there, and fewer of a circled number's


def _has_shape_of_hole(blob: Points, sheet: Gray) -> bool:
    """A punch hole is a disc, or the shadow of a disc's rim, near an edge."""
    centre, radius = cv2.minEnclosingCircle(blob.astype(np.float32))
    if not SMALLEST_HOLE < 2 * radius < LARGEST_HOLE or _to_edge(blob, sheet).max() > HOLE_ZONE:
        return False
    is_on_rim = np.hypot(*(blob - centre).T) > RIM * radius
    return bool(_is_disc(blob) or is_on_rim.mean() > ON_RIM)


def _are_twins(hole: Blob, other: Blob) -> bool:
    """One punch makes holes of one size, in a line along the edge."""
    nearer, further = sorted(np.abs(hole.points.mean(axis=0) - other.points.mean(axis=0)))
    is_in_line = nearer < PUNCH_SKEW * further
    return bool(is_in_line and abs(hole.length - other.length) < SAME_SIZE)


def _is_disc(blob: Points) -> bool:
    _, radius = cv2.minEnclosingCircle(blob.astype(np.float32))
    return bool(len(blob) > DISC_FILL * np.pi * radius**2)


BLOT = np.ones((round(0.7 * MM),) * 2, np.uint8)  # fits into a staple's hole, and no small letter
LARGEST_BLOT = 3.8 * MM  # with the tear around it
SHORTEST_STAPLE, LONGEST_STAPLE = 5 * MM, 14 * MM


def staple_holes(blobs: Sequence[Blob]) -> list[Blob]:
    """Return the two holes of a staple, if those are the only blots."""
    small = (blob for blob in blobs if blob.length < LARGEST_BLOT)
    blots = [blob for blob in small if cv2.erode(np.pad(blob.core, 1).view(np.uint8), BLOT).any()]
    if len(blots) != 2:
        return []
    first, second = (blot.points.mean(axis=0) for blot in blots)
    return blots if SHORTEST_STAPLE < np.hypot(*(first - second)) < LONGEST_STAPLE else []
