"""Pauses a command's workers while a daemon on this machine is reading scans.

A low CPU priority is not enough. The kernel first shares the CPU equally between services and login
sessions, and only then considers the priority of each process.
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

POLL_SECONDS = 0.2  # between reads of the daemon's status
QUIET_SECONDS = 60  # a shorter pause is not worth a line in the log
BUSY_STEPS = ("classifying", "reading")
log = structlog.get_logger()


class GivingWay:
    """An executor that starts no task while the daemon with this config is reading."""

    def __init__(
        self, config: Config, executor: Executor, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._config = config
        self._executor = executor
        self._clock = clock
        self._next_poll = clock()
        self._polling = asyncio.Lock()  # one task waits for the daemon, and the others behind it
        self._slots = Slots(lambda: executor.size)

    @property
    def size(self) -> int:
        """How many tasks it runs at once."""
        return self._executor.size

    async def run(self, task: Task[R], priority: Priority) -> R:
        """Wait until the daemon is not reading, and then run a task."""
        async with self._slots.taken(priority):  # else the pool's queue would run on in a pause
            async with self._polling:
                if self._clock() >= self._next_poll:
                    await self._wait_for_daemon()
                    self._next_poll = self._clock() + POLL_SECONDS
            return await self._executor.run(task, priority)

    async def _wait_for_daemon(self) -> None:
        began, has_logged = self._clock(), False
        while daemon_is_reading(self._config):
            if not has_logged and self._clock() - began > QUIET_SECONDS:
                log.info("paused", why="The daemon is reading scans, and those come first.")
                has_logged = True
            await asyncio.sleep(POLL_SECONDS)


def daemon_is_reading(config: Config) -> bool:
    """Whether a running daemon is classifying or reading a file.

    The answer is False if this user may not read its status, or if a trouble holds it up.
    """
    try:
        now = state.load(config.folder("state")) if layout.is_claimed(config) else None
    except OSError:
        return False
    if now is None or now.troubles:
        return False
    return any(file.step in BUSY_STEPS for file in now.working)
