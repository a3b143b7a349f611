"""Sends pages to the cluster to be read, and runs all other tasks on this machine."""

import asyncio
from typing import cast

import structlog

from scanfold.concurrency import Slots, cancel
from scanfold.config import Config
from scanfold.content.results import Layer
from scanfold.workers import tasks
from scanfold.workers.cluster import remote
from scanfold.workers.cluster.connection import Connection
from scanfold.workers.cluster.remote import Answer
from scanfold.workers.cluster.roster import Roster
from scanfold.workers.executor import Executor, LostError, Priority, R, Task

POLL_SECONDS = 2.0
SLOTS_A_THREAD = 2  # one page is being read, while the next is being sent
log = structlog.get_logger()


class ClusterExecutor:
    """The `Executor` for a cluster. While no worker can be used, it reads pages locally.

    Call `start` in the running event loop, and `stop` before that loop ends.
    """

    def __init__(self, config: Config, local: Executor) -> None:
        self._address = config.cluster.address
        self._connection = Connection(config.cluster)
        self._local = local
        self._roster = Roster(remote.abilities())
        self._slots = Slots(lambda: SLOTS_A_THREAD * self.size)
        self._is_connected = False
        self._in_flight: dict[asyncio.Task[Answer], set[str]] = {}  # with its possible workers
        self._watching: asyncio.Task[None] | None = None

    @property
    def size(self) -> int:
        """How many pages can be read at once."""
        return max(self._local.size, sum(self._roster.usable.values()))

    @property
    def remarks(self) -> list[str]:
        """The cluster's problems, as sentences for `status`. It is empty if all is well."""
        if self._roster.usable:
            return self._roster.remarks
        what = "has no worker that can be used" if self._is_connected else "cannot be reached"
        fallback = f"The cluster at {self._address} {what}, so pages are read here."
        return [fallback, *self._roster.remarks]

    async def start(self) -> None:
        """Poll the cluster once, and go on polling it in the background."""
        await self._poll()
        self._log_changes(before=[])
        self._watching = asyncio.create_task(self._watch())

    async def stop(self) -> None:
        """Stop polling, and disconnect."""
        if self._watching:
            await cancel([self._watching])
        await self._disconnect()

    async def run(self, task: Task[R], priority: Priority) -> R:
        """Run a task. Copying a page needs a slot too, so that few pages wait in memory."""
        if isinstance(task, tasks.Read) and task.may_travel:
            async with self._slots.taken((priority, 0)):  # a page that is in memory goes first
                return cast(R, await self._read(task, priority))
        if isinstance(task, tasks.CopyPage):
            async with self._slots.taken((priority, 1)):
                return cast(R, await self._local.run(task, priority))
        return await self._local.run(task, priority)

    async def _read(self, task: tasks.Read, priority: Priority) -> Layer:
        """Read a page on the cluster. If the worker fails or has gone, read it locally."""
        answer = await self._send_page(task, priority)
        if answer.abilities and self._roster.note_abilities(answer.worker, answer.abilities):
            if answer.layer:
                self._roster.note_success(answer.worker)
                return answer.layer
            if answer.exceeded_limit:
                raise LostError(answer.exceeded_limit, task.verdict.page.number)
        layer = await self._local.run(task, priority)
        if answer.fault:  # the page could be read here, so the worker was at fault
            self._roster.note_fault(answer.worker, answer.fault)
        return layer

    async def _send_page(self, task: tasks.Read, priority: Priority) -> Answer:
        """Send a page to the usable workers. The answer is empty if none is left."""
        workers = set(self._roster.usable)
        if not workers:
            return Answer()
        request = asyncio.create_task(self._connection.read(task, priority, workers))
        self._in_flight[request] = workers
        try:
            await asyncio.wait([request])
        finally:
            del self._in_flight[request]
            request.cancel()
        return Answer() if request.cancelled() else request.result()

    async def _watch(self) -> None:
        while True:
            before = self.remarks
            await asyncio.sleep(POLL_SECONDS)
            try:
                await self._poll()
            except Exception:  # pages are read locally until a later poll succeeds
                log.exception("looking at the cluster failed")
            self._log_changes(before)

    def _log_changes(self, before: list[str]) -> None:
        remarks = self.remarks
        for remark in remarks:
            if remark not in before:
                log.warning("cluster", why=remark)
        if before and not remarks:
            log.info("cluster in use", workers=len(self._roster.usable))

    async def _poll(self) -> None:
        """Get the list of workers from the scheduler, and check the new ones."""
        workers = await self._connection.workers()
        if workers is None:
            await self._disconnect()
            return
        self._is_connected = True
        self._roster.update(workers)
        self._cancel_stranded_pages()
        await asyncio.gather(*map(self._ask_for_abilities, self._roster.unchecked))
        self._slots.hand_out()

    async def _ask_for_abilities(self, worker: str) -> None:
        try:
            self._roster.note_abilities(worker, await self._connection.abilities(worker))
        except ConnectionError:
            self._roster.note_silence(worker)

    async def _disconnect(self) -> None:
        self._is_connected = False
        self._roster.clear()
        self._cancel_stranded_pages()
        await self._connection.close()

    def _cancel_stranded_pages(self) -> None:
        """Cancel the requests whose workers have all gone. Dask would let them wait for ever."""
        usable = self._roster.usable
        for request, workers in self._in_flight.items():
            if workers.isdisjoint(usable):
                request.cancel()
