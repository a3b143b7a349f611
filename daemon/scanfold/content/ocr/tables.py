"""Reading tables: their rules are no characters, and a column of short cells is no line."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from scanfold.content.ocr import crops
from scanfold.content.ocr.lines import Gray, Strip

# Sizes in line heights.
SURROUNDINGS = 0.5  # that are looked at on each side of a line
OVERHANG = 0.15  # a rule is longer than the line's strip by more than this, and no stroke is
THICKEST_RULE = 0.16  # a thicker bar is a picture, or the ground of light letters
MOSTLY = 0.65  # of a crop's row or column is ink where a rule may run; a quick first test
TOUCHING = 0.1  # of the pixels beside a level rule are ink if letters stand on it


def without_rules(crop: Gray, image: Gray, strip: Strip) -> Gray:
    """Paint over the thin straight lines that run through a strip's crop and on beyond it."""
    if not _may_hold_rule(crops.inked(crop)):
        return crop
    height, width = crop.shape
    margin = round(SURROUNDINGS * height)
    around = replace(strip, length=strip.length + 2 * margin, height=strip.height + 2 * margin)
    ink = crops.inked(crops.cut(image, around))
    overhang, thickest = round(OVERHANG * height) + 1, round(THICKEST_RULE * height) // 2 * 2 + 3
    inside = np.s_[margin : margin + height, margin : margin + width]

    blurred = cv2.dilate(ink, np.ones((1, 3), np.uint8))  # a rule's edge is ragged, and may slant
    upright = cv2.morphologyEx(
        blurred, cv2.MORPH_OPEN, np.ones(((height + overhang) | 1, 1), np.uint8), borderValue=(0,)
    )[inside]
    if upright.shape == crop.shape and upright.any():
        crop = _painted_over(crop, upright, (1, thickest))

    blurred = cv2.dilate(ink, np.ones((3, 1), np.uint8))
    level = cv2.reduce(blurred, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S) > width + margin
    for top, bottom in crops.runs_of(level[:, 0]) if level.any() else ():
        beside = ink[[max(0, top - 1), min(bottom, len(ink) - 1)], inside[1]]
        if beside.mean(axis=1).max() > TOUCHING:
            level[top:bottom] = False  # the letters would lose their feet
    level = level[inside[0]]
    if len(level) == height and level.any():
        crop = _painted_over(crop, np.broadcast_to(level, crop.shape), (thickest, 1))
    return crop


def _may_hold_rule(ink: Gray) -> bool:
    """Whether ink fills most of a row, or most of a column that it leaves at the top or bottom."""
    height, width = ink.shape
    if cv2.reduce(ink, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).max() > MOSTLY * width:
        return True
    leaving = ink[:, (ink[0] | ink[-1]) > 0]
    return bool(leaving.sum(axis=0).max(initial=0) > MOSTLY * height)


def _painted_over(crop: Gray, rules: cv2.typing.MatLike, across: tuple[int, int]) -> Gray:
    """Give each pixel of a rule the grey of its lighter side, which mends letters that it cuts."""
    margin = max(across)
    framed = np.pad(crop, margin, constant_values=crops.paper(crop))
    closed = cv2.morphologyEx(framed, cv2.MORPH_CLOSE, np.ones(across, np.uint8))
    return np.where(rules, closed[margin:-margin, margin:-margin], crop)


CELL_MARGIN = 0.3  # of the height of a cell's ink, that its strip adds on each side
LOWEST_CELL = 0.5  # of the ink of the line beside it; what is lower is a rule or a speck
TALLEST_CELL = 1.5  # likewise; what is taller is a sideways word
IN_ROW = 0.3  # heights of ink; a cell's middle is nearer than this to that of its row
CELLS_IN_ROWS = 0.75  # of a column's cells; by chance, fewer of a sideways line's letters are
RULE_SHARE = 0.9  # of the pixels across or along a column are ink where a rule runs


def cells_of(image: Gray, steep: Strip, rows: Sequence[Strip], angle: float) -> list[Strip]:
    """Cut a strip that runs down the page into a table's cells, or return none if it has none.

    `rows` are the page's level lines, fitted to their ink, and run at `angle`.
    """
    column = Strip(steep.x, steep.y, steep.height, steep.length, angle)
    ink = crops.inked(crops.cut(image, column))
    ink[:, cv2.dilate(ink, np.ones((1, 3), np.uint8)).mean(axis=0) > RULE_SHARE] = 0
    ink[cv2.dilate(ink, np.ones((3, 1), np.uint8)).mean(axis=1) > RULE_SHARE] = 0
    middles = np.array([column.locate(row.x, row.y)[1] + column.height / 2 for row in rows])
    cells, in_rows = [], 0
    for top, bottom in crops.runs_of(ink.any(axis=1)) if rows else ():
        offsets = np.abs(middles - (top + bottom) / 2)
        row, height = rows[offsets.argmin()], bottom - top
        if height > LOWEST_CELL * row.height:
            in_rows += offsets.min() < IN_ROW * row.height and height < TALLEST_CELL * row.height
            x, y = column.point(column.length / 2, (top + bottom - column.height) / 2)
            margin = 2 * CELL_MARGIN * height
            cells.append(Strip(x, y, column.length + margin / 2, height + margin, angle))
    return cells if len(cells) > 1 and in_rows >= CELLS_IN_ROWS * len(cells) else []


def is_across(strip: Strip, angle: float) -> bool:
    """Whether a strip runs more across a page's lines than along them."""
    return abs(math.sin(strip.angle - angle)) > abs(math.cos(strip.angle - angle))
