"""The calls of the user's command that have failed, kept in the state folder until they work."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scanfold.disk import durable
from scanfold.errors import DamageError
from scanfold.state import damaged
from scanfold.state.journal import Entry
from scanfold.state.record import Record

FOLDER = "calls"
SHOWN_AFTER = 5  # tries; then `status` lists it


class FailedCall(Record):
    """One call, and its tries so far."""

    entry: Entry
    tries: int = 0
    due: float = 0  # the calendar time of the next try
    why: str = ""  # the last try failed
    was_slow: bool = False  # the last try hung, or took long to fail

    def path(self, state: Path) -> Path:
        """Return where it is kept."""
        return state / FOLDER / f"{self.entry.id}.json"

    def save(self, state: Path) -> None:
        """Keep it for the next try."""
        durable.make_own_folder(state / FOLDER)
        self.write(self.path(state))


def failed_calls(state: Path, may_mend: bool = False) -> Iterator[FailedCall]:
    """Yield those that are waiting, oldest first. `may_mend` sets damaged ones aside."""
    for path in sorted(state.glob(f"{FOLDER}/*.json")):
        with suppress(FileNotFoundError):
            try:
                yield FailedCall.read(path)
            except DamageError as error:
                if may_mend:
                    damaged.set_aside(state, path, str(error))
