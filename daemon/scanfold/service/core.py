"""The daemon's parts, wired together. The supervisor drives them by real time and events."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from scanfold.catalogue.history import first_delivery_of
from scanfold.catalogue.warnings import EarlierDocuments
from scanfold.config import Config
from scanfold.deliver.deliverer import Deliverer
from scanfold.deliver.folders import OutputFolders
from scanfold.disk.names import spelt
from scanfold.followers.to_check.to_do_list import is_done
from scanfold.inbox.scheduler import InboxScheduler
from scanfold.jobs.builder import JobBuilder
from scanfold.jobs.intake import JobIntake
from scanfold.jobs.pairing import Collator, waiting_halves
from scanfold.jobs.queue import JobQueue
from scanfold.jobs.runner import JobRunner
from scanfold.model import Arrival
from scanfold.service.followers import Followers
from scanfold.state.status import LISTED, State, Working, listed
from scanfold.state.store import Store
from scanfold.steps.compare import Comparer
from scanfold.steps.deliver import DeliveryStep
from scanfold.steps.work import Progress
from scanfold.threads import in_thread
from scanfold.troubles import Troubles
from scanfold.workers.executor import Executor

STOP_SECONDS = 5  # for a delivery that is under way to end


class Core:
    """Everything between the inbox and the output folders.

    `clock` measures how long something takes, and `calendar` tells the date, which may jump.
    """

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
        state = config.folder("state")
        self.troubles = troubles
        self.store = store = Store(state, calendar)
        self._folders = folders = OutputFolders(config)
        find_repeat = partial(first_delivery_of, state, store.journal)
        self.deliverer = Deliverer(config, store, folders, find_repeat)

        self.queue = JobQueue(store.arrivals, troubles, executor)
        collator = Collator(config, store.arrivals, calendar, may_wait=not once)
        intake = JobIntake(store, self.queue, collator, self.deliverer, troubles)
        self.scheduler = InboxScheduler(config, store, intake, troubles, clock, calendar)

        builder = JobBuilder(store, self.deliverer, scratch, calendar)
        earlier = EarlierDocuments(state, lambda delivery: is_done(config, delivery))
        comparer = Comparer(earlier, self.deliverer, calendar)
        delivery = DeliveryStep(store, self.deliverer, comparer, self._locate)
        self._jobs = JobRunner(config, store, builder, delivery, executor, troubles)

        parts = store, folders, self.scheduler, self.queue, executor, troubles
        self.followers = Followers(config, *parts, scratch, clock, calendar)

    @property
    def is_busy(self) -> bool:
        """Whether anything is being done with a file."""
        return self.scheduler.actions.is_busy or self.queue.is_busy

    async def start(self) -> None:
        """Start the jobs that the last run left, once we know where their files lie now."""
        self._folders.learn_mounts()
        await self.scheduler.poll()
        await self.followers.runner.run_once(self.followers.forgetting)
        self.queue.start(self._jobs.run)

    async def stop(self) -> None:
        """Break off all work, but let a delivery that is under way end."""
        await self.followers.stop()
        await self.scheduler.actions.stop()
        await self.queue.stop()
        with suppress(TimeoutError):
            async with asyncio.timeout(STOP_SECONDS):
                await self._folders.finish()

    def state(self) -> State:
        """Return what is going on."""
        reasons, left_alone = self.scheduler.waiting(), self.scheduler.listing.left_alone()
        reasons |= waiting_halves(self.store.arrivals)
        lingering = set(filter(self.scheduler.is_lingering, reasons))
        waiting = sorted(reasons, key=lambda path: (path in lingering, path))[:LISTED]
        in_work = [arrival for arrival in self.store.arrivals if arrival.needs_work]
        in_work.sort(key=lambda arrival: arrival not in self.queue.progress)
        return State(
            troubles=[spelt(str(trouble)) for trouble in self.troubles.current],
            waiting=listed({path: reasons[path] for path in waiting}),
            working=[self._working(arrival) for arrival in in_work[:LISTED]],
            left_alone=listed(left_alone),
            left_alone_count=len(left_alone),
            arriving_count=len(reasons) - len(lingering),
            lingering_count=len(lingering),
            working_count=len(in_work),
            queued_count=sum(arrival not in self.queue.progress for arrival in in_work),
            unsent=self.followers.refusing_addresses(),
        )

    async def _locate(self, arrival: Arrival) -> None:
        """Bring up to date where an arrival's documents go, and who may read them."""
        if arrival.edit:
            await in_thread(self.followers.edits.refresh_access, arrival)
        else:
            await self.scheduler.locate(arrival)

    def _working(self, arrival: Arrival) -> Working:
        progress = self.queue.progress.get(arrival) or Progress()
        return Working(
            name=spelt(arrival.place.name),
            step=progress.step,
            pages_read=progress.pages_read,
            pages_to_read=progress.pages_to_read,
        )
