"""The follower that keeps the catalogue true, and has each document's other files follow it."""

import time
from collections.abc import Callable, Container
from contextlib import suppress
from functools import partial
from typing import TypeVar

from scanfold.catalogue import database, learned
from scanfold.catalogue.row import Row, Spot
from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.disk.stamps import FolderId
from scanfold.disk.watch import NAMES_AND_CONTENTS, PERMISSIONS, Watch
from scanfold.errors import TroubleError, explain
from scanfold.followers.companions import Companions
from scanfold.followers.runner import Pace
from scanfold.messages import Message
from scanfold.state.journal import Journal
from scanfold.threads import Call, FolderQueues, in_thread

T = TypeVar("T")
SWEEP_SECONDS, SLOWEST_SWEEP = 30.0, 1800.0  # between sweeps, when no event asks for one
# A consumer that moves a document and then its report has this long before we move the report.
REST_SECONDS = 10.0


class CatalogueFollower:
    """Reads the journal at each turn, and sweeps the output folders after an event or a while.

    `in_use` holds the journal ids of the deliveries on which the user's command is running.
    """

    doing = "update the catalogue"

    def __init__(
        self,
        config: Config,
        journal: Journal,
        updater: Updater,
        folders: OutputFolders,
        clock: Callable[[], float],
        in_use: Container[str],
    ) -> None:
        self._state = config.folder("state")
        self._journal = journal
        self._updater = updater
        self._folders = folders
        self._clock = clock
        self._in_use = in_use
        self._companions = Companions(folders)
        self._pace = Pace(clock, SWEEP_SECONDS, SLOWEST_SWEEP)
        self._queue = FolderQueues()
        self._read_until = -1  # the journal's end at the last turn
        self._has_events = False
        self._resting: dict[tuple[int | None, Spot], float] = {}  # since when, by row and spot
        self._troubles: set[Message] = set()
        self._tops = list(dict.fromkeys(map(config.folder, updater.trees.route_of)))
        self._watches: list[Watch] = []

    def watch(self) -> None:
        """From now on, let file system events prompt a sweep."""
        kinds = (*NAMES_AND_CONTENTS, *PERMISSIONS)
        self._watches = [Watch(top, kinds, self._note_event) for top in self._tops]

    def stop_watching(self) -> None:
        """End the watches, in the background."""
        for watch in self._watches:
            Call(watch.stop)

    async def catch_up(self, in_full: bool) -> set[Message]:
        """Update the rows, and then move or restrict the files that have to follow."""
        end, exists = await in_thread(lambda: (self._journal.end(), database.exists(self._state)))
        has_news = end != self._read_until or not exists
        if has_news:
            is_all_in_place = await self._blocking(self._updater.read_journal)
            self._has_events |= not (is_all_in_place and exists)
            self._read_until = end
        is_sweep_due = in_full or self._pace.is_due(self._has_events)
        if is_sweep_due:
            await self._sweep()
        if has_news or is_sweep_due or self._has_rested():
            self._troubles = await self._care(in_full)
        return self._troubles

    def _note_event(self) -> None:
        self._has_events = True

    async def _sweep(self) -> None:
        self._has_events, began = False, time.monotonic()
        await self._blocking(self._updater.sweep)
        self._pace.note_round(time.monotonic() - began)
        for top, watch in zip(self._tops, self._watches, strict=False):
            with suppress(OSError):
                watch.renew(FolderId.of(await self._blocking(top.stat)))

    def _has_rested(self) -> bool:
        return any(self._clock() - since >= REST_SECONDS for since in self._resting.values())

    async def _care(self, in_full: bool) -> set[Message]:
        def rows_with_originals() -> list[tuple[Row, dict[str, str]]]:
            with self._updater.opened() as catalogue:
                rows = catalogue.rows.needing_care()
                return [(row, catalogue.originals_of(row)) for row in rows]

        troubles: set[Message] = set()
        was_resting, self._resting = self._resting, {}
        cared_for: list[tuple[Row, Spot | None]] = []
        for row, originals in await in_thread(rows_with_originals):
            try:
                await self._restrict(row, originals)
                if row.was_put_back and row.report_spot:
                    await self._on(row.report_spot, self._companions.remove_lone_report, row)
                target = row.spot.with_suffix(".json") if row.spot else None
                if row.spot is None or row.report_spot in (None, target):
                    cared_for.append((row, row.report_spot))
                    continue
                since = was_resting.get((row.number, row.spot), self._clock())
                is_at_rest = self._clock() - since >= REST_SECONDS and row.entry not in self._in_use
                if not (in_full or is_at_rest):
                    self._resting[row.number, row.spot] = since
                elif await self._on(row.spot, self._companions.move, row):
                    cared_for.append((row, target))
            except (OSError, TroubleError) as error:
                troubles.add(explain("keep a document's other files with it", error))
        if cared_for:
            await in_thread(self._note_cared_for, cared_for)
        return troubles

    async def _restrict(self, row: Row, originals: dict[str, str]) -> None:
        if row.restrictions:
            await in_thread(self._restrict_memo, row)
            if row.report_spot:
                await self._on(row.report_spot, self._companions.restrict_report_and_text, row)
            if row.spot and row.spot.with_suffix(".json") != row.report_spot:
                beside = row.model_copy(update={"report_spot": row.spot.with_suffix(".json")})
                await self._on(row.spot, self._companions.restrict_report_and_text, beside)
            for name, sha256 in originals.items():
                restrict = self._companions.restrict_original
                await self._folders.run("originals", name, partial(restrict, row, name, sha256))

    def _restrict_memo(self, row: Row) -> None:
        if learned.FILE.exists(self._state):
            with learned.opened(self._state) as memos:
                memos.restrict(row.id, row.restrictions)

    def _note_cared_for(self, cared_for: list[tuple[Row, Spot | None]]) -> None:
        with self._updater.opened() as catalogue:
            for before, report_spot in cared_for:
                row = catalogue.rows.numbered(before.number)
                if row:
                    row.needs_care, row.report_spot = row != before, report_spot
                    catalogue.rows.save(row)

    async def _on(self, spot: Spot, step: Callable[[Row], T], row: Row) -> T:
        """Take a step in an output folder, in turn with the deliveries to it."""
        return await self._folders.run(*spot, lambda: step(row))

    async def _blocking(self, step: Callable[[], T]) -> T:
        """Take a step that reads all the output folders. Raises HangError if one of them hangs."""
        return await self._queue.run(self._tops[0].parent, step)
