"""Checking a page's existing text: OCR reads a few lines, and the two texts are compared.

This is done for fonts whose text is suspect, and for hidden layers from an earlier OCR.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from statistics import fmean

import numpy as np
import pymupdf

from scanfold.content.classify.plausibility import (
    SOME_UNMAPPED,
    is_suspect,
    script_of,
    unmapped_share,
)
from scanfold.content.classify.signals import OUR_FONT, Run, Span, Structure, runs, text_of
from scanfold.content.ocr import crops, readers
from scanfold.content.ocr.lines import Gray, joined
from scanfold.content.ocr.raster import pixels
from scanfold.languages import HAN, LATIN

AGREES = 0.6  # similarity of the two texts; OCR errors stay above it, and junk far below
LEGIBLE = 0.7  # a reading that scores higher counts as evidence
LEAST_GLYPHS, LEAST_DIFFERENT = 6, 4  # runs with fewer are symbols, bullets and dot leaders
MAIN_FONT = 0.25  # a font with this share of a page's characters is no ornament
ALPHABET = 15  # a font with this many different glyphs is no barcode
FONT_SAMPLES = 2  # runs of a suspect font that are read
UNMAPPED_RUN = 0.3  # a run or a font with a larger share of unmapped characters has lost its text
UNMAPPED_PAGE = 0.15  # likewise for a page's whole extracted text
LATIN_MARGIN = 0.15  # on its own script, a reader never scores this much below PP-OCR
MAIN_SCRIPT = 0.6  # of a text's letters; if no script has more, the text is junk
REAL_WORD = re.compile(r"[^\W\d_]{4}|[\u3040-\u9fff\uac00-\ud7af]{2}|\d[\d.,]{4}")
CJK = "[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]"
SCRIPTS = {"LATIN": LATIN, "CJK": HAN, "HIRAGANA": HAN, "KATAKANA": HAN, "HANGUL": "korean"}


@dataclass(frozen=True)
class Comparison:
    """How OCR's reading of a run compares with the run's extracted text."""

    similarity: float  # 0 to 1
    legible: bool  # words were seen
    checkable: bool  # a reader for the extracted script is installed
    script: str = LATIN  # of what was seen


def garbled_fonts(page: pymupdf.Page, structure: Structure) -> tuple[str, ...]:
    """Return those of the suspect fonts whose text does not extract as it reads."""
    suspects: dict[str, list[Run]] = {font: [] for font in structure.suspect_fonts}
    for run in runs(span for span in structure.visible if span["font"] in suspects):
        suspects[run.font].append(run)
    if _is_junk_in_short_runs(suspects, structure):
        return structure.suspect_fonts
    if _is_mostly_unmapped(page, suspects):
        unmapped = {
            font
            for font, font_runs in suspects.items()
            if _is_unmapped("".join(run.text for run in font_runs))
        }
    else:
        unmapped = set()
    return tuple(
        font
        for font, font_runs in suspects.items()
        if font in unmapped or _is_garbled(page, font_runs, structure)
    )


def _is_unmapped(text: str) -> bool:
    return unmapped_share(text) > UNMAPPED_RUN


def _is_junk_in_short_runs(suspects: dict[str, list[Run]], structure: Structure) -> bool:
    """Whether most of a page is suspect, in runs too short to sample. Such a page goes to OCR."""
    found = [run for font_runs in suspects.values() for run in font_runs]
    text = "".join(run.text for run in found)
    short = all(len(run.glyphs) < LEAST_GLYPHS for run in found)
    return (
        short
        and len(set(text)) >= ALPHABET
        and 2 * len(text) > structure.visible_chars
        and unmapped_share(text) > SOME_UNMAPPED
    )


def _is_mostly_unmapped(page: pymupdf.Page, suspects: dict[str, list[Run]]) -> bool:
    """Whether so many different glyphs have no text that they must be writing, and not symbols."""
    lost = [
        (run.font, glyph)
        for font_runs in suspects.values()
        for run in font_runs
        if _is_unmapped(run.text)
        for glyph in run.glyphs
    ]
    commonest = max(map(lost.count, set(lost[:50])), default=0)
    return (
        len(set(lost)) >= 2 * ALPHABET
        and commonest < len(lost) / 2
        and unmapped_share(page.get_text()) > UNMAPPED_PAGE
    )


def _is_garbled(page: pymupdf.Page, font_runs: list[Run], structure: Structure) -> bool:
    """Whether a font is garbled. It is not if any of its most suspect runs reads as it extracts."""
    word_runs = [
        run
        for run in font_runs
        if len(run.glyphs) >= LEAST_GLYPHS and len(set(run.glyphs)) >= LEAST_DIFFERENT
    ]
    word_runs.sort(
        key=lambda run: (_is_unmapped(run.text), is_suspect(run.text), len(set(run.glyphs))),
        reverse=True,
    )
    compared = []
    for run in word_runs[:FONT_SAMPLES]:
        compared.append(compare(page, run))
        if compared[-1].similarity >= AGREES:
            return False
    if any(comparison.legible for comparison in compared):
        return True
    # An illegible font holds symbols, or a script that no installed reader knows. If it has much
    # of the page's text, it is taken for a script.
    glyphs = [glyph for run in word_runs for glyph in run.glyphs]
    main = len(glyphs) > MAIN_FONT * structure.visible_chars and len(set(glyphs)) >= ALPHABET
    return main and all(comparison.checkable for comparison in compared)


LAYER_SAMPLES = 5  # lines of an old layer that are read at most, from its longer half
LEAST_CANDIDATES = 3  # the samples are chosen from at least this many lines
DECISIVE_LINES = 2  # sampling ends if this many are in another script, or all match closely
CLOSE_MATCH = 0.85  # the similarity above which a line matches closely
SPACED_OUT = 0.25  # a layer with spaces between more of its CJK characters is useless
SPACED_OUT_LOSS = 0.6  # such a layer loses at least this much agreement, and so is replaced
KOREAN_SPACES = 0.35  # of neighbouring characters have a space between them in proper Korean
FEW_NEIGHBOURS = 15  # pairs of CJK characters; the spaces in fewer prove nothing
CJK_PART = 10  # nor do they if the text has this many times more characters than pairs


def layer_agreement(page: pymupdf.Page, hidden: Sequence[Span]) -> float:
    """Return how well an old layer matches the picture, from 0 to 1."""
    lines = sorted(
        (run for run in runs(hidden) if run.text.strip()), key=lambda run: -len(run.text)
    )
    apart = _spaced_out(page.get_text())
    if apart > SPACED_OUT:
        return 1 - max(apart, SPACED_OUT_LOSS)
    lines = lines[: max(LEAST_CANDIDATES, len(lines) // 2)]
    similarities = []
    in_other_script = 0
    for run in lines[:: max(1, len(lines) // LAYER_SAMPLES)][:LAYER_SAMPLES]:
        comparison = compare(page, run)
        if comparison.checkable or comparison.legible:
            similarities.append(comparison.similarity)
        other_script = comparison.legible and comparison.script != _main_script(run.text)
        if other_script and not comparison.similarity:
            in_other_script += 1
        if in_other_script == DECISIVE_LINES:
            return 0.0  # the layer was made for one language, on a page with two
        if len(similarities) == DECISIVE_LINES and min(similarities) > CLOSE_MATCH:
            break
    if similarities:
        return fmean(similarities)
    return 0.0 if is_suspect(text_of(hidden)) else 1.0


def _spaced_out(text: str) -> float:
    """Return the share of neighbouring CJK characters that have a space between them.

    Tesseract's layers have such spaces, and a search finds no phrase in such a layer.
    """
    parted = len(re.findall(f"(?={CJK} +{CJK})", text))
    neighbours = parted + len(re.findall(f"(?={CJK}{CJK})", text))
    if neighbours <= max(FEW_NEIGHBOURS, len(text) / CJK_PART):
        return 0.0
    korean = len(re.findall("[\uac00-\ud7af]", text)) > neighbours / 2
    return parted / neighbours - (KOREAN_SPACES if korean else 0)


def compare(page: pymupdf.Page, run: Run) -> Comparison:
    """Render the start of a run, and try readers on it until one agrees or sees other words."""
    area, crop = _render_sample(page, run)
    if not crop.size:
        return Comparison(0, legible=False, checkable=True)
    script = _main_script(run.text)
    native = next(
        (reader for reader in readers.available() if reader.script == script != LATIN), None
    )
    checkable = native is not None or script == LATIN
    best, legible = 0.0, False
    if native and native.language:  # such a reader turns Latin print into the same junk again
        latin = _surely_latin(crop, native)
        if latin:
            return Comparison(_similarity(latin, run.text), legible=True, checkable=True)
    others = [reader for reader in readers.available() if reader.script not in (LATIN, HAN)]
    for reader in dict.fromkeys([native or readers.PPOCR, readers.PPOCR, *others]):
        words = reader.glance(crop)
        seen = joined(words)
        best = max(best, _similarity(seen, run.text))
        if best < AGREES:
            # /ActualText, or the bare codes, may be right where the font says nothing.
            best = max(best, _similarity(seen, _extracted(page, area)))
        legible = readers.merit(words, crop) > LEGIBLE and bool(REAL_WORD.search(seen))
        if best >= AGREES or legible:
            break
    if not checkable and readers.LOOKALIKES.fullmatch(seen):
        legible = False  # what looked Latin may be the script that has no reader
    return Comparison(best, legible, checkable, _main_script(seen))


def _surely_latin(crop: Gray, native: readers.Reader) -> str | None:
    """Return the Latin text of a crop, if that reads far better than the layer's script."""
    words = readers.PPOCR.glance(crop)
    margin = readers.merit(words, crop) - readers.merit(native.glance(crop), crop)
    is_latin = _main_script(joined(words)) == LATIN and REAL_WORD.search(joined(words))
    return joined(words) if is_latin and margin > LATIN_MARGIN else None


def _extracted(page: pymupdf.Page, area: pymupdf.Rect) -> str:
    blocks = page.get_text("dict", clip=area, flags=pymupdf.TEXTFLAGS_TEXT)["blocks"]
    lines = (line for block in blocks for line in block["lines"])
    return "".join(
        span["text"] for line in lines for span in line["spans"] if span["font"] != OUR_FONT
    )


SAMPLE_ASPECT = 11  # line heights of a run that are read
SAMPLE_HEIGHT = 44  # pixels
COLUMN_ASPECT = 2  # a run that is more times as high as wide goes down the page
DIAGONAL = 0.7  # a direction with a larger part along an axis is within 45 degrees of it


def _render_sample(page: pymupdf.Page, run: Run) -> tuple[pymupdf.Rect, Gray]:
    """Return the area of a run's sample, and its pixels, level and dark on light."""
    area = pymupdf.Rect(run.box)
    rightward, downward = run.direction
    steep = area.height > COLUMN_ASPECT * area.width or abs(downward) > DIAGONAL
    size = max(min(area.width, area.height), 2)
    if steep:
        area.y1 = min(area.y1, area.y0 + SAMPLE_ASPECT * size)
        turns = 3 if downward < -DIAGONAL else 1
    else:
        area.x1 = min(area.x1, area.x0 + SAMPLE_ASPECT * size)
        turns = 2 if rightward < -DIAGONAL else 0
    margin = 0.15 * size
    clip = (area + (-margin, -margin, margin, margin)) & page.rect
    if clip.is_empty:
        return area, np.zeros((0, 0), np.uint8)
    crop = pixels(page, 72 * SAMPLE_HEIGHT / (size + 2 * margin), clip)
    return area, crops.dark_on_light(np.ascontiguousarray(np.rot90(crop, turns)))


def _main_script(text: str) -> str:
    """Name the script of a text. Junk counts as Latin, which can always be checked."""
    names = [script_of(letter) for letter in text if letter.isalpha()] or ["LATIN"]
    name = max(sorted(set(names)), key=names.count)
    if names.count(name) > MAIN_SCRIPT * len(names):
        return SCRIPTS.get(name, name.lower())
    return LATIN


def _similarity(seen: str, extracted: str) -> float:
    """Return the share of what OCR saw that occurs, in order, in the longer extracted text."""
    sample, whole = _plain(seen), _plain(extracted)
    if len(sample) < 2 or not whole:
        return 0.0
    blocks = (
        SequenceMatcher(None, sample, text, autojunk=False).get_matching_blocks()
        for text in (whole, whole[::-1])
    )
    matched = max(sum(block.size for block in found if block.size > 1) for found in blocks)
    return matched / len(sample)


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
