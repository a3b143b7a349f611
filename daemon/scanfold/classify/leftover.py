"""Is there text left once the real text is masked out? Asked of pictures and drawn shapes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pymupdf

from scanfold.pdf.render import EVERYWHERE, capped
from scanfold.read import crops, detect, ink, ppocr, readers
from scanfold.read.lines import Gray, Strip, is_wide, joined
from scanfold.read.raster import blank_out, pixels
from scanfold.types import Box

LOOK_DPI = 130
LOOK_PIXELS = 6e6
WORD_ASPECT = 2.4  # a word and its space, in heights of a detected line
LABEL_ASPECT = (
    1.9  # shorter lines are the ticks of a chart or noise, unless they are Chinese or Japanese
)
FEW_LINES = 4  # so few may be a pattern that the detector took for print, so they are read
PLAINLY_PRINT = (
    80  # words, by the count of rows alone; on paper, so many need no model to confirm them
)


@dataclass(frozen=True)
class Leftover:
    words: int
    paper: bool  # it is mostly one light tone, as a sheet is and a photograph is not
    empty: bool  # and has nothing on it


def look(
    page: pymupdf.Page, art: Sequence[Box], masked: Sequence[Box], enough: int, *, scanlike: bool
) -> Leftover:
    """Count the words in `art`, outside `masked`. The count is careful only near `enough`, where it matters."""
    lefts, tops, rights, bottoms = zip(*art, strict=True)
    clip = (
        pymupdf.Rect(min(lefts) - 4, min(tops) - 4, max(rights) + 4, max(bottoms) + 4) & page.rect
    )
    dpi = capped(
        LOOK_DPI * min(2, max(1, 300 / max(clip.width, clip.height, 1))), clip, LOOK_PIXELS
    )
    image = pixels(page, dpi, clip, without_text=[EVERYWHERE]).copy()
    if min(image.shape) < 8:
        return Leftover(0, paper=False, empty=False)
    tone = int(np.median(image[::4, ::4]))
    paper = (
        tone > 170 and float(np.mean(np.abs(image[::4, ::4].astype(np.int16) - tone) < 24)) > 0.7
    )
    for box in masked:
        blank_out(image, pymupdf.Rect(box) - (*clip.tl, *clip.tl), dpi, tone)
    rough = round(sum(row.words for row in ink.find_rows(image)))
    if rough < enough / 4 or (scanlike and paper and rough >= max(PLAINLY_PRINT, 2 * enough)):
        return Leftover(rough, paper, paper and not rough and not ink.has_ink(image))
    return Leftover(_count_words(image, enough), paper, empty=False)


def _count_words(image: Gray, enough: int) -> int:
    found = detect.find_lines(image, detect.size_up(image, least_side=0))
    strips = [strip for strip in found if strip.aspect > LABEL_ASPECT]
    if len(strips) <= FEW_LINES:
        strips = [strip for strip in strips if _is_legible(crops.cut(image, strip))]
    cells = [strip for strip in found if 1.2 < strip.aspect <= LABEL_ASPECT]
    if len(cells) > max(len(strips), FEW_LINES) and _is_square_script(image, cells):
        strips += cells  # two characters are a word
    words = sum(max(1, int(strip.aspect / WORD_ASPECT + 0.3)) for strip in strips)
    return 2 * words if enough / 2 <= words < enough and _is_square_script(image, strips) else words


def _is_legible(crop: Gray) -> bool:
    return any(readers.merit(reader.glance(crop), crop) > 0.5 for reader in readers.available())


def _is_square_script(image: Gray, strips: list[Strip]) -> bool:
    """Chinese and Japanese put twice the words in the same length."""
    text = joined(ppocr.read(crops.cut(image, max(strips, key=lambda strip: strip.aspect))))
    return 2 * sum(map(is_wide, text)) > len(text)
