"""Troubles, such as a full disk: log each once, keep it for `status`, and try again later."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Collection, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import structlog

from scanfold.errors import TroubleError, explain
from scanfold.messages import Message

T = TypeVar("T")

log = structlog.get_logger()


class BackOff(NamedTuple):
    """Waits that double after each failure, in seconds."""

    first: float
    longest: float

    def after(self, failures: int) -> float:
        """Return how long to wait after so many failures in a row."""
        doublings = min(failures - 1, 32)  # more could overflow a float
        return float(min(self.first * 2**doublings, self.longest))


FOR_TROUBLES = BackOff(first=1, longest=30)


@dataclass
class _Queue:
    """The callers that wait for one trouble to end."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    length: int = 0
    failures: int = 0


class Troubles:
    """The current troubles, each under the source that reported it.

    If `patient`, `persist` waits until a trouble is over. Otherwise it raises TroubleError after
    one failure, and if `quiet` it neither logs nor keeps that trouble.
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
        self._by_source: dict[Hashable, set[Message]] = {}
        self._queues: dict[Message, _Queue] = {}

    @property
    def current(self) -> list[Message]:
        """Each current trouble, once, sorted by its words."""
        return sorted(set().union(*self._by_source.values()), key=str)

    def update(self, source: Hashable, messages: Collection[Message]) -> None:
        """Set the troubles that a source has now, and log those that begin or end."""
        before = self.current
        self._by_source.pop(source, None)
        if messages:
            self._by_source[source] = set(messages)
        after = self.current
        for message in after:
            if message not in before:
                log.warning("trouble", why=str(message))
        for message in before:
            if message not in after:
                log.info("trouble over", was=str(message))

    async def persist(
        self,
        doing: str,
        attempt: Callable[[], Awaitable[T]],
        on_waiting: Callable[[], None] = lambda: None,
    ) -> T:
        """Repeat an attempt until it raises no OSError or TroubleError, and return its result.

        Callers that have the same trouble take turns, so that they do not hammer a full disk.
        """
        try:
            return await attempt()
        except (OSError, TroubleError) as error:
            trouble = explain(doing, error)
        if not self._patient:
            self.update(trouble, [] if self._quiet else [trouble])
            raise TroubleError(trouble)
        on_waiting()
        queue = self._queues.setdefault(trouble, _Queue())
        queue.length += 1
        try:
            while True:
                async with queue.turn:
                    try:
                        return await attempt()
                    except (OSError, TroubleError) as error:
                        self.update(trouble, [explain(doing, error)])
                        queue.failures += 1
                        wait = FOR_TROUBLES.after(queue.failures) / queue.length
                        await self._sleep(max(FOR_TROUBLES.first, wait))
        finally:
            queue.length -= 1
            if not queue.length:
                del self._queues[trouble]
                is_stopping = isinstance(sys.exception(), asyncio.CancelledError)
                if not is_stopping:  # stopping the daemon does not end a trouble
                    self.update(trouble, [])
