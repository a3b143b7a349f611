"""`scanfold status`: gathers what is waiting, in work, to review and failed.

Each folder is read in a thread, so a mount that hangs is reported and does not block the command.
"""

import asyncio
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar, TypeVarTuple

from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.disk import durable
from scanfold.disk.mounts import Mounts
from scanfold.disk.names import spelt
from scanfold.disk.stamps import Stamp
from scanfold.errors import DamageError, TroubleError
from scanfold.followers.command import SHOWN_AFTER, PendingCall, failed_calls
from scanfold.followers.to_check.to_do_list import ToDoList, to_do_list
from scanfold.inbox.listing import InboxLister
from scanfold.jobs.pairing import waiting_halves
from scanfold.messages import Waiting
from scanfold.model import Arrival, ArrivalState
from scanfold.state import arrivals, damaged, layout, migration, status
from scanfold.state.status import LISTED, State, Working
from scanfold.threads import Call, HangError, progress

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
FULL = 2**20  # bytes; with less than this free, nothing is taken or delivered


class StatusReader:
    """Gathers the status from the state folder and the output folders."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._state = config.folder("state")
        self._troubles: list[str] = []
        self._hanging: set[str] = set()
        self._to_do = ToDoList()
        self._disks: dict[int, dict[str, Any]] = {}  # by device

    def read(self) -> dict[str, Any]:
        """Return what `status --json` prints."""
        config = self._config
        running = self._ask("state", layout.is_claimed, config) or False
        if not running and not self._hanging:  # a running daemon reports missing folders itself
            layout.check_is_root(config)
        now = self._ask("state", status.load, self._state) if running else None
        if running and now is None:
            self._troubles.append(f"The daemon cannot write its status to {self._state}.")
        if running and self._ask("state", status.is_stuck, self._state, time.time()):
            self._troubles.append("The daemon is stuck. Restart it.")
        now = now or self._state_from_records(running)
        self._to_do = self._ask("to_check", to_do_list, config) or ToDoList()
        now = self._without_done(now)
        calls = self._ask("state", lambda: list(failed_calls(self._state))) or []
        for name in ("state", *layout.OUTPUTS):
            self._troubles += self._ask(name, self._folder_troubles, name) or []
        dated = []
        for folder in ("text", "processed"):
            dated += self._ask(folder, self._doubtful_deliveries, folder) or []
        review = [doubtful for _, doubtful in sorted(dated, key=lambda pair: -pair[0])]
        failed_count, failed = self._ask("failed", self._failed_files) or (0, [])
        set_aside = self._ask("state", damaged.listed, self._state) or []
        return {
            "root": spelt(str(config.root)),
            "running": running,
            **now.model_dump(),
            "troubles": list(dict.fromkeys(map(spelt, now.troubles + self._troubles))),
            "review_count": len(review),
            "review": review[:LISTED],
            "failed_count": failed_count,
            "failed": failed,
            "failing_calls": _failing_calls(calls),
            "disks": list(self._disks.values()),
            "damaged": [spelt(str(path)) for path in set_aside],
        }

    def _ask(
        self, folder: str, question: Callable[[*Arguments], T], *arguments: *Arguments
    ) -> T | None:
        """Call a function that reads a folder. If that hangs or fails, note it and return None."""
        if folder in self._hanging:
            return None
        call = Call(question, *arguments)
        if not call.ends_within(layout.ANSWER_SECONDS):
            self._hanging.add(folder)
            self._troubles.append(str(HangError(self._config.folder(folder))))
            return None
        try:
            return call.result()
        except PermissionError:
            raise
        except OSError as error:
            self._troubles.append(f"Cannot read {self._config.folder(folder)}: {error.strerror}.")
            return None

    def _folder_troubles(self, name: str) -> list[str]:
        """Return a folder's troubles, such as a lost mount or a full disk, and note its space."""
        path = self._config.folder(name)
        try:
            Mounts(self._state, may_learn=False).check(path)
            disk, device = os.statvfs(path), path.stat().st_dev
        except TroubleError as error:
            return [str(error)]
        except FileNotFoundError:
            if name in ("processed", "failed"):
                return [f"{path} cannot be found. If the daemon has a config, add --config."]
            return []
        size, free = disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize
        self._disks.setdefault(device, {"folders": [], "bytes": size, "free_bytes": free})
        self._disks[device]["folders"].append(name)
        if size and free < FULL:
            return [f"The disk of {path} is full."]
        return []

    def _state_from_records(self, running: bool) -> State:
        """Work out the state without a daemon, by comparing the inbox with the records."""
        inbox = self._config.folder("inbox")
        listing = asyncio.run(InboxLister(inbox).list_all())
        records = self._ask("state", lambda: list(self._records())) or []
        taken = {
            arrival.path: arrival
            for arrival in records
            if _is_same_file(arrival, listing.files.get(arrival.path))
        }
        lingering = [path for path, arrival in taken.items() if arrival.is_delivered]
        arriving = sorted(listing.files.keys() - taken.keys())
        halves = waiting_halves(records)
        unfinished = [
            arrival
            for arrival in records
            if not arrival.is_delivered and arrival.place.name not in halves
        ]
        reasons = dict.fromkeys(
            arriving, Waiting.NOT_TAKEN_YET() if running else Waiting.NOT_RUNNING()
        )
        reasons |= halves | dict.fromkeys(lingering, Waiting.DONE())
        return State(
            troubles=list(map(str, listing.troubles(inbox))),
            waiting=status.listed(reasons),
            working=[
                Working(name=spelt(arrival.place.name), step="paused")
                for arrival in unfinished[:LISTED]
            ],
            left_alone=status.listed(listing.left_alone()),
            left_alone_count=len(listing.left_alone()),
            arriving_count=len(arriving) + len(halves),
            lingering_count=len(lingering),
            working_count=len(unfinished),
        )

    def _records(self) -> Iterator[Arrival]:
        """Yield the recorded arrivals, including those of an earlier release's state folder."""
        for kind in (migration.JOBS, arrivals.FOLDER):
            for folder in sorted(self._state.glob(f"{kind}/*")):
                progress()
                try:
                    arrival = _read_record(kind, folder)
                except DamageError as error:
                    self._troubles.append(f"In {folder}, {error}. The next start sets it aside.")
                    continue
                if arrival and arrival.state is not ArrivalState.DROPPED:
                    yield arrival

    def _without_done(self, now: State) -> State:
        """Leave out the inbox files whose pages in to-check/ somebody has deleted."""
        done = {spelt(name) for folder, name in self._to_do.done if folder == "inbox"}
        kept = [file for file in now.left_alone if file.name not in done]
        count = now.left_alone_count - (len(now.left_alone) - len(kept))
        return now.model_copy(update={"left_alone": kept, "left_alone_count": count})

    def _doubtful_deliveries(self, folder: str) -> list[tuple[int, dict[str, str]]]:
        """Return a folder's deliveries that are still to be reviewed, each with its date."""
        top, found = self._config.folder(folder), []
        for name in (name for key, name in self._to_do.open if key == folder):
            with suppress(OSError):
                os.lstat(top / name)
                date = os.lstat((top / name).with_suffix(".json")).st_mtime_ns
                report = _values_of_report(top, name)
                if report.get("status") != "ok":
                    concern = _first_object(report.get("review"))
                    code = str(concern.get("code", "unknown"))
                    why = str(concern.get("message", "Its report is damaged."))
                    found.append((date, {"name": name, "folder": folder, "code": code, "why": why}))
        return found

    def _failed_files(self) -> tuple[int, list[dict[str, str]]]:
        """Return how many failed files are still to be checked, and the newest of them."""
        top = self._config.folder("failed")
        newest_first = sorted(delivered.documents(top), key=lambda entry: -entry.info.st_ctime)
        names = [entry.path for entry in newest_first if self._to_do.holds("failed", entry.path)]
        return len(names), [_failure(top, name) for name in names[:LISTED]]


def _failing_calls(calls: list[PendingCall]) -> list[dict[str, Any]]:
    """Return the calls of `after_delivery.command` that have failed often enough to be shown."""
    failing = []
    for call in calls:
        delivery = call.entry.delivery
        if delivery and call.tries >= SHOWN_AFTER:
            name = f"{delivery.folder}/{delivery.name}"
            failing.append({"name": name, "tries": call.tries, "why": call.why})
    return failing


def _read_record(kind: str, folder: Path) -> Arrival | None:
    if kind == arrivals.FOLDER:
        return arrivals.read_arrival(folder)
    job = migration.read_job(folder)
    return job[0] if job else None


def _is_same_file(arrival: Arrival, stamp: Stamp | None) -> bool:
    """Whether the inbox file with this stamp is still the one that an arrival was made from."""
    return stamp is not None and stamp.file_id == arrival.stamp.file_id


def _failure(top: Path, name: str) -> dict[str, str]:
    error = _first_object([_values_of_report(top, name).get("error")])
    return {
        "name": spelt(name),
        "code": str(error.get("code", "unknown")),
        "why": str(error.get("message", "Its report is missing.")),
    }


def _values_of_report(top: Path, name: str) -> dict[str, Any]:
    """Return a delivery's report as plain JSON values, or {} if it cannot be read."""
    progress()
    path = PurePosixPath(name)
    with suppress(OSError), durable.below(top, path.parent.parts) as folders:
        return delivered.json_in(folders[-1], path.stem)
    return {}


def _first_object(values: object) -> dict[str, Any]:
    """Return the first object in a list, or {}. A report may have been edited to hold anything."""
    first = values[0] if isinstance(values, list) and values else None
    return first if isinstance(first, dict) else {}
