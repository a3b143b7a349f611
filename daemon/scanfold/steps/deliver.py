"""The step "deliver": getting a document out, however long a trouble lasts.

Before each attempt it looks again where the job's files lie in the inbox and who can read them,
since the delivery mirrors both.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from scanfold.deliver.deliverer import Deliverer
from scanfold.deliver.publish import Parcel
from scanfold.errors import TroubleError
from scanfold.messages import Trouble
from scanfold.model import Arrival, Document, DocumentState, Job, Part, PartKind
from scanfold.state.store import Store
from scanfold.steps.compare import Comparer
from scanfold.steps.work import Work
from scanfold.threads import in_thread

TRIES = 5  # in a row, while somebody takes our staged files; then it is a trouble


class DeliveryStep:
    """Delivers the documents of jobs. `locate` brings an arrival's place up to date."""

    def __init__(
        self,
        store: Store,
        deliverer: Deliverer,
        comparer: Comparer,
        locate: Callable[[Arrival], Awaitable[None]],
    ) -> None:
        self._store = store
        self._deliverer = deliverer
        self.comparer = comparer
        self._locate = locate

    async def documents(self, job: Job, work: Work) -> list[tuple[Part, Document]]:
        """Return each part of a job's plan with its document."""
        if job.plan is None:
            return []
        documents = await work.record(self._store.documents.of, job.arrival)
        return list(zip(job.plan.parts, documents, strict=True))

    async def undelivered(self, job: Job, work: Work) -> list[tuple[Part, Document]]:
        """Return the parts that are still to be delivered, each with its document."""
        return [
            (part, document)
            for part, document in await self.documents(job, work)
            if part.kind is not PartKind.ALREADY_OUT and not document.is_delivered
        ]

    async def deliver(
        self, job: Job, work: Work, part: Part, document: Document, parcel: Parcel
    ) -> None:
        """Deliver a document, unless its file has been moved to a folder with another profile."""

        async def attempt() -> None:
            async with self.comparer.in_turn(parcel):
                await publish()
                await self.comparer.remember(document)

        async def publish() -> None:
            for _ in range(TRIES):
                await self._settle(job, document)
                if document.is_delivered or not self._deliverer.has_profile(job, parcel):
                    return
                compared = await self.comparer.compared(job, part, parcel)
                await self._deliverer.deliver(job, part, document, compared)
                if document.is_delivered:
                    return
            folder = self._deliverer.folder_for(job, parcel)
            raise TroubleError(Trouble.STAGED_FILES_TAKEN(path=folder))

        await work.persist("deliver", attempt)
        await self._finish(work, document)

    async def resume(self, job: Job, work: Work, document: Document) -> None:
        """Finish or undo a delivery that a crash cut short."""
        if document.state is not DocumentState.PLANNED:
            await work.persist("finish a delivery", lambda: self._settle(job, document))
            await work.persist("keep records", lambda: self.comparer.remember(document))
            await self._finish(work, document)

    async def _settle(self, job: Job, document: Document) -> None:
        """Update the job's place, and clear up after any earlier attempt at this document."""
        for source in job.sources:
            await self._locate(source)
        for backs in job.sources[1:]:  # what is made of two files is for those who can read both
            place = job.arrival.place
            narrower = replace(place, access=place.access.narrowed_by(backs.place.access))
            if narrower != place:
                await in_thread(self._store.arrivals.change_place, job.arrival, place, narrower)
        await self._deliverer.settle(job.arrival, document)

    async def _finish(self, work: Work, document: Document) -> None:
        if document.is_delivered:
            await work.persist("finish a delivery", lambda: self._deliverer.finish(document))
            await work.persist("withdraw a delivery", lambda: self._deliverer.withdraw(document))
