"""Polling the inbox: list it, choose the next action for each path, and queue those actions."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import PurePosixPath

import structlog

from scanfold.config import Config
from scanfold.disk.names import PRIVATE, spelt
from scanfold.disk.stamps import Stamp
from scanfold.inbox import rules
from scanfold.inbox.actions import FIRST, LAST, Action, Actions
from scanfold.inbox.files import InboxFiles, QueuePosition
from scanfold.inbox.handling import Handler, Jobs
from scanfold.inbox.listing import InboxLister, InboxListing
from scanfold.inbox.moves import Moves
from scanfold.inbox.rules import Step
from scanfold.inbox.tracker import FileTracker, is_backlog
from scanfold.messages import Message, Waiting
from scanfold.model import Arrival
from scanfold.state.store import Store
from scanfold.threads import Call, in_thread
from scanfold.troubles import Troubles

GONE_LISTINGS = 2  # a file is gone once so many in a row lack it; one can miss a moving file
LIVE_PATHS = 32  # so many recent files are checked between the listings of a crowded inbox
DOING = {  # completes "Cannot ..."
    Step.TAKE: "copy from the inbox",
    Step.AWAIT_WRITER: "read the inbox",
    Step.GIVE_UP: "read the inbox",
    Step.REMOVE: "remove from the inbox",
}
KEEP_RECORDS = "keep records"  # the same, for the actions that mainly change our own state
log = structlog.get_logger()


class InboxScheduler:
    """Turns inbox files into arrivals, and removes the files once they have been delivered."""

    def __init__(
        self,
        config: Config,
        store: Store,
        jobs: Jobs,
        troubles: Troubles,
        clock: Callable[[], float] = time.monotonic,
        calendar: Callable[[], float] = time.time,
    ) -> None:
        self._config = config
        self._arrivals = store.arrivals
        self._troubles = troubles
        self._clock = clock
        self._calendar = calendar
        self._epoch = calendar() - clock()
        self._jobs = jobs
        self._lister = InboxLister(config.folder("inbox"))
        self._inbox = InboxFiles(config, store)
        self._tracker = FileTracker()
        self._polling = asyncio.Lock()
        self._polls = 0
        self._next_due = math.inf
        self._absent: dict[str, int] = {}  # by path: how many listings in a row have lacked it
        self._trimmed: set[Arrival] = set()
        self._live_paths: deque[str] = deque(maxlen=LIVE_PATHS)
        self.on_change: Callable[[], None] = lambda: None
        self.actions = Actions(config.folder("inbox"), clock, lambda: self.on_change())
        self._handler = Handler(store, self._inbox, self.actions, jobs)
        self._moves = Moves(store.arrivals, self._handler)
        self.listing = InboxListing()

    async def poll(self) -> float:
        """List the inbox and start the actions that are due. Return when the next one is due."""
        async with self._polling:
            await self._poll()
        return self._next_due

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Wait for the running actions to end, and start no others until the block is left."""
        async with self._polling:
            self.actions.replace([], self.actions.delays)
            await self.actions.finish()
            yield

    def note_live_file(self, path: str) -> None:
        """Have `poll_live_files` check a file that was just written. Any thread may call this."""
        self._live_paths.append(path)

    async def poll_live_files(self) -> None:
        """Poll only the recently written files, since listing a large backlog takes long."""
        async with self._polling:
            self.actions.begin_listing()
            paths = {path for path in self._live_paths.copy() if self.listing.could_see(path)}
            stamps = await self._lister.stamps(paths)
            files = {
                path: stamp
                for path, stamp in stamps.items()
                if self._moves.needs_no_matching(path, stamp)
            }
            self._tracker.observe(files, self._clock())
            due = [
                self._action_for(path, stamp)
                for path, stamp in files.items()
                if self.actions.is_up_to_date(path)
            ]
            self.actions.add(action for action in due if action and not is_backlog(action.rank))

    async def locate(self, arrival: Arrival) -> None:
        """Update where an arrival's file lies and who may read it. Call this before a delivery.

        If the file cannot be found, the arrival gets the restrictions of wherever it may be now.
        """
        for _ in range(1 + GONE_LISTINGS):
            if self.listing.could_see(arrival.path) or self.listing.has_closed_folder:
                refresh = Call(self._inbox.refresh_access, arrival)
                if not await refresh.ends() or refresh.result():
                    return
            if self._absent.get(arrival.path, 0) >= GONE_LISTINGS:
                break
            await self._poll_again()
        for path, stamp in self.listing.files.items():
            if stamp.inode == arrival.stamp.inode:  # it may have grown before it was moved
                await in_thread(self._inbox.narrow_to, arrival, path)
        if self.listing.has_closed_folder:  # it may have been moved into that
            await in_thread(self._inbox.make_private, arrival)

    def waiting(self) -> dict[str, Message]:
        """Return why each inbox file is still there, except for those whose job is running."""
        reasons = {}
        for path, stamp in self.listing.files.items():
            latest = self._arrivals.latest(path)
            due = rules.next_step(stamp, latest, self._config.intake)
            if path in self.actions.delays:
                reasons[path] = self.actions.delays[path].why
            elif not stamp.size:
                reasons[path] = Waiting.EMPTY()
            elif path in self._moves.other_names:
                reasons[path] = Waiting.OTHER_NAME()
            elif due and due.step is Step.REMOVE and latest and latest.has_failed:
                reasons[path] = Waiting.LINGERING_AFTER_FAILURE()
            elif due:
                reasons[path] = due.step.value()
        return reasons

    def not_taken(self) -> set[str]:
        """Return the files in the inbox that are no documents, are empty, or cannot be read."""
        empty = (path for path, stamp in self.listing.files.items() if not stamp.size)
        stuck = (path for path in self.actions.delays if not self.is_lingering(path))
        return {*self.listing.left_alone(), *empty, *stuck}

    def is_lingering(self, path: str) -> bool:
        """Whether an inbox file has been delivered, and only waits to be removed."""
        latest, stamp = self._arrivals.latest(path), self.listing.files.get(path)
        return latest is not None and latest.is_delivered and latest.stamp == stamp

    def oldest_wait(self) -> float:
        """Return the longest time, in seconds, that an undelivered file has lain unchanged."""
        paths = (path for path, stamp in self.listing.files.items() if stamp.size)
        files = (self._tracker.get(path) for path in paths if not self.is_lingering(path))
        return max((self._clock() - file.since for file in files if file), default=0)

    def _untaken(self) -> list[str]:
        """Return the files that are about to become arrivals."""
        untaken = []
        for path, stamp in self.listing.files.items():
            due = rules.next_step(stamp, self._arrivals.latest(path), self._config.intake)
            is_stuck = path in self._moves.other_names or self.actions.is_in_trouble(path)
            if due and due.step is Step.TAKE and not is_stuck:
                untaken.append(path)
        return untaken

    async def _poll_again(self) -> None:
        """Wait for a listing that begins from now on, and for the moves that it finds."""
        wanted = self._polls + 1
        async with self._polling:
            if self._polls < wanted:
                await self._poll()
        await self.actions.finish(FIRST)

    async def _poll(self) -> None:
        """List the inbox, and replace the queue with at most one action for each path."""
        self._polls += 1
        self.actions.begin_listing()
        listing = await self._lister.list_all()
        began = time.thread_time()
        self._report_unusable(listing)
        self.listing, self._next_due = listing, math.inf
        self._tracker.observe_all(listing.files, self._clock())
        self._update_bookkeeping()

        actions = [
            *map(self._recovery_action, listing.half_removed),
            *self._moves.by_identity(listing.files),
        ]
        actions += self._moves.by_size(listing.files, self._absent, _paths_of(actions))
        claimed = _paths_of(actions) | self._moves.other_names.keys()
        for path in dict.fromkeys([*listing.files, *self._arrivals.paths()]):
            if path not in claimed and self.actions.is_up_to_date(path) and listing.could_see(path):
                action = self._next_action(path)
                if action:
                    actions.append(action)
        known = listing.files.keys() | self._arrivals.paths() | set(listing.half_removed)
        self.actions.replace(actions, known)
        self._troubles.update("intake", self.actions.troubles())
        listing.cost += time.thread_time() - began
        await self._jobs.after_listing(self._untaken)

    def _report_unusable(self, listing: InboxListing) -> None:
        """Report the paths that cannot be read, and log each ignored file once."""
        self._troubles.update("inbox", listing.troubles(self._config.folder("inbox")))
        for path in listing.ignored.keys() - self.listing.ignored.keys():
            log.info("left alone", name=spelt(path), why=str(listing.ignored[path]))
        for path, why in self.listing.ignored.items():
            if not listing.could_see(path):
                listing.ignored[path] = why

    def _update_bookkeeping(self) -> None:
        """Count the missing files, and forget what was noted about files that have changed."""
        listing, handler = self.listing, self._handler
        self._absent = {
            path: self._absent.get(path, 0) + self.actions.is_up_to_date(path)
            for path in self._arrivals.paths()
            if path not in listing.files and listing.could_see(path)
        }
        waiting = [arrival for arrival in self._arrivals if not arrival.is_delivered]
        self._inbox.largest_waiting = max((arrival.stamp.size for arrival in waiting), default=0)
        self._trimmed = {arrival for arrival in self._trimmed if arrival in self._arrivals}
        handler.changed &= listing.files.keys()
        handler.lookalikes = {
            path: stamp
            for path, stamp in handler.lookalikes.items()
            if listing.files.get(path) == stamp
        }

    def _recovery_action(self, private_path: str) -> Action:
        arrival = self._arrivals.get(PurePosixPath(private_path).name.removeprefix(PRIVATE))
        path, doing = arrival.path if arrival else private_path, "put back a file in the inbox"
        return Action(path, doing, lambda: self._handler.recover(private_path, arrival), FIRST)

    def _next_action(self, path: str) -> Action | None:
        """Return the most urgent action for a path, if any is due.

        Copying a new version comes first, then clearing away earlier versions, then the latest.
        """
        stamp, versions = self.listing.files.get(path), self._arrivals.versions(path)
        action = self._action_for(path, stamp) if stamp else None
        if not versions or (action and action.rank != LAST):
            return action
        is_gone = self._absent.get(path, 0) >= GONE_LISTINGS
        if unfinished := rules.versions_to_settle(versions, is_gone):
            return Action(path, KEEP_RECORDS, lambda: self._handler.settle_unfinished(unfinished))
        if stamp and not stamp.size and versions[-1].is_unfinished:
            return self._action_for_emptied(versions[-1])
        if obsolete := rules.obsolete_versions(versions):
            return Action(path, KEEP_RECORDS, lambda: self._handler.drop(obsolete))
        if any(version.is_unexamined for version in versions[:-1]):
            return None  # it may yet have to be compared with the later ones
        return self._action_for_gone(versions[-1]) if is_gone else action

    def _action_for(self, path: str, stamp: Stamp) -> Action | None:
        """Return the action for the file that is at a path now. If that is due later, note when."""
        latest, times, handler = self._arrivals.latest(path), self._config.intake, self._handler
        due = rules.next_step(stamp, None if path in handler.changed else latest, times)
        tracked, delay = self._tracker.get(path), self.actions.delays.get(path)
        if due is None or tracked is None:
            return None
        if delay and due.step is Step.TAKE and not delay.is_trouble:
            del self.actions.delays[path]  # the delay was for the file's previous version
        doing = DOING[due.step]
        when = max(tracked.since + due.quiet_seconds, self.actions.not_before(path, doing))
        if when > self._clock():
            self._next_due = min(self._next_due, when)
            return None
        if due.step is Step.TAKE or latest is None:
            if not is_backlog(tracked.rank):
                self.note_live_file(path)
            position = QueuePosition(tracked.rank, self._epoch + tracked.since)
            return Action(path, doing, lambda: handler.take(path, stamp, position), tracked.rank)
        if due.step is Step.AWAIT_WRITER:
            has_stalled = rules.has_stalled_open(self._clock() - tracked.since, times)
            return Action(
                path, doing, lambda: handler.await_writer(latest, has_stalled), tracked.rank
            )
        if due.step is Step.GIVE_UP:
            return Action(path, doing, lambda: handler.give_up(latest))
        has_other_name = stamp.links > 1 and stamp.file_id in self._moves.other_names.values()
        return Action(path, doing, lambda: handler.remove(latest, has_other_name))

    def _action_for_emptied(self, arrival: Arrival) -> Action | None:
        """Return the action for an unfinished upload whose file is now empty.

        Either the upload has started again, or another scan's placeholder has taken the name.
        """
        path, handler = arrival.path, self._handler
        tracked = self._tracker.get(path)
        if not arrival.was_emptied:
            return Action(path, KEEP_RECORDS, lambda: handler.update(arrival, was_emptied=True))
        if tracked and self._clock() - tracked.since >= self._config.intake.give_up_seconds:
            return Action(path, KEEP_RECORDS, lambda: handler.settle_unfinished([arrival]))
        return None

    def _action_for_gone(self, latest: Arrival) -> Action | None:
        """Return the action for an arrival whose file is no longer in the inbox."""
        path, handler = latest.path, self._handler
        now, times = self._calendar(), self._config.intake
        age = 0 if latest.gone_since is None else now - latest.gone_since
        is_over = age >= rules.remembered_for(latest, self.listing.inbox, times)
        if latest.is_unfinished and latest.was_emptied:  # what was deleted was not this version
            return Action(path, KEEP_RECORDS, lambda: handler.settle_unfinished([latest]))
        if latest.is_unfinished or (latest.is_delivered and is_over):
            return Action(path, KEEP_RECORDS, lambda: handler.drop([latest]))
        if latest.gone_since is None:
            return Action(path, KEEP_RECORDS, lambda: handler.update(latest, gone_since=now))
        if latest.is_delivered and age > times.linger_seconds and latest not in self._trimmed:
            self._trimmed.add(latest)
            return Action(path, KEEP_RECORDS, lambda: handler.trim(latest))
        return None


def _paths_of(actions: list[Action]) -> set[str]:
    return {path for action in actions for path in action.paths}
