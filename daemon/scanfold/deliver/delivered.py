"""Reading back what was delivered. Others write to these folders, so trust no link or report."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from scanfold import threads
from scanfold.disk import durable
from scanfold.disk.names import is_document


class Item(NamedTuple):
    """A document in an output folder."""

    name: str  # below that folder
    changed: float  # about when it came there; its modification time is its source's


def walk(top: Path) -> Iterator[tuple[str, int, list[str]]]:
    """Yield each visible folder's path below `top` as a prefix, its descriptor, and its files."""
    with suppress(FileNotFoundError), durable.opened_folder(top) as start:
        for parent, folders, files, folder in os.fwalk(dir_fd=start):
            folders[:] = [name for name in folders if not name.startswith(".")]
            threads.progress()
            yield f"{parent}/".removeprefix("./"), folder, files


def documents(top: Path) -> Iterator[Item]:
    """Yield every document below a folder."""
    for prefix, folder, files in walk(top):
        for name in filter(is_document, files):
            threads.progress()
            with suppress(FileNotFoundError):
                yield Item(prefix + name, os.lstat(name, dir_fd=folder).st_ctime)


def report_of(top: Path, name: str) -> dict[str, Any]:
    """Return the report beside a document, or nothing if there is none that parses."""
    path = PurePosixPath(name)
    with suppress(OSError), durable.below(top, path.parent.parts) as folders:
        return report_in(folders[-1], path.stem)
    return {}


def report_in(folder: int, stem: str) -> dict[str, Any]:
    """Do as `report_of` does, in an open folder."""
    with (
        suppress(FileNotFoundError, PermissionError, ValueError, TypeError, RecursionError),
        durable.open_regular(folder, f"{stem}.json") as file,
    ):
        return dict(json.load(file))
    return {}


def output_in(folder: int, stem: str) -> dict[str, Any]:
    """Return what a report says of its document; nothing, if it is no report of ours."""
    output = report_in(folder, stem).get("output")
    return output if isinstance(output, dict) else {}


def remove_companions(folder: int, stem: str, sha256: str) -> bool:
    """Remove a report and its text file, if they belong to a document with these bytes."""
    output = output_in(folder, stem)
    if output.get("sha256") != sha256:
        return False
    if output.get("text_file"):
        durable.remove(folder, f"{stem}.txt")
    durable.remove(folder, f"{stem}.json")
    return True
