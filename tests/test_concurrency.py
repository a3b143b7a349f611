"""The one limit on how much runs at once."""

import asyncio

import pytest

from scanfold.concurrency import Slots, for_each


def test_results_keep_their_order_and_no_more_run_than_allowed():
    running, most = set(), []

    async def step(item):
        running.add(item)
        most.append(len(running))
        for _ in range(item % 4):
            await asyncio.sleep(0)
        running.remove(item)
        return -item

    assert asyncio.run(for_each(range(50), step, lambda: 3)) == [-item for item in range(50)]
    assert max(most) == 3


def test_the_first_error_cancels_the_other_steps_and_starts_no_more():
    started = []

    async def step(item):
        started.append(item)
        if item == 1:
            raise KeyError
        await asyncio.Event().wait()

    with pytest.raises(KeyError):
        asyncio.run(for_each(range(50), step, lambda: 2))
    assert started == [0, 1]


def test_the_lowest_priority_value_gets_the_next_slot():
    slots, order = Slots(lambda: 1), []

    async def use(priority):
        async with slots.taken(priority):
            order.append(priority)
            await asyncio.sleep(0)

    async def play():
        await asyncio.gather(*map(use, (5, 9, 1, 3)))

    asyncio.run(play())
    assert order == [5, 1, 3, 9]
