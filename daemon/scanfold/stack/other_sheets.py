"""Does a page with somebody else's separator code hold content, or only a sheet's instructions?"""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from scanfold.read import blank
from scanfold.read.lines import UNREAD_SHARE, Gray, Line, Strip, confidence
from scanfold.stack.codes import DARK, Code, Points, paper_tone

CAPTION_INCHES = 0.25  # ink that is so near to a code belongs to it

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
    rest = _without_ink_at(image, [*(code.corners for code in codes), *bars], dpi)
    if blank.is_blank(rest, dpi):
        return False

    from scanfold.read.engine import read_page

    # Beside bars, a sheet's words may stand so near that they were painted over with them.
    reading = read_page(image if bars else rest)
    if reading.unread > UNREAD_SHARE:
        return True
    values = {_letters(code.value) for code in codes if code.value} | ({"t"} if bars else set())
    lines = [line for line in reading.lines if _letters(line.text) not in values]
    if not lines:
        return not reading.lines  # what is not even a caption is a picture, or handwriting
    short = [line for line in lines if not bars or len(line.text.encode()) <= LONGEST_NOTE]
    if any(_is_note(line, lines) for line in short):
        return True
    return not is_instructions("\n".join(line.text for line in reading.lines), has_bars=bool(bars))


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


def _without_ink_at(image: Gray, places: Sequence[Points], dpi: float) -> Gray:
    """Paint over some codes, and over their captions."""
    reach = np.ones((round(CAPTION_INCHES * dpi) | 1,) * 2, np.uint8)
    near_ink = cv2.dilate((image < DARK).view(np.uint8), reach)
    clumps = np.asarray(cv2.connectedComponents(near_ink)[1])
    touched = np.zeros(image.shape, np.uint8)
    for corners in places:
        cv2.fillConvexPoly(touched, corners.round().astype(np.int32), 1)
    own = np.setdiff1d(clumps[touched > 0], [0])
    return np.where(np.isin(clumps, own), np.uint8(paper_tone(image)), image)
