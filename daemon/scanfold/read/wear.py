"""What paper and scanners leave on a sheet: edges, folds, streaks and punch holes, by shape."""

from collections.abc import Sequence

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.read.lines import Gray

Points = npt.NDArray[np.intp]  # x and y of each pixel of a blob

DPI = 150  # at which a sheet is judged
MM = DPI / 25.4  # pixels, in which all sizes here are

LONGEST_STROKE = 12 * MM  # a straight line that is longer is no character, as 一 or I is


def is_wear(
    blob: Points, lines: Sequence[Points], centres: npt.NDArray[np.float64], sheet: Gray
) -> bool:
    """Whether a blob's shape and place show that the paper or the scanner made it."""
    if _is_edge(blob, sheet) or _is_hole(blob, sheet):
        return True
    if is_line(blob) and np.ptp(blob, axis=0).max() > LONGEST_STROKE:
        return True
    return _is_piece_of_broken_line(blob, centres) or _is_piece_of_fold(blob, lines, sheet)


STREAK_SHARE = 0.9  # of a column's pixels are ink, if a feeder drew a line down the sheet
WIDEST_STREAK = round(MM)  # a wider band may be print, or hide a page number


def streaks(is_ink: npt.NDArray[np.bool_]) -> npt.NDArray[np.bool_]:
    """Tell the columns of streaks and their ragged edges, which would join the folds they cross."""
    is_full = (is_ink[::4].mean(axis=0) > STREAK_SHARE).astype(np.uint8)[None]
    narrow = cv2.morphologyEx(is_full, cv2.MORPH_TOPHAT, np.ones((1, WIDEST_STREAK | 1), np.uint8))
    return np.asarray(cv2.dilate(narrow, np.ones((1, 3), np.uint8))[0] > 0)


EDGE = 12 * MM  # a shadow along the paper's edge is narrower


def _is_edge(blob: Points, sheet: Gray) -> bool:
    distance = _to_edge(blob, sheet)
    return bool(distance.min() < MM and distance.max() < EDGE)


def _to_edge(blob: Points, sheet: Gray) -> npt.NDArray[np.intp]:
    to_far_edges = np.array(sheet.shape[::-1]) - 1 - blob
    return np.asarray(np.minimum(blob, to_far_edges).min(axis=1))


SMALLEST_HOLE, LARGEST_HOLE = 4 * MM, 9 * MM  # punches make 5 to 8
HOLE_ZONE = 25 * MM  # no punch reaches further from the edge
DISC_FILL = 0.8  # of its circle; a hole fills more, and no character does
RIM = 0.75  # of the radius; a hole's shadow lies further out, and an oval 0 does not
ON_RIM = 0.95  # of a shadow's pixels lie there, and fewer of a circled number's


def _is_hole(blob: Points, sheet: Gray) -> bool:
    """A hole is a disc, or the shadow of a disc's rim, near an edge."""
    centre, radius = cv2.minEnclosingCircle(blob.astype(np.float32))
    if not SMALLEST_HOLE < 2 * radius < LARGEST_HOLE or _to_edge(blob, sheet).max() > HOLE_ZONE:
        return False
    is_disc = len(blob) > DISC_FILL * np.pi * radius**2
    is_on_rim = np.hypot(*(blob - centre).T) > RIM * radius
    return bool(is_disc or is_on_rim.mean() > ON_RIM)


LINE_LENGTH = 5 * MM  # a shorter blob shows no direction to trust
LINE_WIDTH = 1.6 * MM  # of the band in which a fold or a streak stays, and a word does not
LINE_WOBBLE = 0.03  # of its length; a fold may stray so much further from the straight
LINE_WEIGHT = 0.75 * MM  # a line that is thicker on average was printed or drawn
LINE_DEGREES = 8  # a line that slants more was drawn
BULGE = 2 * MM  # no fold is so thick anywhere


def is_line(blob: Points) -> bool:
    """Whether pixels at `DPI` make a thin straight line along an edge's direction, as folds do."""
    _, sides, degrees = cv2.minAreaRect(blob.astype(np.float32))
    width, length = sorted(sides)
    is_level = abs((degrees + 45) % 90 - 45) < LINE_DEGREES
    is_thin = width < LINE_WIDTH + LINE_WOBBLE * length and len(blob) < LINE_WEIGHT * length
    return bool(is_level and is_thin and length > LINE_LENGTH and not _bulges(blob))


def _bulges(line: Points) -> bool:
    """Whether something hangs on a line, as a word does that a fold runs through."""
    along, across = _axes(line)
    millimetres = (line[:, along] / MM).astype(int)
    return any(np.ptp(line[millimetres == one, across]) > BULGE for one in np.unique(millimetres))


def _axes(blob: Points) -> tuple[int, int]:
    """Return the axis along which a blob runs, and the other."""
    width, height = np.ptp(blob, axis=0)
    return (1, 0) if height > width else (0, 1)


HAIRLINE = 0.65 * MM  # a scratch is thinner, and a printed 1 with its flag is not
GAP_REACH = 8 * MM  # beyond a piece's ends, in which its line has further pieces
LEAST_PIECES = 4  # in one line, beyond what dirt puts there; the strokes of 二 lie side by side


def _is_piece_of_broken_line(blob: Points, centres: npt.NDArray[np.float64]) -> bool:
    """A faint crease or streak comes out as dashes and dots, each in line with the next."""
    _, sides, _ = cv2.minAreaRect(blob.astype(np.float32))
    if min(sides) >= HAIRLINE and not is_line(blob):
        return False
    along, across = _axes(blob)
    distance = np.abs(centres - blob.mean(axis=0))
    is_in_line = distance[:, across] < HAIRLINE
    is_near = distance[:, along] < max(sides) / 2 + GAP_REACH
    around = np.count_nonzero(is_near & (distance[:, across] < GAP_REACH))
    by_chance = around * HAIRLINE / GAP_REACH
    return bool(np.count_nonzero(is_in_line & is_near) >= LEAST_PIECES + by_chance)


FOLD_SHARE = 0.2  # of the sheet; lines in one row that add up to so much are a fold
FOLD_ROW = 6.4 * MM  # a skewed fold's lines lie so near to the level of any piece
FOLD_REACH = 1.6 * MM  # a piece of a fold stays so near to it, and a letter on it does not
FLAT_ASPECT = 2  # a piece of a fold is more elongated, and a letter less


def _is_piece_of_fold(blob: Points, lines: Sequence[Points], sheet: Gray) -> bool:
    """A fold breaks up into pieces, some of which are too short or too thick to pass for lines."""
    along, across = _axes(blob)
    level = blob[:, across].mean()
    row = [line for line in lines if np.abs(line[:, across] - level).max() < FOLD_ROW]
    if sum(np.ptp(line[:, along]) for line in row) < FOLD_SHARE * sheet.shape[across]:
        return False
    if is_line(blob):
        return True
    fold = np.concatenate(row)
    course = np.polyfit(fold[:, along], fold[:, across], 1)
    is_near = np.abs(np.polyval(course, blob[:, along]) - blob[:, across]) < FOLD_REACH
    is_flat = np.ptp(blob[:, along]) > FLAT_ASPECT * np.ptp(blob[:, across])
    return bool(is_flat and is_near.all())
