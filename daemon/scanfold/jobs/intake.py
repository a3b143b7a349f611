"""The receiving end of the inbox: what becomes of the arrivals that it hands over.

The inbox and the delivery do not call each other. Where removing an inbox file depends on what
lies in the output folders, that is decided here.
"""

from collections.abc import Callable, Collection

import structlog

from scanfold.deliver.deliverer import Deliverer
from scanfold.disk.names import spelt
from scanfold.errors import TroubleError, explain
from scanfold.events import Event
from scanfold.inbox.rules import is_delivered_unchanged
from scanfold.jobs.growth import ByteChange, outcome_of
from scanfold.jobs.pairing import Collator
from scanfold.jobs.queue import JobQueue
from scanfold.model import Arrival, ArrivalState, Touch
from scanfold.state.store import Store
from scanfold.threads import in_thread
from scanfold.troubles import Troubles

log = structlog.get_logger()


class JobIntake:
    """Implements `inbox.handling.Jobs`."""

    def __init__(
        self,
        store: Store,
        queue: JobQueue,
        collator: Collator,
        deliverer: Deliverer,
        troubles: Troubles,
    ) -> None:
        self._store = store
        self._arrivals = store.arrivals
        self._queue = queue
        self._collator = collator
        self._deliverer = deliverer
        self._troubles = troubles

    def submit(self, arrival: Arrival) -> None:
        """Have a job built and run for an arrival."""
        self._queue.submit(arrival)

    async def after_listing(self, untaken: Callable[[], Collection[str]]) -> None:
        """Pair the halves that are waiting."""
        try:
            await self._collator.pair(untaken, self.submit)
            self._troubles.update("collating", [])
        except (OSError, TroubleError) as error:
            self._troubles.update("collating", [explain("keep records", error)])

    async def settle_unfinished(self, arrival: Arrival) -> None:
        """Drop an unfinished upload if a later version has its bytes; else deliver or keep it."""
        later = [new for new in self._arrivals.versions(arrival.path) if new.order > arrival.order]
        snapshots = [self._arrivals.snapshot(version) for version in later]
        outcome = await in_thread(outcome_of, self._arrivals.snapshot(arrival), snapshots)
        if outcome is not ByteChange.OVERWRITTEN:  # slow fronts must stay ahead of their backs
            await in_thread(self._arrivals.update, later[0], seen=min(arrival.seen, later[0].seen))
        if outcome is ByteChange.WENT_ON:
            await self._drop(arrival, "Its upload went on.")
        elif arrival.state is ArrivalState.OPEN:
            await in_thread(self._arrivals.move, arrival, ArrivalState.TAKEN, was_open=True)
            self.submit(arrival)
        elif outcome is ByteChange.PATCHED:
            original = await self._deliverer.keep_original(arrival, for_good=True)
            why = f"Its upload probably went on. To be safe it is kept as originals/{original}."
            log.info("kept", name=spelt(arrival.place.name), why=why)
            await self._drop(arrival, why)
        else:
            await in_thread(self._arrivals.move, arrival, ArrivalState.GIVEN_UP)
            self.submit(arrival)

    async def needs_redelivery(self, arrival: Arrival) -> bool:
        """True if a delivered file was written again, and its delivery has gone.

        Somebody may have moved the delivery back to the inbox, and then this is its only copy.
        """
        if arrival.touch is not Touch.REWRITTEN or not arrival.may_linger:
            return False  # `secure_bytes` still keeps a file whose document was handed over
        for delivery in arrival.known_deliveries:
            if not await self._deliverer.is_in_place(arrival, delivery):
                return True
        return False

    async def secure_bytes(self, arrival: Arrival) -> None:
        """Keep a touched or retried file in originals/, unless a delivery has its bytes."""
        has_failed_again = arrival.has_failed and arrival.retry is not None
        if arrival.touch is Touch.NONE and not has_failed_again:
            return
        for delivery in arrival.known_deliveries:
            is_copy = delivery.sha256 == arrival.sha256
            if is_copy and await self._deliverer.is_in_place(arrival, delivery):
                return
        await self._deliverer.keep_original(arrival, for_good=is_delivered_unchanged(arrival))

    async def _drop(self, arrival: Arrival, why: str) -> None:
        entry = self._store.entry(arrival, Event.DROPPED, why=why)
        await in_thread(self._store.journal.append, entry)
        await in_thread(self._arrivals.drop, arrival)
