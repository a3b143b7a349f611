"""Reading order: down each column of prose, but along the rows of a table or a receipt."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from scanfold.content.ocr.lines import Line

GUTTER = 0.6  # the narrowest gap between columns, in line heights
GUTTER_SPACES = 1.4  # and in usual spaces; those of a typewriter are wide, and line up by chance
FLUSH = 0.25  # line heights by which the beginnings of a column's lines may differ
COLUMN_LINES = 4  # fewer lines beside a gutter are no column
PROSE_FILL = 0.7  # a line that fills more of its column's width is full
PROSE_LINES, PROSE_SHARE = 3, 0.4  # prose has at least so many full lines, and this share of them
PROSE_LETTERS = 22  # and they have at least this many letters; table cells are shorter
SAME_ROW = 0.55  # line heights; two lines whose middles are closer are read as one row
EXACTLY_LEVEL = 0.3  # the same for lines that were set as one row, and are not level by chance
TABLE_SHARE = 0.7  # two columns with more of their lines exactly level are fields of a table


class Item(NamedTuple):
    """A line's extent on the upright page, mirrored if need be so that reading starts at `left`."""

    left: float
    right: float
    top: float
    bottom: float
    line: Line

    @property
    def middle(self) -> float:
        """Halfway between top and bottom."""
        return (self.top + self.bottom) / 2

    @property
    def height(self) -> float:
        """The height of the line's strip."""
        return self.bottom - self.top


def in_reading_order(lines: Sequence[Line], angle: float, rtl: bool) -> list[Line]:
    """Order the lines that run at `angle`, and then each group that lies another way, by itself.

    Columns of Japanese are rows seen from the side, so they need no rule of their own.
    """
    groups: dict[int, list[Line]] = {}
    for line in lines:
        groups.setdefault(round((line.strip.angle - angle) / (math.pi / 2)) % 4, []).append(line)
    ordered = []
    for quarter, group in sorted(groups.items()):
        own = max(group, key=lambda line: line.strip.aspect).strip.angle if quarter else angle
        items = [_item(line, own, rtl) for line in _cut_at_gutters(group, own, rtl)]
        ordered += [item.line for item in _ordered(items)]
    return ordered


def _cut_at_gutters(lines: list[Line], angle: float, rtl: bool) -> Iterator[Line]:
    """Cut the lines that the detector has drawn across a narrow gutter between two columns."""
    if not any(map(_may_cross_gutter, lines)):
        yield from lines
        return
    words = [
        [_item(replace(line, words=(word,)), angle, rtl) for word in line.words] for line in lines
    ]
    gaps = [[word.left - last.right for last, word in pairwise(own)] for own in words]
    spaces = [gap for own in gaps for gap in own]
    least_gap = GUTTER_SPACES * median(spaces) if spaces else 0
    boxes = np.array([(w.left, w.right, w.middle, _size(w.line)) for w in chain(*words)]).T
    for line, own, own_gaps in zip(lines, words, gaps, strict=True):
        width, start = max(GUTTER * line.strip.height, least_gap), 0
        for index, gap in enumerate(own_gaps, 1):
            if gap > width and _begins_column(own[index], width, boxes):
                yield replace(line, words=line.words[start:index])
                start = index
        yield replace(line, words=line.words[start:])


def _may_cross_gutter(line: Line) -> bool:
    from_left = sorted(line.words, key=lambda word: word.start)
    widest = max((word.start - last.end for last, word in pairwise(from_left)), default=0)
    return widest > GUTTER * line.strip.height and _size(line) > PROSE_LETTERS


def _begins_column(word: Item, width: float, boxes: npt.NDArray[np.float64]) -> bool:
    """Whether a band of bare paper before a word runs up and down between two texts."""
    left, right, middle, size = boxes
    slack = FLUSH * word.height
    blocking = middle[(left < word.left - slack) & (right > word.left - width)]
    top = blocking[blocking < word.middle].max(initial=-np.inf)
    bottom = blocking[blocking > word.middle].min(initial=np.inf)
    beside = (top + slack < middle) & (middle < bottom - slack)
    rows = np.count_nonzero(beside & (np.abs(left - word.left) < slack))
    is_before = left < word.left - slack
    letters = min(size[beside & is_before].sum(), size[beside & ~is_before].sum())
    return bool(rows > COLUMN_LINES and letters > PROSE_FILL * PROSE_LETTERS * rows)


def _size(line: Line) -> int:
    """Count a line's characters, and each wide one twice."""
    return len(line.text.encode("gb18030", "replace"))


def _item(line: Line, angle: float, rtl: bool) -> Item:
    cos, sin, strip = math.cos(angle), math.sin(angle), line.strip
    ends = [strip.point(edge) for word in line.words for edge in (word.start, word.end)]
    xs = [(x * cos + y * sin) * (-1 if rtl else 1) for x, y in ends]
    y = strip.y * cos - strip.x * sin
    return Item(min(xs), max(xs), y - strip.height / 2, y + strip.height / 2, line)


def _ordered(items: list[Item]) -> Iterator[Item]:
    for block in _blocks(items):
        pieces = _columns(block) or _columns_between_margins(block)
        if pieces:
            for piece in pieces:
                yield from _ordered(piece)
        else:
            for row in _rows(block):
                yield from sorted(row, key=lambda item: item.left)


def _columns_between_margins(block: list[Item]) -> tuple[list[Item], ...] | None:
    """A page number or a running head may stand in the gutter, above or below the columns."""
    rows = _rows(block)
    for first, last in ((0, len(rows) - 1), (1, len(rows)), (1, len(rows) - 1)):
        head, body, foot = (
            list(chain(*part)) for part in (rows[:first], rows[first:last], rows[last:])
        )
        columns = _columns(body) if len(body) >= 2 * COLUMN_LINES else None
        if columns:
            return head, *columns, foot
    return None


def _rows(items: list[Item]) -> list[list[Item]]:
    rows: list[list[Item]] = []
    for item in sorted(items, key=lambda item: item.middle):
        if rows and _level(item, rows[-1][0]):
            rows[-1].append(item)
        else:
            rows.append([item])
    return rows


def _level(first: Item, other: Item, tolerance: float = SAME_ROW) -> bool:
    return abs(first.middle - other.middle) < tolerance * (first.height + other.height) / 2


def _blocks(items: list[Item]) -> list[list[Item]]:
    """Cut the page across, wherever a row closes the last gutter of the rows above it."""
    if not items:
        return []
    width = GUTTER * median(item.height for item in items)
    blocks: list[list[Item]] = []
    covered: list[tuple[float, float]] = []
    for row in _rows(items):
        own = _merged([(item.left, item.right) for item in row], width)
        covered = _merged(covered + own, width)
        if blocks and len(covered) > 1:
            blocks[-1] += row
        else:
            blocks.append(row)
            covered = own
    return blocks


def _merged(spans: list[tuple[float, float]], gap: float) -> list[tuple[float, float]]:
    merged: list[tuple[float, float]] = []
    for left, right in sorted(spans):
        if merged and left - merged[-1][1] < gap:
            merged[-1] = merged[-1][0], max(merged[-1][1], right)
        else:
            merged.append((left, right))
    return merged


def _columns(block: list[Item]) -> tuple[list[Item], list[Item]] | None:
    """Split a block at the first gutter that parts two texts, and not two fields of a table."""
    spans = _merged(
        [(item.left, item.right) for item in block], GUTTER * median(item.height for item in block)
    )
    for index, (edge, _) in enumerate(spans[1:], 1):
        before, after = [i for i in block if i.left < edge], [i for i in block if i.left >= edge]
        if min(len(before), len(after)) < COLUMN_LINES:
            continue
        prose = [_is_prose(block, span) for span in spans[index - 1 : index + 1]]
        if all(prose) or (any(prose) and not _share_rows(before, after)):
            return before, after
    return None


def _is_prose(block: list[Item], span: tuple[float, float]) -> bool:
    left, right = span
    items = [item for item in block if left <= item.left <= right]
    full = [item for item in items if item.right - item.left > PROSE_FILL * (right - left)]
    letters = [_size(item.line) for item in full]
    enough_lines = len(full) >= max(PROSE_LINES, PROSE_SHARE * len(items))
    return enough_lines and median(letters) >= PROSE_LETTERS


def _share_rows(first: list[Item], other: list[Item]) -> bool:
    fewer, more = sorted((first, other), key=len)
    level = sum(any(_level(item, mate, EXACTLY_LEVEL) for mate in more) for item in fewer)
    return level > TABLE_SHARE * len(fewer)
