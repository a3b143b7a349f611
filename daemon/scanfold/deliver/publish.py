"""Putting one document in its folder, exactly once.

The document, its report and its text file are first written to a stage, which is a private folder
inside the target folder, and the document's record then says STAGED. Next each file is renamed to
its place, the document last. A document counts as arrived only if we saw that rename succeed, or
find the document under its name.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path, PurePosixPath

from scanfold.deliver import delivered, replacing
from scanfold.deliver.folders import OutputFolders, Target
from scanfold.disk import durable, names, staging
from scanfold.disk.access import Narrowing, is_restricted, may_see_names
from scanfold.errors import DamageError
from scanfold.events import Entry, Event
from scanfold.model import Arrival, Document, DocumentState, Memo
from scanfold.places import Delivery, Place
from scanfold.report import Report
from scanfold.state.store import Store

DOCUMENT, REPORT, TEXT = "document", "report", "text"  # their names in the staging folder
NOT_NAMED = "It keeps its own name, since more people can list its folder than can read it."
NOTES = {
    Narrowing.SOURCE: (
        "Fewer people can read this than its folder allows, because its scan or the inbox was "
        "restricted. If your scanner writes private files on purpose, set output.access: folder."
    ),
    Narrowing.INEXACT: (
        "A restriction on its source could not be copied (a group that is unknown here or that "
        "scanfold is not in, or an access list that it cannot read or write), so this is private."
    ),
}


@dataclass(frozen=True)
class Parcel:
    """A document, its report and its text file, before they are published."""

    file: Path
    extension: str
    report: Report
    text: str | None = None
    identifiers: tuple[str, ...] = ()  # of its sender
    memo: Memo | None = None

    @property
    def is_changed(self) -> bool:
        """Whether the document differs from its source, which then has to go to originals/."""
        return self.report.output.sha256 != self.report.source.sha256

    @property
    def extensions(self) -> list[str]:
        """The extensions of its files: the document, the report, and any text file."""
        return [self.extension, ".json", *([] if self.text is None else [".txt"])]

    def with_report(self, **changes: object) -> "Parcel":
        """Return the parcel with some fields of its report changed."""
        return replace(self, report=self.report.model_copy(update=changes))


@dataclass(frozen=True)
class Address:
    """Where a parcel is to go, under what name, and who may read it."""

    inbox_place: Place  # of its arrival; if that changes meanwhile, nothing is published
    place: Place  # the same, with the readers that the document is to have
    stem: str  # of the scanner's name
    named: tuple[str, ...]  # the folders and the stem that `output.name` gives, if it is set
    replaces: Delivery | None


class Evidence(Enum):
    """What is known of a document that was staged."""

    ARRIVED = auto()
    NOT_ARRIVED = auto()
    DOUBT = auto()  # after a crash: either it arrived and was moved, or it was taken from the stage


class Publisher:
    """The steps of publishing a document. They block, and each may be repeated after an error."""

    def __init__(self, store: Store, folders: OutputFolders) -> None:
        self._store = store
        self._folders = folders
        self._staged: dict[str, Report] = {}  # the reports that this process has staged, by id
        self._renamed: set[str] = set()  # the ids of the documents that it has seen arrive

    def publish(
        self, arrival: Arrival, document: Document, parcel: Parcel, address: Address
    ) -> None:
        """Stage a document and publish it. Its state then says whether that worked."""
        route, move = parcel.report.output.folder, self._store.documents.move
        if address.named and not self._may_show_words(route, address.place):
            parcel = parcel.with_report(notes=(*parcel.report.notes, NOT_NAMED))
            address = replace(address, named=())
        with self._folders.target(route, address.place, address.named[:-1]) as target:
            folder, stem = target.mirror.folder, _choose_stem(target, arrival, parcel, address)
            name = target.mirror.path_of(stem + parcel.extension)
            move(
                document,
                DocumentState.STAGING,
                delivery=Delivery(route, name, parcel.report.output.sha256),
                place=address.inbox_place,
                replaces=address.replaces,
                memo=parcel.memo,
            )
            try:
                entry = self._stage(arrival, document, parcel, address.place, target)
            except FileNotFoundError:  # somebody has removed the staging folder
                return
            move(document, DocumentState.STAGED, entry=entry)
            if arrival.place == address.inbox_place and self._rename_all(document, folder):
                self.confirm(document)
                staging.remove_stage(folder, document.id)
                target.names.add(folder, (stem + ending for ending in parcel.extensions))

    def examine(self, arrival: Arrival, document: Document) -> Evidence:
        """Find out whether a staged document arrived. If it is still staged, try to publish it."""
        delivery = _delivery(document)
        with self._folders.holding(delivery.folder, delivery.name) as folder:
            if folder is None:
                return Evidence.ARRIVED if document.id in self._renamed else Evidence.NOT_ARRIVED
            is_staged = _has_staged(folder, document, DOCUMENT)
            if document.id in self._renamed or (
                not is_staged and delivered.is_in(folder, delivery)
            ):
                durable.sync(folder)
                return Evidence.ARRIVED
            if is_staged:
                has_moved = document.place not in (None, arrival.place)
                if not has_moved and _is_staged_intact(folder, document):
                    renamed = self._rename_all(document, folder)
                    return Evidence.ARRIVED if renamed else Evidence.NOT_ARRIVED
                return Evidence.NOT_ARRIVED
            crashed = document.id not in self._staged
            if crashed and staging.has_stage(folder, document.id):
                return Evidence.DOUBT
            return Evidence.NOT_ARRIVED

    def confirm(self, document: Document, unless_since: int | None = None, doubt: str = "") -> None:
        """Record in the journal, and then in its own record, that a document has arrived.

        `unless_since` is as for `Journal.append`. `doubt` says why the arrival is not certain.
        """
        assert document.entry
        changes = {"time": self._store.journal.now(), "why": doubt or document.entry.why}
        self._store.journal.append(document.entry.model_copy(update=changes), unless_since)
        replaces = None if doubt else document.replaces  # in doubt, the earlier result stays
        self._store.documents.move(document, DocumentState.DELIVERED, replaces=replaces)

    def undo(self, document: Document) -> None:
        """Remove what a failed attempt left: its stage, and any published report or text file."""
        if document.state is DocumentState.DELIVERED:
            return  # an attempt that hung has succeeded after all
        delivery = _delivery(document)
        # Save this first: the record on the disk may say STAGED, even if saving that failed.
        self._store.documents.move(document, DocumentState.STAGING)
        with self._folders.holding(delivery.folder, delivery.name) as folder:
            if folder is not None:
                if not delivered.is_in(folder, delivery):
                    _remove_published_companions(folder, document)
                staging.remove_stage(folder, document.id)

    def finish(self, document: Document) -> Report | None:
        """Remove a delivered document's stage, and return its report if that can be found."""
        delivery = _delivery(document)
        with self._folders.holding(delivery.folder, delivery.name) as folder:
            if folder is not None:
                staging.remove_stage(folder, document.id)
            report = self._staged.pop(document.id, None)
            self._renamed.discard(document.id)
            if report is None and folder is not None:
                return delivered.report_in(folder, PurePosixPath(delivery.name).stem)
            return report

    def _may_show_words(self, route: str, place: Place) -> bool:
        """Whether a document may be named from its words: all who list its folder may read it."""
        if not (place.access.own or place.access.others):
            return True
        with self._folders.target(route, place) as target:
            return may_see_names(target.parents, target.access)

    def _stage(
        self, arrival: Arrival, document: Document, parcel: Parcel, place: Place, target: Target
    ) -> Entry:
        """Write the three files to the stage, and return the entry for the journal."""
        delivery = _delivery(document)
        with staging.new_stage(target.mirror.folder, document.id, keep=True) as stage:
            modified = arrival.stamp.modified
            narrowing = target.copy(stage, DOCUMENT, parcel.file, delivery.sha256, modified)
            text = None
            if parcel.text is not None:
                text, _ = target.create(stage, TEXT, [parcel.text.encode(errors="replace")])
            report = _completed_report(
                parcel.report, arrival.source_name, delivery, text, narrowing
            )
            target.create(stage, REPORT, [report.model_dump_json(indent=1).encode(), b"\n"])
            durable.sync(stage.folder)
        self._staged[document.id] = report
        related = [source.sha256 for source in report.sources_of_pages[1:]]
        if arrival.plan and arrival.plan.supersedes:
            related.append(arrival.plan.supersedes)
        return self._store.entry(
            arrival,
            Event.FAILED if report.error else Event.DELIVERED,
            id=f"{document.id}-delivered",
            name=report.source.name,
            why=report.why,
            related=tuple(related),
            is_restricted=is_restricted(place.access),
            document=report.document_id,
            delivery=delivery,
            delivery_bytes=report.output.bytes,
            replaces=document.replaces.sha256 if document.replaces else "",
            edit=report.edit,
            pages=report.page_list,
            text_sha256=text.sha256 if text else "",
            text_bytes=text.size if text else 0,
            status=report.status,
            review=report.review[0].code if report.review else None,
        )

    def _rename_all(self, document: Document, folder: int) -> bool:
        """Rename the staged files to their places: the report, the text file, then the document.

        Return False if somebody has removed one of them, or has taken one of the names. An earlier
        result of the same name is overwritten only if `replacing.may_replace` allows it.
        """
        delivery, old = _delivery(document), document.replaces
        path = PurePosixPath(delivery.name)
        replaces = old is not None and old.is_at(delivery) and replacing.may_replace(folder, old)
        try:
            with staging.existing_stage(folder, document.id) as stage:
                if stage.holds(REPORT):
                    if replaces and delivered.output_in(folder, path.stem).get("text_file"):
                        durable.remove(folder, f"{path.stem}.txt")
                    stage.publish(REPORT, f"{path.stem}.json", replace=replaces)
                elif delivered.output_in(folder, path.stem).get("sha256") != delivery.sha256:
                    return False
                if stage.holds(TEXT):
                    stage.publish(TEXT, f"{path.stem}.txt")
                elif self._lacks_text_file(document, folder):
                    return False
                durable.sync(folder)
                stage.publish(DOCUMENT, path.name, replace=replaces)
        except (FileExistsError, FileNotFoundError):
            return False
        self._renamed.add(document.id)
        durable.sync(folder)
        return True

    def _lacks_text_file(self, document: Document, folder: int) -> bool:
        """Whether the staged report names a text file that is not in the folder."""
        report, stem = self._staged.get(document.id), PurePosixPath(_delivery(document).name).stem
        has_text_file = report is not None and report.output.text_file is not None
        return has_text_file and not durable.exists(folder, f"{stem}.txt")


def _choose_stem(target: Target, arrival: Arrival, parcel: Parcel, address: Address) -> str:
    """Return the stem to publish under: the replaced result's if possible, or else a free one."""
    folder, old = target.mirror.folder, address.replaces
    if old and old.folder == parcel.report.output.folder:
        path = PurePosixPath(old.name)
        fits = list(path.parent.parts) == target.mirror.names and path.suffix == parcel.extension
        fits &= not address.named or path.stem.startswith(address.named[-1])
        if fits and replacing.may_replace(folder, old) and _has_room_for_text(folder, path, parcel):
            return path.stem
    wanted = address.named[-1] if address.named else address.stem
    stem = names.numbered(names.accepted(folder, wanted, ".json"), 1)
    # If somebody moved a delivery back to the inbox, delete the report that it left behind.
    has_document = durable.exists(folder, stem + parcel.extension)
    was_left = not has_document and durable.exists(folder, f"{stem}.json")
    if was_left and replacing.remove_report_and_text(folder, stem, arrival.sha256):
        target.names.relist(folder)
    return target.names.free_stem(folder, stem, parcel.extensions)


def _completed_report(
    report: Report,
    source_name: str,
    delivery: Delivery,
    text: durable.Content | None,
    narrowing: set[Narrowing],
) -> Report:
    """Add what only publishing decides to a report: names, and notes on restricted access."""
    output = report.output.model_copy(update={"name": delivery.name})
    if text:
        text_file = str(PurePosixPath(delivery.name).with_suffix(".txt"))
        output = output.model_copy(update={"text_file": text_file, "text_sha256": text.sha256})
    source = report.source.model_copy(update={"name": source_name})
    notes = (*report.notes, *(note for reason, note in NOTES.items() if reason in narrowing))
    return report.model_copy(update={"source": source, "output": output, "notes": notes})


def _delivery(document: Document) -> Delivery:
    if document.delivery is None:
        raise DamageError("its document's record is damaged")
    return document.delivery


def _has_staged(folder: int, document: Document, name: str) -> bool:
    with suppress(FileNotFoundError), staging.existing_stage(folder, document.id) as stage:
        return stage.holds(name)
    return False


def _is_staged_intact(folder: int, document: Document) -> bool:
    """Whether the staged document still has the bytes that we wrote."""
    with staging.existing_stage(folder, document.id) as stage:
        return durable.holds(stage.folder, DOCUMENT, _delivery(document).sha256)


def _remove_published_companions(folder: int, document: Document) -> None:
    """Delete the report and text file that were published for a document that did not arrive."""
    delivery = _delivery(document)
    stem = PurePosixPath(delivery.name).stem
    if _has_staged(folder, document, TEXT):  # then a text file of that name is somebody else's
        if delivered.output_in(folder, stem).get("sha256") == delivery.sha256:
            durable.remove(folder, f"{stem}.json")
    else:
        replacing.remove_report_and_text(folder, stem, delivery.sha256)


def _has_room_for_text(folder: int, path: PurePosixPath, parcel: Parcel) -> bool:
    """Return False if a parcel has a text file, and somebody else's file has that name."""
    if parcel.text is None or not durable.exists(folder, f"{path.stem}.txt"):
        return True
    return bool(delivered.output_in(folder, path.stem).get("text_file"))
