"""From one page that needs OCR to its text layer and its entry in the report."""

import time

import numpy as np
import pymupdf

from scanfold.config import Config
from scanfold.content.blank.unwritten import is_unwritten
from scanfold.content.classify.plausibility import is_suspect
from scanfold.content.classify.signals import level_boxes, measure, runs
from scanfold.content.layer.run import make_layer
from scanfold.content.ocr import assess, detect
from scanfold.content.ocr.lines import Gray, Reading, confidence
from scanfold.content.ocr.raster import blank_out, pixels, reading_dpi
from scanfold.content.pdf.render import EVERYWHERE, forget_decoded, unrotated
from scanfold.content.results import Layer, PageResult, Verdict
from scanfold.report import Concern, Kind, Page, PageOcr, ReviewCode
from scanfold.types import Box

LEAST_NOMINAL_DPI = 72
LEAST_SIDE = 32  # pixels; OCRmyPDF refuses a tiny page
MOST_POINTS = 14000  # a PDF page is at most 200 inches a side


def read_page(page: pymupdf.Page, verdict: Verdict, config: Config) -> Layer:
    """Render a page, read it, and judge the reading."""
    began = time.monotonic()
    image, dpi = _raster(page, verdict)
    forget_decoded()  # before the models need their memory
    nominal_dpi = max(round(dpi), LEAST_NOMINAL_DPI, max(image.shape) * 72 // MOST_POINTS + 1)
    pdf, reading = make_layer(image, nominal_dpi, config)
    entry = verdict.page
    if reading is None:
        return _from_another_engine(entry, pdf, image, dpi, time.monotonic() - began)
    turn = (
        reading.turn if entry.kind is Kind.SCAN and config.ocr.turn_pages and reading.lines else 0
    )

    def place(box: Box) -> Box:
        return _on_page(box, image, page.rect, turn)

    ocr = PageOcr(
        script=assess.main_script(reading),
        words=len(reading.words),
        confidence=round(confidence(reading.words), 3) if reading.lines else None,
        turned=turn,
        doubtful_words=assess.doubtful_words(reading, place),
        seconds=round(time.monotonic() - began, 2),
    )
    concern = assess.concern(reading, entry.number) or _unread_text(entry, ocr)
    numbers = assess.doubtful_numbers(reading, entry.number, place)
    advice = None if concern else assess.advice_on_language(reading)
    note = advice and f"Page {entry.number} may have lost some accents. {advice}"
    settled = _settled(entry, ocr, reading.is_blank, concern)
    result = PageResult(page=settled, concern=concern, numbers=numbers, note=note)
    return Layer(result, pdf, "\n".join(line.text for line in reading.lines))


def _raster(page: pymupdf.Page, verdict: Verdict) -> tuple[Gray, float]:
    """Render the page as it is shown, less the text that is searchable already."""
    with unrotated(page) as rotation:
        kind = verdict.page.kind
        dpi = reading_dpi(page, drawn=kind in (Kind.OUTLINED, Kind.GARBLED))
        if kind is Kind.SCAN:
            image = pixels(page, dpi, without_text=[EVERYWHERE])
        elif kind is Kind.GARBLED:
            image = pixels(page, dpi, without_text=_good_lines(page, verdict.garbled_fonts))
        else:
            image = pixels(page, dpi, without_text=[EVERYWHERE]).copy()
            tone = int(np.median(image[::8, ::8]))
            for box in level_boxes(measure(page).visible):
                blank_out(image, pymupdf.Rect(box), dpi, tone)
    image = np.ascontiguousarray(np.rot90(image, -rotation // 90))
    if min(image.shape) < LEAST_SIDE:
        image = np.pad(image, [(0, max(0, LEAST_SIDE - side)) for side in image.shape], mode="edge")
    return image, dpi


def _good_lines(page: pymupdf.Page, garbled_fonts: tuple[str, ...]) -> list[Box]:
    """Return the good text, except a word or two in a garbled line, whose phrases need them."""
    found = [run for run in runs(measure(page).visible) if run.text.strip()]
    bad = [pymupdf.Rect(run.box) for run in found if run.font in garbled_fonts]
    good = []
    for run in (run for run in found if run.font not in garbled_fonts):
        left, top, right, bottom = run.box
        height = bottom - top
        reach = pymupdf.Rect(left - height, top + height / 3, right + height, bottom - height / 3)
        if len(run.text) > 12 or not any(map(reach.intersects, bad)):
            good.append(run.box)
    return good


def _on_page(box: Box, image: Gray, size: pymupdf.Rect, turn: int) -> Box:
    scaled = pymupdf.Rect(box) * pymupdf.Matrix(
        size.width / image.shape[1], size.height / image.shape[0]
    )
    rotation = pymupdf.Matrix(turn)
    corner = (size * rotation).top_left
    left, top, right, bottom = (round(edge, 1) for edge in scaled * rotation - (*corner, *corner))
    return left, top, right, bottom


def _unread_text(entry: Page, ocr: PageOcr) -> Concern | None:
    if ocr.words or (entry.kind is Kind.SCAN and not entry.signals.get("unread_words")):
        return None
    message = (
        f"Page {entry.number} seems to have words that are not searchable, but OCR read none. "
        "Look at the page."
    )
    return Concern(code=ReviewCode.UNREADABLE, page=entry.number, message=message)


def _settled(entry: Page, ocr: PageOcr, is_blank: bool, concern: Concern | None) -> Page:
    """What OCR finds settles whether a large picture was a scan."""
    if ocr.words or concern:
        return entry.model_copy(update={"ocr": ocr})
    if entry.signals.get("visible_chars"):
        kind, reason = Kind.TEXT, "It has real text, and OCR found no other writing."
    elif not is_blank:
        kind, reason = Kind.PICTURE, "OCR found no writing in its picture."
    else:
        kind, reason = Kind.BLANK, "OCR found nothing but paper."
    return entry.model_copy(update={"ocr": ocr, "kind": kind, "needs_ocr": False, "reason": reason})


def _from_another_engine(entry: Page, pdf: bytes, image: Gray, dpi: float, seconds: float) -> Layer:
    with pymupdf.open(stream=pdf) as layer:
        text = layer[0].get_text()
    ocr = PageOcr(script=None, words=len(text.split()), confidence=None, seconds=round(seconds, 2))
    is_blank = not ocr.words and is_unwritten(image, dpi, Reading())
    concern = _unread_text(entry, ocr)
    if not (concern or ocr.words or is_blank):
        unread = Reading(unread=float(detect.size_up(image).has_writing))
        concern = assess.concern(unread, entry.number)
    if is_suspect(text):
        message = (
            f"What the engine read on page {entry.number} looks like no language. "
            "Check ocr.languages, and the page."
        )
        concern = Concern(code=ReviewCode.LOW_CONFIDENCE, page=entry.number, message=message)
    return Layer(
        PageResult(page=_settled(entry, ocr, is_blank, concern), concern=concern),
        pdf,
        text,
    )
