"""Runs the daemon's steps for a command, with workers of its own and no state folder."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TypeVar

from scanfold.config import Config
from scanfold.disk import durable
from scanfold.state import layout
from scanfold.steps.work import Work, WorkFiles
from scanfold.troubles import Troubles
from scanfold.workers.executor import Executor
from scanfold.workers.pool import Pool

T = TypeVar("T")


class LocalRunner:
    """A command's workers, and the scratch space for their work files."""

    def __init__(self, config: Config, pool: Pool, scratch: Path) -> None:
        self.pool = pool
        self.executor: Executor = pool
        self.scratch = scratch
        # A command's files get no text file and no PDF/A, whatever the daemon's settings say.
        output = config.output.model_copy(update={"text_file": False, "pdfa": False})
        self.config = config.model_copy(update={"output": output})
        self._troubles = Troubles(patient=False, quiet=True)
        self._numbers = count()

    @contextmanager
    def work_on(self, file: Path) -> Iterator[Work]:
        """Set up the work on one file, and remove its work files afterwards."""
        folder = self.scratch / f"{next(self._numbers):09d}"
        folder.mkdir()
        files = WorkFiles(file.absolute(), folder, folder)
        try:
            yield Work(folder.name, self.config, files, self.executor, self._troubles)
        finally:
            durable.remove_tree(folder)


def run_locally(
    config: Config,
    command: Callable[[LocalRunner], Awaitable[T]],
    cluster: bool = False,
    owner: Path | None = None,
    gives_way: bool = False,
) -> T:
    """Start the workers, run a command with them, and end them.

    With `cluster`, pages are sent to the cluster if one is configured. With an `owner`, which is a
    state folder, the scratch space that a killed run for that folder left is removed first. With
    `gives_way`, the workers pause while a daemon with the same config is reading.
    """

    async def run(scratch: Path) -> T:
        pool = Pool(config, scratch)
        try:
            runner = LocalRunner(config, pool, scratch)
            if gives_way:
                from scanfold.tools.giving_way import GivingWay

                runner.executor = GivingWay(config, pool)
            if cluster and config.cluster.address:
                return await _with_cluster(config, runner, command)
            return await command(runner)
        finally:
            pool.close()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the scratch space is removed
    with layout.scratch_space(owner) as scratch:
        return asyncio.run(run(scratch))


async def _with_cluster(
    config: Config, runner: LocalRunner, command: Callable[[LocalRunner], Awaitable[T]]
) -> T:
    from scanfold.workers.cluster.executor import ClusterExecutor

    executor = ClusterExecutor(config, runner.executor)
    runner.executor = executor
    try:
        await executor.start()
        return await command(runner)
    finally:
        await executor.stop()
