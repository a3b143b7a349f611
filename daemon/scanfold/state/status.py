"""What the daemon is doing now, for `scanfold status`, systemd, the progress bar and metrics."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pydantic import BaseModel, ValidationError

from scanfold.disk import durable
from scanfold.disk.names import spelt
from scanfold.messages import Message

FILE = "status.json"
LISTED = 200  # names a list; the counts are always whole


class Waiting(BaseModel):
    """A file in the inbox, and why it is there."""

    name: str
    code: str = ""  # the name of its `messages.Waiting` or `messages.LeftAlone`
    why: str


class Working(BaseModel):
    """A file in work."""

    name: str
    step: str
    pages_read: int = 0
    pages_to_read: int = 0


class State(BaseModel):
    """One moment of the daemon's work."""

    troubles: list[str] = []
    waiting: list[Waiting] = []
    working: list[Working] = []
    left_alone: list[Waiting] = []
    left_alone_count: int = 0
    arriving_count: int = 0  # waiting, and not delivered yet
    lingering_count: int = 0
    working_count: int = 0  # with the queued ones
    queued_count: int = 0
    unsent: list[str] = []  # addresses that keep refusing notices
    cluster: list[str] = []  # why it, or one of its workers, is not used

    def summary(self) -> str:
        """Return one line for `systemctl status`."""
        counts = (
            f"{self.working_count} in work, {self.arriving_count} arriving, "
            f"{self.lingering_count} lingering"
        )
        if not self.troubles:
            return counts
        on_one_line = " ".join(self.troubles[0].split())
        return f"{on_one_line} {counts}"


def listed(reasons: Mapping[str, Message]) -> list[Waiting]:
    """Return the first of some files, with their reasons."""
    return [
        Waiting(name=spelt(path), code=why.code.name.lower(), why=spelt(str(why)))
        for path, why in islice(reasons.items(), LISTED)
    ]


def save(state_folder: Path, state: State) -> bool:
    """Return whether it worked. If not, the old file goes: it would say that all is well."""
    try:
        durable.write(state_folder / FILE, state.model_dump_json().encode())
    except OSError:
        with suppress(OSError):
            (state_folder / FILE).unlink()
        return False
    return True


def load(state_folder: Path) -> State | None:
    """Return what a running daemon last said, or None if it could not say it."""
    try:
        return State.model_validate_json((state_folder / FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
