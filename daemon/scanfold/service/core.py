"""The daemon's parts, wired together. The supervisor drives them by real time and events."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import structlog

from scanfold.config import Config
from scanfold.deliver import pruning
from scanfold.deliver.deliverer import Deliverer
from scanfold.deliver.folders import OutputFolders
from scanfold.deliver.leftovers import LeftoverReports
from scanfold.disk import durable, layout
from scanfold.disk.names import spelt
from scanfold.errors import TroubleError
from scanfold.followers.hook import Hook
from scanfold.followers.notices import all_notices
from scanfold.followers.to_check.to_check import ToCheck
from scanfold.inbox.scheduler import InboxScheduler
from scanfold.jobs.halves import waiting_halves
from scanfold.jobs.queue import WorkQueue
from scanfold.pipeline import Pipeline
from scanfold.service.status import LISTED, State, Working, listed
from scanfold.state.arrival import Arrival
from scanfold.state.store import Store
from scanfold.steps.work import Progress
from scanfold.threads import in_thread
from scanfold.tools.forget import requests
from scanfold.troubles import Troubles, explain
from scanfold.workers.tasks import Executor

STOP_SECONDS = 5  # for a delivery that is under way to end
log = structlog.get_logger()


class Core:
    """Everything between the inbox and the output folders."""

    def __init__(
        self,
        config: Config,
        executor: Executor,
        troubles: Troubles,
        scratch: Path,
        clock: Callable[[], float] = time.monotonic,
        calendar: Callable[[], float] = time.time,
        once: bool = False,
    ) -> None:
        self.config = config
        self.troubles = troubles
        self._scratch = scratch
        self.store = store = Store(config.folder("state"), calendar)
        self._folders = OutputFolders(config)
        self.deliverer = deliverer = Deliverer(config, store, self._folders, troubles)
        pipeline = Pipeline(config, store, deliverer, executor, troubles, scratch, calendar)
        self.queue = WorkQueue(store.arrivals, pipeline, troubles, executor)
        self.scheduler = InboxScheduler(
            config,
            store,
            deliverer,
            troubles,
            self.queue.submit,
            clock,
            calendar,
            may_wait=not once,
        )
        deliverer.locate = self.scheduler.locate
        self._leftovers = LeftoverReports(config.folder("state"), store.journal, self._folders)
        self._to_check = ToCheck(config, store.journal, self._folders, executor, calendar)
        self.hook = Hook(config, store.journal, self._folders, calendar)
        self.notices = all_notices(config, store.journal, calendar)

    @property
    def is_busy(self) -> bool:
        """Whether anything is being done with a file."""
        return self.scheduler.actions.is_busy or self.queue.is_busy

    async def start(self) -> None:
        """Look first, so that what the last run left is delivered from where it lies now."""
        self._folders.learn_mounts()
        await self.scheduler.look()
        with suppress(OSError):
            await self.forget()
        self.queue.start()

    async def stop(self) -> None:
        """Break off all work, but let a delivery that is under way end."""
        await self.scheduler.actions.stop()
        await self.queue.stop()
        with suppress(TimeoutError):
            async with asyncio.timeout(STOP_SECONDS):
                await self._folders.finish()

    async def follow_journal(self) -> None:
        """Let each follower of the journal catch up. One that fails tries again next time."""
        with suppress(OSError, TroubleError):
            await self._leftovers.catch_up()
        await in_thread(self.store.arrivals.sweep)

    async def keep_to_check(self) -> None:
        """Bring to-check/ up to date."""
        try:
            troubles = await self._to_check.catch_up(self._not_taken())
        except (OSError, TroubleError) as error:
            troubles = {explain(f"keep {self.config.folder('to_check')}", error)}
        self.troubles.update("to-check", troubles)

    def _not_taken(self) -> set[str]:
        """Return the files in the inbox that are no documents, are empty, or cannot be read."""
        scheduler = self.scheduler
        empty = (path for path, stamp in scheduler.listing.files.items() if not stamp.size)
        stuck = (path for path in scheduler.actions.delays if not scheduler.is_lingering(path))
        return {*scheduler.listing.left_alone(), *empty, *stuck}

    async def forget(self) -> None:
        """Carry out the requests that `scanfold forget` has left."""
        state, arrivals = self.config.folder("state"), self.store.arrivals
        folders = self.config.folder("inbox"), list(map(self.config.folder, layout.OUTPUTS))
        for path, request in await in_thread(lambda: list(requests.waiting(state))):
            async with self.scheduler.paused():
                for arrival in filter(request.cancels, arrivals):
                    await self.queue.cancel(arrival)
                    await in_thread(partial(durable.remove_tree, self._scratch / arrival.id))
                await self._folders.finish()
                if await in_thread(partial(requests.carry_out, request, self.store, *folders)):
                    await in_thread(path.unlink)

    async def keep_house(self) -> None:
        """Do the hourly work."""
        try:
            removed = await pruning.prune(self.store.journal, self._folders, self.config)
        except (OSError, TroubleError) as error:
            log.warning("housekeeping failed", why=explain("prune originals", error))
            return
        if removed:
            log.info("originals pruned", files=removed)

    def state(self) -> State:
        """Return what is going on."""
        reasons, left_alone = self.scheduler.waiting(), self.scheduler.listing.left_alone()
        reasons |= waiting_halves(self.store.arrivals)
        lingering = set(filter(self.scheduler.is_lingering, reasons))
        waiting = sorted(reasons, key=lambda path: (path in lingering, path))[:LISTED]
        in_work = [arrival for arrival in self.store.arrivals if arrival.needs_work]
        in_work.sort(key=lambda arrival: arrival not in self.queue.progress)
        return State(
            troubles=[spelt(trouble) for trouble in self.troubles.current],
            waiting=listed({path: reasons[path] for path in waiting}),
            working=[self._working(arrival) for arrival in in_work[:LISTED]],
            left_alone=listed(left_alone),
            left_alone_count=len(left_alone),
            arriving_count=len(reasons) - len(lingering),
            lingering_count=len(lingering),
            working_count=len(in_work),
            queued_count=len(in_work) - sum(one in self.queue.progress for one in in_work),
            unsent=[one.complaint for one in self.notices if one.complaint],
        )

    def _working(self, arrival: Arrival) -> Working:
        progress = self.queue.progress.get(arrival) or Progress()
        return Working(
            name=spelt(arrival.place.name),
            step=progress.step,
            pages_read=progress.pages_read,
            pages_to_read=progress.pages_to_read,
        )
