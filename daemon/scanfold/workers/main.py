"""A worker process: `python -m scanfold.workers.main SOCKET PARENT`."""

import ctypes
import errno
import logging
import os
import pickle
import resource
import select
import shutil
import signal
import socket
import struct
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from scanfold.config import Config
from scanfold.errors import DocumentError, ErrorCode, TroubleError, is_machines_fault

LENGTH = struct.Struct("!Q")
PR_SET_PDEATHSIG = 1
IDLE_SECONDS = 2  # then the last document is closed, so that a deleted snapshot's space is freed
NEARLY_FULL = 2**20


class Channel:
    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)

    def send(self, *message: object) -> None:
        data = pickle.dumps(message)
        self._socket.sendall(LENGTH.pack(len(data)) + data)

    def has_message(self, seconds: float) -> bool:
        return bool(select.select([self._socket], [], [], seconds)[0])

    def receive(self) -> Any:
        header = self._socket.recv(LENGTH.size, socket.MSG_WAITALL)
        if len(header) < LENGTH.size:
            sys.exit()
        return pickle.loads(self._socket.recv(LENGTH.unpack(header)[0], socket.MSG_WAITALL))


def serve(channel: Channel) -> None:
    config: Config = channel.receive()
    from scanfold.workers.steps import Steps

    def tick(page: int | None = None, pages_allowed: int = 1) -> None:
        channel.send("tick", page, pages_allowed)

    steps = Steps(config, tick)
    while True:
        if not channel.has_message(IDLE_SECONDS):
            steps.close()
        task = channel.receive()
        tick()
        try:
            channel.send("result", steps.perform(task))
        except Exception as error:
            steps.close()
            channel.send("error", blame(error, config))


def blame(error: Exception, config: Config) -> Exception:
    """Decide whose fault it is. An unforeseen error's own text is dropped: it may quote the document."""
    if isinstance(error, TroubleError):
        return error
    if isinstance(error, OSError) and is_machines_fault(error):
        return TroubleError(f"Cannot read or write a work file: {error.strerror}.")
    if isinstance(error, DocumentError) and error.code is not ErrorCode.VERIFICATION_FAILED:
        return error
    for place in (
        config.folder("state"),
        Path(tempfile.gettempdir()),
    ):  # libraries disguise a failed write
        with suppress(OSError):
            if shutil.disk_usage(place).free < NEARLY_FULL:
                return TroubleError(f"Cannot write to {place}: No space left on device.")
    for code in (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ESTALE):
        if os.strerror(code) in str(error):
            return TroubleError(f"Cannot read or write a work file: {os.strerror(code)}.")
    if isinstance(error, DocumentError):
        return error
    if isinstance(error, MemoryError):
        return DocumentError(
            ErrorCode.MEMORY_LIMIT,
            "The machine ran out of memory. Give scanfold more, or fewer workers.",
        )
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
    return DocumentError(
        ErrorCode.PROCESSING_FAILED,
        f"An unexpected error occurred ({where}). Print the file to a new PDF and drop that in.",
    )


def main() -> None:
    descriptor, parent = map(int, sys.argv[1:])
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        return
    for number in (signal.SIGINT, signal.SIGTERM):  # when we stop is for the supervisor to say
        signal.signal(number, signal.SIG_IGN)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text(
            "500"
        )  # the kernel should take a worker, not the supervisor
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the document
    logging.disable()
    serve(Channel(descriptor))


if __name__ == "__main__":
    main()
