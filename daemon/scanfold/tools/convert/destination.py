"""What `--in-place` and `--out` have in common."""

from pathlib import Path
from typing import NamedTuple, Protocol

from scanfold.report import Report
from scanfold.tools.convert.tree import Entry, Location

PDF_IS_THERE = "{}.pdf is there already, so none was made."


class Searchable(NamedTuple):
    """A verified PDF among the work files, and its report."""

    pdf: Path
    report: Report


class Destination(Protocol):
    """Where the results of a conversion go. Its methods block, and may raise RefusedError."""

    def enter(self, folder: Entry) -> None:
        """Get ready for the files in a folder."""

    def pdf_location(self, entry: Entry) -> Location:
        """Return where the searchable PDF of a document belongs."""

    def is_done(self, entry: Entry) -> bool:
        """Whether an earlier run has dealt with this file."""

    def settle_unread(self, entry: Entry) -> str | None:
        """Deal with a document that has its PDF, and return what to check. None means: read it."""

    def check_writable(self, entry: Entry) -> None:
        """Refuse a document whose PDF could not be put in place, before its pages are read."""

    def put_as_it_is(self, entry: Entry) -> None:
        """Deal with a file that gets no PDF."""

    def put_searchable(self, entry: Entry, searchable: Searchable) -> None:
        """Put a document's PDF in its place, and note the document as done."""

    def finish(self) -> None:
        """Do what has to wait until every file is there."""
