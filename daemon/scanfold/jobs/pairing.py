"""Pairing fronts with their backs, in the folders that have `pages.collate`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from scanfold.config import Config
from scanfold.errors import DamageError
from scanfold.jobs.doubts import BACKS_DAMAGED, SPOILT, UNPAIRED, Mishap, Mishaps, Turn, turn_of
from scanfold.jobs.halves import folder_of, half_of, is_half, misfit, place_in_queue
from scanfold.state.arrival import Arrival, ArrivalState, Delivery, Pairing
from scanfold.state.arrivals import Arrivals
from scanfold.threads import in_thread

NO_BACKS = "Its other half did not come."
BACKS_FAILED = "The file after it could not be opened."
DELETED = "It, or its other half, was deleted from the inbox before the two were merged."
OUT_OF_STEP = (
    "A file before it in this folder could not be used, so it may be fronts or backs. "
    "First leave the folder alone for {:g} minutes, or collate a stack of another size."
)


class Decision(NamedTuple):
    """How a half goes back to work."""

    half: Arrival
    pairing: Pairing | None  # None if it has been moved to a folder that does not collate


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
        # After a spoilt half nothing is merged. After an unpaired one, what is merged gets a look.
        self._spoilt = Mishaps(config.folder("state") / SPOILT)
        self._unpaired = Mishaps(config.folder("state") / UNPAIRED)

    async def pair(self, untaken: Callable[[], Collection[str]]) -> None:
        """Decide all that can be. `untaken` gives the paths of files that are not yet copied."""
        if not any(map(self._needs_a_look, self._arrivals)):
            return
        for mishaps in (self._spoilt, self._unpaired):
            await in_thread(mishaps.load)
        decisions = list(self._decisions({folder_of(path) for path in untaken()}))
        for mishaps in (self._spoilt, self._unpaired):
            if mishaps.has_changed:  # first, as the decisions remove the evidence
                await in_thread(mishaps.save)
        for arrival, pairing in decisions:
            try:
                move = partial(self._arrivals.move, arrival, ArrivalState.TAKEN, pairing=pairing)
                await in_thread(move)
            except DamageError as error:
                await in_thread(partial(self._arrivals.set_aside, arrival, str(error)))
                return
            self._submit(arrival)

    def _needs_a_look(self, arrival: Arrival) -> bool:
        return is_half(arrival) or (_has_failed(arrival) and self._collates(arrival))

    def _collates(self, arrival: Arrival) -> bool:
        return self._config.for_path(arrival.path).pages.collate

    def _decisions(self, busy_folders: set[str]) -> Iterator[Decision]:
        """The fronts' record holds the decision on both, so that no crash can come in between."""
        claims = {one.pairing.partner: one.pairing for one in self._arrivals if one.pairing}
        queues: dict[tuple[str, Delivery | None], list[Arrival]] = defaultdict(list)
        for arrival in self._arrivals:
            claim = claims.get(arrival.id)
            if claim and claim.why_not and is_half(arrival):
                yield Decision(arrival, Pairing(why_not=claim.why_not))
            elif not claim and (_may_be_paired(arrival) or _has_failed(arrival)):
                queues[folder_of(arrival.path), arrival.replaces].append(arrival)
        for (folder, _), queue in queues.items():
            yield from self._decisions_on(sorted(queue, key=place_in_queue), folder in busy_folders)

    def _decisions_on(self, queue: Sequence[Arrival], is_busy: bool) -> Iterator[Decision]:
        if not self._collates(queue[0]) and not queue[0].redo:
            yield from (Decision(one, None) for one in queue if is_half(one))
            return
        lone = dict(self._left_alone(queue))
        yield from (Decision(one, Pairing(why_not=why)) for one, why in lone.items() if why)
        if not is_busy:
            rest = [one for one in queue if one not in lone and not _has_failed(one)]
            yield from self._decide_pairs(rest)

    def _left_alone(self, queue: Sequence[Arrival]) -> Iterator[tuple[Arrival, str]]:
        """Find the halves that might be merged with one of another stack, and note the mishaps.

        Each comes with the reason, or with none while it is too early to deliver it.
        """
        fronts = None
        for arrival, following in zip_longest(queue, queue[1:]):
            if _has_failed(arrival):
                if fronts:
                    yield fronts, BACKS_FAILED
                self._note_mishap(arrival, fronts)
                fronts = None
            elif not is_half(arrival):
                return
            elif _was_withdrawn(arrival, following):
                yield from ((one, DELETED) for one in (fronts, arrival) if one)
                self._note_mishap(arrival, fronts)
                fronts = None
            elif self._is_doubted(self._spoilt, arrival):
                if following is None and self._is_fresh(arrival):  # its count may yet change
                    yield arrival, ""
                    return
                minutes = self._patience(arrival) / 60
                yield from ((one, OUT_OF_STEP.format(minutes)) for one in (fronts, arrival) if one)
                self._spoilt.prolong(folder_of(arrival.path), arrival, _counts(fronts, arrival))
                fronts = None
            elif fronts is None:
                fronts = arrival
            elif self._came_too_late(fronts, arrival):
                yield fronts, NO_BACKS
                self._note_lone(fronts)
                fronts = arrival
            else:
                if not misfit(fronts, arrival) and not arrival.replaces:
                    self._spoilt.settle(folder_of(arrival.path), fronts)
                fronts = None

    def _note_mishap(self, arrival: Arrival, fronts: Arrival | None) -> None:
        if not arrival.replaces:  # a retry knows its sides
            turn = turn_of(arrival)
            mishap = Mishap(turn, turn, _counts(fronts, arrival))
            self._spoilt.note(folder_of(arrival.path), mishap, self._patience(arrival))

    def _note_lone(self, fronts: Arrival) -> None:
        """Its backs may come late, so the doubt begins when its wait ends."""
        if not fronts.replaces:
            turn, wait = turn_of(fronts), self._patience(fronts)
            end = Turn(half_of(fronts).since + wait, turn.modified + round(wait * 1e9), turn.order)
            self._unpaired.note(folder_of(fronts.path), Mishap(turn, end, _counts(fronts)), wait)

    def _is_doubted(self, mishaps: Mishaps, half: Arrival) -> bool:
        return mishaps.casts_doubt_on(folder_of(half.path), half, self._patience(half))

    def _came_too_late(self, fronts: Arrival, later: Arrival) -> bool:
        """Only the files' dates tell when one came while we were not running."""
        by_dates = (later.stamp.modified - fronts.stamp.modified) / 1e9
        by_our_clock = later.seen - half_of(fronts).since
        return not fronts.redo and min(by_dates, by_our_clock) > self._patience(fronts)

    def _decide_pairs(self, queue: Sequence[Arrival]) -> Iterator[Decision]:
        """While a file in the folder is unexamined, it may yet turn out to continue a half."""
        if not all(map(is_half, queue)):
            return
        for fronts, backs in zip(queue[::2], queue[1::2], strict=False):
            is_short = half_of(backs).pages < half_of(fronts).pages
            if backs is queue[-1] and is_short and self._is_fresh(backs):
                return
            pairing = self._decide_pair(fronts, backs)
            yield Decision(fronts, pairing)
            if pairing.why_not:
                yield Decision(backs, Pairing(why_not=pairing.why_not))
        if len(queue) % 2 and not self._is_waiting(queue[-1]):
            self._note_lone(queue[-1])
            yield Decision(queue[-1], Pairing(why_not=NO_BACKS))

    def _decide_pair(self, fronts: Arrival, backs: Arrival) -> Pairing:
        """Judge two halves, and note what that means for those that follow."""
        folder, why_not = folder_of(fronts.path), misfit(fronts, backs)
        if fronts.replaces:
            return Pairing(backs.id, why_not)
        if why_not:
            turn = turn_of(backs)
            mishap = Mishap(turn, turn, _counts(fronts, backs))
            self._unpaired.note(folder, mishap, self._patience(backs))
            return Pairing(backs.id, why_not)
        is_in_doubt = self._is_doubted(self._unpaired, fronts)
        if is_in_doubt:
            self._unpaired.prolong(folder, backs, ())
        else:
            self._unpaired.settle(folder, fronts)
        return Pairing(backs.id, is_in_doubt=is_in_doubt)

    def _is_fresh(self, half: Arrival) -> bool:
        """Whether the scanner may still add pages."""
        age = self._calendar() - half_of(half).since
        return age < self._config.intake.linger_seconds and self._is_waiting(half)

    def _is_waiting(self, half: Arrival) -> bool:
        return self._may_wait and self._calendar() - half_of(half).since < self._patience(half)

    def _patience(self, half: Arrival) -> float:
        return self._config.for_path(half.path).pages.collate_seconds


def _may_be_paired(arrival: Arrival) -> bool:
    may_become_half = arrival.is_unexamined or arrival.is_unfinished
    return not arrival.pairing and (is_half(arrival) or may_become_half)


def _has_failed(arrival: Arrival) -> bool:
    """Whether a file did not open, or our copy of its backs was lost and is taken anew."""
    if arrival.pairing:
        return arrival.pairing.why_not == BACKS_DAMAGED
    has_no_pages = arrival.plan is not None and not arrival.plan.parts[0].pages
    return has_no_pages or arrival.state is ArrivalState.GIVEN_UP


def _was_withdrawn(half: Arrival, following: Arrival | None) -> bool:
    """A missing file may yet come back, or be continued, until another proves to follow it."""
    if half.gone_since is None or following is None:
        return False
    return not (following.is_unexamined or following.is_unfinished)


def _counts(*arrivals: Arrival | None) -> tuple[int, ...]:
    return tuple(one.half.pages for one in arrivals if one and one.half)
