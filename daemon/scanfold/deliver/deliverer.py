"""The order of a delivery: first the originals, then the document, then the earlier result."""

import datetime
from collections.abc import Callable
from contextlib import suppress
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
from scanfold.disk.access import Access
from scanfold.disk.permissions import CLOSED, READ
from scanfold.errors import DamageError
from scanfold.model import Arrival, Delivery, Document, DocumentState, Entry, Job, Part, Place
from scanfold.naming import SCANNERS_NAME, name_for
from scanfold.report import Report, Superseded
from scanfold.state.store import Store
from scanfold.threads import in_thread

T = TypeVar("T")
DOUBT = "A crash leaves it open whether this arrived, so its source is kept as originals/{}."

log = structlog.get_logger()


class Deliverer:
    """Makes single attempts at deliveries. Each method may raise TroubleError, and be called again.

    `first_delivery_of` finds the journal's first delivery of a source's checksum.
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
        if part.replaces is None:
            parcel = await self._with_note_on_repeat(job, parcel)
        stem = job.stem or names.split(place.name).stem
        pattern, named = job.config.output.name, []
        if pattern != SCANNERS_NAME and not parcel.report.error:
            named = name_for(pattern, parcel.report.fields, stem, scanned=_day_of_scan(arrival))
        readers = await self._readers(job, place, job.replaced_by(part))
        address = Address(place, replace(place, access=readers), stem, tuple(named), replaces)
        publish = partial(self._publisher.publish, arrival, document, parcel, address)
        await self._folders.write(parcel.report.output.folder, place.name, publish, document.id)

    async def settle(self, arrival: Arrival, document: Document) -> None:
        """After an earlier attempt, leave a document either delivered or with nothing staged."""
        if document.state is DocumentState.STAGED:
            evidence = await self._at(document, lambda: self._publisher.examine(arrival, document))
            if evidence is not Evidence.NOT_ARRIVED and document.state is DocumentState.STAGED:
                doubt = ""
                if evidence is Evidence.DOUBT:
                    doubt = DOUBT.format(await self.keep_original(arrival, for_good=True))
                    log.warning("in doubt", name=names.spelt(arrival.place.name), why=doubt)
                confirm = partial(self._publisher.confirm, document, arrival.journal_offset, doubt)
                await self._at(document, confirm)
        if document.state in (DocumentState.STAGING, DocumentState.STAGED):
            await self._at(document, lambda: self._publisher.undo(document))

    async def finish(self, document: Document) -> None:
        """Clear up after a delivery, and tell the listeners."""
        report = await self._at(document, lambda: self._publisher.finish(document))
        if report:
            for listener in self.on_delivery:
                listener(report)
        elif document.entry and document.delivery:
            log.info("delivered before", name=document.entry.name, route=document.delivery.folder)

    async def withdraw(self, document: Document) -> None:
        """Delete the earlier result of a delivered document, if that has another name."""
        old = document.replaces

        def withdraw(old: Delivery) -> None:
            with self._folders.holding(old.folder, old.name) as folder:
                if folder is not None:
                    replacing.withdraw(folder, old)

        if old and document.delivery and not old.is_at(document.delivery):
            await self._folders.write(old.folder, _source_name(document), lambda: withdraw(old))

    async def is_in_place(self, arrival: Arrival, delivery: Delivery) -> bool:
        """Whether one of an arrival's deliveries is still where we put it, and unchanged."""
        holds = partial(self._folders.holds, delivery.folder, delivery.name, delivery.sha256)
        return await self._folders.write(delivery.folder, arrival.place.name, holds)

    async def keep_original(
        self, arrival: Arrival, for_good: bool, place: Place | None = None
    ) -> str:
        """Put an arrival's bytes in originals/, and return their path there."""
        place = place or arrival.place
        if None in arrival.deliveries:
            place = _closed(place)
        if arrival.original and arrival.original.place != place:
            take_back = partial(self._originals.take_back, arrival)
            await self._folders.write("originals", arrival.original.name, take_back, arrival.id)
        keep = partial(self._originals.keep, arrival, place, for_good)
        return await self._folders.write("originals", place.name, keep, arrival.id)

    async def keep_superseded(self, earlier: Arrival, later: Arrival) -> str:
        """Keep an earlier version's bytes, for no more people than can read the later one."""
        access = later.place.access.narrowed_by(earlier.place.access)
        return await self.keep_original(earlier, False, Place(later.place.name, access))

    async def _with_originals(self, job: Job, parcel: Parcel, place: Place) -> Parcel:
        """Keep the sources that the document differs from, and name them in its report."""
        source, others = parcel.report.source, []
        for backs, described in zip(job.sources[1:], parcel.report.other_sources, strict=False):
            kept = {"original": await self.keep_original(backs, False), "name": backs.source_name}
            others.append(described.model_copy(update=kept))
        if parcel.is_changed:
            if any(result.delivery is None for result in job.replaces):
                place = _closed(place)
            original = await self.keep_original(job.arrival, source.signed, place)
            source = source.model_copy(update={"original": original})
        return parcel.with_report(source=source, other_sources=tuple(others))

    async def _with_note_on_repeat(self, job: Job, parcel: Parcel) -> Parcel:
        """Add a note if the same bytes were delivered before. It names no restricted file."""
        first = await in_thread(self._first_delivery_of, job.arrival.sha256)
        if first is None or first.id.startswith(job.arrival.id):
            return parcel
        is_beside = names.split(first.name).folders == names.split(job.arrival.place.name).folders
        name = f", as {first.name}" if is_beside or not first.is_restricted else ""
        note = f"The same file arrived before{name}, and was delivered on {first.time:%Y-%m-%d}."
        return parcel.with_report(notes=(*parcel.report.notes, note))

    async def _readers(self, job: Job, place: Place, earlier: Delivery | None) -> Access:
        """Return who may read a document: those who can read its source and its earlier result."""
        access, restrictions = place.access, job.restrictions
        if job.has_own_readers:
            access = replace(access, own=tuple(kept for kept in access.own if kept.needs != READ))
        if earlier:
            look = partial(self._folders.restrictions_of, earlier.folder, earlier.name)
            restrictions += await self._folders.write(earlier.folder, place.name, look)
        return access.narrowed_by(Access(others=restrictions))

    async def _at(self, document: Document, step: Callable[[], T]) -> T:
        """Take a step in the folder that a document goes to."""
        assert document.delivery
        route = document.delivery.folder
        return await self._folders.write(route, _source_name(document), step, document.id)


def _source_name(document: Document) -> str:
    """Return the name by which a trouble tells a document's folder. It has none of its words."""
    return document.place.name if document.place else ""


def _closed(place: Place) -> Place:
    """Return the place for an original that holds a forgotten document: it is ours alone."""
    return replace(place, access=place.access.narrowed_by(Access(others=(CLOSED,))))


def _day_of_scan(arrival: Arrival) -> datetime.date | None:
    with suppress(ValueError, OverflowError, OSError):  # a file may be dated after the year 9999
        return datetime.date.fromtimestamp(arrival.stamp.modified // 10**9)
    return None


def _superseded(old: Delivery, original: str) -> Superseded:
    return Superseded(name=old.name, folder=old.folder, sha256=old.sha256, original=original)
