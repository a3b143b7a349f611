"""Finding a page's lines with PP-OCR's detector, at the coarsest scale that its print allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.ocr import blocks, crops, ink, models
from scanfold.content.ocr.lines import SCRAP_ASPECT, Gray, Strip
from scanfold.types import Box

MOST_PIXELS = 16e6  # bounds the time that a poster takes
TILE_WIDTH, TILE_PIXELS = 1280, 3e5  # bound the detector's memory: a pixel takes 200 bytes
BAND_ROWS = 384  # of pixels; a lower band has more bare columns, but the detector misses more in it
LEAST_GAP = 4  # rows of bare paper between two bands
OVERLAP = 32  # pixels that it also sees beyond each side of a tile
GRID = 32  # the detector's input is a multiple of this, each way
KEPT_PAPER = 25  # pixels; a wider band of bare paper is narrowed to this before detecting
TEXT_LIKELIHOOD = 0.45  # a pixel above this is in a line; lower, lines of small print run together
LINE_LIKELIHOOD = 0.55  # a line's pixels must average this
THINNEST_CORE = 3  # pixels of the detector's output; a thinner patch is noise
GROWTH = 1.65  # the detector marks only a line's core: it was trained to shrink by this factor


@dataclass(frozen=True)
class Print:
    """What a look without a model says about a page's print."""

    scale: float  # at which to detect
    rows: tuple[Box, ...]  # where there seems to be writing
    has_writing: bool = False  # so much of it that a page with no line read needs a look

    def at_most(self, scale: float) -> "Print":
        """Limit the scale, for a page whose specks may pass for small print."""
        return replace(self, scale=min(self.scale, scale))


MARK_PIXELS = 6.0  # the height at which the detector sees the page's smaller letters
SMALL_PRINT = 0.15  # the share of a page's writing that is smaller than those letters
SMALLEST_SIDE = 736  # pixels of the page's longer side; with fewer, a lone small line is missed
DEFAULT_SIDE = 960  # the same, where no rows tell the size of the print
LEAST_ROWS = 3  # fewer do not tell the size of the print
LEAST_ROW_WORDS = 1.5  # a shorter row is not worth a second look if the detector misses it
ROW_WORDS = 3  # a longer row of marks is writing, and no pattern
LARGEST_SCALE = 2  # a raster is never enlarged more
LEAST_PREVIEW = 0.5  # nor shrunk further for finding rows
LEAST_DEFAULT = 0.25  # nor further for detecting, where the size of its print is unknown
QUICK_DEFAULT = 0.7  # the largest scale in that case, for a caller that asks for no least side


def size_up(image: Gray, least_side: int = SMALLEST_SIDE) -> Print:
    """Estimate the size of a page's print, and from it the scale at which to detect lines."""
    side = max(image.shape)
    preview = min(1, max(ink.PREVIEW_SIDE / side, LEAST_PREVIEW))
    rows = ink.find_rows(ink.shrunk(image, preview))
    if len(rows) < LEAST_ROWS:
        largest = LARGEST_SCALE if least_side else QUICK_DEFAULT
        return Print(min(largest, max(DEFAULT_SIDE / side, LEAST_DEFAULT)), ())
    heights, lengths = [row.mark_height for row in rows], [row.length for row in rows]
    small_print = (
        float(np.quantile(heights, SMALL_PRINT, weights=lengths, method="inverted_cdf")) / preview
    )
    wanted = max(MARK_PIXELS / small_print, least_side / side)
    scale = min(wanted, LARGEST_SCALE, math.sqrt(MOST_PIXELS / image.size))
    boxes = [row.box for row in rows if row.words > LEAST_ROW_WORDS]
    places = tuple((a / preview, b / preview, c / preview, d / preview) for a, b, c, d in boxes)
    return Print(scale, places, sum(row.words > ROW_WORDS for row in rows) >= LEAST_ROWS)


def find_lines(image: Gray, size: Print) -> list[Strip]:
    """Return a strip around each line, in no order. A strip may still point against its text."""
    small = ink.shrunk(image, size.scale)
    strips = _strips(_likelihood(small), image)
    steep_length = sum(strip.length for strip in strips if strip.is_steep)
    if 2 * steep_length > sum(strip.length for strip in strips):
        # The detector breaks up and misses lines that run down the page, so show it them level.
        strips = _strips(np.rot90(_likelihood(np.rot90(small).copy()), -1).copy(), image)
    return strips


def _strips(likelihood: npt.NDArray[np.float32], image: Gray) -> list[Strip]:
    mask = cv2.dilate((likelihood > TEXT_LIKELIHOOD).view(np.uint8), np.ones((2, 2), np.uint8))
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    scales = np.array(image.shape[::-1]) / likelihood.shape[::-1]
    strips = (_strip(contour, likelihood, scales) for contour in contours)
    return _rejoined([strip for strip in strips if strip])


CLOSER, CLOSER_PIXELS = 1.8, 6e5  # how much a second look magnifies, and the area that it may cost
MERGED_ASPECT = 6  # a poor strip that is longer may be lines of small print that ran together
LOOK_MARGIN = 4  # pixels around what is looked at again
READ_SHARE = 0.8  # of a good strip's height is left out of that look; its edges may hold others


def find_overlooked(
    image: Gray, size: Print, good: Sequence[Strip], poor: Sequence[Strip]
) -> list[Strip]:
    """Look closer at what the first pass missed or ran together, which is mostly small print."""
    boxes = [strip.box() for strip in poor if strip.aspect > MERGED_ASPECT]
    boxes += [
        box
        for box in size.rows
        if not any(strip.holds((box[0] + box[2]) / 2, (box[1] + box[3]) / 2) for strip in good)
    ]
    if not boxes:
        return []
    mask = np.zeros(image.shape, np.uint8)
    for left, top, right, bottom in boxes:
        corner = int(left) - LOOK_MARGIN, int(top) - LOOK_MARGIN
        opposite = int(right) + LOOK_MARGIN, int(bottom) + LOOK_MARGIN
        cv2.rectangle(mask, corner, opposite, (1,), cv2.FILLED)
    for strip in good:
        core = replace(strip, height=READ_SHARE * strip.height)
        cv2.fillConvexPoly(mask, np.array(core.corners(), np.int32), (0,))
    area = int(mask.any(axis=0).sum() * mask.any(axis=1).sum())
    if not area:
        return []
    rest = np.where(mask, image, np.uint8(np.median(image[::8, ::8])))
    scale = min(
        CLOSER * size.scale, math.sqrt(CLOSER_PIXELS / area), math.sqrt(MOST_PIXELS / image.size)
    )
    return find_lines(rest, replace(size, scale=max(scale, size.scale)))


MISSED_SHARE = 0.2  # of the rows' length; the detector misses less, but for densely set Hangul
PROBES = (0.1, 0.3, 0.5, 0.7, 0.9)  # the points along a row at which that is tested
LEAST_SEGMENT = 0.25  # line heights of inked columns; fewer are a speck
LINE_MARGIN = 0.15  # of its height, around a line's ink
SEGMENT_GAP = 2.0  # line heights of paper that part a label from its amount


def has_missed_much(size: Print, strips: Sequence[Strip]) -> bool:
    """Whether much of what seems to be writing lies in no strip."""
    missed = total = 0.0
    for left, top, right, bottom in size.rows:
        length = max(right - left, bottom - top)
        is_level = right - left > bottom - top
        for share in PROBES:
            x = left + (right - left) * (share if is_level else 0.5)
            y = top + (bottom - top) * (0.5 if is_level else share)
            total += length
            missed += 0 if any(strip.holds(x, y) for strip in strips) else length
    return missed > MISSED_SHARE * total


def find_by_layout(
    image: Gray, strips: Sequence[Strip], angle: float, language: str
) -> list[Strip]:
    """Find the lines again without the detector, in the area that it found any in."""
    frame = Strip(0, 0, 0, 0, angle)
    along, below = np.array([frame.locate(*at) for strip in strips for at in strip.corners()]).T
    x, y = frame.point((along.min() + along.max()) / 2, (below.min() + below.max()) / 2)
    area = Strip(x, y, float(np.ptp(along)), float(np.ptp(below)), angle)
    block = crops.cut(image, area)
    block = np.asarray(cv2.divide(block, ink.paper_of(block), scale=255), np.uint8)
    mask, found = crops.inked(block), []
    for left, top, right, bottom in blocks.find_lines(block, language):
        height = bottom - top
        inked = mask[int(top + height / 4) : int(bottom - height / 4) + 1, int(left) : int(right)]
        columns = np.flatnonzero(inked.any(axis=0)) + left
        for piece in np.split(columns, np.flatnonzero(np.diff(columns) > SEGMENT_GAP * height) + 1):
            if len(piece) > LEAST_SEGMENT * height:
                x, y = area.point((piece[0] + piece[-1]) / 2, (top + bottom - area.height) / 2)
                margin = 2 * LINE_MARGIN * height
                found.append(Strip(x, y, float(np.ptp(piece)) + 2 * margin, height + margin, angle))
    return found


STACK_ASPECT = 2.5  # a stack must be longer than this many widths to be a line
STACK_SLACK = 0.6  # widths; scraps of one stack have a smaller gap, and under half of it as offset


def stacks(strips: Sequence[Strip]) -> list[tuple[Strip, list[Strip]]]:
    """Find scraps that lie one below the other, as the digits of a number stamped sideways do.

    Return each stack as the line that it would make, and its scraps.
    """
    scraps = [strip for strip in strips if strip.is_steep or strip.aspect < SCRAP_ASPECT]
    found: list[list[Strip]] = []
    for scrap in sorted(scraps, key=lambda strip: strip.y):
        for stack in found:
            if _lies_below(scrap.box(), stack[-1].box()):
                stack.append(scrap)
                break
        else:
            found.append([scrap])
    lines = [(_line_through(stack), stack) for stack in found if len(stack) > 1]
    return [(line, stack) for line, stack in lines if line.aspect > STACK_ASPECT]


def _line_through(stack: list[Strip]) -> Strip:
    lefts, tops, rights, bottoms = zip(*(strip.box() for strip in stack), strict=True)
    left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)
    return Strip((left + right) / 2, (top + bottom) / 2, bottom - top, right - left, math.pi / 2)


def _lies_below(box: Box, above: Box) -> bool:
    left, top, right, _ = box
    above_left, _, above_right, above_bottom = above
    slack = STACK_SLACK * max(right - left, above_right - above_left)
    return abs(left + right - above_left - above_right) < slack and top - above_bottom < slack


JOIN_REACH = 1.5  # a line's lengths; a piece that is further from its centre is not tried
JOIN_ASPECT = 5  # a shorter line's direction is too inexact to follow
JOIN_LOWEST, JOIN_TALLEST = 0.75, 1.33  # of a line's height; between these a piece is of its size
JOIN_SINE = 0.06  # a piece within about 3 degrees of a line runs the same way
JOIN_OFFSET = 0.15  # line heights; a piece that is further off its middle is on another line


def _rejoined(strips: list[Strip]) -> list[Strip]:
    """Join pieces of one line whose margins meet, as around Chinese and Japanese punctuation."""
    lines: list[Strip] = []
    for strip in sorted(strips, key=lambda strip: -strip.length):
        for index, line in enumerate(lines):
            near = abs(line.x - strip.x) + abs(line.y - strip.y) < JOIN_REACH * line.length
            whole = _joined(line, strip) if near else None
            if whole:
                lines[index] = whole
                break
        else:
            lines.append(strip)
    return lines


def _joined(line: Strip, piece: Strip) -> Strip | None:
    """Return the line, extended over the piece, or None if the piece is no part of it."""
    along, below = line.locate(piece.x, piece.y)
    start, end = along - piece.length / 2, along + piece.length / 2
    same_size = JOIN_LOWEST < piece.height / line.height < JOIN_TALLEST
    parallel = abs(math.sin(piece.angle - line.angle)) < JOIN_SINE
    if line.aspect < JOIN_ASPECT or not same_size or not parallel:
        return None
    if abs(below) > JOIN_OFFSET * line.height or start > line.length or end < 0:
        return None
    return line.part(min(0, start), max(line.length, end))


def _likelihood(image: Gray) -> npt.NDArray[np.float32]:
    """Say how likely each pixel is to lie in a line. Bare paper is skipped: cost goes by area."""
    result = np.zeros(image.shape, np.float32)
    for rows in _bands(np.asarray(_edges(image, (3, 1)).any(axis=1))):
        band = image[rows]
        columns = _near(_edges(band, (1, 3)).any(axis=0))
        if len(columns):
            result[np.ix_(rows, columns)] = _tiled(band[:, columns])
    return result


def _edges(image: Gray, reach: tuple[int, int]) -> npt.NDArray[np.bool_]:
    """Mark where the grey changes downward, or across. A rule has no edge along its length."""
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones(reach, np.uint8)) > ink.CONTRAST


def _bands(is_inked: npt.NDArray[np.bool_]) -> list[npt.NDArray[np.intp]]:
    """Split the rows that are near ink into bands, at gaps between lines."""
    rows = _near(is_inked)
    gaps = [
        (start + end) // 2
        for start, end in crops.runs_of(~is_inked[rows])
        if end - start >= LEAST_GAP and start > 0 and end < len(rows)
    ]
    cuts = [0]
    for gap, following in pairwise([*gaps, len(rows)]):
        if following - cuts[-1] > BAND_ROWS:
            cuts.append(gap)
    return np.split(rows, cuts[1:]) if len(rows) else []


def _near(inked: npt.ArrayLike) -> npt.NDArray[np.intp]:
    return np.flatnonzero(
        cv2.dilate(np.asarray(inked, np.uint8)[None], np.ones((1, KEPT_PAPER), np.uint8))
    )


def _tiled(image: Gray) -> npt.NDArray[np.float32]:
    result = np.zeros(image.shape, np.float32)
    height, width = image.shape
    for left, right in _spans(width, TILE_WIDTH):
        for top, bottom in _spans(height, TILE_PIXELS / (right - left)):
            y, x = max(0, top - OVERLAP), max(0, left - OVERLAP)
            tile = image[y : bottom + OVERLAP, x : right + OVERLAP]
            padded = np.pad(tile, [(0, -size % GRID) for size in tile.shape], mode="edge")
            seen = models.infer(models.DETECTOR, padded)[0]
            result[top:bottom, left:right] = seen[top - y : bottom - y, left - x : right - x]
    return result


def _spans(size: int, longest: float) -> list[tuple[int, int]]:
    count = math.ceil(size / longest)
    return [(size * index // count, size * (index + 1) // count) for index in range(count)]


def _strip(
    contour: cv2.typing.MatLike,
    likelihood: npt.NDArray[np.float32],
    scales: npt.NDArray[np.float64],
) -> Strip | None:
    left, top, width, height = cv2.boundingRect(contour)
    inside = cv2.fillPoly(
        np.zeros((height, width), np.uint8), [contour], (1,), offset=(-left, -top)
    )
    patch = likelihood[top : top + height, left : left + width]
    if min(width, height) < THINNEST_CORE or cv2.mean(patch, inside)[0] < LINE_LIKELIHOOD:
        return None
    (x, y), (length, thickness), degrees = cv2.minAreaRect((contour * scales).astype(np.float32))
    if length < thickness:
        length, thickness, degrees = thickness, length, degrees + 90
    margin = GROWTH * length * thickness / (length + thickness)
    angle = math.radians((degrees + 45) % 180 - 45)  # rightward or downward
    return Strip(x, y, length + margin, thickness + margin, angle)
