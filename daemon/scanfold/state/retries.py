"""Requests from `scanfold retry` to process these bytes, under this name in the inbox, again."""

import hashlib
import os
from pathlib import Path

from scanfold.errors import DamageError
from scanfold.state import damaged
from scanfold.state.arrival import Delivery, Redo
from scanfold.state.record import Record


class Retry(Record):
    """One request."""

    replaces: Delivery | None
    redo: Redo | None = None


class Retries:
    """The requests that the daemon has not taken up yet."""

    def __init__(self, state: Path) -> None:
        self._state = state

    def request(self, name: str, sha256: str, retry: Retry) -> None:
        """Leave a request, before the file itself is put in the inbox."""
        path = self._path(name, sha256)
        retry.write(path)
        path.chmod(0o644)  # root may write it for the daemon's user; the folder keeps it private

    def is_requested(self, name: str, sha256: str) -> bool:
        """Whether there is a request for a file."""
        return self._path(name, sha256).exists()

    def find(self, name: str, sha256: str) -> Retry | None:
        """Return a file's request. A damaged one still asks for the work, but replaces nothing."""
        path = self._path(name, sha256)
        try:
            return Retry.read(path)
        except FileNotFoundError:
            return None
        except DamageError as error:
            damaged.set_aside(self._state, path, str(error), name)
            return Retry(replaces=None)

    def remove(self, name: str, sha256: str) -> None:
        """Remove a request, once an arrival's record holds it."""
        self._path(name, sha256).unlink(missing_ok=True)

    def _path(self, name: str, sha256: str) -> Path:
        key = hashlib.sha256(os.fsencode(name) + sha256.encode()).hexdigest()[:32]
        return self._state / f"retry-{key}.json"
