"""Runs tasks in worker processes on this machine, and kills a worker that exceeds a limit."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from scanfold.concurrency import Slots
from scanfold.config import Config
from scanfold.disk import durable
from scanfold.errors import ErrorCode, InstallationError, TroubleError
from scanfold.messages import Trouble
from scanfold.workers.capacity import children_of, default_workers, resident_mb
from scanfold.workers.executor import LostError, Priority, R, Task
from scanfold.workers.main import LENGTH

POLL_SECONDS = 0.1
START_SECONDS = 120  # for a new worker's imports, which do not count against a page's time limit
FOLLOW_UP_SECONDS = 0.003  # a free worker is held so long for its last document's next task
IDLE_SECONDS = 180  # then a worker that holds the OCR models is replaced by a fresh one
FRESH_WORKER_MB = 100  # a worker with more than this has loaded the models
# Make malloc keep freed buffers, in large pages. Getting them from the kernel for each page of a
# scan takes a tenth of the time.
ALLOCATOR = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}


class Worker:
    """One worker process, and the supervisor's end of its socket."""

    def __init__(self, config: Config, scratch: Path) -> None:
        self._limits = config.limits
        self._scratch = scratch
        self._socket, workers_end = socket.socketpair()
        self._socket.setblocking(False)
        self._received = bytearray()
        self._next_memory_check = self.last_used = time.monotonic()
        scratch.mkdir(0o700, parents=True, exist_ok=True)
        with workers_end:
            arguments = [str(workers_end.fileno()), str(os.getpid())]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "scanfold.workers.main", *arguments],
                pass_fds=[workers_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # libraries print there, and may quote the document
                stderr=subprocess.DEVNULL,
                env=os.environ | {"TMPDIR": str(scratch), **ALLOCATOR},
            )

    @property
    def is_alive(self) -> bool:
        """Whether the process is still running."""
        return self._process.poll() is None

    @property
    def memory_mb(self) -> float:
        """The memory that the process holds now."""
        return resident_mb(self._process.pid)

    async def run(self, task: Task[R]) -> R:
        """Send a task, and return its result.

        Raises LostError if the worker dies, or exceeds the time or memory limit. If that happens
        before it has begun the task, the document is not the cause, so TroubleError is raised.
        """
        self._scratch.mkdir(0o700, parents=True, exist_ok=True)  # /tmp may have been cleaned
        page: int | None = None
        has_begun, deadline = False, time.monotonic() + START_SECONDS
        try:
            data = pickle.dumps(task)
            loop = asyncio.get_running_loop()
            await loop.sock_sendall(self._socket, LENGTH.pack(len(data)) + data)
            while True:
                match await self._receive(deadline, page):
                    case ("tick", page, pages_allowed):
                        has_begun = True
                        deadline = time.monotonic() + self._limits.page_seconds * pages_allowed
                    case ("result", value):
                        result: R = value
                        return result
                    case ("error", error):
                        break
        except (ConnectionError, LostError) as lost:
            self.kill()
            if not has_begun:
                raise TroubleError(Trouble.WORKER_DOES_NOT_START()) from None
            if isinstance(lost, LostError):
                raise
            raise LostError(ErrorCode.WORKER_DIED, page) from None
        except asyncio.CancelledError:
            self.kill()
            raise
        if isinstance(error, InstallationError):
            self.kill()  # only a new process can load the library once it is repaired
        raise error

    def kill(self) -> None:
        """End the process and its children, such as the tesseract program."""
        for child in children_of(self._process.pid) if self.is_alive else ():
            with suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._socket.close()
        with suppress(OSError):
            durable.remove_tree(self._scratch)

    async def _receive(self, deadline: float, page: int | None) -> Any:
        """Return the worker's next message."""
        await self._fill(LENGTH.size, deadline, page)
        end = LENGTH.size + LENGTH.unpack_from(self._received)[0]
        await self._fill(end, deadline, page)
        message = pickle.loads(self._received[LENGTH.size : end])
        del self._received[:end]
        return message

    async def _fill(self, size: int, deadline: float, page: int | None) -> None:
        """Receive until `size` bytes are buffered. Raises LostError if a limit is exceeded."""
        while len(self._received) < size:
            try:
                data = self._socket.recv(2**18)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise LostError(ErrorCode.TIME_LIMIT, page) from None
                if time.monotonic() >= self._next_memory_check:
                    self._next_memory_check = time.monotonic() + POLL_SECONDS / 2
                    if self.memory_mb > self._limits.worker_memory_mb:
                        raise LostError(ErrorCode.MEMORY_LIMIT, page) from None
                await self._wait_for_data()
                continue
            if not data:
                raise ConnectionResetError
            self._received += data

    async def _wait_for_data(self) -> None:
        """Wait until the socket has data, but at most for POLL_SECONDS."""
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._socket, ready.set)
        timer = loop.call_later(POLL_SECONDS, ready.set)
        try:
            await ready.wait()
        finally:
            timer.cancel()
            if self._socket.fileno() >= 0:
                loop.remove_reader(self._socket)


class Pool:
    """The `Executor` for this machine. It gives tasks to its workers in order of priority."""

    def __init__(self, config: Config, scratch: Path, size: int | None = None) -> None:
        self.size = size or config.workers or default_workers()
        self._config = config
        self._scratch = scratch
        self._numbers = count()
        self._idle = [self._new_worker() for _ in range(self.size)]
        self._slots = Slots(lambda: self.size)

    async def run(self, task: Task[R], priority: Priority) -> R:
        """Wait for a worker, and run a task on it."""
        async with self._slots.taken(priority, FOLLOW_UP_SECONDS):
            worker = self._idle.pop()
            try:
                if not worker.is_alive:
                    worker.kill()
                    worker = self._new_worker()
                return await worker.run(task)
            finally:
                worker.last_used = time.monotonic()
                self._idle.append(worker)

    def renew_idle_workers(self, now: float) -> None:
        """Replace the workers that have been idle for some minutes, to get their memory back."""
        for index, worker in enumerate(self._idle):
            if now - worker.last_used > IDLE_SECONDS and worker.memory_mb > FRESH_WORKER_MB:
                worker.kill()
                self._idle[index] = self._new_worker()

    def close(self) -> None:
        """End the workers. Call this once no task is running."""
        for worker in self._idle:
            worker.kill()

    def _new_worker(self) -> Worker:
        return Worker(self._config, self._scratch / f"worker-{next(self._numbers)}")
