"""Pairing fronts with their backs, in the folders that have `pages.collate`.

A file there waits in the state HALF. Its job is built once a `Pairing` has been decided for it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import NamedTuple

from scanfold.config import Config
from scanfold.disk.names import spelt
from scanfold.errors import DamageError
from scanfold.job_inputs import Half, Pairing
from scanfold.jobs.doubts import Doubt, Doubts, Moment
from scanfold.messages import Message, Unpaired, Waiting
from scanfold.model import Arrival, ArrivalState, PartKind
from scanfold.places import Delivery
from scanfold.report import Concern, ReviewCode
from scanfold.state.arrivals import Arrivals
from scanfold.threads import in_thread

DIGITS = 20  # to which the numbers in names are padded, so that 10 comes after 9
NOT_COLLATED = "It was not collated. {} Scan the fronts and the backs again, one after the other."
IN_DOUBT = (
    "An earlier file in this folder had no other half, so one of these two may belong to that. "
    "Look through the pages. If they are mixed up, scan both sides again, into another folder."
)


class Decision(NamedTuple):
    """How a waiting half goes back to work."""

    half: Arrival
    pairing: Pairing | None  # None if it has been moved to a folder that does not collate


class Collator:
    """Sends waiting halves back to work: in pairs, or alone with the reason."""

    def __init__(
        self, config: Config, arrivals: Arrivals, calendar: Callable[[], float], may_wait: bool
    ) -> None:
        self._config = config
        self._arrivals = arrivals
        self._calendar = calendar
        self._may_wait = may_wait
        self._doubts = Doubts(config.folder("state"))

    async def pair(
        self, untaken: Callable[[], Collection[str]], submit: Callable[[Arrival], None]
    ) -> None:
        """Decide all that can be decided. `untaken` gives the paths of files not yet copied."""
        if not any(map(self._needs_a_look, self._arrivals)):
            return
        # Nothing is awaited before this: a failed file's removal is queued, and drops its arrival.
        decisions = list(self._decisions({_folder_of(path) for path in untaken()}))
        await in_thread(self._doubts.save)  # first, since the decisions remove the evidence
        for half, pairing in decisions:
            try:
                await in_thread(self._arrivals.move, half, ArrivalState.TAKEN, pairing=pairing)
            except DamageError as error:
                await in_thread(self._arrivals.set_aside, half, str(error))
                return
            submit(half)

    def _needs_a_look(self, arrival: Arrival) -> bool:
        return _is_half(arrival) or (_is_unusable(arrival) and self._collates(arrival))

    def _collates(self, arrival: Arrival) -> bool:
        return collates(arrival, self._config.for_path(arrival.path))

    def _decisions(self, busy_folders: set[str]) -> Iterator[Decision]:
        """Sort the halves into queues: one for each folder, and one for each retry."""
        claims = {
            fronts.pairing.partner: fronts.pairing for fronts in self._arrivals if fronts.pairing
        }
        queues: dict[tuple[str, Delivery | None], list[Arrival]] = defaultdict(list)
        for arrival in self._arrivals:
            if arrival.edit:
                continue
            claim = claims.get(arrival.id)
            if claim and not claim.is_merged and _is_half(arrival):
                yield Decision(arrival, Pairing(why_alone=claim.why_alone))
            elif not claim and (_may_be_paired(arrival) or _is_unusable(arrival)):
                replaces = arrival.retry.replaces if arrival.retry else None
                queues[_folder_of(arrival.path), replaces].append(arrival)
        for (folder, _), queue in queues.items():
            if self._collates(queue[0]):
                yield from self._decide(sorted(queue, key=_queue_order), folder in busy_folders)
            else:
                yield from (Decision(half, None) for half in queue if _is_half(half))

    def _decide(self, queue: Sequence[Arrival], is_busy: bool) -> Iterator[Decision]:
        """Go through one queue in order, taking its files as fronts and backs in turn."""
        # While any file is not copied or not examined, it may turn out to continue a half.
        may_pair = not is_busy and all(_is_half(file) or _is_unusable(file) for file in queue)
        fronts: Arrival | None = None
        for arrival, following in zip_longest(queue, queue[1:]):
            if _is_unusable(arrival):
                yield from _alone(Unpaired.BACKS_FAILED(), fronts)
                self._doubt(arrival, _counts(fronts, arrival))
            elif not _is_half(arrival):
                return
            elif _was_deleted(arrival, following):
                yield from _alone(Unpaired.DELETED(), fronts, arrival)
                self._doubt(arrival, _counts(fronts, arrival))
            elif fronts is None or self._came_too_late(fronts, arrival):
                yield from self._without_backs(fronts)
                fronts = arrival
                continue
            elif not may_pair or (following is None and self._may_grow_to_fit(fronts, arrival)):
                return
            else:
                yield from self._decide_pair(fronts, arrival)
            fronts = None
        if fronts and may_pair and not self._is_waiting(fronts):
            yield from self._without_backs(fronts)

    def _decide_pair(self, fronts: Arrival, backs: Arrival) -> Iterator[Decision]:
        why_alone = _misfit(fronts, backs)
        if why_alone:
            self._doubt(backs, _counts(fronts, backs))
            yield Decision(fronts, Pairing(backs.id, why_alone))
            yield from _alone(why_alone, backs)
            return
        moments, pages = (Moment.of(fronts), Moment.of(backs)), _half(fronts).pages
        is_in_doubt = not fronts.retry and self._doubts.judge_pair(
            _folder_of(fronts.path), moments, pages, self._patience(fronts)
        )
        yield Decision(fronts, Pairing(backs.id, is_in_doubt=is_in_doubt))

    def _without_backs(self, fronts: Arrival | None) -> Iterator[Decision]:
        """Send fronts on alone. Their backs may yet come, so the doubt begins after the wait."""
        if fronts:
            came, wait = Moment.of(fronts), self._patience(fronts)
            end = Moment(_half(fronts).since + wait, came.modified + round(wait * 1e9), came.order)
            self._doubt(fronts, _counts(fronts), end)
            yield from _alone(Unpaired.NO_BACKS(), fronts)

    def _doubt(self, cause: Arrival, counts: tuple[int, ...], until: Moment | None = None) -> None:
        if not cause.retry:  # a retry has a queue of its own, and confuses no other file
            doubt = Doubt(Moment.of(cause), until or Moment.of(cause), counts)
            self._doubts.begin(_folder_of(cause.path), doubt, self._patience(cause))

    def _came_too_late(self, fronts: Arrival, later: Arrival) -> bool:
        """Whether both our clock and the files' dates say so. We may have been stopped."""
        by_dates = (later.stamp.modified - fronts.stamp.modified) / 1e9
        by_our_clock = later.seen - _half(fronts).since
        return not fronts.retry and min(by_dates, by_our_clock) > self._patience(fronts)

    def _may_grow_to_fit(self, fronts: Arrival, backs: Arrival) -> bool:
        """Whether the backs are too few, and the scanner may still add the rest."""
        is_fresh = self._age(backs) < self._config.intake.linger_seconds
        return _half(backs).pages < _half(fronts).pages and is_fresh and self._is_waiting(backs)

    def _is_waiting(self, half: Arrival) -> bool:
        return self._may_wait and self._age(half) < self._patience(half)

    def _age(self, half: Arrival) -> float:
        return abs(self._calendar() - _half(half).since)  # the clock may have been set back

    def _patience(self, half: Arrival) -> float:
        return self._config.for_path(half.path).pages.collate_seconds


def collates(arrival: Arrival, config: Config) -> bool:
    """Whether an arrival is to be merged with another. A retry does what was done before."""
    redo = arrival.retry.redo if arrival.retry else None
    return redo.is_merged if redo else config.pages.collate


def backs_of(fronts: Arrival, arrivals: Arrivals) -> Arrival | None:
    """Return the arrival that is merged into this one's documents."""
    pairing = fronts.pairing
    return (
        arrivals.get(pairing.partner) if pairing and pairing.partner and pairing.is_merged else None
    )


def fronts_of(backs: Arrival, arrivals: Arrivals) -> Arrival | None:
    """Return the arrival into whose documents this one is merged."""
    if backs.half is None:
        return None
    return next((fronts for fronts in arrivals if backs_of(fronts, arrivals) is backs), None)


def was_merged(delivered: Arrival) -> bool:
    """Whether a delivered arrival was one side of a collated stack. Backs have no plan."""
    return delivered.pairing.is_merged if delivered.pairing else delivered.plan is None


def concerns_of(pairing: Pairing | None) -> tuple[Concern, ...]:
    """Return the reason for `review` if a half goes alone, or is merged in doubt."""
    if pairing and pairing.why_alone:
        message = NOT_COLLATED.format(pairing.why_alone)
        return (Concern(code=ReviewCode.NOT_COLLATED, message=message),)
    if pairing and pairing.is_in_doubt:
        return (Concern(code=ReviewCode.COLLATED_IN_DOUBT, message=IN_DOUBT),)
    return ()


def waiting_halves(arrivals: Iterable[Arrival]) -> dict[str, Message]:
    """Say what each half that has no partner yet is waiting for, by its name in the inbox."""
    arrivals = list(arrivals)
    claimed = {fronts.pairing.partner for fronts in arrivals if fronts.pairing}
    halves = (half for half in arrivals if _is_half(half) and half.id not in claimed)
    reasons: dict[str, Message] = {}
    first_in_folder: dict[str, Arrival] = {}
    for half in sorted(halves, key=_queue_order):
        fronts = first_in_folder.setdefault(_folder_of(half.path), half)
        has, needs = _half(half).pages, _half(fronts).pages
        too_few = Waiting.FOR_MORE_BACKS(backs=has, fronts=needs)
        reasons[half.place.name] = too_few if has < needs else Waiting.FOR_BACKS()
    return reasons


def _misfit(fronts: Arrival, backs: Arrival) -> Message | None:
    """Say why two files cannot be the two sides of one stack, or return None if they can."""
    has_same_people = fronts.owner == backs.owner and fronts.place.access == backs.place.access
    if not has_same_people and not fronts.retry:
        return Unpaired.OTHER_PEOPLE()
    if not (_half(fronts).is_plain and _half(backs).is_plain):
        return Unpaired.PROTECTED()
    if _half(fronts).pages == _half(backs).pages:
        return None
    return Unpaired.OTHER_COUNT(
        fronts=spelt(PurePosixPath(fronts.place.name).name),
        backs=spelt(PurePosixPath(backs.place.name).name),
        front_pages=_half(fronts).pages,
        back_pages=_half(backs).pages,
    )


def _alone(why: Message, *halves: Arrival | None) -> list[Decision]:
    return [Decision(half, Pairing(why_alone=why)) for half in halves if half]


def _queue_order(arrival: Arrival) -> tuple[float, int, str, int]:
    """Order files by when they came, and then by name. A retry knows which side it is."""
    if arrival.retry and arrival.retry.redo:
        return 0, 0, "", arrival.retry.redo.source
    seen, modified, order = Moment.of(arrival)
    stem = PurePosixPath(arrival.path).stem.casefold()
    return seen, modified, re.sub(r"\d+", lambda number: number[0].zfill(DIGITS), stem), order


def _may_be_paired(arrival: Arrival) -> bool:
    may_become_half = arrival.is_unexamined or arrival.is_unfinished
    return not arrival.pairing and (_is_half(arrival) or may_become_half)


def _is_unusable(arrival: Arrival) -> bool:
    """Whether a file did not open, or our copy of its backs was damaged and is taken anew."""
    if arrival.pairing:
        return arrival.pairing.why_alone == Unpaired.BACKS_DAMAGED()
    did_not_open = arrival.plan is not None and arrival.plan.parts[0].kind is PartKind.WHOLE_FILE
    return did_not_open or arrival.state is ArrivalState.GIVEN_UP


def _was_deleted(half: Arrival, following: Arrival | None) -> bool:
    """Whether a half's file is missing for good: the next file is known not to continue it."""
    if half.gone_since is None or following is None:
        return False
    return not (following.is_unexamined or following.is_unfinished)


def _counts(*arrivals: Arrival | None) -> tuple[int, ...]:
    return tuple(arrival.half.pages for arrival in arrivals if arrival and arrival.half)


def _half(arrival: Arrival) -> Half:
    assert arrival.half
    return arrival.half


def _is_half(arrival: Arrival) -> bool:
    return arrival.state is ArrivalState.HALF


def _folder_of(path: str) -> str:
    return path.rpartition("/")[0]
