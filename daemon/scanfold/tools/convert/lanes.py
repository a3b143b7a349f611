"""Keeping every worker busy, with only as many files in memory as that takes."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Coroutine, Iterable
from typing import TypeVar

from scanfold.workers.tasks import Executor

T = TypeVar("T")


async def with_pauses(items: Iterable[T]) -> AsyncIterator[T]:
    """Let other tasks and Ctrl-C through, while a long walk finds nothing to do."""
    for item in items:
        yield item
        await asyncio.sleep(0)


async def in_lanes(
    executor: Executor, items: AsyncIterable[T], step: Callable[[T], Coroutine[None, None, None]]
) -> None:
    """Take a step for each item, one more at a time than there are workers, which come and go."""
    running: set[asyncio.Task[None]] = set()

    async def wait_for_one() -> None:
        ended, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        for task in ended:
            task.result()
            running.remove(task)

    try:
        async for item in items:
            running.add(asyncio.create_task(step(item)))
            while len(running) > executor.size:
                await wait_for_one()
        while running:
            await wait_for_one()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
