"""`scanfold status`. It asks each folder in a thread, so that one that hangs is only named."""

import asyncio
import json
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from scanfold.clerk import records as to_do
from scanfold.cli.terminal import printable
from scanfold.config import Config
from scanfold.deliver import delivered, review_list
from scanfold.errors import DamageError, TroubleError, UsageError
from scanfold.intake.survey import Surveyor
from scanfold.records import arrivals, damaged, migration
from scanfold.records.arrival import Arrival, ArrivalState, Stamp
from scanfold.service import pulse, state
from scanfold.service.calls import SHOWN_AFTER, FailedCall, failed_calls
from scanfold.service.state import LISTED, State, Working
from scanfold.storage import layout
from scanfold.storage.mounts import Mounts
from scanfold.storage.names import spelt
from scanfold.threads import Call, HangError, progress

T = TypeVar("T")
SHOWN = 20  # names a heading, without --json
FULL = 2**20  # bytes; with less than this free, nothing is taken or delivered


def show_status(config: Config, as_json: bool) -> bool:
    """Print what is waiting, in work, to review and failed. Return whether all is well."""
    try:
        status = StatusReader(config).read()
    except PermissionError as error:
        remedy = "Run this as scanfold's own user, or as root."
        raise UsageError(f"Cannot read {error.filename}. {remedy}") from None
    if as_json:
        print(json.dumps(status, indent=1))
    else:
        print("\n".join(map(printable, _lines(status))))
    return bool(status["running"] and not status["troubles"])


class StatusReader:
    """Gathers the status from the state folder and the output folders."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._state = config.folder("state")
        self._troubles: list[str] = []
        self._silent: set[str] = set()
        self._done: set[tuple[str, str]] = set()  # their pages in to-check/ have been deleted
        self._disks: dict[int, dict[str, Any]] = {}  # by device

    def read(self) -> dict[str, Any]:
        """Return what `status --json` prints."""
        config = self._config
        running = self._ask("state", partial(layout.is_claimed, config)) or False
        if not running and not self._silent:  # a running daemon says itself which folder is missing
            layout.check_is_root(config)
        now = self._ask("state", partial(state.load, self._state)) if running else None
        if running and now is None:
            self._troubles.append(f"The daemon cannot write its status to {self._state}.")
        if running and self._ask("state", partial(pulse.is_stuck, self._state, time.time())):
            self._troubles.append("The daemon is stuck. Restart it.")
        now = now or self._from_records(running)
        self._done = self._ask("to_check", partial(to_do.done, config)) or set()
        calls = self._ask("state", lambda: list(failed_calls(self._state))) or []
        for name in ("state", *layout.OUTPUTS):
            self._troubles += self._ask(name, partial(self._folder_troubles, name)) or []
        review = self._review()
        failed_count, failed = self._ask("failed", self._failed) or (0, [])
        set_aside = self._ask("state", partial(damaged.listed, self._state)) or []
        return {
            "root": spelt(str(config.root)),
            "running": running,
            **now.model_dump(),
            "troubles": list(dict.fromkeys(map(spelt, now.troubles + self._troubles))),
            "review_count": len(review),
            "review": [{"name": e.name, "folder": e.folder, "why": e.why} for e in review[:LISTED]],
            "failed_count": failed_count,
            "failed": failed,
            "failing_calls": _failing(calls),
            "disks": list(self._disks.values()),
            "damaged": [spelt(str(path)) for path in set_aside],
        }

    def _ask(self, folder: str, question: Callable[[], T]) -> T | None:
        if folder in self._silent:
            return None
        call = Call(question)
        if not call.ends_within(layout.ANSWER_SECONDS):
            self._silent.add(folder)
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
        sizes = {
            "bytes": disk.f_blocks * disk.f_frsize,
            "free_bytes": disk.f_bavail * disk.f_frsize,
        }
        self._disks.setdefault(device, {"folders": [], **sizes})["folders"].append(name)
        if disk.f_blocks and disk.f_bavail * disk.f_frsize < FULL:
            return [f"The disk of {path} is full."]
        return []

    def _from_records(self, running: bool) -> State:
        """With no daemon to ask, compare the inbox with the arrivals' records."""
        inbox = self._config.folder("inbox")
        listing = asyncio.run(Surveyor(inbox).survey())
        records = self._ask("state", lambda: list(self._records())) or []
        taken = {one.path: one for one in records if _is_of(one, listing.files.get(one.path))}
        lingering = [path for path, arrival in taken.items() if arrival.is_delivered]
        arriving = sorted(listing.files.keys() - taken.keys())
        unfinished = [arrival for arrival in records if not arrival.is_delivered]
        reasons = dict.fromkeys(arriving, "not taken yet" if running else "scanfold is not running")
        reasons |= dict.fromkeys(lingering, "done; scanfold will remove it")
        return State(
            troubles=listing.troubles(inbox),
            waiting=state.listed(reasons),
            working=[
                Working(name=spelt(one.place.name), step="paused") for one in unfinished[:LISTED]
            ],
            left_alone=state.listed(listing.left_alone()),
            left_alone_count=len(listing.left_alone()),
            arriving_count=len(arriving),
            lingering_count=len(lingering),
            working_count=len(unfinished),
        )

    def _records(self) -> Iterator[Arrival]:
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

    def _review(self) -> list[review_list.Doubtful]:
        doubtful = self._ask("state", partial(review_list.ever_doubtful, self._state)) or []
        standing: set[review_list.Doubtful] = set()
        for name in ("text", "processed"):
            own = [one for one in doubtful if one.folder == name]
            not_done = [one for one in own if (name, one.name) not in self._done]
            still_there = partial(review_list.still_there, self._config.folder(name), not_done)
            standing.update(self._ask(name, still_there) or [])
        return [one for one in dict.fromkeys(reversed(doubtful)) if one in standing]

    def _failed(self) -> tuple[int, list[dict[str, str]]]:
        top = self._config.folder("failed")
        items = sorted(delivered.documents(top), key=lambda item: -item.changed)
        items = [item for item in items if ("failed", item.name) not in self._done]
        return len(items), [_failure(top, item.name) for item in items[:LISTED]]


def _failing(calls: list[FailedCall]) -> list[dict[str, Any]]:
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


def _is_of(arrival: Arrival, stamp: Stamp | None) -> bool:
    return stamp is not None and stamp.file_id == arrival.stamp.file_id


def _failure(top: Path, name: str) -> dict[str, str]:
    progress()
    error = delivered.report_of(top, name).get("error")
    known = error if isinstance(error, dict) else {}
    return {
        "name": spelt(name),
        "code": str(known.get("code", "unknown")),
        "why": str(known.get("message", "Its report is missing.")),
    }


def _lines(status: dict[str, Any]) -> list[str]:
    waiting = [f"{entry['name']}: {entry['why']}" for entry in status["waiting"]]
    left_alone = [f"{entry['name']}: {entry['why']}" for entry in status["left_alone"]]
    working = [f"{entry['name']}: {_step(entry)}" for entry in status["working"]]
    review = [f"{entry['folder']}/{entry['name']}: {entry['why']}" for entry in status["review"]]
    failed = [f"{entry['name']}: {entry['why']} ({entry['code']})" for entry in status["failed"]]
    arriving = status["arriving_count"]

    lines = [f"scanfold is {'running' if status['running'] else 'not running'} on {status['root']}"]
    lines += [f"Trouble: {trouble}" for trouble in status["troubles"]]
    lines += _section("Waiting", arriving, waiting[:arriving])
    in_work = status["working_count"] - status["queued_count"]
    lines += _section("In work", in_work, working[:in_work])
    lines += _section("Queued", status["queued_count"], working[in_work:])
    lines += _section("To review", status["review_count"], review)
    lines += _section("Failed", status["failed_count"], failed)
    lines += _section("Left alone in the inbox", status["left_alone_count"], left_alone)
    lines += _section("Done, and still in the inbox", status["lingering_count"], waiting[arriving:])
    if status["failing_calls"]:
        calls = [
            f"{one['name']}: {one['why']} ({one['tries']} tries)" for one in status["failing_calls"]
        ]
        lines += _section("The command keeps failing", len(calls), calls)
    lines += status["unsent"] + status["cluster"]
    for disk in status["disks"]:
        free, size = disk["free_bytes"] / 1e9, disk["bytes"] / 1e9
        lines.append(f"Disk: {free:,.1f} of {size:,.1f} GB free for {', '.join(disk['folders'])}")
    if status["damaged"]:
        lines += _section("Damaged, and set aside", len(status["damaged"]), status["damaged"])
        lines.append(f"  {damaged.REMEDY}")
    return lines


def _section(title: str, count: int, entries: list[str]) -> list[str]:
    lines = [f"{title}: {count:,}", *(f"  {entry}" for entry in entries[:SHOWN])]
    if count > SHOWN:
        lines.append(f"  and {count - len(entries[:SHOWN]):,} more")
    return lines


def _step(entry: dict[str, Any]) -> str:
    if entry["step"] == "reading":
        return f"{entry['pages_read']} of {entry['pages_to_read']} pages read"
    return str(entry["step"])
