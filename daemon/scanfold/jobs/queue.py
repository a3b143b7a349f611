"""Which arrivals are in the pipeline: every live one, and a few of a backlog at a time."""

import asyncio
import heapq
from collections.abc import Callable
from functools import partial

import structlog

from scanfold.disk.names import spelt
from scanfold.errors import DamageError, TroubleError
from scanfold.inbox.sightings import is_backlog
from scanfold.pipeline import Pipeline
from scanfold.state.arrival import Arrival
from scanfold.state.arrivals import SNAPSHOT, Arrivals
from scanfold.steps.work import Progress
from scanfold.threads import in_thread
from scanfold.troubles import Troubles
from scanfold.workers.tasks import Executor

LEAST_SLOTS = 16  # for a backlog; the rest of it costs no memory, and stands in no live file's way
log = structlog.get_logger()


class WorkQueue:
    """Starts the pipeline for each arrival when its turn comes."""

    def __init__(
        self, arrivals: Arrivals, pipeline: Pipeline, troubles: Troubles, executor: Executor
    ) -> None:
        self._arrivals = arrivals
        self._pipeline = pipeline
        self._troubles = troubles
        self._executor = executor
        self._backlog: list[tuple[int, str]] = []  # a heap of ranks and ids
        self._queued: set[Arrival] = set()
        self._in_slots: set[Arrival] = set()
        self._tasks: dict[Arrival, asyncio.Task[None]] = {}
        self.progress: dict[Arrival, Progress] = {}
        self.on_change: Callable[[], None] = lambda: None

    @property
    def is_busy(self) -> bool:
        """Whether any arrival is in work, or waiting for its turn."""
        return bool(self._tasks or self._queued)

    def start(self) -> None:
        """Take up what an earlier run left."""
        for arrival in sorted(self._arrivals, key=lambda one: one.order):
            if arrival.needs_work:
                self.submit(arrival)

    def submit(self, arrival: Arrival) -> None:
        """Have an arrival processed. Saying so twice does no harm."""
        if not is_backlog(arrival.rank):
            self._start(arrival, as_backlog=False)
        elif arrival not in self._queued and arrival not in self._tasks:
            self._queued.add(arrival)
            heapq.heappush(self._backlog, (arrival.rank, arrival.id))
            self._fill_slots()

    async def stop(self) -> None:
        """Break off all work. The next start goes on with it."""
        self._backlog, self._queued = [], set()
        running = list(self._tasks.values())
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    async def cancel(self, arrival: Arrival) -> None:
        """Break off the work on one arrival."""
        self._queued.discard(arrival)
        task = self._tasks.get(arrival)
        if task:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            self._tasks.pop(arrival, None)  # one that had not started yet has not done so itself
            self.progress.pop(arrival, None)
            self._free_slot(arrival)

    def _fill_slots(self) -> None:
        while self._backlog and len(self._in_slots) < max(LEAST_SLOTS, 2 * self._executor.size):
            arrival = self._arrivals.get(heapq.heappop(self._backlog)[1])
            if arrival in self._queued and arrival:
                self._in_slots.add(arrival)
                self._start(arrival, as_backlog=True)
        if not self._backlog:
            self._queued.clear()

    def _start(self, arrival: Arrival, as_backlog: bool) -> None:
        """The earlier versions under its name go first, since it may continue one of them."""
        earlier = [
            one
            for one in self._arrivals.before(arrival)
            if one in self._queued or one in self._tasks
        ]
        for one in (*earlier, arrival):
            self._queued.discard(one)
            if one in self._tasks:
                self.progress[one].is_backlog &= as_backlog
            else:
                self.progress[one] = Progress(
                    is_backlog=as_backlog, on_waiting=partial(self._free_slot, one)
                )
                self._tasks[one] = asyncio.create_task(self._serve(one))

    def _free_slot(self, arrival: Arrival) -> None:
        self._in_slots.discard(arrival)
        self._fill_slots()

    async def _serve(self, arrival: Arrival) -> None:
        name, is_due_again = spelt(arrival.place.name), False
        try:
            await self._process(arrival)
            is_due_again = arrival.needs_work and arrival in self._arrivals
        except TroubleError:  # only --once gives up; the arrival waits for the next run
            log.warning("not delivered", name=name)
        except Exception:
            log.exception("not delivered", name=name)
            why = (
                "A file is held up by a bug, which the log names. It is safe; restart to try again."
            )
            self._troubles.update("bug", [why])
        finally:
            del self._tasks[arrival], self.progress[arrival]
            self._free_slot(arrival)
            self.on_change()
        if is_due_again:
            self.submit(arrival)

    async def _process(self, arrival: Arrival) -> None:
        """Damaged work files are made anew, once. If that does not help, it is the snapshot."""
        for is_last_try in (False, True):
            self.progress[arrival].pages_read = self.progress[arrival].pages_to_read = 0
            try:
                await self._pipeline.process(arrival, self.progress[arrival])
                return
            except DamageError as error:
                if arrival not in self._arrivals:
                    return
                mend = partial(self._mend, arrival, str(error), is_last_try)
                await self._troubles.persist("keep records", partial(in_thread, mend))

    def _mend(self, arrival: Arrival, why: str, is_last_try: bool) -> None:
        if is_last_try:
            self._arrivals.set_aside(arrival, why)
        elif self._arrivals.folder(arrival).exists():
            self._arrivals.trim(arrival, keep=[SNAPSHOT])
