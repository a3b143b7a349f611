"""The tasks that followers give to workers. Like those in tasks.py, they import libraries late."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from typing_extensions import override

from scanfold.catalogue.index import PageWords
from scanfold.disk import durable
from scanfold.disk.stamps import FileId, Stamp
from scanfold.errors import DocumentError
from scanfold.report import Report
from scanfold.workers.executor import Bench, Task
from scanfold.workers.tasks import page_texts


@dataclass(frozen=True)
class SharedFile:
    """A file in a folder that colleagues can write to. No link is followed to it."""

    top: Path
    name: str

    def opened(self) -> BinaryIO:
        """Open the file. Raises OSError."""
        *parents, name = self.name.split("/")
        with durable.below(self.top, parents) as folders:
            return durable.open_regular(folders[-1], name)


@dataclass(frozen=True)
class WordsForIndex(Task[list[PageWords] | None]):
    """Get the text of some pages of a delivery, or None if the file is no longer the one meant.

    A file that does not open, or needs a password, has no pages.
    """

    file: SharedFile
    file_id: FileId
    pages: range  # counted from 0

    @override
    def perform(self, bench: Bench) -> list[PageWords] | None:
        from scanfold.content.pdf.opening import open_pdf

        try:
            stream = self.file.opened()
        except OSError:
            return None
        with stream:
            if Stamp.of(os.fstat(stream.fileno())).file_id != self.file_id:
                return None
            with suppress(DocumentError), open_pdf(Path(f"/proc/self/fd/{stream.fileno()}")) as pdf:
                indexes = range(pdf.page_count)[self.pages.start : self.pages.stop]
                return [PageWords.of(text or "") for text in page_texts(bench, pdf, indexes)]
        return []


@dataclass(frozen=True)
class HoldsMore(Task[bool]):
    """Tell whether an original has a signature or attachments, which its deliveries may lack."""

    file: SharedFile

    @override
    def perform(self, bench: Bench) -> bool:
        from scanfold.content.pdf import opening
        from scanfold.content.pdf.admit import sniff

        with self.file.opened() as stream:
            path = Path(f"/proc/self/fd/{stream.fileno()}")
            if sniff(path) != "pdf":
                return False
            with opening.open_pdf(path, self.config.passwords_file) as pdf:
                return opening.is_signed(pdf) or pdf.embfile_count() > 0


@dataclass(frozen=True)
class ToDoPage(Task[str]):
    """Make a file's page for to-check/."""

    pdf: Path | None  # None unless its pages may be shown
    name: str
    link: str
    sha256: str
    report: Report | None
    remark: str  # why a file in the inbox is left alone

    @override
    def perform(self, bench: Bench) -> str:
        from scanfold.content.review.to_do import to_do_page

        about = self.name, self.link, self.sha256, self.report, self.remark
        return to_do_page(self.pdf, *about, bench.tick, self.config.language)
