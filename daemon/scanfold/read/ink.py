"""Finding rows of letter-like marks without a model: cheap, and eager rather than exact."""

from dataclasses import dataclass

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.read.lines import Gray
from scanfold.types import Box

cv2.setNumThreads(1)

CONTRAST = 18  # grey levels between ink and the paper around it; less is grain or show-through
SMALLEST_MARK = 4  # pixels; anything lower is a speck
MARKS_IN_A_ROW = 3  # fewer line up by chance
DARK = 110  # a background below this grey may carry light letters


@dataclass(frozen=True)
class Row:
    box: Box
    length: float
    mark_height: float

    @property
    def words(self) -> float:
        return (
            self.length / self.mark_height / 5.5
        )  # a word and its space are about 5.5 letter heights long


def shrunk(image: Gray, scale: float) -> Gray:
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    return resized(image, *size)


def resized(image: Gray, width: int, height: int) -> Gray:
    method = cv2.INTER_AREA if height < image.shape[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, (width, height), interpolation=method), np.uint8)


def find_marks(image: Gray) -> npt.NDArray[np.int32]:
    """Return x, y, width and height of each blob that has a letter's size and weight."""
    ground = cv2.blur(image, (31, 31))
    ink = cv2.compare(cv2.subtract(ground, image), np.array([CONTRAST], float), cv2.CMP_GT)
    found = [_blobs(ink)]
    if np.count_nonzero(dark := ground < DARK) > image.size / 200:
        found.append(_blobs(((cv2.subtract(image, ground) > CONTRAST) & dark).view(np.uint8)))
    return np.concatenate(found)


def _blobs(mask: cv2.typing.MatLike) -> npt.NDArray[np.int32]:
    stats = np.asarray(cv2.connectedComponentsWithStats(mask)[2][1:], np.int32)
    width, height, area = stats[:, 2], stats[:, 3], stats[:, 4]
    longer, shorter = np.maximum(width, height), np.minimum(width, height)
    sized = (longer >= SMALLEST_MARK) & (longer < max(mask.shape) / 5) & (longer < 14 * shorter)
    return stats[sized & (area > 0.12 * width * height), :4]


def find_rows(image: Gray) -> list[Row]:
    """Return the rows of marks that run across the image, or those that run down it if they are more."""
    marks = find_marks(image)
    across = _rows(marks, image.shape, runs_down=False)
    down = _rows(marks[:, [1, 0, 3, 2]], image.shape[::-1], runs_down=True)
    return max(across, down, key=lambda rows: sum(row.length for row in rows))


def _rows(marks: npt.NDArray[np.int32], shape: tuple[int, ...], runs_down: bool) -> list[Row]:
    """Stretch each mark's middle sideways; marks that then touch are a row."""
    marks = marks[marks[:, 3] >= SMALLEST_MARK]
    canvas = np.zeros((shape[0] // 2 + 1, shape[1] // 2 + 1), np.uint8)
    for x, y, width, height in (marks // 2).tolist():
        reach, third = height * 3 // 4 + 1, height // 3
        canvas[y + third : y + height - third, max(0, x - reach) : x + width + reach] = 1
    count, labels, stats, _ = cv2.connectedComponentsWithStats(canvas, connectivity=4)
    row_of = np.asarray(labels, np.int32)[marks[:, 1] // 2 + marks[:, 3] // 4, marks[:, 0] // 2]
    members = np.bincount(row_of, minlength=count)
    heights, widths = (
        np.bincount(row_of, marks[:, side], count) / np.maximum(members, 1) for side in (3, 2)
    )
    scatter = np.bincount(row_of, np.abs(marks[:, 2] - widths[row_of]), count) / np.maximum(
        members, 1
    )
    dashed = (widths > 1.3 * heights) & (scatter < 0.2 * widths)  # a rule, not small print
    lengths, thickness = 2 * stats[:, 2], 2 * stats[:, 3]
    slim = (lengths > 4 * heights) & (
        thickness < 1.8 * heights + 0.06 * lengths
    )  # allows for a few degrees of skew
    rows = []
    for index in np.flatnonzero(
        slim & ~dashed & (members >= MARKS_IN_A_ROW) & (np.arange(count) > 0)
    ):
        x, y, length, thick = (2 * stats[index, :4]).tolist()
        height = float(heights[index])
        top, bottom = y - height / 3, y + thick + height / 3
        rows.append(
            Row(
                (top, x, bottom, x + length) if runs_down else (x, top, x + length, bottom),
                length,
                height,
            )
        )
    return rows


def has_ink(image: Gray) -> bool:
    """Tell a page with something on it from paper with specks, punch holes and shadows at its edges."""
    small = shrunk(image, min(1, 800 / max(image.shape)))
    top, left = small.shape[0] // 12, small.shape[1] // 12
    inner = small[top : small.shape[0] - top, left : small.shape[1] - left].astype(np.int16)
    return bool(np.mean(np.abs(inner - np.median(inner)) > 48) > 0.0006)
