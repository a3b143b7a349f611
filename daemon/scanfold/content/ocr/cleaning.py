"""Taking out of a line's crop what is no writing: halftone, leaders, ornaments and combs."""

from itertools import pairwise
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.ocr import crops, ink, ornaments
from scanfold.content.ocr.lines import Gray

# Sizes in line heights.
SPECK = 0.06  # a halftone dot is smaller; the dot of an i is not
DOT = 0.21  # a leader's dot or dash is lower; a letter is not
DOT_WIDTH = 0.35  # and it is narrower than this
DOT_STEP = 0.6  # from one dot of a leader to the next, at most
LEAST_FRAME = 0.5  # a comb's box is taller, and so at least as tall as the letters in it
WIDEST_CELL = 1.4  # a wider box holds a word, and not a letter

HALFTONE_SPECKS = 25  # for each square of the crop; dust and a fax's noise leave fewer
DESCREEN = 0.025  # line heights of blur that melt the dots, and leave the letters
LEADER_DOTS = 5  # fewer are an ellipsis
ONLY_LEADERS = 0.9  # of the ink; the rest is dots that the edge of the crop has cut
SOLID_DOT = 0.65  # of its box; no letter is both as wide as it is tall, and so solid
COMB_WALLS = 4  # fewer are a table's rules
WALL_SHARE = 0.7  # of a frame's height, that a column must fill to be one of its walls
ABOVE_LETTERS = 1.2  # a frame is so many times as tall as the letters in it
EVEN_CELLS = 0.15  # of their width; the cells of a comb differ by less
NARROWEST_CELL = 0.33  # line heights; walls that are nearer to each other are one
RAIL_SHARE = 0.8  # of a cell's width, that a level stroke must span to be part of the comb
STRAIGHT_SHARE = 0.85  # of a comb's ink is walls and rails; of tall letters, less
SCREEN_GREY = 0.9  # of a melted screen's usual grey; all that is lighter becomes paper
DOT_PITCH = 1.5  # their widths; the dots of a leader stand further apart
LOWEST_DOT = 0.85  # line heights; a dot that begins further down belongs to the next line
EDGE_PARTS = 30  # the blurred edge of a stroke is one part in so many of a line's height

Stats = npt.NDArray[np.int32]  # a row for each blob, with these columns:
LEFT, TOP, WIDTH, HEIGHT, AREA = range(5)


class Cleaned(NamedTuple):
    """A crop that holds only writing."""

    crop: Gray
    cell: float | None = None  # the width of a comb's boxes, if the letters stood in one


def cleaned(crop: Gray) -> Cleaned:
    """Return a crop without its halftone, leaders and comb. Its geometry stays the same."""
    height, width = crop.shape
    labels, stats = ink.blobs(crops.inked(crop))
    specks = np.count_nonzero(np.maximum(stats[:, WIDTH], stats[:, HEIGHT]) < SPECK * height)
    if specks > HALFTONE_SPECKS * width / height:
        crop = _descreened(crop)
        labels, stats = ink.blobs(crops.inked(crop))
    leaders = _leaders(stats, height)
    if _is_only_dots(stats) or stats[leaders, AREA].sum() > ONLY_LEADERS * stats[:, AREA].sum():
        return Cleaned(np.full_like(crop, crops.paper(crop)))
    if leaders:
        crop = _erased(crop, np.isin(labels, np.array(leaders) + 1))
    result = _without_comb(crop, labels, stats)
    if ornaments.is_ornament(result.crop):
        return Cleaned(np.full_like(crop, crops.paper(crop)))
    return result


def _descreened(crop: Gray) -> Gray:
    """Melt the dots to a grey, and make that grey the paper."""
    blurred = cv2.GaussianBlur(crop, (0, 0), DESCREEN * len(crop)).astype(np.float32)
    ground = SCREEN_GREY * float(np.median(blurred))
    return np.asarray(np.clip(blurred * 255 / max(ground, 1), 0, 255), np.uint8)


def _is_only_dots(stats: Stats) -> bool:
    """A strip around a leader alone is as low as its dots, so their shape has to tell."""
    if len(stats) < LEADER_DOTS:
        return False
    left, _, width, tall, area = stats.T
    is_dot = (area > SOLID_DOT * width * tall) & (width < 2 * tall) & (tall < 2 * width)
    if area[is_dot].sum() <= ONLY_LEADERS * area.sum():
        return False
    return bool(np.median(np.diff(np.sort(left))) > DOT_PITCH * np.median(width))


def _leaders(stats: Stats, height: int) -> list[int]:
    """Return the blobs that stand in a long, level row of dots with no letter among them."""
    if np.count_nonzero(stats[:, HEIGHT] < DOT * height) < LEADER_DOTS:
        return []
    top, bottom = stats[:, TOP], stats[:, TOP] + stats[:, HEIGHT]
    in_line = np.flatnonzero((bottom > crops.OWN_TOP * height) & (top < LOWEST_DOT * height))
    from_left = in_line[stats[in_line, LEFT].argsort(kind="stable")]
    left, top, width, tall, _ = stats[from_left].T
    is_dot = (tall < DOT * height) & (width < DOT_WIDTH * height)
    is_near = np.diff(left) < DOT_STEP * height
    is_level = np.abs(np.diff(top + tall / 2)) < SPECK * height + 1
    runs = crops.runs_of(is_dot[:-1] & is_dot[1:] & is_near & is_level)
    long = (from_left[first : last + 1] for first, last in runs if last + 1 - first >= LEADER_DOTS)
    return [int(blob) for run in long for blob in run]


def _without_comb(crop: Gray, labels: npt.NDArray[np.int32], stats: Stats) -> Cleaned:
    height = len(crop)
    is_tall = stats[:, HEIGHT] > LEAST_FRAME * height
    letters = stats[~is_tall & (stats[:, HEIGHT] > DOT * height), HEIGHT]
    if not len(letters):
        return Cleaned(crop)
    frames = np.flatnonzero(is_tall & (stats[:, HEIGHT] > ABOVE_LETTERS * median(letters.tolist())))
    frames = frames[stats[frames, WIDTH] > stats[frames, HEIGHT] / 2]
    lefts, widths = stats[frames, LEFT], stats[frames, WIDTH]
    span = (lefts + widths).max() - lefts.min() if len(frames) else 0
    if span < (COMB_WALLS - 1) * NARROWEST_CELL * height or widths.sum() < span / 2:
        return Cleaned(crop)  # these are capitals here and there
    frame, tall = (
        np.isin(labels, frames + 1).astype(np.uint8),
        int(np.median(stats[frames, HEIGHT])),
    )
    walls = cv2.morphologyEx(frame, cv2.MORPH_OPEN, np.ones((int(WALL_SHARE * tall), 1), np.uint8))
    starts = [start for start, _ in crops.runs_of(walls.any(axis=0))]
    steps = np.array([b - a for a, b in pairwise(starts) if b - a > NARROWEST_CELL * height])
    if len(steps) + 1 < COMB_WALLS:
        return Cleaned(crop)
    cell = float(np.median(steps))
    if cell > WIDEST_CELL * height or np.ptp(steps) > EVEN_CELLS * cell:
        return Cleaned(crop)
    rails = cv2.morphologyEx(frame, cv2.MORPH_OPEN, np.ones((1, int(RAIL_SHARE * cell)), np.uint8))
    straight = np.logical_or(walls, rails)
    if np.count_nonzero(straight) < STRAIGHT_SHARE * np.count_nonzero(frame):
        return Cleaned(crop)
    return Cleaned(_erased(crop, straight), cell)


def _erased(crop: Gray, where: npt.NDArray[np.bool_]) -> Gray:
    """Paint paper over some ink, and over its blurred edge."""
    reach = 2 * max(1, len(crop) // EDGE_PARTS) + 1
    wider = cv2.dilate(where.astype(np.uint8), np.ones((reach, reach), np.uint8))
    return np.where(wider, np.uint8(crops.paper(crop)), crop)
