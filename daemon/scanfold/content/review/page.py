"""Makes the review page: each page's picture beside its text, with doubtful words marked."""

import base64
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import pymupdf
from PIL import Image

from scanfold.content.classify.signals import OUR_FONT
from scanfold.content.ocr.lines import is_wide
from scanfold.content.pdf.render import capped, forget_decoded
from scanfold.content.review.marks import fitted
from scanfold.content.review.templates import environment
from scanfold.content.text.extract import page_text
from scanfold.report import DoubtfulNumber, Page, Removed, Report
from scanfold.types import Box

PAGE_PIXELS = 1.2e6  # legible, at about 60 kB a page
CROP_HEIGHT = 72  # pixels
CROP_PIXELS, REMOVED_PIXELS = 2e5, 3e5
MOST_CROPS = 1000  # further numbers are listed without a picture
DPI = 150  # of a page that is small enough
WEBP_QUALITY = 55


@dataclass(frozen=True)
class EmbeddedImage:
    """An image that is embedded in the page as a data URL, and its size in pixels."""

    url: str
    width: int
    height: int


@dataclass(frozen=True)
class ShownPage:
    """One page of the document, as the template shows it: its picture beside its text."""

    entry: Page
    picture: EmbeddedImage
    marks: list[tuple[float, ...]]  # left, top, width and height, in percent of the page
    lines: list[list[tuple[str, bool]]]  # pieces of text, and whether each is doubtful


@dataclass(frozen=True)
class ShownNumber:
    """A doubtful number: what it was read as, and how it looks on the paper."""

    entry: DoubtfulNumber
    readings: Sequence[str]
    crop: EmbeddedImage | None


def review_page(
    document: pymupdf.Document,
    report: Report,
    originals: Mapping[int, pymupdf.Document],
    on_page: Callable[[], None],
) -> str:
    """Return one self-contained HTML page for a delivery. `on_page` is called after each page.

    `originals` holds the report's sources that could be found, by their index. Removed pages are
    shown from those.
    """
    sheets: list[ShownPage] = []
    numbers: list[ShownNumber] = []
    for page in document.pages():
        sheets.append(sheet_of(page, report))
        numbers += _numbers_of(page, report, crops_left=MOST_CROPS - len(numbers))
        forget_decoded()
        on_page()
    removed = [(entry, _removed_page(entry, originals)) for entry in report.removed]
    template = environment("en").get_template("page.html")
    return template.render(report=report, sheets=sheets, numbers=numbers, removed=removed)


def sheet_of(page: pymupdf.Page, report: Report) -> ShownPage:
    """Return a page of a delivery as the templates show it, with its doubtful words marked."""
    entry = report.pages[page.number]
    words = entry.ocr.doubtful_words if entry.ocr else ()
    numbers = [number.box for number in report.doubtful_numbers if number.page == entry.number]
    boxes = list(dict.fromkeys([*words, *numbers]))
    image = _render(page, capped(DPI, page.rect, PAGE_PIXELS), page.rect)
    marks = [_mark(box, page.rect, image) for box in boxes]
    return ShownPage(entry, _embedded(image), marks, list(_lines(page, boxes)))


def _numbers_of(page: pymupdf.Page, report: Report, crops_left: int) -> list[ShownNumber]:
    """Return a page's doubtful numbers. At most `crops_left` of them get a picture."""
    numbers: list[ShownNumber] = []
    for number in report.doubtful_numbers:
        if number.page == page.number + 1:
            crop = _crop(page, number.box) if len(numbers) < crops_left else None
            area = pymupdf.Rect(number.box) * page.derotation_matrix
            numbers.append(ShownNumber(number, number.readings or [page.get_textbox(area)], crop))
    return numbers


def _removed_page(
    entry: Removed, originals: Mapping[int, pymupdf.Document]
) -> EmbeddedImage | None:
    """Return the picture of a removed page, or None if its original is not available."""
    if entry.source not in originals or entry.page > originals[entry.source].page_count:
        return None
    page = originals[entry.source][entry.page - 1]
    picture = _embedded(_render(page, capped(DPI, page.rect, REMOVED_PIXELS), page.rect))
    forget_decoded()
    return picture


def _render(page: pymupdf.Page, dpi: float, clip: pymupdf.Rect) -> Image.Image:
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(dpi / 72, dpi / 72), clip=clip)
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)


def _embedded(image: Image.Image) -> EmbeddedImage:
    data = io.BytesIO()
    image.save(data, "WEBP", quality=WEBP_QUALITY, method=2)
    url = "data:image/webp;base64," + base64.b64encode(data.getvalue()).decode()
    return EmbeddedImage(url, image.width, image.height)


def _crop(page: pymupdf.Page, box: Box) -> EmbeddedImage | None:
    """Return a picture of a number and its surroundings, or None if it lies off the page."""
    area = pymupdf.Rect(box)
    size = max(2, min(area.height, area.width * 3))  # about that of its letters, in points
    clip = (area + (-2 * size, -size / 3, 2 * size, size / 3)) & page.rect
    if clip.is_empty:
        return None
    dpi = 72 * CROP_HEIGHT / (size * 5 / 3)
    return _embedded(_render(page, capped(dpi, clip, CROP_PIXELS), clip))


def _mark(box: Box, page: pymupdf.Rect, image: Image.Image) -> tuple[float, ...]:
    """Return a highlight's left, top, width and height, in percent of the page's picture."""
    scale = image.width / page.width
    left, top, right, bottom = (scale * edge for edge in box)
    left, top, right, bottom = fitted((left, top, right, bottom), image)
    shares = (
        left / image.width,
        top / image.height,
        (right - left) / image.width,
        (bottom - top) / image.height,
    )
    return tuple(round(100 * share, 2) for share in shares)


def _lines(page: pymupdf.Page, boxes: list[Box]) -> Iterator[list[tuple[str, bool]]]:
    """Yield the lines that `scanfold text` gives, cut into pieces that are doubtful or not."""
    letters = list(_layer_letters(page, boxes)) if boxes else []
    layer = "".join(letter for letter, _ in letters)
    position = 0
    for line in page_text(page).split("\n"):
        flags = []
        for word in line.split(" "):
            if layer.startswith(word, position):
                flags += _doubt_by_word(letters[position : position + len(word)])
                position += len(word)
            else:  # the word is real text, which is never doubtful
                flags += [False] * len(word)
            flags.append(False)  # for the space after it
        pairs = groupby(zip(line, flags, strict=False), key=lambda pair: pair[1])
        yield [("".join(letter for letter, _ in run), is_doubtful) for is_doubtful, run in pairs]


def _doubt_by_word(letters: Sequence[tuple[str, bool]]) -> list[bool]:
    """Return for each letter of a word whether to mark it as doubtful.

    A box may reach into the next word, so the whole word is marked if most of its letters are.
    Chinese and Japanese have no spaces, so their characters are marked one by one.
    """
    flags = [is_doubtful for _, is_doubtful in letters]
    if any(is_wide(letter) for letter, _ in letters):
        return flags
    return [2 * sum(flags) > len(flags)] * len(flags)


def _layer_letters(page: pymupdf.Page, boxes: list[Box]) -> Iterator[tuple[str, bool]]:
    """Yield each letter of our layer, and whether its middle lies in one of the boxes."""
    areas = [pymupdf.Rect(box) * page.derotation_matrix for box in boxes]
    chars = (
        char
        for block in page.get_text("rawdict", flags=0)["blocks"]
        for line in block["lines"]
        for span in line["spans"]
        if span["font"] == OUR_FONT
        for char in span["chars"]
    )
    for char in chars:
        if not char["c"].isspace():
            place = pymupdf.Rect(char["bbox"])
            middle = place.tl / 2 + place.br / 2
            yield char["c"], any(middle in area for area in areas)
