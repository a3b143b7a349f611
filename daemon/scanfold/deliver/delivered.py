"""Reading delivered documents and their reports.

Other people can write to the output folders, so no link is followed, and a report may be missing or
hold anything.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import ValidationError

from scanfold.disk import durable, walk
from scanfold.disk.names import is_document
from scanfold.places import Delivery
from scanfold.report import Report


def documents(top: Path) -> Iterator[walk.TreeEntry]:
    """Yield every PDF and image below a folder."""
    return (entry for entry in walk.files(top) if is_document(entry.name))


def is_in(folder: int, delivery: Delivery) -> bool:
    """Whether a delivery lies in this open folder under its name, unchanged."""
    with suppress(PermissionError):  # somebody has put a private file of their own there
        return durable.holds(folder, PurePosixPath(delivery.name).name, delivery.sha256)
    return False


def report_of(top: Path, name: str) -> Report | None:
    """Return the report beside a document, or None if there is no valid one."""
    path = PurePosixPath(name)
    with suppress(OSError), durable.below(top, path.parent.parts) as folders:
        return report_in(folders[-1], path.stem)
    return None


def report_in(folder: int, stem: str) -> Report | None:
    """Return the report with this stem in an open folder, or None if there is no valid one."""
    try:
        return Report.model_validate(json_in(folder, stem))
    except ValidationError:
        return None


def output_in(folder: int, stem: str) -> dict[str, Any]:
    """Return the `output` section of a report, or an empty dict if there is none."""
    output = json_in(folder, stem).get("output")
    return output if isinstance(output, dict) else {}


def json_in(folder: int, stem: str) -> dict[str, Any]:
    """Return a report's values without validating them, or an empty dict if it cannot be read."""
    with (
        suppress(FileNotFoundError, PermissionError, ValueError, TypeError, RecursionError),
        durable.open_regular(folder, f"{stem}.json") as file,
    ):
        return dict(json.load(file))
    return {}
