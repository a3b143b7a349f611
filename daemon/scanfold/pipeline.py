"""An arrival's whole way: examine, wait for backs, plan, make each document, deliver it."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import structlog

from scanfold.config import Config
from scanfold.deliver.deliverer import Deliverer, Earlier
from scanfold.deliver.parcel import Parcel
from scanfold.disk import durable
from scanfold.disk.names import spelt
from scanfold.errors import DocumentError, ErrorCode
from scanfold.jobs.growth import continues
from scanfold.state.arrival import Arrival, ArrivalState, Delivery
from scanfold.state.arrivals import SNAPSHOT
from scanfold.state.documents import Document, DocumentState
from scanfold.state.plan import Part, Plan
from scanfold.state.store import Store
from scanfold.steps.describe import describe_failure
from scanfold.steps.examine import classify_stack, inspect
from scanfold.steps.halves import Halves, awaits_pairing, concerns_of_collating
from scanfold.steps.make import make
from scanfold.steps.plan import Examined, Stack, plan
from scanfold.steps.planning import continuing, joined
from scanfold.steps.work import CONVERTED, PAGES, Progress, Work, WorkFiles
from scanfold.threads import in_thread
from scanfold.troubles import Troubles
from scanfold.workers.tasks import Executor, Inspection

log = structlog.get_logger()


@dataclass
class Examination:
    """What is known of an arrival before any page is read."""

    began: float = field(default_factory=time.monotonic)
    found: Inspection | None = None
    stack: Stack | None = None
    earlier: Arrival | None = None  # the delivered version that this one continues
    error: DocumentError | None = None


@dataclass
class Milestones:
    """What a later version of the same inbox file may have to wait for."""

    inspected: asyncio.Event = field(default_factory=asyncio.Event)
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Pipeline:
    """Takes arrivals from their snapshots to their deliveries. After a crash it goes on."""

    def __init__(
        self,
        config: Config,
        store: Store,
        deliverer: Deliverer,
        executor: Executor,
        troubles: Troubles,
        scratch: Path,
        calendar: Callable[[], float],
    ) -> None:
        self._config = config
        self._store = store
        self._arrivals = store.arrivals
        self._deliverer = deliverer
        self._executor = executor
        self._troubles = troubles
        self._scratch = scratch
        self._halves = Halves(store, deliverer, calendar)
        self._running: dict[Arrival, Milestones] = {}

    async def process(self, arrival: Arrival, progress: Progress) -> None:
        """Take an arrival as far as it can go. If it still needs work then, it starts anew."""
        milestones = self._running[arrival] = Milestones()
        try:
            await self._process(self._work_on(arrival, progress), arrival)
        finally:
            del self._running[arrival]
            milestones.inspected.set()
            milestones.ended.set()

    async def _process(self, work: Work, arrival: Arrival) -> None:
        documents = await self._documents(work, arrival)
        for document in documents:
            await self._deliverer.resume(arrival, document, work.progress.on_waiting)
        if arrival.plan and self._is_outdated(arrival, documents):
            await self._move(work, arrival, ArrivalState.TAKEN, plan=None)

        if not arrival.plan or _undelivered(arrival.plan, documents):
            examination = await self._examine(work, arrival)
            if _may_yet_be_completed(arrival, examination):
                await self._move(work, arrival, ArrivalState.INCOMPLETE)
            elif not arrival.plan and arrival.needs_work:
                await self._plan(work, arrival, examination)
            elif arrival.plan and examination.error:  # it opened before a restart, and fails once
                left = [part for part, _ in _undelivered(arrival.plan, documents)]
                join = partial(self._arrivals.update, arrival, plan=joined(arrival.plan, left))
                await work.on_disk("keep records", join)
            documents = await self._documents(work, arrival)
            if not arrival.plan or not await self._deliver(work, arrival, examination, documents):
                return
        await self._conclude(work, arrival, documents)

    def _is_outdated(self, arrival: Arrival, documents: list[Document]) -> bool:
        """A file that was moved to another profile is planned anew, if nothing of it is out."""
        assert arrival.plan
        has_moved = arrival.plan.profile != self._config.profile_of(arrival.place.name)
        return has_moved and not any(map(_is_delivered, documents))

    async def _examine(self, work: Work, arrival: Arrival) -> Examination:
        examination = Examination()
        await work.on_disk("read a work file", partial(self._arrivals.check_snapshot, arrival))
        try:
            found = examination.found = await inspect(work)
            self._running[arrival].inspected.set()
            earlier = await self._continued(work, arrival, found)
            if earlier and earlier.is_delivered and not earlier.is_merged:
                examination.earlier = earlier
            if awaits_pairing(arrival, work.config):
                await self._halves.wait_for_other_side(work, arrival, found, earlier)
            if arrival.needs_work:
                sources = [Examined(arrival, work, found), *await self._backs(work, arrival)]
                for one in sources:
                    one.verdicts, one.sheets = await classify_stack(one.work, one.found)
                examination.stack = Stack(sources)
        except DocumentError as error:
            examination.error = error
        return examination

    async def _backs(self, work: Work, arrival: Arrival) -> list[Examined]:
        backs = await self._halves.sound_backs(work, arrival)
        if backs is None:
            return []
        own = replace(self._work_on(backs, work.progress), config=work.config)
        return [Examined(backs, own, await inspect(own))]

    async def _plan(self, work: Work, arrival: Arrival, examination: Examination) -> None:
        is_alone = arrival.pairing and arrival.pairing.why_not
        if is_alone and arrival.redo and arrival.redo.is_merged:  # one side cannot replace both
            forget = partial(self._arrivals.update, arrival, redo=None, replaces=None)
            await work.on_disk("keep records", forget)
        made = Plan((Part(arrival.id, ()),))
        try:
            if examination.stack:
                made = await plan(examination.stack)
        except DocumentError as error:
            examination.error = error
        if examination.error and self._arrivals.backs_of(arrival):  # then each goes its own way
            await self._halves.part(work, arrival, examination.error.message)
            return
        made = made.with_concerns(concerns_of_collating(arrival, work.config))
        earlier = examination.earlier
        if earlier and not examination.error:
            deliveries = enumerate(earlier.deliveries)
            unsound = [at for at, one in deliveries if earlier.was_open or one.folder == "failed"]
            made = continuing(made, earlier.plan or Plan((Part(earlier.id, ()),)), unsound)
        made = replace(
            made, profile=work.config.profile, continues=earlier.sha256 if earlier else ""
        )
        await self._move(work, arrival, ArrivalState.PLANNED, plan=made)

    async def _deliver(
        self, work: Work, arrival: Arrival, examination: Examination, documents: list[Document]
    ) -> bool:
        """Deliver in order, while the next few documents are made. False means: start anew."""
        assert arrival.plan
        waiting = deque(_undelivered(arrival.plan, documents))
        making: deque[asyncio.Task[Parcel]] = deque()
        try:
            while waiting:
                for part, _ in list(waiting)[len(making) : self._executor.size + 1]:
                    making.append(asyncio.create_task(self._make(work, arrival, examination, part)))
                part, document = waiting.popleft()
                parcel = await making.popleft()
                if not waiting:
                    work.progress.step = "delivering"
                earlier = _earlier(examination.earlier, part)
                on_waiting = work.progress.on_waiting
                await self._deliverer.deliver(arrival, document, parcel, earlier, on_waiting)
                if not _is_delivered(document):
                    return False
        finally:
            for task in making:
                task.cancel()
            await asyncio.gather(*making, return_exceptions=True)
        return True

    async def _make(
        self, work: Work, arrival: Arrival, examination: Examination, part: Part
    ) -> Parcel:
        if examination.error or not examination.stack:
            assert examination.error
            seconds = time.monotonic() - examination.began
            return describe_failure(work, arrival, examination.found, examination.error, seconds)
        earlier = self._files(examination.earlier) if examination.earlier else None
        return await make(examination.stack, part, earlier, examination.began)

    async def _conclude(self, work: Work, arrival: Arrival, documents: list[Document]) -> None:
        assert arrival.plan
        before = (one for one in self._forerunners(arrival) if one.is_delivered)
        version = next(before, None)
        deliveries: list[Delivery] = []
        for part, document in zip(arrival.plan.parts, documents, strict=True):
            earlier = _earlier(version, part)
            if document.delivery:
                deliveries.append(document.delivery)
            elif earlier:
                deliveries.append(earlier.delivery)
        if arrival.redo and len(deliveries) == 1 and deliveries[0].folder != "failed":
            await work.on_disk("keep records", partial(self._tell_stacks, arrival, deliveries[0]))
        for one in filter(None, [self._arrivals.backs_of(arrival), arrival]):
            if not one.is_delivered:
                await self._move(work, one, ArrivalState.DELIVERED, deliveries=tuple(deliveries))
            with suppress(OSError):
                await in_thread(partial(self._remove_work_files, one))

    def _tell_stacks(self, redo: Arrival, new: Delivery) -> None:
        """A stack that still lingers may grow, and its longer part is to replace the new one."""
        for stack in self._arrivals:
            if redo.redoes_a_part_of(stack) and redo.replaces in stack.deliveries:
                now = (new if one == redo.replaces else one for one in stack.deliveries)
                self._arrivals.update(stack, deliveries=tuple(now))

    async def _continued(self, work: Work, arrival: Arrival, found: Inspection) -> Arrival | None:
        """Return the version, if any, of which this one is the same scan continued.

        That version is delivered, or is a half that still waits.
        """
        for earlier in self._forerunners(arrival):
            if earlier in self._running:
                work.progress.on_waiting()
                await self._running[earlier].inspected.wait()
            if earlier.is_unfinished or earlier not in self._arrivals:
                continue
            if earlier.sha256 == arrival.sha256:
                return None
            if not await continues(work, found, earlier, self._files(earlier)):
                return None
            while busy := self._running.get(self._arrivals.fronts_of(earlier) or earlier):
                await busy.ended.wait()
            is_claimed = self._arrivals.fronts_of(earlier) is not None
            is_waiting = earlier.state is ArrivalState.HALF and not is_claimed
            return earlier if earlier.is_delivered or is_waiting else None
        return None

    def _forerunners(self, arrival: Arrival) -> list[Arrival]:
        """Return the earlier versions, last first. A retry of one part stands for no stack."""
        versions = self._arrivals.before(arrival)
        return [one for one in reversed(versions) if not any(map(one.redoes_a_part_of, versions))]

    async def _documents(self, work: Work, arrival: Arrival) -> list[Document]:
        if arrival.plan is None:
            return []
        return await work.on_disk("read a record", partial(self._store.documents.of, arrival))

    async def _move(
        self, work: Work, arrival: Arrival, state: ArrivalState, **changes: object
    ) -> None:
        await work.on_disk("keep records", partial(self._arrivals.move, arrival, state, **changes))

    def _work_on(self, arrival: Arrival, progress: Progress) -> Work:
        deaths = dict(arrival.deaths)

        async def on_death() -> None:
            log.warning("worker lost", name=spelt(arrival.place.name), deaths=dict(deaths))
            with suppress(OSError):
                await in_thread(partial(self._arrivals.update, arrival, deaths=dict(deaths)))

        services = self._executor, self._troubles
        config, files = self._config.for_path(arrival.place.name), self._files(arrival)
        return Work(arrival.id, config, files, *services, progress, deaths, on_death)

    def _files(self, arrival: Arrival) -> WorkFiles:
        folder = self._arrivals.folder(arrival)
        return WorkFiles(self._arrivals.snapshot(arrival), folder, self._scratch / arrival.id)

    def _remove_work_files(self, arrival: Arrival) -> None:
        """What a fuller version may need stays until the file has left the inbox."""
        durable.remove_tree(self._files(arrival).scratch)
        self._arrivals.trim(arrival, keep=(SNAPSHOT, CONVERTED, PAGES))


def _is_delivered(document: Document) -> bool:
    return document.state is DocumentState.DELIVERED


def _undelivered(made: Plan, documents: list[Document]) -> list[tuple[Part, Document]]:
    pairs = zip(made.parts, documents, strict=True)
    return [(part, one) for part, one in pairs if not part.is_out and not _is_delivered(one)]


def _earlier(version: Arrival | None, part: Part) -> Earlier | None:
    if version is None or part.earlier is None or part.earlier >= len(version.deliveries):
        return None
    return Earlier(version, version.deliveries[part.earlier])


def _may_yet_be_completed(arrival: Arrival, examination: Examination) -> bool:
    error = examination.error
    is_cut = error is not None and error.code is ErrorCode.INCOMPLETE and not examination.found
    return is_cut and arrival.state is ArrivalState.TAKEN
