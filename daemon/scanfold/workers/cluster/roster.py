"""Which of the cluster's workers are used, and why the others are not."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from scanfold import languages
from scanfold.workers.cluster.remote import Abilities

FAULTS_IN_A_ROW = 3  # on pages that are then read at home; fewer may be chance
REST_SECONDS = 300  # for a worker that keeps failing; then it gets pages again, on trial
DEPARTURES, DEPARTURE_SECONDS = 3, 900  # so many in so long are no mere restart
SILENT = "The scheduler cannot reach it. Check its --host, and that its port is open."
NO_SCANFOLD = "It has no scanfold, or another version."


@dataclass
class Member:
    """One worker that the scheduler lists."""

    threads: int
    is_vetted: bool = False  # it has answered what it can do
    why_unfit: str = ""
    faults: int = 0  # since its last good page
    last_fault: str = ""
    rests_until: float = 0


class Roster:
    """The workers by their addresses. One that leaves and comes back starts anew."""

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
            if member.is_vetted and not member.why_unfit and member.rests_until <= now
        }

    @property
    def unvetted(self) -> list[str]:
        """The workers that have yet to say what they can do."""
        return [address for address, member in self._members.items() if not member.is_vetted]

    @property
    def remarks(self) -> list[str]:
        """A sentence or two on each worker that somebody should look at."""
        remarks = []
        for address, member in self._members.items():
            if member.why_unfit:
                remarks.append(f"The worker {address} is not used: {member.why_unfit}")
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
        """Take the scheduler's list of workers."""
        self._departures = self._recent_departures()
        for address in self._members.keys() - threads.keys():
            del self._members[address]
            self._departures.append((self._clock(), address))
        for address, count in threads.items():
            self._members.setdefault(address, Member(count)).threads = count

    def clear(self) -> None:
        """Forget the workers of a scheduler that has gone, which is no fault of theirs."""
        self._members.clear()

    def note_abilities(self, address: str, theirs: Abilities | None) -> bool:
        """Return whether a worker reads as we do. None means that it cannot run our code."""
        why_unfit = self._why_unfit(theirs)
        member = self._members.get(address)
        if member:
            member.is_vetted = True
            member.why_unfit = why_unfit
        return not why_unfit

    def note_silence(self, address: str) -> None:
        """Note that a worker did not say what it can do. It will be asked again."""
        if address in self._members:
            self._members[address].why_unfit = SILENT

    def note_success(self, address: str) -> None:
        """Note that a worker has read a page."""
        if address in self._members:
            self._members[address].faults = 0

    def note_fault(self, address: str, fault: str) -> None:
        """Note that a worker failed on a sound page. Failing fast, it would draw all the work."""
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

    def _why_unfit(self, theirs: Abilities | None) -> str:
        if theirs is None:
            return NO_SCANFOLD
        if theirs.version != self._ours.version:
            return f"It has scanfold {theirs.version}, and this is {self._ours.version}."
        lacking = sorted(set(self._ours.languages) - set(theirs.languages))
        if lacking:
            return f"It lacks {' '.join(map(languages.package, lacking))}."
        return ""
