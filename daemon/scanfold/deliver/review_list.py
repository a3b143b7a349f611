"""Which deliveries have the status `review`? The journal tells, without opening 100,000 reports."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from scanfold import threads
from scanfold.state import migration
from scanfold.state.journal import Journal
from scanfold.types import Route


class Doubtful(NamedTuple):
    """A delivery with the status `review`."""

    folder: Route
    name: str
    report_bytes: int
    why: str


def ever_doubtful(state: Path) -> list[Doubtful]:
    """Return all that were delivered with `review`, oldest first."""
    entries = (entry for entry, _ in Journal(state).entries(holding="review"))
    return [
        Doubtful(entry.delivery.folder, entry.delivery.name, entry.report_bytes, entry.why)
        for entry in chain(migration.review_entries(state), entries)
        if entry.delivery and entry.status == "review"
    ]


def still_there(top: Path, doubtful: Iterable[Doubtful]) -> list[Doubtful]:
    """Return those in one output folder that nobody has moved away or replaced."""
    return list({one.name: one for one in doubtful if _stands(str(top), one)}.values())


def _stands(top: str, doubtful: Doubtful) -> bool:
    threads.progress()
    try:
        os.lstat(f"{top}/{doubtful.name}")
        report = os.lstat(f"{top}/{doubtful.name.removesuffix('.pdf')}.json")
    except OSError:
        return False
    return report.st_size == doubtful.report_bytes
