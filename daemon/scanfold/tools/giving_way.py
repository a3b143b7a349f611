"""Letting a daemon on this machine go first.

A low priority is not enough: the kernel shares the CPU between services and between sessions before
it looks at any process's priority.
"""

import asyncio
import time
from collections.abc import Callable

import structlog

from scanfold.concurrency import Slots
from scanfold.config import Config
from scanfold.state import layout
from scanfold.state import status as state
from scanfold.workers.executor import Executor, Priority, R, Task

LOOK_SECONDS = 0.2  # between looks at the daemon's state
QUIET_SECONDS = 60  # a shorter pause is not worth a line in the log
BUSY_STEPS = ("classifying", "reading")
log = structlog.get_logger()


class GivingWay:
    """An executor that starts no task while the daemon with these settings is reading."""

    def __init__(
        self, config: Config, executor: Executor, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._config = config
        self._executor = executor
        self._clock = clock
        self._next_look = clock()
        self._looking = asyncio.Lock()  # one task waits for the daemon, and the others behind it
        self._slots = Slots(lambda: executor.size)

    @property
    def size(self) -> int:
        """How many tasks it runs at once."""
        return self._executor.size

    async def run(self, task: Task[R], priority: Priority) -> R:
        """Wait for the daemon, and run a task."""
        async with self._slots.taken(priority):  # so that none is queued beyond the pause
            async with self._looking:
                if self._clock() >= self._next_look:
                    await self._wait_for_daemon()
                    self._next_look = self._clock() + LOOK_SECONDS
            return await self._executor.run(task, priority)

    async def _wait_for_daemon(self) -> None:
        began, has_told = self._clock(), False
        while daemon_is_reading(self._config):
            if not has_told and self._clock() - began > QUIET_SECONDS:
                log.info("paused", why="The daemon is reading scans, and those come first.")
                has_told = True
            await asyncio.sleep(LOOK_SECONDS)


def daemon_is_reading(config: Config) -> bool:
    """False too if this user may not know, or if the daemon is held up by a trouble."""
    try:
        now = state.load(config.folder("state")) if layout.is_claimed(config) else None
    except OSError:
        return False
    if now is None or now.troubles:
        return False
    return any(file.step in BUSY_STEPS for file in now.working)
