"""Faint pencil that a black-and-white scan has broken into dots, each of which passes for dirt."""

import cv2
import numpy as np

from scanfold.content.blank.blobs import MM, Mask, outline_length

GAP = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(0.7 * MM),) * 2)  # between two dots
NARROWEST = 4.5 * MM  # a smaller tangle of specks may be chance
LONGEST = 80 * MM  # a longer one is the paper's outline, or folds that cross
WINDING = 4  # times its length; the outline of handwriting is longer, and a crease's is not
AIRY = 0.52  # of its hull; a line fills less, and a cloud of dirt more


def has_dotted_writing(dots: Mask) -> bool:
    """Whether these pixels line up, anywhere, as a thin line that winds."""
    joined = cv2.dilate(dots.view(np.uint8), GAP)
    _, labels, stats, _ = map(np.asarray, cv2.connectedComponentsWithStats(joined))
    for label, (left, top, width, height, _) in enumerate(stats.tolist()):
        is_of_its_size = label and min(width, height) > NARROWEST and max(width, height) < LONGEST
        if is_of_its_size and _winds(labels[top : top + height, left : left + width] == label):
            return True
    return False


def _winds(shape: Mask) -> bool:
    points = cv2.findNonZero(shape.view(np.uint8))
    width, length = sorted(cv2.minAreaRect(points)[1])
    if width < NARROWEST or len(points) > AIRY * cv2.contourArea(cv2.convexHull(points)):
        return False
    return outline_length(shape, MM / 2) > WINDING * length
