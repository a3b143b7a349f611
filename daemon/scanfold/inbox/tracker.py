"""Tracking for how long each inbox file has been unchanged, and which files go first.

Each file gets a rank, and lower ranks are served first. A "live" file is one that somebody has just
scanned and is waiting for. A "backlog" is many files that were copied in together.

Time is measured on our own clock, since a file server's may be wrong.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median_low

from scanfold.disk.stamps import Stamp

LIVE_RANKS = 8  # a file with a lower rank is live; any other is backlog
BURST_GAP = 2.0  # seconds; files that follow each other more closely are one burst
FRESH = 60 * 10**9  # nanoseconds; a file that is so much newer than its burst is no part of it
LIVE_NAMES = 256  # so many names of past live scans are remembered, since scanners reuse them


@dataclass(frozen=True, slots=True)
class TrackedFile:
    """A file's stamp, since when it has had that stamp, and its rank."""

    stamp: Stamp
    since: float
    rank: int  # lower ranks are served first


@dataclass(frozen=True, slots=True)
class Burst:
    """A run of files that are being copied into one of the inbox's top folders."""

    last_seen: float
    listings: int  # how many have found new files in it
    newest: int  # its files' date; a median, since the file that is being copied is dated now


class FileTracker:
    """The stamp and rank of each file in the inbox, by path."""

    def __init__(self) -> None:
        self._seen: dict[str, TrackedFile] = {}
        self._bursts: dict[str, Burst] = {}
        self._live_names: deque[str] = deque(maxlen=LIVE_NAMES)

    def get(self, path: str) -> TrackedFile | None:
        """Return what is known of a file, or None if no listing has it."""
        return self._seen.get(path)

    def observe_all(self, files: Mapping[str, Stamp], now: float) -> None:
        """Update from a whole listing, and forget the files that are not in it."""
        for path in self._seen.keys() - files.keys():
            if not is_backlog(self._seen.pop(path).rank):
                self._live_names.append(path)
        self.observe(files, now)

    def observe(self, files: Mapping[str, Stamp], now: float) -> None:
        """Update some files, and rank those that are new.

        A name that is used again goes first, because scanners reuse names and a backlog does not.
        """
        self._bursts = {
            top: burst for top, burst in self._bursts.items() if now - burst.last_seen < BURST_GAP
        }
        reused: list[str] = []
        new: list[str] = []
        for path, stamp in files.items():
            before = self._seen.get(path)
            if before is None:
                (reused if path in self._live_names else new).append(path)
            elif before.stamp != stamp:
                # A program that copies a file sets the old date at the end.
                is_backdated = before.stamp.modified - stamp.modified > FRESH
                rank = before.rank + (self._burst_penalty(path, stamp) if is_backdated else 0)
                self._seen[path] = TrackedFile(stamp, now, rank)
                if now - before.since >= BURST_GAP and not stamp.has_contents_of(before.stamp):
                    reused.append(path)
        for rank, path in enumerate(reused):
            self._seen[path] = TrackedFile(files[path], now, rank)
        for rank, path in enumerate(_interleaved(new, files), len(reused)):
            self._seen[path] = TrackedFile(
                files[path], now, rank + self._burst_penalty(path, files[path])
            )
        self._extend_bursts(new, files, now)

    def _burst_penalty(self, path: str, stamp: Stamp) -> int:
        """Return what to add to a file's rank because it is part of a burst."""
        burst = self._bursts.get(_top_folder(path))
        if burst is None or stamp.modified - burst.newest >= FRESH:
            return 0
        return min(burst.listings, LIVE_RANKS)  # limited, in case it is a live scan after all

    def _extend_bursts(self, new: list[str], files: Mapping[str, Stamp], now: float) -> None:
        """Count this listing for the burst of each top folder that has new files."""
        dates = defaultdict(list)
        for path in new:
            dates[_top_folder(path)].append(files[path].modified)
        for top in dates:
            modified = median_low(dates[top])
            burst = self._bursts.get(top, Burst(now, 0, modified))
            self._bursts[top] = Burst(now, burst.listings + 1, max(modified, burst.newest))


def is_backlog(rank: int) -> bool:
    """Whether a file of this rank waits until the live files have been served."""
    return rank >= LIVE_RANKS


def _interleaved(paths: list[str], files: Mapping[str, Stamp]) -> list[str]:
    """Put each top folder's newest file first, then each one's second newest, and so on."""
    counts: Counter[str] = Counter()
    rounds = {}
    for path in sorted(paths, key=lambda path: (-files[path].modified, path)):
        rounds[path] = counts[_top_folder(path)]
        counts[_top_folder(path)] += 1
    return sorted(rounds, key=rounds.__getitem__)


def _top_folder(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""
