"""Finding rows of letter-like marks without a model: cheap, and eager rather than exact."""

from dataclasses import dataclass

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.ocr.lines import Gray
from scanfold.types import Box

cv2.setNumThreads(1)

PREVIEW_SIDE = 1700  # pixels of a page's longer side that are enough to find its rows
CONTRAST = 18  # grey levels between ink and the paper around it; less is grain or show-through
SMALLEST_MARK = 4  # pixels; anything lower is a speck
WORD_LENGTH = 5.5  # of a word and its space, in letter heights


@dataclass(frozen=True)
class MarkRow:
    """Marks that stand in line, as letters do. Sizes are in pixels."""

    box: Box
    length: float
    mark_height: float  # the mean

    @property
    def words(self) -> float:
        """About how many words a row of this length holds."""
        return self.length / self.mark_height / WORD_LENGTH


def shrunk(image: Gray, scale: float) -> Gray:
    """Scale an image evenly. A scale above 1 enlarges it."""
    height, width = image.shape
    if scale <= 0.5 and min(height, width) > 1:  # averaging is quick only for halving even sides
        half = resized(image[: height // 2 * 2, : width // 2 * 2], width // 2, height // 2)
        return half if scale == 0.5 else shrunk(half, 2 * scale)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    method = cv2.INTER_LINEAR if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)


def resized(image: Gray, width: int, height: int) -> Gray:
    """Scale an image to a size, averaging if it gets lower and interpolating if not."""
    method = cv2.INTER_AREA if height < image.shape[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, (width, height), interpolation=method), np.uint8)


PAPER_REACH = 15  # pixels of half a preview, within which there is always some paper


def paper_of(image: Gray) -> Gray:
    """Return a raster as it would be with nothing printed on it."""
    small = shrunk(image, min(1, PREVIEW_SIDE / 2 / max(image.shape)))
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((PAPER_REACH,) * 2, np.uint8))
    return np.asarray(cv2.resize(closed, image.shape[::-1]), np.uint8)


GROUND_REACH = 31  # pixels of a preview, over which the grey behind a letter is averaged
DARK = 110  # a background below this grey may carry light letters
DARK_PART = 200  # light letters are looked for if more than one pixel in so many is that dark
LETTERS_A_SIDE = 5  # a blob is no letter unless more than so many fit along the longer side
RULE_ASPECT = 14  # a blob that is so many times as long as it is thick is a rule
LEAST_FILL = 0.12  # of its box; a blob that fills less is a frame or a curve


def find_marks(image: Gray) -> npt.NDArray[np.int32]:
    """Return x, y, width and height of each blob that has a letter's size and weight."""
    ground = cv2.blur(image, (GROUND_REACH, GROUND_REACH))
    ink = cv2.compare(cv2.subtract(ground, image), np.array([CONTRAST], float), cv2.CMP_GT)
    found = [_letter_like(ink)]
    dark = ground < DARK
    if np.count_nonzero(dark) > image.size / DARK_PART:
        found.append(_letter_like(((cv2.subtract(image, ground) > CONTRAST) & dark).view(np.uint8)))
    return np.concatenate(found)


def blobs(mask: cv2.typing.MatLike) -> tuple[npt.NDArray[np.int32], npt.NDArray[np.int32]]:
    """Label the pixels that touch, from 1. Return the labels, and each blob's box and area."""
    found = cv2.connectedComponentsWithStatsWithAlgorithm(mask, 8, cv2.CV_32S, cv2.CCL_GRANA)
    return np.asarray(found[1], np.int32), np.asarray(found[2][1:], np.int32)


def _letter_like(mask: cv2.typing.MatLike) -> npt.NDArray[np.int32]:
    _, stats = blobs(mask)
    width, height, area = stats[:, 2], stats[:, 3], stats[:, 4]
    longer, shorter = np.maximum(width, height), np.minimum(width, height)
    sized = (longer >= SMALLEST_MARK) & (longer < max(mask.shape) / LETTERS_A_SIDE)
    shaped = (longer < RULE_ASPECT * shorter) & (area > LEAST_FILL * width * height)
    return stats[sized & shaped, :4]


def find_rows(image: Gray) -> list[MarkRow]:
    """Return the rows of marks that run across the image, or those that run down it if longer."""
    marks = find_marks(image)
    across = _rows(marks, image.shape, runs_down=False)
    down = _rows(marks[:, [1, 0, 3, 2]], image.shape[::-1], runs_down=True)
    return max(across, down, key=lambda rows: sum(row.length for row in rows))


MARKS_IN_A_ROW = 3  # fewer line up by chance
DASH_ASPECT = 1.3  # marks that are wider than this many heights may be the dashes of a rule
DASH_SCATTER = 0.2  # of their width; dashes differ by less, and letters by more
ROW_LENGTH, ROW_THICKNESS = 4, 1.8  # mark heights; a row is longer and thinner than a patch
ROW_SKEW = 0.06  # of its length; the thickness that a few degrees of skew add to a row


def _rows(marks: npt.NDArray[np.int32], shape: tuple[int, ...], runs_down: bool) -> list[MarkRow]:
    """Stretch each mark's middle sideways; marks that then touch are a row."""
    marks = marks[marks[:, 3] >= SMALLEST_MARK]
    canvas = np.zeros((shape[0] // 2 + 1, shape[1] // 2 + 1), np.uint8)
    for x, y, width, height in (marks // 2).tolist():
        reach, third = height * 3 // 4 + 1, height // 3
        canvas[y + third : y + height - third, max(0, x - reach) : x + width + reach] = 1
    count, labels, stats, _ = cv2.connectedComponentsWithStats(canvas, connectivity=4)
    row_of = np.asarray(labels, np.int32)[marks[:, 1] // 2 + marks[:, 3] // 4, marks[:, 0] // 2]
    members = np.bincount(row_of, minlength=count)
    divisor = np.maximum(members, 1)
    heights = np.bincount(row_of, marks[:, 3], count) / divisor
    widths = np.bincount(row_of, marks[:, 2], count) / divisor
    scatter = np.bincount(row_of, np.abs(marks[:, 2] - widths[row_of]), count) / divisor
    dashed = (widths > DASH_ASPECT * heights) & (scatter < DASH_SCATTER * widths)
    lengths, thickness = 2 * stats[:, 2], 2 * stats[:, 3]
    long = lengths > ROW_LENGTH * heights
    thin = thickness < ROW_THICKNESS * heights + ROW_SKEW * lengths
    foreground = np.arange(count) > 0
    rows = []
    for index in np.flatnonzero(long & thin & ~dashed & (members >= MARKS_IN_A_ROW) & foreground):
        x, y, length, thick = (2 * stats[index, :4]).tolist()
        height = float(heights[index])
        top, bottom = y - height / 3, y + thick + height / 3
        box = (top, x, bottom, x + length) if runs_down else (x, top, x + length, bottom)
        rows.append(MarkRow(box, length, height))
    return rows
