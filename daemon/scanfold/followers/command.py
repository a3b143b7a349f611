"""The followers that call `after_delivery.command` for each delivery, until it has worked.

One makes the first call for each delivery, and the other repeats those that failed. Calls take
turns, except that one which was slow to fail is repeated beside the others, and so holds up none.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

import structlog

from scanfold.catalogue.row import Row, Spot
from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable
from scanfold.disk.records import Record
from scanfold.errors import DamageError, TroubleError, explain
from scanfold.events import Entry
from scanfold.followers.running import Failure, run_command
from scanfold.naming import SCANNERS_NAME
from scanfold.places import Delivery
from scanfold.state import damaged
from scanfold.state.journal import Cursor
from scanfold.threads import in_thread
from scanfold.troubles import BackOff

FOLDER, CURSOR = "calls", "command"
BACK_OFF = BackOff(first=10, longest=3600)
SHOWN_AFTER = 5  # tries; then `status` lists the call

log = structlog.get_logger()


class PendingCall(Record):
    """A call that has not worked yet. It is saved once it has failed."""

    format: int = 2
    entry: Entry
    tries: int = 0
    due: float = 0  # the calendar time of the next try
    why: str = ""  # the last try failed
    was_slow: bool = False  # the last try hung, or took long to fail

    def path(self, state: Path) -> Path:
        """Return where it is saved."""
        return state / FOLDER / f"{self.entry.id}.json"

    def is_due(self, now: float) -> bool:
        """Whether its wait is over, or has become too long because the clock was set back."""
        return not 0 < self.due - now <= BACK_OFF.after(self.tries) + 1


def failed_calls(state: Path, may_mend: bool = False) -> Iterator[PendingCall]:
    """Yield the calls that wait for another try. With `may_mend`, set damaged ones aside."""
    for path in sorted(state.glob(f"{FOLDER}/*.json")):
        with suppress(FileNotFoundError):
            try:
                yield PendingCall.read(path)
            except DamageError as error:
                if may_mend:
                    damaged.set_aside(state, path, str(error))


class Caller:
    """Makes single calls, with the path that the document has now."""

    def __init__(
        self,
        config: Config,
        updater: Updater,
        folders: OutputFolders,
        calendar: Callable[[], float],
    ) -> None:
        self._config = config
        self._state = config.folder("state")
        self._updater = updater
        self._folders = folders
        self._calendar = calendar
        self._turn = asyncio.Lock()
        self.in_use: set[str] = set()  # the journal ids of the deliveries whose command is running
        self._failed: list[PendingCall] = []
        self._has_changed = True  # since `_failed` was read from the state folder

    async def call(self, call: PendingCall) -> None:
        """Make one call, and save it for later if it fails."""
        try:
            async with nullcontext() if call.was_slow else self._turn:
                self.in_use.add(call.entry.id)
                failure = await self._run(call.entry)
        except (OSError, TroubleError) as error:
            failure = Failure(str(explain("read its file", error)))
        finally:
            self.in_use.discard(call.entry.id)
        if failure is None:
            await in_thread(call.path(self._state).unlink, missing_ok=True)
            self._has_changed |= call.tries > 0
            return
        wait = BACK_OFF.after(call.tries + 1)
        # What the command says may hold the file's name, and so a restricted document's words.
        is_named_by_words = self._config.for_path(call.entry.name).output.name != SCANNERS_NAME
        why = failure.why if is_named_by_words else failure.with_error_output
        log.warning("command failed", name=call.entry.name, why=why, again_in_seconds=wait)
        again = PendingCall(
            entry=call.entry,
            tries=call.tries + 1,
            due=self._calendar() + wait,
            why=failure.with_error_output,
            was_slow=failure.was_slow,
        )
        await in_thread(durable.make_own_folder, self._state / FOLDER)
        await in_thread(again.write, again.path(self._state))
        self._has_changed = True

    async def due_calls(self, all_of_them: bool) -> list[PendingCall]:
        """Return the failed calls that are due, the least often tried first."""
        if self._has_changed:
            self._has_changed = False
            try:
                self._failed = await in_thread(lambda: list(failed_calls(self._state, True)))
            except Exception:
                self._has_changed = True
                raise
        due = (call for call in self._failed if all_of_them or call.is_due(self._calendar()))
        return sorted(due, key=lambda call: call.tries)

    async def _run(self, entry: Entry) -> Failure | None:
        """Return None if the command has worked, or is not to be run."""
        assert entry.delivery
        settings = self._config.for_path(entry.name).after_delivery
        if not settings.command:
            return None
        paths = await self._paths(entry, entry.delivery)
        if paths is None:
            log.warning("command dropped", name=entry.name, why="The file has gone, or changed.")
            return None
        values = {
            "file": str(paths[0]),  # it is absolute, so it is never taken for an option
            "report": str(paths[1]),
            "status": str(entry.status),
            "route": entry.delivery.folder,
            "id": entry.id,
        }
        return await run_command(settings, values)

    async def _paths(self, entry: Entry, delivery: Delivery) -> tuple[Path, Path] | None:
        """Return where a document and its report lie now, if the document is unchanged."""
        spot = Spot(delivery.folder, delivery.name)
        report = spot.with_suffix(".json")
        if not await self._holds(spot, delivery):
            row = await in_thread(self._row_now, entry)
            if row is None or row.spot is None or not await self._holds(row.spot, delivery):
                return None
            spot, report = row.spot, row.spot.with_suffix(".json")
            if row.report_spot and await in_thread(self._updater.trees.stamp_at, report) is None:
                report = row.report_spot  # it has not followed its document yet
        return self._updater.trees.path(spot), self._updater.trees.path(report)

    def _row_now(self, entry: Entry) -> Row | None:
        self._updater.update()
        with self._updater.opened() as catalogue:
            return catalogue.rows.of_entry(entry.id)

    async def _holds(self, spot: Spot, delivery: Delivery) -> bool:
        return await self._folders.run(*spot, partial(self._folders.holds, *spot, delivery.sha256))


class NewCalls:
    """The follower that makes the first call for each delivery."""

    doing = "run the command"

    def __init__(self, caller: Caller, cursor: Cursor) -> None:
        self._caller = caller
        self._cursor = cursor

    async def catch_up(self, in_full: bool) -> None:
        """Call for each new delivery. The cursor moves on once a call has worked or is saved."""
        while True:
            entries, end = await in_thread(self._cursor.batch)
            if end == self._cursor.offset:
                return
            for entry, offset in entries:
                if entry.delivery and entry.delivery.sha256:
                    await self._caller.call(PendingCall(entry=entry))
                    await in_thread(self._cursor.advance, offset)
            await in_thread(self._cursor.advance, end)


class RepeatedCalls:
    """The follower that repeats the calls that have failed."""

    doing = "repeat the command"

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    async def catch_up(self, in_full: bool) -> None:
        """Repeat each call that is due."""
        for call in await self._caller.due_calls(all_of_them=in_full):
            await self._caller.call(call)
