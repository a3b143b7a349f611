"""A PDF page of invisible text, in which each word lies on its place in the scan.

OCRmyPDF's own renderer costs 0.3 to 1.3 s a page, embeds whatever fonts the host has, and drops
Korean spaces.
"""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby, pairwise

import pikepdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Array, Dictionary, Name

from scanfold.content.classify.signals import OUR_FONT
from scanfold.content.ocr.lines import Line, Strip, Word, is_rtl, is_wide, mirrored

ASCENT, DESCENT = 800, -200  # thousandths of the font size
GLYPH_WIDTH = 500
WIDTH_STEP = 100  # likewise; a character's width is a multiple of this
REPEAT_STEPS = 3  # MuPDF takes a character that follows its like more closely for bold type
LEAST_SPACE = 0.2  # font sizes; extractors overlook a narrower one
POPPLER_DRIFT = 0.45  # font sizes; Poppler cuts a line in two if its baseline drifts further
LEVELLING = 0.25  # font sizes by which a line's ends may miss the ink, to stay within that drift
CMAP_BLOCK = 100  # the most entries that the format allows in one block of a CMap

Codes = dict[tuple[str, int], int]  # a character at one width has its own code


def text_page(lines: Sequence[Line], width: int, height: int, dpi: float) -> bytes:
    """Typeset lines that lie on a raster of the given size."""
    codes: Codes = {}
    scale = 72 / dpi
    operators = [f"q {scale:.6f} 0 0 {scale:.6f} 0 0 cm"]
    operators += (
        _run(_levelled(line.strip), run, height, codes)
        for line in lines
        for run in _runs(line.words)
    )
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page(page_size=(width * scale, height * scale))
        page.Contents = pdf.make_stream("\n".join([*operators, "Q"]).encode())
        # OCRmyPDF takes over only the font that is named /F1.
        page.Resources = Dictionary(Font=Dictionary(F1=_font(pdf, codes)))
        buffer = io.BytesIO()
        pdf.save(buffer)
    return buffer.getvalue()


def _levelled(strip: Strip) -> Strip:
    level = round(strip.angle / (math.pi / 2)) * math.pi / 2
    drift = abs(math.sin(strip.angle - level)) * strip.length / strip.height
    if not POPPLER_DRIFT < drift < POPPLER_DRIFT + 2 * LEVELLING:
        return strip
    return replace(strip, angle=level + (strip.angle - level) * POPPLER_DRIFT / drift)


def _runs(words: Sequence[Word]) -> list[list[Word]]:
    """Split a line where its direction changes.

    The runs are in the order of reading, and their letters in the order seen.
    """
    if not any(is_rtl(word.text) for word in words):
        return [list(words)]
    runs = [
        sorted(run, key=lambda word: word.start)
        for _, run in groupby(words, key=lambda word: is_rtl(word.text))
    ]
    painted = [
        [replace(word, text=mirrored(word.text), spaced=True) for word in run] for run in runs
    ]
    for run in painted:
        if not is_rtl(run[0].text):
            # Extractors ignore the gap on the run's left. An empty word puts a space there.
            edge = run[0].start - (run[0].end - run[0].start) / len(run[0].text) / 2
            run.insert(0, Word("", edge, edge, 1))
    return painted


def _run(strip: Strip, words: list[Word], page_height: int, codes: Codes) -> str:
    """Return the operators that show a run as one string, fitted by its characters' widths.

    With several strings, PDFium would break a turned line between them.
    """
    size = max(2, round(strip.height))
    x, y = strip.point(words[0].start, size * (0.5 + DESCENT / 1000))
    cos, sin = math.cos(strip.angle), math.sin(strip.angle)
    shown, position, step = [], words[0].start, size * WIDTH_STEP / 1000
    for text, end in _pieces(words, size):
        for index, letter in enumerate(text):
            least = REPEAT_STEPS if text[index + 1 : index + 2] == letter else 1
            steps = max(least, round((end - position) / (len(text) - index) / step))
            position += steps * step
            shown.append(_code(letter, steps * WIDTH_STEP, codes))
    place = f"{cos:.4f} {-sin:.4f} {sin:.4f} {cos:.4f} {x:.1f} {page_height - y:.1f} Tm"
    # PDFium sorts strings that start at one height from left to right. A space at a column's foot
    # keeps the columns apart.
    foot = f"<{_code(' ', WIDTH_STEP, codes)}> Tj " if strip.is_steep else ""
    return f"BT 3 Tr /F1 {size} Tf {place} <{''.join(shown)}> Tj {foot}ET"


def _code(letter: str, width: int, codes: Codes) -> str:
    """Return the code of a letter at a width, in hex, and add it to `codes` if it is new."""
    return f"{codes.setdefault((letter, width), len(codes) + 1):04x}"


def _pieces(words: list[Word], size: float) -> Iterator[tuple[str, float]]:
    """Yield each word and space with where it ends, leaving no gap for extractors to guess at."""
    for word, following in pairwise(words):
        if following.spaced:
            yield word.text, min(word.end, following.start - LEAST_SPACE * size)
            yield " ", following.start
        else:
            yield word.text, following.start
    last = words[-1]
    yield last.text, last.end
    if not is_wide(last.text[-1]) and not is_rtl(last.text):
        yield " ", last.end + LEAST_SPACE * size  # for extractors that ignore positions


def _font(pdf: pikepdf.Pdf, codes: Codes) -> pikepdf.Object:
    descriptor = Dictionary(
        Type=Name.FontDescriptor,
        FontName=Name(f"/{OUR_FONT}"),
        Flags=5,
        FontBBox=[0, DESCENT, GLYPH_WIDTH, ASCENT],
        ItalicAngle=0,
        Ascent=ASCENT,
        Descent=DESCENT,
        CapHeight=ASCENT,
        StemV=80,
        FontFile2=pdf.make_stream(_font_program(), Length1=len(_font_program())),
    )
    descendant = Dictionary(
        Type=Name.Font,
        Subtype=Name.CIDFontType2,
        BaseFont=Name(f"/{OUR_FONT}"),
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
        CIDToGIDMap=pdf.make_stream(b"\0\0" + b"\0\1" * len(codes)),
        W=[1, [width for _, width in codes]],
        FontDescriptor=pdf.make_indirect(descriptor),
    )
    font = Dictionary(
        Type=Name.Font,
        Subtype=Name.Type0,
        BaseFont=Name(f"/{OUR_FONT}"),
        Encoding=Name("/Identity-H"),
        DescendantFonts=Array([pdf.make_indirect(descendant)]),
        ToUnicode=pdf.make_stream(_to_unicode(codes)),
    )
    return pdf.make_indirect(font)


def _to_unicode(codes: Codes) -> bytes:
    pairs = [
        f"<{code:04x}><{letter.encode('utf-16-be').hex()}>" for (letter, _), code in codes.items()
    ]
    blocks = (pairs[start : start + CMAP_BLOCK] for start in range(0, len(pairs), CMAP_BLOCK))
    return "\n".join(
        [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <ffff> endcodespacerange",
            *(f"{len(block)} beginbfchar\n" + "\n".join(block) + "\nendbfchar" for block in blocks),
            "endcmap CMapName currentdict /CMap defineresource pop end end",
        ]
    ).encode()


@cache
def _font_program() -> bytes:
    """Build a font whose one glyph paints nothing, but has a size for viewers to select."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, DESCENT))
    pen.lineTo((GLYPH_WIDTH, ASCENT))
    pen.closePath()
    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder([".notdef", "blank"])
    builder.setupCharacterMap({})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "blank": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (GLYPH_WIDTH, 0), "blank": (GLYPH_WIDTH, 0)})
    builder.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
    builder.setupNameTable({"familyName": OUR_FONT, "styleName": "Regular"}, mac=False)
    builder.setupPost(keepGlyphNames=False)
    buffer = io.BytesIO()
    builder.save(buffer)
    return buffer.getvalue()
