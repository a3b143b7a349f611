"""An executor that sends pages to Dask, and does all else at home: those too, if Dask is gone."""

import asyncio
import heapq
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any, cast

import structlog

from scanfold import languages
from scanfold.cluster import remote
from scanfold.cluster.security import security
from scanfold.config import Config
from scanfold.workers import tasks
from scanfold.workers.pool import Pool
from scanfold.workers.tasks import LostError, Priority, R, Task

POLL_SECONDS = 2.0
ANSWER_SECONDS = 10.0  # a scheduler that is silent for longer is gone
IN_FLIGHT = 2  # tasks for each remote thread: one in work, and one on its way
PATIENCE = 3  # times `limits.page_seconds`, and a page is taken back
BACKLOG_PRIORITY = 10**7
log = structlog.get_logger()


class ClusterExecutor:
    """Call `start` in the running loop, and `stop` before that ends."""

    def __init__(self, config: Config, pool: Pool) -> None:
        self._address = config.cluster.address
        self._security = security(config.cluster)
        self._pool = pool
        self._client: Any = None
        self._threads: dict[str, int] = {}  # by the address of each worker that is fit for use
        self._unfit: dict[str, str] = {}  # why
        self._is_connected = False
        self._in_flight: dict[asyncio.Task[remote.Answer], set[str]] = {}  # where each may run
        self._taken = 0
        self._waiting: list[tuple[Priority, int, asyncio.Future[None]]] = []
        self._numbers = count()
        self._watching: asyncio.Task[None] | None = None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)

    @property
    def size(self) -> int:
        """How many pages can be read at once."""
        return max(self._pool.size, sum(self._threads.values()))

    @property
    def remarks(self) -> list[str]:
        """What `status` is to say of the cluster."""
        unfit = [f"The worker {address} is not used: {why}" for address, why in self._unfit.items()]
        if self._threads:
            return unfit
        what = "has no worker that can be used" if self._is_connected else "cannot be reached"
        return [f"The cluster at {self._address} {what}, so pages are read here.", *unfit]

    async def start(self) -> None:
        """Try the cluster once, and keep watching it."""
        await self._look()
        for remark in self.remarks:
            log.warning("cluster", why=remark)
        self._watching = asyncio.create_task(self._watch())

    async def stop(self) -> None:
        """Let go of the cluster."""
        if self._watching:
            self._watching.cancel()
            await asyncio.gather(self._watching, return_exceptions=True)
        await self._disconnect()

    async def run(self, task: Task[R], priority: Priority) -> R:
        """Run a task. A lost or broken machine is never the page's fault: it is then read here."""
        if isinstance(task, tasks.Read) and task.may_travel and self._threads:
            async with self._slot(priority):
                answer = await self._ask(task, priority)
            if answer.layer:
                return cast(R, answer.layer)
            if answer.passed:
                raise LostError(answer.passed, task.verdict.page.number)
        return await self._pool.run(task, priority)

    async def _ask(self, task: tasks.Read, priority: Priority) -> remote.Answer:
        if not self._threads:
            return remote.Answer()
        config, workers = task.config, set(self._threads)
        bare = Config(ocr=config.ocr, limits=config.limits)  # without our paths and passwords
        urgency = -(priority.is_backlog * BACKLOG_PRIORITY + priority.size)

        async def ask() -> remote.Answer:
            future = self._client.submit(
                remote.read,
                tasks.Read(bare, task.page, task.verdict),
                key=f"page-{secrets.token_hex(8)}",
                workers=list(workers),
                priority=urgency,
                fifo_timeout="1 day",  # or else whatever was sent earlier would go first
            )
            try:
                return cast(remote.Answer, await future)
            finally:
                future.release()

        asking = asyncio.create_task(ask())
        self._in_flight[asking] = workers
        try:
            await asyncio.wait([asking], timeout=PATIENCE * config.limits.page_seconds)
        finally:
            del self._in_flight[asking]
            asking.cancel()
        has_worked = asking.done() and not asking.cancelled() and not asking.exception()
        return asking.result() if has_worked else remote.Answer()

    @asynccontextmanager
    async def _slot(self, priority: Priority) -> AsyncIterator[None]:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (priority, next(self._numbers), turn))
        self._hand_out()
        try:
            await turn
            yield
        finally:
            self._taken -= not turn.cancelled()
            self._hand_out()

    def _hand_out(self) -> None:
        while self._waiting and self._taken < IN_FLIGHT * self.size:
            turn = heapq.heappop(self._waiting)[2]
            if not turn.cancelled():
                self._taken += 1
                turn.set_result(None)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            before = self.remarks
            await self._look()
            for remark in set(self.remarks) - set(before):
                log.warning("cluster", why=remark)
            if before and not self.remarks:
                log.info("cluster in use", workers=len(self._threads))

    async def _look(self) -> None:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                workers = await self._workers()
        except Exception:  # Dask raises many kinds, and each means the same here
            await self._disconnect()
            return
        self._is_connected = True
        self._unfit = {one: why for one, why in self._unfit.items() if one in workers}
        new = list(workers.keys() - self._threads.keys() - self._unfit.keys())
        fit = self._threads.keys() | {
            one for one in await asyncio.gather(*map(self._vetted, new)) if one
        }
        self._threads = {one: threads for one, threads in workers.items() if one in fit}
        self._take_back()

    async def _workers(self) -> dict[str, int]:
        from distributed import Client

        if self._client is None:
            self._client = Client(
                self._address, security=self._security, asynchronous=True, set_as_default=False
            )
            await self._client
        if self._client.status != "running":
            raise ConnectionError
        return dict(await self._client.nthreads())

    async def _vetted(self, address: str) -> str | None:
        """Return a worker's address if it reads as we do. One that is silent is asked again."""
        ours = remote.abilities()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                theirs = (await self._client.run(remote.abilities, workers=[address]))[address]
        except (OSError, KeyError):
            return None
        except Exception:
            self._unfit[address] = "It has no scanfold, or another version."
            return None
        lacking = " ".join(
            map(languages.package, sorted(set(ours.languages) - set(theirs.languages)))
        )
        if theirs.version != ours.version:
            self._unfit[address] = f"It has scanfold {theirs.version}, and this is {ours.version}."
        elif lacking:
            self._unfit[address] = f"It lacks {lacking}."
        return None if address in self._unfit else address

    async def _disconnect(self) -> None:
        client, self._client = self._client, None
        self._threads, self._unfit, self._is_connected = {}, {}, False
        self._take_back()
        if client:
            with suppress(Exception):
                async with asyncio.timeout(POLL_SECONDS):
                    await client.close()

    def _take_back(self) -> None:
        """Dask would let a task wait for ever for a worker."""
        for asking, workers in self._in_flight.items():
            if workers.isdisjoint(self._threads):
                asking.cancel()
        self._hand_out()
