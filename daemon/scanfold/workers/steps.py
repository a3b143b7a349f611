"""What a worker does for each task. The heavy imports wait until a task needs them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import pymupdf

from scanfold.classify import classic
from scanfold.classify.auto import classify_page
from scanfold.classify.verdict import Verdict
from scanfold.config import Config
from scanfold.layer.progress import Progress
from scanfold.layer.result import PageResult
from scanfold.pdf import MUPDF_ERRORS
from scanfold.pdf.admit import admit
from scanfold.pdf.opening import is_encrypted, is_signed, open_pdf
from scanfold.pdf.render import forget_decoded
from scanfold.pdf.versions import continues
from scanfold.report import Kind, Page
from scanfold.workers import tasks


class Tick(Protocol):
    def __call__(self, page: int | None = None, pages_allowed: int = 1) -> None:
        """Say that work goes on, and on which page. The time limit counts from here."""


class Steps:
    def __init__(self, config: Config, tick: Tick) -> None:
        self._config = config
        self._tick = tick
        self._kept: tuple[Path, pymupdf.Document] | None = None

    def perform(self, task: tasks.Task[Any]) -> object:
        steps: dict[type, Callable[[Any], object]] = {
            tasks.Inspect: self._inspect,
            tasks.Continues: self._continues,
            tasks.Classify: self._classify,
            tasks.Read: self._read,
            tasks.Assemble: self._assemble,
            tasks.MakePdfa: self._make_pdfa,
            tasks.ExtractText: self._extract_text,
            tasks.CheckEngine: self._check_engine,
        }
        try:
            return steps[type(task)](task)
        finally:
            forget_decoded()

    def close(self) -> None:
        if self._kept:
            self._kept[1].close()
            self._kept = None

    def _document(self, path: Path) -> pymupdf.Document:
        """Keep the last document open: the next task is mostly its next page."""
        if not self._kept or self._kept[0] != path:
            self.close()
            self._kept = path, open_pdf(path, self._config.passwords_file)
        return self._kept[1]

    def _inspect(self, task: tasks.Inspect) -> tasks.Inspection:
        self.close()
        pdf, found = admit(task.source, task.converted, self._config, self._tick)
        document = self._document(pdf)
        return tasks.Inspection(
            pdf, found, document.page_count, is_encrypted(document), is_signed(document)
        )

    def _continues(self, task: tasks.Continues) -> bool:
        with open_pdf(task.earlier, self._config.passwords_file) as earlier:
            return continues(earlier, self._document(task.later), self._tick)

    def _classify(self, task: tasks.Classify) -> list[Verdict]:
        document, method = self._document(task.pdf), self._config.classify.method
        whole = (
            classic.BY_DOCUMENT[method](document, self._config, self._tick)
            if method in classic.BY_DOCUMENT
            else None
        )
        verdicts = []
        for number in task.numbers:
            self._tick(number)
            try:
                page = document[number - 1]
                if method == "auto":
                    verdicts.append(classify_page(page, self._config.classify.hybrid_words))
                else:
                    verdicts.append(
                        classic.verdict(page, whole or classic.BY_PAGE[method](page, self._config))
                    )
            except MUPDF_ERRORS:
                reason = "Its structure could not be examined, so it goes to OCR."
                verdicts.append(
                    Verdict(Page(number=number, kind=Kind.SCAN, needs_ocr=True, reason=reason))
                )
            if verdicts[-1].page.signals.get("pictures", 1):
                forget_decoded()
        return verdicts

    def _read(self, task: tasks.Read) -> PageResult:
        number, progress = task.verdict.page.number, Progress(task.progress)
        self._tick(number)
        if result := progress.result(number):
            return result
        if task.inherited and (result := (earlier := Progress(task.inherited)).result(number)):
            progress.save(result, earlier.layer(number), earlier.text(number))
            return result
        from scanfold.layer.page import read_page

        layer = read_page(self._document(task.pdf)[number - 1], task.verdict, self._config)
        progress.save(layer.result, layer.pdf, layer.text)
        return layer.result

    def _assemble(self, task: tasks.Assemble) -> list[int]:
        from scanfold.layer.assemble import assemble

        self.close()
        return assemble(
            task.pdf,
            task.output,
            task.placements,
            Progress(task.progress),
            self._config.passwords_file,
            self._tick,
        )

    def _make_pdfa(self, task: tasks.MakePdfa) -> bool:
        from scanfold.layer import pdfa

        if pdfa.is_pdfa(task.pdf):
            return False
        self._tick(pages_allowed=1 + self._document(task.pdf).page_count // 20)
        pdfa.convert(task.pdf, task.output, self._tick)
        return True

    def _extract_text(self, task: tasks.ExtractText) -> list[str]:
        from scanfold.text.extract import page_text

        pages = []
        for page in self._document(task.pdf).pages():
            self._tick()
            pages.append(page_text(page))
            forget_decoded()
        return pages

    def _check_engine(self, task: tasks.CheckEngine) -> None:
        import numpy as np

        from scanfold.layer.run import make_layer
        from scanfold.layer.slot import Slot

        make_layer(
            Slot(np.full((200, 200), 255, np.uint8), 200, self._config.ocr.languages), self._config
        )
