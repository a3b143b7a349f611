"""What runs on a Dask worker. Each page is read by one of our own workers, under our limits."""

import asyncio
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scanfold import __version__, languages
from scanfold.content.layer.result import Layer
from scanfold.errors import DocumentError, ErrorCode, TroubleError
from scanfold.workers import tasks
from scanfold.workers.executor import LostError
from scanfold.workers.pool import Worker

READER_DIED = "Its reading process died."
_this_thread = threading.local()  # each of Dask's threads has one worker process


class Abilities(NamedTuple):
    """What a machine must share with the coordinator, to read a page as that would."""

    version: str
    languages: tuple[str, ...]


@dataclass(frozen=True)
class Answer:
    """What came of a page: a layer, a limit that it passed, or a fault."""

    worker: str = ""  # its address, if that is known
    abilities: Abilities | None = None  # a worker may restart as another version between polls
    layer: Layer | None = None
    passed: ErrorCode | None = None
    fault: str = ""  # it may be the machine's. It quotes nothing of the page.


def abilities() -> Abilities:
    """Describe this machine."""
    return Abilities(__version__, languages.installed())


def read(task: tasks.Read) -> Answer:
    """Read a page. Its work files are gone by the time that this returns."""
    from distributed import get_worker

    here = get_worker().address, abilities()
    try:
        return Answer(*here, layer=layer_of(task))
    except LostError as lost:
        if lost.code is ErrorCode.WORKER_DIED:
            return Answer(*here, fault=READER_DIED)
        return Answer(*here, passed=lost.code)
    except DocumentError as error:  # its message advises on the file, and the file may be sound
        return Answer(*here, fault=f"It gave the error {error.code}.")
    except TroubleError as error:
        return Answer(*here, fault=str(error))
    except OSError as error:
        return Answer(*here, fault=f"{error.strerror}.")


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
