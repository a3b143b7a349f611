"""Reading back what was delivered. Other people write to these folders, so trust no link and no report."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from scanfold.storage import access, durable
from scanfold.storage.names import is_document


class Item(NamedTuple):
    name: str  # below its folder
    modified: float

    @property
    def report_name(self) -> str:
        return self.name.rpartition(".")[0] + ".json"


def documents(top: Path) -> Iterator[Item]:
    with suppress(FileNotFoundError), durable.opened_folder(top) as start:
        for parent, folders, names, folder in os.fwalk(dir_fd=start):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in filter(is_document, names):
                with suppress(FileNotFoundError):
                    yield Item(
                        f"{parent}/{name}".removeprefix("./"),
                        os.lstat(name, dir_fd=folder).st_mtime,
                    )


def report_of(top: Path, item: Item) -> dict[str, Any]:
    """Return the report beside a document, or nothing if there is none that parses."""
    *parents, name = item.report_name.split("/")
    with (
        suppress(OSError, ValueError, TypeError),
        access.below(top, parents) as folders,
        durable.open_regular(folders[-1], name) as file,
    ):
        return dict(json.load(file))
    return {}
