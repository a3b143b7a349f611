"""Four well-known rules, for comparison and for those who rely on them.

docs/classification.md scores them.
"""

from collections.abc import Callable, Iterator

import pymupdf

from scanfold.config import Config
from scanfold.content.classify.signals import cover, has_our_layer
from scanfold.content.pdf.render import forget_decoded, unrotated
from scanfold.content.results import Verdict
from scanfold.report import Kind, Page, Signals

Tick = Callable[[], None]
Finding = tuple[bool, str, Signals]  # scanned or not, why, and the measured value


def text_area(document: pymupdf.Document, config: Config, tick: Tick) -> Finding:
    """Call a document scanned if blocks of text cover too little of its pages."""
    text = total = 0.0
    for page in _pages(document, document.page_count, tick):
        total += page.rect.get_area()
        text += sum(
            pymupdf.Rect(block[:4]).get_area() for block in page.get_text("blocks") if block[6] == 0
        )
    share, limit = text / total, config.classify.text_area
    reason = f"Text blocks cover {share:.3f} of the document; under {limit:g} means scanned."
    return share < limit, reason, {"text_area": round(share, 3)}


def ocr_ratio(document: pymupdf.Document, config: Config, tick: Tick) -> Finding:
    """Call a document scanned if its first pages extract far more or less text than OCR reads."""
    from scanfold.content.ocr.engine import read_page
    from scanfold.content.ocr.raster import pixels, reading_dpi

    rule, extracted, read = config.classify, 0, 0
    for page in _pages(document, rule.ocr_ratio_pages, tick):
        extracted += _characters(page)
        reading = read_page(pixels(page, reading_dpi(page, drawn=True)), config.ocr.languages)
        read += sum(len(word.text) for word in reading.words)
    ratio = extracted / max(read, 1)
    reason = f"Extracted characters are {ratio:.3f} times those that OCR reads; "
    reason += f"outside {rule.ocr_ratio_low:g} to {rule.ocr_ratio_high:g} means scanned."
    scanned = not rule.ocr_ratio_low <= ratio <= rule.ocr_ratio_high
    return scanned, reason, {"ocr_ratio": round(ratio, 3)}


def chars_and_images(page: pymupdf.Page, config: Config) -> Finding:
    """Call a page scanned if it has few characters and images cover much of it."""
    with unrotated(page):
        boxes = (pymupdf.Rect(image["bbox"]) & page.rect for image in page.get_image_info())
        share = cover([tuple(box) for box in boxes if not box.is_empty], page.rect)
    rule, count = config.classify, _characters(page)
    scanned = count < rule.chars_and_images_chars and share >= rule.chars_and_images_cover
    reason = (
        f"It has {count} characters, and images cover {share:.0%}; "
        f"under {rule.chars_and_images_chars} with {rule.chars_and_images_cover:.0%} or more "
        "means scanned."
    )
    return scanned, reason, {"chars": count, "picture_cover": round(share, 3)}


def min_chars(page: pymupdf.Page, config: Config) -> Finding:
    """Call a page scanned if it has too few characters."""
    count, limit = _characters(page), config.classify.min_chars
    reason = f"It has {count} characters; under {limit} means scanned."
    return count < limit, reason, {"chars": count}


BY_DOCUMENT = {"text-area": text_area, "ocr-ratio": ocr_ratio}
BY_PAGE = {"chars-and-images": chars_and_images, "min-chars": min_chars}


def verdict(page: pymupdf.Page, finding: Finding) -> Verdict:
    """Apply a rule's finding to a page. A page with scanfold's layer is never read again."""
    scanned, reason, signals = finding
    kind = Kind.SCAN if scanned else Kind.TEXT
    if scanned and has_our_layer(page):
        kind, reason = Kind.SEARCHABLE_SCAN, f"{reason} It already has scanfold's text layer."
    entry = Page(
        number=page.number + 1, kind=kind, needs_ocr=kind.needs_ocr, reason=reason, signals=signals
    )
    return Verdict(entry, replace_layer=kind.needs_ocr)


def _pages(document: pymupdf.Document, most: int, tick: Tick) -> Iterator[pymupdf.Page]:
    for index in range(min(most, document.page_count)):
        tick()
        yield document[index]
        forget_decoded()


def _characters(page: pymupdf.Page) -> int:
    return len("".join(page.get_text().split()))
