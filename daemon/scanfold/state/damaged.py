"""The folder `damaged/`, for state that we cannot use.

Such state is moved there and never deleted, since it may hold a scan's only copy.
"""

import secrets
from contextlib import suppress
from pathlib import Path

import structlog

from scanfold.disk import durable
from scanfold.disk.names import spelt

FOLDER = "damaged"
REMEDY = (
    "If a scan is missing, copy the file `source` in there to the inbox as a .pdf. "
    "Then delete what was set aside."
)
log = structlog.get_logger()


def set_aside(state: Path, path: Path, why: str, name: str | None = None) -> None:
    """Move a file or a folder to damaged/, and log that. `name` is its scan's inbox path."""
    target = state / FOLDER / f"{path.name}-{secrets.token_hex(2)}"
    durable.make_own_folder(target.parent)
    with suppress(FileNotFoundError):
        path.rename(target)
    entry = log.bind(name=spelt(name)) if name else log
    entry.warning("set aside", why=f"{why}. {REMEDY}", where=spelt(str(target)))


def listed(state: Path) -> list[Path]:
    """Return what is in damaged/."""
    return sorted((state / FOLDER).glob("*"))
