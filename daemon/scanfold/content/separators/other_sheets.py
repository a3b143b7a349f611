"""Does a page with somebody else's separator code hold content, or only a sheet's instructions?"""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import cv2
import numpy as np
import numpy.typing as npt

from scanfold.content.ocr import blank
from scanfold.content.ocr.blobs import Mask
from scanfold.content.ocr.lines import UNREAD_SHARE, Gray, Line, Strip, confidence
from scanfold.content.separators.codes import DARK, Code, Points, paper_tone

BLUR_INCHES = 0.03  # around a code's ink
CAPTION_INCHES = 0.5  # a caption lies so near to its code
PATCH_INCHES = 0.9  # from a Patch's first bar to beyond its last
BAR_INCHES = 1  # its bars are longer, and letters are not
LINE_MARGIN = 0.3  # of a line's height, in which its tails and underlines lie
CAPTION_LIKENESS = 0.7  # to the code's value, which a few misread letters leave

# Text is measured in bytes of UTF-8, in which a CJK character weighs about as much as it says.
LONGEST_INSTRUCTIONS = 550  # about 80 words; a longer text is content
LONGEST_WITH_BARS = 2000  # a sheet with Patch bars also explains how to print them
BYTES_A_MENTION = 250  # instructions name their subject so often, and a letter only in passing
MENTION = re.compile(
    r"\b(s[eé]parat(or|eur|ion|ing)|separador|intercalaire|trenn(blatt|seite)|patch|barcode|qr.?code)"
    r"|分隔|仕切り|区切り|구분지",
    re.IGNORECASE,
)
DECIMAL = re.compile(r"\d[.,]\d\d\b")
MONEY = re.compile(r"[$€£¥￥₩] ?\d|\d ?[€円元원]")
# A line with none of these stems is no part of any instructions.
OF_SHEETS = re.compile(
    r"sheet|page|print|scan|document|code|bar|paper|line|dimension|inch|dpi|copyright|©|www|http"
    r"|blatt|seite|druck|dokument|verwend|feuille|imprim|hoja|página"
    r"|页|頁|纸|紙|文件|書類|扫描|スキャン|印|문서|스캔|인쇄|용지",
    re.IGNORECASE,
)
LABELLED = re.compile(r"^\w+( \w+)? ?(: |：)\w")
SHORTEST_NOTE = 4  # bytes; less is a large T, or a misread arrow
LONGEST_NOTE = 40  # on a sheet with bars, whose longer lines are its small print, often misread
SURELY_READ = 0.85  # the confidence from which a line is what it seems
LINE_SPACING = 2  # line heights; the lines of one paragraph lie closer


def has_content(image: Gray, dpi: float, codes: Sequence[Code], bars: Sequence[Points]) -> bool:
    """Judge a page, given its listed codes and where its Patch bars are."""
    to_codes = _distance_to_codes(image, codes, bars, dpi)
    rest = _painted_over(image, to_codes <= BLUR_INCHES * dpi)
    if blank.is_blank(rest, dpi):
        return False

    from scanfold.content.ocr.engine import read_page

    reading = read_page(rest)
    values = [code.value for code in codes if code.value] + ["T"] * bool(bars)
    lines = [line for line in reading.lines if not _is_caption(line, values)]
    is_illegible = all(confidence(line.words) < SURELY_READ for line in lines)
    if is_illegible and blank.is_blank(_painted_over(image, to_codes < CAPTION_INCHES * dpi), dpi):
        return False  # a smudged caption
    if reading.unread > UNREAD_SHARE or not reading.lines:
        return True
    if not bars and not blank.is_blank(_without_lines(rest, reading.lines), dpi):
        return True  # a signature, say; a sheet with bars has arrows and rulers of its own
    short = [line for line in lines if not bars or len(line.text.encode()) <= LONGEST_NOTE]
    if any(_is_note(line, lines) for line in short):
        return True
    text = "\n".join(line.text for line in reading.lines)
    return bool(lines) and not is_instructions(text, has_bars=bool(bars))


def _is_caption(line: Line, values: Sequence[str]) -> bool:
    return bool(get_close_matches(_letters(line.text), map(_letters, values), 1, CAPTION_LIKENESS))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _is_note(line: Line, lines: Sequence[Line]) -> bool:
    """Whether a line is of something else than sheets, and stands apart or fills in a field."""
    text = line.text
    is_word = len("".join(filter(str.isalpha, text)).encode()) >= SHORTEST_NOTE and text[0] != "("
    if MENTION.search(text) or OF_SHEETS.search(text) or confidence(line.words) < SURELY_READ:
        return False
    is_apart = not any(_adjoins(line.strip, other.strip) for other in lines if other is not line)
    return bool(LABELLED.match(text)) or (is_word and is_apart)


def _adjoins(line: Strip, other: Strip) -> bool:
    along, below = other.locate(line.x, line.y)
    reach = LINE_SPACING * max(line.height, other.height)
    return abs(below) < reach and -line.length - reach < along < other.length + line.length + reach


def is_instructions(text: str, has_bars: bool) -> bool:
    """Whether a text is short, keeps speaking of separating, and names no amount."""
    size = len(text.encode())
    if size > (LONGEST_WITH_BARS if has_bars else LONGEST_INSTRUCTIONS) or MONEY.search(text):
        return False
    if DECIMAL.search(text) and not has_bars:  # a sheet with bars states their sizes
        return False
    mentions = len(MENTION.findall(text))
    return mentions > 0 and size <= mentions * BYTES_A_MENTION


def _distance_to_codes(
    image: Gray, codes: Sequence[Code], bars: Sequence[Points], dpi: float
) -> npt.NDArray[np.float32]:
    """Measure from the ink that lies in a code, and from the long bars beside a Patch's first."""
    is_dark = (image < DARK).view(np.uint8)
    _, blobs, stats, _ = map(np.asarray, cv2.connectedComponentsWithStats(is_dark))
    is_code = np.zeros(len(stats), bool)
    is_code[blobs[_around([code.corners for code in codes], BLUR_INCHES * dpi, image)]] = True
    is_long = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) > BAR_INCHES * dpi
    beside = blobs[_around(bars, PATCH_INCHES * dpi, image)]
    is_code[beside] |= is_long[beside]
    is_code[0] = False  # the paper
    distance = cv2.distanceTransform((~is_code[blobs]).view(np.uint8), cv2.DIST_C, 3)
    return np.asarray(distance, np.float32)


def _without_lines(image: Gray, lines: Sequence[Line]) -> Gray:
    places = [np.array(line.strip.corners(), np.float32) for line in lines]
    reach = LINE_MARGIN * max(line.strip.height for line in lines)
    return _painted_over(image, _around(places, reach, image))


def _around(places: Sequence[Points], reach: float, image: Gray) -> Mask:
    """Tell the pixels in some polygons, or within reach of them."""
    inside = np.zeros(image.shape, np.uint8)
    for corners in places:
        outline = corners.round().astype(np.int32)
        cv2.fillConvexPoly(inside, outline, 1)
        cv2.polylines(inside, [np.tile(outline, (2, 1))], True, 1, 2 * round(reach) + 1)
    return inside > 0


def _painted_over(image: Gray, is_covered: Mask) -> Gray:
    return np.where(is_covered, np.uint8(paper_tone(image)), image)
