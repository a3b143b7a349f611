"""The Dask client. Every request to the scheduler goes through this module."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar

from scanfold.config import Cluster, Config
from scanfold.workers import tasks
from scanfold.workers.cluster import remote
from scanfold.workers.cluster.remote import Abilities, Answer
from scanfold.workers.cluster.security import security
from scanfold.workers.executor import Priority

T = TypeVar("T")
ANSWER_SECONDS = 10.0  # a machine that takes longer to answer counts as unreachable
CLOSE_SECONDS = 0.5  # then it finishes closing in the background
TIME_LIMITS_TO_WAIT = 3  # times `limits.page_seconds`, since a page may first wait for a thread
BACKLOG_PRIORITY = 10**7  # more than any file has pages
NO_ANSWER = "It gave no answer in time."
ENDED = "It ended while it had the page."


class Connection:
    """The connection to the scheduler. `workers` opens it, also after a `close`."""

    def __init__(self, settings: Cluster) -> None:
        self._address = settings.address
        self._security = security(settings)
        self._client: Any = None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)

    async def workers(self) -> dict[str, int] | None:
        """Return each worker's number of threads by its address, or None with no scheduler."""
        try:
            return await _within(ANSWER_SECONDS, self._ask_for_workers())
        except Exception:  # Dask raises many kinds, and each means the same here
            return None

    async def abilities(self, worker: str) -> Abilities | None:
        """Ask a worker for its version and languages. Return None if it cannot run our code.

        Raises ConnectionError if it does not answer.
        """
        try:
            request = self._client.run(remote.abilities, workers=[worker])
            answers = await _within(ANSWER_SECONDS, request)
            return Abilities(*answers[worker])
        except (OSError, KeyError):
            raise ConnectionError from None
        except Exception:
            return None

    async def read(self, task: tasks.Read, priority: Priority, workers: set[str]) -> Answer:
        """Have one of these workers read a page. Errors are returned in the answer, not raised."""
        from distributed import KilledWorker

        config = Config(ocr=task.config.ocr, limits=task.config.limits)  # no paths, no passwords
        key = f"page-{secrets.token_hex(8)}"
        future = None
        try:
            future = self._client.submit(
                remote.read,
                tasks.Read(config, task.page, task.verdict),
                key=key,
                workers=list(workers),
                priority=_dask_priority(priority),
                fifo_timeout="1 day",  # or else whatever was sent earlier would go first
            )
            answer = await _within(TIME_LIMITS_TO_WAIT * config.limits.page_seconds, future)
            return answer if isinstance(answer, Answer) else Answer()
        except TimeoutError:
            return Answer(await self._worker_with(key), fault=NO_ANSWER)
        except KilledWorker as error:
            return Answer(error.last_worker.address, fault=ENDED)
        except Exception:
            return Answer()
        finally:
            if future is not None:
                future.release()

    async def close(self) -> None:
        """Disconnect from the scheduler, whether or not it still answers."""
        client, self._client = self._client, None
        if client:
            with suppress(Exception):
                await _within(CLOSE_SECONDS, client.close())

    async def _ask_for_workers(self) -> dict[str, int]:
        from distributed import Client

        if self._client is None:
            self._client = Client(
                self._address, security=self._security, asynchronous=True, set_as_default=False
            )
            await self._client
        if self._client.status != "running":
            raise ConnectionError
        return dict(await self._client.nthreads())

    async def _worker_with(self, key: str) -> str:
        """Return the address of the worker that has a Dask task, or "" if that is not known."""
        with suppress(Exception):
            processing = await _within(ANSWER_SECONDS, self._client.processing())
            for worker, keys in processing.items():
                if key in keys:
                    return str(worker)
        return ""


async def _within(seconds: float, call: Awaitable[T]) -> T:
    """Await a call, and raise TimeoutError if it takes longer than `seconds`.

    The call runs in a task of its own, because Dask may swallow a cancellation, and the daemon
    would then ignore SIGTERM.
    """
    task = asyncio.ensure_future(call)
    try:
        await asyncio.wait([task], timeout=seconds)
        if not task.done():
            raise TimeoutError
        if task.cancelled():
            raise ConnectionError
        return task.result()
    finally:
        task.cancel()


def _dask_priority(priority: Priority) -> int:
    """Convert a priority to Dask's, in which the highest number goes first."""
    if priority.is_backlog:
        return -BACKLOG_PRIORITY - priority.size
    return -priority.size
