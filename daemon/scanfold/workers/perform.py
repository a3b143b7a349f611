"""What a worker does for each task. The heavy imports wait until a task needs them."""

from collections.abc import Callable
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

import pymupdf

from scanfold.config import Config
from scanfold.content.classify import classic
from scanfold.content.classify.auto import classify_page
from scanfold.content.classify.verdict import Verdict
from scanfold.content.layer.result import Assembly, Layer
from scanfold.content.pdf import attachments
from scanfold.content.pdf.admit import admit
from scanfold.content.pdf.opening import is_encrypted, is_signed, open_pdf
from scanfold.content.pdf.render import forget_decoded
from scanfold.content.pdf.single_page import single_page
from scanfold.content.pdf.versions import continues
from scanfold.content.separators.candidates import may_show_code
from scanfold.content.separators.facts import Sheet
from scanfold.errors import is_pages_fault
from scanfold.field_values import Fields
from scanfold.report import Kind, Page
from scanfold.workers import tasks

T = TypeVar("T")
PDFA_PAGES_A_LIMIT = 20  # PDF/A conversion gets one page's time limit for so many pages
# The check pays for loading the engine, which no page's limit is meant for.
ENGINE_CHECK_LIMITS = 10


class Tick(Protocol):
    """The worker's sign of life."""

    def __call__(self, page: int | None = None, pages_allowed: int = 1) -> None:
        """Say that work goes on, and on which page. The time limit counts from here."""


class Performer:
    """Does tasks one after another, and keeps the last document open for the next."""

    def __init__(self, tick: Tick) -> None:
        self._tick = tick
        self._open_path: Path | None = None
        self._open: pymupdf.Document | None = None

    def perform(self, task: tasks.Task[Any]) -> object:
        """Return a task's result."""
        steps: dict[type, Callable[[Any], object]] = {
            tasks.Inspect: self._inspect,
            tasks.Continues: self._continues,
            tasks.Classify: self._classify,
            tasks.FindBlanks: self._find_blanks,
            tasks.Cut: self._cut,
            tasks.CopyPage: self._copy_page,
            tasks.Read: self._read,
            tasks.Assemble: self._assemble,
            tasks.MakePdfa: self._make_pdfa,
            tasks.ExtractText: self._extract_text,
            tasks.FindFields: self._find_fields,
            tasks.ToDoPage: self._to_do_page,
            tasks.CheckEngine: self._check_engine,
        }
        try:
            return steps[type(task)](task)
        finally:
            forget_decoded()

    def close(self) -> None:
        """Close the document that was kept open."""
        if self._open is not None:
            self._open.close()
        self._open_path = self._open = None

    def _document(self, path: Path, config: Config) -> pymupdf.Document:
        if self._open is None or self._open_path != path:
            self.close()
            self._open, self._open_path = open_pdf(path, config.passwords_file), path
        return self._open

    def _inspect(self, task: tasks.Inspect) -> tasks.Inspection:
        self.close()
        pdf, found = admit(task.source, task.converted, task.config, self._tick)
        document = self._document(pdf, task.config)
        return tasks.Inspection(
            pdf,
            found,
            document.page_count,
            is_encrypted(document),
            is_signed(document),
            attachments.count_unread(document),
            attachments.is_portfolio(document),
            document.embfile_count(),
        )

    def _continues(self, task: tasks.Continues) -> bool:
        with open_pdf(task.earlier, task.config.passwords_file) as earlier:
            later = self._document(task.later, task.config)
            return continues(earlier, later, self._tick, task.least_added)

    def _classify(self, task: tasks.Classify) -> list[tuple[Verdict, Sheet]]:
        config, method = task.config, task.config.classify.method
        document = self._document(task.pdf, config)

        @cache
        def whole_document() -> classic.Finding | None:
            return _on_one_page(lambda: classic.BY_DOCUMENT[method](document, config, self._tick))

        def verdict(number: int) -> Verdict | None:
            page = document[number - 1]
            if method == "auto":
                return classify_page(page, config.classify.hybrid_words)
            if method in classic.BY_PAGE:
                return classic.verdict(page, classic.BY_PAGE[method](page, config))
            finding = whole_document()
            return finding and classic.verdict(page, finding)

        def sheet(entry: Page) -> Sheet:
            page = document[entry.number - 1]
            if not task.separators or not may_show_code(page, entry, task.separators):
                return Sheet.NONE
            from scanfold.content.separators.separators import sheet_of

            return sheet_of(page, task.separators)

        pairs = []
        for number in task.numbers:
            self._tick(number)
            found = _on_one_page(partial(verdict, number)) or _unexamined(number)
            pairs.append((found, _on_one_page(partial(sheet, found.page)) or Sheet.NONE))
            if found.page.signals.get("pictures", 1):
                forget_decoded()
        return pairs

    def _find_blanks(self, task: tasks.FindBlanks) -> list[int]:
        from scanfold.content.separators.blanks import is_blank

        document, blanks = self._document(task.pdf, task.config), []
        for number in task.numbers:
            self._tick(number)
            if _on_one_page(partial(lambda at: is_blank(document[at - 1]), number)):
                blanks.append(number)
            forget_decoded()
        return blanks

    def _cut(self, task: tasks.Cut) -> None:
        from scanfold.content.parts.cut import cut

        passwords = task.config.passwords_file
        cut(task.sources, task.pages, task.output, task.is_only_part, passwords, self._tick)

    def _copy_page(self, task: tasks.CopyPage) -> bytes:
        self._tick(task.number)
        return single_page(self._document(task.pdf, task.config), task.number)

    def _read(self, task: tasks.Read) -> Layer:
        from scanfold.content.layer.page import read_page

        self._tick(task.verdict.page.number)
        with pymupdf.open(stream=task.page) as document:
            return read_page(document[0], task.verdict, task.config)

    def _assemble(self, task: tasks.Assemble) -> Assembly:
        from scanfold.content.layer.assemble import Assembler

        self.close()
        passwords = task.config.passwords_file
        assembler = Assembler(task.pdf, task.output, task.saved, passwords, self._tick)
        return assembler.assemble(task.placements)

    def _make_pdfa(self, task: tasks.MakePdfa) -> bool:
        from scanfold.content.layer import pdfa

        if pdfa.is_pdfa(task.pdf):
            return False
        pages = self._document(task.pdf, task.config).page_count
        self._tick(pages_allowed=1 + pages // PDFA_PAGES_A_LIMIT)
        pdfa.convert(task.pdf, task.output, self._tick)
        return True

    def _extract_text(self, task: tasks.ExtractText) -> list[str | None]:
        from scanfold.content.text.extract import page_text

        self.close()  # the file may have been written anew
        document, pages = self._document(task.pdf, task.config), []
        for index in range(document.page_count):
            self._tick()
            pages.append(_on_one_page(partial(lambda at: page_text(document[at]), index)))
            forget_decoded()
        return pages

    def _find_fields(self, task: tasks.FindFields) -> tuple[Fields, str | None]:
        from scanfold.content.fields.extract import fields_of

        self.close()  # the file may have been written anew
        document, config = self._document(task.pdf, task.config), task.config
        return fields_of(document, task.doubtful, config.senders, config.own_names, date.today())

    def _to_do_page(self, task: tasks.ToDoPage) -> str:
        from scanfold.content.review.to_do import to_do_page

        about = task.name, task.link, task.sha256, task.report, task.remark
        return to_do_page(task.pdf, *about, self._tick)

    def _check_engine(self, task: tasks.CheckEngine) -> None:
        self._tick(pages_allowed=ENGINE_CHECK_LIMITS)
        from scanfold.content.layer.engine_check import check_engine

        check_engine(task.config)


def _on_one_page(step: Callable[[], T]) -> T | None:
    """Return None for an error that is the page's own, so that it costs no other page."""
    try:
        return step()
    except Exception as error:
        if not is_pages_fault(error):
            raise
        return None


def _unexamined(number: int) -> Verdict:
    reason = "Its structure could not be examined, so it goes to OCR."
    return Verdict(Page(number=number, kind=Kind.SCAN, needs_ocr=True, reason=reason))
