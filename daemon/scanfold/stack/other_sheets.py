"""Does a page with somebody else's separator code hold content, or only a sheet's instructions?"""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from scanfold.read import blank
from scanfold.read.lines import UNREAD_SHARE, Gray
from scanfold.stack.codes import DARK, Points, paper_tone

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


def has_content(image: Gray, dpi: float, codes: Sequence[Points], bars: Sequence[Points]) -> bool:
    """Judge a page, given where its listed codes and its Patch bars are."""
    rest = without_ink_at(image, [*codes, *bars], dpi)
    if blank.is_blank(rest, dpi):
        return False

    from scanfold.read.engine import read_page

    # Beside bars, a sheet's words may stand so near that they were painted over with them.
    reading = read_page(image if bars else rest)
    text = "\n".join(line.text for line in reading.lines)
    return reading.unread > UNREAD_SHARE or not is_instructions(text, has_bars=bool(bars))


def is_instructions(text: str, has_bars: bool) -> bool:
    """Whether a text is short, keeps speaking of separating, and names no amount."""
    size = len(text.encode())
    if size > (LONGEST_WITH_BARS if has_bars else LONGEST_INSTRUCTIONS) or MONEY.search(text):
        return False
    if DECIMAL.search(text) and not has_bars:  # a sheet with bars states their sizes
        return False
    mentions = len(MENTION.findall(text))
    return mentions > 0 and size <= mentions * BYTES_A_MENTION


def without_ink_at(image: Gray, places: Sequence[Points], dpi: float) -> Gray:
    """Paint over some codes, and over their captions."""
    reach = np.ones((round(CAPTION_INCHES * dpi) | 1,) * 2, np.uint8)
    near_ink = cv2.dilate((image < DARK).view(np.uint8), reach)
    clumps = np.asarray(cv2.connectedComponents(near_ink)[1])
    touched = np.zeros(image.shape, np.uint8)
    for corners in places:
        cv2.fillConvexPoly(touched, corners.round().astype(np.int32), 1)
    own = np.setdiff1d(clumps[touched > 0], [0])
    return np.where(np.isin(clumps, own), np.uint8(paper_tone(image)), image)
