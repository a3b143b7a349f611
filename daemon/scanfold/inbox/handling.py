"""The actions on one inbox path: copy its file, follow it, wait for its writer, or remove it."""

import errno
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import structlog

from scanfold.disk.names import spelt
from scanfold.disk.stamps import Stamp
from scanfold.errors import DamageError
from scanfold.inbox import rules
from scanfold.inbox.actions import Actions
from scanfold.inbox.inbox import Found, Inbox, Turn
from scanfold.messages import Waiting
from scanfold.model import Arrival, ArrivalState, Event, Touch
from scanfold.state.store import Store

WRITER_WAIT = 1.0  # seconds until we ask again whether a file is still open
UNREMOVABLE_WAIT = 600.0  # seconds until we try again to remove a file that we may not
NOT_ALLOWED = (errno.EACCES, errno.EPERM, errno.EROFS)

log = structlog.get_logger()


class Jobs(Protocol):
    """What the inbox hands its arrivals to. It knows nothing else of what becomes of them."""

    def submit(self, arrival: Arrival) -> None:
        """Have a job built and run for an arrival."""

    async def after_look(self, untaken: Callable[[], Collection[str]]) -> None:
        """Decide what depends on a whole listing. `untaken` gives the paths not yet copied."""

    async def settle_unfinished(self, arrival: Arrival) -> None:
        """Decide what becomes of an unfinished upload whose name another file has taken."""

    async def needs_redelivery(self, arrival: Arrival) -> bool:
        """True if a delivered file was written again, and its delivery has gone."""

    async def secure_bytes(self, arrival: Arrival) -> None:
        """Make sure that removing a delivered file from the inbox loses nothing."""


class Handler:
    """Carries out the actions. Each has its path to itself while it runs."""

    def __init__(self, store: Store, inbox: Inbox, actions: Actions, jobs: Jobs) -> None:
        self._store = store
        self._arrivals = store.arrivals
        self._inbox = inbox
        self._actions = actions
        self._blocking = actions.blocking
        self._jobs = jobs
        self.changed: set[str] = set()  # paths whose file differs, although its stamp may not
        self.lookalikes: dict[str, Stamp] = {}  # files with an arrival's size but other bytes

    async def take(self, path: str, stamp: Stamp, turn: Turn) -> None:
        """Copy a quiet file and submit it, unless its latest arrival has the same bytes."""
        latest = self._arrivals.latest(path)
        known = latest if latest and latest.state is not ArrivalState.RELEASED else None
        async with self._setting_aside_if_damaged(latest):
            arrival = await self._blocking(self._inbox.take, path, stamp, turn, known)
            self.changed.discard(path)
            if arrival and arrival is known and await self._jobs.needs_redelivery(arrival):
                arrival = await self._blocking(self._inbox.take, path, stamp, turn, None)
            if arrival:
                await self._start(arrival)

    async def follow(self, arrival: Arrival, path: str, stamp: Stamp) -> None:
        """Record that an arrival's file has been moved to `path`, if it is that file."""
        async with self._setting_aside_if_damaged(arrival):
            if not await self._blocking(self._inbox.follow, arrival, path):
                self.lookalikes[path] = stamp

    async def await_writer(self, arrival: Arrival, has_stalled: bool) -> None:
        """Submit a file once its writer has closed it, or has stalled for too long."""
        async with self._setting_aside_if_damaged(arrival):
            found = await self._blocking(self._inbox.compare, arrival)
            was_open = found is Found.OPEN_FOR_WRITING and has_stalled
            if was_open or self._is_unchanged(arrival, found):
                move = self._arrivals.move
                await self._blocking(move, arrival, ArrivalState.TAKEN, was_open=was_open)
                self._jobs.submit(arrival)

    async def give_up(self, arrival: Arrival) -> None:
        """Send an incomplete file on its way to failed/."""
        async with self._setting_aside_if_damaged(arrival):
            found = await self._blocking(self._inbox.compare, arrival)
            if self._is_unchanged(arrival, found):
                await self._blocking(self._arrivals.move, arrival, ArrivalState.GIVEN_UP)
                self._jobs.submit(arrival)

    async def release(self, arrival: Arrival, has_other_name: bool) -> None:
        """Remove a delivered file from the inbox, once its bytes are known to be elsewhere."""
        async with self._setting_aside_if_damaged(arrival):
            if await self._jobs.needs_redelivery(arrival):
                await self._take_again(arrival)
                return
            if arrival.unremovable and (arrival.touch is not Touch.NONE or arrival.retry):
                await self._blocking(self._inbox.restore_snapshot, arrival)
            await self._jobs.secure_bytes(arrival)
            try:
                found = await self._blocking(self._inbox.release, arrival, has_other_name)
            except OSError as error:
                if error.errno not in NOT_ALLOWED:
                    raise
                await self._leave_in_inbox(arrival, str(error.strerror))
                return
            if self._is_unchanged(arrival, found) and not has_other_name:
                earlier = self._arrivals.before(arrival)
                if all(version.is_delivered for version in earlier):
                    await self.drop(earlier)

    async def resolve(self, unfinished: Sequence[Arrival]) -> None:
        """Hand over the unfinished uploads whose name another file has taken."""
        for arrival in unfinished:
            async with self._setting_aside_if_damaged(arrival):
                await self._jobs.settle_unfinished(arrival)

    async def drop(self, arrivals: Sequence[Arrival]) -> None:
        """Remove arrivals that were delivered, or whose unfinished upload was deleted."""
        for arrival in arrivals:
            async with self._setting_aside_if_damaged(arrival):
                if arrival.is_unfinished:
                    entry = self._store.entry(arrival, Event.DROPPED, why="It was cancelled.")
                    await self._blocking(self._store.journal.append, entry)
                elif rules.was_overwritten(arrival):
                    await self._jobs.secure_bytes(arrival)
                await self._blocking(self._arrivals.drop, arrival)

    async def note_gone(self, arrival: Arrival, now: float) -> None:
        """Record that somebody else has taken an arrival's file out of the inbox."""
        async with self._setting_aside_if_damaged(arrival):
            await self._blocking(self._arrivals.update, arrival, gone_since=now)

    async def note_emptied(self, arrival: Arrival) -> None:
        """Record that an unfinished file was emptied, so that only our snapshot has its bytes."""
        async with self._setting_aside_if_damaged(arrival):
            await self._blocking(self._arrivals.update, arrival, was_emptied=True)

    async def trim(self, arrival: Arrival) -> None:
        """Delete the snapshot and work files of a delivered arrival, and keep only its record."""
        with suppress(FileNotFoundError):
            await self._blocking(self._arrivals.trim, arrival)

    async def recover(self, stray: str, arrival: Arrival | None) -> None:
        """Finish or undo a removal from the inbox that was cut short."""
        async with self._setting_aside_if_damaged(arrival):
            await self._blocking(self._inbox.recover, stray, arrival)

    async def _take_again(self, arrival: Arrival) -> None:
        turn = Turn(arrival.rank, arrival.seen)
        again = await self._blocking(self._inbox.take, arrival.path, arrival.stamp, turn, None)
        if again:
            await self._start(again)

    async def _start(self, arrival: Arrival) -> None:
        """Submit an arrival. Earlier versions that are still open go first: it may replace them."""
        earlier = self._arrivals.versions(arrival.path)[:-1]
        try:
            await self.resolve([old for old in earlier if old.state is ArrivalState.OPEN])
        finally:
            if arrival.needs_work:
                self._jobs.submit(arrival)

    async def _leave_in_inbox(self, arrival: Arrival, reason: str) -> None:
        why = Waiting.UNREMOVABLE(reason=reason)
        if not arrival.unremovable:
            log.warning("left in the inbox", name=spelt(arrival.path), why=str(why))
            await self._blocking(self._arrivals.update, arrival, unremovable=True)
            await self.trim(arrival)
        self._actions.delay(arrival.path, UNREMOVABLE_WAIT, why)

    def _is_unchanged(self, arrival: Arrival, found: Found) -> bool:
        """Return whether the file is the same. If not, arrange for the next look at it."""
        if found is Found.OPEN_FOR_WRITING:
            self._actions.delay(arrival.path, WRITER_WAIT, Waiting.HELD_OPEN())
        elif found is Found.CHANGED:
            self.changed.add(arrival.path)
        return found is Found.SAME

    @asynccontextmanager
    async def _setting_aside_if_damaged(self, arrival: Arrival | None) -> AsyncIterator[None]:
        try:
            yield
        except DamageError as error:
            if arrival and arrival in self._arrivals:
                await self._blocking(self._arrivals.set_aside, arrival, str(error))
