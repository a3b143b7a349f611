"""Which bytes are a document, and which of its sources hold nothing else? Checksums alone tell."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.errors import DamageError, UsageError
from scanfold.records import arrivals
from scanfold.records.arrival import Arrival
from scanfold.records.journal import Entry, Journal, page_list
from scanfold.report import Report
from scanfold.storage import durable

Sizes = dict[str, int]  # by checksum
Links = set[frozenset[str]]  # each holds the checksums of two sources


class Page(NamedTuple):
    """One page of a source."""

    source: str  # its checksum
    number: int


@dataclass(frozen=True)
class Made:
    """One delivery, as the journal or its report tells of it."""

    sha256: str  # empty for a document that is only planned
    source: str  # its checksum; of the fronts, if it was collated
    pages: frozenset[Page]  # empty if they are not told, which stands for all
    text: str = ""  # the checksum of its text file


@dataclass
class Doomed:
    """The checksums of all that is to go, and of what has to stay although it holds some of it."""

    documents: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    spared: set[str] = field(default_factory=set)


class Knowledge:
    """All that the journal, the queue and the reports say of what was made from what."""

    def __init__(self, config: Config, files: Whereabouts) -> None:
        self.sizes: Sizes = {}
        self.reports: dict[Path, Report] = {}
        self.name_folders: dict[str, set[Path]] = {}  # by document: those made from its words
        self.strangers: list[Path] = []  # the named files of which nothing is known
        self._config = config
        self._files = files
        self._made: set[Made] = set()
        self._links: Links = set()  # fronts with their backs, and a scan with its continuation
        self._collated: Links = set()  # only the fronts with their backs
        self._learn_queue()  # first, so that what leaves it meanwhile is in the journal
        for entry, _ in Journal(config.folder("state")).entries():
            self._learn_entry(entry)
        self.learn_reports(files)

    def learn_reports(self, files: Whereabouts) -> None:
        """Read the reports that are not known yet."""
        for path in set(files.named(".json")) - self.reports.keys():
            self._learn_report(path)

    def doomed(self, paths: Iterable[Path]) -> Doomed:
        """Say what has to go with these files, each a delivery, a source or a copy of one."""
        named = {self._identify(path) for path in paths}
        chosen = {one for one in self._made if one.sha256 in named}
        named_sources = named - {one.sha256 for one in chosen}
        sources = named_sources | {one.source for one in chosen}
        doomed = Doomed()
        for family in {_linked(source, self._links) for source in sources}:
            made = {one for one in self._made if one.source in family}
            going = made if family & named_sources else self._within(made & chosen, made)
            staying = made - going
            if any(one.pages for one in staying):
                doomed.spared |= family | self._overlapping(going, staying)
            else:
                doomed.sources |= family
                going = made
            doomed.documents |= {one.sha256 for one in going if one.sha256}
            doomed.texts |= {one.text for one in going if one.text}
        # Two documents may have the same text.
        doomed.texts -= {one.text for one in self._made if one.sha256 not in doomed.documents}
        return doomed

    def texts_of(self, document: str) -> set[str]:
        """Return the checksums that the journal has of a delivery's text files."""
        return {one.text for one in self._made if one.sha256 == document and one.text}

    def _within(self, chosen: set[Made], made: set[Made]) -> set[Made]:
        """Return the deliveries that hold nothing but pages of the chosen ones."""
        if not all(one.pages for one in chosen):
            return made
        pages = self._pages_of(chosen)
        return {one for one in made if one.pages and self._pages_of([one]) <= pages}

    def _overlapping(self, going: set[Made], staying: set[Made]) -> set[str]:
        """Return the checksums of the deliveries that stay, but hold a page that is to go."""
        pages = self._pages_of(going)
        holding = [one for one in staying if not one.pages or self._pages_of([one]) & pages]
        return {one.sha256 for one in holding if one.sha256}

    def _pages_of(self, made: Iterable[Made]) -> set[Page]:
        """Return their pages. All versions of a continued scan count as one source."""
        pages = {page for one in made for page in one.pages}
        continued = self._links - self._collated
        sources = {page.source for page in pages}
        common = {source: min(_linked(source, continued)) for source in sources}
        return {Page(common[page.source], page.number) for page in pages}

    def _identify(self, path: Path) -> str:
        """Return the checksum of a named file; for a report or a text file, its document's."""
        sha256 = self._files.checksum(path.absolute())
        if not sha256:
            raise UsageError(f"Cannot read {path}.")
        self.sizes[sha256] = path.stat().st_size
        is_made = any(sha256 in (one.sha256, one.source) for one in self._made)
        if is_made or any(sha256 in link for link in self._links):
            return sha256
        report = self._report_beside(path)
        if report and path.suffix in (".json", ".txt"):
            return report.output.sha256
        if report and self._is_edited(path, report):
            own = [one for one in self._made if one.sha256 == report.output.sha256]
            self._made.update(replace(one, sha256=sha256) for one in own)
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
        """A stack that is still in work holds documents that nothing else tells of yet."""
        queue: dict[str, Arrival] = {}
        for folder in self._config.folder("state").glob(f"{arrivals.FOLDER}/*"):
            with suppress(DamageError, OSError):
                arrival = arrivals.read_arrival(folder)
                if arrival:
                    queue[arrival.id] = arrival
        for arrival in queue.values():
            if arrival.plan is None or not arrival.needs_work:
                continue
            self._link(arrival.sha256, [arrival.plan.continues])
            for part in arrival.plan.parts:
                known = [ref for ref in part.pages if ref.arrival in queue]
                pages = frozenset(Page(queue[ref.arrival].sha256, ref.page) for ref in known)
                self._add(Made("", arrival.sha256, pages))

    def _learn_entry(self, entry: Entry) -> None:
        self._link(entry.sha256, entry.related)
        if entry.source_bytes:
            self.sizes[entry.sha256] = entry.source_bytes
        if entry.delivery and entry.delivery.sha256:
            sha256 = entry.delivery.sha256
            self.sizes.setdefault(sha256, entry.delivery_bytes)
            self.sizes[entry.text_sha256] = entry.text_bytes
            pages = _pages(entry.pages, [entry.sha256, *entry.related])
            self._add(Made(sha256, entry.sha256, pages, entry.text_sha256))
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
            self._link(report.source.sha256, sizes)
            self.sizes.update(sizes)
            self.sizes[report.output.sha256] = report.output.bytes
            pages = _pages(page_list(report), [one.sha256 for one in sources])
            self._add(Made(report.output.sha256, report.source.sha256, pages))

    def _superseded(self, report: Report) -> Iterator[tuple[str, int]]:
        """Anybody may have edited the report, so the original must lie beside this one's."""
        if report.supersedes:
            old, own = Path(report.supersedes.original), Path(report.source.name)
            path = self._config.folder("originals") / old
            if old.parent == own.parent and ".." not in old.parts and self._files.checksum(path):
                yield self._files.checksum(path), path.stat().st_size

    def _add(self, made: Made) -> None:
        self._made.add(made)
        backs = _pairs(made.source, (page.source for page in made.pages))
        self._links |= backs
        self._collated |= backs

    def _link(self, source: str, others: Iterable[str]) -> None:
        self._links |= _pairs(source, others)


def _pairs(source: str, others: Iterable[str]) -> Links:
    return {frozenset([source, other]) for other in others if other and other != source}


def _linked(source: str, links: Links) -> frozenset[str]:
    """Return a source with all that it is linked to, directly or not."""
    family = frozenset([source])
    while True:
        more = [link for link in links if link & family and not link <= family]
        if not more:
            return family
        family = family.union(*more)


def _pages(listed: str, sources: Sequence[str]) -> frozenset[Page]:
    """Read what `page_list` wrote."""
    pages = set()
    for item in listed.split():
        source, number = map(int, item.split(":"))
        if 0 <= source < len(sources):
            pages.add(Page(sources[source], number))
    return frozenset(pages)
