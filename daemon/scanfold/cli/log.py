"""What `scanfold log` prints."""

import json
import sys
from datetime import datetime
from pathlib import Path

from scanfold.config import Config
from scanfold.disk.names import printable, spelt
from scanfold.events import Entry, Event
from scanfold.tools.log import history

WORDING = {Event.KEPT: "original kept", Event.PRUNED: "original pruned"}


def show_log(config: Config, name: str | None, since: datetime | None, as_json: bool) -> int:
    """Print the journal's events, oldest first. Return the exit code: 1 if there are none."""
    count = 0
    for entry, path in history(config, name, since):
        count += 1
        print(_json_line(entry, path) if as_json else printable(_line(entry, path)))
    if not count and not as_json:
        print("The journal has no such entry.", file=sys.stderr)
    return int(not count)


def _json_line(entry: Entry, path: Path | None) -> str:
    line = {"time": entry.time.isoformat(), "event": entry.event, "name": entry.name}
    file = spelt(str(path)) if path else None
    return json.dumps(line | {"file": file, "status": entry.status, "why": entry.why})


def _line(entry: Entry, path: Path | None) -> str:
    is_to_review = entry.status == "review" and not entry.corrected
    event = "to review" if is_to_review else WORDING.get(entry.event, entry.event)
    name = entry.name or entry.original
    line = f"{entry.time.astimezone():%Y-%m-%d %H:%M:%S}  {event:<15} {name}"
    if path:
        line += f" -> {path}"
    elif entry.delivery:
        line += f" -> {entry.delivery.folder}/{entry.delivery.name}, since replaced or taken away"
    return f"{line}  ({entry.why})" if entry.why else line.rstrip()
