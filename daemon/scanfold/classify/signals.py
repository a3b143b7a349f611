"""What a page's structure says, without rendering it. All boxes are in the frame of the unrotated page."""

import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Any

import pymupdf

from scanfold.classify.plausibility import LEAST_LETTERS, is_suspect
from scanfold.pdf.render import capped, render_gray
from scanfold.types import Box

Span = dict[str, Any]  # an entry of PyMuPDF's text trace

OUR_LAYER = "ScanfoldLayer"  # the name under which a page's resources hold our text layer
OUR_FONT = "ScanfoldGlyphless"
CLEARSCAN_FONT = re.compile(
    r"Fd\d+"
)  # Acrobat's ClearScan replaces a scan's letters by fonts with these names
UTF_32 = f"utf-32-{sys.byteorder[0]}e"
MANY_FONTS = (
    8  # more short fonts than this are one text in pieces, and not symbols and page numbers
)
GRID = 48  # cells a side, for measuring what share of the page a set of boxes covers
WATERMARK_SIZE = 30  # points
LETTER_SEGMENTS = 6  # a filled path with more is no rectangle or arrowhead
DRAWN_LETTER_SIZE = 16  # points; strokes below this may be a plotter's letters


@dataclass(frozen=True)
class Structure:
    visible: tuple[Span, ...]
    hidden: tuple[Span, ...]  # invisible, or painted over by a picture
    pictures: tuple[Box, ...]
    shapes: tuple[Box, ...]  # paths that may be letters
    shape_segments: int
    paths: int
    picture_cover: float
    visible_chars: int
    body_chars: int  # the visible ones, less those of slanted or translucent watermarks
    hidden_chars: int
    suspect_fonts: tuple[str, ...]
    bilevel: bool  # its pictures are coded as only scanners and faxes code them
    picture_pixels: int
    our_layer: bool
    clearscan: bool


def measure(page: pymupdf.Page) -> Structure:
    bounds = tuple(page.rect)
    painted = [
        (order, what, _within(box, bounds)) for order, (what, box) in enumerate(page.get_bboxlog())
    ]
    painted = [
        entry for entry in painted if entry[2][0] <= entry[2][2] and entry[2][1] <= entry[2][3]
    ]
    pictures = [box for _, what, box in painted if what in ("fill-image", "fill-imgmask")]
    spans = page.get_texttrace() if any(what.endswith("-text") for _, what, _ in painted) else []
    visible, hidden = _by_visibility(
        page, spans, [(order, box) for order, what, box in painted if what == "fill-image"]
    )
    texts = by_font(visible)
    chars = sum(len("".join(text.split())) for text in texts.values())
    marks = text_of(
        span for span in visible if span["opacity"] < 0.6 or min(map(abs, span["dir"])) > 0.05
    )
    images = page.get_images() if pictures else []
    paths = [(what, box) for _, what, box in painted if what.endswith("-path") and box != bounds]
    shapes, segments = _letter_shapes(page, paths)
    return Structure(
        visible=tuple(visible),
        hidden=tuple(hidden),
        pictures=tuple(pictures),
        shapes=tuple(shapes),
        shape_segments=segments,
        paths=len(paths),
        picture_cover=cover(pictures, page.rect),
        visible_chars=chars,
        body_chars=chars - len("".join(marks.split())),
        hidden_chars=len("".join(text_of(hidden).split())),
        suspect_fonts=_suspects(texts),
        bilevel=any(image[8] in ("CCITTFaxDecode", "JBIG2Decode") for image in images),
        picture_pixels=sum(image[2] * image[3] for image in images),
        our_layer=bool(hidden) and has_our_layer(page),
        clearscan=bool(pictures) and any(map(CLEARSCAN_FONT.match, texts)),
    )


def _suspects(texts: dict[str, str]) -> tuple[str, ...]:
    """Some programs spread a CJK text over dozens of fonts, each too short to judge. Those are judged together."""
    scraps = {font: text for font, text in texts.items() if len(text) < LEAST_LETTERS}
    together = len(scraps) > MANY_FONTS and is_suspect("".join(scraps.values()))
    return tuple(
        font for font, text in texts.items() if (together and font in scraps) or is_suspect(text)
    )


def has_our_layer(page: pymupdf.Page) -> bool:
    return bool(page.parent.xref_get_key(page.xref, f"Resources/XObject/{OUR_LAYER}")[0] != "null")


def text_of(spans: Iterable[Span]) -> str:
    codes = array("i", map(itemgetter(0), chain.from_iterable(map(itemgetter("chars"), spans))))
    return codes.tobytes().decode(UTF_32, "replace")


def by_font(spans: Iterable[Span]) -> dict[str, str]:
    fonts: dict[str, list[Span]] = {}
    for span in spans:
        fonts.setdefault(span["font"], []).append(span)
    return {font: text_of(members) for font, members in fonts.items()}


def cover(boxes: Iterable[Box], area: pymupdf.Rect) -> float:
    """Return the share of `area` under at least one box."""
    rows = [0] * GRID
    across, down = GRID / max(area.width, 1), GRID / max(area.height, 1)
    for left, top, right, bottom in boxes:
        cells = (1 << round(right * across)) - (1 << round(left * across))
        for row in range(round(top * down), min(GRID, round(bottom * down))):
            rows[row] |= cells
    return sum(row.bit_count() for row in rows) / GRID**2


def _within(box: Box, bounds: Sequence[float]) -> Box:
    return max(box[0], 0), max(box[1], 0), min(box[2], bounds[2]), min(box[3], bounds[3])


def _by_visibility(
    page: pymupdf.Page, spans: list[Span], images: list[tuple[int, Box]]
) -> tuple[list[Span], list[Span]]:
    bounds = tuple(page.rect)
    visible, hidden, covered = [], [], []
    for span in spans:
        left, top, right, bottom = _within(span["bbox"], bounds)
        if left > right or top > bottom:
            continue
        if span["type"] == 3 or span["opacity"] == 0:
            hidden.append(span)
        elif any(_under(span["bbox"], box) for order, box in images if order > span["seqno"]):
            covered.append(span)
        else:
            visible.append(span)
    if covered and _shows_through(page, covered):
        return visible + covered, hidden
    return visible, hidden + covered


def _under(text: Box, image: Box) -> bool:
    x, y = (text[0] + text[2]) / 2, (text[1] + text[3]) / 2
    return image[0] <= x <= image[2] and image[1] <= y <= image[3]


def _shows_through(page: pymupdf.Page, covered: list[Span]) -> bool:
    """A picture over text may be clear or clipped, as a watermark is. Only rendering tells."""
    boxes = [span["bbox"] for span in covered]
    dpi = capped(30, page.rect, 2e5)
    with_text, without = (
        render_gray(page, dpi).samples,
        render_gray(page, dpi, without_text=boxes).samples,
    )
    changed = (
        sum(one != other for one, other in zip(with_text, without, strict=True))
        if with_text != without
        else 0
    )
    return bool(
        changed
        > 0.2 * cover([_within(box, tuple(page.rect)) for box in boxes], page.rect) * len(with_text)
    )


def _letter_shapes(page: pymupdf.Page, paths: list[tuple[str, Box]]) -> tuple[list[Box], int]:
    solid = [(what, box) for what, box in paths if min(box[2] - box[0], box[3] - box[1]) > 1.5]
    if not solid:
        return [], 0
    shapes, segments, bounds = [], 0, tuple(page.rect)
    for drawing in page.get_cdrawings():
        left, top, right, bottom = box = _within(drawing["rect"], bounds)
        count = sum(item[0] != "re" for item in drawing["items"])
        small = 1.5 < max(right - left, bottom - top) < DRAWN_LETTER_SIZE
        if left < right and top < bottom and (count > LETTER_SEGMENTS or (small and count > 1)):
            shapes.append(box)
            segments += count
    return shapes, segments


@dataclass(frozen=True)
class Run:
    """Glyphs of one font that follow each other on a line."""

    font: str
    text: str
    box: Box
    direction: tuple[float, float]
    glyphs: tuple[
        int, ...
    ]  # the font's own numbers, which differ even where the text is all U+FFFD


def runs(spans: Iterable[Span]) -> Iterator[Run]:
    for span in spans:
        members: list[Any] = []
        for char in span["chars"]:
            if members and not _follows(members[-1][3], char[3]):
                yield _run(span, members)
                members = []
            members.append(char)
        if members:
            yield _run(span, members)


def level_boxes(spans: Iterable[Span]) -> list[Box]:
    """Return where ordinary lines of text lie. Watermarks, being large or slanted, are left out."""
    ordinary = (
        span
        for span in spans
        if span["size"] < WATERMARK_SIZE and min(map(abs, span["dir"])) < 0.05
    )
    return [run.box for run in runs(ordinary) if run.text.strip()]


def _follows(one: Box, other: Box) -> bool:
    size = max(one[2] - one[0], one[3] - one[1])
    apart_x, apart_y = (
        max(other[0] - one[2], one[0] - other[2]),
        max(other[1] - one[3], one[1] - other[3]),
    )
    in_line = abs(one[1] - other[1]) < 0.3 * size or abs(one[0] - other[0]) < 0.3 * size
    return in_line and max(apart_x, apart_y) < 1.2 * size


def _run(span: Span, chars: list[Any]) -> Run:
    lefts, tops, rights, bottoms = zip(*(char[3] for char in chars), strict=True)
    box = min(lefts), min(tops), max(rights), max(bottoms)
    return Run(
        span["font"],
        text_of([{"chars": chars}]),
        box,
        span["dir"],
        tuple(char[1] for char in chars),
    )
