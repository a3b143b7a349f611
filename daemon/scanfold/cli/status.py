"""`scanfold status`."""

import json
from dataclasses import asdict
from typing import Any

from scanfold.cli.terminal import printable
from scanfold.config import Config
from scanfold.deliver import review_list, shelf
from scanfold.errors import UsageError
from scanfold.intake.survey import survey
from scanfold.service import state
from scanfold.storage import jobs, layout
from scanfold.storage.names import spelt

SHOWN = 20  # names a heading, without --json


def show_status(config: Config, as_json: bool) -> None:
    try:
        if not layout.is_claimed(config):  # a running daemon says itself which folder is missing
            layout.check_is_root(config)
        status = _status(config)
    except PermissionError as error:
        raise UsageError(
            f"Cannot read {error.filename}. Run this as scanfold's own user, or as root."
        ) from None
    if as_json:
        print(json.dumps(status, indent=1))
    else:
        print("\n".join(map(printable, _lines(status))))


def _status(config: Config) -> dict[str, Any]:
    running = layout.is_claimed(config)
    now = asdict(state.load(config) if running else _at_rest(config))
    if absent := [
        str(path) for name in ("processed", "failed") if not (path := config.folder(name)).exists()
    ]:
        now["troubles"].append(
            f"{' and '.join(absent)} cannot be found. If the daemon has a config, add --config."
        )
    del now["oldest_seconds"]
    review = review_list.current(config)[::-1]
    failed = sorted(shelf.documents(config.folder("failed")), key=lambda item: -item.modified)
    return {
        "root": spelt(str(config.root)),
        "running": running,
        **now,
        "review_count": len(review),
        "review": [
            {"name": entry.name, "folder": entry.folder, "why": entry.why}
            for entry in review[: state.LISTED]
        ],
        "failed_count": len(failed),
        "failed": [_failure(config, item) for item in failed[: state.LISTED]],
    }


def _at_rest(config: Config) -> state.State:
    """With no daemon to ask, compare the inbox with the jobs' records."""
    listing = survey(config.folder("inbox"))
    records = [
        job
        for folder in sorted(config.folder("state").glob("jobs/*"))
        if (job := jobs.read_record(folder))
    ]
    taken = {job.path: job for job in records if listing.files.get(job.path) == job.stamp}
    lingering = [path for path, job in taken.items() if job.is_delivered]
    arriving = sorted(listing.files.keys() - taken.keys())
    unfinished = [job for job in records if not job.is_delivered]
    reasons = dict.fromkeys(arriving, "scanfold is not running") | dict.fromkeys(
        lingering, "done; scanfold will remove it"
    )
    return state.State(
        troubles=[
            f"Cannot read {spelt(str(config.folder('inbox') / path))}: {why}."
            for path, why in listing.unreadable.items()
        ],
        waiting=state.listed(reasons),
        working=[
            {"name": spelt(job.name), "step": "paused", "pages_read": 0, "pages_to_read": 0}
            for job in unfinished[: state.LISTED]
        ],
        left_alone=state.listed(listing.left_alone()),
        left_alone_count=len(listing.left_alone()),
        arriving_count=len(arriving),
        lingering_count=len(lingering),
        working_count=len(unfinished),
    )


def _failure(config: Config, item: shelf.Item) -> dict[str, str]:
    error = shelf.report_of(config.folder("failed"), item).get("error")
    known = error if isinstance(error, dict) else {}
    return {
        "name": spelt(item.name),
        "code": str(known.get("code", "unknown")),
        "why": str(known.get("message", "Its report is missing.")),
    }


def _lines(status: dict[str, Any]) -> list[str]:
    lines = [f"scanfold is {'running' if status['running'] else 'not running'} on {status['root']}"]
    lines += [f"Trouble: {trouble}" for trouble in status["troubles"]]
    waiting, left_alone = (
        [f"{e['name']}: {e['why']}" for e in status[key]] for key in ("waiting", "left_alone")
    )
    arriving = status["arriving_count"]
    sections = [
        ("Waiting", arriving, waiting[:arriving]),
        (
            "In work",
            status["working_count"],
            [f"{entry['name']}: {_step(entry)}" for entry in status["working"]],
        ),
        (
            "To review",
            status["review_count"],
            [f"{e['folder']}/{e['name']}: {e['why']}" for e in status["review"]],
        ),
        (
            "Failed",
            status["failed_count"],
            [f"{e['name']}: {e['why']} ({e['code']})" for e in status["failed"]],
        ),
        ("Left alone in the inbox", status["left_alone_count"], left_alone),
        ("Done, and still in the inbox", status["lingering_count"], waiting[arriving:]),
    ]
    for title, count, entries in sections:
        lines += [f"{title}: {count:,}", *(f"  {entry}" for entry in entries[:SHOWN])]
        lines += [f"  and {count - len(entries[:SHOWN]):,} more"] * (count > SHOWN)
    return lines


def _step(entry: dict[str, Any]) -> str:
    reading = entry["step"] == "reading"
    return (
        f"{entry['pages_read']} of {entry['pages_to_read']} pages read"
        if reading
        else str(entry["step"])
    )
