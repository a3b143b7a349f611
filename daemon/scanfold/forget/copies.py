"""Which bytes are a document, and which of its sources hold nothing else? Checksums alone tell."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.errors import UsageError
from scanfold.records.journal import Entry, Journal, page_list
from scanfold.report import Report
from scanfold.storage import durable

Sizes = dict[str, int]  # by checksum


@dataclass(frozen=True)
class Made:
    """One delivery, as the journal or its report tells of it."""

    sha256: str
    sources: frozenset[str]  # with the earlier versions of those
    pages: frozenset[str] | None  # of the sources; None for all of them
    text: str = ""  # the checksum of its text file


@dataclass
class Doomed:
    """The checksums of all that is to go, and of the sources that have to stay."""

    documents: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    spared: set[str] = field(default_factory=set)


class Knowledge:
    """All that the journal and the reports say of what was made from what."""

    def __init__(self, config: Config, files: Whereabouts) -> None:
        self.sizes: Sizes = {}
        self.reports: dict[Path, Report] = {}
        self.name_folders: dict[str, set[Path]] = {}  # by document: those made from its words
        self._config = config
        self._files = files
        self._made: set[Made] = set()
        self._kin: set[frozenset[str]] = set()  # sources that hold pages of one another
        for entry, _ in Journal(config.folder("state")).entries():
            self._learn_entry(entry)
        self.learn_reports(files)

    def learn_reports(self, files: Whereabouts) -> None:
        """Read the reports that are not known yet."""
        for path in set(files.named(".json")) - self.reports.keys():
            self._learn_report(path)

    def doomed(self, paths: Iterable[Path]) -> Doomed:
        """Say what has to go with these files, each a delivery, a source or a copy of one."""
        named = {self._checksum(path) for path in paths}
        chosen = [one for one in self._made if one.sha256 in named]
        whole = named - {one.sha256 for one in chosen}
        doomed = Doomed()
        for family in {self._family(one) for one in (*(m.sources for m in chosen), *zip(whole))}:
            made = [one for one in self._made if one.sources & family]
            own = [one.pages for one in made if one in chosen]
            pages = {page for each in own for page in each or ()}
            if family & whole or None in own:
                going = made
            else:
                going = [one for one in made if one.pages and one.pages <= pages]
            is_shared = any(one.pages and one not in going for one in made)
            (doomed.spared if is_shared else doomed.sources).update(family)
            going = going if is_shared else made
            doomed.documents |= {one.sha256 for one in going}
            doomed.texts |= {one.text for one in going if one.text}
        # Two documents may have the same text, or none.
        doomed.texts -= {one.text for one in self._made if one.sha256 not in doomed.documents}
        return doomed

    def _checksum(self, path: Path) -> str:
        sha256 = self._files.checksum(path.absolute())
        if not sha256:
            raise UsageError(f"Cannot read {path}.")
        self.sizes[sha256] = path.stat().st_size
        beside = self.reports.get(path.absolute().with_suffix(".json"))
        is_known = any(sha256 == one.sha256 or sha256 in one.sources for one in self._made)
        if not is_known and beside:  # somebody has edited it since its delivery
            own = next(one for one in self._made if one.sha256 == beside.output.sha256)
            self._made.add(Made(sha256, own.sources, own.pages))
        return sha256

    def _family(self, sources: Iterable[str]) -> frozenset[str]:
        family = frozenset(sources)
        while more := [kin for kin in self._kin if kin & family and not kin <= family]:
            family = family.union(*more)
        return family

    def _learn_entry(self, entry: Entry) -> None:
        sources = frozenset(filter(None, [entry.sha256, *entry.related]))
        if len(sources) > 1:
            self._kin.add(sources)
        if entry.source_bytes:
            self.sizes[entry.sha256] = entry.source_bytes
        if entry.delivery and entry.delivery.sha256:
            sha256 = entry.delivery.sha256
            self.sizes.setdefault(sha256, entry.delivery_bytes)
            self.sizes[entry.text_sha256] = entry.text_bytes
            self._made.add(Made(sha256, sources, _pages(entry.pages), entry.text_sha256))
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
            sizes = {one.sha256: one.bytes for one in (report.source, *report.other_sources)}
            sizes |= dict(self._superseded(report))
            self.sizes |= sizes | {report.output.sha256: report.output.bytes}
            if len(sizes) > 1:
                self._kin.add(frozenset(sizes))
            self._made.add(Made(report.output.sha256, frozenset(sizes), _pages(page_list(report))))

    def _superseded(self, report: Report) -> Iterator[tuple[str, int]]:
        """Anybody may have edited the report, so the original must lie beside this one's."""
        if report.supersedes:
            old, own = Path(report.supersedes.original), Path(report.source.name)
            path = self._config.folder("originals") / old
            if old.parent == own.parent and ".." not in old.parts and self._files.checksum(path):
                yield self._files.checksum(path), path.stat().st_size


def _pages(listed: str) -> frozenset[str] | None:
    return frozenset(listed.split()) or None
