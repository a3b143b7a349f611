"""The daemon's steps and workers, for commands that work on loose files and leave no trace."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TypeVar

from scanfold.config import Config
from scanfold.steps.work import Work, WorkFiles
from scanfold.storage import durable, layout
from scanfold.troubles import Troubles
from scanfold.workers.pool import Pool

T = TypeVar("T")


class LocalRunner:
    """Workers, and scratch space for their work files."""

    def __init__(self, config: Config, pool: Pool, scratch: Path) -> None:
        self.pool = pool
        self._config = config
        self._scratch = scratch
        self._troubles = Troubles(patient=False, quiet=True)
        self._numbers = count()

    @contextmanager
    def work_on(self, file: Path) -> Iterator[Work]:
        """Set up the work on one file, and remove its work files afterwards."""
        folder = self._scratch / f"{next(self._numbers):09d}"
        folder.mkdir()
        files = WorkFiles(file.absolute(), folder, folder)
        try:
            yield Work(folder.name, self._config, files, self.pool, self._troubles)
        finally:
            durable.remove_tree(folder)


def run_locally(config: Config, command: Callable[[LocalRunner], Awaitable[T]]) -> T:
    """Start the workers, run a command with them, and end them."""

    async def run(scratch: Path) -> T:
        pool = Pool(config, scratch)
        try:
            return await command(LocalRunner(config, pool, scratch))
        finally:
            pool.close()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that scratch space is swept
    with layout.scratch_space() as scratch:
        return asyncio.run(run(scratch))
