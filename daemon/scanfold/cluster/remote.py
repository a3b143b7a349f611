"""What runs on a Dask worker. Each page is read by one of our own workers, under our limits."""

import asyncio
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from scanfold import __version__, languages
from scanfold.errors import DocumentError, ErrorCode, TroubleError
from scanfold.layer.result import Layer
from scanfold.workers import tasks
from scanfold.workers.pool import Worker
from scanfold.workers.tasks import LostError

_own = threading.local()  # each of Dask's threads has one worker process


class Abilities(NamedTuple):
    """What a machine must share with the coordinator, to read a page as that would."""

    version: str
    languages: tuple[str, ...]


class Answer(NamedTuple):
    """What came of a page. With no field set, the fault may be this machine's."""

    layer: Layer | None = None
    passed: ErrorCode | None = None  # the limit that it passed


def abilities() -> Abilities:
    """Describe this machine."""
    return Abilities(__version__, languages.installed())


def read(task: tasks.Read) -> Answer:
    """Read a page. Its work files are gone by the time that this returns."""
    worker: Worker | None = getattr(_own, "worker", None)
    if worker is None or not worker.is_alive or _own.limits != task.config.limits:
        if worker:
            worker.kill()
        worker = Worker(task.config, Path(tempfile.mkdtemp(prefix="page-")))
        _own.worker, _own.limits = worker, task.config.limits
    try:
        return Answer(layer=asyncio.run(worker.run(task)))
    except LostError as lost:
        return Answer(passed=None if lost.code is ErrorCode.WORKER_DIED else lost.code)
    except (DocumentError, TroubleError, OSError):
        return Answer()
