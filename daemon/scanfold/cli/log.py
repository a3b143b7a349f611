"""`scanfold log`: what arrived, what became of it, and where it is now."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from scanfold.cli.named import is_named
from scanfold.cli.terminal import printable
from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.disk import layout
from scanfold.disk.names import spelt
from scanfold.errors import UsageError
from scanfold.state.arrival import Delivery
from scanfold.state.journal import Entry, Event, Journal

WORDING = {Event.KEPT: "original kept", Event.PRUNED: "original pruned"}


def show_log(config: Config, name: str | None, since: datetime | None, as_json: bool) -> int:
    """Print the journal's events, oldest first. Return the exit code: 1 if there are none."""
    state = config.folder("state")
    layout.check_is_root(config)
    if not os.access(state, os.R_OK):
        raise UsageError(f"Cannot read {state}. Run this as scanfold's own user, or as root.")
    locator, count = Locator(config), 0
    for entry in _entries(config, name):
        if since is None or entry.time >= since.astimezone():
            path = locator.now(entry)
            count += 1
            print(_json_line(entry, path) if as_json else printable(_line(entry, path)))
    if not count and not as_json:
        print("The journal has nothing of that.", file=sys.stderr)
    return int(not count)


def _entries(config: Config, name: str | None) -> Iterator[Entry]:
    """A name may be the source's, or a delivery's, also one that people gave it."""
    journal = Journal(config.folder("state"))
    if name is None:
        yield from (entry for entry, _ in journal.entries())
        return
    checksum = Whereabouts(()).checksum(Path(name))
    sources = set()
    for entry, _ in journal.entries(holding="delivery"):
        if entry.delivery:
            top, delivery = config.folder(entry.delivery.folder), entry.delivery
            if is_named(top, delivery.name, name) or (checksum and checksum == delivery.sha256):
                sources.add((entry.name, entry.sha256))
    named = set()  # checksums, by which backs lead to the document that their fronts became
    for entry, _ in journal.entries():
        is_source = entry.name and is_named(config.folder("inbox"), entry.name, name)
        if is_source:
            named.add(entry.sha256)
        is_merged_with = entry.delivery and named.intersection(entry.related)
        if is_source or is_merged_with or (entry.name, entry.sha256) in sources:
            yield entry


class Locator:
    """Says where the file of an event is now."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._elsewhere = Whereabouts(map(config.folder, ("text", "processed", "failed")))
        entries = Journal(config.folder("state")).entries(holding="delivery")
        self._uses = Counter(_place(entry.delivery) for entry, _ in entries if entry.delivery)

    def now(self, entry: Entry) -> Path | None:
        """Return None if the event has no file, or that has left the output folders."""
        if entry.event is Event.KEPT:
            path = self._config.folder("originals") / entry.original
            return path if os.path.lexists(path) else None
        if entry.delivery is None:
            return None
        delivery = entry.delivery
        path = self._config.folder(delivery.folder) / delivery.name
        with suppress(OSError):  # a file is read only if its name has been used more than once
            has_size = entry.delivery_bytes in (0, path.lstat().st_size)
            is_only = self._uses[_place(delivery)] == 1
            if has_size and (is_only or self._elsewhere.checksum(path) == delivery.sha256):
                return path
        return next(iter(self._elsewhere.copies(delivery.sha256, entry.delivery_bytes)), None)


def _place(delivery: Delivery) -> int:
    return hash((delivery.folder, delivery.name))


def _json_line(entry: Entry, path: Path | None) -> str:
    line = {"time": entry.time.isoformat(), "event": entry.event, "name": entry.name}
    file = spelt(str(path)) if path else None
    return json.dumps(line | {"file": file, "status": entry.status, "why": entry.why})


def _line(entry: Entry, path: Path | None) -> str:
    event = "to review" if entry.status == "review" else WORDING.get(entry.event, entry.event)
    name = entry.name or entry.original
    line = f"{entry.time.astimezone():%Y-%m-%d %H:%M:%S}  {event:<15} {name}"
    if path:
        line += f" -> {path}"
    elif entry.delivery:
        line += f" -> {entry.delivery.folder}/{entry.delivery.name}, since changed or taken away"
    return f"{line}  ({entry.why})" if entry.why else line.rstrip()
