"""The daemon's pipeline and workers, for commands that work on loose files and leave nothing behind."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TypeVar

from scanfold.config import Config
from scanfold.pipeline import Case, Pipeline
from scanfold.storage import durable, layout
from scanfold.troubles import Troubles
from scanfold.workers.pool import Pool

T = TypeVar("T")


class Workshop:
    def __init__(self, config: Config, pool: Pool, scratch: Path) -> None:
        self.pipeline = Pipeline(config, pool, Troubles(patient=False, quiet=True))
        self.workers = pool.size
        self._scratch = scratch
        self._numbers = count()

    @contextmanager
    def case(self, file: Path) -> Iterator[Case]:
        folder = self._scratch / f"{next(self._numbers):09d}"
        folder.mkdir()
        try:
            yield Case(folder.name, file.absolute(), folder, folder)
        finally:
            durable.remove_tree(folder)


def in_workshop(config: Config, work: Callable[[Workshop], Awaitable[T]]) -> T:
    async def run(scratch: Path) -> T:
        pool = Pool(config, scratch)
        try:
            return await work(Workshop(config, pool, scratch))
        finally:
            pool.close()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that scratch space is swept
    with layout.scratch_space() as scratch:
        return asyncio.run(run(scratch))
