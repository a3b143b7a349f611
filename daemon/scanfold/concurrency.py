"""Limiting how much runs at once. Every such limit in scanfold is a `Slots`."""

import asyncio
import heapq
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable
from contextlib import aclosing, asynccontextmanager
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Slots:
    """Like a semaphore, but the lowest priority value goes first, and the size may change."""

    def __init__(self, size: Callable[[], int]) -> None:
        self._size = size
        self._taken = 0
        self._waiting: list[tuple[Any, int, Callable[[], bool]]] = []
        self._numbers = count()

    def request(self, priority: Any, start: Callable[[], bool]) -> None:
        """Queue work without making a task for it. Call `hand_out` afterwards.

        `start` is called when a slot is free, and returns False if it no longer wants the slot.
        If it returns True, the caller has to `release` the slot later.
        """
        heapq.heappush(self._waiting, (priority, next(self._numbers), start))

    def release(self) -> None:
        """Give a slot back, and pass it on."""
        self._taken -= 1
        self.hand_out()

    def clear(self) -> None:
        """Drop all that is waiting."""
        self._waiting = []

    def hand_out(self) -> None:
        """Give the free slots to what is waiting."""
        while self._waiting and self._taken < self._size():
            self._taken += 1
            start = heapq.heappop(self._waiting)[-1]
            if not start():
                self._taken -= 1

    @asynccontextmanager
    async def taken(self, priority: Any = 0, hold_seconds: float = 0) -> AsyncIterator[None]:
        """Wait for a slot, and hold it.

        Afterwards the slot stays free for `hold_seconds`, or at least until the next round of the
        event loop, so that the same caller's next request can compete for it.
        """
        loop = asyncio.get_running_loop()
        granted: asyncio.Future[None] = loop.create_future()

        def start() -> bool:
            if not granted.cancelled():
                granted.set_result(None)
            return not granted.cancelled()

        self.request(priority, start)
        self.hand_out()
        try:
            await granted
            yield
        finally:
            if not granted.cancelled():
                self._taken -= 1
            loop.call_later(hold_seconds, self.hand_out)


async def results_in_order(
    items: Iterable[T], step: Callable[[T], Awaitable[R]], at_once: Callable[[], int]
) -> AsyncGenerator[R, None]:
    """Run a step for each item, `at_once` at a time, and yield the results in the items' order.

    Items are taken only as slots come free, so 5,000 pages make no 5,000 tasks. The first error
    is raised at once, and cancels the other steps. Use it with `contextlib.aclosing`.
    """
    slots, pending = Slots(at_once), iter(items)
    started: deque[asyncio.Task[R]] = deque()
    errors: list[BaseException] = []
    changed = asyncio.Event()

    async def run(item: T) -> R:
        return await step(item)

    def start_next() -> bool:
        try:
            task = asyncio.create_task(run(next(pending)))
        except StopIteration:
            return False
        except Exception as error:  # from the iterator of the items
            errors.append(error)
            return False
        task.add_done_callback(on_end)
        started.append(task)
        slots.request(0, start_next)
        return True

    def on_end(task: asyncio.Task[R]) -> None:
        if not task.cancelled() and (error := task.exception()):
            errors.append(error)
            slots.clear()
        slots.release()
        changed.set()

    slots.request(0, start_next)
    slots.hand_out()
    try:
        while started and not errors:
            changed.clear()
            if not started[0].done():
                await changed.wait()
                continue
            task = started.popleft()
            yield task.result()
            await asyncio.sleep(0)  # so that `on_end` has run, and has started the next item
        if errors:
            raise errors[0]
    finally:
        slots.clear()
        await cancel(started)


async def for_each(
    items: Iterable[T], step: Callable[[T], Awaitable[R]], at_once: Callable[[], int]
) -> list[R]:
    """Return all the results of `results_in_order` as a list."""
    async with aclosing(results_in_order(items, step, at_once)) as results:
        return [result async for result in results]


async def cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Cancel tasks, and wait until they have ended."""
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
