"""The code that runs on a Dask worker. It reads each page in a `Worker`, so our limits apply."""

import asyncio
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scanfold import __version__, languages
from scanfold.content.results import Layer
from scanfold.errors import DocumentError, ErrorCode, TroubleError
from scanfold.workers import tasks
from scanfold.workers.executor import LostError
from scanfold.workers.pool import Worker

READER_DIED = "Its reading process died."
_this_thread = threading.local()  # each of Dask's threads has one worker process


class Abilities(NamedTuple):
    """A machine's version and language data. With others than ours it would read differently."""

    version: str
    languages: tuple[str, ...]


@dataclass(frozen=True)
class Answer:
    """A worker's reply: a page's text layer, the limit that the page exceeded, or a fault."""

    worker: str = ""  # its address, if that is known
    abilities: Abilities | None = None  # a worker may restart as another version between polls
    layer: Layer | None = None
    exceeded_limit: ErrorCode | None = None
    fault: str = ""  # what went wrong, perhaps with the machine; it never quotes the page


def abilities() -> Abilities:
    """Return this machine's version and language data."""
    return Abilities(__version__, languages.installed())


def read(task: tasks.Read) -> Answer:
    """Read a page. Its work files are gone by the time that this returns."""
    from distributed import get_worker

    this_worker = get_worker().address, abilities()
    try:
        return Answer(*this_worker, layer=layer_of(task))
    except LostError as lost:
        if lost.code is ErrorCode.WORKER_DIED:
            return Answer(*this_worker, fault=READER_DIED)
        return Answer(*this_worker, exceeded_limit=lost.code)
    except DocumentError as error:  # its message would blame the file, which may be sound
        return Answer(*this_worker, fault=f"It gave the error {error.code}.")
    except TroubleError as error:
        return Answer(*this_worker, fault=str(error))
    except OSError as error:
        return Answer(*this_worker, fault=f"{error.strerror}.")


def layer_of(task: tasks.Read) -> Layer:
    """Read a page in this thread's worker process, which is started when it is needed."""
    worker: Worker | None = getattr(_this_thread, "worker", None)
    if worker is None or not worker.is_alive or _this_thread.limits != task.config.limits:
        if worker:
            worker.kill()
        worker = Worker(task.config, Path(tempfile.mkdtemp(prefix="page-")))
        _this_thread.worker = worker
        _this_thread.limits = task.config.limits
    return asyncio.run(worker.run(task))
