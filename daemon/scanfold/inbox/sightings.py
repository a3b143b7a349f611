"""How long has each file been quiet, and did it come alone or with a backlog?

Quiet is measured on our own clock, since a file server's may be wrong.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median_low

from scanfold.disk.stamps import Stamp

LIVE_RANKS = 8  # so many files may come at once, and still be treated as somebody's live scans
BURST_GAP = 2.0  # seconds; files that follow each other more closely are being copied in
FRESH = 60 * 10**9  # nanoseconds; a file that is so much newer than its burst is no part of it
LIVE_NAMES = 256  # so many names of past live scans are remembered, since scanners reuse them


@dataclass(frozen=True, slots=True)
class Sighting:
    """A file as it has been since it last changed."""

    stamp: Stamp
    since: float
    rank: int  # lower ranks are served first


@dataclass(frozen=True, slots=True)
class Burst:
    """Files that keep coming into one of the inbox's top folders."""

    last_seen: float
    looks: int  # that have found new files
    newest: int  # modification time, leaving aside the file in flight, which is dated now


class Sightings:
    """The files in the inbox, by path."""

    def __init__(self) -> None:
        self._seen: dict[str, Sighting] = {}
        self._bursts: dict[str, Burst] = {}
        self._live_names: deque[str] = deque(maxlen=LIVE_NAMES)

    def get(self, path: str) -> Sighting | None:
        """Return what the last look saw."""
        return self._seen.get(path)

    def observe_all(self, files: Mapping[str, Stamp], now: float) -> None:
        """Take in a whole listing."""
        for path in self._seen.keys() - files.keys():
            if not is_backlog(self._seen.pop(path).rank):
                self._live_names.append(path)
        self.observe(files, now)

    def observe(self, files: Mapping[str, Stamp], now: float) -> None:
        """Take in some files. The changed ones are ranked so that a scanner's comes first."""
        self._bursts = {top: b for top, b in self._bursts.items() if now - b.last_seen < BURST_GAP}
        reused: list[str] = []
        new: list[str] = []
        for path, stamp in files.items():
            before = self._seen.get(path)
            if before is None:
                (reused if path in self._live_names else new).append(path)
            elif before.stamp != stamp:
                is_backdated = before.stamp.modified - stamp.modified > FRESH  # as a copy ends
                rank = before.rank + (self._looks_before(path, stamp) if is_backdated else 0)
                self._seen[path] = Sighting(stamp, now, rank)
                if now - before.since >= BURST_GAP and not stamp.has_contents_of(before.stamp):
                    reused.append(path)  # as scanners do, and the copy of a backlog does not
        for rank, path in enumerate(reused):
            self._seen[path] = Sighting(files[path], now, rank)
        for rank, path in enumerate(_taking_turns(new, files), len(reused)):
            self._seen[path] = Sighting(
                files[path], now, rank + self._looks_before(path, files[path])
            )
        self._extend_bursts(new, files, now)

    def _looks_before(self, path: str, stamp: Stamp) -> int:
        burst = self._bursts.get(_top(path))
        if burst is None or stamp.modified - burst.newest >= FRESH:
            return 0
        return min(burst.looks, LIVE_RANKS)  # a scan that is taken for backlog still goes early

    def _extend_bursts(self, new: list[str], files: Mapping[str, Stamp], now: float) -> None:
        dates = defaultdict(list)
        for path in new:
            dates[_top(path)].append(files[path].modified)
        for top in dates:
            modified = median_low(dates[top])
            burst = self._bursts.get(top, Burst(now, 0, modified))
            self._bursts[top] = Burst(now, burst.looks + 1, max(modified, burst.newest))


def is_backlog(rank: int) -> bool:
    """Whether a file of this rank gives way to live ones."""
    return rank >= LIVE_RANKS


def _taking_turns(paths: list[str], files: Mapping[str, Stamp]) -> list[str]:
    """Put each top folder's newest file first, then each one's second newest, and so on."""
    counts: Counter[str] = Counter()
    turns = {}
    for path in sorted(paths, key=lambda path: (-files[path].modified, path)):
        turns[path] = counts[_top(path)]
        counts[_top(path)] += 1
    return sorted(turns, key=turns.__getitem__)


def _top(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""
