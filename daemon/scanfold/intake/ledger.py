"""Which jobs came from which path in the inbox. A path has several if its file changed while it lingered."""

from collections.abc import Iterable, Iterator

from scanfold.storage.jobs import Job


class Ledger:
    def __init__(self, jobs: Iterable[Job] = ()) -> None:
        self._versions: dict[str, list[Job]] = {}
        for job in jobs:
            self.add(job)

    def __iter__(self) -> Iterator[Job]:
        return (job for versions in self._versions.values() for job in versions)

    def paths(self) -> list[str]:
        return list(self._versions)

    def versions(self, path: str) -> list[Job]:
        """Oldest first."""
        return self._versions.get(path, [])

    def latest(self, path: str) -> Job | None:
        return versions[-1] if (versions := self.versions(path)) else None

    def before(self, job: Job) -> Job | None:
        """Return the version that `job` may continue."""
        versions = self.versions(job.path)
        earlier = versions[: versions.index(job)] if job in versions else []
        return next(
            (one for one in reversed(earlier) if one.phase not in ("incomplete", "discarded")), None
        )

    def add(self, job: Job) -> None:
        self._versions.setdefault(job.path, []).append(job)

    def remove(self, job: Job, path: str) -> None:
        self._versions[path].remove(job)
        if not self._versions[path]:
            del self._versions[path]
