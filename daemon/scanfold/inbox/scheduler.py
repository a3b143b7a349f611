"""Keeping the inbox: each look lists it, and decides what is due for each path."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import PurePosixPath

import structlog

from scanfold.config import Config
from scanfold.disk.access import Access
from scanfold.disk.names import PRIVATE, spelt
from scanfold.disk.permissions import CLOSED
from scanfold.disk.stamps import Stamp
from scanfold.inbox import rules
from scanfold.inbox.actions import FIRST, LAST, Action, Actions
from scanfold.inbox.handling import Handler, Jobs
from scanfold.inbox.inbox import Inbox, Turn
from scanfold.inbox.moves import Moves
from scanfold.inbox.rules import Step
from scanfold.inbox.sightings import Sightings, is_backlog
from scanfold.inbox.survey import Listing, Surveyor
from scanfold.messages import Message, Waiting
from scanfold.model import Arrival
from scanfold.state.store import Store
from scanfold.threads import Call, in_thread
from scanfold.troubles import Troubles

GONE_LOOKS = 2  # one listing can miss a file that is moved while it is made
LIVE_PATHS = 32  # so many are looked at between the listings of a crowded inbox
DOING = {  # completes "Cannot ..."
    Step.TAKE: "copy from the inbox",
    Step.AWAIT_WRITER: "read the inbox",
    Step.GIVE_UP: "read the inbox",
    Step.RELEASE: "remove from the inbox",
}
log = structlog.get_logger()


class InboxScheduler:
    """Turns what is in the inbox into arrivals, and removes it once those are delivered."""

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
        self._surveyor = Surveyor(config.folder("inbox"))
        self._inbox = Inbox(config, store)
        self._sightings = Sightings()
        self._looking = asyncio.Lock()
        self._looks = 0
        self._next_due = math.inf
        self._absent: dict[str, int] = {}  # in how many listings in a row, by arrivals' paths
        self._trimmed: set[Arrival] = set()
        self._live_paths: deque[str] = deque(maxlen=LIVE_PATHS)
        self.on_change: Callable[[], None] = lambda: None
        self.actions = Actions(config.folder("inbox"), clock, lambda: self.on_change())
        self._handler = Handler(store, self._inbox, self.actions, jobs)
        self._moves = Moves(store.arrivals, self._handler)
        self.listing = Listing()

    async def look(self) -> float:
        """Start what is due, and return the time at which the next thing is."""
        async with self._looking:
            await self._look()
            await self._jobs.after_look(self._untaken)
        return self._next_due

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Let the actions that are under way end, and start no others meanwhile."""
        async with self._looking:
            self.actions.replace([], self.actions.delays)
            await self.actions.finish()
            yield

    def hint(self, path: str) -> None:
        """Name a file that has just been written. Any thread may call this."""
        self._live_paths.append(path)

    async def glance(self) -> None:
        """Look at the live files alone, since listing a large backlog takes too long for them."""
        async with self._looking:
            self.actions.begin_look()
            stamps = await self._surveyor.stamps(
                set(filter(self.listing.could_see, self._live_paths.copy()))
            )
            plain = {
                path: stamp for path, stamp in stamps.items() if self._moves.is_plain(path, stamp)
            }
            self._sightings.observe(plain, self._clock())
            due = (
                self._action_for(*file) for file in plain.items() if self.actions.is_free(file[0])
            )
            self.actions.add(one for one in due if one and not is_backlog(one.rank))

    async def locate(self, arrival: Arrival) -> None:
        """Bring an arrival's place up to date, just before something is made that mirrors it."""
        for _ in range(1 + GONE_LOOKS):
            if self.listing.could_see(arrival.path) or self.listing.has_closed_folder:
                refresh = Call(self._inbox.refresh, arrival)
                if not await refresh.ends() or refresh.result():
                    return
            if self._absent.get(arrival.path, 0) >= GONE_LOOKS:
                break
            await self._look_again()
        for path, stamp in self.listing.files.items():
            if stamp.inode == arrival.stamp.inode:  # it may have grown before it was moved
                await in_thread(self._inbox.narrow_to, arrival, path)
        if self.listing.has_closed_folder:  # it may have been moved into that
            place = arrival.place
            access = place.access.narrowed_by(Access(others=(CLOSED,)))
            await in_thread(self._inbox.set_access, arrival, place, access)

    def waiting(self) -> dict[str, Message]:
        """Say of each file in the inbox that is not in work why it is still there."""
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
            elif due and due.step is Step.RELEASE and latest and latest.has_failed:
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
        """Whether a file in the inbox has been delivered as it is."""
        latest, stamp = self._arrivals.latest(path), self.listing.files.get(path)
        return latest is not None and latest.is_delivered and latest.stamp == stamp

    def oldest_wait(self) -> float:
        """Seconds since the longest-waiting file that is not delivered yet last changed."""
        paths = (path for path, stamp in self.listing.files.items() if stamp.size)
        sightings = (self._sightings.get(path) for path in paths if not self.is_lingering(path))
        return max((self._clock() - one.since for one in sightings if one), default=0)

    def _untaken(self) -> list[str]:
        """Return the files that are about to become arrivals."""
        untaken = []
        for path, stamp in self.listing.files.items():
            due = rules.next_step(stamp, self._arrivals.latest(path), self._config.intake)
            is_stuck = path in self._moves.other_names or self.actions.is_in_trouble(path)
            if due and due.step is Step.TAKE and not is_stuck:
                untaken.append(path)
        return untaken

    async def _look_again(self) -> None:
        """Wait for a listing that begins from now on, and for the moves that it finds."""
        wanted = self._looks + 1
        async with self._looking:
            if self._looks < wanted:
                await self._look()
        await self.actions.finish(FIRST)

    async def _look(self) -> None:
        self._looks += 1
        self.actions.begin_look()
        listing = await self._surveyor.survey()
        began = time.thread_time()
        self._announce(listing)
        self.listing, self._next_due = listing, math.inf
        self._sightings.observe_all(listing.files, self._clock())
        self._take_stock()

        actions = [*map(self._recovery, listing.strays), *self._moves.by_identity(listing.files)]
        actions += self._moves.by_size(listing.files, self._absent, _paths_of(actions))
        claimed = _paths_of(actions) | self._moves.other_names.keys()
        for path in dict.fromkeys([*listing.files, *self._arrivals.paths()]):
            if path not in claimed and self.actions.is_free(path) and listing.could_see(path):
                action = self._next_action(path)
                if action:
                    actions.append(action)
        known = listing.files.keys() | self._arrivals.paths() | set(listing.strays)
        self.actions.replace(actions, known)
        self._troubles.update("intake", self.actions.troubles())
        listing.cost += time.thread_time() - began

    def _announce(self, listing: Listing) -> None:
        self._troubles.update("inbox", listing.troubles(self._config.folder("inbox")))
        for path in listing.litter.keys() - self.listing.litter.keys():
            log.info("left alone", name=spelt(path), why=str(listing.litter[path]))
        for path, why in self.listing.litter.items():
            if not listing.could_see(path):
                listing.litter[path] = why

    def _take_stock(self) -> None:
        listing, handler = self.listing, self._handler
        self._absent = {
            path: self._absent.get(path, 0) + self.actions.is_free(path)
            for path in self._arrivals.paths()
            if path not in listing.files and listing.could_see(path)
        }
        waiting = [arrival for arrival in self._arrivals if not arrival.is_delivered]
        self._inbox.largest_waiting = max((one.stamp.size for one in waiting), default=0)
        self._trimmed = {one for one in self._trimmed if one in self._arrivals}
        handler.changed &= listing.files.keys()
        handler.lookalikes = {
            p: s for p, s in handler.lookalikes.items() if listing.files.get(p) == s
        }

    def _recovery(self, stray: str) -> Action:
        arrival = self._arrivals.get(PurePosixPath(stray).name.removeprefix(PRIVATE))
        recover = partial(self._handler.recover, stray, arrival)
        return Action(
            arrival.path if arrival else stray, "put back a file in the inbox", recover, FIRST
        )

    def _next_action(self, path: str) -> Action | None:
        """A new version is copied first. Then the earlier ones are dealt with, then the latest."""
        stamp, versions = self.listing.files.get(path), self._arrivals.versions(path)
        action = self._action_for(path, stamp) if stamp else None
        if not versions or (action and action.rank != LAST):
            return action
        is_gone = self._absent.get(path, 0) >= GONE_LOOKS
        overtaken, spent = rules.overtaken(versions, is_gone), rules.spent(versions)
        if overtaken:
            return Action(path, "keep records", partial(self._handler.resolve, overtaken))
        if stamp and not stamp.size and versions[-1].is_unfinished:
            return self._action_for_emptied(versions[-1])
        if spent:
            return Action(path, "keep records", partial(self._handler.drop, spent))
        if any(one.is_unexamined for one in versions[:-1]):
            return None  # it may yet have to be compared with the later ones
        return self._action_for_gone(versions) if is_gone else action

    def _action_for(self, path: str, stamp: Stamp) -> Action | None:
        latest, times, handler = self._arrivals.latest(path), self._config.intake, self._handler
        due = rules.next_step(stamp, None if path in handler.changed else latest, times)
        sighting, delay = self._sightings.get(path), self.actions.delays.get(path)
        if due is None or sighting is None:
            return None
        if delay and due.step is Step.TAKE and not delay.is_trouble:
            del self.actions.delays[path]  # it was about the file as it was before
        doing = DOING[due.step]
        when = max(sighting.since + due.quiet_seconds, self.actions.not_before(path, doing))
        if when > self._clock():
            self._next_due = min(self._next_due, when)
            return None
        if due.step is Step.TAKE or latest is None:
            if not is_backlog(sighting.rank):
                self.hint(path)
            take = partial(
                handler.take, path, stamp, Turn(sighting.rank, self._epoch + sighting.since)
            )
            return Action(path, doing, take, sighting.rank)
        if due.step is Step.AWAIT_WRITER:
            has_stalled = rules.has_stalled_open(self._clock() - sighting.since, times)
            await_writer = partial(handler.await_writer, latest, has_stalled)
            return Action(path, doing, await_writer, sighting.rank)
        if due.step is Step.GIVE_UP:
            return Action(path, doing, partial(handler.give_up, latest))
        has_other_name = stamp.links > 1 and stamp.file_id in self._moves.other_names.values()
        return Action(path, doing, partial(handler.release, latest, has_other_name))

    def _action_for_emptied(self, arrival: Arrival) -> Action | None:
        """An upload has started again, or another scan's placeholder has taken the name."""
        sighting = self._sightings.get(arrival.path)
        if not arrival.was_emptied:
            return Action(
                arrival.path, "keep records", partial(self._handler.note_emptied, arrival)
            )
        if sighting and self._clock() - sighting.since >= self._config.intake.give_up_seconds:
            return Action(arrival.path, "keep records", partial(self._handler.resolve, [arrival]))
        return None

    def _action_for_gone(self, versions: tuple[Arrival, ...]) -> Action | None:
        latest, now, times = versions[-1], self._calendar(), self._config.intake
        age = 0 if latest.gone_since is None else now - latest.gone_since
        is_over = age >= rules.remembered_for(latest, self.listing.inbox, times)
        if latest.is_unfinished and latest.was_emptied:  # what was deleted was not this version
            run = partial(self._handler.resolve, [latest])
        elif latest.is_unfinished or (latest.is_delivered and is_over):
            run = partial(self._handler.drop, [latest])
        elif latest.gone_since is None:
            run = partial(self._handler.note_gone, latest, now)
        elif latest.is_delivered and age > times.linger_seconds and latest not in self._trimmed:
            self._trimmed.add(latest)
            run = partial(self._handler.trim, latest)
        else:
            return None
        return Action(latest.path, "keep records", run)


def _paths_of(actions: list[Action]) -> set[str]:
    return {path for action in actions for path in action.paths}
