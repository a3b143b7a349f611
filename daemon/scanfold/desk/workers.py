"""The desk's own few workers, so that a picture never takes a worker from a scan."""

import ctypes
import time
from contextlib import suppress
from pathlib import Path

from scanfold.config import Config
from scanfold.workers.executor import Priority, R, Task
from scanfold.workers.pool import Pool

SIZE = 2  # so many PDFs are open at once
PAGE_SECONDS = 30  # nobody waits longer for a picture, whatever `limits.page_seconds` allows
IDLE_SECONDS = 60  # then the workers are ended, to get their memory back
WAITED_FOR, LARGE_PICTURE, THUMBNAIL = Priority(size=0), Priority(size=1), Priority(size=2)


class Workers:
    """A pool that is there only while it is used."""

    def __init__(self, config: Config, scratch: Path) -> None:
        seconds = min(PAGE_SECONDS, config.limits.page_seconds)
        limits = config.limits.model_copy(update={"page_seconds": seconds})
        self._config = config.model_copy(update={"limits": limits})
        self._scratch = scratch
        self._pool: Pool | None = None
        self._running = 0
        self._last_used = 0.0

    def warm_up(self) -> Pool:
        """Start the workers, if they are not running."""
        self._last_used = time.monotonic()
        self._pool = self._pool or Pool(self._config, self._scratch, SIZE)
        return self._pool

    async def run(self, task: Task[R], priority: Priority = WAITED_FOR) -> R:
        """Run a task under the workers' limits. It raises what `Executor.run` does."""
        self._running += 1
        try:
            return await self.warm_up().run(task, priority)
        finally:
            self._running -= 1
            self._last_used = time.monotonic()

    def end_if_idle(self) -> None:
        """End the workers if they have had nothing to do for a while."""
        if self._pool and not self._running and time.monotonic() - self._last_used > IDLE_SECONDS:
            self._pool.close()
            self._pool = None
            with suppress(AttributeError):  # only glibc has it; it returns what long lists took
                ctypes.CDLL(None).malloc_trim(0)
