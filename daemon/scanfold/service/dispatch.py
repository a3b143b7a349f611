"""Each job's way from its snapshot to its delivery."""

import asyncio
import hashlib
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import structlog

from scanfold.config import Config
from scanfold.deliver.courier import Courier
from scanfold.deliver.parcel import Parcel, pack, pack_failure
from scanfold.errors import DocumentError, ErrorCode, TroubleError
from scanfold.intake.ledger import Ledger
from scanfold.pipeline import Case, Pipeline
from scanfold.report import Report
from scanfold.storage import durable
from scanfold.storage.jobs import Job, Jobs
from scanfold.storage.names import spelt, split
from scanfold.troubles import Troubles
from scanfold.workers import tasks
from scanfold.workers.tasks import Executor, Inspection

T = TypeVar("T")
AT_THE_GATE = 32  # jobs that may wait for their first look or for the courier; the rest of a backlog costs no memory
log = structlog.get_logger()


@dataclass
class Work:
    task: asyncio.Task[None]
    inspected: asyncio.Event = field(default_factory=asyncio.Event)


class Dispatcher:
    def __init__(
        self,
        config: Config,
        jobs: Jobs,
        ledger: Ledger,
        executor: Executor,
        troubles: Troubles,
        scratch: Path,
    ) -> None:
        self._config = config
        self._jobs = jobs
        self._ledger = ledger
        self._troubles = troubles
        self._scratch = scratch
        self._pipeline = Pipeline(config, executor, troubles)
        self._courier = Courier(config, jobs)
        self._courier_thread = ThreadPoolExecutor(1, "courier")
        self._backlog: deque[Job] = deque()
        self._works: dict[Job, Work] = {}
        self._at_the_gate: set[Job] = set()
        self._interrupted = {job for job in ledger if not job.is_delivered}
        self.on_delivery: list[Callable[[Report], None]] = []
        self.on_change: Callable[[], None] = lambda: None

    @property
    def is_busy(self) -> bool:
        return bool(self._works or self._backlog)

    async def start(self) -> None:
        """Take up what an earlier run left."""
        for job in list(self._ledger):
            if job.is_delivered:
                await self.with_courier(self._courier.resume, job)
            else:
                self.submit(job)

    def submit(self, job: Job) -> None:
        job.phase = "queued"
        self._backlog.append(job)
        self._admit()

    async def settle(self) -> None:
        while self._works:
            await asyncio.gather(*(work.task for work in self._works.values()))

    async def stop(self) -> None:
        self._backlog.clear()
        running = [work.task for work in self._works.values()]
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        with suppress(
            TimeoutError
        ):  # let a delivery that is under way end, so that it is announced or undone
            async with asyncio.timeout(5):
                await self.with_courier(self._courier.rest)
        self._courier_thread.shutdown(wait=False)

    async def with_courier(self, call: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(
            self._courier_thread, call, *arguments
        )

    def _admit(self) -> None:
        while self._backlog and len(self._at_the_gate) < AT_THE_GATE:
            job = self._backlog.popleft()
            self._at_the_gate.add(job)
            self._works[job] = Work(asyncio.create_task(self._serve(job)))

    def _leave_gate(self, job: Job) -> None:
        self._at_the_gate.discard(job)
        self._admit()

    async def _serve(self, job: Job) -> None:
        try:
            if job in self._interrupted:
                self._interrupted.discard(job)
                self._leave_gate(job)
                await self._troubles.persist(
                    "finish a delivery", lambda: self.with_courier(self._courier.resume, job)
                )
                self._at_the_gate.add(job)
            if job.is_delivered:
                self._announce_again(job)
            elif not await self._process(job):
                return
            job.phase = "done"
        except TroubleError:
            log.warning(
                "not delivered", name=spelt(job.name)
            )  # only --once gives up; the job waits for the next run
        except Exception:
            log.exception(
                "not delivered", name=spelt(job.name)
            )  # a bug; the job is safe, and a restart tries again
        finally:
            self._works.pop(job).inspected.set()
            self._leave_gate(job)
            self.on_change()

    async def _process(self, job: Job) -> bool:
        """Return False if the file is not whole yet."""
        began, case = time.monotonic(), self._case(job)
        found = earlier = None
        try:
            job.phase = "classifying"
            found = await self._pipeline.inspect(case)
            self._works[job].inspected.set()
            if earlier := await self._continued(job, case, found):
                case.inherited = self._jobs.folder(earlier) / "pages"
            verdicts = await self._pipeline.classify(case, found)
            self._leave_gate(job)
            job.phase = "reading"
            outcome = await self._pipeline.make_searchable(case, found, verdicts)
            job.phase = "finishing"
            parcel = await pack(self._pipeline, self._config, job, case, found, outcome)
        except DocumentError as error:
            if error.code is ErrorCode.INCOMPLETE and not job.given_up and not found:
                job.phase = "incomplete"
                return False
            parcel, earlier = pack_failure(self._config, job, case.source, found, error), None
        parcel = replace(
            parcel,
            report=parcel.report.model_copy(update={"seconds": round(time.monotonic() - began, 2)}),
        )
        await self._deliver(job, parcel, earlier)
        with suppress(
            OSError
        ):  # what a fuller version may need stays until the file has left the inbox
            await asyncio.to_thread(self._clean_up, job, case, parcel)
        return True

    async def _continued(self, job: Job, case: Case, found: Inspection) -> Job | None:
        """Return the delivered job, if any, of which this one is the same scan with more pages."""
        while (earlier := self._ledger.before(job)) and earlier in self._works:
            self._leave_gate(job)
            await self._works[earlier].inspected.wait()
            if earlier is self._ledger.before(job):
                break
        if not earlier or not await asyncio.to_thread(self._jobs.source(earlier).exists):
            return None
        if earlier.delivery and earlier.delivery.folder == "failed":
            same = job.size > earlier.size and await asyncio.to_thread(
                _begins_with, case.source, earlier
            )
        else:
            converted = self._jobs.folder(earlier) / "converted.pdf"
            pdf = converted if converted.exists() else self._jobs.source(earlier)
            try:
                same = await self._pipeline.step(case, tasks.Continues(pdf, found.pdf), 1)
            except DocumentError:
                same = False
        if same and earlier in self._works:
            await asyncio.wait([self._works[earlier].task])
        return earlier if same and earlier.is_delivered else None

    async def _deliver(self, job: Job, parcel: Parcel, earlier: Job | None) -> None:
        async def attempt() -> Report | None:
            with self._waiting_at_the_gate(job):
                return await self.with_courier(self._courier.deliver, job, parcel, earlier)

        job.phase = "delivering"
        target = self._config.folder(parcel.report.output.folder).joinpath(*split(job.name)[0])
        if report := await self._troubles.persist(f"deliver to {target}", attempt):
            self._announce(report)
        else:
            self._announce_again(job)

    @contextmanager
    def _waiting_at_the_gate(self, job: Job) -> Iterator[None]:
        self._at_the_gate.add(job)
        try:
            yield
        finally:
            self._leave_gate(job)

    def _announce(self, report: Report) -> None:
        for listener in self.on_delivery:
            listener(report)

    def _announce_again(self, job: Job) -> None:
        """Announce a delivery that got through although its attempt was cut short."""
        assert job.delivery
        try:
            path = (self._config.folder(job.delivery.folder) / job.delivery.name).with_suffix(
                ".json"
            )
            with (
                durable.opened_folder(path.parent) as folder,
                durable.open_regular(folder, path.name) as file,
            ):
                self._announce(Report.model_validate_json(file.read()))
        except (OSError, ValueError):
            log.info("delivered before", name=spelt(job.name), route=job.delivery.folder)

    def _case(self, job: Job) -> Case:
        async def on_death() -> None:
            log.warning("worker lost", name=spelt(job.name), deaths=dict(job.deaths))
            with suppress(OSError):
                await asyncio.to_thread(self._jobs.save, job)

        def on_page(done: int, total: int) -> None:
            job.pages_read = done, total

        places = self._jobs.source(job), self._jobs.folder(job), self._scratch / job.id
        return Case(
            job.id, *places, job.deaths, on_death, on_page, on_trouble=lambda: self._leave_gate(job)
        )

    def _clean_up(self, job: Job, case: Case, parcel: Parcel) -> None:
        durable.remove_tree(case.scratch)
        if parcel.changed:
            self._jobs.trim(job, keep=("source", "converted.pdf", "pages"))


def _begins_with(source: Path, earlier: Job) -> bool:
    digest, left = hashlib.sha256(), earlier.size
    with source.open("rb") as file:
        while chunk := file.read(min(left, durable.CHUNK)):
            digest.update(chunk)
            left -= len(chunk)
    return digest.hexdigest() == earlier.sha256
