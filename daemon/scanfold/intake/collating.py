"""Pairing fronts with their backs, in the folders that have `pages.collate`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath

from scanfold.config import Config
from scanfold.errors import DamageError
from scanfold.records.arrival import Arrival, ArrivalState, Half, Pairing
from scanfold.records.arrivals import Arrivals
from scanfold.storage.names import spelt
from scanfold.threads import in_thread

NO_BACKS = "Its other half did not come."
BACKS_FAILED = "The file after it could not be opened."


class Collator:
    """Sends waiting halves back to work: in pairs, or alone with the reason."""

    def __init__(
        self,
        config: Config,
        arrivals: Arrivals,
        submit: Callable[[Arrival], None],
        calendar: Callable[[], float],
        may_wait: bool,
    ) -> None:
        self._config = config
        self._arrivals = arrivals
        self._submit = submit
        self._calendar = calendar
        self._may_wait = may_wait

    def waiting(self) -> list[Arrival]:
        """Return the halves that have no partner yet."""
        claimed = {one.pairing.partner for one in self._arrivals if one.pairing}
        return [one for one in self._arrivals if _is_half(one) and one.id not in claimed]

    async def pair(self, untaken: Callable[[], Collection[str]]) -> None:
        """Decide all that can be. `untaken` gives the paths of files that are not yet copied."""
        if not any(map(_is_half, self._arrivals)):
            return
        for arrival, pairing in list(self._decisions({_folder(path) for path in untaken()})):
            try:
                move = partial(self._arrivals.move, arrival, ArrivalState.TAKEN, pairing=pairing)
                await in_thread(move)
            except DamageError as error:
                await in_thread(partial(self._arrivals.set_aside, arrival, str(error)))
                return
            self._submit(arrival)

    def _decisions(self, busy_folders: set[str]) -> Iterator[tuple[Arrival, Pairing | None]]:
        """The fronts' record holds the decision on both, so that no crash can come in between."""
        claims = {one.pairing.partner: one.pairing for one in self._arrivals if one.pairing}
        queues: dict[Hashable, list[Arrival]] = defaultdict(list)
        for arrival in self._arrivals:
            claim = claims.get(arrival.id)
            if claim and claim.why_not and _is_half(arrival):
                yield arrival, Pairing(why_not=claim.why_not)
            elif not claim and not arrival.pairing and _takes_a_turn(arrival):
                queues[_folder(arrival.path), arrival.replaces].append(arrival)
        for queue in queues.values():
            queue.sort(key=_turn)
            if not self._config.for_path(queue[0].path).pages.collate and not queue[0].redo:
                yield from ((one, None) for one in queue if _is_half(one))  # it has been moved
                continue
            lone = dict(self._left_alone(queue))
            yield from lone.items()
            if _folder(queue[0].path) not in busy_folders:
                rest = [one for one in queue if one not in lone and not _did_not_open(one)]
                yield from self._pairs(rest)

    def _left_alone(self, queue: Sequence[Arrival]) -> Iterator[tuple[Arrival, Pairing]]:
        """Find the fronts that would otherwise be merged with those of the next stack."""
        fronts = None
        for arrival in queue:
            if _did_not_open(arrival):
                if fronts:
                    yield fronts, Pairing(why_not=BACKS_FAILED)
                fronts = None
            elif not _is_half(arrival):
                return
            elif fronts and self._came_too_late(fronts, arrival):
                yield fronts, Pairing(why_not=NO_BACKS)
                fronts = arrival
            else:
                fronts = None if fronts else arrival

    def _came_too_late(self, fronts: Arrival, later: Arrival) -> bool:
        """Only the files' dates tell when one came while we were not running."""
        seconds = self._config.for_path(fronts.path).pages.collate_seconds
        apart = (later.stamp.modified - fronts.stamp.modified) / 1e9
        return not fronts.redo and min(apart, later.seen - _half(fronts).since) > seconds

    def _pairs(self, queue: Sequence[Arrival]) -> Iterator[tuple[Arrival, Pairing]]:
        """While a file in the folder is unexamined, it may yet turn out to continue a half."""
        if not all(map(_is_half, queue)):
            return
        for fronts, backs in zip(queue[::2], queue[1::2], strict=False):
            if backs is queue[-1] and self._may_still_grow(fronts, backs):
                return
            why_not = misfit(fronts, backs)
            yield fronts, Pairing(backs.id, why_not)
            if why_not:
                yield backs, Pairing(why_not=why_not)
        if len(queue) % 2 and not self._is_waiting(queue[-1]):
            yield queue[-1], Pairing(why_not=NO_BACKS)

    def _may_still_grow(self, fronts: Arrival, backs: Arrival) -> bool:
        is_fresh = self._calendar() - _half(backs).since < self._config.intake.linger_seconds
        return _half(backs).pages < _half(fronts).pages and is_fresh and self._is_waiting(backs)

    def _is_waiting(self, half: Arrival) -> bool:
        seconds = self._config.for_path(half.path).pages.collate_seconds
        return self._may_wait and self._calendar() - _half(half).since < seconds


def misfit(fronts: Arrival, backs: Arrival) -> str:
    """Say why two files cannot be the two sides of one stack, if they cannot."""
    counts = _half(fronts).pages, _half(backs).pages
    if fronts.owner != backs.owner or fronts.place.access != backs.place.access:
        return "The file before or after it has another owner, or other readers."
    if not (_half(fronts).is_plain and _half(backs).is_plain):
        return "Signed and encrypted files are not merged."
    if counts[0] != counts[1]:
        first, second = (spelt(PurePosixPath(one.place.name).name) for one in (fronts, backs))
        return (
            f"The fronts ({first}) and the backs ({second}) have {counts[0]} and "
            f"{counts[1]} pages. Two sheets may have stuck together."
        )
    return ""


def _half(arrival: Arrival) -> Half:
    assert arrival.half
    return arrival.half


def _is_half(arrival: Arrival) -> bool:
    return arrival.state is ArrivalState.HALF


def _did_not_open(arrival: Arrival) -> bool:
    has_no_pages = arrival.plan is not None and not arrival.plan.parts[0].pages
    return has_no_pages or arrival.state is ArrivalState.GIVEN_UP


def _takes_a_turn(arrival: Arrival) -> bool:
    may_become_half = arrival.is_unexamined or arrival.is_unfinished
    return _is_half(arrival) or may_become_half or _did_not_open(arrival)


def _turn(arrival: Arrival) -> tuple[float, ...]:
    """Files that were first seen together go by their dates. A retry knows its sides."""
    if arrival.redo:
        return (arrival.redo.source,)
    return arrival.seen, arrival.stamp.modified, arrival.order


def _folder(path: str) -> str:
    return path.rpartition("/")[0]
