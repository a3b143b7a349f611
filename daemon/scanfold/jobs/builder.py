"""Building an arrival's job. There are five kinds, and each only fills in other fields of `Job`.

| The arrival is                  | Its job has                                               |
|---------------------------------|-----------------------------------------------------------|
| a new scan                      | one source                                                |
| fronts that have met their backs| two sources                                               |
| a continued scan                | the earlier version's results as `replaces`               |
| a copy that `retry` put there   | the old result as `replaces`, and its pages as selection  |

jobs/edits.py builds the fifth: a person's edit, whose sources are the delivered PDFs.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from scanfold.deliver.deliverer import Deliverer
from scanfold.errors import DamageError, DocumentError, ErrorCode
from scanfold.events import Event
from scanfold.job_inputs import Half, Pairing
from scanfold.jobs import growth, pairing, retry
from scanfold.messages import Message, Unpaired
from scanfold.model import Arrival, ArrivalState, Job
from scanfold.state.store import Store
from scanfold.steps.examine import inspect
from scanfold.steps.work import Work, WorkFiles
from scanfold.workers.tasks import Inspection


@dataclass
class _InWork:
    """The two moments that a later version of the same inbox file may have to wait for."""

    inspected: asyncio.Event = field(default_factory=asyncio.Event)
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class JobBuilder:
    """Decides what kind of job an arrival is, or that it has to wait."""

    def __init__(
        self, store: Store, deliverer: Deliverer, scratch: Path, calendar: Callable[[], float]
    ) -> None:
        self._store = store
        self._arrivals = store.arrivals
        self._deliverer = deliverer
        self._scratch = scratch
        self._calendar = calendar
        self._in_work: dict[Arrival, _InWork] = {}

    @contextmanager
    def working_on(self, arrival: Arrival) -> Iterator[None]:
        """Mark an arrival as in work, from building its job to the end of that job."""
        in_work = self._in_work[arrival] = _InWork()
        try:
            yield
        finally:
            del self._in_work[arrival]
            in_work.inspected.set()
            in_work.ended.set()

    def files_of(self, arrival: Arrival) -> WorkFiles:
        """Return where an arrival's snapshot and work files lie."""
        folder = self._arrivals.folder(arrival)
        return WorkFiles(self._arrivals.snapshot(arrival), folder, self._scratch / arrival.id)

    async def build(self, arrival: Arrival, work: Work) -> Job | None:
        """Return an arrival's job, or None if it has to wait for its rest or for its other half."""
        found, earlier = None, None
        try:
            found = await inspect(work)
            self._in_work[arrival].inspected.set()
        except DocumentError as error:  # the pipeline meets the same error, and fails the file
            if error.code is ErrorCode.INCOMPLETE and arrival.is_unexamined:
                await work.record(self._arrivals.move, arrival, ArrivalState.INCOMPLETE)
                return None
        if arrival.plan:
            earlier = self._version_with(arrival, arrival.plan.supersedes)
        elif found and not arrival.retry:
            earlier = await self._continued_version(arrival, work)

        is_new_half = arrival.is_unexamined and not arrival.pairing
        if found and is_new_half and pairing.collates(arrival, work.config):
            if not (earlier and earlier.is_delivered):
                await self._wait_for_other_half(arrival, work, found, earlier)
                return None
            late = Pairing(why_alone=Unpaired.GREW_LATE())
            await work.record(self._arrivals.update, arrival, pairing=late)

        sources = (arrival, *await self._sound_backs(arrival, work))
        job = Job(sources, work.config, concerns=pairing.concerns_of(arrival.pairing))
        if arrival.retry:
            return retry.job_for(job, arrival.retry)
        if earlier and earlier.is_delivered and not pairing.was_merged(earlier):
            results = await work.record(growth.results_of, earlier, self._store.journal)
            return replace(job, replaces=results, superseded=earlier)
        return job

    async def separate(self, fronts: Arrival, work: Work, why: Message) -> None:
        """Undo a pairing, so that the fronts and the backs are each delivered alone."""
        assert fronts.pairing
        alone = replace(fronts.pairing, why_alone=why)
        await work.record(self._arrivals.move, fronts, ArrivalState.TAKEN, pairing=alone, plan=None)

    def _version_with(self, arrival: Arrival, sha256: str | None) -> Arrival | None:
        versions = reversed(self._arrivals.before(arrival))
        return next((version for version in versions if version.sha256 == sha256), None)

    async def _continued_version(self, arrival: Arrival, work: Work) -> Arrival | None:
        """Return the earlier version that this one continues: delivered, or a waiting half."""
        for earlier in reversed(self._arrivals.before(arrival)):
            if earlier in self._in_work:
                work.progress.on_waiting()
                await self._in_work[earlier].inspected.wait()
            if earlier.is_unfinished or earlier not in self._arrivals:
                continue
            if earlier.sha256 == arrival.sha256:
                return None
            if not await growth.continues(work, earlier, self.files_of(earlier)):
                return None
            while job := self._in_work.get(pairing.fronts_of(earlier, self._arrivals) or earlier):
                await job.ended.wait()
            is_claimed = pairing.fronts_of(earlier, self._arrivals) is not None
            is_waiting = earlier.state is ArrivalState.HALF and not is_claimed
            return earlier if earlier.is_delivered or is_waiting else None
        return None

    async def _wait_for_other_half(
        self, arrival: Arrival, work: Work, found: Inspection, shorter: Arrival | None
    ) -> None:
        """Make an arrival a half. It takes the place in the queue of a `shorter` version."""
        if shorter:
            keep = self._deliverer.keep_superseded
            original = await work.persist("deliver", lambda: keep(shorter, arrival))
            why = f"The scan was continued. This version is kept as originals/{original}."
            entry = self._store.entry(shorter, Event.DROPPED, why=why, related=(arrival.sha256,))
            await work.record(self._arrivals.update, arrival, seen=shorter.seen)
            await work.record(self._store.journal.append, entry)
            await work.record(self._arrivals.drop, shorter)
        is_plain = not (found.encrypted or found.signed or found.portfolio)
        half = Half(found.pages, self._calendar(), is_plain)
        await work.record(self._arrivals.move, arrival, ArrivalState.HALF, half=half)

    async def _sound_backs(self, fronts: Arrival, work: Work) -> list[Arrival]:
        """Return the backs that go with an arrival. If their copy is damaged, undo the pairing."""
        backs = pairing.backs_of(fronts, self._arrivals)
        if backs:
            try:
                await work.use_file(self._arrivals.check_snapshot, backs)
                return [backs]
            except DamageError as error:
                await work.record(self._arrivals.set_aside, backs, str(error))
        if fronts.pairing and fronts.pairing.is_merged:
            await self.separate(fronts, work, Unpaired.BACKS_DAMAGED())
        return []
