"""Tracks which of the cluster's workers get pages, and why the others do not."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from scanfold import languages
from scanfold.workers.cluster.remote import Abilities

FAULTS_IN_A_ROW = 3  # a worker that fails on so many sound pages is paused; fewer may be chance
REST_SECONDS = 300  # the length of that pause; one more fault afterwards pauses it again
DEPARTURES, DEPARTURE_SECONDS = 3, 900  # a worker that leaves so often in this time is reported
SILENT = "The scheduler cannot reach it. Check its --host, and that its port is open."
NO_SCANFOLD = "It has no scanfold, or another version."


@dataclass
class Member:
    """One worker that the scheduler lists."""

    threads: int
    is_checked: bool = False  # it has told us its `Abilities`
    why_unusable: str = ""
    faults: int = 0  # since its last good page
    last_fault: str = ""
    rests_until: float = 0


class Roster:
    """The cluster's workers, by address. A worker that rejoins starts with no faults."""

    def __init__(self, ours: Abilities, clock: Callable[[], float] = time.monotonic) -> None:
        self._ours = ours
        self._clock = clock
        self._members: dict[str, Member] = {}
        self._departures: list[tuple[float, str]] = []  # when, and who

    @property
    def usable(self) -> dict[str, int]:
        """The threads of each worker that may be given pages."""
        now = self._clock()
        return {
            address: member.threads
            for address, member in self._members.items()
            if member.is_checked and not member.why_unusable and member.rests_until <= now
        }

    @property
    def unchecked(self) -> list[str]:
        """The workers that have not yet told us their `Abilities`."""
        return [address for address, member in self._members.items() if not member.is_checked]

    @property
    def remarks(self) -> list[str]:
        """A sentence or two on each worker that somebody should look at."""
        remarks = []
        for address, member in self._members.items():
            if member.why_unusable:
                remarks.append(f"The worker {address} is not used: {member.why_unusable}")
            elif member.faults >= FAULTS_IN_A_ROW:
                remarks.append(
                    f"The worker {address} keeps failing on pages that can be read here: "
                    f"{member.last_fault} Run `scanfold doctor` on it."
                )
        departed = [address for _, address in self._recent_departures()]
        for address in sorted(set(departed)):
            if departed.count(address) >= DEPARTURES:
                remarks.append(f"The worker {address} keeps dropping out. See its log.")
        return remarks

    def update(self, threads: Mapping[str, int]) -> None:
        """Add and remove workers, to match the scheduler's list."""
        self._departures = self._recent_departures()
        for address in self._members.keys() - threads.keys():
            del self._members[address]
            self._departures.append((self._clock(), address))
        for address, count in threads.items():
            self._members.setdefault(address, Member(count)).threads = count

    def clear(self) -> None:
        """Forget all workers when the scheduler has gone. This does not count as their leaving."""
        self._members.clear()

    def note_abilities(self, address: str, theirs: Abilities | None) -> bool:
        """Note a worker's abilities, and return whether it reads pages as this machine does.

        None means that it cannot run our code.
        """
        why_unusable = self._why_unusable(theirs)
        member = self._members.get(address)
        if member:
            member.is_checked = True
            member.why_unusable = why_unusable
        return not why_unusable

    def note_silence(self, address: str) -> None:
        """Note that a worker did not answer when asked for its abilities. It is asked again."""
        if address in self._members:
            self._members[address].why_unusable = SILENT

    def note_success(self, address: str) -> None:
        """Note that a worker has read a page."""
        if address in self._members:
            self._members[address].faults = 0

    def note_fault(self, address: str, fault: str) -> None:
        """Note that a worker failed on a sound page, and pause it if that keeps happening.

        A worker that fails quickly is always free, so Dask would send it most of the pages.
        """
        member = self._members.get(address)
        if member is None:
            return
        member.faults += 1
        member.last_fault = fault
        if member.faults >= FAULTS_IN_A_ROW:
            member.rests_until = self._clock() + REST_SECONDS

    def _recent_departures(self) -> list[tuple[float, str]]:
        since = self._clock() - DEPARTURE_SECONDS
        return [(when, address) for when, address in self._departures if when > since]

    def _why_unusable(self, theirs: Abilities | None) -> str:
        if theirs is None:
            return NO_SCANFOLD
        if theirs.version != self._ours.version:
            return f"It has scanfold {theirs.version}, and this is {self._ours.version}."
        lacking = sorted(set(self._ours.languages) - set(theirs.languages))
        if lacking:
            return f"It lacks {' '.join(map(languages.package, lacking))}."
        return ""
