"""Our own troubles, such as a full disk: say each once, keep it for `status`, and retry later."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import TypeVar

import structlog

from scanfold.errors import TroubleError

T = TypeVar("T")
FIRST_WAIT, LONGEST_WAIT = 1.0, 30.0  # seconds
log = structlog.get_logger()


def explain(doing: str, error: OSError | TroubleError) -> str:
    """Word an error for the user. `doing` completes "Cannot ...", as "deliver" does."""
    if isinstance(error, OSError):
        return f"Cannot {doing}: {error.strerror or error}."
    return str(error)


def next_wait(last: float) -> float:
    """Double a wait, and keep it between the first and the longest."""
    return min(max(2 * last, FIRST_WAIT), LONGEST_WAIT)


@dataclass
class _Queue:
    """The callers that wait for one trouble to end."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    length: int = 0
    wait: float = 0


class Troubles:
    """The troubles that last now, by their source.

    Unless `patient`, `persist` raises TroubleError after one failure. If also `quiet`, it neither
    logs nor keeps that trouble.
    """

    def __init__(
        self,
        patient: bool,
        quiet: bool = False,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        self._quiet = quiet
        self._patient = patient
        self._sleep = sleep
        self._current: dict[str, set[str]] = {}
        self._queues: dict[str, _Queue] = {}

    @property
    def current(self) -> list[str]:
        """The message of each trouble, once, in sorted order."""
        return sorted(set().union(*self._current.values()))

    def update(self, source: str, messages: Collection[str]) -> None:
        """Say which troubles a source has now. Only the changes are logged."""
        before = set(self.current)
        self._current.pop(source, None)
        if messages:
            self._current[source] = set(messages)
        after = set(self.current)
        for message in sorted(after - before):
            log.warning("trouble", why=message)
        for message in sorted(before - after):
            log.info("trouble over", was=message)

    async def persist(
        self,
        doing: str,
        attempt: Callable[[], Awaitable[T]],
        on_waiting: Callable[[], None] = lambda: None,
    ) -> T:
        """Try until it works. Callers with one trouble take turns, so none hammers a full disk."""
        try:
            return await attempt()
        except (OSError, TroubleError) as error:
            first = explain(doing, error)
        if not self._patient:
            self.update(first, [] if self._quiet else [first])
            raise TroubleError(first)
        on_waiting()
        queue = self._queues.setdefault(first, _Queue())
        queue.length += 1
        try:
            while True:
                async with queue.turn:
                    try:
                        return await attempt()
                    except (OSError, TroubleError) as error:
                        self.update(first, [explain(doing, error)])
                        queue.wait = next_wait(queue.wait)
                        await self._sleep(max(FIRST_WAIT, queue.wait / queue.length))
        finally:
            queue.length -= 1
            if not queue.length:
                del self._queues[first]
                if not isinstance(sys.exception(), asyncio.CancelledError):  # a stop mends nothing
                    self.update(first, [])
