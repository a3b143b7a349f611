"""The order of a delivery, and its retries: originals first, then the document, then clean-up."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import structlog

from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.deliver.originals import Originals
from scanfold.deliver.parcel import Parcel
from scanfold.deliver.publish import Evidence, Publisher
from scanfold.disk import names
from scanfold.disk.names import spelt
from scanfold.errors import DamageError, TroubleError
from scanfold.naming import SCANNERS_NAME, name_for
from scanfold.report import Report, Superseded
from scanfold.state.arrival import Arrival, Delivery, Place
from scanfold.state.documents import Document, DocumentState
from scanfold.state.journal import Entry
from scanfold.state.store import Store
from scanfold.threads import in_thread
from scanfold.troubles import Troubles, explain

T = TypeVar("T")
TRIES = 5  # in a row, against somebody who takes our staged files; then it is a trouble
DOUBT = "A crash leaves it open whether this arrived, so its source is kept as originals/{}."
log = structlog.get_logger()


class Earlier(NamedTuple):
    """A shorter version of a scan, and the one of its deliveries that gives way."""

    arrival: Arrival
    delivery: Delivery


async def _stay(arrival: Arrival) -> None:
    pass


def _as_repeat(report: Report, first: Entry, place: Place) -> Report:
    """Name the first, unless that would show a restricted folder's file to others."""
    is_beside = names.split(first.name).folders == names.split(place.name).folders
    name = f", as {first.name}" if is_beside or not first.is_restricted else ""
    note = f"The same file arrived before{name}, and was delivered on {first.time:%Y-%m-%d}."
    return report.model_copy(update={"notes": (*report.notes, note)})


class Deliverer:
    """Gets documents into the output folders, and waits out any trouble with them."""

    def __init__(
        self, config: Config, store: Store, folders: OutputFolders, troubles: Troubles
    ) -> None:
        self._config = config
        self._arrivals = store.arrivals
        self._repeats = store.repeats
        self._folders = folders
        self._troubles = troubles
        self._publisher = Publisher(store, folders)
        self._originals = Originals(store, folders)
        self.locate: Callable[[Arrival], Awaitable[None]] = _stay  # updates an arrival's place
        self.on_delivery: list[Callable[[Report], None]] = []

    async def deliver(
        self,
        arrival: Arrival,
        document: Document,
        parcel: Parcel,
        earlier: Earlier | None,
        on_waiting: Callable[[], None],
    ) -> None:
        """Deliver a document, unless its file has been moved to a folder with another profile."""
        route = parcel.report.output.folder

        async def attempt() -> None:
            for _ in range(TRIES):
                await self._locate(arrival)
                await self._settle(arrival, document)
                if document.state is not DocumentState.DELIVERED:
                    if parcel.report.profile != self._config.profile_of(arrival.place.name):
                        return
                    await self._try(arrival, document, parcel, earlier)
                if document.state is DocumentState.DELIVERED:
                    return
            folder = self._folders.path(route, arrival.place.name)
            raise TroubleError(
                f"Something keeps taking files from {folder} before they are ready. "
                "Have it skip the folders whose names begin with .scanfold-."
            )

        await self._troubles.persist("deliver", attempt, on_waiting)
        if document.state is DocumentState.DELIVERED:
            await self._finish(document, on_waiting)

    async def resume(
        self, arrival: Arrival, document: Document, on_waiting: Callable[[], None]
    ) -> None:
        """Finish or undo a delivery that a crash cut short."""

        async def attempt() -> None:
            await self._locate(arrival)
            await self._settle(arrival, document)

        if document.state is not DocumentState.PLANNED:
            await self._troubles.persist("finish a delivery", attempt, on_waiting)
        if document.state is DocumentState.DELIVERED:
            await self._finish(document, on_waiting)

    async def is_in_place(self, delivery: Delivery) -> bool:
        """Whether a delivery is still where we put it, and unchanged."""
        holds = partial(self._folders.holds, delivery.folder, delivery.name, delivery.sha256)
        return await self._in(delivery.folder, delivery.name, holds)

    async def keep_original(
        self, arrival: Arrival, for_good: bool, place: Place | None = None
    ) -> str:
        """Put an arrival's bytes in originals/, and return their path there."""
        place = place or arrival.place
        if arrival.original and arrival.original.place != place:
            take_back = partial(self._originals.take_back, arrival)
            await self._in("originals", arrival.original.name, take_back, arrival.id)
        keep = partial(self._originals.keep, arrival, place, for_good)
        return await self._in("originals", place.name, keep, arrival.id)

    async def keep_superseded(self, earlier: Arrival, later: Arrival) -> str:
        """Keep an earlier version's bytes, for no more people than can read the later one."""
        access = later.place.access.narrowed_by(earlier.place.access)
        return await self.keep_original(earlier, False, Place(later.place.name, access))

    async def _locate(self, arrival: Arrival) -> None:
        """What is made of two files is for those who can read both."""
        await self.locate(arrival)
        backs = self._arrivals.backs_of(arrival)
        if backs:
            await self.locate(backs)
            place = arrival.place
            narrower = replace(place, access=place.access.narrowed_by(backs.place.access))
            if narrower != place:
                await in_thread(partial(self._arrivals.change_place, arrival, place, narrower))

    async def _try(
        self, arrival: Arrival, document: Document, parcel: Parcel, earlier: Earlier | None
    ) -> None:
        place, report = arrival.place, parcel.report
        is_first = arrival.plan is None or arrival.plan.parts[0].id == document.id
        replaces = arrival.replaces if is_first else None
        backs = self._arrivals.backs_of(arrival)
        if backs:
            kept = {
                "original": await self.keep_original(backs, False),
                "name": backs.source_name(backs.place),
            }
            others = tuple(one.model_copy(update=kept) for one in report.other_sources)
            report = report.model_copy(update={"other_sources": others})
        if parcel.is_changed:
            original = await self.keep_original(arrival, report.source.signed, place)
            source = report.source.model_copy(update={"original": original})
            report = report.model_copy(update={"source": source})
        superseded = None
        if earlier and not report.error:
            superseded = await self._supersede(earlier, arrival)
        if superseded:
            report = report.model_copy(update={"supersedes": superseded})
            replaces = Delivery(superseded.folder, superseded.name, superseded.sha256)
        if report.error and replaces and replaces.folder != "failed":
            replaces = None  # a failure never takes the place of a good delivery
        if not replaces and not earlier:
            first = await in_thread(partial(self._repeats.first, arrival.sha256, arrival.id))
            if first:
                report = _as_repeat(report, first, place)
        pattern, name = self._config.for_path(place.name).output.name, []
        if pattern != SCANNERS_NAME and not report.error:
            name = name_for(pattern, report.fields, names.split(place.name).stem)
        parcel = replace(parcel, report=report, name=tuple(name))
        deliver = partial(self._publisher.deliver, arrival, document, parcel, place, replaces)
        await self._in(report.output.folder, place.name, deliver, document.id)

    async def _supersede(self, earlier: Earlier, arrival: Arrival) -> Superseded | None:
        try:
            original = await self.keep_superseded(earlier.arrival, arrival)
        except DamageError:
            return None  # then its delivery stays
        old = earlier.delivery
        return Superseded(name=old.name, folder=old.folder, sha256=old.sha256, original=original)

    async def _settle(self, arrival: Arrival, document: Document) -> None:
        """After an earlier attempt, leave a document either delivered or with nothing staged."""
        if document.state is DocumentState.STAGED:
            evidence = await self._at(document, partial(self._publisher.examine, arrival, document))
            if evidence is not Evidence.NOT_ARRIVED and document.state is DocumentState.STAGED:
                doubt = ""
                if evidence is Evidence.DOUBT:
                    doubt = DOUBT.format(await self.keep_original(arrival, for_good=True))
                    log.warning("in doubt", name=spelt(arrival.place.name), why=doubt)
                confirm = partial(self._publisher.confirm, document, arrival.journal_offset, doubt)
                await self._at(document, confirm)
        if document.state in (DocumentState.STAGING, DocumentState.STAGED):
            await self._at(document, partial(self._publisher.undo, document))

    async def _finish(self, document: Document, on_waiting: Callable[[], None]) -> None:
        finish = partial(self._at, document, partial(self._publisher.finish, document))
        report = await self._troubles.persist("finish a delivery", finish, on_waiting)
        if report:
            for listener in self.on_delivery:
                listener(report)
        elif document.entry and document.delivery:
            log.info("delivered before", name=document.entry.name, route=document.delivery.folder)
        old = document.replaces
        if old and document.delivery and not old.is_at(document.delivery):
            withdraw = partial(
                self._in, old.folder, old.name, partial(self._publisher.withdraw, old)
            )
            await self._troubles.persist("withdraw a delivery", withdraw, on_waiting)

    async def _at(self, document: Document, step: Callable[[], T]) -> T:
        assert document.delivery
        return await self._in(document.delivery.folder, document.delivery.name, step, document.id)

    async def _in(
        self, output: str, name: str, step: Callable[[], T], subject: str | None = None
    ) -> T:
        """Take a step in an output folder. An error is worded with that folder's path."""
        try:
            return await self._folders.run(output, name, step, subject)
        except OSError as error:
            doing = f"deliver to {self._folders.path(output, name)}"
            raise TroubleError(explain(doing, error)) from None
