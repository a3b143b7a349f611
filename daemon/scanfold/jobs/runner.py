"""Running one arrival's job: build it, recover from a crash, run the pipeline, record the end."""

from contextlib import suppress
from pathlib import Path

import structlog

from scanfold.config import Config
from scanfold.disk import durable
from scanfold.disk.names import spelt
from scanfold.errors import DamageError, DocumentError
from scanfold.job_inputs import Edit
from scanfold.jobs import edits
from scanfold.jobs.builder import JobBuilder
from scanfold.messages import Unpaired
from scanfold.model import Arrival, ArrivalState, Job, PartKind
from scanfold.pipeline import Pipeline
from scanfold.state.arrivals import SNAPSHOT
from scanfold.state.edits import EditRefusedError, Outcome, Refusal
from scanfold.state.store import Store
from scanfold.steps.deliver import DeliveryStep
from scanfold.steps.work import CONVERTED, PAGES, Progress, Work
from scanfold.threads import in_thread
from scanfold.troubles import Troubles
from scanfold.workers.executor import Executor

log = structlog.get_logger()


class JobRunner:
    """Takes an arrival as far as it can go."""

    def __init__(
        self,
        config: Config,
        store: Store,
        builder: JobBuilder,
        delivery: DeliveryStep,
        executor: Executor,
        troubles: Troubles,
    ) -> None:
        self._config = config
        self._store = store
        self._arrivals = store.arrivals
        self._builder = builder
        self._delivery = delivery
        self._pipeline = Pipeline(store.arrivals, delivery)
        self._executor = executor
        self._troubles = troubles

    async def run(self, arrival: Arrival, progress: Progress) -> None:
        """Build and run an arrival's job. If it still needs work afterwards, call this again.

        Damaged work files are made anew, once. If that does not help, the arrival is set aside.
        """
        for is_last_try in (False, True):
            progress.pages_read = progress.pages_to_read = 0
            work = self._work_on(arrival, self._config.for_path(arrival.place.name), progress)
            try:
                with self._builder.working_on(arrival):
                    await self._run(arrival, work)
                return
            except EditRefusedError as refused:
                assert arrival.edit
                outcome = Outcome(refusal=refused.code)
                await work.record(edits.end, arrival.edit.request, outcome, self._store)
                return
            except DamageError as error:
                if arrival not in self._arrivals:
                    return
                await work.record(self._mend, arrival, str(error), is_last_try)

    async def _run(self, arrival: Arrival, work: Work) -> None:
        await work.use_file(self._arrivals.check_snapshot, arrival)
        if arrival.edit:
            job: Job | None = await self._job_for_edit(arrival.edit.request, work)
        else:
            job = await self._builder.build(arrival, work)
        if job is None:
            return
        work.known_senders = lambda route: self._delivery.comparer.known_senders(job, route)
        if job.superseded:
            work.read_before = self._builder.files_of(job.superseded)
        if job.plan and not await self._resume(job, work):
            await work.record(self._arrivals.move, arrival, ArrivalState.TAKEN, plan=None)
            return
        if job.plan is None or await self._delivery.undelivered(job, work):
            await self._run_pipeline(job, work)
        await self._conclude(job, work)

    async def _job_for_edit(self, edit: Edit, work: Work) -> Job:
        sources = edits.sources_of(edit, self._arrivals)
        works = [work]
        for source in sources[1:]:
            await work.use_file(self._arrivals.check_snapshot, source)
            works.append(self._work_on(source, work.config, work.progress))
        try:
            job = await edits.job_for(edit, sources, works)
        except DocumentError:
            raise EditRefusedError(Refusal.FAILED) from None
        work.config = job.config
        return job

    async def _resume(self, job: Job, work: Work) -> bool:
        """Clear up the deliveries that were under way, and return whether the plan still holds.

        It does not if the file has moved to another profile before any of its documents was out.
        """
        assert job.plan
        documents = [document for _, document in await self._delivery.documents(job, work)]
        for document in documents:
            await self._delivery.resume(job, work, document)
        has_moved = job.plan.profile != self._config.profile_of(job.arrival.place.name)
        return not has_moved or any(document.is_delivered for document in documents)

    async def _run_pipeline(self, job: Job, work: Work) -> None:
        others = [self._work_on(backs, job.config, work.progress) for backs in job.sources[1:]]
        try:
            await self._pipeline.run(job, [work, *others])
        except DocumentError as error:
            if job.arrival.edit:  # the old document is still there, so nothing goes to failed/
                raise EditRefusedError(Refusal.FAILED) from None
            if others and job.plan is None:  # each half may still be good by itself
                why = Unpaired.NOT_MERGEABLE(reason=error.message)
                await self._builder.separate(job.arrival, work, why)
            else:
                await self._pipeline.fail(job, work, error)

    async def _conclude(self, job: Job, work: Work) -> None:
        """If all documents are out, mark the sources as delivered and delete the work files."""
        deliveries = []
        for part, document in await self._delivery.documents(job, work):
            if part.kind is PartKind.ALREADY_OUT:
                deliveries.append(job.replaced_by(part))
            elif document.is_delivered:
                deliveries.append(document.delivery)
            else:
                return
        if not deliveries:
            return
        for source in reversed(job.sources):  # the fronts last: their record resumes the job
            if not source.is_delivered:
                move = self._arrivals.move
                await work.record(
                    move, source, ArrivalState.DELIVERED, deliveries=tuple(deliveries)
                )
            with suppress(OSError):
                await in_thread(
                    self._remove_work_files, source, self._builder.files_of(source).scratch
                )

    def _work_on(self, arrival: Arrival, config: Config, progress: Progress) -> Work:
        deaths = dict(arrival.deaths)

        async def on_death() -> None:
            log.warning("worker lost", name=spelt(arrival.place.name), deaths=dict(deaths))
            with suppress(OSError):
                await in_thread(self._arrivals.update, arrival, deaths=dict(deaths))

        files = self._builder.files_of(arrival)
        return Work(
            arrival.id, config, files, self._executor, self._troubles, progress, deaths, on_death
        )

    def _remove_work_files(self, arrival: Arrival, scratch: Path) -> None:
        """Delete all but what a longer version of the scan may need while the file lingers."""
        durable.remove_tree(scratch)
        self._arrivals.trim(arrival, keep=(SNAPSHOT, CONVERTED, PAGES))

    def _mend(self, arrival: Arrival, why: str, is_last_try: bool) -> None:
        if is_last_try:
            self._arrivals.set_aside(arrival, why)
        elif self._arrivals.folder(arrival).exists():
            self._arrivals.trim(arrival, keep=[SNAPSHOT])
