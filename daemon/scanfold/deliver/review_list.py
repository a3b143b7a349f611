"""A list of deliveries with the status `review`, so that `status` need not open 100,000 reports."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from scanfold.config import Config
from scanfold.report import Report
from scanfold.storage import durable


class Entry(NamedTuple):
    folder: str
    name: str
    report_bytes: int  # tells this report from a later one under its name
    why: str


def add(config: Config, report: Report, report_bytes: int) -> None:
    entry = Entry(report.output.folder, report.output.name, report_bytes, report.review[0].message)
    with _path(config).open("a") as file:
        file.write("\n" + json.dumps(entry))


def current(config: Config) -> list[Entry]:
    """Return, oldest first, the entries whose delivery nobody has moved away or replaced."""
    try:
        lines = _path(config).read_text().splitlines()
    except FileNotFoundError:
        return []
    entries = (
        Entry(*json.loads(line)) for line in lines if line.endswith('"]')
    )  # a crash may cut the last one short
    tops = {name: str(config.folder(name)) for name in ("text", "processed")}
    return list(
        {entry[:2]: entry for entry in entries if _stands(tops[entry.folder], entry)}.values()
    )


def compact(config: Config) -> None:
    """Drop what is outdated, unless everything is: an unmounted folder looks the same."""
    if entries := current(config):
        durable.write(_path(config), "\n".join(map(json.dumps, entries)).encode())


def _stands(top: str, entry: Entry) -> bool:
    try:
        os.lstat(f"{top}/{entry.name}")
        return (
            os.lstat(f"{top}/{entry.name.removesuffix('.pdf')}.json").st_size == entry.report_bytes
        )
    except OSError:
        return False


def _path(config: Config) -> Path:
    return config.folder("state") / "review.jsonl"
