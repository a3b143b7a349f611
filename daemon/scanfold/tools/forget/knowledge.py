"""Reading what the queue, the journal and the reports say of what was made from what."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.disk import durable
from scanfold.errors import DamageError, UsageError
from scanfold.report import Report
from scanfold.state import arrivals
from scanfold.state.arrival import Arrival
from scanfold.state.documents import Document, DocumentState, record_path
from scanfold.state.journal import Entry, Journal, page_list
from scanfold.tools.forget.lineage import Lineage, Made, Page


class Knowledge:
    """All that is known of the documents under a root. It changes nothing there."""

    def __init__(self, config: Config, files: Whereabouts) -> None:
        self.lineage = Lineage()
        self.sizes: dict[str, int] = {}  # by checksum
        self.queue: dict[str, Arrival] = {}  # by id
        self.begun: set[str] = set()  # the ids of those in work that have delivered something
        self.to_come: list[tuple[Made, str]] = []  # undelivered, with its file's path in the inbox
        self.reports: dict[Path, Report] = {}
        self.name_folders: dict[str, set[Path]] = {}  # by document: those made from its words
        self.strangers: list[Path] = []  # the named files of which nothing is known
        self._config = config
        self._files = files
        self._learn_queue()  # first, so that what leaves it meanwhile is in the journal
        for entry, _ in Journal(config.folder("state")).entries():
            self._learn_entry(entry)
        self.learn_reports(files)

    def learn_reports(self, files: Whereabouts) -> None:
        """Read the reports that are not known yet."""
        for path in set(files.named(".json")) - self.reports.keys():
            self._learn_report(path)

    def expect(self, made: Made, path: str) -> None:
        """Learn of a document that is yet to be made of a file in the inbox."""
        self.lineage.add(made)
        self.to_come.append((made, path))

    def folder_of(self, arrival: Arrival) -> Path:
        """Return the folder that holds an arrival's snapshot and records."""
        return self._config.folder("state") / arrivals.FOLDER / arrival.id

    def identify(self, path: Path) -> str:
        """Return the checksum of a named file; for a report or a text file, its document's."""
        sha256 = self._files.checksum(path.absolute())
        if not sha256:
            raise UsageError(f"Cannot read {path}.")
        self.sizes[sha256] = path.stat().st_size
        if self.lineage.knows(sha256):
            return sha256
        report = self._report_beside(path)
        if report and path.suffix in (".json", ".txt"):
            return report.output.sha256
        if report and self._is_edited(path, report):
            for made in [one for one in self.lineage.made if one.sha256 == report.output.sha256]:
                self.lineage.add(replace(made, sha256=sha256))
        else:
            self.strangers.append(path)
        return sha256

    def _report_beside(self, path: Path) -> Report | None:
        beside = path.with_suffix(".json")
        for known, report in self.reports.items():
            if known.name == beside.name and os.path.samefile(known.parent, beside.parent):
                return report
        return None

    def _is_edited(self, path: Path, report: Report) -> bool:
        """Whether a file has taken its delivery's place, rather than just the name that it left."""
        output = report.output
        copies = self._files.copies(output.sha256, output.bytes)
        tops = [self._config.folder(name) for name in ("text", "processed", "failed")]
        if not any(copy.is_relative_to(top) for copy in copies for top in tops):
            return True
        with path.open("rb") as file:  # most editors only append
            return file.read(output.bytes) == copies[0].read_bytes()

    def _learn_queue(self) -> None:
        for folder in self._config.folder("state").glob(f"{arrivals.FOLDER}/*"):
            with suppress(DamageError, OSError):
                arrival = arrivals.read_arrival(folder)
                if arrival:
                    self.queue[arrival.id] = arrival
        for arrival in self.queue.values():
            if arrival.needs_work:
                self._learn_plan(arrival)

    def _learn_plan(self, arrival: Arrival) -> None:
        """A stack that is still in work holds documents that nothing else tells of yet."""
        if arrival.plan is None:
            return
        self.sizes[arrival.sha256] = arrival.stamp.size
        self.lineage.link(arrival.sha256, [arrival.plan.continues])
        for part in arrival.plan.parts:
            known = [ref for ref in part.pages if ref.arrival in self.queue]
            pages = frozenset(Page(self.queue[ref.arrival].sha256, ref.page) for ref in known)
            if self._is_delivered(arrival, part.id):
                self.begun.add(arrival.id)
            elif not part.is_out:
                self.expect(Made("", arrival.sha256, pages), arrival.path)

    def _is_delivered(self, arrival: Arrival, document: str) -> bool:
        with suppress(DamageError, OSError):
            record = Document.read(record_path(self.folder_of(arrival), document))
            return record.state is DocumentState.DELIVERED
        return False

    def _learn_entry(self, entry: Entry) -> None:
        self.lineage.link(entry.sha256, entry.related)
        if entry.source_bytes:
            self.sizes[entry.sha256] = entry.source_bytes
        if entry.delivery and entry.delivery.sha256:
            sha256 = entry.delivery.sha256
            self.sizes.setdefault(sha256, entry.delivery_bytes)
            self.sizes[entry.text_sha256] = entry.text_bytes
            pages = _pages(entry.pages, [entry.sha256, *entry.related])
            self.lineage.add(Made(sha256, entry.sha256, pages, entry.text_sha256))
            path = self._config.folder(entry.delivery.folder) / entry.delivery.name
            depth = entry.delivery.name.count("/") - entry.name.count("/")
            self.name_folders.setdefault(sha256, set()).update(path.parents[: max(0, depth)])

    def _learn_report(self, path: Path) -> None:
        with (
            suppress(OSError, ValidationError),
            durable.opened_folder(path.parent) as folder,
            durable.open_regular(folder, path.name) as file,
        ):
            report = Report.model_validate_json(file.read())
            self.reports[path] = report.model_copy(update={"pages": (), "doubtful_numbers": ()})
            sources = (report.source, *report.other_sources)
            sizes = {one.sha256: one.bytes for one in sources}
            sizes.update(self._superseded(report))
            self.lineage.link(report.source.sha256, sizes)
            self.sizes.update(sizes)
            self.sizes[report.output.sha256] = report.output.bytes
            pages = _pages(page_list(report), [one.sha256 for one in sources])
            self.lineage.add(Made(report.output.sha256, report.source.sha256, pages))

    def _superseded(self, report: Report) -> Iterator[tuple[str, int]]:
        """Anybody may have edited the report, so the original must lie beside this one's."""
        if report.supersedes:
            old, own = Path(report.supersedes.original), Path(report.source.name)
            path = self._config.folder("originals") / old
            if old.parent == own.parent and ".." not in old.parts and self._files.checksum(path):
                yield self._files.checksum(path), path.stat().st_size


def _pages(listed: str, sources: Sequence[str]) -> frozenset[Page]:
    """Read what `page_list` wrote."""
    pages = set()
    for item in listed.split():
        source, number = map(int, item.split(":"))
        if 0 <= source < len(sources):
            pages.add(Page(sources[source], number))
    return frozenset(pages)
