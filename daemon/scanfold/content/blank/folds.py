"""Folds, creases and scratches: the lines that nobody drew. Points are at `blobs.DPI`."""

from collections.abc import Sequence

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.blank.blobs import BLACK, MM, PENCIL, Blob, Points
from scanfold.content.ocr.lines import Gray

Centres = npt.NDArray[np.float64]  # x and y of the middle of each blob and speck on a sheet
Course = npt.NDArray[np.float64]  # the slope and offset of a straight line

LONGEST_STROKE = 12 * MM  # a straight line that is longer is no character, as 一 or I is
SHORTEST_PIECE = 3.5 * MM  # of those that together show where a fold runs


def creases(blobs: Sequence[Blob], centres: Centres, sheet: Gray) -> list[Blob]:
    """Return those of a sheet's blobs that are level folds or scratches, or pieces of them."""
    lines = [blob for blob in blobs if is_line(blob.points, SHORTEST_PIECE)]

    def is_crease(blob: Blob) -> bool:
        if _has_lump(blob):
            return False
        course = _course_of_fold(blob, lines, sheet)
        if course is not None and _is_piece_of_fold(blob, course, blobs):
            return True
        is_long = blob in lines and blob.length > LONGEST_STROKE
        return (is_long and not blob.is_drawn) or _is_piece_of_broken_line(blob, centres)

    return list(filter(is_crease, blobs))


LINE_LENGTH = 5 * MM  # a shorter blob shows no direction to trust
LINE_WIDTH = 1.6 * MM  # of the band in which a fold or a streak stays, and a word does not
LINE_WOBBLE = 0.03  # of its length; a fold may stray so much further from the straight
LINE_WEIGHT = 0.75 * MM  # a line that is thicker on average was printed or drawn
LINE_DEGREES = 8  # a line that slants more was drawn
BULGE = 2 * MM  # no fold is so thick anywhere


def is_line(blob: Points, least_length: float = LINE_LENGTH) -> bool:
    """Whether pixels make a thin straight line along an edge's direction, as folds do."""
    _, sides, degrees = cv2.minAreaRect(blob.astype(np.float32))
    width, length = sorted(sides)
    is_level = abs((degrees + 45) % 90 - 45) < LINE_DEGREES
    is_thin = width < LINE_WIDTH + LINE_WOBBLE * length and len(blob) < LINE_WEIGHT * length
    return bool(is_level and is_thin and length > least_length and _thickest(blob) <= BULGE)


def _thickest(line: Points) -> int:
    """Measure what hangs on a line, as a word does that a fold runs through."""
    along, across = _axes(line)
    millimetres = (line[:, along] / MM).astype(int)
    return max(int(np.ptp(line[millimetres == step, across])) for step in np.unique(millimetres))


def _axes(blob: Points) -> tuple[int, int]:
    """Return the axis along which a blob runs, and the other."""
    width, height = np.ptp(blob, axis=0)
    return (1, 0) if height > width else (0, 1)


DIGIT_WIDTH, DIGIT_HEIGHT = 1.1 * MM, round(2 * MM)  # in 8 points
DIGIT_INK = 0.7 * MM**2  # such a digit adds more to a line, and a speck less
FOLD_INK = 1.35 * MM**2  # of black within a digit's length; even a doubled fold has less
SHORTEST_SMOOTH = 9 * MM  # a shorter line does not show how thick it usually is
RAGGED = 4  # times as much as the line's ink varies anyway


def _has_lump(line: Blob) -> bool:
    """Whether a line is thicker in one place, as where it runs through a page number."""
    along, _ = _axes(line.points)
    window, thickest = np.ones(DIGIT_HEIGHT), _thickest(line.points)
    black = np.convolve(line.depth.sum(axis=along) / 255, window)
    if thickest > LINE_WIDTH and black.max() > FOLD_INK:
        return True
    ink = np.count_nonzero(line.depth, axis=along)
    if len(ink) < SHORTEST_SMOOTH or thickest < DIGIT_WIDTH:
        return False
    stretches = np.convolve(ink, window, "valid")
    usual, much, most = np.percentile(stretches, [50, 75, 100])
    return bool(most - usual > max(DIGIT_INK, RAGGED * (much - usual)))


FOLD_SHARE = 0.2  # of the sheet; lines in one row that add up to so much are a fold
FOLD_PIECES = 3  # so many lines in one row are one too, if they run across the sheet
FOLD_SPAN = 0.6  # of the sheet; a row that reaches so far runs across it
RULED_MARGIN = 6 * MM  # a firm fold comes nearer to both edges, and a printed rule does not
FOLD_ROW = 6.4 * MM  # a skewed fold's lines lie so near to the level of any piece


def _course_of_fold(blob: Blob, lines: Sequence[Blob], sheet: Gray) -> Course | None:
    """Return how the fold runs that a blob lies along, if there is one."""
    along, across = _axes(blob.points)
    level = blob.points[:, across].mean()
    parallel = (line for line in lines if _axes(line.points) == (along, across))
    row = [line for line in parallel if np.abs(line.points[:, across] - level).max() < FOLD_ROW]
    if not row or not _is_fold(row, sheet, may_be_partial=not blob.is_drawn):
        return None
    is_whole_fold = blob in row and blob.length > FOLD_SPAN * sheet.shape[across]
    others = [line.points for line in row if line is not blob or is_whole_fold]
    fold = np.concatenate(list(filter(is_line, others)) or others or [blob.points])
    return np.polyfit(fold[:, along], fold[:, across], 1)


def _is_fold(row: Sequence[Blob], sheet: Gray, may_be_partial: bool) -> bool:
    """A fold runs from edge to edge, though not all of it shows. A pen's line ends anywhere."""
    along, across = _axes(row[0].points)
    pieces, side = [line.points[:, along] for line in row], sheet.shape[across]
    start, end = min(map(np.min, pieces)), max(map(np.max, pieces))
    margins = start, side - 1 - end
    if all(line.is_drawn for line in row):
        return bool(max(margins) < RULED_MARGIN)
    if min(margins) < MM:
        return True
    is_long = sum(map(np.ptp, pieces)) > FOLD_SHARE * side
    if end - start > FOLD_SPAN * side:
        return bool(is_long or len(row) >= FOLD_PIECES)
    return bool(is_long and may_be_partial)


ON_FOLD = 0.8 * MM  # a piece of a fold stays so near to it on average
FOLD_REACH = 1.6 * MM  # and so near everywhere, which a letter on it does not
SHADOW_REACH = 3 * MM  # a thin piece may be a fold's shadow, which lies further off
SHADOW_PIECES = 4  # a shadow has so many, and a dash beside a fold is alone
DOUBLED_FOLD = 2.6 * MM  # a fold with its shadow is thinner, and a mark across a fold is not
FLAT_ASPECT = 2  # a piece of a fold is more elongated, and a letter less


def _is_piece_of_fold(blob: Blob, course: Course, blobs: Sequence[Blob]) -> bool:
    """A fold breaks up into pieces, some of which are too short or too thick to pass for lines."""
    along, across = _axes(blob.points)

    def off_course(stroke: Blob) -> npt.NDArray[np.float64]:
        return np.abs(np.polyval(course, stroke.points[:, along]) - stroke.points[:, across])

    def is_beside(stroke: Blob) -> bool:
        return ON_FOLD < off_course(stroke).mean() < SHADOW_REACH and _is_flat(stroke, along)

    if is_line(blob.points) and not blob.is_drawn:
        return True
    if not _is_flat(blob, along) or (blob.is_drawn and not blob.is_straight):
        return False
    off = off_course(blob)
    if off.mean() <= ON_FOLD and off.max() < FOLD_REACH:
        return True
    is_scrap = blob.is_straight and not blob.is_drawn
    has_shadow = sum(map(is_beside, blobs)) >= SHADOW_PIECES
    return bool(off.mean() < SHADOW_REACH and (is_scrap or has_shadow))


def _is_flat(blob: Blob, along: int) -> bool:
    sides = np.ptp(blob.points, axis=0)
    is_elongated = sides[along] > FLAT_ASPECT * sides[1 - along]
    return bool(is_elongated and _thickest(blob.points) < DOUBLED_FOLD)


HAIRLINE = 0.65 * MM  # a scratch is thinner, and a printed 1 with its flag is not
GAP_REACH = 8 * MM  # beyond a piece's ends, in which its line has further pieces
LEAST_PIECES = 3  # in line with it, beyond what dirt puts there; the strokes of 二 lie side by side
PLAINLY = 2  # times what dirt puts there, to excuse a blob that holds a stroke


def _is_piece_of_broken_line(blob: Blob, centres: Centres) -> bool:
    """A faint crease or streak comes out as dashes and dots, each in line with the next."""
    points = blob.points
    _, sides, _ = cv2.minAreaRect(points.astype(np.float32))
    if min(sides) >= HAIRLINE and not is_line(points):
        return False
    along, across = _axes(points)
    has_stroke = blob.stroke_depth > PENCIL
    if has_stroke and np.ptp(points[:, across]) > HAIRLINE:  # a streak is truer than a hand
        return False
    is_firm = blob.is_drawn or blob.darkness >= BLACK
    if has_stroke and is_firm and along == 0:  # streaks run down; this may be 一
        return False
    distance = np.abs(centres - points.mean(axis=0))
    beyond = distance[:, along] - max(sides) / 2
    offsets = distance[(beyond > 0) & (beyond < GAP_REACH), across]
    in_line = int(np.count_nonzero(offsets < HAIRLINE))
    beside = int(np.count_nonzero(offsets < GAP_REACH)) - in_line
    by_chance = beside * HAIRLINE / (GAP_REACH - HAIRLINE)
    return in_line >= LEAST_PIECES + (PLAINLY if has_stroke else 1) * by_chance
