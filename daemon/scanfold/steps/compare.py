"""What earlier documents add to a new one: a person's corrections, and the two warnings.

This is a part of the step "deliver", since it depends on the order in which documents go out.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from weakref import WeakValueDictionary

from scanfold.catalogue import learned
from scanfold.catalogue.warnings import EarlierDocuments, described, with_warnings
from scanfold.corrections import corrected
from scanfold.deliver.deliverer import Deliverer
from scanfold.deliver.publish import Parcel
from scanfold.disk.readers import Readers
from scanfold.field_values import KnownSender, comparable
from scanfold.model import Document, Job, Memo, Part
from scanfold.places import Delivery
from scanfold.threads import in_thread
from scanfold.types import Route


class Comparer:
    """Compares each document with the memos of earlier ones, and then saves its own memo."""

    def __init__(
        self, earlier: EarlierDocuments, deliverer: Deliverer, calendar: Callable[[], float]
    ) -> None:
        self._earlier = earlier
        self._deliverer = deliverer
        self._calendar = calendar
        self._last_time = 0.0
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def known_senders(self, job: Job, route: Route) -> tuple[KnownSender, ...]:
        """Return the senders that the readers of a job's documents may know of."""
        if not await in_thread(learned.FILE.exists, self._earlier.state):
            return ()
        readers = await self._deliverer.readers(job, route)
        return await in_thread(self._earlier.known_senders, readers)

    @asynccontextmanager
    async def in_turn(self, parcel: Parcel) -> AsyncIterator[None]:
        """Let one document of a sender go out at a time, so that the next is compared with it."""
        sender = parcel.report.fields.sender
        lock = asyncio.Lock()
        async with self._locks.setdefault(comparable(sender.value), lock) if sender else lock:
            yield

    async def compared(self, job: Job, part: Part, parcel: Parcel) -> Parcel:
        """Return a parcel with its corrections, its warnings and its memo."""
        report, earlier = parcel.report, job.replaced_by(part)
        if report.error or not (report.fields.sender or earlier):
            return parcel
        readers = await self._deliverer.readers(job, report.output.folder, part)
        self._last_time = max(self._calendar(), self._last_time + 0.001)
        memo = Memo(
            id=report.document_id,
            time=self._last_time,
            delivery=Delivery(report.output.folder, "", report.output.sha256),
            restrictions=readers.restrictions,
            identifiers=parcel.identifiers,
        )
        return await in_thread(self._compare, job, earlier, parcel, memo, readers)

    async def remember(self, document: Document) -> None:
        """Save the memo of a document that has arrived. Doing this twice changes nothing."""
        if document.is_delivered and document.memo and document.delivery:
            memo = document.memo.model_copy(update={"delivery": document.delivery})
            await in_thread(self._save, memo)

    def _compare(
        self, job: Job, earlier: Delivery | None, parcel: Parcel, memo: Memo, readers: Readers
    ) -> Parcel:
        report = parcel.report
        with learned.opened(self._earlier.state) as memos:
            edited = list(filter(None, (memos.with_id(result.id) for result in job.replaces)))
            old = (_merged(edited) or memos.of(earlier)) if earlier else None
            if old:
                kept = ("time", "corrections", "corrected", "day_first")
                changes = {name: getattr(old, name) for name in kept}
                memo = memo.model_copy(update=changes | {"replaces": old.id})
                fields, guesses = corrected(report.fields, report.guesses, old.corrections)
                report = report.model_copy(update={"fields": fields, "guesses": guesses})
            memo = described(memo, report.fields, report.guesses)
            replaced = {result.delivery.sha256 for result in job.replaces if result.delivery}
            replaced |= {other.delivery.sha256 for other in edited}
            # A duplicate may have the very bytes of the first, so its own memo is known by its id.
            replaced -= {old.delivery.sha256} if old else set()
            memo, warnings = self._earlier.judge(memos, memo, readers, replaced)
        return replace(parcel, report=with_warnings(report, warnings), memo=memo)

    def _save(self, memo: Memo) -> None:
        with learned.opened(self._earlier.state) as memos:
            if memos.with_id(memo.id) is None:
                memos.remove(memo.replaces)
                memos.save(memo)


def _merged(memos: list[Memo]) -> Memo | None:
    """Return the first of some joined documents' memos, with the corrections of them all."""
    if not memos:
        return None
    corrections = {name: value for memo in memos[::-1] for name, value in memo.corrections.items()}
    return memos[0].model_copy(update={"corrections": corrections})
