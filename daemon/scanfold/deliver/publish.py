"""Putting one document in its folder, exactly once.

The document, its report and its text file are first staged in a private folder inside the target
folder, and the document's record says so. Then each is renamed to its place, the document last.
Only a rename that we saw succeed, or the document under its name, proves a delivery.
"""

import dataclasses
from contextlib import suppress
from enum import Enum, auto
from pathlib import PurePosixPath

from pydantic import ValidationError

from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders, Target
from scanfold.deliver.parcel import Parcel
from scanfold.disk import durable, names
from scanfold.disk.access import Narrowing, is_restricted, may_see_names
from scanfold.errors import DamageError
from scanfold.report import Report
from scanfold.state.arrival import Arrival, Delivery, Place
from scanfold.state.documents import Document, DocumentState
from scanfold.state.journal import Entry, Event, page_list
from scanfold.state.store import Store

DOCUMENT, REPORT, TEXT = "document", "report", "text"  # their names in the staging folder
NOT_NAMED = "It keeps its own name, since more people can list its folder than can read it."
NOTES = {
    Narrowing.SOURCE: (
        "Fewer people can read this than its folder allows, because its source or the inbox was "
        "as restricted. If your scanner writes private files on purpose, set output.access: folder."
    ),
    Narrowing.INEXACT: (
        "A restriction on its source could not be copied (a group that is unknown here or that "
        "scanfold is not in, or an access list that it cannot read or write), so this is private."
    ),
}


class Evidence(Enum):
    """What is known of a document that was staged."""

    ARRIVED = auto()
    NOT_ARRIVED = auto()
    DOUBT = auto()  # after a crash: it went out and was moved on, or was taken while it was staged


class Publisher:
    """The steps of a delivery. They block, and each can be taken again after an error."""

    def __init__(self, store: Store, folders: OutputFolders) -> None:
        self._store = store
        self._folders = folders
        self._staged: dict[str, Report] = {}  # by document: those that this run has staged
        self._renamed: set[str] = set()  # those that this run has seen arrive

    def deliver(
        self,
        arrival: Arrival,
        document: Document,
        parcel: Parcel,
        place: Place,
        replaces: Delivery | None,
    ) -> None:
        """Stage a document and publish it. Its state then says whether that worked."""
        route, move = parcel.report.output.folder, self._store.documents.move
        parcel = self._without_telling_name(parcel, place)
        with self._folders.target(route, place, parcel.name[:-1]) as target:
            stem = _choose_stem(target, arrival, parcel, place, replaces)
            name = target.mirror.path_of(stem + parcel.extension)
            delivery = Delivery(route, name, parcel.report.output.sha256)
            move(document, DocumentState.STAGING, delivery=delivery, place=place, replaces=replaces)
            try:
                entry = self._stage(arrival, document, parcel, place, target)
            except FileNotFoundError:  # somebody has removed the staging folder
                return
            except Exception:
                _clear(target.mirror.folder, document)
                raise
            move(document, DocumentState.STAGED, entry=entry)
            if arrival.place == place and self._rename_all(document, target.mirror.folder):
                self.confirm(document)
                _clear(target.mirror.folder, document)
                target.names.add(target.mirror.folder, (stem + end for end in parcel.extensions))

    def examine(self, arrival: Arrival, document: Document) -> Evidence:
        """Find out how far a staged document got, and publish it if it is all still there."""
        delivery = _delivery(document)
        with self._folders.holding(delivery.folder, delivery.name) as folder:
            if folder is None:
                return Evidence.ARRIVED if document.id in self._renamed else Evidence.NOT_ARRIVED
            is_staged = _has_staged(folder, document, DOCUMENT)
            if document.id in self._renamed or (not is_staged and _is_untouched(folder, delivery)):
                durable.sync(folder)
                return Evidence.ARRIVED
            if is_staged:
                has_moved = document.place not in (None, arrival.place)
                if not has_moved and _is_whole(folder, document):
                    renamed = self._rename_all(document, folder)
                    return Evidence.ARRIVED if renamed else Evidence.NOT_ARRIVED
                return Evidence.NOT_ARRIVED
            crashed = document.id not in self._staged
            if crashed and durable.exists(folder, _staging(document)):
                return Evidence.DOUBT
            return Evidence.NOT_ARRIVED

    def confirm(self, document: Document, unless_since: int | None = None, doubt: str = "") -> None:
        """Tell the journal and the record that a document has arrived."""
        assert document.entry
        changes = {"time": self._store.journal.now(), "why": doubt or document.entry.why}
        self._store.journal.append(document.entry.model_copy(update=changes), unless_since)
        replaces = None if doubt else document.replaces  # then the earlier result stays
        self._store.documents.move(document, DocumentState.DELIVERED, replaces=replaces)

    def undo(self, document: Document) -> None:
        """Take back an attempt that did not get through."""
        if document.state is DocumentState.DELIVERED:
            return  # a step that hung has got through after all
        delivery = _delivery(document)
        # First, since the record may say "staged" although saving it failed.
        self._store.documents.move(document, DocumentState.STAGING)
        with self._folders.holding(delivery.folder, delivery.name) as folder:
            if folder is not None:
                if not _is_untouched(folder, delivery):
                    _take_back_companions(folder, document)
                _clear(folder, document)

    def finish(self, document: Document) -> Report | None:
        """Clear up after a delivery, and return its report unless somebody has taken that."""
        delivery = _delivery(document)
        with self._folders.holding(delivery.folder, delivery.name) as folder:
            report = self._staged.pop(document.id, None)
            self._renamed.discard(document.id)
            if folder is not None:
                _clear(folder, document)
                with suppress(ValidationError):
                    stem = PurePosixPath(delivery.name).stem
                    report = report or Report.model_validate(delivered.report_in(folder, stem))
            return report

    def withdraw(self, old: Delivery) -> None:
        """Remove an earlier result, unless somebody has changed it."""
        with self._folders.holding(old.folder, old.name) as folder:
            if folder is not None and _is_untouched(folder, old):
                path = PurePosixPath(old.name)
                delivered.remove_companions(folder, path.stem, old.sha256)
                durable.remove(folder, path.name)
                durable.sync(folder)

    def _without_telling_name(self, parcel: Parcel, place: Place) -> Parcel:
        """All who can list a folder see its names, so a private file's words stay out of them."""
        if not parcel.name or not (place.access.own or place.access.others):
            return parcel
        with self._folders.target(parcel.report.output.folder, place) as target:
            if may_see_names(target.way, target.access):
                return parcel
        report = parcel.report.model_copy(update={"notes": (*parcel.report.notes, NOT_NAMED)})
        return dataclasses.replace(parcel, report=report, name=())

    def _stage(
        self, arrival: Arrival, document: Document, parcel: Parcel, place: Place, target: Target
    ) -> Entry:
        delivery = _delivery(document)
        with durable.private_folder(target.mirror.folder, _staging(document)) as stage:
            modified = arrival.stamp.modified
            narrowing = target.copy(stage, DOCUMENT, parcel.file, delivery.sha256, modified)
            text = durable.Content("", 0)
            if parcel.text is not None:
                text, _ = target.create(stage, TEXT, [parcel.text.encode(errors="replace")])
            report = _completed(parcel, arrival.source_name(place), delivery, narrowing)
            written, _ = target.create(
                stage, REPORT, [report.model_dump_json(indent=1).encode(), b"\n"]
            )
            durable.sync(stage)
        self._staged[document.id] = report
        related = [one.sha256 for one in report.other_sources]
        if arrival.plan and arrival.plan.continues:
            related.append(arrival.plan.continues)
        return self._store.entry(
            arrival,
            Event.FAILED if report.error else Event.DELIVERED,
            id=f"{document.id}-delivered",
            delivery=delivery,
            delivery_bytes=report.output.bytes,
            related=tuple(related),
            is_restricted=is_restricted(place.access),
            pages=page_list(report),
            text_sha256=text.sha256,
            text_bytes=text.size,
            status=report.status,
            why=report.why,
            report_bytes=written.size,
        )

    def _rename_all(self, document: Document, folder: int) -> bool:
        """Return False if somebody has taken a name, or one of the staged files."""
        delivery, old = _delivery(document), document.replaces
        path = PurePosixPath(delivery.name)
        replace = old is not None and old.is_at(delivery) and _is_untouched(folder, old)
        try:
            with durable.opened_folder(_staging(document), folder) as stage:
                if durable.exists(stage, REPORT):
                    if replace and delivered.output_in(folder, path.stem).get("text_file"):
                        durable.remove(folder, f"{path.stem}.txt")
                    durable.rename(stage, REPORT, folder, f"{path.stem}.json", replace=replace)
                elif delivered.output_in(folder, path.stem).get("sha256") != delivery.sha256:
                    return False
                if durable.exists(stage, TEXT):
                    durable.rename(stage, TEXT, folder, f"{path.stem}.txt")
                elif self._lacks_text_file(document, folder):
                    return False
                durable.sync(folder)
                durable.rename(stage, DOCUMENT, folder, path.name, replace=replace)
        except (FileExistsError, FileNotFoundError):
            return False
        self._renamed.add(document.id)
        durable.sync(folder)
        return True

    def _lacks_text_file(self, document: Document, folder: int) -> bool:
        report, stem = self._staged.get(document.id), PurePosixPath(_delivery(document).name).stem
        has_one = report is not None and report.output.text_file is not None
        return has_one and not durable.exists(folder, f"{stem}.txt")


def _choose_stem(
    target: Target, arrival: Arrival, parcel: Parcel, place: Place, replaces: Delivery | None
) -> str:
    folder = target.mirror.folder
    if replaces and replaces.folder == parcel.report.output.folder:
        old = PurePosixPath(replaces.name)
        fits = list(old.parent.parts) == target.mirror.names and old.suffix == parcel.extension
        fits &= not parcel.name or old.stem.startswith(parcel.name[-1])
        if fits and _is_untouched(folder, replaces) and _may_take_text(folder, old.stem, parcel):
            return old.stem
    wanted = parcel.name[-1] if parcel.name else names.split(place.name).stem
    stem = names.numbered(names.accepted(folder, wanted, ".json"), 1)
    # If this is our own delivery, dragged back to the inbox, the report that it left is outdated.
    has_document = durable.exists(folder, stem + parcel.extension)
    was_left = not has_document and durable.exists(folder, f"{stem}.json")
    if was_left and delivered.remove_companions(folder, stem, arrival.sha256):
        target.names.relist(folder)
    return target.names.free_stem(folder, stem, parcel.extensions)


def _completed(
    parcel: Parcel, source_name: str, delivery: Delivery, narrowing: set[Narrowing]
) -> Report:
    """Fill in what only the delivery decides."""
    report, path = parcel.report, PurePosixPath(delivery.name)
    text_file = None if parcel.text is None else str(path.with_suffix(".txt"))
    output = report.output.model_copy(update={"name": delivery.name, "text_file": text_file})
    source = report.source.model_copy(update={"name": source_name})
    notes = (*report.notes, *(note for reason, note in NOTES.items() if reason in narrowing))
    return report.model_copy(update={"source": source, "output": output, "notes": notes})


def _delivery(document: Document) -> Delivery:
    if document.delivery is None:
        raise DamageError("its document's record is damaged")
    return document.delivery


def _staging(document: Document) -> str:
    return names.PRIVATE + document.id


def _clear(folder: int, document: Document) -> None:
    durable.remove_tree(_staging(document), folder)


def _has_staged(folder: int, document: Document, part: str) -> bool:
    with suppress(FileNotFoundError), durable.opened_folder(_staging(document), folder) as stage:
        return durable.exists(stage, part)
    return False


def _is_whole(folder: int, document: Document) -> bool:
    with durable.opened_folder(_staging(document), folder) as stage:
        return durable.holds(stage, DOCUMENT, _delivery(document).sha256)


def _take_back_companions(folder: int, document: Document) -> None:
    delivery = _delivery(document)
    stem = PurePosixPath(delivery.name).stem
    if _has_staged(folder, document, TEXT):  # then a text file of that name is somebody else's
        if delivered.output_in(folder, stem).get("sha256") == delivery.sha256:
            durable.remove(folder, f"{stem}.json")
    else:
        delivered.remove_companions(folder, stem, delivery.sha256)


def _is_untouched(folder: int, delivery: Delivery) -> bool:
    with suppress(PermissionError):  # somebody has put a file of their own there
        return durable.holds(folder, PurePosixPath(delivery.name).name, delivery.sha256)
    return False


def _may_take_text(folder: int, stem: str, parcel: Parcel) -> bool:
    if parcel.text is None or not durable.exists(folder, f"{stem}.txt"):
        return True
    return bool(delivered.output_in(folder, stem).get("text_file"))
