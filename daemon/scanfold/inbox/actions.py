"""The queue that runs the inbox's actions: by rank, a few at a time, and one for each path."""

import asyncio
import math
import os
from collections.abc import Awaitable, Callable, Container, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import ParamSpec, TypeVar

import structlog

from scanfold.concurrency import Slots, cancel
from scanfold.disk.names import spelt
from scanfold.errors import TroubleError, explain
from scanfold.inbox.tracker import is_backlog
from scanfold.messages import Message, Trouble, Waiting
from scanfold.threads import Call
from scanfold.troubles import FOR_TROUBLES

T = TypeVar("T")
P = ParamSpec("P")
AT_ONCE = 4  # in each lane
FIRST, LAST = -1, 2**62  # the ranks of following a moved file, and of clearing up
log = structlog.get_logger()


class Lane(Enum):
    """A separate queue. An action never waits for the actions in another lane."""

    MOVES = auto()
    LIVE = auto()
    BACKLOG = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Action:
    """One piece of work on an inbox path, such as copying or removing its file."""

    path: str
    doing: str  # completes "Cannot ..."
    run: Callable[[], Awaitable[None]]
    rank: int = LAST
    other_path: str | None = None  # a moved file's old path; no other action may use it meanwhile

    @property
    def paths(self) -> list[str]:
        """The paths that no other action may use while this one runs."""
        return [self.path] if self.other_path is None else [self.path, self.other_path]

    @property
    def lane(self) -> Lane:
        """The queue that it waits in."""
        if self.rank == FIRST:
            return Lane.MOVES
        return Lane.BACKLOG if is_backlog(self.rank) else Lane.LIVE


@dataclass(frozen=True, slots=True)
class Delay:
    """Why one kind of action on a path has to wait, and until when."""

    until: float
    why: Message
    doing: str  # the kind of action that has to wait; other kinds go ahead
    failures: int = 0  # in a row

    @property
    def is_trouble(self) -> bool:
        """Whether the reason is a fault of the machine, which `status` reports as a trouble."""
        return isinstance(self.why.code, Trouble)


_current: ContextVar[Action] = ContextVar("action")


class Actions:
    """The queue of actions. Each listing of the inbox replaces all that is still waiting.

    An action is skipped if another one has worked on its path since its listing began, because that
    listing may be wrong about the path by now.
    """

    def __init__(
        self, inbox: Path, clock: Callable[[], float], on_change: Callable[[], None]
    ) -> None:
        self._inbox = inbox
        self._clock = clock
        self._on_change = on_change
        self._lanes = {lane: Slots(lambda: AT_ONCE) for lane in Lane}
        self._running: dict[Action, asyncio.Task[None]] = {}
        self._hanging: set[Action] = set()
        self._busy: set[str] = set()
        self._outdated: set[str] = set()  # paths worked on since the queue's listing began
        self._outdated_next: set[str] = set()  # paths worked on since the newest listing began
        self._ended = asyncio.Event()
        self.delays: dict[str, Delay] = {}

    @property
    def is_busy(self) -> bool:
        """Whether any action is running that does not hang."""
        return len(self._running) > len(self._hanging)

    def troubles(self) -> set[Message]:
        """Return a message for each action that hangs or has failed."""
        hanging = {self._trouble(action, "It hangs") for action in self._hanging}
        return hanging | {delay.why for delay in self.delays.values() if delay.is_trouble}

    def begin_listing(self) -> None:
        """Start noting which paths are worked on. Call this just before the inbox is listed."""
        self._outdated_next = set(self._busy)

    def is_up_to_date(self, path: str) -> bool:
        """Whether no action has worked on a path since the newest listing began."""
        return path not in self._outdated_next

    def replace(self, actions: Iterable[Action], paths: Container[str]) -> None:
        """Replace the waiting actions, and forget the delays of any path that is not in `paths`."""
        self.delays = {path: delay for path, delay in self.delays.items() if path in paths}
        self._outdated = set(self._outdated_next)
        self._clear()
        for action in actions:
            self._lanes[action.lane].request(action.rank, partial(self._start, action))
        self._hand_out()

    def add(self, actions: Iterable[Action]) -> None:
        """Put actions at the head of the queue, and keep those that are waiting."""
        for action in actions:
            self._outdated.discard(action.path)
            self._lanes[action.lane].request(FIRST, partial(self._start, action))
        self._hand_out()

    def delay(self, path: str, seconds: float, why: Message) -> None:
        """Put off the running action's next try on a path, without reporting a trouble."""
        self.delays[path] = Delay(self._clock() + seconds, why, _current.get().doing)

    def is_in_trouble(self, path: str) -> bool:
        """Whether the last action on a path failed for a fault of the machine."""
        return path in self.delays and self.delays[path].is_trouble

    def not_before(self, path: str, doing: str) -> float:
        """Return the time until which this kind of action on a path has to wait."""
        delay = self.delays.get(path)
        return delay.until if delay and delay.doing == doing else -math.inf

    async def blocking(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run part of the current action in a thread. If that hangs, free the action's slot."""
        action = _current.get()

        def on_hang() -> None:
            if action not in self._hanging:
                self._hanging.add(action)
                self._free_slot(action)
            self._on_change()

        return await Call(function, *args, **kwargs).outcome(on_hang)

    async def finish(self, rank: int = LAST) -> None:
        """Wait until the actions of this rank or a lower one have ended or hang."""
        while any(action.rank <= rank for action in self._running.keys() - self._hanging):
            self._ended.clear()
            await self._ended.wait()

    async def stop(self) -> None:
        """Start nothing more, and cancel what runs."""
        self._clear()
        await cancel(self._running.values())

    def _clear(self) -> None:
        for lane in self._lanes.values():
            lane.clear()

    def _hand_out(self) -> None:
        for lane in self._lanes.values():
            lane.hand_out()

    def _free_slot(self, action: Action) -> None:
        self._ended.set()
        self._lanes[action.lane].release()

    def _start(self, action: Action) -> bool:
        """Start an action, unless it has to wait or its paths have changed since it was queued."""
        if self.not_before(action.path, action.doing) > self._clock():
            return False
        if any(path in self._outdated or path in self._busy for path in action.paths):
            return False
        for paths in (self._busy, self._outdated, self._outdated_next):
            paths.update(action.paths)
        self._running[action] = asyncio.create_task(self._run(action))
        return True

    async def _run(self, action: Action) -> None:
        """Run an action. If it fails, delay its next try and keep the reason for `status`."""
        _current.set(action)
        before = self.delays.get(action.path)
        try:
            await action.run()
            if before and self.delays.get(action.path) is before:
                del self.delays[action.path]
        except (OSError, TroubleError) as error:
            self._back_off(action, before, self._explained(action, error))
        except Exception:
            log.exception("a step in the inbox failed", name=spelt(action.path))
            why = Trouble.CANNOT(doing=action.doing, reason="The log names a bug")
            self._back_off(action, before, why)
        finally:
            self._busy.difference_update(action.paths)
            del self._running[action]
            if action not in self._hanging:  # else its slot has been freed already
                self._free_slot(action)
            self._hanging.discard(action)
            if not self.is_busy or not is_backlog(action.rank):
                self._on_change()

    def _back_off(self, action: Action, before: Delay | None, why: Message) -> None:
        """Delay a failed action, for longer with each failure in a row."""
        failures = 1 + (before.failures if before else 0)
        until = self._clock() + FOR_TROUBLES.after(failures)
        self.delays[action.path] = Delay(until, why, action.doing, failures)

    def _explained(self, action: Action, error: OSError | TroubleError) -> Message:
        """Return the message for an action's error. A file that has vanished is no trouble."""
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            # Files below the inbox are opened by descriptor, so their names are relative.
            is_below_inbox = not os.path.isabs(error.filename or "/")
            if is_below_inbox:
                return Waiting.CHANGED_WHILE_READ()
        if isinstance(error, PermissionError):
            return self._trouble(action, str(error.strerror))
        return explain(action.doing, error)

    def _trouble(self, action: Action, reason: str) -> Message:
        path = self._inbox / action.path
        return Trouble.CANNOT_HANDLE_FILE(doing=action.doing, path=path, reason=reason)
