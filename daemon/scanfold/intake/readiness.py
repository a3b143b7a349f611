"""How long has each file been quiet? By our own clock alone, since a file server's may be wrong."""

from collections.abc import Mapping

from scanfold.storage.jobs import Stamp


class Quiet:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[Stamp, float]] = {}

    def observe(self, files: Mapping[str, Stamp], now: float) -> None:
        before = self._seen
        self._seen = {
            path: before[path] if path in before and before[path][0] == stamp else (stamp, now)
            for path, stamp in files.items()
        }

    def restart(self, path: str) -> None:
        """Count from the next look, for a file that changed although its stamp may not show it."""
        self._seen.pop(path, None)

    def since(self, path: str) -> float | None:
        return self._seen[path][1] if path in self._seen else None
