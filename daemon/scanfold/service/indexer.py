"""Starting the process that updates the search index."""

import asyncio
import math
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import structlog

from scanfold.catalogue import index
from scanfold.config import Config
from scanfold.state.journal import Journal
from scanfold.threads import in_thread

SWEEP_SECONDS = 1800  # so that a deleted document's words are wiped within the hour
PAUSE, BUSY_PAUSE = 2.0, 20.0  # seconds between updates; a backlog's are fewer and larger
STOP_SECONDS = 1.0  # for an update to end, before it is killed
TRIES = 3  # each leaves out the file that ended the one before
log = structlog.get_logger()


class Indexer:
    """Updates the index after deliveries, and sweeps it now and then."""

    def __init__(self, config: Config, journal: Journal) -> None:
        self._config = config
        self._journal = journal
        self._index = config.folder("state") / index.FILE
        self._is_on = any(one.search.enabled for one in config.resolved.values())

    async def serve(self, is_busy: Callable[[], bool]) -> None:
        """Keep the index up to date, until cancelled."""
        seen, swept, updated = -1, -math.inf, time.monotonic()
        has_index = partial(index.exists, self._index.parent)
        while self._is_on:
            await asyncio.sleep(PAUSE)
            end, now = await in_thread(self._journal.end), time.monotonic()
            sweep = now - swept >= SWEEP_SECONDS
            is_behind = end != seen or not await in_thread(has_index)
            if (sweep or is_behind) and (not is_busy() or now - updated >= BUSY_PAUSE):
                if not await self.update(sweep):
                    await asyncio.sleep(BUSY_PAUSE)
                seen, updated = end, time.monotonic()
                if sweep:
                    swept = now
        await self.update(sweep=True)

    async def update(self, sweep: bool) -> bool:
        """Run one update to its end, and return whether it worked."""
        if not self._is_on:
            await in_thread(partial(self._index.unlink, missing_ok=True))
            return True
        with suppress(OSError):  # left by a daemon that was killed, which is no file's fault
            await in_thread(self._index.with_name(index.READING).unlink)
        for _ in range(TRIES):
            why = await self._run(sweep)
            if not why:
                return True
        log.warning("search index not updated", why=why)
        return False

    async def _run(self, sweep: bool) -> str:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "scanfold.catalogue.update"),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        try:
            _, errors = await process.communicate(pickle.dumps((self._config, sweep)))
        finally:
            with suppress(ProcessLookupError, TimeoutError):
                process.terminate()
                async with asyncio.timeout(STOP_SECONDS):
                    await process.wait()
            with suppress(ProcessLookupError):
                process.kill()
        if not process.returncode:
            return ""
        last = errors.decode(errors="replace").strip().rpartition("\n")[2]
        return last if process.returncode == 1 else "It passed a limit, or was killed."
