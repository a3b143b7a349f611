"""A worker process: `python -m scanfold.workers.main SOCKET PARENT`."""

import ctypes
import gc
import importlib
import logging
import os
import pickle
import resource
import select
import signal
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from scanfold import OBJECTS_BETWEEN_COLLECTIONS
from scanfold.workers.blame import blame
from scanfold.workers.executor import Bench

LENGTH = struct.Struct("!Q")
PR_SET_PDEATHSIG = 1
IDLE_SECONDS = 2  # then the last document is closed, so that a deleted snapshot's space is freed


class Channel:
    """The worker's end of the socket. Each message is a pickle, preceded by its length."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)

    def send(self, *message: object) -> None:
        """Send a message to the supervisor."""
        data = pickle.dumps(message)
        self._socket.sendall(LENGTH.pack(len(data)) + data)

    def has_message(self, seconds: float) -> bool:
        """Wait at most `seconds` for a task, and return whether one has come."""
        return bool(select.select([self._socket], [], [], seconds)[0])

    def receive(self) -> Any:
        """Return the next task, or exit if the supervisor has gone."""
        header = self._socket.recv(LENGTH.size, socket.MSG_WAITALL)
        if len(header) < LENGTH.size:
            sys.exit()
        return pickle.loads(self._socket.recv(LENGTH.unpack(header)[0], socket.MSG_WAITALL))


def serve(channel: Channel) -> None:
    """Perform the tasks that come in, until the supervisor closes the socket."""

    def tick(page: int | None = None, pages_allowed: int = 1) -> None:
        channel.send("tick", page, pages_allowed)

    try:
        importlib.import_module("scanfold.content.pdf.opening")  # before a time limit starts
    except Exception as error:
        channel.send("error", blame(error, channel.receive().config))
        return
    bench = Bench(tick)
    while True:
        if not channel.has_message(IDLE_SECONDS):
            bench.rest()
        task = channel.receive()
        tick()
        try:
            channel.send("result", bench.perform(task))
        except Exception as error:
            bench.close()
            channel.send("error", blame(error, task.config))


def main() -> None:
    """Arrange for this process to die with the supervisor, and then serve its tasks."""
    descriptor, parent = map(int, sys.argv[1:])
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        return
    for number in (signal.SIGINT, signal.SIGTERM):  # only the supervisor stops a worker
        signal.signal(number, signal.SIG_IGN)
    with suppress(OSError):  # short of memory, the kernel should kill a worker, not the supervisor
        Path("/proc/self/oom_score_adj").write_text("500")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the document
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    logging.disable()
    serve(Channel(descriptor))


if __name__ == "__main__":
    main()
