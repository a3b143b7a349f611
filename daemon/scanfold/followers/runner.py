"""Running the followers. One runner owns their cursors, their restarts and their health.

A follower that raises an error is called again after a wait. Meanwhile its failure is a trouble,
so `status --check` exits 1.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Protocol

import structlog

from scanfold.concurrency import cancel
from scanfold.errors import NewerRecordError, TroubleError, explain
from scanfold.messages import Message, Trouble
from scanfold.state.journal import CURSOR_PREFIX, Cursor, Journal
from scanfold.troubles import FOR_TROUBLES, Troubles

PAUSE_SECONDS = 1.0  # between a follower's turns
Turn = Callable[[], Awaitable[Collection[Message] | None]]

log = structlog.get_logger()


class Follower(Protocol):
    """Something that keeps up with the deliveries, and can neither miss one nor delay one."""

    doing: str  # completes "Cannot ...", as "update the catalogue" does

    async def catch_up(self, in_full: bool) -> Collection[Message] | None:
        """Do what is due, and return the troubles that kept a part of it from being done.

        With `in_full`, nothing waits for its time, since the daemon is about to exit.
        """


class Pace:
    """Spaces out work that costs more the more files there are, such as listing a folder."""

    def __init__(self, clock: Callable[[], float], usual: float, slowest: float) -> None:
        self._clock = clock
        self._usual = usual  # seconds between rounds, if those cost little
        self._slowest = slowest
        self._ended: float | None = None
        self._cost = 0.0

    def is_due(self, is_urgent: bool = False) -> bool:
        """Whether it is time: urgent work may take 3% of the time, and other work 0.5%."""
        if self._ended is None:
            return True
        pause = 30 * self._cost if is_urgent else max(self._usual, 200 * self._cost)
        return self._clock() - self._ended >= min(pause, 30 if is_urgent else self._slowest)

    def note_round(self, cost_seconds: float) -> None:
        """Record that a round of the work has just ended."""
        self._ended, self._cost = self._clock(), cost_seconds


class Runner:
    """Gives each follower a task of its own, so that a slow one holds up no other."""

    def __init__(
        self,
        state: Path,
        journal: Journal,
        troubles: Troubles,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        self._state = state
        self._journal = journal
        self._troubles = troubles
        self._sleep = sleep
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._cursors: set[Path] = set()
        self._tasks: list[asyncio.Task[None]] = []

    def cursor(self, name: str, from_now: bool = False) -> Cursor:
        """Return a follower's cursor. With `from_now`, a new one skips the journal so far."""
        cursor = Cursor(self._state, self._journal, name, from_now)
        self._cursors.add(cursor.path)
        return cursor

    def drop_other_cursors(self) -> None:
        """Delete the cursors of followers that are switched off, so that they start afresh."""
        for path in set(self._state.glob(f"{CURSOR_PREFIX}*")) - self._cursors:
            with suppress(OSError):
                path.unlink()

    def start(self, *followers: Follower) -> None:
        """Have some followers catch up again and again, until `stop`."""
        for follower in followers:
            self.repeat(follower.doing, partial(follower.catch_up, False))

    def repeat(self, doing: str, turn: Turn, pause_seconds: float = PAUSE_SECONDS) -> None:
        """Repeat any background work in the same way as a follower."""

        async def forever() -> None:
            failures = 0
            while True:
                async with self._turns[doing]:
                    failures = 0 if await self._attempt(doing, turn) else failures + 1
                await self._sleep(FOR_TROUBLES.after(failures) if failures else pause_seconds)

        self._tasks.append(asyncio.create_task(forever()))

    async def run_once(self, *followers: Follower, in_full: bool = True) -> None:
        """Have some followers catch up once, one after the other."""
        for follower in followers:
            await self._attempt(follower.doing, partial(follower.catch_up, in_full))

    async def stop(self, at_once: bool = True) -> None:
        """End all that was started: at once, or else when the turns under way have ended."""
        async with AsyncExitStack() as stack:
            for turn in () if at_once else list(self._turns.values()):
                await stack.enter_async_context(turn)
            await cancel(self._tasks)
        self._tasks = []

    async def _attempt(self, doing: str, turn: Turn) -> bool:
        """Take one turn, and record its troubles. Return False if it raised an error."""
        try:
            self._troubles.update(doing, await turn() or ())
            return True
        except (OSError, TroubleError) as error:
            trouble = explain(doing, error)
        except NewerRecordError as error:
            trouble = error.message
        except Exception:
            log.exception("a background task failed", task=doing)
            trouble = Trouble.TASK_FAILED(doing=doing)
        self._troubles.update(doing, [trouble])
        return False
