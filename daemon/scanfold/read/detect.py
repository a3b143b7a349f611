"""Finding the lines of a page with PP-OCR's detector, at the coarsest scale that its print allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.read import ink, models
from scanfold.read.lines import Gray, Strip
from scanfold.types import Box

MARK_PIXELS = 6.0  # the height at which the detector sees the page's smaller letters
SMALLEST_SIDE = (
    736  # pixels that the page's longer side gets at least, so that a lone small line is not missed
)
DEFAULT_SIDE = 960  # the same, where no rows tell the size of the print
MOST_PIXELS = 16e6  # bounds the time that a poster takes
CLOSER, CLOSER_PIXELS = 1.8, 6e5  # how much a second look magnifies, and the area that it may cost
TILE, OVERLAP = 1280, 64  # bounds the detector's memory
TEXT_LIKELIHOOD = (
    0.45  # a pixel above this belongs to a line; lower, the lines of small print run together
)
LINE_LIKELIHOOD = 0.55  # a line's pixels must average this
GROWTH = (
    1.65  # the detector marks a line's core; this is the factor that it was trained to shrink by
)


@dataclass(frozen=True)
class Print:
    """What a look without a model says about a page's print."""

    scale: float  # at which to detect
    rows: tuple[Box, ...]


def size_up(image: Gray, least_side: int = SMALLEST_SIDE) -> Print:
    side = max(image.shape)
    preview = min(1, max(1700 / side, 0.5))
    rows = ink.find_rows(ink.shrunk(image, preview))
    if len(rows) < 3:
        return Print(min(2 if least_side else 0.7, max(DEFAULT_SIDE / side, 0.25)), ())
    heights, lengths = [row.mark_height for row in rows], [row.length for row in rows]
    small_print = (
        float(np.quantile(heights, 0.15, weights=lengths, method="inverted_cdf")) / preview
    )
    scale = min(
        max(MARK_PIXELS / small_print, least_side / side), 2, math.sqrt(MOST_PIXELS / image.size)
    )
    boxes = [row.box for row in rows if row.words > 1.5]
    return Print(
        scale, tuple((a / preview, b / preview, c / preview, d / preview) for a, b, c, d in boxes)
    )


def find_lines(image: Gray, size: Print) -> list[Strip]:
    small = ink.shrunk(image, size.scale)
    strips = _strips(_likelihood(small), image)
    if 2 * sum(strip.length for strip in strips if strip.is_steep) > sum(
        strip.length for strip in strips
    ):
        # The detector breaks up and misses lines that run down the page, so it sees those again, level.
        strips = _strips(np.rot90(_likelihood(np.rot90(small).copy()), -1).copy(), image)
    return strips


def _strips(likelihood: npt.NDArray[np.float32], image: Gray) -> list[Strip]:
    mask = cv2.dilate((likelihood > TEXT_LIKELIHOOD).view(np.uint8), np.ones((2, 2), np.uint8))
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    scales = np.array(image.shape[::-1]) / likelihood.shape[::-1]
    strips = (_strip(contour, likelihood, scales) for contour in contours)
    return _rejoined([strip for strip in strips if strip])


def find_overlooked(
    image: Gray, size: Print, good: Sequence[Strip], poor: Sequence[Strip]
) -> list[Strip]:
    """Look closer at what the first pass missed or ran together: mostly print that is smaller than the page's."""
    boxes = [strip.box() for strip in poor if strip.aspect > 6]
    boxes += [
        box
        for box in size.rows
        if not any(strip.holds((box[0] + box[2]) / 2, (box[1] + box[3]) / 2) for strip in good)
    ]
    if not boxes:
        return []
    mask = np.zeros(image.shape, np.uint8)
    for left, top, right, bottom in boxes:
        cv2.rectangle(
            mask, (int(left) - 4, int(top) - 4), (int(right) + 4, int(bottom) + 4), (1,), cv2.FILLED
        )
    for strip in good:
        cv2.fillConvexPoly(
            mask, np.array(replace(strip, height=0.8 * strip.height).corners(), np.int32), (0,)
        )
    if not (area := int(mask.any(axis=0).sum() * mask.any(axis=1).sum())):
        return []
    rest = np.where(mask, image, np.uint8(np.median(image[::8, ::8])))
    scale = min(
        CLOSER * size.scale, math.sqrt(CLOSER_PIXELS / area), math.sqrt(MOST_PIXELS / image.size)
    )
    return find_lines(rest, replace(size, scale=max(scale, size.scale)))


def stacks(strips: Sequence[Strip]) -> list[tuple[Strip, list[Strip]]]:
    """Find scraps that lie one below the other, as the digits of a number stamped sideways do, and their line."""
    found: list[list[Strip]] = []
    for scrap in sorted(
        (strip for strip in strips if strip.is_steep or strip.aspect < 2), key=lambda strip: strip.y
    ):
        stack = next((stack for stack in found if _lies_below(scrap.box(), stack[-1].box())), None)
        stack.append(scrap) if stack else found.append([scrap])
    lines = []
    for stack in (stack for stack in found if len(stack) > 1):
        lefts, tops, rights, bottoms = zip(*(strip.box() for strip in stack), strict=True)
        left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)
        line = Strip(
            (left + right) / 2, (top + bottom) / 2, bottom - top, right - left, math.pi / 2
        )
        lines += [(line, stack)] * (line.aspect > 2.5)
    return lines


def _lies_below(box: Box, above: Box) -> bool:
    width = max(box[2] - box[0], above[2] - above[0])
    return (
        abs(box[0] + box[2] - above[0] - above[2]) < 0.6 * width and box[1] - above[3] < 0.6 * width
    )


def _rejoined(strips: list[Strip]) -> list[Strip]:
    """Join pieces of one line whose margins meet, as they do around Chinese and Japanese punctuation."""
    lines: list[Strip] = []
    for strip in sorted(strips, key=lambda strip: -strip.length):
        for index, line in enumerate(lines):
            if abs(line.x - strip.x) + abs(line.y - strip.y) < 1.5 * line.length and (
                whole := _joined(line, strip)
            ):
                lines[index] = whole
                break
        else:
            lines.append(strip)
    return lines


def _joined(line: Strip, piece: Strip) -> Strip | None:
    along, below = line.locate(piece.x, piece.y)
    start, end = along - piece.length / 2, along + piece.length / 2
    alike = (
        0.75 < piece.height / line.height < 1.33 and abs(math.sin(piece.angle - line.angle)) < 0.06
    )
    if (
        line.aspect < 5
        or not alike
        or abs(below) > 0.15 * line.height
        or start > line.length
        or end < 0
    ):
        return None
    return line.part(min(0, start), max(line.length, end))


def _likelihood(image: Gray) -> npt.NDArray[np.float32]:
    """Say for each pixel how likely it is to lie in a line. Bare paper is skipped: the cost goes by area."""
    result = np.zeros(image.shape, np.float32)
    edges = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > ink.CONTRAST
    rows, columns = _near(edges.any(axis=1)), _near(edges.any(axis=0))
    if len(rows):
        result[np.ix_(rows, columns)] = _tiled(image[np.ix_(rows, columns)])
    return result


def _near(inked: npt.ArrayLike) -> npt.NDArray[np.intp]:
    return np.flatnonzero(cv2.dilate(np.asarray(inked, np.uint8)[None], np.ones((1, 25), np.uint8)))


def _tiled(image: Gray) -> npt.NDArray[np.float32]:
    result = np.zeros(image.shape, np.float32)
    for top, bottom in _spans(image.shape[0]):
        for left, right in _spans(image.shape[1]):
            y, x = max(0, top - OVERLAP), max(0, left - OVERLAP)
            tile = image[y : bottom + OVERLAP, x : right + OVERLAP]
            padded = np.pad(tile, [(0, -size % 32) for size in tile.shape], mode="edge")
            seen = models.infer(models.DETECTOR, padded)[0]
            result[top:bottom, left:right] = seen[top - y : bottom - y, left - x : right - x]
    return result


def _spans(size: int) -> list[tuple[int, int]]:
    count = math.ceil(size / TILE)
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
    if (
        min(width, height) < 3
        or cv2.mean(likelihood[top : top + height, left : left + width], inside)[0]
        < LINE_LIKELIHOOD
    ):
        return None
    (x, y), (length, thickness), degrees = cv2.minAreaRect((contour * scales).astype(np.float32))
    if length < thickness:
        length, thickness, degrees = thickness, length, degrees + 90
    margin = GROWTH * length * thickness / (length + thickness)
    angle = math.radians((degrees + 45) % 180 - 45)  # rightward or downward
    return Strip(x, y, length + margin, thickness + margin, angle)
