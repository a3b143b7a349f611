"""An executor that sends pages to Dask, and does all else at home: those too, if Dask is gone."""

import asyncio
from typing import cast

import structlog

from scanfold.concurrency import Slots, cancel
from scanfold.config import Config
from scanfold.content.layer.result import Layer
from scanfold.workers import tasks
from scanfold.workers.cluster import remote
from scanfold.workers.cluster.connection import Connection
from scanfold.workers.cluster.remote import Answer
from scanfold.workers.cluster.roster import Roster
from scanfold.workers.executor import Executor, LostError, Priority, R, Task

POLL_SECONDS = 2.0
SLOTS_A_THREAD = 2  # one page in work, and one on its way
log = structlog.get_logger()


class ClusterExecutor:
    """Call `start` in the running loop, and `stop` before that ends."""

    def __init__(self, config: Config, home: Executor) -> None:
        self._address = config.cluster.address
        self._connection = Connection(config.cluster)
        self._home = home
        self._roster = Roster(remote.abilities())
        self._slots = Slots(lambda: SLOTS_A_THREAD * self.size)
        self._is_connected = False
        self._in_flight: dict[asyncio.Task[Answer], set[str]] = {}  # where each may run
        self._watching: asyncio.Task[None] | None = None

    @property
    def size(self) -> int:
        """How many pages can be read at once."""
        return max(self._home.size, sum(self._roster.usable.values()))

    @property
    def remarks(self) -> list[str]:
        """What `status` is to say of the cluster. Nothing means that all is well."""
        if self._roster.usable:
            return self._roster.remarks
        what = "has no worker that can be used" if self._is_connected else "cannot be reached"
        at_home = f"The cluster at {self._address} {what}, so pages are read here."
        return [at_home, *self._roster.remarks]

    async def start(self) -> None:
        """Try the cluster once, and keep watching it."""
        await self._look()
        self._log_changes(before=[])
        self._watching = asyncio.create_task(self._watch())

    async def stop(self) -> None:
        """Let go of the cluster."""
        if self._watching:
            await cancel([self._watching])
        await self._disconnect()

    async def run(self, task: Task[R], priority: Priority) -> R:
        """Run a task. A page needs a slot from when it is copied, so that few are in memory."""
        if isinstance(task, tasks.Read) and task.may_travel:
            async with self._slots.taken((priority, 0)):  # a page that is in memory goes first
                return cast(R, await self._read(task, priority))
        if isinstance(task, tasks.CopyPage):
            async with self._slots.taken((priority, 1)):
                return cast(R, await self._home.run(task, priority))
        return await self._home.run(task, priority)

    async def _read(self, task: tasks.Read, priority: Priority) -> Layer:
        """A lost or broken machine is never the page's fault: the page is then read here."""
        answer = await self._ask(task, priority)
        if answer.abilities and self._roster.note_abilities(answer.worker, answer.abilities):
            if answer.layer:
                self._roster.note_success(answer.worker)
                return answer.layer
            if answer.passed:
                raise LostError(answer.passed, task.verdict.page.number)
        layer = await self._home.run(task, priority)
        if answer.fault:  # and now we know that it was not the page's
            self._roster.note_fault(answer.worker, answer.fault)
        return layer

    async def _ask(self, task: tasks.Read, priority: Priority) -> Answer:
        workers = set(self._roster.usable)
        if not workers:
            return Answer()
        asking = asyncio.create_task(self._connection.read(task, priority, workers))
        self._in_flight[asking] = workers
        try:
            await asyncio.wait([asking])
        finally:
            del self._in_flight[asking]
            asking.cancel()
        return Answer() if asking.cancelled() else asking.result()

    async def _watch(self) -> None:
        while True:
            before = self.remarks
            await asyncio.sleep(POLL_SECONDS)
            try:
                await self._look()
            except Exception:  # pages are read at home until a later look succeeds
                log.exception("looking at the cluster failed")
            self._log_changes(before)

    def _log_changes(self, before: list[str]) -> None:
        remarks = self.remarks
        for remark in remarks:
            if remark not in before:
                log.warning("cluster", why=remark)
        if before and not remarks:
            log.info("cluster in use", workers=len(self._roster.usable))

    async def _look(self) -> None:
        workers = await self._connection.workers()
        if workers is None:
            await self._disconnect()
            return
        self._is_connected = True
        self._roster.update(workers)
        self._take_back()
        await asyncio.gather(*map(self._vet, self._roster.unvetted))
        self._slots.hand_out()

    async def _vet(self, worker: str) -> None:
        try:
            self._roster.note_abilities(worker, await self._connection.abilities(worker))
        except ConnectionError:
            self._roster.note_silence(worker)

    async def _disconnect(self) -> None:
        self._is_connected = False
        self._roster.clear()
        self._take_back()
        await self._connection.close()

    def _take_back(self) -> None:
        """Dask would let a task wait for ever for a worker."""
        usable = self._roster.usable
        for asking, workers in self._in_flight.items():
            if workers.isdisjoint(usable):
                asking.cancel()
