"""The steps that only a file in a collating folder takes: waiting, and meeting its other side."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from scanfold.config import Config
from scanfold.deliver.deliverer import Deliverer
from scanfold.errors import DamageError
from scanfold.records.arrival import Arrival, ArrivalState, Half, Pairing
from scanfold.records.journal import Event
from scanfold.records.plan import Plan
from scanfold.records.store import Store
from scanfold.report import Concern, ReviewCode
from scanfold.stack.mishaps import BACKS_DAMAGED
from scanfold.steps.work import Work
from scanfold.workers.tasks import Inspection

NOT_COLLATED = "It was not collated. {} Scan the fronts and the backs again, one after the other."
GREW_LATE = "More pages came after it had been dealt with."
RETRIED_ALONE = "It was tried again by itself."


class Halves:
    """Records what becomes of fronts and backs. Which belong together is for intake to say."""

    def __init__(self, store: Store, deliverer: Deliverer, calendar: Callable[[], float]) -> None:
        self._store = store
        self._arrivals = store.arrivals
        self._deliverer = deliverer
        self._calendar = calendar

    async def wait_for_other_side(
        self, work: Work, arrival: Arrival, found: Inspection, earlier: Arrival | None
    ) -> None:
        """Make an arrival a half, in the place of an earlier version that was waiting."""
        if earlier and earlier.is_delivered:
            too_late = partial(self._arrivals.update, arrival, pairing=Pairing(why_not=GREW_LATE))
            await work.on_disk("keep records", too_late)
            return
        if earlier:
            await self._supersede(work, earlier, arrival)
        is_plain = not (found.encrypted or found.signed or found.portfolio)
        half = Half(found.pages, self._calendar(), is_plain)
        wait = partial(self._arrivals.move, arrival, ArrivalState.HALF, half=half)
        await work.on_disk("keep records", wait)

    async def sound_backs(self, work: Work, fronts: Arrival) -> Arrival | None:
        """Return the backs that go with an arrival, unless it has none or their copy is damaged."""
        backs = self._arrivals.backs_of(fronts)
        if backs:
            try:
                check = partial(self._arrivals.check_snapshot, backs)
                await work.on_disk("read a work file", check)
                return backs
            except DamageError as error:
                set_aside = partial(self._arrivals.set_aside, backs, str(error))
                await work.on_disk("keep records", set_aside)
        if fronts.pairing and not fronts.pairing.why_not:
            await self.part(work, fronts, BACKS_DAMAGED)
        return None

    async def part(self, work: Work, fronts: Arrival, why_not: str) -> None:
        """Send fronts and their backs each their own way."""
        assert fronts.pairing
        pairing = replace(fronts.pairing, why_not=why_not)
        alone = partial(self._arrivals.move, fronts, ArrivalState.TAKEN, pairing=pairing, plan=None)
        await work.on_disk("keep records", alone)

    async def _supersede(self, work: Work, earlier: Arrival, later: Arrival) -> None:
        keep = partial(self._deliverer.keep_superseded, earlier, later)
        original = await work.troubles.persist("deliver", keep, work.progress.on_waiting)
        why = f"The scan was continued. This version is kept as originals/{original}."
        entry = self._store.entry(earlier, Event.DROPPED, why=why, related=(later.sha256,))
        for step in (
            partial(self._arrivals.update, later, seen=earlier.seen),
            partial(self._store.journal.append, entry),
            partial(self._arrivals.drop, earlier),
        ):
            await work.on_disk("keep records", step)


def awaits_pairing(arrival: Arrival, config: Config) -> bool:
    """Whether an arrival has yet to become a half."""
    collates = arrival.redo.is_merged if arrival.redo else config.pages.collate
    return collates and arrival.is_unexamined and not arrival.pairing


def why_not_collated(arrival: Arrival, config: Config) -> str:
    """Say why an arrival in a collating folder goes alone. Nothing if it does not."""
    if arrival.pairing:
        return arrival.pairing.why_not
    return RETRIED_ALONE if arrival.redo and config.pages.collate else ""


def marked_not_collated(made: Plan, why_not: str) -> Plan:
    """Give each part of a plan the concern that it lacks its other side."""
    concern = Concern(code=ReviewCode.NOT_COLLATED, message=NOT_COLLATED.format(why_not))
    return Plan(tuple(replace(part, concerns=(concern, *part.concerns)) for part in made.parts))
