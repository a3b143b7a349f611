"""A job's whole way: examine -> plan -> read -> assemble -> describe -> deliver.

The pipeline does not know how a job came about; jobs/ builds them. Every step can be taken again,
so after a crash a job is simply run once more, and skips the documents that are out.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing

from scanfold.concurrency import results_in_order
from scanfold.deliver.publish import Parcel
from scanfold.errors import DocumentError
from scanfold.model import ArrivalState, Job, Part, Plan
from scanfold.state.arrivals import Arrivals
from scanfold.steps import packing, planning
from scanfold.steps.assemble import Draft, assemble
from scanfold.steps.deliver import DeliveryStep
from scanfold.steps.describe import describe
from scanfold.steps.examine import Examined, examine
from scanfold.steps.plan import Stack, cut_out, plan
from scanfold.steps.read import read
from scanfold.steps.work import Work


async def make_searchable(examined: Examined, cut_from: Sequence[Examined] = ()) -> Draft:
    """Add text to one examined file, and find its fields. The daemon and all commands use this."""
    pages = await read(examined, cut_from)
    draft = await assemble(examined, pages)
    return await describe(examined, draft)


class Pipeline:
    """Runs jobs. Each comes with a `Work` for each of its sources, which reaches the workers."""

    def __init__(self, arrivals: Arrivals, delivery: DeliveryStep) -> None:
        self._arrivals = arrivals
        self._delivery = delivery

    async def run(self, job: Job, works: Sequence[Work]) -> None:
        """Make and deliver a job's documents.

        Raises DocumentError if the sources cannot be examined or planned. A single document that
        cannot be made goes to failed/ by itself.
        """
        separators = job.config.pages.separators
        stack = Stack(job, [await examine(work, separators) for work in works])
        if job.plan is None:
            await self._save_plan(job, stack.work, await plan(stack))

        async def make(part: Part) -> Parcel:
            examined = stack.first
            try:
                examined = await cut_out(stack, part)
                draft = await make_searchable(examined, stack.sources)
                return await packing.pack(stack, part, draft)
            except DocumentError as error:
                return await packing.pack_failed_part(stack, part, examined, error)

        await self._deliver_all(job, stack.work, make)

    async def fail(self, job: Job, work: Work, error: DocumentError) -> None:
        """Deliver a job's source to failed/, in the place of all its documents that are not out."""
        left = [part for part, _ in await self._delivery.undelivered(job, work)]
        await self._save_plan(job, work, planning.for_failure(job, left))

        async def make(part: Part) -> Parcel:
            return packing.pack_failed_source(job, part, work, error)

        await self._deliver_all(job, work, make)

    async def _save_plan(self, job: Job, work: Work, new_plan: Plan) -> None:
        await work.record(self._arrivals.move, job.arrival, ArrivalState.PLANNED, plan=new_plan)

    async def _deliver_all(
        self, job: Job, work: Work, make: Callable[[Part], Awaitable[Parcel]]
    ) -> None:
        """Deliver the documents in their order, while the next ones are being made."""
        undelivered = await self._delivery.undelivered(job, work)
        parts = [part for part, _ in undelivered]
        async with aclosing(results_in_order(parts, make, work.at_once)) as parcels:
            for part, document in undelivered:
                parcel = await anext(parcels)
                if part is parts[-1]:
                    work.progress.step = "delivering"
                await self._delivery.deliver(job, work, part, document, parcel)
                if not document.is_delivered:
                    return  # its file has moved to another profile, so the job is built anew
