"""Carrying out what a look at the inbox found due: by rank, a few at a time, one for each path."""

import asyncio
import math
import os
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Container, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeVar

import structlog

from scanfold.disk.names import spelt
from scanfold.errors import TroubleError
from scanfold.inbox.sightings import is_backlog
from scanfold.threads import in_thread
from scanfold.troubles import explain, next_wait

T = TypeVar("T")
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
    seconds: float
    why: str
    is_trouble: bool
    doing: str  # the step that failed; others on the path go ahead


_current: ContextVar[Action] = ContextVar("action")


class Actions:
    """The queue of actions. Each look replaces it, so none rests on older knowledge than that."""

    def __init__(self, clock: Callable[[], float], on_change: Callable[[], None]) -> None:
        self._clock = clock
        self._on_change = on_change
        self._queues: dict[Lane, deque[Action]] = {lane: deque() for lane in Lane}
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

    def troubles(self) -> set[str]:
        """Say what keeps actions from succeeding."""
        hanging = {f"Cannot {one.doing} ({spelt(one.path)}): It hangs." for one in self._hanging}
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
        self._queues = {lane: deque() for lane in Lane}
        for action in sorted(actions, key=lambda action: action.rank):
            self._queues[action.lane].append(action)
        self._start_next()

    def add(self, actions: Iterable[Action]) -> None:
        """Put the actions from a look at a few files at the head of the queue."""
        for action in actions:
            self._outdated.discard(action.path)
            self._queues[action.lane].appendleft(action)
        self._start_next()

    def delay(self, path: str, seconds: float, why: str) -> None:
        """Have the current action's step wait on a path, for a reason that is no trouble."""
        self.delays[path] = Delay(
            self._clock() + seconds, seconds, why, False, _current.get().doing
        )

    def is_in_trouble(self, path: str) -> bool:
        """Whether the last step on a path failed."""
        return path in self.delays and self.delays[path].is_trouble

    def not_before(self, path: str, doing: str) -> float:
        """Return the time until which a step on a path has to wait."""
        delay = self.delays.get(path)
        return delay.until if delay and delay.doing == doing else -math.inf

    async def blocking(self, function: Callable[[], T]) -> T:
        """Run a step of the current action in a thread. If it hangs, other actions go past it."""
        action = _current.get()

        def on_hang() -> None:
            self._hanging.add(action)
            self._start_next()
            self._on_change()

        return await in_thread(function, on_hang)

    async def finish(self, rank: int = LAST) -> None:
        """Wait until no action of this rank or a lower one is left, but for any that hang."""
        while any(one.rank <= rank and one not in self._hanging for one in self._running):
            self._ended.clear()
            await self._ended.wait()

    async def stop(self) -> None:
        """Start nothing more, and stop waiting for what runs."""
        self._queues = {lane: deque() for lane in Lane}
        running = list(self._running.values())
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    def _start_next(self) -> None:
        self._ended.set()
        active = Counter(one.lane for one in self._running if one not in self._hanging)
        for lane, queue in self._queues.items():
            while queue and active[lane] < AT_ONCE:
                action = queue.popleft()
                is_waiting = self.not_before(action.path, action.doing) > self._clock()
                if is_waiting or any(p in self._outdated or p in self._busy for p in action.paths):
                    continue
                for paths in (self._busy, self._outdated, self._outdated_next):
                    paths.update(action.paths)
                self._running[action] = asyncio.create_task(self._run(action))
                active[lane] += 1

    async def _run(self, action: Action) -> None:
        _current.set(action)
        before = self.delays.get(action.path)
        try:
            await action.run()
            if before and self.delays.get(action.path) is before:
                del self.delays[action.path]
        except (OSError, TroubleError) as error:
            self._back_off(action, before, *_explained(action, error))
        except Exception:
            log.exception("a step in the inbox failed", name=spelt(action.path))
            self._back_off(action, before, f"Cannot {action.doing}: The log names a bug.", True)
        finally:
            self._busy.difference_update(action.paths)
            self._hanging.discard(action)
            del self._running[action]
            self._start_next()
            if not self.is_busy or not is_backlog(action.rank):
                self._on_change()

    def _back_off(self, action: Action, before: Delay | None, why: str, is_trouble: bool) -> None:
        wait = next_wait(before.seconds if before else 0)
        self.delays[action.path] = Delay(self._clock() + wait, wait, why, is_trouble, action.doing)


def _explained(action: Action, error: OSError | TroubleError) -> tuple[str, bool]:
    """Return what to say of an error, and whether it is a trouble."""
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        is_below_inbox = not os.path.isabs(error.filename or "/")  # those we open by descriptor
        if is_below_inbox:
            return "changed while it was read", False
    if isinstance(error, PermissionError):
        return explain(f"{action.doing} ({spelt(action.path)})", error), True
    return explain(action.doing, error), True
