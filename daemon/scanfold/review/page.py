"""Filling the template: pictures as data URLs, and text with its doubtful words marked."""

import base64
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import jinja2
import pymupdf
from PIL import Image

from scanfold.classify.signals import OUR_FONT
from scanfold.pdf.render import capped, forget_decoded
from scanfold.report import DoubtfulNumber, Page, Report
from scanfold.text.extract import page_text
from scanfold.types import Box

PAGE_PIXELS = 1.2e6  # legible, at about 60 kB a page
CROP_HEIGHT = 72  # pixels
MOST_CROPS = 1000


@dataclass(frozen=True)
class Picture:
    url: str
    width: int
    height: int


@dataclass(frozen=True)
class Sheet:
    entry: Page
    picture: Picture
    marks: list[tuple[float, ...]]  # left, top, width and height, in percent of the page
    lines: list[list[tuple[str, bool]]]  # pieces of text, and whether each is doubtful


@dataclass(frozen=True)
class Number:
    entry: DoubtfulNumber
    readings: Sequence[str]
    crop: Picture | None


def review_page(document: pymupdf.Document, report: Report, on_page: Callable[[], None]) -> str:
    sheets: list[Sheet] = []
    numbers: list[Number] = []
    for page, entry in zip(document.pages(), report.pages, strict=True):
        own = [number for number in report.doubtful_numbers if number.page == entry.number]
        boxes = list(
            dict.fromkeys(
                [*(entry.ocr.doubtful_words if entry.ocr else ()), *(number.box for number in own)]
            )
        )
        picture = _picture(page, capped(150, page.rect, PAGE_PIXELS), page.rect)
        sheets.append(
            Sheet(
                entry,
                picture,
                [_percent(box, page.rect) for box in boxes],
                list(_lines(page, boxes)),
            )
        )
        for number in own:
            crop = _crop(page, number.box) if len(numbers) < MOST_CROPS else None
            readings = number.readings or [
                page.get_textbox(pymupdf.Rect(number.box) * page.derotation_matrix)
            ]
            numbers.append(Number(number, readings, crop))
        forget_decoded()
        on_page()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("scanfold", "review"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        report=report, sheets=sheets, numbers=numbers
    )


def _picture(page: pymupdf.Page, dpi: float, clip: pymupdf.Rect) -> Picture:
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(dpi / 72, dpi / 72), clip=clip)
    Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples).save(
        data := io.BytesIO(), "WEBP", quality=55, method=2
    )
    return Picture(
        "data:image/webp;base64," + base64.b64encode(data.getvalue()).decode(),
        pixmap.width,
        pixmap.height,
    )


def _crop(page: pymupdf.Page, box: Box) -> Picture | None:
    area = pymupdf.Rect(box)
    size = max(2, min(area.height, area.width * 3))
    clip = (
        pymupdf.Rect(area.x0 - 2 * size, area.y0 - size / 3, area.x1 + 2 * size, area.y1 + size / 3)
        & page.rect
    )
    return (
        None
        if clip.is_empty
        else _picture(page, capped(72 * CROP_HEIGHT / (size * 5 / 3), clip, 2e5), clip)
    )


def _percent(box: Box, page: pymupdf.Rect) -> tuple[float, ...]:
    left, top, right, bottom = box
    return tuple(
        round(100 * share, 2)
        for share in (
            left / page.width,
            top / page.height,
            (right - left) / page.width,
            (bottom - top) / page.height,
        )
    )


def _lines(page: pymupdf.Page, boxes: list[Box]) -> Iterator[list[tuple[str, bool]]]:
    """Take the text as `scanfold text` gives it, and mark the letters of our layer that lie in a doubtful box."""
    areas = [pymupdf.Rect(box) * page.derotation_matrix for box in boxes]
    letters = [
        (
            char["c"],
            any(
                pymupdf.Rect(char["bbox"]).tl / 2 + pymupdf.Rect(char["bbox"]).br / 2 in area
                for area in areas
            ),
        )
        for block in (page.get_text("rawdict", flags=0)["blocks"] if areas else ())
        for line in block["lines"]
        for span in line["spans"]
        if span["font"] == OUR_FONT
        for char in span["chars"]
        if not char["c"].isspace()
    ]
    layer, at = "".join(letter for letter, _ in letters), 0
    for line in page_text(page).split("\n"):
        flags = []
        for word in line.split(" "):
            found = layer.startswith(word, at)  # else it is real text, which is never doubtful
            flags += (
                [doubt for _, doubt in letters[at : at + len(word)]]
                if found
                else [False] * len(word)
            )
            flags.append(False)
            at += len(word) * found
        pairs = groupby(zip(line, flags, strict=False), key=lambda pair: pair[1])
        yield [("".join(letter for letter, _ in run), doubt) for doubt, run in pairs]
