"""`output.keep_originals_days`: when may an original be deleted?

Only if all of this holds. Anything else in originals/ stays.

- We put it there, and it still has the bytes that we wrote.
- It has been there for longer than the setting, by a clock that has not jumped.
- It was not kept because of a doubt, and is not signed and has no attachments.
- No job is in work on it, and none of its documents is still in to-check/.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

import structlog

from scanfold.catalogue import history
from scanfold.catalogue.database import Catalogue
from scanfold.catalogue.originals import Kept
from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable
from scanfold.disk.names import spelt
from scanfold.errors import DocumentError
from scanfold.events import Entry, Event
from scanfold.followers.runner import Pace
from scanfold.followers.to_check.to_do_list import ToDoList, to_do_list
from scanfold.state.store import Store
from scanfold.threads import in_thread
from scanfold.workers.executor import Executor, LostError, Priority
from scanfold.workers.follower_tasks import HoldsMore, SharedFile

HOUR, DAY = 3600, 86400
MARK = "clock mark"  # the fact that holds the calendar's time and the machine's uptime, together
MARK_SECONDS = 6 * HOUR  # between marks; writing one more often would wake a sleeping disk
LONGEST_NIGHT = 20 * HOUR  # by which the calendar may run ahead of the uptime, and be believed
OLD_ONES_LISTED = "old originals listed"

log = structlog.get_logger()


class Retention:
    """Prunes originals/ once an hour. `clock` is the machine's uptime."""

    doing = "prune originals/"

    def __init__(
        self,
        config: Config,
        store: Store,
        updater: Updater,
        folders: OutputFolders,
        executor: Executor,
        clock: Callable[[], float],
    ) -> None:
        self._config = config
        self._store = store
        self._journal = store.journal
        self._updater = updater
        self._folders = folders
        self._executor = executor
        self._clock = clock
        self._pace = Pace(clock, HOUR, HOUR)

    async def catch_up(self, in_full: bool) -> None:
        """Check the clock, and delete the originals that are due."""
        if not (in_full or self._pace.is_due()):
            return
        began = time.monotonic()
        await in_thread(self._check_clock)
        periods = [own.output.keep_originals_days for own in self._config.resolved.values()]
        if any(periods):
            await self._folders.run("originals", "", self._list_old_originals)
            offset = await in_thread(self._journal.end)
            due = await in_thread(self._due, min(filter(None, periods)))
            pruned = [await self._prune(kept, offset) for kept in due]
            if any(pruned):
                log.info("originals pruned", files=sum(pruned))
        self._pace.note_round(time.monotonic() - began)

    def _check_clock(self) -> None:
        """Tell the journal if the calendar has moved further than the machine's uptime shows.

        That time is not counted: it may be a wrong clock as well as a machine that was off.
        """
        self._updater.read_journal()
        moment, uptime = self._journal.now(), self._clock()
        now = moment.timestamp()
        with self._updater.opened() as catalogue:
            mark = catalogue.fact(MARK)
            last_entry = catalogue.fact(history.LAST_TIME, now)
            marked, marked_uptime = json.loads(mark) if mark else (last_entry, uptime)
            surely_passed = uptime - marked_uptime if uptime >= marked_uptime else uptime
            jump = now - marked - surely_passed
            # After a restart of the machine less than its new uptime may seem to have passed.
            has_jumped = jump > LONGEST_NIGHT or jump < -HOUR
            if has_jumped:
                event = Event.CLOCK_JUMPED
                self._journal.append(
                    Entry(id=f"{event}-{now}", time=moment, event=event, seconds=jump)
                )
            if has_jumped or not mark or now - marked > MARK_SECONDS:
                catalogue.set_fact(MARK, json.dumps([now, uptime]))
                if not has_jumped:
                    catalogue.originals.note_time(now)
        self._updater.read_journal()

    def _list_old_originals(self) -> None:
        """Once, add the originals that a release without a journal put there."""
        with self._updater.opened() as catalogue:
            upgraded = catalogue.fact(history.UPGRADED)
            if upgraded is None or catalogue.fact(OLD_ONES_LISTED):
                return
        self._folders.check_mounted("originals")
        old = []
        for entry in delivered.documents(self._config.folder("originals")):
            if entry.info.st_ctime < upgraded:
                with suppress(OSError), durable.open_regular(entry.parent, entry.name) as file:
                    sha256, name = durable.content_of(file).sha256, entry.path
                    old.append(Kept(spelt(name), sha256, entry.info.st_ctime, False, spelt(name)))
        with self._updater.opened() as catalogue:
            for kept in old:
                if catalogue.originals.named(kept.name) is None:
                    catalogue.originals.add(kept)
            catalogue.set_fact(OLD_ONES_LISTED, 1)

    def _due(self, fewest_days: float) -> list[Kept]:
        """Return the originals that are old enough, and that nobody is going to need soon."""
        self._updater.sweep()
        to_do = to_do_list(self._config)
        in_work = {arrival.sha256 for arrival in self._store.arrivals if not arrival.is_delivered}
        with self._updater.opened() as catalogue:
            now, due = catalogue.originals.steady(self._journal.now().timestamp()), []
            for kept in catalogue.originals.prunable_before(now - fewest_days * DAY):
                days = self._config.for_path(kept.source_name).output.keep_originals_days
                is_old = days is not None and kept.since < now - days * DAY
                if (
                    is_old
                    and kept.sha256 not in in_work
                    and not _is_to_check(catalogue, kept, to_do)
                ):
                    due.append(kept)
            return due

    async def _prune(self, kept: Kept, offset: int) -> bool:
        """Delete one original unless it has to stay, and return whether it went."""
        holds = partial(self._folders.holds, "originals", kept.name, kept.sha256)
        if not await self._folders.run("originals", kept.name, holds):
            why = "It had been moved or changed, so nothing was deleted."
            await in_thread(self._tell, Event.PRUNED, kept, why=why)
            return False
        config = self._config.for_path(kept.source_name)
        task = HoldsMore(config, SharedFile(config.folder("originals"), kept.name))
        try:
            holds_more = await self._executor.run(task, Priority(is_backlog=True))
        except (LostError, DocumentError):
            holds_more = True  # nothing shows that it does not
        if holds_more:
            why = "It is signed, has attachments or does not open, so it is never pruned."
            await in_thread(self._tell, Event.KEPT, kept, why=why, for_good=True)
            return False
        return await self._folders.run("originals", kept.name, partial(self._delete, kept, offset))

    def _delete(self, kept: Kept, offset: int) -> bool:
        """Delete an original, in turn with the deliveries that may put the same bytes there."""
        if any(
            entry.original == kept.name for entry, _ in self._journal.entries(offset, kept.sha256)
        ):
            return False  # they have just come again
        with self._folders.holding("originals", kept.name) as folder:
            name = PurePosixPath(kept.name).name
            if folder is None or not durable.holds(folder, name, kept.sha256):
                return False
            durable.remove(folder, name)
        self._tell(Event.PRUNED, kept)
        return True

    def _tell(self, event: Event, kept: Kept, why: str = "", for_good: bool = False) -> None:
        moment = self._journal.now()
        entry = Entry(
            id=f"{event}-{moment.timestamp()}",
            time=moment,
            event=event,
            sha256=kept.sha256,
            original=kept.name,
            why=why,
            for_good=for_good,
        )
        self._journal.append(entry)


def _is_to_check(catalogue: Catalogue, kept: Kept, to_do: ToDoList) -> bool:
    """Whether a document that was made from an original still has, or is to get, a to-do page."""
    for source in catalogue.rows.linked_to(kept.sha256):
        for row in catalogue.rows.made_from(source):
            delivery, name_now = row.delivery, row.spot and row.spot.name
            if row.status == "ok" or delivery is None or name_now != delivery.name:
                continue  # a page goes when its document is renamed or moved
            if to_do.holds(delivery.folder, delivery.name):
                return True
    return False
