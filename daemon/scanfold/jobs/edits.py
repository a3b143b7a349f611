"""What happens on a person's edit, from the request to the job.

1. tools/edit.py leaves a request in the state folder.
2. `Edits.take_up` copies the delivered PDFs as arrivals that have no inbox file.
3. `job_for` turns those into a `Job`, and the pipeline runs that as usual.
4. followers/editing.py removes what is left of the old documents, and records the outcome.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from scanfold.catalogue.row import Row
from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable, names
from scanfold.disk.access import Access
from scanfold.disk.permissions import READ
from scanfold.disk.stamps import Stamp
from scanfold.job_inputs import Edit, EditSource
from scanfold.jobs import edit_checks
from scanfold.jobs.edit_checks import OpenDocument
from scanfold.jobs.edit_pages import EditInput, selections_for
from scanfold.model import Arrival, ArrivalState, DocumentState, EarlierResult, Job, Part, PartKind
from scanfold.naming import SCANNERS_NAME
from scanfold.places import Place
from scanfold.report import EditKind, Report, Version
from scanfold.state.arrivals import Arrivals
from scanfold.state.edits import EditRefusedError, Outcome, Refusal
from scanfold.state.store import Store
from scanfold.steps.examine import inspect
from scanfold.steps.work import Work
from scanfold.workers import tasks
from scanfold.workers.tasks import Inspection


def sources_of(edit: Edit, arrivals: Arrivals) -> list[Arrival]:
    """Return an edit's arrivals in their order. They are made in the opposite order."""
    own = [arrival for arrival in arrivals if arrival.edit and arrival.edit.request.id == edit.id]
    return sorted(own, key=lambda arrival: arrival.order, reverse=True)


def end(edit: Edit, outcome: Outcome, store: Store) -> None:
    """Record how an edit has ended, and remove its arrivals. This blocks."""
    store.edits.end(edit.id, outcome)
    for arrival in sources_of(edit, store.arrivals):
        store.arrivals.forget(arrival)


async def job_for(edit: Edit, sources: Sequence[Arrival], works: Sequence[Work]) -> Job:
    """Return the job that makes an edit. Raises EditRefusedError or DocumentError."""
    if len(sources) != edit.source_count:  # one was damaged, or has been forgotten
        raise EditRefusedError(Refusal.FAILED)
    work, inspections = works[0], [await inspect(work) for work in works]
    _check_pdfs(edit, inspections)
    inputs = [
        EditInput(arrival.edit, arrival.sha256, found.pages)
        for arrival, found in zip(sources, inspections, strict=True)
        if arrival.edit
    ]
    page_size = (0.0, 0.0)
    if edit.kind is EditKind.TURN:
        page_size = await work.run(tasks.PageSize(work.config, inspections[0].pdf, edit.page), 1)
    selections, earlier_sources = selections_for(edit, inputs, page_size)
    unknown_pages, old = Part(sources[0].id, PartKind.WHOLE_FILE), edit.documents[0].now
    return Job(
        tuple(sources),
        _settings(work.config, inputs),
        stem=PurePosixPath(old.name).stem if work.config.output.name == SCANNERS_NAME else None,
        selections=selections,
        earlier_sources=earlier_sources,
        route=old.folder,
        replaces=tuple(
            EarlierResult(seen.now, unknown_pages, is_sound=False, id=seen.id)
            for seen in edit.documents
        ),
        keeps_readers=edit.kind is not EditKind.HAND_OVER,
    )


class Edits:
    """Makes the arrivals of edits, and keeps their readers up to date. Its methods block."""

    def __init__(
        self, config: Config, store: Store, folders: OutputFolders, updater: Updater
    ) -> None:
        self._config = config
        self._store = store
        self._arrivals = store.arrivals
        self._folders = folders
        self._updater = updater

    def take_up(self, edit: Edit) -> None:
        """Copy the files that an edit needs, as arrivals. Raises EditRefusedError."""
        for left_by_crash in sources_of(edit, self._arrivals):
            self._arrivals.forget(left_by_crash)
        reports = edit_checks.check(self._config, edit)
        self._check_no_retry(edit)
        rows = [self._row(document.id) for document in edit.documents]
        sources = []
        for document, row, report in zip(edit.documents, rows, reports, strict=True):
            own = Version(id=row.id, sha256=document.now.sha256)
            versions = (*(row.edit.versions if row.edit else ()), own)
            sources.append(EditSource(edit, report, versions, row.scans, row.scan_pages))
        places = [self._place(edit, index, row) for index, row in enumerate(rows)]
        # The first source is added last: it starts the job, which needs the others.
        if edit.kind is EditKind.RESTORE_PAGE:
            original, sha256 = self._original(edit, rows[0], reports[0])
            self._add("originals", original.kept_as, sha256, original, places[0], False)
        for index in reversed(range(len(rows))):
            now = edit.documents[index].now
            self._add(now.folder, now.name, now.sha256, sources[index], places[index], index == 0)

    def refresh_access(self, arrival: Arrival) -> None:
        """Add any restriction that an edit's document, or the department, has got meanwhile.

        This comes before each delivery. Before the first, the edit is checked one last time.
        """
        assert arrival.edit
        edit, place = arrival.edit.request, arrival.place
        states = {document.state for document in self._store.documents.of(arrival)}
        if states == {DocumentState.PLANNED}:
            edit_checks.check(self._config, edit)
        access = place.access
        if edit.kind is EditKind.HAND_OVER:
            with suppress(EditRefusedError):
                now = edit_checks.access_of_inbox_folder(self._config, edit.folder)
                access = access.updated(now)
        else:
            for document in edit.documents:
                folder, name = document.now.folder, document.now.name
                with (
                    suppress(EditRefusedError),
                    edit_checks.opened(self._config, folder, name, Refusal.CHANGED) as found,
                ):
                    if os.fstat(found.file.fileno()).st_ino == document.inode:
                        access = access.narrowed_by(_unmirrored(found, 0))
        if access != place.access:
            self._arrivals.change_place(arrival, place, replace(place, access=access))

    def _check_no_retry(self, edit: Edit) -> None:
        for arrival in self._arrivals:
            old = arrival.retry.replaces if arrival.retry and not arrival.is_delivered else None
            if old and edit.is_about([old.sha256]):
                raise EditRefusedError(Refusal.BEING_EDITED)

    def _row(self, identifier: str) -> Row:
        with self._updater.opened() as catalogue:
            row = catalogue.rows.with_id(identifier)
        if row is None or not row.sources:
            raise EditRefusedError(Refusal.NOT_EDITABLE)
        return row

    def _original(self, edit: Edit, row: Row, report: Report) -> tuple[EditSource, str]:
        """Return the original that a page is restored from, and its checksum.

        The catalogue has to confirm that the document was made from it, since a report does not.
        """
        source = edit_checks.source_to_restore(report, edit.origin)
        name = source.original or ""
        if source.sha256 in row.scans:
            return EditSource(edit, None, kept_as=name), source.sha256
        for version in row.edit.versions if row.edit else ():
            if version.sha256 == source.sha256:
                pages = self._row(version.id).scan_pages
                return EditSource(edit, None, scan_pages=pages, kept_as=name), source.sha256
        raise EditRefusedError(Refusal.ORIGINAL_GONE)

    def _place(self, edit: Edit, index: int, row: Row) -> Place:
        """Return the place in the inbox from which a document would be delivered where it is."""
        now, source_name = edit.documents[index].now, row.source_name or ""
        scanners_name = PurePosixPath(source_name).stem + ".pdf"
        if edit.kind is EditKind.HAND_OVER:
            access = edit_checks.access_of_inbox_folder(self._config, edit.folder)
            return Place(f"{edit.folder}/{scanners_name}", access)
        folders = now.name.split("/")[:-1]
        if any(
            names.split(given).folders == names.split(now.name).folders for given in row.given_names
        ):
            folders = folders[: source_name.count("/")]  # `output.name` has made any others
        name = "/".join([*folders, scanners_name])
        with edit_checks.opened(self._config, now.folder, now.name, Refusal.CHANGED) as found:
            if not self._folders.path("originals", name).exists():  # somebody made its folder
                mirrored = replace(found.access, folders=found.access.folders[: len(folders)])
                with self._folders.target("originals", Place(name, mirrored)):
                    pass
            return Place(name, _unmirrored(found, len(folders)))

    def _add(
        self, output: str, name: str, sha256: str, source: EditSource, place: Place, is_first: bool
    ) -> None:
        """Make a snapshot of a file in an output folder, and record it as an arrival."""
        with edit_checks.opened(self._config, output, name, Refusal.CHANGED) as found:
            stamp = Stamp.of(os.fstat(found.file.fileno()))
            identifier, content = self._arrivals.copy(durable.chunks(found.file))
        try:
            if content.sha256 != sha256:
                raise EditRefusedError(Refusal.CHANGED)
            arrival = Arrival(
                id=identifier,
                state=ArrivalState.TAKEN if is_first else ArrivalState.HELD,
                sha256=sha256,
                journal_offset=self._store.journal.end(),
                path="",
                order=self._arrivals.next_order(),
                stamp=stamp,
                place=place,
                edit=source,
            )
            self._arrivals.add(arrival)
        except (OSError, EditRefusedError):
            self._arrivals.discard_copy(identifier)
            raise


def _unmirrored(found: OpenDocument, depth: int) -> Access:
    """Return a delivered file's readers, for a place so many folders deep.

    Its folders are not to be mirrored: they exist, and people may have set their permissions.
    Its own mode counts even under `output.access: folder`, since a person may have set that too.
    """
    mode = (barrier for barrier in found.access.own if barrier.needs == READ)
    others = (*filter(None, found.access.folders), *mode)
    return Access((None,) * depth, found.access.own, others)


def _check_pdfs(edit: Edit, inspections: Sequence[Inspection]) -> None:
    """Make the checks that need the PDFs themselves."""
    if edit.kind is EditKind.HAND_OVER:
        return
    if any(found.signed for found in inspections):
        raise EditRefusedError(Refusal.SIGNED)
    if any(found.portfolio for found in inspections):
        raise EditRefusedError(Refusal.NOT_EDITABLE)
    encrypted = {found.encrypted for found in inspections}
    if len(encrypted) > 1 or (edit.kind is EditKind.JOIN and True in encrypted):
        raise EditRefusedError(Refusal.ENCRYPTED)
    edit_checks.check_page(edit, inspections[0].pages)
    if edit.origin and edit.origin.page > inspections[1].pages:
        raise EditRefusedError(Refusal.NO_SUCH_PAGE)


def _settings(config: Config, inputs: Sequence[EditInput]) -> Config:
    """Return the settings for an edit: no search for separators, and PDF/A only if it was that.

    Converting a file to PDF/A could drop what people have added to it since its delivery.
    """
    reports = [(given.source.report, given.sha256) for given in inputs if given.source.report]
    pdfa = all(report.output.pdfa and report.output.sha256 == sha256 for report, sha256 in reports)
    changes = {
        "pages": config.pages.model_copy(update={"separators": ()}),
        "output": config.output.model_copy(update={"pdfa": pdfa}),
    }
    return config.model_copy(update=changes)
