"""Counting the words in a page's pictures and drawn shapes, with its real text masked out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pymupdf

from scanfold.content.blank.paper import is_blank
from scanfold.content.ocr import crops, detect, ink, ppocr, readers
from scanfold.content.ocr.lines import Gray, Strip, is_wide, joined
from scanfold.content.ocr.raster import blank_out, pixels
from scanfold.content.pdf.render import EVERYWHERE, capped
from scanfold.types import Box

DPI = 130
MOST_PIXELS = 6e6  # bounds the cost of a large page
SMALL_AREA = 300  # points; a smaller area is enlarged to this, but at most doubled
THINNEST = 8  # pixels; a thinner area holds no letters
PAPER_TONE = 170  # paper is lighter than this grey
PAPER_SPREAD, PAPER_SHARE = 24, 0.7  # paper stays within this many greys over this share of it
PLAINLY_PRINT = 80  # words by the rough count; paper with this many needs no closer count
FAR_BELOW, FAR_ABOVE = 0.25, 2  # times `enough`; outside this range, the rough count is used
WORD_ASPECT = 2.4  # a word and its space, in heights of a detected line
LABEL_ASPECT = 1.9  # shorter lines are a chart's ticks or noise, unless Chinese or Japanese
CELL_ASPECT = 1.2  # longer ones may be two Chinese or Japanese characters
FEW_LINES = 4  # up to this many lines may be a pattern and not print, so they are read to check
LEGIBLE = 0.5  # a line whose reading scores higher is print


@dataclass(frozen=True)
class Leftover:
    """What shows in a page's pictures and shapes, apart from its real text."""

    words: int
    paper: bool  # it is mostly one light tone, as a sheet is and a photograph is not
    empty: bool  # that paper has nothing on it


def examine(
    page: pymupdf.Page,
    areas: Sequence[Box],
    masked: Sequence[Box],
    enough: int,
    *,
    may_be_scan: bool,
) -> Leftover:
    """Count the words in `areas`, outside `masked`.

    `enough` is the count that would send the page to OCR. A rough count that is far from it
    decides the matter, so the slower detection of lines runs only when the count is close.
    """
    lefts, tops, rights, bottoms = zip(*areas, strict=True)
    clip = (
        pymupdf.Rect(min(lefts) - 4, min(tops) - 4, max(rights) + 4, max(bottoms) + 4) & page.rect
    )
    zoom = min(2, max(1, SMALL_AREA / max(clip.width, clip.height, 1)))
    dpi = capped(DPI * zoom, clip, MOST_PIXELS)
    image = pixels(page, dpi, clip, without_text=[EVERYWHERE]).copy()
    if min(image.shape) < THINNEST:
        return Leftover(0, paper=False, empty=False)
    tone = int(np.median(image[::4, ::4]))
    paper = _is_paper(image[::4, ::4], tone)
    for box in masked:
        blank_out(image, pymupdf.Rect(box) - (*clip.tl, *clip.tl), dpi, tone)
    rough = round(sum(row.words for row in ink.find_rows(image)))
    plainly_print = may_be_scan and paper and rough >= max(PLAINLY_PRINT, FAR_ABOVE * enough)
    if rough < FAR_BELOW * enough or plainly_print:
        return Leftover(rough, paper, paper and not rough and is_blank(image, dpi))
    return Leftover(_count_words(image, enough), paper, empty=False)


def _is_paper(image: Gray, tone: int) -> bool:
    even = np.abs(image.astype(np.int16) - tone) < PAPER_SPREAD
    return tone > PAPER_TONE and float(np.mean(even)) > PAPER_SHARE


def _count_words(image: Gray, enough: int) -> int:
    """Estimate the number of words from the lengths of the detected lines."""
    found = detect.find_lines(image, detect.size_up(image, least_side=0))
    strips = [strip for strip in found if strip.aspect > LABEL_ASPECT]
    if len(strips) <= FEW_LINES:
        strips = [strip for strip in strips if _is_legible(crops.cut(image, strip))]
    cells = [strip for strip in found if CELL_ASPECT < strip.aspect <= LABEL_ASPECT]
    if len(cells) > max(len(strips), FEW_LINES) and _is_chinese_or_japanese(image, cells):
        strips += cells  # two characters are a word
    words = sum(max(1, int(strip.aspect / WORD_ASPECT + 0.3)) for strip in strips)
    if enough / 2 <= words < enough and _is_chinese_or_japanese(image, strips):
        return 2 * words  # Chinese and Japanese put twice the words in the same length
    return words


def _is_legible(crop: Gray) -> bool:
    return any(readers.merit(reader.glance(crop), crop) > LEGIBLE for reader in readers.available())


def _is_chinese_or_japanese(image: Gray, strips: list[Strip]) -> bool:
    """Whether the longest strip is legible, and mostly Chinese or Japanese. A QR code is not."""
    crop = crops.cut(image, max(strips, key=lambda strip: strip.aspect))
    words = ppocr.read(crop)
    text = joined(words)
    return 2 * sum(map(is_wide, text)) > len(text) and readers.merit(words, crop) > LEGIBLE
