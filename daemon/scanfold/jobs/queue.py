"""Which arrivals are in work: every live one at once, and those of a backlog a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import partial

import structlog

from scanfold.concurrency import Slots, cancel
from scanfold.disk.names import spelt
from scanfold.errors import TroubleError
from scanfold.inbox.tracker import is_backlog
from scanfold.messages import Trouble
from scanfold.model import Arrival
from scanfold.state.arrivals import Arrivals
from scanfold.steps.work import Progress
from scanfold.troubles import Troubles
from scanfold.workers.executor import Executor

LEAST_SLOTS = 16  # for a backlog; the rest of it needs little memory, and delays no live file
RunJob = Callable[[Arrival, Progress], Awaitable[None]]

log = structlog.get_logger()


class JobQueue:
    """Runs each arrival's job when its turn comes."""

    def __init__(self, arrivals: Arrivals, troubles: Troubles, executor: Executor) -> None:
        self._arrivals = arrivals
        self._troubles = troubles
        self._run_job: RunJob | None = None
        self._slots = Slots(lambda: max(LEAST_SLOTS, 2 * executor.size))
        self._queued: set[Arrival] = set()
        self._in_slots: set[Arrival] = set()
        self._tasks: dict[Arrival, asyncio.Task[None]] = {}
        self.progress: dict[Arrival, Progress] = {}
        self.on_change: Callable[[], None] = lambda: None

    @property
    def is_busy(self) -> bool:
        """Whether any arrival is in work, or waiting for its turn."""
        return bool(self._tasks or self._queued)

    def start(self, run_job: RunJob) -> None:
        """Begin to run jobs, first for the arrivals that need work already."""
        self._run_job = run_job
        for arrival in sorted(self._arrivals, key=lambda arrival: arrival.order):
            if arrival.needs_work:
                self.submit(arrival)

    def submit(self, arrival: Arrival) -> None:
        """Queue an arrival. Doing so twice, or before `start`, does no harm."""
        if self._run_job is None:
            return
        if not is_backlog(arrival.rank):
            self._start(arrival, as_backlog=False)
        elif arrival not in self._queued and arrival not in self._tasks:
            self._queued.add(arrival)
            self._slots.request((arrival.rank, arrival.id), partial(self._take_slot, arrival))
            self._slots.hand_out()

    async def stop(self) -> None:
        """Break off all work. The next start goes on with it."""
        self._run_job = None
        self._slots.clear()
        self._queued.clear()
        await cancel(self._tasks.values())

    async def wait_for(self, arrivals: Iterable[Arrival], seconds: float | None) -> None:
        """Wait until the work on some arrivals has ended, but no longer than `seconds`."""
        running = [self._tasks[arrival] for arrival in arrivals if arrival in self._tasks]
        if running:
            await asyncio.wait(running, timeout=seconds)

    async def cancel(self, arrival: Arrival) -> None:
        """Break off the work on one arrival."""
        self._queued.discard(arrival)
        if arrival in self._tasks:
            await cancel([self._tasks[arrival]])
            self._end(arrival)  # a task that had not begun to run has not done this itself

    def _take_slot(self, arrival: Arrival) -> bool:
        is_wanted = arrival in self._queued and arrival in self._arrivals
        self._queued.discard(arrival)
        if is_wanted:
            self._in_slots.add(arrival)
            self._start(arrival, as_backlog=True)
        return is_wanted

    def _free_slot(self, arrival: Arrival) -> None:
        if arrival in self._in_slots:
            self._in_slots.remove(arrival)
            self._slots.release()

    def _start(self, arrival: Arrival, as_backlog: bool) -> None:
        """Start an arrival, and first any queued earlier versions, since it may continue one."""
        earlier = self._arrivals.before(arrival)
        unfinished = [old for old in earlier if old in self._queued or old in self._tasks]
        for version in (*unfinished, arrival):
            self._queued.discard(version)
            if version in self._tasks:
                self.progress[version].is_backlog &= as_backlog
            else:
                on_waiting = partial(self._free_slot, version)
                self.progress[version] = Progress(is_backlog=as_backlog, on_waiting=on_waiting)
                self._tasks[version] = asyncio.create_task(self._serve(version))

    def _end(self, arrival: Arrival) -> None:
        self._tasks.pop(arrival, None)
        self.progress.pop(arrival, None)
        self._free_slot(arrival)

    async def _serve(self, arrival: Arrival) -> None:
        assert self._run_job
        name, is_due_again = spelt(arrival.place.name), False
        try:
            await self._run_job(arrival, self.progress[arrival])
            is_due_again = arrival.needs_work and arrival in self._arrivals
        except TroubleError:  # only --once gives up; the arrival waits for the next run
            log.warning("not delivered", name=name)
        except Exception:
            log.exception("not delivered", name=name)
            self._troubles.update("bug", [Trouble.FILE_HELD_UP_BY_BUG()])
        finally:
            self._end(arrival)
            self.on_change()
        if is_due_again:
            self.submit(arrival)
