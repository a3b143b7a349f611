"""What the daemon is doing now, for `scanfold status`, systemd, the progress bar and metrics.

The daemon saves a `State` in the state folder, and shows with its `Pulse` that it is not stuck.
"""

import fcntl
import os
import struct
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pydantic import BaseModel, ValidationError

from scanfold.disk import durable
from scanfold.disk.names import spelt
from scanfold.messages import Message

FILE = "status.json"
LISTED = 200  # the most names in one list; the counts include all files

PULSE_FILE = "pulse"
PULSE_SECONDS = 5.0  # between beats
STUCK_SECONDS = 60  # a daemon whose last beat is older than this is stuck
FLOCK = "hhqqi"  # struct flock: type, whence, start, length, process


class WaitingFile(BaseModel):
    """A file in the inbox, and why it is there."""

    name: str
    code: str = ""  # the name of its `messages.Waiting` or `messages.LeftAlone`
    why: str


class Working(BaseModel):
    """A file whose job is running."""

    name: str
    step: str
    pages_read: int = 0
    pages_to_read: int = 0


class State(BaseModel):
    """The daemon's troubles, and the files that it is handling, at one moment."""

    troubles: list[str] = []
    waiting: list[WaitingFile] = []
    working: list[Working] = []
    left_alone: list[WaitingFile] = []
    left_alone_count: int = 0
    arriving_count: int = 0  # waiting, and not delivered yet
    lingering_count: int = 0  # delivered, and not yet removed from the inbox
    working_count: int = 0  # with the queued ones
    queued_count: int = 0
    unsent: list[str] = []  # addresses that keep refusing notices
    cluster: list[str] = []  # why the cluster, or one of its workers, is not used

    def summary(self) -> str:
        """Return one line for `systemctl status`."""
        counts = (
            f"{self.working_count} in work, {self.arriving_count} arriving, "
            f"{self.lingering_count} lingering"
        )
        if not self.troubles:
            return counts
        on_one_line = " ".join(self.troubles[0].split())
        return f"{on_one_line} {counts}"


def listed(reasons: Mapping[str, Message]) -> list[WaitingFile]:
    """Return the first `LISTED` of these files, each with its reason."""
    return [
        WaitingFile(name=spelt(path), code=why.code.name.lower(), why=spelt(str(why)))
        for path, why in islice(reasons.items(), LISTED)
    ]


def save(state_folder: Path, state: State) -> bool:
    """Write the status file, and return whether that worked.

    If it did not, the old file is deleted, because it might say that all is well.
    """
    try:
        durable.write(state_folder / FILE, state.model_dump_json().encode())
    except OSError:
        with suppress(OSError):
            (state_folder / FILE).unlink()
        return False
    return True


def load(state_folder: Path) -> State | None:
    """Return the state that the daemon last saved, or None if there is none."""
    try:
        return State.model_validate_json((state_folder / FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


class Pulse:
    """The daemon's sign of life, for `status --check`.

    It is a lock on one byte of an empty file, and that byte's offset is the time of the last beat.
    Nothing is written, so a disk that sleeps is not woken.
    """

    def __init__(self, state_folder: Path) -> None:
        self._path = state_folder / PULSE_FILE
        self._descriptor: int | None = None

    def beat(self) -> None:
        """Move the lock to the present time. This blocks."""
        if self._descriptor is None:
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        now = int(time.time())
        for kind, start, length in (
            (fcntl.F_WRLCK, now, 1),
            (fcntl.F_UNLCK, 0, now),
            (fcntl.F_UNLCK, now + 1, 0),
        ):
            request = struct.pack(FLOCK, kind, os.SEEK_SET, start, length, 0)
            fcntl.fcntl(self._descriptor, fcntl.F_OFD_SETLK, request)


def is_stuck(state_folder: Path, now: float) -> bool:
    """Whether a daemon is running, but its pulse has not beaten for too long."""
    try:
        with (state_folder / PULSE_FILE).open("rb") as file:
            request = struct.pack(FLOCK, fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)
            answer = fcntl.fcntl(file, fcntl.F_OFD_GETLK, request)
    except FileNotFoundError:
        return False
    kind, _, start, _, _ = struct.unpack(FLOCK, answer)
    return bool(kind != fcntl.F_UNLCK and now - start > STUCK_SECONDS)
