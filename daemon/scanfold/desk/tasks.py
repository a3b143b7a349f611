"""What the desk has its workers do. The desk's own process never parses a PDF.

No task uses `passwords_file`: who may read a locked file's bytes may still not know its password.
"""

import io
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from typing_extensions import override

from scanfold.catalogue.forms import Wanted
from scanfold.catalogue.snippet import matches
from scanfold.catalogue.terms import BREAK, LINE_END_IN_WORD
from scanfold.disk.stamps import FileId, Stamp
from scanfold.errors import DamageError
from scanfold.field_values import Extraction
from scanfold.report import DoubtfulNumber
from scanfold.tools.export import InvoiceList
from scanfold.types import Box
from scanfold.workers.executor import Bench, Task, unless_page_is_bad
from scanfold.workers.follower_tasks import SharedFile
from scanfold.workers.tasks import FindFields

if TYPE_CHECKING:
    import pymupdf

MOST_PIXELS = 6e6  # of a picture; a long receipt is drawn narrower
JPEG_QUALITY = 80
LINES_A_LIMIT = 20  # a spreadsheet gets one page's time limit for so many documents


@dataclass(frozen=True)
class CheckedFile:
    """A file that a key was found to have the right to."""

    file: SharedFile
    file_id: FileId

    @contextmanager
    def path(self) -> Iterator[Path]:
        """Yield a path to it. Raises DamageError if another file has taken its name since."""
        with self.file.opened() as stream:
            if Stamp.of(os.fstat(stream.fileno())).file_id != self.file_id:
                raise DamageError("it has just been changed")
            yield Path(f"/proc/self/fd/{stream.fileno()}")

    @contextmanager
    def pdf(self) -> Iterator["pymupdf.Document"]:
        """Open it as a PDF."""
        from scanfold.content.pdf.opening import open_pdf

        with self.path() as path, open_pdf(path) as document:
            yield document


class PageOutline(NamedTuple):
    """A page's size in points, and where the words of a search stand on it."""

    number: int
    width: float
    height: float
    hits: list[Box]


class Outline(NamedTuple):
    """Some pages of a document."""

    page_count: int
    pages: list[PageOutline]


@dataclass(frozen=True)
class OutlinePages(Task[Outline]):
    """Measure those of some pages that a document has, and find words on them."""

    file: CheckedFile
    numbers: Sequence[int]
    words: Sequence[Wanted] = ()

    @override
    def perform(self, bench: Bench) -> Outline:
        with self.file.pdf() as document:
            pages = []
            for number in self.numbers:
                if 1 <= number <= document.page_count:
                    bench.tick(number)
                    page = document[number - 1]
                    hits = unless_page_is_bad(_hits, page, self.words) if self.words else []
                    pages.append(PageOutline(number, page.rect.width, page.rect.height, hits or []))
            return Outline(document.page_count, pages)


@dataclass(frozen=True)
class DrawPage(Task[bytes | None]):
    """Draw a page as a JPEG of some width. The result is None if there is no such page."""

    file: CheckedFile
    number: int
    width: int

    @override
    def perform(self, bench: Bench) -> bytes | None:
        import pymupdf
        from PIL import Image

        from scanfold.content.pdf.render import capped

        bench.tick(self.number)
        with self.file.pdf() as document:
            if not 1 <= self.number <= document.page_count:
                return None
            page = document[self.number - 1]
            zoom = capped(72 * self.width / max(page.rect.width, 1), page.rect, MOST_PIXELS) / 72
            pixmap = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom))
        data = io.BytesIO()
        picture = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples_mv)
        picture.save(data, "JPEG", quality=JPEG_QUALITY)
        return data.getvalue()


@dataclass(frozen=True)
class TextAt(Task[tuple[str, str]]):
    """Return the word at a point of a page, and its line. Both are empty if there is none."""

    file: CheckedFile
    number: int
    point: tuple[int, int]  # from the top left of the page as it is shown

    @override
    def perform(self, bench: Bench) -> tuple[str, str]:
        import pymupdf

        with self.file.pdf() as document:
            if not 1 <= self.number <= document.page_count:
                return "", ""
            page = document[self.number - 1]
            point, letters = pymupdf.Point(self.point) * page.derotation_matrix, _letters(page)
        text = "".join(letter for letter, _, _ in letters)
        for at, (_, _, box) in enumerate(letters):
            if box and point in pymupdf.Rect(box):
                word, line = (_around(text, at, pattern) for pattern in (r"\S+", r"\S+(?: \S+)*"))
                return word, line
        return "", ""


@dataclass(frozen=True)
class ReadSender(Task[Extraction]):
    """Find what identifies a document's sender, so that a correction can be learned from."""

    file: CheckedFile
    doubtful: tuple[DoubtfulNumber, ...]

    @override
    def perform(self, bench: Bench) -> Extraction:
        config = self.config.model_copy(update={"passwords_file": None})
        with self.file.path() as path:
            try:
                return FindFields(config, path, self.doubtful).perform(bench)
            finally:
                bench.close()


@dataclass(frozen=True)
class WriteSpreadsheet(Task[None]):
    """Write a list of invoices to a file of ours, in the format of its ending."""

    invoices: InvoiceList
    out: Path

    @override
    def perform(self, bench: Bench) -> None:
        from scanfold.tools import spreadsheet

        bench.tick(pages_allowed=1 + len(self.invoices.lines) // LINES_A_LIMIT)
        with self.out.open("wb") as file:
            ending = self.out.suffix
            spreadsheet.write(
                self.config, self.invoices, ending, file, lambda line: quote(line.name)
            )


def _around(text: str, at: int, pattern: str) -> str:
    """Return the match of a pattern that holds a place in a text."""
    found = (match[0] for match in re.finditer(pattern, text) if match.start() <= at < match.end())
    return next(found, "").replace(BREAK, "")


def _hits(page: "pymupdf.Page", words: Sequence[Wanted]) -> list[Box]:
    """Return a box for each line of each match, on the page as it is shown."""
    import pymupdf

    letters = _letters(page)
    boxes = []
    for match in matches("".join(letter for letter, _, _ in letters), words):
        by_line: dict[int, pymupdf.Rect] = {}
        for _, line, box in letters[match.start : match.end]:
            if box:
                by_line[line] = by_line.get(line, pymupdf.Rect(box)) | box
        boxes += [tuple(area * page.rotation_matrix) for area in by_line.values()]
    return list(dict.fromkeys(boxes))


def _letters(page: "pymupdf.Page") -> list[tuple[str, int, Box | None]]:
    """Return a page's letters as the index has them, each with its line's number and its box."""
    letters: list[tuple[str, int, Box | None]] = []
    lines = (
        line for block in page.get_text("rawdict", flags=0)["blocks"] for line in block["lines"]
    )
    for number, line in enumerate(lines):
        for char in (char for span in line["spans"] for char in span["chars"]):
            normal = unicodedata.normalize("NFKC", char["c"])
            letters += [(letter, number, char["bbox"]) for letter in normal]
        letters.append(("\n", number, None))
    text = "".join(letter for letter, _, _ in letters)
    for hyphen in reversed(list(LINE_END_IN_WORD.finditer(text))):
        letters[hyphen.start() : hyphen.end()] = [(BREAK, 0, None)] if hyphen["line_end"] else []
    return letters
