"""The order of a delivery: keep the originals, publish the document, delete what it replaces."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import structlog

from scanfold.config import Config
from scanfold.deliver import replacing
from scanfold.deliver.folders import OutputFolders
from scanfold.deliver.originals import Originals
from scanfold.deliver.publish import Address, Evidence, Parcel, Publisher
from scanfold.disk import names
from scanfold.disk.access import Access, not_enforced_by
from scanfold.disk.permissions import CLOSED, READ
from scanfold.disk.readers import Readers
from scanfold.errors import DamageError
from scanfold.events import Entry
from scanfold.model import Arrival, Document, DocumentState, Job, Part
from scanfold.naming import SCANNERS_NAME, name_for
from scanfold.places import Delivery, Place
from scanfold.report import Report, Superseded
from scanfold.state.store import Store
from scanfold.threads import in_thread
from scanfold.types import Route

T = TypeVar("T")
DOUBT = "A crash may have kept this from arriving, so its source is kept as originals/{}."

log = structlog.get_logger()


class Deliverer:
    """Makes single attempts at deliveries. After a TroubleError, a method may be called again.

    `first_delivery_of` returns the journal's first delivery of a source with a given checksum.
    """

    def __init__(
        self,
        config: Config,
        store: Store,
        folders: OutputFolders,
        first_delivery_of: Callable[[str], Entry | None],
    ) -> None:
        self._config = config
        self._folders = folders
        self._first_delivery_of = first_delivery_of
        self._publisher = Publisher(store, folders)
        self._originals = Originals(store, folders)
        self.on_delivery: list[Callable[[Report], None]] = []

    def has_profile(self, job: Job, parcel: Parcel) -> bool:
        """Whether a parcel was made under the profile of the folder in which its file lies now."""
        return parcel.report.profile == self._config.profile_of(job.arrival.place.name)

    def folder_for(self, job: Job, parcel: Parcel) -> Path:
        """Return the mirror of the source's folder that a parcel goes to."""
        return self._folders.path(parcel.report.output.folder, job.arrival.place.name)

    async def deliver(self, job: Job, part: Part, document: Document, parcel: Parcel) -> None:
        """Keep the originals, and publish a document. Its state then says whether that worked."""
        arrival, place = job.arrival, job.arrival.place
        replaces = replacing.result_to_replace(job, part, parcel.report)
        parcel = await self._with_originals(job, parcel, place)
        if replaces and job.superseded:
            try:
                original = await self.keep_superseded(job.superseded, arrival)
                parcel = parcel.with_report(supersedes=_superseded(replaces, original))
            except DamageError:
                replaces = None  # without its source, the earlier delivery has to stay
        if part.replaces is None and not job.selections:
            parcel = await self._with_note_on_repeat(job, parcel)
        stem = job.stem or names.split(place.name).stem
        pattern, named = job.config.output.name, []
        if pattern != SCANNERS_NAME and not parcel.report.error:
            named = name_for(pattern, parcel.report.fields, stem, scanned=parcel.report.day_of_scan)
        readers = await self._access(job, place, part)
        address = Address(place, replace(place, access=readers), stem, tuple(named), replaces)
        await self._folders.write(
            parcel.report.output.folder,
            place.name,
            lambda: self._publisher.publish(arrival, document, parcel, address),
            subject=document.id,
        )

    async def settle(self, arrival: Arrival, document: Document) -> None:
        """Finish or undo an earlier attempt, so that the document is delivered or not staged.

        If a crash leaves it unknown whether the document arrived, it counts as delivered, and its
        source is kept in originals/ for good.
        """
        if document.state is DocumentState.STAGED:
            evidence = await self._in_folder_of(
                document, lambda: self._publisher.examine(arrival, document)
            )
            if evidence is not Evidence.NOT_ARRIVED and document.state is DocumentState.STAGED:
                doubt = ""
                if evidence is Evidence.DOUBT:
                    doubt = DOUBT.format(await self.keep_original(arrival, for_good=True))
                    log.warning("in doubt", name=names.spelt(arrival.place.name), why=doubt)
                await self._in_folder_of(
                    document,
                    lambda: self._publisher.confirm(document, arrival.journal_offset, doubt),
                )
        if document.state in (DocumentState.STAGING, DocumentState.STAGED):
            await self._in_folder_of(document, lambda: self._publisher.undo(document))

    async def finish(self, document: Document) -> None:
        """Remove a delivered document's stage, and pass its report to `on_delivery`."""
        report = await self._in_folder_of(document, lambda: self._publisher.finish(document))
        if report:
            for listener in self.on_delivery:
                listener(report)
        elif document.entry and document.delivery:
            log.info("delivered before", name=document.entry.name, route=document.delivery.folder)

    async def withdraw(self, document: Document) -> None:
        """Delete the earlier result that a document replaces, unless it was overwritten by it."""
        old = document.replaces

        def withdraw(old: Delivery) -> None:
            with self._folders.holding(old.folder, old.name) as folder:
                if folder is not None:
                    replacing.withdraw(folder, old)

        if old and document.delivery and not old.is_at(document.delivery):
            await self._folders.write(old.folder, _source_name(document), lambda: withdraw(old))

    async def is_in_place(self, arrival: Arrival, delivery: Delivery) -> bool:
        """Whether one of an arrival's deliveries is still where we put it, and unchanged."""
        return await self._folders.write(
            delivery.folder,
            arrival.place.name,
            lambda: self._folders.holds(delivery.folder, delivery.name, delivery.sha256),
        )

    async def keep_original(
        self, arrival: Arrival, for_good: bool, place: Place | None = None
    ) -> str:
        """Put an arrival's bytes in originals/, and return their path there.

        An original that is kept `for_good` is never deleted for its age. A copy that was made for
        another folder or for other readers is deleted first.
        """
        if arrival.edit and arrival.edit.kept_as:
            return arrival.edit.kept_as
        place = place or arrival.place
        if None in arrival.deliveries:
            place = _made_private(place)
        if arrival.original and arrival.original.place != place:
            old_name = arrival.original.name
            await self._folders.write(
                "originals", old_name, lambda: self._originals.remove(arrival), arrival.id
            )
        return await self._folders.write(
            "originals",
            place.name,
            lambda: self._originals.keep(arrival, place, for_good),
            arrival.id,
        )

    async def keep_superseded(self, earlier: Arrival, later: Arrival) -> str:
        """Put an earlier version in originals/, for those who may read both it and the later."""
        access = later.place.access.narrowed_by(earlier.place.access)
        return await self.keep_original(earlier, False, Place(later.place.name, access))

    async def _with_originals(self, job: Job, parcel: Parcel, place: Place) -> Parcel:
        """Keep the sources that the document differs from, and name them in its report."""
        source, others = parcel.report.source, []
        for backs, described in zip(job.sources[1:], parcel.report.other_sources, strict=False):
            kept = {"original": await self.keep_original(backs, False), "name": backs.source_name}
            others.append(described.model_copy(update=kept))
        others += job.earlier_sources
        if parcel.is_changed:
            if any(result.delivery is None for result in job.replaces):
                place = _made_private(place)
            original = await self.keep_original(job.arrival, source.signed, place)
            source = source.model_copy(update={"original": original})
        return parcel.with_report(source=source, other_sources=tuple(others))

    async def _with_note_on_repeat(self, job: Job, parcel: Parcel) -> Parcel:
        """Add a note to the report if the same bytes were delivered before.

        The note does not name an earlier file that lay in another, restricted folder.
        """
        first = await in_thread(self._first_delivery_of, job.arrival.sha256)
        if first is None or first.id.startswith(job.arrival.id):
            return parcel
        is_beside = names.split(first.name).folders == names.split(job.arrival.place.name).folders
        name = f", as {first.name}" if is_beside or not first.is_restricted else ""
        note = f"The same file arrived before{name}, and was delivered on {first.time:%Y-%m-%d}."
        return parcel.with_report(notes=(*parcel.report.notes, note))

    async def readers(self, job: Job, route: Route, part: Part | None = None) -> Readers:
        """Return who will be able to read a document of a job in an output folder."""
        place = job.arrival.place
        access = await self._access(job, place, part)
        if job.config.output.access == "folder":
            access = access.of_folders()
        top = await self._folders.write(
            route,
            "",
            lambda: self._folders.permissions_down_to(route, [self._config.folder(route)]),
        )
        barriers = (*access.own, *filter(None, access.folders), *access.others)
        return Readers(tuple(top), tuple(not_enforced_by(top, barriers)))

    async def _access(self, job: Job, place: Place, part: Part | None) -> Access:
        """Return who may read a document: those who can read its source and its earlier result."""
        access, restrictions = place.access, job.restrictions
        if job.has_own_readers:
            access = replace(access, own=tuple(kept for kept in access.own if kept.needs != READ))
        for earlier in job.restricted_like(part) if part else ():
            restrictions += await self._folders.write(
                earlier.folder,
                place.name,
                partial(self._folders.restrictions_of, earlier.folder, earlier.name),
            )
        return access.narrowed_by(Access(others=restrictions))

    async def _in_folder_of(self, document: Document, step: Callable[[], T]) -> T:
        """Run a blocking step in the queue of the folder that a document goes to."""
        assert document.delivery
        route = document.delivery.folder
        return await self._folders.write(route, _source_name(document), step, document.id)


def _source_name(document: Document) -> str:
    """Return the inbox path of a document's source, to name its folder in error messages.

    The delivery's own path would not do, since that may hold words from a restricted document.
    """
    return document.place.name if document.place else ""


def _made_private(place: Place) -> Place:
    """Return a place that only scanfold may read, for an original with a forgotten document."""
    return replace(place, access=place.access.narrowed_by(Access(others=(CLOSED,))))


def _superseded(old: Delivery, original: str) -> Superseded:
    return Superseded(name=old.name, folder=old.folder, sha256=old.sha256, original=original)
