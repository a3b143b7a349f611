"""Measuring a page's text, pictures and paths. All boxes are on the unrotated page."""

import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Any

import pymupdf

from scanfold.content.classify.plausibility import LEAST_LETTERS, is_suspect
from scanfold.content.pdf.render import INVISIBLE, capped, render_gray
from scanfold.types import Box

Span = dict[str, Any]  # an entry of PyMuPDF's text trace

OUR_LAYER = "ScanfoldLayer"  # the name under which a page's resources hold our text layer
OUR_FONT = "ScanfoldGlyphless"
CLEARSCAN_FONT = re.compile(r"Fd\d+")  # the fonts by which Acrobat's ClearScan replaces letters
UTF_32 = f"utf-32-{sys.byteorder[0]}e"
MANY_FONTS = 8  # if more fonts have little text each, they are judged together as one text
GRID = 48  # cells a side, for measuring what share of the page a set of boxes covers
WATERMARK_SIZE = 30  # points; ordinary text is smaller
WATERMARK_OPACITY = 0.6  # fainter text is a watermark
WATERMARK_SINE = 0.05  # and so is text that slants by more than about 3 degrees
SHOWING_SHARE = 0.2  # of the area of covered text; the text shows if it changes more pixels
HAIRLINE = 1.5  # points; a thinner path is a rule or a dot
LETTER_SEGMENTS = 6  # a filled path with more is no rectangle or arrowhead
DRAWN_LETTER_SIZE = 16  # points; strokes below this may be a plotter's letters
BASELINE_SLACK = 0.3  # of a glyph's size; a glyph that is offset by less is on the same line
RUN_GAP = 1.2  # of a glyph's size; a wider gap ends a run


@dataclass(frozen=True)
class Structure:
    """What a page is made of: its text, pictures and paths, as its content stream paints them."""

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
    bilevel: bool  # a picture has a 1-bit compression that only scanners and faxes use
    picture_pixels: int
    our_layer: bool
    clearscan: bool
    template: bool = False  # its largest picture lies behind other pages too


def measure(page: pymupdf.Page) -> Structure:
    """Measure an unrotated page. It is rendered only if a picture lies over some text."""
    bounds = tuple(page.rect)
    log = enumerate(page.get_bboxlog())
    painted = [(order, what, _within(box, bounds)) for order, (what, box) in log]
    painted = [(order, what, box) for order, what, box in painted if _is_on_page(box)]
    has_text = any(what.endswith("-text") for _, what, _ in painted)
    spans = page.get_texttrace() if has_text else []
    pictures = [box for _, what, box in painted if what in ("fill-image", "fill-imgmask")]
    visible, hidden = _by_visibility(
        page, spans, [(order, box) for order, what, box in painted if what == "fill-image"]
    )
    texts = by_font(visible)
    chars = sum(len("".join(text.split())) for text in texts.values())
    watermarks = text_of(span for span in visible if _is_watermark(span))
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
        body_chars=chars - len("".join(watermarks.split())),
        hidden_chars=len("".join(text_of(hidden).split())),
        suspect_fonts=_suspects(texts),
        bilevel=any(image[8] in ("CCITTFaxDecode", "JBIG2Decode") for image in images),
        picture_pixels=sum(image[2] * image[3] for image in images),
        our_layer=bool(hidden) and has_our_layer(page),
        clearscan=bool(pictures) and any(map(CLEARSCAN_FONT.match, texts)),
    )


def _is_watermark(span: Span) -> bool:
    return bool(span["opacity"] < WATERMARK_OPACITY or _slant(span) > WATERMARK_SINE)


def _slant(span: Span) -> float:
    """Return the sine of the angle between a span and the nearer of the page's axes."""
    return float(min(map(abs, span["dir"])))


def _suspects(texts: dict[str, str]) -> tuple[str, ...]:
    """Return the fonts whose text is unlike language.

    Some programs spread a CJK text over dozens of fonts, each too short to judge. Those are judged
    together.
    """
    short_texts = {font: text for font, text in texts.items() if len(text) < LEAST_LETTERS}
    together = len(short_texts) > MANY_FONTS and is_suspect("".join(short_texts.values()))
    return tuple(
        font
        for font, text in texts.items()
        if (together and font in short_texts) or is_suspect(text)
    )


def has_our_layer(page: pymupdf.Page) -> bool:
    """Whether the page's resources hold a text layer that scanfold added."""
    return bool(page.parent.xref_get_key(page.xref, f"Resources/XObject/{OUR_LAYER}")[0] != "null")


def text_of(spans: Iterable[Span]) -> str:
    """Return the spans' characters, as their fonts map them, with nothing put between."""
    codes = array("i", map(itemgetter(0), chain.from_iterable(map(itemgetter("chars"), spans))))
    return codes.tobytes().decode(UTF_32, "replace")


def by_font(spans: Iterable[Span]) -> dict[str, str]:
    """Return all the text of each font, by the font's name."""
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


def _is_on_page(clipped: Box) -> bool:
    """Whether `_within` left anything of a box. For a box off the page, its edges are swapped."""
    left, top, right, bottom = clipped
    return left <= right and top <= bottom


def _by_visibility(
    page: pymupdf.Page, spans: list[Span], images: list[tuple[int, Box]]
) -> tuple[list[Span], list[Span]]:
    """Sort the spans on the page into the visible and the hidden."""
    bounds = tuple(page.rect)
    visible, hidden, covered = [], [], []
    for span in spans:
        left, top, right, bottom = _within(span["bbox"], bounds)
        if left > right or top > bottom:
            continue
        if span["type"] == INVISIBLE or span["opacity"] == 0:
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
    """Whether text under a picture shows anyway, as it does under a clear or clipped watermark."""
    boxes = [span["bbox"] for span in covered]
    dpi = capped(30, page.rect, 2e5)
    with_text = render_gray(page, dpi, to_compare=True).samples
    without = render_gray(page, dpi, without_text=boxes, to_compare=True).samples
    if with_text == without:
        return False
    changed = sum(shown != bare for shown, bare in zip(with_text, without, strict=True))
    text_cover = cover([_within(box, tuple(page.rect)) for box in boxes], page.rect)
    return bool(changed > SHOWING_SHARE * text_cover * len(with_text))


def _letter_shapes(page: pymupdf.Page, paths: list[tuple[str, Box]]) -> tuple[list[Box], int]:
    """Return the boxes of the paths that may be letters, and how many segments they have."""
    if not any(
        min(right - left, bottom - top) > HAIRLINE for _, (left, top, right, bottom) in paths
    ):
        return [], 0
    shapes, segments, bounds = [], 0, tuple(page.rect)
    for drawing in page.get_cdrawings():
        left, top, right, bottom = box = _within(drawing["rect"], bounds)
        count = sum(item[0] != "re" for item in drawing["items"])
        small = HAIRLINE < max(right - left, bottom - top) < DRAWN_LETTER_SIZE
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
    glyphs: tuple[int, ...]  # the font's own numbers, which differ even if the text is all U+FFFD


def runs(spans: Iterable[Span]) -> Iterator[Run]:
    """Cut spans into runs, at each new line and each wide gap."""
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
        span for span in spans if span["size"] < WATERMARK_SIZE and _slant(span) < WATERMARK_SINE
    )
    return [run.box for run in runs(ordinary) if run.text.strip()]


def _follows(glyph: Box, other: Box) -> bool:
    """Whether two glyphs lie next to each other on a line, which may be level or upright."""
    left, top, right, bottom = glyph
    other_left, other_top, other_right, other_bottom = other
    size = max(right - left, bottom - top)
    apart_x = max(other_left - right, left - other_right)
    apart_y = max(other_top - bottom, top - other_bottom)
    slack = BASELINE_SLACK * size
    in_line = abs(top - other_top) < slack or abs(left - other_left) < slack
    return in_line and max(apart_x, apart_y) < RUN_GAP * size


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
