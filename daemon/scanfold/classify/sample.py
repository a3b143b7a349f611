"""Does a line or two read as it extracts? Asked of suspect fonts and of old OCR layers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from statistics import fmean

import numpy as np
import pymupdf

from scanfold.classify.plausibility import is_suspect, script_of, unmapped_share
from scanfold.classify.signals import OUR_FONT, Run, Span, Structure, runs, text_of
from scanfold.languages import HAN, LATIN
from scanfold.read import crops, readers
from scanfold.read.lines import Gray, joined
from scanfold.read.raster import pixels

AGREES = 0.6  # similarity between what is seen and what is extracted; OCR errors stay above it, junk far below
LEGIBLE = 0.7  # the merit from which what is seen counts as evidence
LEAST_GLYPHS, LEAST_DIFFERENT = 6, 4  # shorter or duller runs are symbols, bullets and dot leaders
MAIN_FONT = 0.25  # a font with this share of a page's characters is no ornament
ALPHABET = 15  # and one with this many different glyphs is no barcode
SAMPLE_ASPECT = 11
SAMPLE_HEIGHT = 44  # pixels
REAL_WORD = re.compile(r"[^\W\d_]{4}|[\u3040-\u9fff\uac00-\ud7af]{2}|\d[\d.,]{4}")
SQUARE = "[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]"
SPACED_OUT, KOREAN_SPACES = (
    0.25,
    0.35,
)  # shares of neighbours: too many parted, and those that Korean parts anyway
SCRIPTS = {"LATIN": LATIN, "CJK": HAN, "HIRAGANA": HAN, "KATAKANA": HAN, "HANGUL": "korean"}


@dataclass(frozen=True)
class Comparison:
    similarity: float
    legible: bool  # words were seen
    checkable: bool  # a reader for the extracted script is installed
    script: str = LATIN  # of what was seen


def garbled_fonts(page: pymupdf.Page, structure: Structure) -> tuple[str, ...]:
    suspects: dict[str, list[Run]] = {font: [] for font in structure.suspect_fonts}
    for run in runs(span for span in structure.visible if span["font"] in suspects):
        suspects[run.font].append(run)
    if _is_junk_in_scraps(suspects, structure):
        return structure.suspect_fonts
    if _is_mostly_unmapped(page, suspects):
        plain = {
            font
            for font, own in suspects.items()
            if unmapped_share("".join(run.text for run in own)) > 0.3
        }
    else:
        plain = set()
    return tuple(
        font for font, own in suspects.items() if font in plain or _is_garbled(page, own, structure)
    )


def _is_junk_in_scraps(suspects: dict[str, list[Run]], structure: Structure) -> bool:
    """Most of the page is suspect, and in runs too short to sample. In doubt, it goes to OCR."""
    found = [run for own in suspects.values() for run in own]
    text = "".join(run.text for run in found)
    short = all(len(run.glyphs) < LEAST_GLYPHS for run in found)
    return (
        short
        and len(set(text)) >= ALPHABET
        and 2 * len(text) > structure.visible_chars
        and unmapped_share(text) > 0.05
    )


def _is_mostly_unmapped(page: pymupdf.Page, suspects: dict[str, list[Run]]) -> bool:
    lost = [
        (run.font, g)
        for own in suspects.values()
        for run in own
        if unmapped_share(run.text) > 0.3
        for g in run.glyphs
    ]
    commonest = max(map(lost.count, set(lost[:50])), default=0)
    return (
        len(set(lost)) >= 2 * ALPHABET
        and commonest < len(lost) / 2
        and unmapped_share(page.get_text()) > 0.15
    )


def _is_garbled(page: pymupdf.Page, own: list[Run], structure: Structure) -> bool:
    wordy = [
        run
        for run in own
        if len(run.glyphs) >= LEAST_GLYPHS and len(set(run.glyphs)) >= LEAST_DIFFERENT
    ]
    wordy.sort(
        key=lambda run: (
            unmapped_share(run.text) > 0.3,
            is_suspect(run.text),
            len(set(run.glyphs)),
        ),
        reverse=True,
    )
    compared = []
    for run in wordy[:2]:
        compared.append(compare(page, run))
        if compared[-1].similarity >= AGREES:
            return False
    if any(comparison.legible for comparison in compared):
        return True
    # Nothing legible: symbols, or a script that no installed reader knows. Only the latter fills a page.
    glyphs = [glyph for run in wordy for glyph in run.glyphs]
    main = len(glyphs) > MAIN_FONT * structure.visible_chars and len(set(glyphs)) >= ALPHABET
    return main and all(comparison.checkable for comparison in compared)


def layer_agreement(page: pymupdf.Page, hidden: Sequence[Span]) -> float:
    """Return how well an old layer matches the picture, from 0 to 1."""
    lines = sorted(
        (run for run in runs(hidden) if run.text.strip()), key=lambda run: -len(run.text)
    )
    if (apart := _spaced_out(page.get_text())) > SPACED_OUT:
        return 1 - max(apart, 0.6)
    lines = lines[: max(3, len(lines) // 2)]
    similarities, in_other_script = [], 0
    for run in lines[:: max(1, len(lines) // 5)][:5]:
        comparison = compare(page, run)
        if comparison.checkable or comparison.legible:
            similarities.append(comparison.similarity)
        in_other_script += (
            comparison.legible
            and comparison.script != _main_script(run.text)
            and not comparison.similarity
        )
        if in_other_script == 2:
            return 0.0  # made for one language, on a page with two
        if len(similarities) == 2 and min(similarities) > 0.85:
            break
    return fmean(similarities) if similarities else float(not is_suspect(text_of(hidden)))


def _spaced_out(text: str) -> float:
    """Return the share of CJK neighbours that a space parts, as Tesseract's layers do. No phrase is found in those."""
    parted, whole = (len(re.findall(f"(?={SQUARE}{space}{SQUARE})", text)) for space in (" +", ""))
    natural = (
        KOREAN_SPACES if len(re.findall("[\uac00-\ud7af]", text)) > (parted + whole) / 2 else 0
    )
    return parted / (parted + whole) - natural if parted + whole > max(15, len(text) / 10) else 0.0


def compare(page: pymupdf.Page, run: Run) -> Comparison:
    area, crop = _cut(page, run)
    if not crop.size:
        return Comparison(0, legible=False, checkable=True)
    script = _main_script(run.text)
    native = next(
        (reader for reader in readers.available() if reader.script == script != LATIN), None
    )
    checkable = native is not None or script == LATIN
    best, legible = 0.0, False
    others = [reader for reader in readers.available() if reader.script not in (LATIN, HAN)]
    for reader in dict.fromkeys([native or readers.PPOCR, readers.PPOCR, *others]):
        words = reader.glance(crop)
        seen = joined(words)
        best = max(best, _similarity(seen, run.text))
        if (
            best < AGREES
        ):  # /ActualText, or the bare codes, may be right where the font says nothing
            best = max(best, _similarity(seen, _extracted(page, area)))
        legible = readers.merit(words, crop) > LEGIBLE and bool(REAL_WORD.search(seen))
        if best >= AGREES or legible:
            break
    return Comparison(
        best,
        legible and (checkable or not readers.LOOKALIKES.fullmatch(seen)),
        checkable,
        _main_script(seen),
    )


def _extracted(page: pymupdf.Page, area: pymupdf.Rect) -> str:
    blocks = page.get_text("dict", clip=area, flags=pymupdf.TEXTFLAGS_TEXT)["blocks"]
    lines = (line for block in blocks for line in block["lines"])
    return "".join(
        span["text"] for line in lines for span in line["spans"] if span["font"] != OUR_FONT
    )


def _cut(page: pymupdf.Page, run: Run) -> tuple[pymupdf.Rect, Gray]:
    area = pymupdf.Rect(run.box)
    steep = area.height > 2 * area.width or abs(run.direction[1]) > 0.7
    size = max(min(area.width, area.height), 2)
    if steep:
        area.y1 = min(area.y1, area.y0 + SAMPLE_ASPECT * size)
    else:
        area.x1 = min(area.x1, area.x0 + SAMPLE_ASPECT * size)
    margin = 0.15 * size
    clip = (area + (-margin, -margin, margin, margin)) & page.rect
    if clip.is_empty:
        return area, np.zeros((0, 0), np.uint8)
    crop = pixels(page, 72 * SAMPLE_HEIGHT / (size + 2 * margin), clip)
    turns = (3 if run.direction[1] < -0.7 else 1) if steep else 2 * (run.direction[0] < -0.7)
    return area, crops.dark_on_light(np.ascontiguousarray(np.rot90(crop, turns)))


def _main_script(text: str) -> str:
    """Name the script of extracted text. Junk without letters counts as Latin, which can always be checked."""
    names = [script_of(letter) for letter in text if letter.isalpha()] or ["LATIN"]
    name = max(sorted(set(names)), key=names.count)
    return SCRIPTS.get(name, name.lower()) if names.count(name) > 0.6 * len(names) else LATIN


def _similarity(seen: str, extracted: str) -> float:
    """How much of the sample is in the extracted text, in order. The sample may be only its beginning."""
    one, other = _plain(seen), _plain(extracted)
    if len(one) < 2 or not other:
        return 0.0
    blocks = (
        SequenceMatcher(None, one, text, autojunk=False).get_matching_blocks()
        for text in (other, other[::-1])
    )
    return max(sum(block.size for block in found if block.size > 1) for found in blocks) / len(one)


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
