"""When the user's command is called. It follows the journal, so no delivery is missed."""

import asyncio
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import structlog

from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.errors import TroubleError
from scanfold.followers.calls import FailedCall, failed_calls
from scanfold.followers.command import Failure, run_command
from scanfold.state.arrival import Delivery
from scanfold.state.journal import Cursor, Entry, Journal
from scanfold.threads import in_thread

CURSOR = "command"
FIRST_WAIT, LONGEST_WAIT = 10.0, 3600.0  # seconds
MOST_DOUBLINGS = 20  # of the first wait; far more would overflow a float
MOST_ASIDE = 4  # slow calls that are repeated at once
LOOK_SECONDS = 2.0  # between looks for other calls, while slow ones are repeated
log = structlog.get_logger()


class Hook:
    """Runs `after_delivery.command` for each delivery until it has worked.

    Calls take turns. Only one that was slow to fail is repeated aside, so that it holds up none.
    """

    def __init__(
        self,
        config: Config,
        journal: Journal,
        folders: OutputFolders,
        calendar: Callable[[], float] = time.time,
    ) -> None:
        self._config = config
        self._state = config.folder("state")
        self._folders = folders
        self._calendar = calendar
        self._next_due = 0.0  # until then, the failed calls need not be read
        self._aside: dict[str, asyncio.Task[None]] = {}  # by the id of each one's entry
        self._room_aside = asyncio.Semaphore(MOST_ASIDE)
        self._cursor: Cursor | None = None
        self.has_command = any(one.after_delivery.command for one in config.resolved.values())
        if self.has_command:
            self._cursor = Cursor(self._state, journal, CURSOR, from_now=True)
        else:
            Cursor.drop(self._state, CURSOR)

    async def catch_up(self, is_last_time: bool = False) -> None:
        """Make the new calls, and repeat the failed ones that are due; at the last time, all."""
        try:
            if is_last_time:
                await self._make_calls(due_by=math.inf)
                await asyncio.gather(*self._aside.values())
                return
            await self._make_calls(due_by=self._calendar())
            while self._aside:
                await self._wait_for_those_aside()
                await self._make_calls(due_by=self._calendar())
        except (OSError, TroubleError):
            self._next_due = 0
            raise
        finally:
            await self._break_off_those_aside()

    async def _make_calls(self, due_by: float) -> None:
        due = await self._failed_calls(due_by)
        for call in due:
            if call.was_slow:
                self._aside[call.entry.id] = asyncio.create_task(self._try_aside(call))
        await self._make_new_calls()
        for call in due:
            if not call.was_slow:
                await self._try(call)
                await self._make_new_calls()

    async def _failed_calls(self, due_by: float) -> list[FailedCall]:
        """Return those that are due and not under way, the least often tried first."""
        if due_by < self._next_due:
            return []
        self._next_due = math.inf
        due = []
        for call in await in_thread(lambda: list(failed_calls(self._state, may_mend=True))):
            if call.due > due_by:
                self._next_due = min(self._next_due, call.due)
            elif call.entry.id not in self._aside:
                due.append(call)
        return sorted(due, key=lambda call: call.tries)

    async def _make_new_calls(self) -> None:
        cursor = self._cursor
        while cursor and (batch := await in_thread(cursor.batch)):
            for entry, offset in batch:
                if entry and entry.delivery and entry.delivery.sha256:
                    await self._try(FailedCall(entry=entry))
                    await in_thread(partial(cursor.advance, offset))
            await in_thread(partial(cursor.advance, batch[-1][1]))

    async def _try_aside(self, call: FailedCall) -> None:
        async with self._room_aside:
            await self._try(call)

    async def _wait_for_those_aside(self) -> None:
        await asyncio.wait(self._aside.values(), timeout=LOOK_SECONDS)
        for entry_id, task in list(self._aside.items()):
            if task.done():
                del self._aside[entry_id]
                self._next_due = 0  # its next try may have fallen due while it was listed here
                task.result()

    async def _break_off_those_aside(self) -> None:
        tasks, self._aside = list(self._aside.values()), {}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _try(self, call: FailedCall) -> None:
        """Make one call, and keep it for later if it fails."""
        delivery = call.entry.delivery
        assert delivery
        # The path is absolute, so it is never taken for an option.
        path = self._config.folder(delivery.folder) / delivery.name
        try:
            failure = await self._run_command(call.entry, delivery, path)
        except OSError as error:
            failure = Failure(f"Its file cannot be read: {error.strerror or error}")
        except TroubleError as error:
            failure = Failure(f"Its file cannot be read: {error}")
        if failure is None:
            await in_thread(partial(call.path(self._state).unlink, missing_ok=True))
            return
        wait = min(FIRST_WAIT * 2 ** min(call.tries, MOST_DOUBLINGS), LONGEST_WAIT)
        log.warning("command failed", file=str(path), why=failure.why, again_in_seconds=wait)
        again = FailedCall(
            entry=call.entry,
            tries=call.tries + 1,
            due=self._calendar() + wait,
            why=failure.why,
            was_slow=failure.was_slow,
        )
        await in_thread(partial(again.save, self._state))
        self._next_due = min(self._next_due, again.due)

    async def _run_command(self, entry: Entry, delivery: Delivery, path: Path) -> Failure | None:
        """Return None if the command worked, or is not to be run."""
        settings = self._config.for_path(entry.name).after_delivery
        if not settings.command:
            return None
        holds = partial(self._folders.holds, delivery.folder, delivery.name, delivery.sha256)
        if not await self._folders.run(delivery.folder, delivery.name, holds):
            log.warning("command dropped", file=str(path), why="The file has gone, or changed.")
            return None
        values = {
            "file": str(path),
            "report": str(path.with_suffix(".json")),
            "status": str(entry.status),
            "route": delivery.folder,
            "id": entry.id,
        }
        return await run_command(settings, values)
