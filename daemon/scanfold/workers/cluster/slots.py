"""A bound on the tasks that are under way, handed out by priority."""

import asyncio
import heapq
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count

from scanfold.workers.tasks import Priority


class Slots:
    """Like a semaphore, but the most urgent goes first, and the number of slots may change."""

    def __init__(self, size: Callable[[], int]) -> None:
        self._size = size
        self._taken = 0
        self._waiting: list[tuple[Priority, bool, int, asyncio.Future[None]]] = []
        self._numbers = count()

    @asynccontextmanager
    async def taken(self, priority: Priority, is_new_page: bool = False) -> AsyncIterator[None]:
        """Wait for a slot, and hold it. Of one file, a page that is in memory goes first."""
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[None] = loop.create_future()
        heapq.heappush(self._waiting, (priority, is_new_page, next(self._numbers), turn))
        self.hand_out()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._taken -= 1
            loop.call_soon(self.hand_out)  # by then, a page just copied has asked for this slot

    def hand_out(self) -> None:
        """Give away the free slots. Call it when their number has grown."""
        while self._waiting and self._taken < self._size():
            turn = heapq.heappop(self._waiting)[-1]
            if not turn.cancelled():
                self._taken += 1
                turn.set_result(None)
