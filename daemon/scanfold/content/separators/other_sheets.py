"""Judging a page with another maker's separator code: a bare sheet, or a page with content?

We do not know how such a sheet is printed. So it is left out only if each line on it is the code's
caption or speaks of separator sheets, and the paper is otherwise blank.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

import cv2
import numpy as np

from scanfold.content.blank.paper import is_blank
from scanfold.content.ocr.lines import Gray, Line, confidence
from scanfold.content.separators.codes import DARK, Barcode, Mask, inside, painted_over, streaks

# Inches.
BLUR = 0.03  # around a code's ink
CAPTION_REACH = 0.5  # a caption lies so near to its code
SHORTEST_BAR, WIDEST_BAR = 2, 0.3  # Patch bars and their rulers are longer and narrower
LARGEST_ARROW = 0.18  # a sheet with Patch bars has smaller arrows, and a pen stroke is larger
WIDEST_RULER = 0.06  # the pieces of a broken ruler are narrower
SMALL_PRINT = 0.085  # the labels of the arrows are lower, and handwriting is higher

LINE_MARGIN = 0.3  # of a line's height, in which its tails and underlines lie
CAPTION_LIKENESS = 0.7  # to the code's value, which a few misread letters leave
SURELY_READ = 0.85  # the confidence from which text is clean print, and not smudged or written over
# Bytes of UTF-8, in which a CJK character counts about as much as it says.
LONGEST_INSTRUCTIONS = 550  # about 80 words; a longer text is content
LONGEST_WITH_BARS = 2000  # a sheet with Patch bars also explains how to print them
# Instructions name their subject somewhere, and each of their lines has a word about scanning.
SUBJECT = (
    r"\b(s[eé]parat(or|eur|ion|ing)|separador|intercalaire|trenn(blatt|seite)|patch|barcode|qr.?code)"
    r"|分隔|仕切り|区切り|구분지"
)
SCANNING_WORD = (
    r"sheet|page|print|scan|document|code|bar|paper|line|inch|dpi|dimension|between|copyright|©"
    r"|www|http|download"
    r"|blatt|seite|druck|dokument|verwend|zwischen|feuille|imprim|entre|hoja|página"
    r"|页|頁|纸|紙|文件|書類|扫描|スキャン|印|문서|스캔|인쇄|용지"
)
MONEY = r"[$€£¥￥₩] ?\d|\d ?[€円元원]"
DECIMAL = r"|\d[.,]\d\d\b"  # an amount too, except on a sheet that states the sizes of its bars


def has_content(image: Gray, dpi: float, codes: Sequence[Barcode], has_bars: bool) -> bool:
    """Judge a page, given its listed codes and whether it has Patch bars."""
    from scanfold.content.ocr.engine import read_page  # this loads the models

    image = painted_over(image, streaks(image))
    is_code = _ink_of_codes(image, dpi, codes, has_bars)
    rest = painted_over(image, _widened(is_code, BLUR * dpi))
    if is_blank(rest, dpi):
        return False
    lines = list(read_page(rest).lines)
    if not has_bars and all(confidence(line.words) < SURELY_READ for line in lines):
        # Nothing is legible. That is content, unless it is a smudged caption beside the code.
        return not is_blank(painted_over(image, _widened(is_code, CAPTION_REACH * dpi)), dpi)
    if has_bars:  # its labels are judged below, with the other ink that is left
        lines = [line for line in lines if not _is_label(line, dpi)]
    values = [code.value for code in codes if code.value] + ["T"] * has_bars
    printed = [line for line in lines if not _is_caption(line, values)]
    if printed and not are_instructions([line.text for line in printed], has_bars):
        return True
    # A word that reads badly may have writing across it. The small print of Patch sheets
    # reads badly anyway.
    words = [word for line in printed for word in line.words]
    if not has_bars and any(word.confidence < SURELY_READ for word in words):
        return True
    for line in lines:
        is_line = inside([np.array(line.strip.corners(), np.float32)], rest)
        rest = painted_over(rest, _widened(is_line, LINE_MARGIN * line.strip.height))
    if has_bars:
        sizes = ((length / dpi, width / dpi) for _, length, width in _blobs(rest))
        return any(length > LARGEST_ARROW and width > WIDEST_RULER for length, width in sizes)
    return not is_blank(rest, dpi)


def are_instructions(lines: Sequence[str], has_bars: bool) -> bool:
    """Whether a text is short, names no amount, and speaks of separator sheets in every line."""
    text = "\n".join(lines).casefold()
    return (
        len(text.encode()) <= (LONGEST_WITH_BARS if has_bars else LONGEST_INSTRUCTIONS)
        and not re.search(MONEY if has_bars else MONEY + DECIMAL, text)
        and bool(re.search(SUBJECT, text))
        and all(re.search(f"{SUBJECT}|{SCANNING_WORD}", line) for line in text.splitlines())
    )


def _is_caption(line: Line, values: Sequence[str]) -> bool:
    wanted = [value.casefold() for value in values]
    return bool(get_close_matches(line.text.casefold(), wanted, 1, CAPTION_LIKENESS))


def _is_label(line: Line, dpi: float) -> bool:
    """Whether a line is a misread arrow, or at most one word in small print."""
    words = re.findall(r"[^\W\d]{3,}", line.text)
    return len(line.text) <= 2 or (len(words) <= 1 and line.strip.height < SMALL_PRINT * dpi)


def _ink_of_codes(image: Gray, dpi: float, codes: Sequence[Barcode], has_bars: bool) -> Mask:
    """Tell the ink of the codes, and of Patch bars with their rulers.

    A barcode's corners enclose only the rows that were read, so its bars are followed from there.
    """
    in_codes = _widened(inside([code.corners for code in codes], image), BLUR * dpi)
    is_dark = image < DARK
    blobs = np.asarray(cv2.connectedComponents(is_dark.view(np.uint8))[1], np.int32)
    touching, bars = set(blobs[in_codes].tolist()), []
    for (x, y), length, width in _blobs(image):
        is_patch = has_bars and length > SHORTEST_BAR * dpi
        if width < WIDEST_BAR * dpi and (is_patch or blobs[y, x] in touching):
            bars.append(blobs[y, x])
    return is_dark & (in_codes | np.isin(blobs, bars))


def _blobs(image: Gray) -> Iterator[tuple[list[int], float, float]]:
    """Yield a point of each connected piece of ink, with the piece's length and width."""
    is_dark = (image < DARK).view(np.uint8)
    outlines, tree = cv2.findContours(is_dark, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, outline in enumerate(outlines):
        if tree[0, index, 3] < 0:  # it has no parent, so it is no hole
            width, length = sorted(cv2.minAreaRect(outline)[1])
            yield outline[0, 0].tolist(), length, width


def _widened(mask: Mask, reach: float) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), np.ones((2 * round(reach) + 1,) * 2))) > 0
