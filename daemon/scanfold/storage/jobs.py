"""The queue: one folder a job under .scanfold/jobs/, holding a snapshot and a record of how far it has come."""

import json
import os
import secrets
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from scanfold.errors import UsageError
from scanfold.storage import durable
from scanfold.storage.access import Restriction
from scanfold.types import Route

FORMAT = 1
Stage = Literal["taken", "staged", "delivered", "released"]
Phase = Literal[
    "queued", "classifying", "incomplete", "reading", "finishing", "delivering", "done", "discarded"
]


class Stamp(NamedTuple):
    """What changes when a file does. Times are only ever compared with each other, never with our clock."""

    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, info: os.stat_result) -> "Stamp":
        return cls(info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)


class Delivery(NamedTuple):
    folder: Route
    name: str
    sha256: str


@dataclass(slots=True, eq=False)
class Job:
    id: str
    name: str  # below the inbox, when it was taken
    path: str  # below the inbox, now
    sha256: str
    stamp: Stamp
    size: int
    restrictions: tuple[Restriction | None, ...] = ()  # of each sub-folder in the name
    home: tuple[int, ...] | None = (
        None  # the inbox's device and inode, unless the file was on a mount of its own
    )
    stage: Stage = "taken"
    delivery: Delivery | None = None
    replaces: Delivery | None = None
    gone_since: float | None = None  # when the file was found missing from the inbox
    unremovable: bool = False
    given_up: bool = False  # it is incomplete, and no more will come
    deaths: dict[str, int] = field(default_factory=dict)

    # Not saved:
    phase: Phase = "queued"
    trimmed: bool = False
    pages_read: tuple[int, int] = (0, 0)

    @property
    def is_delivered(self) -> bool:
        return self.stage in ("delivered", "released")


SAVED = Job.__slots__[: Job.__slots__.index("phase")]


class Jobs:
    """The store on disk. Its methods block, and may be called from any thread."""

    def __init__(self, state: Path) -> None:
        self._top = state / "jobs"
        self._serial = 0
        self._locks = [threading.Lock() for _ in range(17)]

    def folder(self, job: Job) -> Path:
        return self._top / job.id

    def source(self, job: Job) -> Path:
        return self._top / job.id / "source"

    def recover(self) -> list[Job]:
        """Load every job, oldest first. A folder without a record was never a job, or is no longer one."""
        jobs = []
        for folder in sorted(self._top.glob("*")):
            if job := read_record(folder):
                jobs.append(job)
                self._serial = int(job.id.partition("-")[0])
            else:
                durable.remove_tree(folder)
        return jobs

    def snapshot(self, data: Iterable[bytes]) -> tuple[str, durable.Content]:
        """Copy a file under a new id. It becomes a job when its record is saved."""
        with self._locks[0]:
            self._serial += 1
            identifier = f"{self._serial:010d}-{secrets.token_hex(4)}"
        with durable.opened_folder(self._top.parent) as state:
            durable.make_folder(state, self._top.name, 0o700)
        try:
            with durable.opened_folder(self._top) as top:
                durable.make_folder(top, identifier, 0o700)
            with durable.opened_folder(self._top / identifier) as folder:
                return identifier, durable.create(folder, "source", data)
        except OSError:
            self.forget(identifier)
            raise

    def save(self, job: Job, **changes: Any) -> None:
        """Change a record on disk, and only then in memory."""
        with self._locks[hash(job.id) % len(self._locks)]:
            record = {"format": FORMAT} | {name: getattr(job, name) for name in SAVED} | changes
            durable.write(self.folder(job) / "job.json", json.dumps(record).encode())
            for name, value in changes.items():
                setattr(job, name, value)

    def trim(self, job: Job, keep: Iterable[str] = ()) -> None:
        """Free the space of a delivered job's files."""
        with durable.opened_folder(self.folder(job)) as folder:
            for entry in list(os.scandir(folder)):
                if entry.name not in ("job.json", ".job.json.new", *keep):
                    durable.remove_tree(entry.name, folder) if entry.is_dir() else durable.remove(
                        folder, entry.name
                    )
        job.trimmed = "source" not in keep

    def forget(self, identifier: str) -> None:
        (self._top / identifier / "job.json").unlink(missing_ok=True)
        durable.remove_tree(self._top / identifier)


def read_record(folder: Path) -> Job | None:
    try:
        record = json.loads((folder / "job.json").read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        raise UsageError(
            f"{folder}/job.json is damaged. Copy `source` beside it to the inbox as a .pdf, then remove the folder."
        ) from None
    if record.pop("format") != FORMAT:
        raise UsageError(f"{folder} was written by a newer scanfold. Upgrade to go on.")
    job = Job(**record)
    job.stamp = Stamp(*job.stamp)
    job.restrictions = tuple(entry and Restriction(*entry) for entry in job.restrictions)
    job.home = job.home and tuple(job.home)
    job.delivery, job.replaces = (
        entry and Delivery(*entry) for entry in (job.delivery, job.replaces)
    )
    job.phase = "done" if job.is_delivered else "queued"
    return job
