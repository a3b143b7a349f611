"""The steps that only a file in a collating folder takes: waiting, and meeting its other side."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from scanfold.config import Config
from scanfold.deliver.deliverer import Deliverer
from scanfold.errors import DamageError
from scanfold.jobs.doubts import BACKS_DAMAGED
from scanfold.report import Concern, ReviewCode
from scanfold.state.arrival import Arrival, ArrivalState, Half, Pairing
from scanfold.state.journal import Event
from scanfold.state.store import Store
from scanfold.steps.work import Work
from scanfold.workers.tasks import Inspection

NOT_COLLATED = "It was not collated. {} Scan the fronts and the backs again, one after the other."
GREW_LATE = "More pages came after it had been dealt with."
IN_DOUBT = (
    "An earlier file in this folder had no other half, so one of these two may belong to that. "
    "Look through the pages. If they are mixed up, scan both sides again, into another folder."
)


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


def concerns_of_collating(arrival: Arrival, config: Config) -> tuple[Concern, ...]:
    """Say why an arrival goes alone, or is merged in doubt.

    A retry changes neither, but a file lacks no other half once its folder has stopped collating.
    """
    pairing = arrival.pairing or Pairing()
    if pairing.why_not:
        message = NOT_COLLATED.format(pairing.why_not)
        return (Concern(code=ReviewCode.NOT_COLLATED, message=message),)
    if pairing.is_in_doubt:
        return (Concern(code=ReviewCode.COLLATED_IN_DOUBT, message=IN_DOUBT),)
    if arrival.redo and (arrival.redo.is_merged or config.pages.collate):
        return arrival.redo.concerns
    return ()
