"""Carrying out what a look at the inbox found due: by rank, a few at a time, one for each path."""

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
from scanfold.errors import TroubleError
from scanfold.inbox.sightings import is_backlog
from scanfold.messages import Message, Trouble, Waiting
from scanfold.threads import Call
from scanfold.troubles import FOR_TROUBLES, explain

T = TypeVar("T")
P = ParamSpec("P")
AT_ONCE = 4  # in each lane
FIRST, LAST = -1, 2**62  # ranks
log = structlog.get_logger()


class Lane(Enum):
    """Actions in one lane never wait for those in another."""

    MOVES = auto()
    LIVE = auto()
    BACKLOG = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Action:
    """One step on a path."""

    path: str
    doing: str  # completes "Cannot ..."
    run: Callable[[], Awaitable[None]]
    rank: int = LAST
    other_path: str | None = None  # that it needs to itself as well

    @property
    def paths(self) -> list[str]:
        """All the paths that it works on."""
        return [self.path] if self.other_path is None else [self.path, self.other_path]

    @property
    def lane(self) -> Lane:
        """The queue that it waits in."""
        if self.rank == FIRST:
            return Lane.MOVES
        return Lane.BACKLOG if is_backlog(self.rank) else Lane.LIVE


@dataclass(frozen=True, slots=True)
class Delay:
    """Why a path has to wait, and until when."""

    until: float
    why: Message
    doing: str  # the step that has to wait; other steps on the path go ahead
    failures: int = 0  # in a row

    @property
    def is_trouble(self) -> bool:
        """Whether the reason is a fault of the machine, which `status` reports as a trouble."""
        return isinstance(self.why.code, Trouble)


_current: ContextVar[Action] = ContextVar("action")


class Actions:
    """The queue of actions. Each look replaces it, so none rests on older knowledge than that."""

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
        self._outdated: set[str] = set()  # paths that were worked on since the queue's look began
        self._outdated_next: set[str] = set()  # the same for the look that is under way
        self._ended = asyncio.Event()
        self.delays: dict[str, Delay] = {}

    @property
    def is_busy(self) -> bool:
        """Whether anything is under way that can be expected to end."""
        return len(self._running) > len(self._hanging)

    def troubles(self) -> set[Message]:
        """Say what keeps actions from succeeding."""
        hanging = {self._trouble(action, "It hangs") for action in self._hanging}
        return hanging | {delay.why for delay in self.delays.values() if delay.is_trouble}

    def begin_look(self) -> None:
        """Call before the inbox is listed."""
        self._outdated_next = set(self._busy)

    def is_free(self, path: str) -> bool:
        """Whether the listing that is under way can be trusted on this path."""
        return path not in self._outdated_next

    def replace(self, actions: Iterable[Action], paths: Container[str]) -> None:
        """Put a look's actions in the place of the last look's. Delays stay only for `paths`."""
        self.delays = {path: delay for path, delay in self.delays.items() if path in paths}
        self._outdated = set(self._outdated_next)
        self._clear()
        for action in actions:
            self._lanes[action.lane].request(action.rank, partial(self._start, action))
        self._hand_out()

    def add(self, actions: Iterable[Action]) -> None:
        """Put the actions from a look at a few files at the head of the queue."""
        for action in actions:
            self._outdated.discard(action.path)
            self._lanes[action.lane].request(FIRST, partial(self._start, action))
        self._hand_out()

    def delay(self, path: str, seconds: float, why: Message) -> None:
        """Have the current action's step wait on a path, for a reason that is no trouble."""
        self.delays[path] = Delay(self._clock() + seconds, why, _current.get().doing)

    def is_in_trouble(self, path: str) -> bool:
        """Whether the last step on a path failed."""
        return path in self.delays and self.delays[path].is_trouble

    def not_before(self, path: str, doing: str) -> float:
        """Return the time until which a step on a path has to wait."""
        delay = self.delays.get(path)
        return delay.until if delay and delay.doing == doing else -math.inf

    async def blocking(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a step of the current action in a thread. If it hangs, other actions go past it."""
        action = _current.get()

        def on_hang() -> None:
            if action not in self._hanging:
                self._hanging.add(action)
                self._free_slot(action)
            self._on_change()

        return await Call(function, *args, **kwargs).outcome(on_hang)

    async def finish(self, rank: int = LAST) -> None:
        """Wait until no action of this rank or a lower one is left, but for any that hang."""
        while any(one.rank <= rank and one not in self._hanging for one in self._running):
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
        failures = 1 + (before.failures if before else 0)
        until = self._clock() + FOR_TROUBLES.after(failures)
        self.delays[action.path] = Delay(until, why, action.doing, failures)

    def _explained(self, action: Action, error: OSError | TroubleError) -> Message:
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
