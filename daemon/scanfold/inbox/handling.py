"""What each action on a path does: take its file, await its writer, give it up, or release it."""

import errno
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial

import structlog

from scanfold.deliver.deliverer import Deliverer
from scanfold.disk.names import spelt
from scanfold.disk.remnants import Fate, fate_of
from scanfold.errors import DamageError
from scanfold.inbox import rules
from scanfold.inbox.actions import Actions
from scanfold.inbox.inbox import Found, Inbox, Turn
from scanfold.state.arrival import Arrival, ArrivalState, Stamp, Touch
from scanfold.state.journal import Event
from scanfold.state.store import Store

WRITER_WAIT = 1.0  # seconds until we ask again whether a file is still open
UNREMOVABLE_WAIT = 600.0
NOT_ALLOWED = (errno.EACCES, errno.EPERM, errno.EROFS)
log = structlog.get_logger()


class Handler:
    """The bodies of the actions. Each has its path to itself while it runs."""

    def __init__(
        self,
        store: Store,
        inbox: Inbox,
        deliverer: Deliverer,
        actions: Actions,
        submit: Callable[[Arrival], None],
    ) -> None:
        self._store = store
        self._arrivals = store.arrivals
        self._inbox = inbox
        self._deliverer = deliverer
        self._actions = actions
        self._blocking = actions.blocking
        self._submit = submit
        self.changed: set[str] = set()  # paths whose file differs, although its stamp may not
        self.strangers: dict[str, Stamp] = {}  # files that only look like an arrival's

    async def take(self, path: str, stamp: Stamp, turn: Turn) -> None:
        """Copy a quiet file, or find that we have it."""
        latest = self._arrivals.latest(path)
        known = latest if latest and latest.state is not ArrivalState.RELEASED else None
        async with self._guarding(latest):
            arrival = await self._blocking(partial(self._inbox.take, path, stamp, turn, known))
            self.changed.discard(path)
            if arrival and arrival is known and await self._is_owed_again(arrival):
                arrival = await self._blocking(partial(self._inbox.take, path, stamp, turn, None))
            if arrival:
                await self._start(arrival)

    async def follow(self, arrival: Arrival, path: str, stamp: Stamp) -> None:
        """Move an arrival to where its file has been moved."""
        async with self._guarding(arrival):
            if not await self._blocking(partial(self._inbox.follow, arrival, path)):
                self.strangers[path] = stamp

    async def await_writer(self, arrival: Arrival, has_stalled: bool) -> None:
        """Send a file to work once its writer has closed it, or has stalled for too long."""
        async with self._guarding(arrival):
            found = await self._blocking(partial(self._inbox.compare, arrival))
            was_open = found is Found.OPEN_FOR_WRITING and has_stalled
            if was_open or self._is_unchanged(arrival, found):
                await self._move_to_work(arrival, ArrivalState.TAKEN, was_open=was_open)

    async def give_up(self, arrival: Arrival) -> None:
        """Send an incomplete file on its way to failed/."""
        async with self._guarding(arrival):
            found = await self._blocking(partial(self._inbox.compare, arrival))
            if self._is_unchanged(arrival, found):
                await self._move_to_work(arrival, ArrivalState.GIVEN_UP)

    async def release(self, arrival: Arrival, has_other_name: bool) -> None:
        """Remove a delivered file from the inbox, once its bytes are known to be elsewhere."""
        async with self._guarding(arrival):
            if await self._is_owed_again(arrival):
                await self._take_again(arrival)
                return
            await self._keep_spare_if_in_doubt(arrival)
            try:
                found = await self._blocking(partial(self._inbox.release, arrival, has_other_name))
            except OSError as error:
                if error.errno not in NOT_ALLOWED:
                    raise
                await self._leave(arrival, f"delivered, but it cannot be removed: {error.strerror}")
            else:
                if self._is_unchanged(arrival, found) and not has_other_name:
                    await self._drop_earlier(arrival)

    async def _take_again(self, arrival: Arrival) -> None:
        """Make a new arrival of a file that has one."""
        turn = Turn(arrival.rank, arrival.seen)
        take = partial(self._inbox.take, arrival.path, arrival.stamp, turn, None)
        again = await self._blocking(take)
        if again:
            await self._start(again)

    async def resolve(self, unfinished: Sequence[Arrival]) -> None:
        """Most uploads have gone on. If another document took one's name, ours is the only copy."""
        for arrival in unfinished:
            async with self._guarding(arrival):
                fate = await self._blocking(partial(self._fate, arrival))
                if fate is not Fate.OVERWRITTEN:
                    await self._blocking(partial(self._pass_on_turn, arrival))
                if fate is Fate.WENT_ON:
                    await self.drop([arrival], "Its upload went on.")
                elif arrival.state is ArrivalState.OPEN:
                    await self._move_to_work(arrival, ArrivalState.TAKEN, was_open=True)
                elif fate is Fate.PATCHED:
                    original = await self._deliverer.keep_original(arrival, for_good=True)
                    why = (
                        "Its upload probably went on. "
                        f"To be safe it is kept as originals/{original}."
                    )
                    log.info("kept", name=spelt(arrival.place.name), why=why)
                    await self.drop([arrival], why)
                else:
                    await self._move_to_work(arrival, ArrivalState.GIVEN_UP)

    async def drop(self, arrivals: Sequence[Arrival], why: str = "It was cancelled.") -> None:
        """Forget arrivals. `why` is for the journal, about those that were never delivered."""
        for arrival in arrivals:
            async with self._guarding(arrival):
                if arrival.is_unfinished:
                    entry = self._store.entry(arrival, Event.DROPPED, why=why)
                    await self._blocking(partial(self._store.journal.append, entry))
                elif rules.was_overwritten(arrival):
                    await self._keep_spare_if_in_doubt(arrival)
                await self._blocking(partial(self._arrivals.drop, arrival))

    async def note_gone(self, arrival: Arrival, now: float) -> None:
        """Record that an arrival's file has left the inbox without our doing."""
        async with self._guarding(arrival):
            await self._blocking(partial(self._arrivals.update, arrival, gone_since=now))

    async def note_emptied(self, arrival: Arrival) -> None:
        """Record that an unfinished version is now only in our snapshot."""
        async with self._guarding(arrival):
            await self._blocking(partial(self._arrivals.update, arrival, was_emptied=True))

    async def trim(self, arrival: Arrival) -> None:
        """Free the space of an arrival that is only remembered."""
        with suppress(FileNotFoundError):
            await self._blocking(partial(self._arrivals.trim, arrival))

    async def recover(self, stray: str, arrival: Arrival | None) -> None:
        """Finish or undo a removal that was cut short."""
        async with self._guarding(arrival):
            await self._blocking(partial(self._inbox.recover, stray, arrival))

    async def _start(self, arrival: Arrival) -> None:
        versions = self._arrivals.versions(arrival.path)
        try:  # first, so that this version can take the place of one that it continues
            await self.resolve([one for one in versions[:-1] if one.state is ArrivalState.OPEN])
        finally:
            if arrival.needs_work:
                self._submit(arrival)

    async def _is_owed_again(self, arrival: Arrival) -> bool:
        """A file that was written again may be our delivery, put back, and now its only copy."""
        if arrival.touch is not Touch.REWRITTEN:
            return False
        return not all([await self._deliverer.is_in_place(one) for one in arrival.deliveries])

    async def _keep_spare_if_in_doubt(self, arrival: Arrival) -> None:
        has_failed_again = arrival.has_failed and arrival.replaces is not None
        if arrival.touch is Touch.NONE and not has_failed_again:
            return
        for delivery in arrival.deliveries:
            if delivery.sha256 == arrival.sha256 and await self._deliverer.is_in_place(delivery):
                return
        if arrival.unremovable:
            await self._blocking(partial(self._inbox.restore_snapshot, arrival))
        await self._deliverer.keep_original(arrival, rules.is_delivered_unchanged(arrival))

    async def _drop_earlier(self, released: Arrival) -> None:
        earlier = self._arrivals.before(released)
        if all(one.is_delivered for one in earlier):
            await self.drop(earlier)

    async def _leave(self, arrival: Arrival, why: str) -> None:
        if not arrival.unremovable:
            log.warning("left in the inbox", name=spelt(arrival.path), why=why)
            await self._blocking(partial(self._arrivals.update, arrival, unremovable=True))
            await self.trim(arrival)
        self._actions.delay(arrival.path, UNREMOVABLE_WAIT, why)

    async def _move_to_work(self, arrival: Arrival, state: ArrivalState, **changes: bool) -> None:
        await self._blocking(partial(self._arrivals.move, arrival, state, **changes))
        self._submit(arrival)

    def _pass_on_turn(self, unfinished: Arrival) -> None:
        """Fronts that were slow to upload still come before their backs."""
        versions = self._arrivals.versions(unfinished.path)
        following = next((one for one in versions if one.order > unfinished.order), None)
        if following:
            self._arrivals.update(following, seen=min(unfinished.seen, following.seen))

    def _fate(self, arrival: Arrival) -> Fate:
        """Compare with every later version: the unfinished upload may be done and overwritten."""
        fates = set()
        for later in self._arrivals.versions(arrival.path):
            if later.order > arrival.order:
                with suppress(DamageError):
                    snapshots = self._arrivals.snapshot(arrival), self._arrivals.snapshot(later)
                    fates.add(fate_of(*snapshots))
        return next((one for one in (Fate.WENT_ON, Fate.PATCHED) if one in fates), Fate.OVERWRITTEN)

    def _is_unchanged(self, arrival: Arrival, found: Found) -> bool:
        if found is Found.OPEN_FOR_WRITING:
            self._actions.delay(arrival.path, WRITER_WAIT, rules.Step.AWAIT_WRITER.value)
        elif found is Found.CHANGED:
            self.changed.add(arrival.path)
        return found is Found.SAME

    @asynccontextmanager
    async def _guarding(self, arrival: Arrival | None) -> AsyncIterator[None]:
        """Set an arrival aside if its own files turn out to be damaged."""
        try:
            yield
        except DamageError as error:
            if arrival and arrival in self._arrivals:
                await self._blocking(partial(self._arrivals.set_aside, arrival, str(error)))
