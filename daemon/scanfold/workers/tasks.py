"""The tasks that workers perform.

The supervisor imports this module and must not load the PDF and OCR libraries, so each task imports
those inside `perform`.
"""

import datetime
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from typing_extensions import override

from scanfold.content.boundaries.gap import FirstDocument, Gap
from scanfold.content.layer.saved import SavedPages
from scanfold.content.results import Assembly, Layer, Placement, SheetKind, Verdict
from scanfold.field_values import Extraction, KnownSender
from scanfold.report import DoubtfulNumber, Kind, Origin, Page
from scanfold.types import Format
from scanfold.workers.executor import Bench, Task, unless_page_is_bad

if TYPE_CHECKING:
    import pymupdf

PDFA_PAGES_A_LIMIT = 20  # PDF/A conversion gets one page's time limit for so many pages
ENGINE_CHECK_LIMITS = 10  # the check also loads the engine, so it gets so many pages' time


@dataclass(frozen=True)
class Inspection:
    """The facts about a whole file that `Inspect` has found."""

    pdf: Path  # the source, or the PDF that was made of an image
    format: Format
    pages: int
    encrypted: bool
    signed: bool
    unread_attachments: int = 0
    portfolio: bool = False
    attachments: int = 0
    needs_password: bool = False  # an encrypted file without this opens for anybody


@dataclass(frozen=True)
class Inspect(Task[Inspection]):
    """Check that a file is whole and within the limits. An image is converted to a PDF."""

    source: Path
    converted: Path

    @override
    def perform(self, bench: Bench) -> Inspection:
        from scanfold.content.pdf import attachments, opening
        from scanfold.content.pdf.admit import admit

        bench.close()
        pdf, found = admit(self.source, self.converted, self.config, bench.tick)
        document = bench.document(pdf, self.config)
        is_encrypted = opening.is_encrypted(document)
        return Inspection(
            pdf,
            found,
            document.page_count,
            encrypted=is_encrypted,
            signed=opening.is_signed(document),
            unread_attachments=attachments.count_unread(document),
            portfolio=attachments.is_portfolio(document),
            attachments=document.embfile_count(),
            needs_password=is_encrypted and opening.needs_password(pdf),
        )


@dataclass(frozen=True)
class Continues(Task[bool]):
    """Tell whether `later` is the same scan as `earlier`, with more pages."""

    earlier: Path
    later: Path
    least_added: int = 1

    @override
    def perform(self, bench: Bench) -> bool:
        from scanfold.content.pdf.opening import open_pdf
        from scanfold.content.pdf.versions import continues

        with open_pdf(self.earlier, self.config.passwords_file) as earlier:
            later = bench.document(self.later, self.config)
            return continues(earlier, later, bench.tick, self.least_added)


@dataclass(frozen=True)
class ClassifyPages(Task[list[tuple[Verdict, SheetKind]]]):
    """Tell which of some pages need OCR, and which have one of these separators' codes."""

    pdf: Path
    numbers: tuple[int, ...]
    separators: tuple[str, ...]

    @override
    def perform(self, bench: Bench) -> list[tuple[Verdict, SheetKind]]:
        from scanfold.content.classify import classic
        from scanfold.content.classify.auto import classify_page
        from scanfold.content.pdf.render import forget_decoded
        from scanfold.content.separators.candidates import may_show_code

        config, method = self.config, self.config.classify.method
        document = bench.document(self.pdf, config)

        @cache
        def whole_document() -> classic.Finding | None:
            return unless_page_is_bad(classic.BY_DOCUMENT[method], document, config, bench.tick)

        def classify(number: int) -> Verdict | None:
            page = document[number - 1]
            if method == "auto":
                return classify_page(page, config.classify.hybrid_words)
            if method in classic.BY_PAGE:
                return classic.verdict(page, classic.BY_PAGE[method](page, config))
            finding = whole_document()
            return finding and classic.verdict(page, finding)

        def find_separator(entry: Page) -> SheetKind:
            page = document[entry.number - 1]
            if not self.separators or not may_show_code(page, entry, self.separators):
                return SheetKind.NONE
            from scanfold.content.separators.separators import sheet_of

            return sheet_of(page, self.separators)

        results = []
        for number in self.numbers:
            bench.tick(number)
            verdict = unless_page_is_bad(classify, number)
            if verdict is None:
                reason = "Its structure could not be examined, so it goes to OCR."
                verdict = Verdict(
                    Page(number=number, kind=Kind.SCAN, needs_ocr=True, reason=reason)
                )
            results.append(
                (verdict, unless_page_is_bad(find_separator, verdict.page) or SheetKind.NONE)
            )
            if verdict.page.signals.get("pictures", 1):
                forget_decoded()
        return results


@dataclass(frozen=True)
class FindBlanks(Task[list[int]]):
    """Tell which of some pages are blank."""

    pdf: Path
    numbers: tuple[int, ...]

    @override
    def perform(self, bench: Bench) -> list[int]:
        from scanfold.content.blank.page import is_blank
        from scanfold.content.pdf.render import forget_decoded

        document, blanks = bench.document(self.pdf, self.config), []
        for number in self.numbers:
            bench.tick(number)
            if unless_page_is_bad(lambda index: is_blank(document[index]), number - 1):
                blanks.append(number)
            forget_decoded()
        return blanks


@dataclass(frozen=True)
class Cut(Task[None]):
    """Make a PDF of some of the sources' pages, and verify it."""

    sources: tuple[Path, ...]
    pages: tuple[Origin, ...]
    output: Path
    is_only_part: bool
    turns: tuple[tuple[int, int], ...] = ()  # a page of the part, and its degrees clockwise

    @override
    def perform(self, bench: Bench) -> None:
        from scanfold.content.parts.cut import cut
        from scanfold.content.parts.source import close_sources

        bench.when_idle.add(close_sources)
        passwords, turns = self.config.passwords_file, dict(self.turns)
        cut(self.sources, self.pages, self.output, self.is_only_part, passwords, bench.tick, turns)


@dataclass(frozen=True)
class PageSize(Task[tuple[float, float]]):
    """Get a page's width and height as it is shown, in points."""

    pdf: Path
    number: int

    @override
    def perform(self, bench: Bench) -> tuple[float, float]:
        shown = bench.document(self.pdf, self.config)[self.number - 1].rect
        return shown.width, shown.height


@dataclass(frozen=True)
class CopyPage(Task[bytes]):
    """Make one page a PDF of its own."""

    pdf: Path
    number: int

    @override
    def perform(self, bench: Bench) -> bytes:
        from scanfold.content.pdf.single_page import single_page

        bench.tick(self.number)
        return single_page(bench.document(self.pdf, self.config), self.number)


@dataclass(frozen=True)
class Read(Task[Layer]):
    """Read one page. The task holds the page and the result its layer: no shared disk is needed."""

    page: bytes
    verdict: Verdict
    may_travel: bool = True  # to another machine; an encrypted file's pages stay here

    @override
    def perform(self, bench: Bench) -> Layer:
        import pymupdf

        from scanfold.content.layer.page import read_page

        bench.tick(self.verdict.page.number)
        with pymupdf.open(stream=self.page) as document:
            return read_page(document[0], self.verdict, self.config)


@dataclass(frozen=True)
class Assemble(Task[Assembly]):
    """Lay the saved layers on a copy of the file, and verify it."""

    pdf: Path
    output: Path
    placements: tuple[Placement, ...]
    saved: SavedPages

    @override
    def perform(self, bench: Bench) -> Assembly:
        from scanfold.content.layer.assemble import Assembler

        bench.close()
        passwords = self.config.passwords_file
        assembler = Assembler(self.pdf, self.output, self.saved, passwords, bench.tick)
        return assembler.assemble(self.placements)


@dataclass(frozen=True)
class MakePdfa(Task[bool]):
    """Convert a file to PDF/A. The result is False if it is PDF/A-2 already, and stays as it is."""

    pdf: Path
    output: Path

    @override
    def perform(self, bench: Bench) -> bool:
        from scanfold.content.layer import pdfa

        if pdfa.is_pdfa(self.pdf):
            return False
        pages = bench.document(self.pdf, self.config).page_count
        bench.tick(pages_allowed=1 + pages // PDFA_PAGES_A_LIMIT)
        pdfa.convert(self.pdf, self.output, bench.tick)
        return True


@dataclass(frozen=True)
class ExtractText(Task[list[str | None]]):
    """Get each page's text, or None for a page on which that fails."""

    pdf: Path

    @override
    def perform(self, bench: Bench) -> list[str | None]:
        bench.close()  # the file may have been written anew
        document = bench.document(self.pdf, self.config)
        return page_texts(bench, document, range(document.page_count))


@dataclass(frozen=True)
class JudgeGaps(Task[list[Gap]]):
    """Judge the gap before each page of some runs of the searchable sources' pages."""

    sources: tuple[Path, ...]
    runs: tuple[tuple[Origin, ...], ...]

    @override
    def perform(self, bench: Bench) -> list[Gap]:
        from scanfold.content.boundaries.files import gaps_before, is_e_invoice
        from scanfold.content.pdf.opening import open_pdf

        with ExitStack() as files:
            passwords = self.config.passwords_file
            pdfs = [files.enter_context(open_pdf(path, passwords)) for path in self.sources]
            if is_e_invoice(pdfs[0]):
                return [Gap() for run in self.runs for _ in run]
            runs = ([(pdfs[page.source], page.page) for page in run] for run in self.runs)
            return [gap for run in runs for gap in gaps_before(run, bench.tick)]


@dataclass(frozen=True)
class FindFirstDocument(Task[FirstDocument]):
    """Tell whether a searchable file holds several documents, and where the first one ends."""

    pdf: Path

    @override
    def perform(self, bench: Bench) -> FirstDocument:
        from scanfold.content.boundaries.files import first_document

        bench.close()  # the file may have been written anew
        return first_document(bench.document(self.pdf, self.config), bench.tick)


@dataclass(frozen=True)
class FindFields(Task[Extraction]):
    """Find the fields, the guesses and what identifies the sender."""

    pdf: Path
    doubtful: tuple[DoubtfulNumber, ...]
    known: tuple[KnownSender, ...] = ()
    last_page: int | None = None  # if the later ones are another document's
    read: tuple[Page, ...] = ()  # the first page's entry in the report

    @override
    def perform(self, bench: Bench) -> Extraction:
        from scanfold.content.fields.extract import extract

        bench.close()  # the file may have been written anew
        document, config = bench.document(self.pdf, self.config), self.config
        today = datetime.date.today()
        senders, own_names = config.senders, config.own_names
        try:
            if self.last_page:
                document.select(range(self.last_page))
            return extract(
                document, self.doubtful, senders, own_names, today, self.known, self.read
            )
        finally:
            if self.last_page:
                bench.close()  # the next task needs all the pages


@dataclass(frozen=True)
class CheckEngine(Task[None]):
    """Load the configured engine, and have it read a line."""

    @override
    def perform(self, bench: Bench) -> None:
        bench.tick(pages_allowed=ENGINE_CHECK_LIMITS)
        from scanfold.content.layer.engine_check import check_engine

        check_engine(self.config)


def page_texts(bench: Bench, document: "pymupdf.Document", indexes: range) -> list[str | None]:
    """Return the text of some pages, or None for a page on which that fails."""
    from scanfold.content.pdf.render import forget_decoded
    from scanfold.content.text.extract import page_text

    texts = []
    for index in indexes:
        bench.tick()
        texts.append(unless_page_is_bad(lambda at: page_text(document[at]), index))
        forget_decoded()
    return texts
