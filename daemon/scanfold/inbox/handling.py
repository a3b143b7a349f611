"""The steps of each action on an inbox path: copy its file, follow it, wait, or remove it."""

import errno
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import structlog

from scanfold.disk.names import spelt
from scanfold.disk.stamps import Stamp
from scanfold.errors import DamageError
from scanfold.events import Event
from scanfold.inbox import rules
from scanfold.inbox.actions import Actions
from scanfold.inbox.files import CopyComparison, InboxFiles, QueuePosition
from scanfold.messages import Waiting
from scanfold.model import Arrival, ArrivalState, Touch
from scanfold.state.store import Store

WRITER_WAIT = 1.0  # seconds until we ask again whether a file is still open
UNREMOVABLE_WAIT = 600.0  # seconds until we try again to remove a file after we were refused
NOT_ALLOWED = (errno.EACCES, errno.EPERM, errno.EROFS)

log = structlog.get_logger()


class Jobs(Protocol):
    """What the inbox needs from the rest of the daemon. `jobs.intake.Intake` implements it."""

    def submit(self, arrival: Arrival) -> None:
        """Have a job built and run for an arrival."""

    async def after_listing(self, untaken: Callable[[], Collection[str]]) -> None:
        """Do the work that needs a whole listing. `untaken` returns the paths not yet copied."""

    async def settle_unfinished(self, arrival: Arrival) -> None:
        """Decide what becomes of an unfinished upload whose name another file has taken."""

    async def needs_redelivery(self, arrival: Arrival) -> bool:
        """True if a delivered file was written again, and its delivery has gone."""

    async def secure_bytes(self, arrival: Arrival) -> None:
        """Keep a delivered file in originals/ if the inbox may hold its last copy."""


class Handler:
    """Carries out the actions. No two of them run on the same path at once."""

    def __init__(self, store: Store, inbox: InboxFiles, actions: Actions, jobs: Jobs) -> None:
        self._store = store
        self._arrivals = store.arrivals
        self._inbox = inbox
        self._actions = actions
        self._blocking = actions.blocking
        self._jobs = jobs
        self.changed: set[str] = set()  # paths to copy again, even if their stamp is the same
        self.lookalikes: dict[str, Stamp] = {}  # files that seemed to be moved ones, and are not

    async def take(self, path: str, stamp: Stamp, position: QueuePosition) -> None:
        """Copy a file that has stopped changing and submit it, unless we have its bytes already."""
        latest = self._arrivals.latest(path)
        known = latest if latest and latest.state is not ArrivalState.RELEASED else None
        async with self._setting_aside_if_damaged(latest):
            arrival = await self._blocking(self._inbox.take, path, stamp, position, known)
            self.changed.discard(path)
            if arrival and arrival is known and await self._jobs.needs_redelivery(arrival):
                arrival = await self._blocking(self._inbox.take, path, stamp, position, None)
            if arrival:
                await self._submit_new(arrival)

    async def follow(self, arrival: Arrival, path: str, stamp: Stamp) -> None:
        """Record that an arrival's file has been moved to `path`, if it is that file."""
        async with self._setting_aside_if_damaged(arrival):
            is_same_file = await self._blocking(self._inbox.follow, arrival, path)
            if not is_same_file:
                self.lookalikes[path] = stamp

    async def await_writer(self, arrival: Arrival, has_stalled: bool) -> None:
        """Submit a file once its writer has closed it, or has stalled for too long."""
        async with self._setting_aside_if_damaged(arrival):
            comparison = await self._blocking(self._inbox.compare, arrival)
            was_open = comparison is CopyComparison.OPEN_FOR_WRITING and has_stalled
            if not was_open:
                self._note_comparison(arrival, comparison)
            if was_open or comparison is CopyComparison.SAME:
                move = self._arrivals.move
                await self._blocking(move, arrival, ArrivalState.TAKEN, was_open=was_open)
                self._jobs.submit(arrival)

    async def give_up(self, arrival: Arrival) -> None:
        """Submit an incomplete file whose rest never came, so that it goes to failed/."""
        async with self._setting_aside_if_damaged(arrival):
            comparison = await self._blocking(self._inbox.compare, arrival)
            self._note_comparison(arrival, comparison)
            if comparison is CopyComparison.SAME:
                await self._blocking(self._arrivals.move, arrival, ArrivalState.GIVEN_UP)
                self._jobs.submit(arrival)

    async def remove(self, arrival: Arrival, has_other_name: bool) -> None:
        """Remove a delivered file from the inbox, once its bytes are known to be elsewhere."""
        async with self._setting_aside_if_damaged(arrival):
            if await self._jobs.needs_redelivery(arrival):
                await self._take_again(arrival)
                return
            if arrival.unremovable and (arrival.touch is not Touch.NONE or arrival.retry):
                await self._blocking(self._inbox.restore_snapshot, arrival)
            await self._jobs.secure_bytes(arrival)
            try:
                comparison = await self._blocking(self._inbox.remove, arrival, has_other_name)
            except OSError as error:
                if error.errno not in NOT_ALLOWED:
                    raise
                await self._leave_in_inbox(arrival, str(error.strerror))
                return
            self._note_comparison(arrival, comparison)
            if comparison is CopyComparison.SAME and not has_other_name:
                earlier = self._arrivals.before(arrival)
                if all(version.is_delivered for version in earlier):
                    await self.drop(earlier)

    async def settle_unfinished(self, unfinished: Sequence[Arrival]) -> None:
        """Have `Jobs` drop, keep or deliver unfinished uploads that were overwritten."""
        for arrival in unfinished:
            async with self._setting_aside_if_damaged(arrival):
                await self._jobs.settle_unfinished(arrival)

    async def drop(self, arrivals: Sequence[Arrival]) -> None:
        """Delete the records and snapshots of delivered arrivals, or of cancelled uploads."""
        for arrival in arrivals:
            async with self._setting_aside_if_damaged(arrival):
                if arrival.is_unfinished:
                    entry = self._store.entry(arrival, Event.DROPPED, why="It was cancelled.")
                    await self._blocking(self._store.journal.append, entry)
                elif rules.was_overwritten(arrival):
                    await self._jobs.secure_bytes(arrival)
                await self._blocking(self._arrivals.drop, arrival)

    async def update(self, arrival: Arrival, **changes: object) -> None:
        """Save changes to an arrival's record."""
        async with self._setting_aside_if_damaged(arrival):
            await self._blocking(self._arrivals.update, arrival, **changes)

    async def trim(self, arrival: Arrival) -> None:
        """Delete the snapshot and work files of a delivered arrival, and keep only its record."""
        with suppress(FileNotFoundError):
            await self._blocking(self._arrivals.trim, arrival)

    async def recover(self, private_path: str, arrival: Arrival | None) -> None:
        """Finish or undo a removal from the inbox that was cut short."""
        async with self._setting_aside_if_damaged(arrival):
            await self._blocking(self._inbox.recover, private_path, arrival)

    async def _take_again(self, arrival: Arrival) -> None:
        """Copy a delivered file as a new arrival, so that it is delivered once more."""
        position = QueuePosition(arrival.rank, arrival.seen)
        again = await self._blocking(self._inbox.take, arrival.path, arrival.stamp, position, None)
        if again:
            await self._submit_new(again)

    async def _submit_new(self, arrival: Arrival) -> None:
        """Submit a newly copied arrival.

        Earlier versions that were still open for writing are settled first, because the new one may
        replace their results.
        """
        earlier = self._arrivals.versions(arrival.path)[:-1]
        try:
            await self.settle_unfinished([old for old in earlier if old.state is ArrivalState.OPEN])
        finally:
            if arrival.needs_work:
                self._jobs.submit(arrival)

    async def _leave_in_inbox(self, arrival: Arrival, reason: str) -> None:
        """Log once that we may not delete a delivered file, free its snapshot, and try later."""
        why = Waiting.UNREMOVABLE(reason=reason)
        if not arrival.unremovable:
            log.warning("left in the inbox", name=spelt(arrival.path), why=str(why))
            await self._blocking(self._arrivals.update, arrival, unremovable=True)
            await self.trim(arrival)
        self._actions.delay(arrival.path, UNREMOVABLE_WAIT, why)

    def _note_comparison(self, arrival: Arrival, comparison: CopyComparison) -> None:
        """Wait again for a file that is still open, or have a changed file copied again."""
        if comparison is CopyComparison.OPEN_FOR_WRITING:
            self._actions.delay(arrival.path, WRITER_WAIT, Waiting.HELD_OPEN())
        elif comparison is CopyComparison.CHANGED:
            self.changed.add(arrival.path)

    @asynccontextmanager
    async def _setting_aside_if_damaged(self, arrival: Arrival | None) -> AsyncIterator[None]:
        """Move an arrival to damaged/ if the block finds its record or snapshot damaged."""
        try:
            yield
        except DamageError as error:
            if arrival and arrival in self._arrivals:
                await self._blocking(self._arrivals.set_aside, arrival, str(error))
