"""The requests that `scanfold retry` leaves for the daemon.

A request is stored under the inbox path and the checksum of the file that it is about, so that it
never applies to another file.
"""

import hashlib
import os
from pathlib import Path

from scanfold.errors import DamageError
from scanfold.job_inputs import Retry
from scanfold.state import damaged

PATTERN = "retry-*.json"


class Retries:
    """The requests that the daemon has not taken up yet."""

    def __init__(self, state: Path) -> None:
        self._state = state

    def request(self, name: str, sha256: str, retry: Retry) -> None:
        """Save a request. Call this before the file itself is put in the inbox."""
        retry.write_for_daemon(self._path(name, sha256))

    def find(self, name: str, sha256: str) -> Retry | None:
        """Return a file's request, or None. A damaged one becomes a retry that replaces nothing."""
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
        return self._state / PATTERN.replace("*", key)
