"""The daemon's sign of life, for `status --check`: a lock on the byte whose offset is the time.

Nothing is written, so a disk that sleeps is not woken.
"""

import fcntl
import os
import struct
import time
from pathlib import Path

FILE = "pulse"
LOCK = "hhqqi"  # struct flock: type, whence, start, length, process
SECONDS = 5.0  # between beats
STUCK_SECONDS = 60


class Pulse:
    """Held by the daemon. Its methods block."""

    def __init__(self, state: Path) -> None:
        self._path = state / FILE
        self._descriptor: int | None = None

    def beat(self) -> None:
        """Say that the daemon's loop is running now."""
        if self._descriptor is None:
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        now = int(time.time())
        for kind, start, length in (
            (fcntl.F_WRLCK, now, 1),
            (fcntl.F_UNLCK, 0, now),
            (fcntl.F_UNLCK, now + 1, 0),
        ):
            request = struct.pack(LOCK, kind, os.SEEK_SET, start, length, 0)
            fcntl.fcntl(self._descriptor, fcntl.F_OFD_SETLK, request)


def is_stuck(state: Path, now: float) -> bool:
    """Whether a daemon holds the pulse, and has not moved it for too long."""
    try:
        with (state / FILE).open("rb") as file:
            request = struct.pack(LOCK, fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)
            answer = fcntl.fcntl(file, fcntl.F_OFD_GETLK, request)
    except FileNotFoundError:
        return False
    kind, _, start, _, _ = struct.unpack(LOCK, answer)
    return bool(kind != fcntl.F_UNLCK and now - start > STUCK_SECONDS)
