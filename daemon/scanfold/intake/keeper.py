"""Keeping the inbox: each look decides what is due, and clerks do it off the loop."""

import asyncio
import errno
import math
import os
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import structlog

from scanfold.config import Config
from scanfold.intake import rules
from scanfold.intake.inbox import Found, Inbox
from scanfold.intake.ledger import Ledger
from scanfold.intake.readiness import Quiet
from scanfold.intake.remnant import lives_on
from scanfold.intake.rules import Step
from scanfold.intake.survey import Listing, survey
from scanfold.storage.jobs import Job, Jobs, Stamp
from scanfold.storage.names import PRIVATE, spelt
from scanfold.troubles import Troubles, explain, next_wait

CLERKS = 4
WRITER_WAIT = 1.0  # seconds until we ask again whether a file is still open
UNREMOVABLE_WAIT = 600.0
NOT_ALLOWED = (errno.EACCES, errno.EPERM, errno.EROFS)
log = structlog.get_logger()

Chore = Callable[[], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Delay:
    until: float
    seconds: float
    why: str
    trouble: bool = False


class Keeper:
    def __init__(
        self,
        config: Config,
        jobs: Jobs,
        ledger: Ledger,
        troubles: Troubles,
        submit: Callable[[Job], None],
        clock: Callable[[], float] = time.monotonic,
        calendar: Callable[[], float] = time.time,
    ) -> None:
        self._config = config
        self._jobs = jobs
        self._ledger = ledger
        self._troubles = troubles
        self._submit = submit
        self._clock = clock
        self._calendar = calendar
        self._inbox = Inbox(config, jobs)
        self._quiet = Quiet()
        self._chores: deque[tuple[str, str, Chore]] = deque()
        self._clerks: set[asyncio.Task[None]] = set()
        self._busy: set[str] = set()
        self._outdated: set[str] = (
            set()
        )  # paths that a clerk had in hand while the listing was made
        self._delays: dict[str, Delay] = {}
        self._renamed: dict[
            int, Job
        ] = {}  # by inode: jobs whose file may lie under another name now
        self._largest = 0
        self.listing = Listing()
        self.on_change: Callable[[], None] = lambda: None

    @property
    def is_busy(self) -> bool:
        return bool(self._busy)

    async def look(self) -> float:
        """Start what is due, and return the time at which the next thing is."""
        self._outdated = set(self._busy)
        listing = await asyncio.to_thread(survey, self._config.folder("inbox"))
        began = time.thread_time()
        self._outdated |= self._busy
        self._announce(listing)
        self.listing, now = listing, self._clock()
        self._quiet.observe(listing.files, now)
        self._largest = max((job.size for job in self._ledger if not job.is_delivered), default=0)
        for stray in listing.strays:
            self._recover(stray)
        self._renamed = self._find_renamed()
        for path in self._ledger.paths():
            if path not in self._outdated and listing.could_see(path):
                self._tidy(path)
        due = [self._consider(path, stamp, now) for path, stamp in listing.files.items()]
        listing.cost += time.thread_time() - began
        return min(due, default=math.inf)

    async def settle(self) -> None:
        """Wait until the clerks have nothing to do."""
        while self._clerks:
            await asyncio.gather(*self._clerks)

    def waiting(self) -> dict[str, str]:
        """Say of each file in the inbox that is not in work why it is still there."""
        reasons = {}
        for path, stamp in self.listing.files.items():
            due = rules.next_step(stamp, job := self._ledger.latest(path), self._config.intake)
            if path in self._delays:
                reasons[path] = self._delays[path].why
            elif not stamp.size:
                reasons[path] = "empty so far"
            elif (
                due
                and due.step is Step.RELEASE
                and job
                and job.delivery
                and job.delivery.folder == "failed"
            ):
                reasons[path] = "failed; lingering in case it changes"
            elif due:
                reasons[path] = WAITING_FOR[due.step]
        return reasons

    def oldest_wait(self) -> float:
        """Seconds since the longest-waiting file that is not delivered yet last changed."""
        jobs = (
            (path, stamp, self._ledger.latest(path))
            for path, stamp in self.listing.files.items()
            if stamp.size
        )
        times = (
            self._quiet.since(path)
            for path, stamp, job in jobs
            if not (job and job.is_delivered and job.stamp == stamp)
        )
        return max((self._clock() - since for since in times if since is not None), default=0)

    def _announce(self, listing: Listing) -> None:
        inbox = self._config.folder("inbox")
        self._troubles.update(
            "inbox",
            [
                f"Cannot read {spelt(str(inbox / f))}: {why}."
                for f, why in listing.unreadable.items()
            ],
        )
        for path in listing.litter.keys() - self.listing.litter.keys():
            log.info("left alone", name=spelt(path), why=listing.litter[path])
        listing.litter |= {
            path: why for path, why in self.listing.litter.items() if not listing.could_see(path)
        }
        wanted = (
            listing.files.keys() | self._ledger.paths() | set(listing.strays)
            if self._delays
            else set()
        )
        self._delays = {path: delay for path, delay in self._delays.items() if path in wanted}
        self._troubles.update(
            "intake", {delay.why for delay in self._delays.values() if delay.trouble}
        )

    def _consider(self, path: str, stamp: Stamp, now: float) -> float:
        job = self._ledger.latest(path)
        due = rules.next_step(stamp, job, self._config.intake)
        if due is None or path in self._outdated or path in self._busy:
            return math.inf
        delay = self._delays.get(path)
        if delay and due.step is Step.TAKE and not delay.trouble:
            del self._delays[path]  # it was about the file as it was before
            delay = None
        since = self._quiet.since(path)
        when = max(
            (now if since is None else since) + due.quiet_seconds,
            delay.until if delay else -math.inf,
        )
        if when > now:
            return when
        if due.step is Step.TAKE or job is None:
            self._start(path, "copy from the inbox", partial(self._take, path, stamp))
        elif due.step is Step.GIVE_UP:
            self._start(path, "read the inbox", partial(self._give_up, job))
        else:
            self._start(path, "remove from the inbox", partial(self._release, job))
        return math.inf

    def _find_renamed(self) -> dict[int, Job]:
        untaken = {
            stamp[:3]
            for path, stamp in self.listing.files.items()
            if not (job := self._ledger.latest(path)) or job.stamp.inode != stamp.inode
        }
        return {
            job.stamp.inode: job
            for job in self._ledger
            if job.stamp[:3] in untaken and job.stage != "released"
        }

    def _tidy(self, path: str) -> None:
        """Drop the versions of a path that have no use left, and note when its file has gone."""
        versions, stamp = self._ledger.versions(path), self.listing.files.get(path)
        latest = versions[-1]
        spent = [job for job, following in pairwise(versions) if rules.is_spent(job, following)]
        if any(rules.is_overtaken(job, latest, gone=stamp is None) for job in versions[:-1]):
            self._start(
                path, "keep records", partial(self._resolve_incomplete, latest, gone=stamp is None)
            )
        if stamp is None:
            age = self._calendar() - (latest.gone_since or self._calendar())
            over = age >= rules.remembered_for(latest, self.listing.identity, self._config.intake)
            if latest.phase == "incomplete" or (latest.phase == "done" and over):
                spent.append(latest)
            elif latest.gone_since is None:
                note = partial(
                    asyncio.to_thread, self._jobs.save, latest, gone_since=self._calendar()
                )
                self._start(path, "keep records", note)
            elif (
                latest.phase == "done"
                and age > self._config.intake.linger_seconds
                and not latest.trimmed
            ):
                self._start(
                    path, "keep records", partial(asyncio.to_thread, self._jobs.trim, latest)
                )
        if spent := [job for job in spent if job is not self._renamed.get(job.stamp.inode)]:
            self._start(path, "keep records", partial(self._forget, spent))

    def _recover(self, stray: str) -> None:
        job = next((job for job in self._ledger if stray.endswith(PRIVATE + job.id)), None)
        path = job.path if job else stray
        if path not in self._outdated:
            self._start(
                path,
                "put back a file in the inbox",
                partial(asyncio.to_thread, self._inbox.recover, stray, job),
            )
            self._outdated.add(path)

    async def _take(self, path: str, stamp: Stamp) -> None:
        known = [job for job in self._ledger.versions(path)[-1:] if job.stage != "released"]
        moved = self._renamed.get(stamp.inode)
        if moved and moved.path != path and rules.may_be_renamed(moved, path, stamp):
            if moved.path in self._busy:
                return  # until the next look; clerks that waited for each other could all be stuck
            if moved in self._ledger.versions(moved.path) and moved.stage != "released":
                known.append(moved)
        was_at = {job: job.path for job in known}
        self._busy.update(was_at.values())
        try:
            job = await asyncio.to_thread(self._inbox.take, path, stamp, known, self._largest)
        finally:
            self._busy -= set(was_at.values()) - {path}
            self._outdated.update(was_at.values())
        if job in was_at:
            self._ledger.remove(job, was_at[job])
            self._ledger.add(job)
        elif job:
            self._largest = max(self._largest, job.size)
            self._ledger.add(job)
            self._submit(job)

    async def _give_up(self, job: Job) -> None:
        if self._is_unchanged(job, await asyncio.to_thread(self._inbox.compare, job)):
            await self._set_aside(job)

    async def _resolve_incomplete(self, latest: Job, gone: bool = False) -> None:
        """Mostly an upload has gone on. If another document took its name instead, it is all that is left of a scan."""
        for job in [job for job in self._ledger.versions(latest.path) if job is not latest]:
            if rules.is_overtaken(job, latest, gone):
                went_on = await asyncio.to_thread(
                    lives_on, self._jobs.source(job), self._jobs.source(latest)
                )
                await (self._forget([job]) if went_on else self._set_aside(job))

    async def _set_aside(self, job: Job) -> None:
        await asyncio.to_thread(self._jobs.save, job, given_up=True)
        self._submit(job)

    async def _release(self, job: Job) -> None:
        await self._resolve_incomplete(job)
        try:
            found = await asyncio.to_thread(self._inbox.release, job)
        except OSError as error:
            if error.errno not in NOT_ALLOWED:
                raise
            why = f"delivered, but it cannot be removed: {error.strerror}"
            if not job.unremovable:
                log.warning("left in the inbox", name=spelt(job.path), why=why)
                await asyncio.to_thread(self._jobs.save, job, unremovable=True)
                await asyncio.to_thread(self._jobs.trim, job)
            self._delays[job.path] = Delay(self._clock() + UNREMOVABLE_WAIT, UNREMOVABLE_WAIT, why)
            return
        if self._is_unchanged(job, found):
            self._ledger.remove(job, job.path)
            self._quiet.restart(job.path)
            self.listing.files.pop(job.path, None)
            earlier = self._ledger.versions(job.path)
            if all(one.phase == "done" for one in earlier):
                await self._forget([one for one in earlier if one.stamp.inode not in self._renamed])

    def _is_unchanged(self, job: Job, found: Found) -> bool:
        if found is Found.OPEN_FOR_WRITING:
            self._delays[job.path] = Delay(
                self._clock() + WRITER_WAIT, WRITER_WAIT, "held open for writing"
            )
        elif found is Found.CHANGED:
            job.stamp = job.stamp._replace(
                modified=-1
            )  # so that it is taken again, even if its stamp hides the change
            self._quiet.restart(job.path)
        return found is Found.SAME

    async def _forget(self, spent: list[Job]) -> None:
        for job in spent:
            await asyncio.to_thread(self._jobs.forget, job.id)
            job.phase = "discarded"
            self._ledger.remove(job, job.path)

    def _start(self, path: str, doing: str, chore: Chore) -> None:
        if path in self._busy or (
            path in self._delays
            and self._delays[path].until > self._clock()
            and self._delays[path].trouble
        ):
            return
        self._busy.add(path)
        self._chores.append((path, doing, chore))
        if len(self._clerks) < CLERKS:
            self._clerks.add(asyncio.create_task(self._clerk()))

    async def _clerk(self) -> None:
        try:
            while self._chores:
                await self._do(*self._chores.popleft())
        finally:
            self._clerks.discard(asyncio.current_task())
            self.on_change()

    async def _do(self, path: str, doing: str, chore: Chore) -> None:
        before = self._delays.get(path)
        try:
            await chore()
            if before and self._delays.get(path) is before:
                del self._delays[path]
        except OSError as error:
            vanished = isinstance(
                error, FileNotFoundError | NotADirectoryError
            ) and not os.path.isabs(error.filename or "/")
            wait = next_wait(before.seconds if before else 0)
            about = f"{doing} ({spelt(path)})" if isinstance(error, PermissionError) else doing
            why = "changed while it was read" if vanished else explain(about, error)
            self._delays[path] = Delay(self._clock() + wait, wait, why, trouble=not vanished)
        finally:
            self._busy.discard(path)
            self._outdated.add(path)


WAITING_FOR = {
    Step.TAKE: "still being written",
    Step.GIVE_UP: "incomplete; waiting for the rest",
    Step.RELEASE: "delivered; lingering in case more pages come",
}
