"""What `scanfold status` prints."""

import json
from typing import Any

from scanfold.config import Config
from scanfold.disk.names import printable
from scanfold.errors import UsageError
from scanfold.state import damaged
from scanfold.tools.status import StatusReader

SHOWN = 20  # at most so many files are named under one heading
RETRY_ADVICE = (
    "If a setting, a password or a language was missing, add it, and run `scanfold retry` "
    "or `scanfold retry --review`."
)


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
        print("\n".join(map(printable, status_lines(status, config))))
    return bool(status["running"] and not status["troubles"])


def status_lines(status: dict[str, Any], config: Config) -> list[str]:
    """Return the status as lines of text. `status` is what `status --json` prints."""
    waiting = [f"{entry['name']}: {entry['why']}" for entry in status["waiting"]]
    left_alone = [f"{entry['name']}: {entry['why']}" for entry in status["left_alone"]]
    working = [f"{entry['name']}: {_step(entry)}" for entry in status["working"]]
    review = [
        f"{_path(config, entry['folder'], entry['name'])}: {entry['why']} ({entry['code']})"
        for entry in status["review"]
    ]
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
    if review or failed:
        lines.append(RETRY_ADVICE)
    lines += _section("Left alone in the inbox", status["left_alone_count"], left_alone)
    lines += _section("Done, and still in the inbox", status["lingering_count"], waiting[arriving:])
    if status["failing_calls"]:
        calls = [_failing_call(config, call) for call in status["failing_calls"]]
        lines += _section("The command keeps failing", len(calls), calls)
    lines += status["unsent"] + status["cluster"]
    for disk in status["disks"]:
        free, size = disk["free_bytes"] / 1e9, disk["bytes"] / 1e9
        lines.append(f"Disk: {free:,.1f} of {size:,.1f} GB free for {', '.join(disk['folders'])}")
    if status["damaged"]:
        lines += _section("Damaged, and set aside", len(status["damaged"]), status["damaged"])
        lines.append(f"  {damaged.REMEDY}")
    return lines


def _path(config: Config, folder: str, name: str) -> str:
    """Return a delivery's path from the root, in the form that the other commands accept."""
    return f"{config.folder(folder).name}/{name}"


def _failing_call(config: Config, call: dict[str, Any]) -> str:
    folder, _, name = call["name"].partition("/")
    return f"{_path(config, folder, name)}: {call['why']} ({call['tries']} tries)"


def _section(title: str, count: int, entries: list[str]) -> list[str]:
    """Return a heading with its count, and the first few entries below it."""
    lines = [f"{title}: {count:,}", *(f"  {entry}" for entry in entries[:SHOWN])]
    if count > SHOWN:
        lines.append(f"  and {count - len(entries[:SHOWN]):,} more")
    return lines


def _step(entry: dict[str, Any]) -> str:
    if entry["step"] == "reading":
        return f"{entry['pages_read']} of {entry['pages_to_read']} pages read"
    return str(entry["step"])
