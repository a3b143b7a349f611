"""When may `forget` delete a file?

Only if every folder is mounted, and one of these holds. Anything else stays, and is listed.

- The user has named it.
- It has the bytes of the document, of another version of it, or of a source that holds no other.
- It is the document's report, its page in to-check/, or its text file as we wrote it.
- It is an inbox copy of the document's stack, and originals/ has that stack too.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from scanfold.catalogue.row import Row
from scanfold.catalogue.rows import Family
from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.deliver.replacing import is_text_edited
from scanfold.disk import durable
from scanfold.errors import DamageError, UsageError
from scanfold.followers.forgetting import ForgetRequest
from scanfold.followers.to_check.records import subject_of
from scanfold.model import Arrival, Document, PartKind
from scanfold.report import Report
from scanfold.state import arrivals, damaged, layout
from scanfold.state.documents import record_path
from scanfold.tools.forget.copies import AllFiles
from scanfold.tools.forget.lineage import Judgement, Lineage, Made, SourcePage
from scanfold.tools.lookup import catalogue_for_command, named_document, spot_of

WITH_NAMED_FOLDERS = ("text", "processed", "failed", "to_check")


@dataclass
class Subject:
    """What the user has named."""

    checksums: set[str] = field(default_factory=set)  # of deliveries as delivered, or of sources
    as_edited: set[str] = field(default_factory=set)  # of named deliveries that were edited since
    sizes: dict[str, int] = field(default_factory=dict)
    unknown: list[Path] = field(default_factory=list)  # named files that no record tells of


@dataclass
class Findings:
    """The files that hold the document, by what is to become of them."""

    request: ForgetRequest
    going: set[Path]
    to_close: set[Path]  # originals that also hold other documents
    overlapping: set[Path]  # other files that also hold other documents
    edited: set[Path]  # with the document's name, but other bytes
    returning: set[Path]  # in the inbox; they may deliver the document again, but have to stay
    unreadable: set[Path]  # files and folders that could not be searched
    named_folders: set[Path]  # that `output.name` made from the document's words


def named_subject(config: Config, given: Sequence[Path]) -> tuple[Updater, Subject]:
    """Bring the catalogue up to date, and find out which documents some names mean."""
    layout.check_is_root(config)
    updater = catalogue_for_command(config)
    updater.update()
    return updater, _identify(updater, [named_document(config, updater, path) for path in given])


def _identify(updater: Updater, paths: Sequence[Path]) -> Subject:
    """Find out which documents some files are. A report or a text file stands for its document."""
    subject = Subject()
    for path in paths:
        sha256, spot = durable.checksum_of(path.absolute()), spot_of(updater, path)
        if not sha256:
            raise UsageError(f"Cannot read {path}.")
        subject.sizes[sha256] = path.stat().st_size
        with updater.opened() as catalogue:
            row = catalogue.rows.at(spot) if spot else None
            if spot and path.suffix in (".json", ".txt"):
                row = catalogue.rows.with_report_at(spot.with_suffix(".json"))
            elif row and row.sha256 != sha256:
                subject.as_edited.add(sha256)
            sha256 = row.sha256 if row else sha256
            family = catalogue.rows.family_of([sha256])
        subject.checksums.add(sha256)
        if not family.links and not any(known.sources for known in family.rows):
            subject.unknown.append(path)
    return subject


def find(config: Config, updater: Updater, subject: Subject) -> Findings:
    """Search the folders and the records for all that holds a document. This changes nothing."""
    # The arrivals are read first, so that one which ends meanwhile is found in the journal.
    queue = list(arrivals.stored_arrivals(config.folder("state")))
    files = AllFiles(config)
    updater.update()
    family = _family(updater, subject, queue)
    verdict = _lineage(config, family, queue).verdict(subject.checksums)
    rows = [row for row in family.rows if row.sha256 in verdict.documents]
    documents = verdict.documents | subject.as_edited
    reports = _reports_of(files, verdict.documents)

    going = files.with_bytes(documents | verdict.sources, family.sizes) | set(reports)
    going.update(_text_files(files, family, rows, reports))
    going.update(page for page in files.ending_in(".html") if subject_of(page) in documents)
    going.update(_set_aside_with(config, going))
    stacks = files.with_bytes(verdict.stacks, family.sizes)
    originals = {path for path in stacks if path.is_relative_to(config.folder("originals"))}
    in_inbox = {path for path in stacks if path.is_relative_to(config.folder("inbox"))}
    kept_checksums = set(map(files.checksum, originals))
    going.update(path for path in in_inbox if files.checksum(path) in kept_checksums)

    request = ForgetRequest(
        documents=sorted(documents),
        sources=sorted(verdict.sources),
        in_part=sorted(verdict.in_part),
        repeated=sorted(kept_checksums),
        spared=[arrival.id for arrival in queue if _goes_on(config, arrival, verdict)],
    )
    others = files.with_bytes(verdict.overlapping, family.sizes) | (stacks - originals - in_inbox)
    namesakes = {updater.trees.path(row.spot) for row in rows if row.spot}
    for path, report in reports.items():
        outputs = filter(None, (report.output.name, report.output.text_file))
        namesakes.update(path.with_suffix(Path(name).suffix) for name in outputs)
    return Findings(
        request,
        going=going,
        to_close=originals,
        overlapping=others - going,
        edited=set(filter(os.path.lexists, namesakes - going - others)),
        returning=(in_inbox | set(_later_versions(config, files, queue, verdict, request))) - going,
        unreadable=files.unreadable,
        named_folders={folder for row in rows for folder in _named_folders(config, row)},
    )


def _family(updater: Updater, subject: Subject, queue: Sequence[Arrival]) -> Family:
    """Return the catalogue's part on the subject, with the links that only a plan has so far."""
    by_id = {arrival.id: arrival for arrival in queue}
    planned = set()
    for arrival in queue:
        if arrival.needs_work and arrival.plan and not arrival.edit:
            others = {
                by_id[page.arrival].sha256
                for part in arrival.plan.parts
                for page in part.pages
                if page.arrival in by_id
            }
            others.add(arrival.plan.supersedes or arrival.sha256)
            planned |= {(arrival.sha256, other) for other in others - {arrival.sha256}}
    with updater.opened() as catalogue:
        family = catalogue.rows.family_of(
            [*subject.checksums, *(sha for link in planned for sha in link)]
        )
    family.links |= planned
    family.sizes |= subject.sizes | {arrival.sha256: arrival.stamp.size for arrival in queue}
    return family


def _lineage(config: Config, family: Family, queue: Sequence[Arrival]) -> Lineage:
    made = list(_delivered(family.rows))
    checksums = {arrival.id: arrival.sha256 for arrival in queue}
    for arrival in queue:  # a stack in work holds documents that nothing else tells of yet
        is_in_work = arrival.needs_work and not arrival.edit  # an edit's old document tells of it
        for part in arrival.plan.parts if is_in_work and arrival.plan else ():
            if part.kind is PartKind.PAGES and not _is_delivered(config, arrival, part.id):
                pages = [SourcePage(checksums.get(ref.arrival, ""), ref.page) for ref in part.pages]
                sources = dict.fromkeys([arrival.sha256, *(page.source for page in pages)])
                made.append(Made("", tuple(sources), frozenset(pages)))
    joined = {frozenset(row.sources) for row in family.rows if row.edit}  # not versions of one scan
    return Lineage(made, (link for link in family.links if frozenset(link) not in joined))


def _delivered(rows: Sequence[Row]) -> Iterator[Made]:
    """Yield each document with its pages of the scans, whatever edits lie in between."""
    kept = {old.id: old.sha256 for row in rows if row.edit for old in row.edit.versions}
    for row in rows:
        if row.sources:
            pages = frozenset(SourcePage(*page) for page in row.scan_pages)
            used = {page.source for page in pages}
            sources = tuple(scan for scan in row.scans if scan in used or not row.edit)
            earlier = frozenset(old.id for old in row.edit.versions) if row.edit else frozenset()
            replaced_id = row.id if row.id in kept else ""
            yield Made(
                row.sha256, sources or row.scans, pages, earlier, replaced_id, kept.get(row.id, "")
            )


def _is_delivered(config: Config, arrival: Arrival, document: str) -> bool:
    with suppress(DamageError, OSError):
        folder = config.folder("state") / arrivals.FOLDER / arrival.id
        return Document.read(record_path(folder, document)).is_delivered
    return False


def _goes_on(config: Config, arrival: Arrival, verdict: Judgement) -> bool:
    """Whether a kept stack's arrival is the first drop of it, or a retry of another part."""
    if arrival.sha256 not in verdict.stacks:
        return False
    parts = arrival.plan.parts if arrival.plan else ()
    has_begun = any(_is_delivered(config, arrival, part.id) for part in parts)
    is_redo = arrival.retry is not None and arrival.retry.redo is not None
    return arrival.is_delivered or has_begun or is_redo or arrival.half is not None


def _later_versions(
    config: Config,
    files: AllFiles,
    queue: Sequence[Arrival],
    verdict: Judgement,
    request: ForgetRequest,
) -> Iterator[Path]:
    """Yield the inbox files that have taken a source's name, and are not delivered yet.

    Such a file may be the same scan continued, or somebody else's. Nothing tells before it is out.
    """
    for earlier in queue:
        if earlier.sha256 in verdict.sources | verdict.stacks:
            path = config.folder("inbox") / earlier.path
            versions = [arrival for arrival in queue if arrival.path == earlier.path]
            is_untaken = files.checksum(path) not in {"", *(version.sha256 for version in versions)}
            later = [version for version in versions if version.order > earlier.order]
            if is_untaken or any(not (new.is_delivered or request.cancels(new)) for new in later):
                yield path


def _reports_of(files: AllFiles, documents: Collection[str]) -> dict[Path, Report]:
    reports = {}
    for path in files.ending_in(".json"):
        data = files.contents(path)
        if any(sha256.encode() in data for sha256 in documents):  # saves parsing the others
            with suppress(ValidationError):
                report = Report.model_validate_json(data)
                if report.output.sha256 in documents:
                    reports[path] = report
    return reports


def _text_files(
    files: AllFiles, family: Family, rows: Sequence[Row], reports: dict[Path, Report]
) -> Iterator[Path]:
    """Yield the unedited text files. One beside another document's report is not meant."""
    for path in files.with_bytes({row.text_sha256 for row in rows}, family.sizes):
        if not os.path.lexists(path.with_suffix(".json")):
            yield path
    for path, report in reports.items():
        if report.output.text_file and os.path.lexists(path.with_suffix(".txt")):
            with durable.opened_folder(path.parent) as folder:
                if not is_text_edited(folder, path.stem):
                    yield path.with_suffix(".txt")


def _set_aside_with(config: Config, copies: Collection[Path]) -> list[Path]:
    """Return the other files of a damaged arrival that holds a copy, such as its read pages."""
    set_aside = config.folder("state") / damaged.FOLDER
    folders = {path.parent for path in copies if path.parent.parent == set_aside}
    return [path for folder in folders for path in folder.rglob("*") if path.is_file()]


def _named_folders(config: Config, row: Row) -> Iterator[Path]:
    for name in row.given_names:
        depth = max(0, name.count("/") - (row.source_name or name).count("/"))
        for top in map(config.folder, WITH_NAMED_FOLDERS):
            yield from (top / name).parents[:depth]
