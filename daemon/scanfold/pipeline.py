"""An arrival's whole way: examine, plan, read, assemble, text, PDF/A, describe, deliver."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import structlog

from scanfold.classify.verdict import Verdict
from scanfold.config import Config
from scanfold.deliver.deliverer import Deliverer
from scanfold.deliver.parcel import Parcel
from scanfold.errors import DocumentError, ErrorCode
from scanfold.records.arrival import Arrival, ArrivalState
from scanfold.records.arrivals import SNAPSHOT
from scanfold.records.documents import Document, DocumentState
from scanfold.records.plan import make_plan
from scanfold.records.store import Store
from scanfold.steps.assemble import assemble
from scanfold.steps.continued import continues
from scanfold.steps.describe import describe, describe_failure
from scanfold.steps.examine import classify, inspect
from scanfold.steps.extras import as_pdfa, with_text
from scanfold.steps.read import read_pages
from scanfold.steps.work import CONVERTED, PAGES, Progress, Work, WorkFiles
from scanfold.storage import durable
from scanfold.storage.names import spelt
from scanfold.threads import in_thread
from scanfold.troubles import Troubles
from scanfold.workers.tasks import Executor, Inspection

log = structlog.get_logger()


@dataclass
class Examination:
    """What is known of an arrival before any page is read."""

    began: float = field(default_factory=time.monotonic)
    found: Inspection | None = None
    verdicts: list[Verdict] = field(default_factory=list)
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
    ) -> None:
        self._config = config
        self._store = store
        self._arrivals = store.arrivals
        self._deliverer = deliverer
        self._executor = executor
        self._troubles = troubles
        self._scratch = scratch
        self._running: dict[Arrival, Milestones] = {}

    async def process(self, arrival: Arrival, progress: Progress) -> None:
        """Deliver an arrival's documents, or find that it is not whole yet."""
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

        if not documents or not all(map(_is_delivered, documents)):
            examination = await self._examine(work, arrival)
            if _may_yet_be_completed(arrival, examination):
                await self._move(work, arrival, ArrivalState.INCOMPLETE)
                return
            if not documents:
                plan = make_plan(arrival.id, len(examination.verdicts))
                await self._move(work, arrival, ArrivalState.PLANNED, plan=plan)
                documents = await self._documents(work, arrival)
            for document in documents:
                if not _is_delivered(document):
                    parcel = await self._make(work, arrival, examination)
                    work.progress.step = "delivering"
                    await self._deliverer.deliver(
                        arrival, document, parcel, examination.earlier, work.progress.on_waiting
                    )

        deliveries = tuple(document.delivery for document in documents)
        await self._move(work, arrival, ArrivalState.DELIVERED, deliveries=deliveries)
        with suppress(OSError):
            await in_thread(partial(self._remove_work_files, work, arrival))

    async def _examine(self, work: Work, arrival: Arrival) -> Examination:
        examination = Examination()
        await work.on_disk("read a work file", partial(self._arrivals.check_snapshot, arrival))
        try:
            examination.found = await inspect(work)
            self._running[arrival].inspected.set()
            examination.earlier = await self._continued(work, arrival, examination.found)
            examination.verdicts = await classify(work, examination.found)
        except DocumentError as error:
            examination.error = error
        return examination

    async def _make(self, work: Work, arrival: Arrival, examination: Examination) -> Parcel:
        """Make a document searchable and describe it, or describe why that failed."""
        found, error, output = examination.found, examination.error, work.config.output
        if found and not error:
            earlier = None
            if examination.earlier:
                earlier = self._files(examination.earlier).saved_pages(found.encrypted)
            try:
                results = await read_pages(work, found, examination.verdicts, earlier)
                draft = await assemble(work, found, examination.verdicts, results)
                work.progress.step = "finishing"
                if output.text_file:
                    draft = await with_text(work, draft)
                if output.pdfa and draft.route == "processed":
                    draft = await as_pdfa(work, draft)
                return await describe(work, arrival, draft, time.monotonic() - examination.began)
            except DocumentError as failure:
                error = failure
        assert error
        return describe_failure(work, arrival, found, error, time.monotonic() - examination.began)

    async def _continued(self, work: Work, arrival: Arrival, found: Inspection) -> Arrival | None:
        """Return the delivered version, if any, of which this one is the same scan continued."""
        for earlier in reversed(self._arrivals.before(arrival)):
            if earlier in self._running:
                work.progress.on_waiting()
                await self._running[earlier].inspected.wait()
            if earlier.is_unfinished or earlier not in self._arrivals:
                continue
            if earlier.sha256 == arrival.sha256:
                return None
            if not await continues(work, found, earlier, self._files(earlier)):
                return None
            if earlier in self._running:
                await self._running[earlier].ended.wait()
            return earlier if earlier.is_delivered else None
        return None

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
        files = self._files(arrival)
        return Work(arrival.id, self._config, files, *services, progress, deaths, on_death)

    def _files(self, arrival: Arrival) -> WorkFiles:
        folder = self._arrivals.folder(arrival)
        return WorkFiles(self._arrivals.snapshot(arrival), folder, self._scratch / arrival.id)

    def _remove_work_files(self, work: Work, arrival: Arrival) -> None:
        """What a fuller version may need stays until the file has left the inbox."""
        durable.remove_tree(work.files.scratch)
        self._arrivals.trim(arrival, keep=(SNAPSHOT, CONVERTED, PAGES))


def _is_delivered(document: Document) -> bool:
    return document.state is DocumentState.DELIVERED


def _may_yet_be_completed(arrival: Arrival, examination: Examination) -> bool:
    error = examination.error
    is_cut = error is not None and error.code is ErrorCode.INCOMPLETE and not examination.found
    return is_cut and arrival.state is ArrivalState.TAKEN
